- id: lighthouse
  purpose: monitor
  operator: google
  user_agent: Chrome-Lighthouse
  note: also runs on the user's machine

- id: uptimerobot
  purpose: monitor
  operator: uptimerobot
  user_agent: UptimeRobot
  ranges: https://uptimerobot.com/inc/files/ips/IPv4andIPv6.txt
  proof: partial

- id: pingdom
  purpose: monitor
  operator: pingdom
  user_agent: [Pingdom.com_bot_version_1.4, PingdomTMS, PingdomPageSpeed]
  ranges: [https://my.pingdom.com/probes/ipv4, https://my.pingdom.com/probes/ipv6]
  proof: partial

- id: betterstack
  purpose: monitor
  operator: betterstack
  user_agent: [Better Uptime Bot, Better Stack]
  ranges: https://uptime.betterstack.com/ips.txt
  proof: partial
