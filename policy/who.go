package policy

import (
	"net/netip"

	"github.com/crawlgate/crawlgate/catalog"
	"github.com/crawlgate/crawlgate/verify"
)

// Visitor is all that rules can ask about who sent a request. The zero value
// is a stranger: one who claims nothing, from an address that no rule names.
type Visitor struct {
	verify.Verdict
	Addr netip.Addr
	// Trapped is whether a trap has marked the address. That never counts
	// against a verified crawler, which may share it with others.
	Trapped bool
}

func (v *Visitor) plain() bool {
	return v.Crawler == nil && v.Identity == verify.Undeclared && !v.Trapped
}

// Who is the <who> of a rule: it matches a visitor if any of its terms does.
type Who struct{ terms []term }

// term is one word of a Who, such as feed+unverified. All that is set in it
// must hold, so the zero term is "all".
type term struct {
	text        string
	crawler     *catalog.Crawler
	purpose     catalog.Purpose
	operator    string
	identity    verify.Identity
	hasIdentity bool
	trapped     bool
	prefixes    []netip.Prefix
	networks    []Network
}

// Match reports whether the visitor is, or claims to be, one of those named.
func (w Who) Match(v Visitor) bool {
	for i := range w.terms {
		if w.terms[i].matches(&v) {
			return true
		}
	}
	return false
}

// MatchProven is like Match, but a purpose, crawler or operator matches only a
// verified visitor, unless the term names an identity. Use it to open a door.
func (w Who) MatchProven(v Visitor) bool {
	for i := range w.terms {
		t := &w.terms[i]
		if t.matches(&v) && (v.Identity == verify.Verified || t.hasIdentity || !t.namesCrawler()) {
			return true
		}
	}
	return false
}

// Challengeable reports whether a challenge meant for w applies to the visitor.
// A verified crawler gets one only where it, its purpose or its operator is named.
func (w Who) Challengeable(v Visitor) bool {
	for i := range w.terms {
		if t := &w.terms[i]; t.matches(&v) && t.mayChallenge(&v) {
			return true
		}
	}
	return false
}

func (t *term) matches(v *Visitor) bool {
	if !t.matchesClaim(v) {
		return false
	}
	in, _ := t.matchesAddr(v.Addr)
	return in
}

func (t *term) matchesClaim(v *Visitor) bool {
	if t.hasIdentity && t.identity != v.Identity || t.trapped && (!v.Trapped || v.Identity == verify.Verified) {
		return false
	}
	return !t.namesCrawler() || t.covers(v.Crawler)
}

func (t *term) covers(c *catalog.Crawler) bool {
	return c != nil && (t.crawler == nil || t.crawler.ID == c.ID) &&
		(t.purpose == 0 || t.purpose == c.Purpose) && (t.operator == "" || t.operator == c.Operator)
}

// matchesAddr is not known where it hangs on a list that has not loaded.
func (t *term) matchesAddr(addr netip.Addr) (in, known bool) {
	for _, p := range t.prefixes {
		if !p.Contains(addr) {
			return false, true
		}
	}
	for _, n := range t.networks {
		if !addr.IsValid() {
			return false, true
		}
		if in, known := n.Contains(addr); !in {
			return false, known
		}
	}
	return true, true
}

func (t *term) namesCrawler() bool { return t.crawler != nil || t.purpose != 0 || t.operator != "" }

func (t *term) namesAddress() bool { return t.prefixes != nil || t.networks != nil }

func (t *term) names(i verify.Identity) bool { return t.hasIdentity && t.identity == i }

// decides reports whether a rule may act on a visitor whom this term matches.
// These are three of the four safeguards; Policy.decide has the other.
func (t *term) decides(a Action, v *Visitor) bool {
	if a == Block || v.Crawler == nil {
		return true
	}
	byAddress := a == Allow && t.namesAddress()
	switch {
	case v.Identity == verify.Impostor && !t.names(verify.Impostor) && !byAddress:
		return false
	case blockedByDefault(v.Crawler.Purpose) && !t.namesCrawler() && !byAddress:
		return false
	}
	return a == Allow || t.mayChallenge(v)
}

func (t *term) mayChallenge(v *Visitor) bool {
	return v.Identity != verify.Verified || t.namesCrawler()
}
