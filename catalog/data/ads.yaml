- id: adsbot-google
  purpose: ads
  operator: google
  user_agent: [AdsBot-Google, AdsBot-Google-Mobile, AdsBot-Google-Mobile-Apps]
  ranges:
    - https://developers.google.com/static/crawling/ipranges/special-crawlers.json
    - https://developers.google.com/static/crawling/ipranges/common-crawlers.json
  dns_suffix: [google.com, googlebot.com]
  proof: complete
  robots_ignores_wildcard: true

- id: mediapartners-google
  purpose: ads
  operator: google
  user_agent: Mediapartners-Google
  ranges:
    - https://developers.google.com/static/crawling/ipranges/special-crawlers.json
    - https://developers.google.com/static/crawling/ipranges/common-crawlers.json
  dns_suffix: [google.com, googlebot.com]
  proof: complete
  robots_ignores_wildcard: true
  note: also seen from Googlebot's addresses

- id: adidxbot
  purpose: ads
  operator: microsoft
  user_agent: adidxbot
  ranges: https://www.bing.com/toolbox/bingbot.json
  dns_suffix: search.msn.com
  proof: list

- id: yandex-ads
  purpose: ads
  operator: yandex
  user_agent: [YandexDirect, YandexMarket, YandexMetrika]
  dns_suffix: [yandex.ru, yandex.net, yandex.com]
  proof: complete

- id: oai-adsbot
  purpose: ads
  operator: openai
  user_agent: OAI-AdsBot
  ranges: https://openai.com/adsbot.json
  proof: complete

- id: amazonadbot
  purpose: ads
  operator: amazon
  user_agent: AmazonAdBot
  dns_suffix: amazonadbot.com
  proof: complete

- id: meta-externalads
  purpose: ads
  operator: meta
  user_agent: [meta-externalads, facebookcatalog]
  ranges: https://www.facebook.com/peering/geofeed
  dns_suffix: fbsv.net
  proof: partial
