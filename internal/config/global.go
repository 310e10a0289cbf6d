// Package config is crawlgate's JSON configuration, and turns it into a
// catalog, a verifier and a policy. The gate and the commands share it.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"os"
	"strings"
	"time"

	"github.com/caddyserver/caddy/v2"

	"github.com/crawlgate/crawlgate/catalog"
	"github.com/crawlgate/crawlgate/policy"
	"github.com/crawlgate/crawlgate/verify"
)

// Global is the state that all sites share.
type Global struct {
	// DNS servers to ask, each host[:port]. Default: the system's.
	Resolvers []string `json:"resolvers,omitempty"`

	// How long a whole DNS round trip may take. Default: 2s.
	DNSTimeout caddy.Duration `json:"dns_timeout,omitempty"`

	// How often lists are fetched again. Default: 6h.
	Refresh caddy.Duration `json:"refresh,omitempty"`

	// A folder or URL. https://HOST/PATH is read from <mirror>/HOST/PATH, and
	// nothing else is fetched.
	Mirror string `json:"mirror,omitempty"`

	// Files of more crawlers, in the built-in format. An id replaces its namesake.
	Catalog []string `json:"catalog,omitempty"`

	// More crawlers. For a known id, only the fields given are changed.
	Crawlers []catalog.Crawler `json:"crawlers,omitempty"`

	// Named sets of URLs, files and prefixes, for rules to use as network:<name>.
	Networks map[string][]string `json:"networks,omitempty"`

	// Whether a visitor who claims nothing, from an address that only a training
	// crawler uses, is taken for that crawler. Default: true.
	AddressOnly *bool `json:"address_only,omitempty"`

	// The URL of a Redis server, through which a fleet shares limits and trap marks.
	Redis string `json:"redis,omitempty"`
}

// Span is the range within which a duration must lie.
type Span struct{ Least, Most time.Duration }

// The spans of the options that take a duration.
var (
	DNSTimeoutSpan = Span{time.Millisecond, time.Minute}
	// A list is fresh for seven days, and must get another try within them.
	RefreshSpan = Span{100 * time.Millisecond, 6 * 24 * time.Hour}
	TrapSpan    = Span{time.Second, 365 * 24 * time.Hour}
)

// Check returns an error if the named option's value is outside the span.
func (s Span) Check(option string, d caddy.Duration) error {
	if value := time.Duration(d); value < s.Least || value > s.Most {
		return fmt.Errorf("%s is %v; give a duration from %v to %s", option, value, s.Least, strings.Replace(s.Most.String(), "h0m0s", "h", 1))
	}
	return nil
}

// LoadCatalog returns the built-in catalog with the config's crawlers added.
func (g *Global) LoadCatalog() (*catalog.Catalog, error) {
	c, err := catalog.Builtin(), error(nil)
	for _, file := range g.Catalog {
		if c, err = WithFile(c, file); err != nil {
			return nil, err
		}
	}
	for _, crawler := range g.Crawlers {
		if c, err = WithCrawler(c, crawler); err != nil {
			return nil, err
		}
	}
	return c, nil
}

// WithFile adds the crawlers of a catalog file.
func WithFile(c *catalog.Catalog, file string) (*catalog.Catalog, error) {
	f, err := os.Open(file)
	if err != nil {
		return nil, fmt.Errorf("catalog: %w; %s", err, fileAdvice(file))
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, 64<<20)) // Parse states the real limit
	if err != nil {
		return nil, fmt.Errorf("catalog: %w", err)
	}
	crawlers, err := catalog.Parse(file, data)
	if err != nil {
		return nil, err
	}
	return c.With(crawlers...)
}

// WithCrawler adds a crawler, or changes the given fields of a known one.
func WithCrawler(c *catalog.Catalog, given catalog.Crawler) (*catalog.Catalog, error) {
	known := c.ByID(given.ID)
	if known == nil {
		if given.Purpose == 0 {
			return nil, newWithoutPurpose(c, given.ID)
		}
		return c.With(given)
	}
	merged := *known
	merged.Purpose = cmp.Or(given.Purpose, known.Purpose)
	merged.Operator = cmp.Or(given.Operator, known.Operator)
	merged.SignatureAgent = cmp.Or(given.SignatureAgent, known.SignatureAgent)
	merged.Proof = cmp.Or(given.Proof, known.Proof)
	merged.RobotsFallback = cmp.Or(given.RobotsFallback, known.RobotsFallback)
	merged.IgnoresWildcard = given.IgnoresWildcard || known.IgnoresWildcard
	replace(&merged.Tokens, given.Tokens)
	replace(&merged.Ranges, given.Ranges)
	replace(&merged.DNSSuffixes, given.DNSSuffixes)
	replace(&merged.RobotsNames, given.RobotsNames)
	return c.With(merged)
}

func replace(field *[]string, given []string) {
	if len(given) > 0 {
		*field = given
	}
}

// VerifyOptions returns the part of a verifier's options that the config sets.
func (g *Global) VerifyOptions() (verify.Options, error) {
	opts := verify.Options{
		Resolvers: g.Resolvers, Mirror: g.Mirror, Networks: map[string][]string{},
		DNSTimeout:    cmp.Or(time.Duration(g.DNSTimeout), verify.DefaultDNSTimeout),
		Refresh:       cmp.Or(time.Duration(g.Refresh), verify.DefaultRefresh),
		NoAddressOnly: g.AddressOnly != nil && !*g.AddressOnly,
	}
	for name, ranges := range g.Networks {
		if err := CheckNetwork(name, ranges); err != nil {
			return opts, err
		}
		name = strings.ToLower(name)
		opts.Networks[name] = append(opts.Networks[name], ranges...)
	}
	return opts, errors.Join(
		DNSTimeoutSpan.Check("dns_timeout", caddy.Duration(opts.DNSTimeout)),
		RefreshSpan.Check("refresh", caddy.Duration(opts.Refresh)),
	)
}

// Names returns what rules can refer to. Without a verifier the networks are
// empty, which is enough to check the rules' spelling.
func (g *Global) Names(c *catalog.Catalog, v *verify.Verifier) policy.Names {
	names := policy.Names{Catalog: c, Networks: map[string]policy.Network{}}
	for name := range g.Networks {
		name = strings.ToLower(name)
		if names.Networks[name] = emptyNetwork(name); v != nil {
			names.Networks[name] = v.Network(name)
		}
	}
	return names
}

type emptyNetwork string

func (emptyNetwork) Contains(netip.Addr) (in, known bool) { return false, true }
