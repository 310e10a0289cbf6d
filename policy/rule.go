package policy

import (
	"slices"
	"strings"

	"github.com/crawlgate/crawlgate/catalog"
	"github.com/crawlgate/crawlgate/internal/suggest"
	"github.com/crawlgate/crawlgate/verify"
)

// Action is what a rule does. A greater one is stricter.
type Action uint8

// The actions.
const (
	Allow Action = iota + 1
	Challenge
	Block
)

var actionNames = []string{Allow: "allow", Challenge: "challenge", Block: "block"}

func (a Action) String() string { return actionNames[a] }

// MarshalText returns the action's name.
func (a Action) MarshalText() ([]byte, error) { return []byte(a.String()), nil }

// UnmarshalText reads a name, in any letter case.
func (a *Action) UnmarshalText(text []byte) error {
	n := slices.Index(actionNames, strings.ToLower(string(text)))
	if n < int(Allow) {
		return suggest.Unknown("action", string(text), actionNames[Allow:])
	}
	*a = Action(n)
	return nil
}

// Rule is one line of a policy.
type Rule struct {
	action Action
	who    Who
	places Places
	text   string
}

// NewRule returns the rule "<action> <who>… [<where>…]".
func NewRule(action Action, who Who, places ...Where) *Rule {
	words := []string{action.String()}
	for _, t := range who.terms {
		words = append(words, t.text)
	}
	for _, w := range places {
		words = append(words, w.text)
	}
	return &Rule{action, who, places, strings.Join(words, " ")}
}

// Action returns what the rule does.
func (r *Rule) Action() Action { return r.action }

// Places returns where the rule holds, which must not be changed.
func (r *Rule) Places() Places { return r.places }

// String returns the rule as a Caddyfile would have it. A default starts with
// "default: ".
func (r *Rule) String() string { return r.text }

func (r *Rule) decidesFor(v *Visitor) bool {
	for i := range r.who.terms {
		if t := &r.who.terms[i]; t.matches(v) && t.decides(r.action, v) {
			return true
		}
	}
	return false
}

var (
	// One rule a name, so that the log tells which of them it was.
	defaults = []*Rule{
		byDefault(Block, term{text: "impostor", identity: verify.Impostor, hasIdentity: true}),
		byDefault(Block, term{text: "ai-training", purpose: catalog.AITraining}),
		byDefault(Block, term{text: "scraper", purpose: catalog.Scraper}),
		byDefault(Block, term{text: "scanner", purpose: catalog.Scanner}),
		byDefault(Challenge, term{text: "trapped", trapped: true}),
		byDefault(Allow, term{text: "all"}),
	}
	openRule = &Rule{action: Allow, text: "always open"}
)

func byDefault(action Action, t term) *Rule {
	r := NewRule(action, Who{[]term{t}})
	r.text = "default: " + r.text
	return r
}

func blockedByDefault(p catalog.Purpose) bool {
	return p == catalog.AITraining || p == catalog.Scraper || p == catalog.Scanner
}
