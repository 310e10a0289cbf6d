# Caddy with crawlgate, from this checkout:  docker build -t caddy-crawlgate .
# This file is untested. .ci/builds tests the xcaddy command, without Docker.

ARG CADDY_VERSION=2.11.9

FROM caddy:${CADDY_VERSION}-builder AS builder
COPY . /src/crawlgate
RUN xcaddy build --with github.com/crawlgate/crawlgate@v0.0.0=/src/crawlgate --output /usr/bin/caddy

FROM caddy:${CADDY_VERSION}
COPY --from=builder /usr/bin/caddy /usr/bin/caddy
