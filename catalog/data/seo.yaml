- id: ahrefsbot
  purpose: seo
  operator: ahrefs
  user_agent: [AhrefsBot, AhrefsSiteAudit]
  ranges: https://api.ahrefs.com/v3/public/crawler-ip-ranges
  dns_suffix: [ahrefs.com, ahrefs.net]
  signature_agent: https://ahrefs.com
  proof: list

- id: semrushbot
  purpose: seo
  operator: semrush
  user_agent: [SemrushBot, SiteAuditBot]
  dns_suffix: semrush.com
  proof: partial

- id: mj12bot
  purpose: seo
  operator: majestic
  user_agent: MJ12bot
  note: runs on volunteers' machines

- id: dotbot
  purpose: seo
  operator: moz
  user_agent: [DotBot, rogerbot]

- id: blexbot
  purpose: seo
  operator: webmeup
  user_agent: BLEXBot
  dns_suffix: webmeup.com
  proof: partial

- id: dataforseobot
  purpose: seo
  operator: dataforseo
  user_agent: DataForSeoBot
  dns_suffix: dataforseo.com
  proof: partial

- id: screaming-frog
  purpose: seo
  user_agent: Screaming Frog SEO Spider
  note: runs on the user's machine
