- id: feedfetcher-google
  purpose: feed
  operator: google
  user_agent: FeedFetcher-Google
  ranges: https://developers.google.com/static/crawling/ipranges/user-triggered-fetchers-google.json
  dns_suffix: google.com
  proof: partial
  note: ignores robots.txt; other readers borrow the name

- id: feedly
  purpose: feed
  operator: feedly
  user_agent: [Feedly, FeedlyBot]
  note: calls itself "like FeedFetcher-Google"

- id: freshrss
  purpose: feed
  user_agent: FreshRSS
  note: has called itself "like Googlebot"
