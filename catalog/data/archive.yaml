# Crawlers that keep copies for posterity.
# The format and the sources are in docs/crawlers.md.

- id: internet-archive
  purpose: archive
  operator: archive
  user_agent: [archive.org_bot, special_archiver]
  ranges: [207.241.224.0/20, 208.70.24.0/21, 2620:0:9c0::/48]
  dns_suffix: archive.org
  proof: partial
  source: http://archive.org/details/archive.org_bot
  note: also crawls from other networks

# The rest are known by name alone, in order of id.

- id: archive-it
  purpose: archive
  user_agent: Archive-It
  source: crawler-user-agents

- id: archivebot
  purpose: archive
  user_agent: [ArchiveBot, ArchiveTeam]
  source: crawler-user-agents

- id: archivebox
  purpose: archive
  user_agent: ArchiveBox
  source: crawler-user-agents

- id: arquivo
  purpose: archive
  user_agent: [Arquivo-web-crawler, ArquivoBot]
  source: crawler-user-agents

- id: authory
  purpose: archive
  user_agent: Authory
  source: crawler-user-agents

- id: bne-es-bot
  purpose: archive
  user_agent: bne.es_bot
  source: crawler-user-agents

- id: bnf-fr-bot
  purpose: archive
  user_agent: [bnf.fr_bot, BnFBot]
  source: crawler-user-agents

- id: british-library
  purpose: archive
  user_agent: [bl.uk_lddc_bot, bl.uk_ldfc_bot, bl.uk_lddc_renderbot]
  source: crawler-user-agents

- id: cloudflare-alwaysonline
  purpose: archive
  operator: cloudflare
  user_agent: CloudFlare-AlwaysOnline
  source: crawler-user-agents

- id: cyotekwebcopy
  purpose: archive
  user_agent: CyotekWebCopy
  source: crawler-user-agents

- id: europarchive-org
  purpose: archive
  user_agent: europarchive.org
  source: crawler-user-agents

- id: heritrix
  purpose: archive
  user_agent: heritrix
  source: crawler-user-agents
  note: software that many libraries run

- id: ia-archiver
  purpose: archive
  user_agent: ia_archiver
  source: crawler-user-agents

- id: kb-dk-bot
  purpose: archive
  user_agent: kb.dk_bot
  source: crawler-user-agents

- id: lac-iaharvester
  purpose: archive
  user_agent: LAC_IAHarvester
  source: crawler-user-agents

- id: library-of-congress
  purpose: archive
  user_agent: Library Of Congress Web Archiving
  source: crawler-user-agents

- id: linkace
  purpose: archive
  user_agent: LinkAce
  source: crawler-user-agents

- id: mirrorweb
  purpose: archive
  user_agent: [MirrorWebCrawler, mirrorweb.com]
  source: crawler-user-agents

- id: nlnz-iaharvester2024
  purpose: archive
  user_agent: NLNZ_IAHarvester2024
  source: crawler-user-agents

- id: nlux-iaharvester
  purpose: archive
  user_agent: NLUX_IAHarvester
  source: crawler-user-agents

- id: sitesucker
  purpose: archive
  user_agent: SiteSucker
  source: crawler-user-agents

- id: smarshbot
  purpose: archive
  user_agent: SmarshBot
  source: crawler-user-agents

- id: webcopier
  purpose: archive
  user_agent: WebCopier
  source: crawler-user-agents

- id: webzip
  purpose: archive
  user_agent: WebZIP
  source: crawler-user-agents

- id: xy-archive-compliance
  purpose: archive
  user_agent: XY-Archive-Compliance
  source: crawler-user-agents
