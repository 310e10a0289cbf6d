package verify

import (
	"maps"
	"net/netip"
	"slices"

	"github.com/gaissmai/bart"

	"github.com/crawlgate/crawlgate/catalog"
	"github.com/crawlgate/crawlgate/internal/ipaddr"
)

// CDN names a content delivery network whose edge addresses are known.
type CDN string

// The known CDNs.
const (
	Bunny      CDN = "bunny"
	Cloudflare CDN = "cloudflare"
	CloudFront CDN = "cloudfront"
	Fastly     CDN = "fastly"
)

var cdnLists = map[CDN][]string{
	Bunny:      {"https://api.bunny.net/system/edgeserverlist/plain", "https://api.bunny.net/system/edgeserverlist/ipv6"},
	Cloudflare: {"https://www.cloudflare.com/ips-v4", "https://www.cloudflare.com/ips-v6"},
	CloudFront: {"https://d7uri8nf7uskq.cloudfront.net/tools/list-cloudfront-ips"},
	Fastly:     {"https://api.fastly.com/public-ip-list"},
}

var sortedCDNs = slices.Sorted(maps.Keys(cdnLists))

// CDNs returns all of them, sorted.
func CDNs() []CDN { return slices.Clone(sortedCDNs) }

// Edges is the CDNs' addresses at one moment. It never changes.
type Edges struct {
	byCDN      map[CDN][]netip.Prefix
	sets       map[CDN]ipaddr.Set
	all        ipaddr.Set
	incomplete []CDN
}

// Of returns one CDN's prefixes, which must not be changed.
func (e *Edges) Of(cdn CDN) []netip.Prefix { return e.byCDN[cdn] }

// Complete reports whether every list of the given CDNs has loaded.
func (e *Edges) Complete(cdns []CDN) bool {
	return !slices.ContainsFunc(cdns, func(cdn CDN) bool { return slices.Contains(e.incomplete, cdn) })
}

// Lookup returns the CDN that addr belongs to.
func (e *Edges) Lookup(addr netip.Addr) (CDN, bool) {
	if e.all.Contains(addr) {
		for _, cdn := range sortedCDNs {
			if set := e.sets[cdn]; set.Contains(addr) {
				return cdn, true
			}
		}
	}
	return "", false
}

// Edges returns the CDNs' addresses as now known. The pointer stays the same
// until a list changes.
func (v *Verifier) Edges() *Edges { return &v.index.Load().edges }

// Hides reports whether addr is a proxy's and not a visitor's: it is not a
// public address, or it is a CDN's.
func (v *Verifier) Hides(addr netip.Addr) bool {
	return !ipaddr.Public(addr) || v.Edges().all.Contains(addr)
}

// index merges lists, so that a request needs one lookup however many there are.
type index struct {
	edges Edges
	// training holds the prefixes that one training crawler has to itself.
	training bart.Table[*catalog.Crawler]
}

// reindex returns once the index has the lists as they now are. Lists that
// arrive together share one rebuild.
func (v *Verifier) reindex() {
	change := v.changes.Add(1)
	v.indexing.Lock()
	defer v.indexing.Unlock()
	if v.indexed >= change {
		return
	}
	v.indexed = v.changes.Load()
	x := &index{edges: Edges{byCDN: map[CDN][]netip.Prefix{}, sets: map[CDN]ipaddr.Set{}}}
	var edges []netip.Prefix
	for cdn, n := range v.cdns {
		if _, known := n.Contains(netip.Addr{}); !known {
			x.edges.incomplete = append(x.edges.incomplete, cdn)
		}
		x.edges.byCDN[cdn] = n.prefixes()
		x.edges.sets[cdn] = ipaddr.NewSet(x.edges.byCDN[cdn])
		edges = append(edges, x.edges.byCDN[cdn]...)
	}
	x.edges.all = ipaddr.NewSet(edges)
	if !v.opts.NoAddressOnly {
		v.indexTraining(x, edges)
	}
	v.index.Store(x)
}

// indexTraining leaves out every prefix that overlaps a CDN's, or one that any
// other kind of crawler has or lately had.
func (v *Verifier) indexTraining(x *index, edges []netip.Prefix) {
	var training []*catalog.Crawler
	others := map[*addresses]bool{}
	for _, c := range v.catalog.All() {
		switch m := v.methods[c]; {
		case m == nil:
		case c.Purpose != catalog.AITraining:
			for a := range m.own.contents {
				others[a] = true
			}
		case convicts(c):
			training = append(training, c)
		}
	}
	taken := slices.Clone(edges)
	for a := range others {
		taken = slices.AppendSeq(append(taken, a.Prefixes...), maps.Keys(a.Left))
	}
	shared := ipaddr.NewSet(taken)
	for _, c := range training {
		for _, p := range v.methods[c].own.prefixes() {
			if !shared.Overlaps(p) {
				x.training.Insert(p, c)
			}
		}
	}
}

// byAddress returns the verdict on a visitor who claims nothing.
func (v *Verifier) byAddress(visit Visit) Verdict {
	c, ok := v.index.Load().training.Lookup(visit.Addr)
	if !ok || visit.Route == Proxied {
		return Verdict{}
	}
	// Without its operator's other lists, we cannot tell that none shares the prefix.
	for _, n := range v.methods[c].operator.networks {
		if allFresh, _ := n.health(); !allFresh {
			return Verdict{}
		}
	}
	return Verdict{Crawler: c, Identity: Verified, Reason: AddressOnly}
}
