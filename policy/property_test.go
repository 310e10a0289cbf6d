package policy

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/crawlgate/crawlgate/catalog"
	"github.com/crawlgate/crawlgate/verify"
)

const rounds = 4000

// dice makes random rules, visitors and paths, the same ones on every run.
type dice struct{ *rand.Rand }

func newDice() dice { return dice{rand.New(rand.NewPCG(1, 2))} }

func (d dice) pick(from ...string) string { return from[d.IntN(len(from))] }

var (
	someCrawlers = []string{"googlebot", "bravebot", "gptbot", "oai-searchbot", "scrapy", "censys", "feedly", "ahrefsbot"}
	someNames    = append([]string{
		"all", "all", "search", "ai-training", "scraper", "seo", "feed", "operator:openai", "operator:google",
		"verified", "unverified", "impostor", "undeclared", "trapped", "192.0.2.0/25", "network:office",
	}, someCrawlers...)
	somePaths = []string{"/", "/admin", "/admin/", "/admin/users", "/docs/a.pdf", "/docs/b/c", "/api/v1", "/api/v1?sort=1"}
)

func (d dice) rules() string {
	var lines []string
	for range d.IntN(6) {
		line := d.pick("allow", "allow", "block", "challenge")
		for range 1 + d.IntN(2) {
			if line += " " + d.pick(someNames...); d.IntN(4) == 0 {
				line += "+" + d.pick(someNames...)
			}
		}
		line += " " + d.pick("", "", "", "/admin", "/admin/*", "*.pdf", "/docs/* /api/*", "?sort")
		if _, err := parseRule(line); err == nil {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, ";")
}

func (d dice) visitor() string {
	text := d.pick("192.0.2.1", "192.0.2.200", "203.0.113.9") + d.pick("", "", " trapped")
	if d.IntN(6) > 0 {
		text += " " + d.pick(someCrawlers...) + " " + d.pick("verified", "unverified", "impostor", "soft impostor", "soft unverified")
	}
	return text
}

// fittingNames returns the names in those terms of a rule that fit the visitor.
// It goes by the rule's text, and shares no code with Decide.
func fittingNames(rule string, v Visitor) (all []string) {
	is := map[string]bool{
		"all": true, v.Identity.String(): true, "trapped": v.Trapped && v.Identity != verify.Verified,
		"192.0.2.0/25": v.Addr.String() == "192.0.2.1", "network:office": strings.HasPrefix(v.Addr.String(), "192."),
	}
	for _, name := range crawlerNames(v.Crawler) {
		is[name] = true
	}
	for _, word := range strings.Fields(strings.TrimPrefix(rule, "default: "))[1:] {
		if parts := strings.Split(word, "+"); !slices.ContainsFunc(parts, func(name string) bool { return !is[name] }) {
			all = append(all, parts...)
		}
	}
	return all
}

func crawlerNames(c *catalog.Crawler) []string {
	if c == nil {
		return nil
	}
	return []string{c.ID, c.Purpose.String(), "operator:" + c.Operator}
}

func TestSafeguardsHoldForAnyRules(t *testing.T) {
	d, exercised := newDice(), map[string]int{}
	for range rounds {
		rules := d.rules()
		p := parsePolicy(t, rules)
		for range 10 {
			who, uri := d.visitor(), d.pick(somePaths...)
			v, at := visitor(who), target(t, uri)
			got := p.Decide(v, at)
			named := func(wanted ...string) bool {
				return slices.ContainsFunc(fittingNames(got.Rule.String(), v), func(n string) bool { return slices.Contains(wanted, n) })
			}
			hold := func(safeguard string, applies, holds bool) {
				if applies {
					exercised[safeguard]++
				}
				if applies && !holds {
					t.Fatalf("%s fails: %q gives %q at %s %+v", safeguard, rules, who, uri, got)
				}
			}
			allowsAddress := got.Action == Allow && named("192.0.2.0/25", "network:office")
			plain := p.Decide(Visitor{Addr: v.Addr, Trapped: v.Trapped}, at)
			// The third safeguard may swap an allow for the rule that an undeclared visitor meets.
			capped := v.Identity == verify.Unverified && got.Rule == plain.Rule && got.Action == Challenge &&
				p.RulesFor(v)[slices.IndexFunc(p.RulesFor(v), func(r *Rule) bool { return r.places.Match(at) })].action == Allow

			hold("the first safeguard", v.Identity == verify.Impostor && got.Action != Block, named("impostor") || allowsAddress)
			hold("the second safeguard", v.Crawler != nil && slices.Contains([]string{"gptbot", "scrapy", "censys"}, v.Crawler.ID) && got.Action != Block,
				named(crawlerNames(v.Crawler)...) || allowsAddress || capped)
			hold("the third safeguard", v.Identity == verify.Unverified && got.Action < plain.Action, named("unverified"))
			hold("the fourth safeguard", v.Identity == verify.Verified && got.Action == Challenge, named(crawlerNames(v.Crawler)...))

			proven := v
			proven.Identity, proven.Soft = verify.Verified, false
			hold("503 for an unfinished check", v.Soft && got.Action != Allow && p.Decide(proven, at).Action == Allow, got.Retry)
			hold("private", got.Action == Allow && p.Decide(Visitor{}, at).Action != Allow, got.Private)
			hold("always open", true, p.Decide(v, target(t, "/robots.txt")).Action == Allow)
		}
	}
	if len(exercised) != 7 {
		t.Fatalf("only these were exercised: %v", exercised)
	}
}

// respell returns another way to write the same URL.
func (d dice) respell(uri string) string {
	path, query, hasQuery := strings.Cut(uri, "?")
	var b strings.Builder
	letter := func(c rune) {
		if d.IntN(4) == 0 {
			c = []rune(strings.ToUpper(string(c)))[0]
		}
		if d.IntN(6) == 0 && c != '=' {
			fmt.Fprintf(&b, d.pick("%%%02x", "%%%02X"), c)
		} else {
			b.WriteRune(c)
		}
	}
	for _, c := range path {
		if c == '/' {
			b.WriteString(d.pick("/", "/", "//", "/./", "/%2e/", "/x/../", "/x/%2E%2e/", "/%2f", "/x%2f..%2f", "/robots.txt/../", "/.well-known/acme-challenge/../../"))
		} else {
			letter(c)
		}
	}
	if hasQuery {
		b.WriteString(d.pick("?", "?a=b&", "?&", "?a;"))
		for _, c := range query {
			letter(c)
		}
	}
	return b.String()
}

func TestNoSpellingGetsRoundARule(t *testing.T) {
	d := newDice()
	for range rounds {
		rules, who, uri := d.rules(), d.visitor(), d.pick(somePaths...)
		p, v := parsePolicy(t, rules), visitor(who)
		want := p.Decide(v, target(t, uri))
		other := d.respell(uri)
		if got := p.Decide(v, target(t, other)); got != want {
			t.Fatalf("%q gives %q %+v at %s, but %+v at %s", rules, who, want, uri, got, other)
		}
		// A final dot segment has two readings, and must get the stricter.
		if other = strings.TrimSuffix(uri, "/") + d.pick("/.", "/x/..", "/%2e"); !strings.Contains(uri, "?") {
			if got := p.Decide(v, target(t, other)); got.Action < want.Action {
				t.Fatalf("%q gives %q %v at %s, but %v at %s", rules, who, want.Action, uri, got.Action, other)
			}
		}
	}
}

func TestNoSpellingGetsIntoAnOpenPath(t *testing.T) {
	d := newDice()
	open := regexp.MustCompile(`^(/robots\.txt|/\.well-known/(security\.txt|tdmrep\.json|acme-challenge/[\w-]+))$`)
	for range rounds {
		uri := d.pick("/robots.txt", "/.well-known/security.txt", "/.well-known/acme-challenge/t0ken")
		if d.IntN(2) == 0 {
			uri = d.respell(uri)
		}
		uri = d.pick("", "", "/admin/..", "/admin") + uri + d.pick("", "", "/../admin", "/..%2fadmin", "%2f..%2fadmin", ";/admin", "?p=admin", "%00", "/.")
		if got := target(t, uri).AlwaysOpen(); got != open.MatchString(uri) {
			t.Fatalf("%s: open is %v", uri, got)
		}
	}
}

func TestGlobAgainstRegexp(t *testing.T) {
	d := newDice()
	word := func(letters ...string) (s string) {
		for range d.IntN(7) {
			s += d.pick(letters...)
		}
		return s
	}
	for range rounds {
		pattern, s := word("a", "b", "/", "*"), word("a", "A", "b", "/", "*")
		if want := regexp.MustCompile("(?i)^" + strings.ReplaceAll(pattern, "*", ".*") + "$").MatchString(s); glob(pattern, s) != want {
			t.Fatalf("glob(%q, %q) is not %v", pattern, s, want)
		}
	}
}
