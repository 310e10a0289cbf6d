package caddymodule

import (
	"errors"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/caddyconfig/caddyfile"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"

	"github.com/crawlgate/crawlgate/internal/ipaddr"
	"github.com/crawlgate/crawlgate/internal/suggest"
	"github.com/crawlgate/crawlgate/verify"
)

const privateRanges = "private_ranges"

func init() { caddy.RegisterModule(new(IPSource)) }

// IPSource gives Caddy its trusted proxies, and keeps a CDN's edges current.
// Caddy takes only one source, so this one takes fixed ranges too.
type IPSource struct {
	// Each is cloudflare, fastly, cloudfront, bunny, private_ranges, a prefix or
	// an address.
	Ranges []string `json:"ranges"`

	app    *App
	fixed  []netip.Prefix
	cdns   []verify.CDN
	merged atomic.Pointer[mergedRanges]
}

type mergedRanges struct {
	from     *verify.Edges
	prefixes []netip.Prefix
}

// CaddyModule returns the Caddy module information.
func (*IPSource) CaddyModule() caddy.ModuleInfo {
	return caddy.ModuleInfo{ID: "http.ip_sources.crawlgate", New: func() caddy.Module { return new(IPSource) }}
}

// UnmarshalCaddyfile reads:
//
//	trusted_proxies crawlgate <cloudflare|fastly|cloudfront|bunny|private_ranges|cidr>…
func (s *IPSource) UnmarshalCaddyfile(d *caddyfile.Dispenser) error {
	d.Next()
	if s.Ranges = d.RemainingArgs(); d.NextBlock(0) {
		return usage(d, "trusted_proxies crawlgate <cdn|private_ranges|cidr>…")
	}
	return at(d, s.parse())
}

// Provision checks the ranges.
func (s *IPSource) Provision(ctx caddy.Context) (err error) {
	if s.app, err = appOf(ctx); err != nil {
		return err
	}
	err = s.parse()
	s.app.needs.cdns = append(s.app.needs.cdns, s.cdns...)
	return err
}

func (s *IPSource) parse() error {
	if len(s.Ranges) == 0 {
		return errors.New(`name the proxies to trust, as in "trusted_proxies crawlgate cloudflare private_ranges"`)
	}
	s.fixed, s.cdns = nil, nil
	for _, word := range s.Ranges {
		switch name := strings.ToLower(word); {
		case slices.Contains(verify.CDNs(), verify.CDN(name)):
			s.cdns = append(s.cdns, verify.CDN(name))
		case name == privateRanges:
			for _, r := range caddyhttp.PrivateRangesCIDR() {
				p, _ := ipaddr.ParsePrefix(r) // Caddy's own constants
				s.fixed = append(s.fixed, p)
			}
		case ipaddr.Resembles(name):
			p, err := ipaddr.ParsePrefix(name)
			if err != nil {
				return err
			}
			s.fixed = append(s.fixed, p)
		default:
			valid := []string{privateRanges}
			for _, cdn := range verify.CDNs() {
				valid = append(valid, string(cdn))
			}
			return suggest.Unknown("proxy", word, valid)
		}
	}
	return nil
}

// GetIPRanges returns the fixed ranges, and the CDNs' edges as now known.
func (s *IPSource) GetIPRanges(*http.Request) []netip.Prefix {
	edges := s.app.verifier.Edges()
	if m := s.merged.Load(); m != nil && m.from == edges {
		return m.prefixes
	}
	prefixes := slices.Clone(s.fixed)
	for _, cdn := range s.cdns {
		prefixes = append(prefixes, edges.Of(cdn)...)
	}
	s.merged.Store(&mergedRanges{edges, prefixes})
	return prefixes
}

var (
	_ caddy.Provisioner       = (*IPSource)(nil)
	_ caddyfile.Unmarshaler   = (*IPSource)(nil)
	_ caddyhttp.IPRangeSource = (*IPSource)(nil)
)
