package caddymodule

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/crawlgate/crawlgate/verify"
)

const proxyWarningEvery = time.Hour

// proxyWarning is one way in which the visitors' addresses fail to reach us.
type proxyWarning struct {
	Reason  verify.Reason `json:"reason"`
	Problem string        `json:"problem"`
	Fix     string        `json:"fix"`
	// Address is the one that was found most lately.
	Address  string    `json:"address"`
	Count    uint64    `json:"count"`
	LastSeen time.Time `json:"last_seen"`

	logged time.Time
}

// proxyWarnings has an entry for each problem, of which there are only a few.
type proxyWarnings struct {
	mu        sync.Mutex
	byProblem map[string]proxyWarning
}

// warnOfProxy tells the owner, now and then, that a proxy hides the visitor.
func (h *Handler) warnOfProxy(v *visit, reason verify.Reason) {
	w := h.diagnoseProxy(v, reason)
	if h.app.proxies.note(w) {
		h.log.Warn("a proxy may be hiding the visitors' addresses, so that they cannot be checked, limited or trapped",
			zap.Stringer("reason", w.Reason), zap.String("address", w.Address), zap.String("problem", w.Problem), zap.String("fix", w.Fix))
	}
}

func (h *Handler) diagnoseProxy(v *visit, reason verify.Reason) proxyWarning {
	w := proxyWarning{Reason: reason, Address: h.showAddr(v.Addr)}
	trust := func(line string) string {
		return "put these lines in the global options, under servers, adding to any trusted_proxies line that is there:\n" + line + "\ntrusted_proxies_strict"
	}
	switch cdn, isEdge := h.app.verifier.Edges().Lookup(v.Addr); {
	case v.maybeEdge:
		w.Reason, w.Problem = verify.ProxySuspected, "the edges of a trusted CDN have not loaded"
		w.Fix = "see why in the warning \"cannot fetch address list\", or add the CDN's prefixes to the trusted_proxies line"
	case reason == verify.ProxySuspected:
		w.Problem = "a forwarding header that is not trusted names another address"
		w.Fix = "if the address is not a proxy of yours, the header was forged and nothing is amiss; if it is, " + trust("trusted_proxies crawlgate <the proxy's prefix>")
	case v.route == verify.Proxied:
		w.Problem = "a trusted proxy did not name the visitor"
		w.Fix = "have the proxy send X-Forwarded-For; in nginx:\nproxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for;"
	case isEdge:
		w.Problem, w.Fix = "the address found is an edge of "+string(cdn), trust("trusted_proxies crawlgate "+string(cdn)+" private_ranges")
	case !v.Addr.IsValid():
		w.Problem, w.Fix = "the request has no client address, as on a Unix socket", "have the proxy send X-Forwarded-For, and "+trust("trusted_proxies_unix")
	default:
		w.Problem, w.Fix = "the address found is not a public one", "have the proxy send X-Forwarded-For, and "+trust("trusted_proxies crawlgate private_ranges")
	}
	return w
}

// note counts w, and reports whether it is time to log it.
func (p *proxyWarnings) note(w proxyWarning) (due bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	before := p.byProblem[w.Problem]
	w.Count, w.LastSeen, w.logged = before.Count+1, time.Now(), before.logged
	if due = w.LastSeen.Sub(w.logged) >= proxyWarningEvery; due {
		w.logged = w.LastSeen
	}
	if p.byProblem == nil {
		p.byProblem = map[string]proxyWarning{}
	}
	p.byProblem[w.Problem] = w
	return due
}

func (p *proxyWarnings) all() []proxyWarning {
	p.mu.Lock()
	defer p.mu.Unlock()
	all := slices.AppendSeq([]proxyWarning{}, maps.Values(p.byProblem))
	slices.SortFunc(all, func(a, b proxyWarning) int { return cmp.Compare(a.Problem, b.Problem) })
	return all
}
