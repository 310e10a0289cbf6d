package caddymodule

import (
	"net/http"
	"slices"
	"strings"
)

const headerPrefix = "Crawlgate-"

// tellUpstream adds our headers to a request that claims a crawler.
func (v *visit) tellUpstream(h http.Header) {
	if v.Crawler != nil {
		values := []string{v.Identity.String(), v.Crawler.ID, v.Crawler.Purpose.String()}
		h["Crawlgate-Identity"], h["Crawlgate-Crawler"], h["Crawlgate-Purpose"] = values[0:1:1], values[1:2:2], values[2:3:3]
	}
}

// dropForged removes the client's own Crawlgate-* headers.
func dropForged(h http.Header) {
	for name, values := range h {
		if name == "" || name[0] != 'C' {
			continue
		}
		if strings.HasPrefix(name, headerPrefix) {
			delete(h, name)
		} else if name == "Connection" && slices.ContainsFunc(values, mayNameOurs) {
			// reverse_proxy would delete a header that is named here.
			if h[name] = withoutOurs(values); len(h[name]) == 0 {
				delete(h, name)
			}
		}
	}
}

func mayNameOurs(connection string) bool {
	return len(connection) >= len(headerPrefix) && connection != "keep-alive"
}

func withoutOurs(connection []string) (kept []string) {
	for _, value := range connection {
		names := slices.DeleteFunc(strings.Split(value, ","), func(name string) bool {
			return strings.HasPrefix(http.CanonicalHeaderKey(strings.TrimSpace(name)), headerPrefix)
		})
		if len(names) > 0 {
			kept = append(kept, strings.TrimSpace(strings.Join(names, ",")))
		}
	}
	return kept
}
