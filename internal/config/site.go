package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/crawlgate/crawlgate/internal/suggest"
	"github.com/crawlgate/crawlgate/policy"
)

// Site is one gate's policy. The zero value is a complete set-up.
type Site struct {
	// "enforce", the default, or "monitor": decide and log, but refuse nothing.
	Mode Mode `json:"mode,omitempty"`

	// The first rule that matches decides. Then come the defaults.
	Rules []Rule `json:"rules,omitempty"`

	// What the blocked get. Default: 403 and one plain line.
	Respond *Response `json:"respond,omitempty"`

	// How to reach the owner. It is shown on refusals and on the challenge.
	Contact string `json:"contact,omitempty"`

	// Serve the site's robots.txt with the policy merged in.
	Robots *Robots `json:"robots,omitempty"`

	// "full", the default, or "masked": the gate's log has only an address's
	// /24 or /48, and no PTR name.
	LogIPs LogIPs `json:"log_ips,omitempty"`
}

// Rule allows, blocks or challenges.
type Rule struct {
	// "allow", "block" or "challenge".
	Action policy.Action `json:"action"`

	// Whom it is for: any of these.
	Who []string `json:"who"`

	// Where it holds: any of these. Default: everywhere.
	Where []string `json:"where,omitempty"`

	// For block: what this rule's blocked get.
	Respond *Response `json:"respond,omitempty"`
}

// Robots has the options for robots.txt.
type Robots struct {
	// Also refuse a declared crawler what the served file disallows for it.
	Enforce bool `json:"enforce,omitempty"`
}

// Response is what a blocked visitor gets.
type Response struct {
	// Default: 403.
	StatusCode int `json:"status_code,omitempty"`

	// Plain text, which may have placeholders. Default: a line that says why.
	Body string `json:"body,omitempty"`

	// Close the connection without an answer.
	Abort bool `json:"abort,omitempty"`
}

// Check returns an error if the response cannot be sent. Nil is the default one.
func (r *Response) Check() error {
	switch {
	case r == nil:
	case r.Abort && (r.StatusCode != 0 || r.Body != ""):
		return errors.New("respond: abort sends nothing; remove the status and the body")
	case r.StatusCode != 0 && (r.StatusCode < 200 || r.StatusCode > 599):
		return fmt.Errorf("respond: %d is not a final HTTP status; give one from 200 to 599, such as 403", r.StatusCode)
	}
	return nil
}

// Mode says whether a gate acts on its decisions.
type Mode string

// The modes.
const (
	Enforce Mode = "enforce"
	Monitor Mode = "monitor"
)

// UnmarshalText reads a mode, in any letter case.
func (m *Mode) UnmarshalText(text []byte) error { return choose(m, "mode", text, Enforce, Monitor) }

// LogIPs says how much of an address is logged.
type LogIPs string

// The choices for LogIPs.
const (
	Full   LogIPs = "full"
	Masked LogIPs = "masked"
)

// UnmarshalText reads a choice, in any letter case.
func (l *LogIPs) UnmarshalText(text []byte) error {
	return choose(l, "log_ips value", text, Full, Masked)
}

func choose[T ~string](field *T, kind string, text []byte, choices ...T) error {
	if *field = T(strings.ToLower(string(text))); slices.Contains(choices, *field) {
		return nil
	}
	var names []string
	for _, c := range choices {
		names = append(names, string(c))
	}
	return suggest.Unknown(kind, string(text), names)
}

// Plan is a site's config, checked and ready to run.
type Plan struct {
	Policy *policy.Policy
	// Rules leads from each of the policy's own rules to its options.
	Rules map[*policy.Rule]Rule
}

// Compile checks the config against the names that exist.
func (s *Site) Compile(names policy.Names) (*Plan, error) {
	p := &Plan{Rules: map[*policy.Rule]Rule{}}
	rules, err := compileEach("rules", s.Rules, names)
	if err != nil {
		return nil, err
	}
	for i, rule := range rules {
		p.Rules[rule] = s.Rules[i]
	}
	p.Policy = policy.New(rules...)
	return p, s.Respond.Check()
}

func compileEach[T any, C interface{ Compile(policy.Names) (T, error) }](field string, items []C, names policy.Names) ([]T, error) {
	compiled := make([]T, len(items))
	for i, item := range items {
		var err error
		if compiled[i], err = item.Compile(names); err != nil {
			return nil, fmt.Errorf("%s[%d]: %w", field, i, err)
		}
	}
	return compiled, nil
}

// Compile checks the rule against the names that exist.
func (r Rule) Compile(names policy.Names) (*policy.Rule, error) {
	switch {
	case r.Action == 0:
		return nil, errors.New("no action; give allow, block or challenge")
	case r.Respond != nil && r.Action != policy.Block:
		return nil, fmt.Errorf("respond is for block, not for %s", r.Action)
	}
	who, places, err := parseScope(names, r.Who, r.Where)
	if err != nil {
		return nil, err
	}
	return policy.NewRule(r.Action, who, places...), r.Respond.Check()
}

func parseScope(names policy.Names, whoWords, whereWords []string) (policy.Who, policy.Places, error) {
	who, err := names.ParseWho(whoWords...)
	if err != nil {
		return who, nil, err
	}
	places, err := policy.ParsePlaces(whereWords...)
	return who, places, err
}
