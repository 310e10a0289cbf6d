- id: internet-archive
  purpose: archive
  operator: archive
  user_agent: [archive.org_bot, special_archiver]
  ranges: [207.241.224.0/20, 208.70.24.0/21, 2620:0:9c0::/48]
  dns_suffix: archive.org
  proof: partial
  note: also crawls from other networks
