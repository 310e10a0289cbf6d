package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/crawlgate/crawlgate/catalog"
	"github.com/crawlgate/crawlgate/internal/report/human"
	"github.com/crawlgate/crawlgate/internal/report/sketch"
	"github.com/crawlgate/crawlgate/internal/robots"
	"github.com/crawlgate/crawlgate/verify"
)

// Robots says who fetched what a robots.txt disallows for them.
type Robots struct {
	Ignoring []Trespasser `json:"ignoring"`
}

// Trespasser is a crawler that fetched disallowed URLs. Impostors are left out.
type Trespasser struct {
	Visitor
	Requests   int64 `json:"requests"`
	Disallowed int64 `json:"disallowed"`
	// Exempt is set for those that fetch for a person or a service, whom
	// robots.txt is not taken to bind.
	Exempt   bool   `json:"exempt"`
	ReadFile bool   `json:"read_robots_txt"`
	Example  string `json:"example"`
	Line     int    `json:"line"` // of the rule that disallows Example
}

const maxAgents = 4096

type robotsTally struct {
	file     *robots.File
	rules    map[sketch.Key]*robots.Rules // by crawler and User-Agent
	crawlers map[who]*Trespasser
}

func (t *robotsTally) add(v *visit) {
	// A browser's User-Agent from a crawler's address counts: it is that crawler.
	if v.Crawler == nil || v.Identity == verify.Impostor || !strings.HasPrefix(v.Target, "/") {
		return
	}
	row := t.crawlers[v.who()]
	if row == nil {
		row = &Trespasser{Visitor: v.who().visitor()}
		t.crawlers[v.who()] = row
	}
	row.Requests++
	if v.path == robots.Path {
		row.ReadFile = true
	} else if allowed, line := t.rulesFor(v).Allowed(v.Target); !allowed {
		if row.Disallowed++; row.Example == "" {
			row.Example, row.Line = keep(v.Target), line
		}
	}
}

func (t *robotsTally) rulesFor(v *visit) *robots.Rules {
	key := sketch.Text(v.Crawler.ID).And(sketch.Text(v.UserAgent))
	rules := t.rules[key]
	if rules == nil {
		if len(t.rules) == maxAgents {
			clear(t.rules)
		}
		rules = t.file.For(t.agentOf(v.Crawler, strings.ToLower(keep(v.UserAgent))))
		t.rules[key] = rules
	}
	return rules
}

// agentOf picks the name that a User-Agent obeys: one of its crawler's, or for
// an unlisted bot any in the file that it calls itself.
func (t *robotsTally) agentOf(c *catalog.Crawler, userAgent string) robots.Agent {
	if c.ID == catalog.Unlisted {
		return robots.Agent{Names: strings.FieldsFunc(userAgent, func(r rune) bool { return strings.ContainsRune(" /;,()+", r) })}
	}
	longest := ""
	for _, name := range slices.Concat(robots.NamesOf(c), c.Tokens) {
		if len(name) > len(longest) && strings.Contains(userAgent, strings.ToLower(name)) {
			longest = name
		}
	}
	if slices.Contains(robots.NamesOf(c), longest) {
		return robots.AgentAs(c, longest)
	}
	agent := robots.AgentOf(c)
	if longest != "" {
		agent.Names = slices.Insert(agent.Names, 0, longest)
	}
	return agent
}

func (t *robotsTally) finish(r *Report, out *output) {
	r.Robots = &Robots{Ignoring: []Trespasser{}}
	for _, row := range t.crawlers {
		if row.Disallowed > 0 {
			row.Example = out.url(row.Example)
			switch row.Purpose {
			case catalog.AIFetch, catalog.AIAgent, catalog.Preview, catalog.Feed, catalog.Monitor, catalog.Service:
				row.Exempt = true
			}
			r.Robots.Ignoring = append(r.Robots.Ignoring, *row)
		}
	}
	slices.SortFunc(r.Robots.Ignoring, func(a, b Trespasser) int { return compareVisitors(a.Visitor, b.Visitor) })
	rank(r.Robots.Ignoring, func(row Trespasser) int64 { return row.Disallowed })

	var names []string
	var total int64
	for _, row := range r.Robots.Ignoring {
		if !row.Exempt {
			names, total = append(names, fmt.Sprintf("%s (%s, %s)", row.Crawler, row.Identity, human.Number(row.Disallowed))), total+row.Disallowed
		}
	}
	if total == 0 {
		out.find(Note, "robots_obeyed", "No crawler that robots.txt binds fetched what it disallows.", "")
		return
	}
	detail := "They are " + human.List(names, 3) + ". A rule that is newer than the request is no fault of theirs."
	if len(r.Hosts) > 1 {
		detail += " The log has several hosts, and the file was applied to all: pick one with --host."
	}
	out.find(Warning, "robots_ignored", fmt.Sprintf("Crawlers made %s for what robots.txt disallows.", human.Count(total, "request")), detail)
}
