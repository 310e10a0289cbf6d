// Package clientaddr finds a request's client address, and says how far it can
// be relied on. A wrong one turns the real Googlebot into an impostor.
package clientaddr

import (
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"github.com/crawlgate/crawlgate/internal/ipaddr"
	"github.com/crawlgate/crawlgate/verify"
)

// Peer is what the server made of the connection.
type Peer struct {
	// ClientIP is Caddy's client_ip. It may be empty, or "@" for a Unix socket.
	ClientIP string
	// Trusted is whether the peer is a trusted proxy. Only then do Strict and
	// Headers, the server's client IP headers, matter.
	Trusted bool
	Strict  bool
	Headers []string
}

// forwardingHeaders are those in which proxies name their client.
var forwardingHeaders = []string{
	"X-Forwarded-For", "Forwarded", "X-Real-Ip", "Cf-Connecting-Ip", "True-Client-Ip", "Fastly-Client-Ip", "X-Client-Ip",
}

// otherProxyHeaders show that there is a proxy, without naming its client.
var otherProxyHeaders = []string{"Via", "X-Forwarded-Host", "X-Forwarded-Proto"}

// Find returns the client's address, which is the zero Addr if there is none.
func Find(r *http.Request, p Peer) (netip.Addr, verify.Route) {
	if p.Trusted && !p.Strict {
		// Caddy takes the first entry, which the client writes. The proxy wrote the last.
		for _, name := range p.Headers {
			if values := valuesOf(r.Header, name); len(values) > 0 {
				last := values[len(values)-1]
				return parse(last[strings.LastIndexByte(last, ',')+1:]), verify.Direct
			}
		}
	}
	addr := parse(p.ClientIP)
	switch {
	case p.Trusted && p.Strict && addr != parse(r.RemoteAddr):
		return addr, verify.Direct
	case (addr.IsLoopback() || addr.IsPrivate()) && ownersTry(r):
		return addr, verify.Local
	case p.Trusted:
		return addr, verify.Proxied
	}
	return addr, verify.Direct
}

// valuesOf is h.Values, but quick for a name that is canonical already.
func valuesOf(h http.Header, name string) []string {
	if values := h[name]; values != nil {
		return values
	}
	return h.Values(name)
}

// ownersTry reports whether the request looks like `curl localhost`. A proxy
// that adds no header looks much the same, but real crawlers accept compressed
// pages. In case the proxy strips that too, whatever curl would not do also
// counts against it: nginx speaks HTTP/1.0 or asks to close the connection, and
// the big crawlers send From.
func ownersTry(r *http.Request) bool {
	has := func(names ...string) bool {
		for _, name := range names {
			if r.Header[name] != nil {
				return true
			}
		}
		return false
	}
	if has("Accept-Encoding", "From") || !r.ProtoAtLeast(1, 1) || r.Close && has("Accept") || has(forwardingHeaders...) || has(otherProxyHeaders...) {
		return false
	}
	host := Host(r)
	return host == "localhost" || strings.HasSuffix(host, ".localhost") || parse(host).IsLoopback()
}

// Doubted reports whether a forwarding header that there was no ground to
// trust names a public address other than addr.
func Doubted(r *http.Request, p Peer, addr netip.Addr) bool {
	if p.Trusted && p.Strict {
		return false
	}
	for _, name := range forwardingHeaders {
		if namesAnother(r.Header[name], addr) {
			return true
		}
	}
	for _, name := range p.Headers {
		if !slices.Contains(forwardingHeaders, name) && namesAnother(r.Header.Values(name), addr) {
			return true
		}
	}
	return false
}

func namesAnother(values []string, addr netip.Addr) bool {
	for _, value := range values {
		for entry := range strings.FieldsFuncSeq(value, func(r rune) bool { return r == ',' || r == ';' }) {
			if key, node, ok := strings.Cut(entry, "="); ok && strings.EqualFold(strings.TrimSpace(key), "for") {
				entry = node
			}
			if other := parse(entry); other != addr && ipaddr.Public(other) {
				return true
			}
		}
	}
	return false
}

// Host returns the request's host in lower case, without port or final dot.
func Host(r *http.Request) string {
	return strings.ToLower(strings.TrimSuffix(withoutPort(r.Host), "."))
}

// HTTPS reports whether the visitor used HTTPS, to us or to a trusted proxy.
func HTTPS(r *http.Request, peerTrusted bool) bool {
	if proto := r.Header.Get("X-Forwarded-Proto"); peerTrusted && proto != "" {
		proto, _, _ = strings.Cut(proto, ",")
		return strings.EqualFold(strings.TrimSpace(proto), "https")
	}
	return r.TLS != nil
}

// parse reads an address as headers have it: perhaps quoted, bracketed or with a port.
func parse(s string) netip.Addr {
	if s == "" || s == "@" {
		return netip.Addr{}
	}
	addr, _ := netip.ParseAddr(withoutPort(strings.Trim(s, " \t\"")))
	return ipaddr.Plain(addr)
}

func withoutPort(s string) string {
	if inner, ok := strings.CutPrefix(s, "["); ok {
		inner, _, _ = strings.Cut(inner, "]")
		return inner
	}
	if host, port, ok := strings.Cut(s, ":"); ok && !strings.Contains(port, ":") {
		return host
	}
	return s
}
