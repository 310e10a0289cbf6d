package policy

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"

	"github.com/crawlgate/crawlgate/catalog"
	"github.com/crawlgate/crawlgate/verify"
)

// Warning tells of a rule that cannot do what it seems to.
type Warning struct {
	Rule    *Rule
	Message string
}

// Warnings returns what is amiss with the site's own rules. InRobots says
// whether the site states them in its robots.txt too.
func (p *Policy) Warnings(c *catalog.Catalog, inRobots bool) []Warning {
	if p.own == 0 {
		return nil
	}
	var warnings []Warning
	visitors := p.everyKindOfVisitor(c)
	for i, r := range p.rules[:p.own] {
		for j := range r.who.terms {
			t := &r.who.terms[j]
			message := cmp.Or(p.ineffective(i, t, visitors), p.unprovable(i, t, c))
			if crawler := t.crawler; !inRobots && crawler != nil && crawler.Tokens == nil && crawler.RobotsNames != nil && crawler.SignatureAgent == "" {
				message = fmt.Sprintf("%q is only a name in robots.txt, and sends no request; add robots, so that the rule is stated there", t.text)
			}
			if message != "" {
				warnings = append(warnings, Warning{r, message})
			}
		}
	}
	return warnings
}

// everyKindOfVisitor returns one of each kind that the rules can tell apart,
// addresses aside.
func (p *Policy) everyKindOfVisitor(c *catalog.Catalog) []Visitor {
	named := map[string]bool{}
	for _, r := range p.rules[:p.own] {
		for _, t := range r.who.terms {
			if t.crawler != nil {
				named[t.crawler.ID] = true
			}
			if t.operator != "" {
				named[t.operator] = true
			}
		}
	}
	type kind struct {
		name    string
		purpose catalog.Purpose
	}
	seen := map[kind]bool{}
	visitors := []Visitor{{}, {Trapped: true}}
	for _, crawler := range c.All() {
		k := kind{purpose: crawler.Purpose}
		if named[crawler.ID] {
			k.name = crawler.ID
		} else if named[crawler.Operator] {
			k.name = "operator:" + crawler.Operator
		}
		if seen[k] {
			continue
		}
		seen[k] = true
		for _, identity := range []verify.Identity{verify.Verified, verify.Unverified, verify.Impostor} {
			verdict := verify.Verdict{Crawler: crawler, Identity: identity}
			visitors = append(visitors, Visitor{Verdict: verdict}, Visitor{Verdict: verdict, Trapped: true})
		}
	}
	return visitors
}

// ineffective says why a term of the i-th rule never decides, if it never does.
func (p *Policy) ineffective(i int, t *term, visitors []Visitor) string {
	r := p.rules[i]
	var hider *Rule
	matched := false
	for k := range visitors {
		v := &visitors[k]
		if !t.matchesClaim(v) {
			continue
		}
		if matched = true; !t.decides(r.action, v) {
			continue
		}
		first := slices.IndexFunc(p.rules[:i], func(earlier *Rule) bool { return earlier.hides(r, t, v) })
		if first < 0 {
			return ""
		}
		hider = p.rules[first]
	}
	switch {
	case hider != nil:
		return fmt.Sprintf("%q has no effect here, because %q comes first; move this rule above that one, or remove it", t.text, hider)
	case matched:
		return fmt.Sprintf("%q has no effect here; name a crawler, purpose or operator with it, as in %q", t.text, "seo+"+t.text)
	}
	return ""
}

// hides reports whether r decides for v wherever the term t of a later rule could.
func (r *Rule) hides(later *Rule, t *term, v *Visitor) bool {
	covered := func(w Where) bool {
		return slices.ContainsFunc(r.places, func(own Where) bool { return own.covers(w) })
	}
	places := later.places
	if len(places) == 0 {
		places = Places{{pattern: "*"}}
	}
	if len(r.places) > 0 && slices.ContainsFunc(places, func(w Where) bool { return !covered(w) }) {
		return false
	}
	// The third safeguard may pass over r, for a rule that names unverified.
	passable := r.action != Block && t.names(verify.Unverified)
	return slices.ContainsFunc(r.who.terms, func(own term) bool {
		return own.matchesClaim(v) && own.decides(r.action, v) && own.coversAddresses(t) &&
			(!passable || own.names(verify.Unverified) || !own.namesCrawler())
	})
}

func (t *term) coversAddresses(other *term) bool {
	for _, p := range t.prefixes {
		if !slices.ContainsFunc(other.prefixes, func(q netip.Prefix) bool { return p.Bits() <= q.Bits() && p.Contains(q.Addr()) }) {
			return false
		}
	}
	return !slices.ContainsFunc(t.networks, func(n Network) bool { return !slices.Contains(other.networks, n) })
}

// unprovable warns where the third safeguard undoes an allow for crawlers that
// mostly have no way to prove themselves.
func (p *Policy) unprovable(i int, t *term, c *catalog.Catalog) string {
	r := p.rules[i]
	if r.action != Allow || !t.namesCrawler() || t.hasIdentity || t.namesAddress() {
		return ""
	}
	var unprovable *catalog.Crawler
	for _, crawler := range c.All() {
		switch {
		case !t.covers(crawler):
		case crawler.Proof == catalog.ProofComplete || crawler.Proof == catalog.ProofList:
			return ""
		case crawler.Proof == catalog.ProofNone:
			unprovable = crawler
		}
	}
	if unprovable == nil {
		return ""
	}
	claim := Visitor{Verdict: verify.Verdict{Crawler: unprovable, Identity: verify.Unverified}}
	for _, other := range p.rules[:p.own] {
		if other.action == Allow && slices.ContainsFunc(other.who.terms, func(t term) bool { return t.names(verify.Unverified) && t.matches(&claim) }) {
			return ""
		}
		if other.action != Allow && other.decidesFor(&Visitor{}) && r.places.overlap(other.places) {
			return fmt.Sprintf("%q lets in only those that can prove who they are, and the rest meet %q; to take them at their word, add %q",
				t.text, other, t.text+"+unverified")
		}
	}
	return ""
}

// overlap reports whether some target is plainly in both.
func (places Places) overlap(others Places) bool {
	return len(places) == 0 || len(others) == 0 || slices.ContainsFunc(places, func(a Where) bool {
		return slices.ContainsFunc(others, func(b Where) bool { return a.covers(b) || b.covers(a) })
	})
}
