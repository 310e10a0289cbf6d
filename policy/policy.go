// Package policy decides what a visitor gets at a URL. It is pure: it does no
// I/O, imports nothing of Caddy, and works in any Go server.
//
// The first rule that matches decides, and then come the defaults:
//
//	block impostor ai-training scraper scanner
//	challenge trapped
//	allow all
//
// Four safeguards make a careless rule harmless:
//
//  1. Only a rule that names impostor, or allows an address or network, lifts
//     the block on an impostor.
//  2. Only a rule that names the crawler, its purpose or its operator, or
//     allows an address or network, lifts the block on a purpose.
//  3. An unverified claim never gets more than an undeclared visitor would,
//     unless the rule names unverified.
//  4. A challenge applies to a verified crawler only where the rule names it,
//     its purpose or its operator.
package policy

import (
	"slices"

	"github.com/crawlgate/crawlgate/verify"
)

// Decision is what a visitor gets.
type Decision struct {
	Action Action
	// Rule is the one that decided.
	Rule *Rule
	// Retry is set on a refusal that rests on a check that could not finish.
	// Answer it with 503 and Retry-After, never with 403.
	Retry bool
	// Private is set when the visitor is allowed what a stranger is not, so
	// that the response must stay out of shared caches.
	Private bool
}

// Policy is a site's rules, followed by the defaults. It is safe for
// concurrent use.
type Policy struct {
	rules []*Rule
	own   int // how many of them are the site's
	// forUndeclared leaves out the rules that cannot match most visitors: those
	// who claim nothing and are not trapped.
	forUndeclared []*Rule
}

// New returns the policy with the given rules. With none, it is the default one.
func New(rules ...*Rule) *Policy {
	p := &Policy{rules: slices.Concat(rules, defaults), own: len(rules)}
	p.forUndeclared = slices.DeleteFunc(p.Rules(), func(r *Rule) bool {
		return !slices.ContainsFunc(r.who.terms, func(t term) bool { return t.matchesClaim(&Visitor{}) })
	})
	return p
}

// Decide returns what the visitor gets at the target. It allocates nothing.
func (p *Policy) Decide(v Visitor, t Target) Decision {
	if t.open {
		return Decision{Action: Allow, Rule: openRule}
	}
	if v.plain() && p.AllowsUndeclared() {
		return Decision{Action: Allow, Rule: p.forUndeclared[0]} // the last default
	}
	if t.dir == "" {
		return p.decideAt(&v, t)
	}
	file := p.decideAt(&v, Target{path: t.path, query: t.query})
	dir := p.decideAt(&v, Target{path: t.dir, query: t.query})
	if dir.Action > file.Action {
		return dir
	}
	file.Private = file.Action == Allow && (file.Private || dir.Private)
	return file
}

// AllowsUndeclared reports whether no rule of the site's can apply to a visitor
// who claims nothing and is not trapped, so that it is allowed everywhere.
func (p *Policy) AllowsUndeclared() bool { return len(p.forUndeclared) == 1 }

func (p *Policy) decideAt(v *Visitor, t Target) Decision {
	rule, doubt := p.decide(v, t)
	d := Decision{Action: rule.action, Rule: rule}
	switch {
	case d.Action == Allow:
		if p.own > 0 {
			stranger, _ := p.decide(&Visitor{}, t)
			d.Private = stranger.action != Allow
		}
	case doubt < d.Action && (d.Action == Block || v.Crawler != nil): // a person can pass a challenge
		d.Retry = true
	case v.Soft:
		proven := *v
		proven.Identity = verify.Verified
		ifProven, _ := p.decide(&proven, t)
		d.Retry = ifProven.action < d.Action
	}
	return d
}

// decide returns the rule that decides, and the mildest action of any earlier
// rule that was passed over only because a network's list has not loaded.
func (p *Policy) decide(v *Visitor, t Target) (rule *Rule, doubt Action) {
	// An unverified claim gets no more than the same visitor would without it.
	var ceiling *Rule
	doubt = Block
	if v.Identity == verify.Unverified && p.own > 0 {
		ceiling, doubt = p.decide(&Visitor{Addr: v.Addr, Trapped: v.Trapped}, t)
	}
	rules, capped := p.rules, false
	if v.plain() {
		rules = p.forUndeclared
	}
	for _, r := range rules {
		for i := range r.who.terms {
			term := &r.who.terms[i]
			if !term.matchesClaim(v) || !term.decides(r.action, v) {
				continue
			}
			in, known := term.matchesAddr(v.Addr)
			if !in && known || !r.places.Match(t) {
				continue
			}
			switch {
			case !known:
				doubt = min(doubt, r.action)
			case ceiling == nil || term.names(verify.Unverified):
				return r, doubt
			case r.action < ceiling.action:
				capped = true // unless a later rule names unverified
			case capped:
				return ceiling, doubt
			default:
				return r, doubt
			}
		}
	}
	return ceiling, doubt // only a capped visitor gets past "allow all"
}

// Rules returns the site's rules and then the defaults, in order.
func (p *Policy) Rules() []*Rule { return slices.Clone(p.rules) }

// Elsewhere returns the rule that decides for the visitor at a target that no
// rule singles out.
func (p *Policy) Elsewhere(v Visitor) *Rule {
	rule, _ := p.decide(&v, Target{path: "/\x00"})
	return rule
}

// RulesFor returns, in order, the rules that can decide for the visitor: at any
// target, the first whose places match does. The last holds everywhere. The
// third safeguard may pass over a rule for an unverified visitor, so then only
// a block ends the list early.
func (p *Policy) RulesFor(v Visitor) []*Rule {
	var rules []*Rule
	for _, r := range p.rules {
		if r.decidesFor(&v) {
			if rules = append(rules, r); len(r.places) == 0 && (r.action == Block || v.Identity != verify.Unverified) {
				break
			}
		}
	}
	return rules
}
