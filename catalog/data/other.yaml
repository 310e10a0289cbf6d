- id: googleother
  purpose: other
  operator: google
  user_agent: [GoogleOther, GoogleOther-Image, GoogleOther-Video]
  ranges: https://developers.google.com/static/crawling/ipranges/common-crawlers.json
  dns_suffix: googlebot.com
  proof: complete
  note: no part in Search; Google does not say that it trains

- id: apis-google
  purpose: other
  operator: google
  user_agent: APIs-Google
  ranges:
    - https://developers.google.com/static/crawling/ipranges/special-crawlers.json
    - https://developers.google.com/static/crawling/ipranges/common-crawlers.json
  dns_suffix: [google.com, googlebot.com]
  proof: complete
  robots_ignores_wildcard: true

- id: google-safety
  purpose: other
  operator: google
  user_agent: Google-Safety
  ranges:
    - https://developers.google.com/static/crawling/ipranges/special-crawlers.json
    - https://developers.google.com/static/crawling/ipranges/common-crawlers.json
  dns_suffix: [google.com, googlebot.com]
  proof: partial
  note: ignores robots.txt

- id: google-site-verification
  purpose: other
  operator: google
  user_agent: Google-Site-Verification
  ranges: https://developers.google.com/static/crawling/ipranges/user-triggered-fetchers-google.json
  dns_suffix: google.com
  proof: partial
  note: ignores robots.txt

- id: google-read-aloud
  purpose: other
  operator: google
  user_agent: Google-Read-Aloud
  ranges: https://developers.google.com/static/crawling/ipranges/user-triggered-fetchers-google.json
  dns_suffix: google.com
  proof: partial
  note: ignores robots.txt

- id: tiktokspider
  purpose: other
  operator: bytedance
  user_agent: TikTokSpider
  note: "sources disagree: previews or training"

- id: unlisted
  purpose: other
  note: any bot that says it is one but is not in the catalog
