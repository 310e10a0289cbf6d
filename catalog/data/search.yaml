- id: googlebot
  purpose: search
  operator: google
  user_agent: [Googlebot, Googlebot-Mobile]
  ranges: https://developers.google.com/static/crawling/ipranges/common-crawlers.json
  dns_suffix: googlebot.com
  proof: complete

- id: googlebot-image
  purpose: search
  operator: google
  user_agent: Googlebot-Image
  ranges: https://developers.google.com/static/crawling/ipranges/common-crawlers.json
  dns_suffix: googlebot.com
  proof: complete
  robots_fallback: Googlebot

- id: googlebot-video
  purpose: search
  operator: google
  user_agent: Googlebot-Video
  ranges: https://developers.google.com/static/crawling/ipranges/common-crawlers.json
  dns_suffix: googlebot.com
  proof: complete
  robots_fallback: Googlebot

- id: googlebot-news
  purpose: search
  operator: google
  user_agent: Googlebot-News
  ranges: https://developers.google.com/static/crawling/ipranges/common-crawlers.json
  dns_suffix: googlebot.com
  proof: complete
  robots_fallback: Googlebot

- id: storebot-google
  purpose: search
  operator: google
  user_agent: Storebot-Google
  ranges: https://developers.google.com/static/crawling/ipranges/common-crawlers.json
  dns_suffix: googlebot.com
  proof: complete

- id: google-inspectiontool
  purpose: search
  operator: google
  user_agent: Google-InspectionTool
  ranges: https://developers.google.com/static/crawling/ipranges/common-crawlers.json
  dns_suffix: googlebot.com
  proof: complete
  robots_fallback: Googlebot
  note: Search Console's live test

- id: bingbot
  purpose: search
  operator: microsoft
  user_agent: [bingbot, msnbot, msnbot-media]
  ranges: https://www.bing.com/toolbox/bingbot.json
  dns_suffix: search.msn.com
  proof: list
  note: its DNS is often slow or missing

- id: applebot
  purpose: search
  operator: apple
  user_agent: Applebot
  ranges: https://search.developer.apple.com/applebot.json
  dns_suffix: applebot.apple.com
  proof: complete
  robots_fallback: Googlebot

- id: duckduckbot
  purpose: search
  operator: duckduckgo
  user_agent: [DuckDuckBot, DuckDuckBot-Https]
  ranges: https://duckduckgo.com/duckduckbot.json
  proof: complete
  note: its PTR names do not resolve forward

- id: yandexbot
  purpose: search
  operator: yandex
  user_agent:
    - YandexBot
    - YandexImages
    - YandexMobileBot
    - YandexVideo
    - YandexMedia
    - YandexNews
    - YandexFavicons
    - YandexWebmaster
    - YandexAccessibilityBot
    - YandexRenderResourcesBot
  dns_suffix: [yandex.ru, yandex.net, yandex.com]
  proof: complete
  note: YandexSearch and YaBrowser are people

- id: baiduspider
  purpose: search
  operator: baidu
  user_agent: Baiduspider
  dns_suffix: [baidu.com, baidu.jp]
  proof: partial
  note: some real addresses have no PTR or no forward record

- id: petalbot
  purpose: search
  operator: huawei
  user_agent: PetalBot
  dns_suffix: [petalsearch.com, aspiegel.com]
  proof: partial

- id: seznambot
  purpose: search
  operator: seznam
  user_agent: SeznamBot
  ranges: https://search.seznam.cz/ipranges/seznambot.json
  dns_suffix: seznam.cz
  proof: partial

- id: yeti
  purpose: search
  operator: naver
  user_agent: Yeti/1
  ranges: https://searchadvisor.naver.com/doc/naverbot.json
  dns_suffix: naver.com
  proof: partial
  robots_name: Yeti

- id: yahoo-slurp
  purpose: search
  operator: yahoo
  user_agent: Yahoo! Slurp
  dns_suffix: crawl.yahoo.net
  proof: partial
  robots_name: Slurp

- id: sogou
  purpose: search
  operator: sogou
  user_agent: [Sogou web spider, Sogou inst spider]
  dns_suffix: sogou.com
  proof: partial
  note: SogouMobileBrowser and SogouSearch are people

- id: qwantbot
  purpose: search
  operator: qwant
  user_agent: [Qwantbot, Qwantify]
  ranges: https://help.qwant.com/qwantbot.json
  dns_suffix: qwant.com
  proof: partial

- id: mojeekbot
  purpose: search
  operator: mojeek
  user_agent: MojeekBot
  ranges: https://www.mojeek.com/mojeekbot.json
  dns_suffix: mojeek.com
  proof: complete

- id: kagibot
  purpose: search
  operator: kagi
  user_agent: Kagibot
  ranges: [216.18.205.234/32, 35.212.27.76/32, 104.254.65.50/32, 209.151.156.194/32]
  dns_suffix: kagibot.org
  proof: partial

- id: marginalia
  purpose: search
  operator: marginalia
  user_agent: search.marginalia.nu
  ranges: https://marginalia-search.com/crawler-ips.txt
  proof: partial

- id: bravebot
  purpose: search
  operator: brave
  user_agent: Bravebot
