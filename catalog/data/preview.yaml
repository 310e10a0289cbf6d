- id: google-image-proxy
  purpose: preview
  operator: google
  user_agent: GoogleImageProxy
  ranges: https://developers.google.com/static/crawling/ipranges/user-triggered-fetchers-google.json
  dns_suffix: google.com
  proof: partial
  note: images in Gmail

- id: bingpreview
  purpose: preview
  operator: microsoft
  user_agent: [BingPreview, MicrosoftPreview, BingVideoPreview]
  ranges: https://www.bing.com/toolbox/bingbot.json
  dns_suffix: search.msn.com
  proof: partial

- id: facebookexternalhit
  purpose: preview
  operator: meta
  user_agent: [facebookexternalhit, Facebot]
  ranges: https://www.facebook.com/peering/geofeed
  dns_suffix: fbsv.net
  proof: partial
  note: iMessage and other apps send it from people's phones

- id: twitterbot
  purpose: preview
  operator: x
  user_agent: Twitterbot
  note: iMessage sends it from people's phones

- id: telegrambot
  purpose: preview
  operator: telegram
  user_agent: TelegramBot
  ranges: https://core.telegram.org/resources/cidr.txt
  proof: partial
  note: calls itself "like TwitterBot"

- id: linkedinbot
  purpose: preview
  operator: linkedin
  user_agent: LinkedInBot

- id: slackbot
  purpose: preview
  operator: slack
  user_agent: [Slackbot, Slackbot-LinkExpanding, Slack-ImgProxy]

- id: discordbot
  purpose: preview
  operator: discord
  user_agent: Discordbot

- id: pinterestbot
  purpose: preview
  operator: pinterest
  user_agent: Pinterestbot
  dns_suffix: [pinterest.com, pinterestcrawler.com]
  proof: partial
  note: Pinterest/iOS and Pinterest/Android are people

- id: mastodon
  purpose: preview
  user_agent: Mastodon
  note: thousands of servers; federation uses it too
