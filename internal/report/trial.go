package report

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/crawlgate/crawlgate/catalog"
	"github.com/crawlgate/crawlgate/internal/report/human"
	"github.com/crawlgate/crawlgate/policy"
	"github.com/crawlgate/crawlgate/verify"
)

// Trial is what a policy would have done with the log's requests.
type Trial struct {
	Source string `json:"source"`
	// Untried names the parts of the config that a log cannot try.
	Untried []string `json:"untried,omitempty"`
	Volume
	Refusals []Refusal `json:"refusals"`
}

// Rules is a config, as far as a log can try it.
type Rules struct {
	Source  string // for the reader: a file, or "the built-in policy"
	Untried []string
	Policy  *policy.Policy
}

// trialTally tries a policy on the log.
type trialTally struct {
	rules Rules
	// Whether the log's addresses can convict is known only at its end, so
	// impostors are tried both ways.
	others, accused, acquitted refusals
}

func (t *trialTally) add(v *visit) {
	if v.Target == "" {
		return // not HTTP, so no gate would have seen it
	}
	u := url.URL{Path: v.path, RawQuery: v.query, ForceQuery: v.query == "" && v.path != v.Target}
	if strings.Contains(v.path, "%") {
		if decoded, err := url.PathUnescape(v.path); err == nil {
			u.Path, u.RawPath = decoded, v.path
		}
	}
	target, visitor := policy.NewTarget(v.Method, &u), policy.Visitor{Verdict: v.Verdict, Addr: v.addr}
	try := func(into refusals) {
		switch d := t.rules.Policy.Decide(visitor, target); d.Action {
		case policy.Block:
			into.add(refusalKey{who{v.Crawler, visitor.Identity}, Block, d.Rule}, v)
		case policy.Challenge:
			into.add(refusalKey{who{v.Crawler, visitor.Identity}, Challenge, d.Rule}, v)
		}
	}
	if v.Identity != verify.Impostor {
		try(t.others)
		return
	}
	try(t.accused)
	visitor.Identity, visitor.Reason = verify.Unverified, verify.ProxyNotTrusted
	try(t.acquitted)
}

func (t *trialTally) finish(r *Report, out *output) {
	impostors := t.accused
	if r.Proxied {
		impostors = t.acquitted
	}
	rows := rowsOf(false, t.others, impostors)
	r.Policy = Trial{out.text(t.rules.Source), t.rules.Untried, sumOf(rows, anyRefusal).Volume, rows}
	for i := range rows {
		rows[i].Rule = out.text(rows[i].Rule)
	}

	search := sumOf(rows, func(r Refusal) bool { return r.Identity == verify.Verified && r.Purpose == catalog.Search })
	if search.Requests > 0 {
		worst := rows[slices.IndexFunc(rows, func(r Refusal) bool { return r.Identity == verify.Verified && r.Purpose == catalog.Search })]
		out.find(Warning, "policy_refuses_search", fmt.Sprintf("The policy would have refused verified search crawlers %s.", human.Count(search.Requests, "time")),
			fmt.Sprintf("The rule \"%s\" does so most, to %s. Pages that are refused drop out of search.", worst.Rule, worst.Crawler))
	}
	people := sumOf(rows, func(r Refusal) bool { return r.Identity == verify.Undeclared && r.Action == Block })
	if people.Requests > 0 {
		out.find(Warning, "policy_refuses_people", fmt.Sprintf("The policy would have blocked %s that named no crawler.", human.Count(people.Requests, "request")), "People may be among them.")
	}

	var detail []string
	if search.Requests == 0 && sumOf(rows, func(r Refusal) bool { return r.Identity == verify.Undeclared }).Requests == 0 && len(rows) > 0 {
		detail = append(detail, "No verified search crawler and no ordinary visitor is among them.")
	}
	if r.Old && len(impostors) > 0 {
		detail = append(detail, "This includes those that do not verify today; at the time, the real ones would have passed.")
	}
	if len(r.Hosts) > 1 && len(rows) > 0 {
		detail = append(detail, "It was tried on every host in the log; --host picks one.")
	}
	text := fmt.Sprintf("Under %s, nothing would have been refused.", r.Policy.Source)
	if len(rows) > 0 {
		text = fmt.Sprintf("Under %s, %s of requests (%s) would have been refused: %s.", r.Policy.Source,
			human.Percent(r.Policy.Requests, r.Requests), human.Bytes(r.Policy.Bytes), byAction(rows))
	}
	out.find(Note, "policy", text, strings.Join(detail, " "))
}
