- id: imagesiftbot
  purpose: scraper
  operator: hive
  user_agent: ImagesiftBot

- id: firecrawl
  purpose: scraper
  operator: firecrawl
  user_agent: FirecrawlAgent
  signature_agent: https://api.firecrawl.dev
  proof: partial

- id: cloudflare-crawl
  purpose: scraper
  operator: cloudflare
  user_agent: CloudflareBrowserRenderingCrawler

- id: apify
  purpose: scraper
  operator: apify
  user_agent: [ApifyBot, ApifyWebsiteContentCrawler]

- id: crawl4ai
  purpose: scraper
  user_agent: Crawl4AI

- id: scrapy
  purpose: scraper
  user_agent: Scrapy

- id: httrack
  purpose: scraper
  user_agent: HTTrack

- id: email-harvesters
  purpose: scraper
  user_agent: [EmailCollector, EmailSiphon, EmailWolf, ExtractorPro]
