package catalog

import (
	"encoding/json"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"unicode/utf16"

	"go.yaml.in/yaml/v3"
)

const everyField = `# Our partner.
- id: partner
  purpose: ai-search
  operator: example
  user_agent: [PartnerBot, Partner Preview]
  ranges:
    - https://example.com/ranges.json
    - 2001:db8::/32
  dns_suffix: crawl.example.com
  signature_agent: https://example.com
  proof: complete
  robots_name: Partner
  robots_fallback: Googlebot
  robots_ignores_wildcard: true
  source: https://example.com/bot
  note: indexes the shop
`

var partner = Crawler{
	ID: "partner", Purpose: AISearch, Operator: "example", Tokens: []string{"PartnerBot", "Partner Preview"},
	Ranges: []string{"https://example.com/ranges.json", "2001:db8::/32"}, DNSSuffixes: []string{"crawl.example.com"},
	SignatureAgent: "https://example.com", Proof: ProofComplete,
	RobotsNames: []string{"Partner"}, RobotsFallback: "Googlebot", IgnoresWildcard: true,
	Source: "https://example.com/bot", Note: "indexes the shop",
}

func TestParseReadsAFileHoweverItWasSaved(t *testing.T) {
	replace := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(everyField) }
	var wide []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + everyField)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	asJSON, err := json.MarshalIndent([]Crawler{partner}, "", "\t")
	if err != nil {
		t.Fatal(err)
	}
	asYAML, err := yaml.Marshal([]Crawler{partner})
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"clean":            everyField,
		"BOM":              "\ufeff" + everyField,
		"CRLF":             replace("\n", "\r\n"),
		"UTF-16":           string(wide),
		"blank lines":      replace("\n", "  \n\n"),
		"no final newline": strings.TrimSpace(everyField),
		"documents":        "---\n" + everyField + "---\n# nothing more\n",
		"letter case": replace("id: partner", "ID: Partner", "purpose: ai-search", "Purpose: AI-Search", "r: example", "r: Example",
			"complete", "COMPLETE", "true", "TRUE", "crawl.example", "Crawl.Example", "- https", "- HTTPS"),
		"dots and stars": replace("crawl.example.com", `"*.crawl.example.com."`, "operator: example", "operator: example."),
		"an alias":       replace("robots_name: Partner", "robots_name: [*p]", "id: partner", "id: &p Partner"),
		"our own JSON":   string(asJSON),
		"our own YAML":   string(asYAML),
	} {
		got, err := Parse("bots.yaml", []byte(text))
		if err != nil || !reflect.DeepEqual(got, []Crawler{partner}) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestParseAcceptsAFileWithNoCrawlersYet(t *testing.T) {
	for _, text := range []string{"", "\ufeff", "# later\n", "[]", "---\n"} {
		if got, err := Parse("bots.yaml", []byte(text)); err != nil || len(got) != 0 {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
}

func TestParseKeepsTokensThatLookLikeNumbers(t *testing.T) {
	got, err := Parse("bots.yaml", []byte("- {id: a, purpose: seo, user_agent: [008, 1.10, No], operator: }"))
	if want := []string{"008", "1.10", "No"}; err != nil || !reflect.DeepEqual(got[0].Tokens, want) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestParseNamesTheLineAndTheCause(t *testing.T) {
	const good = "- id: a\n  purpose: seo\n  user_agent: ABot\n"
	for _, tt := range []struct{ text, want string }{
		{good + "  user-agent: B\n", `:4: unknown field "user-agent"; did you mean "user_agent"?`},
		{"- id: a\n  purpose: serch\n", `:2: unknown purpose "serch"; did you mean "search"?`},
		{good + "  proof: compleat\n", `:4: unknown proof "compleat"; did you mean "complete"?`},
		{good + "  robots_ignores_wildcard: ture\n", `:4: unknown robots_ignores_wildcard "ture"; did you mean "true"?`},
		{good + "- id: b\n  user_agent: BBot\n", `:4: crawler "b": no purpose`},
		{good + "- purpose: seo\n", `:4: no id`},
		{good + "  ranges:\n    - 192.0.2.0/24\n    - 192.0.2.0/33\n", `:6: crawler "a": bad address or prefix "192.0.2.0/33"`},
		{good + "  proof: list\n", `:4: crawler "a": proof "list" has nothing to check`},
		{good + "  Purpose: feed\n", `:4: purpose is given twice`},
		{good + good, `:4: crawler "a" is already on line 1`},
		{good + "- id: b\n  purpose: seo\n  user_agent: abot\n", `:6: crawler "b": "abot" also names the crawler "a"`},
		{good + "  note: [x, y]\n", `:4: expected plain text for note`},
		{good + "  ranges: [[x]]\n", `:4: expected plain text for ranges`},
		{"# ours\nid: a\n", `:2: expected a list of crawlers`},
		{"- ABot\n", `:1: expected a crawler`},
		{good + "  note: a: b\n", `:4: not valid YAML`},
		{"- id: a\n  purpose:\u00a0seo\n  user_agent: ABot\n", `:2: a no-break space`},
		{"```yaml\n" + good + "```\n", `:1: a Markdown fence`},
		{good + "  note: caf\xe9\n", `:4: not UTF-8`},
		{"- id: a\n  purpose: seo\n\tuser_agent: ABot\n", `:3: indented with a tab`},
		{"- id: a\n  purpose: seo\n  user_agent: ABot, BBot\n", `:3: crawler "a": "ABot, BBot" looks like several names`},
		{good + "  ranges: 192.0.2.0/24 198.51.100.0/24\n", `:4: crawler "a": "192.0.2.0/24 198.51.100.0/24" looks like several`},
		{good + "  ranges: https://example.com/a, https://example.com/b\n", `:4: crawler "a": "https://example.com/a, https://example.com/b" looks like several`},
		{strings.Repeat("#", MaxFileSize+1), `: larger than 4 MiB`},
		{good + "  ranges: [" + strings.Repeat("f,", maxValues) + "]", `:4: more than 200000 values`},
	} {
		if _, err := Parse("bots.yaml", []byte(tt.text)); err == nil || !strings.HasPrefix(err.Error(), "bots.yaml"+tt.want) {
			t.Errorf("%.120q:\n got %v\nwant bots.yaml%s", tt.text, err, tt.want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(everyField))
	f.Add([]byte("- &a {id: a, purpose: seo, user_agent: &b [x, *b]}\n- *a"))
	f.Add([]byte("- {id: a, purpose: ai-training, ranges: [10.0.0.0/8, f.txt], dns_suffix: '*.a.b.'}"))
	placed := regexp.MustCompile(`^f:\d+: `)
	f.Fuzz(func(t *testing.T, text []byte) {
		crawlers, err := Parse("f", text)
		if err != nil {
			if !placed.MatchString(err.Error()) {
				t.Errorf("no place in %q", err)
			}
			return
		}
		c := mustWith(t, new(Catalog), crawlers...)
		for _, want := range crawlers {
			if got := c.ByID(want.ID); !reflect.DeepEqual(*got, want) {
				t.Errorf("normalizing %+v again gives %+v", want, *got)
			}
			for _, token := range want.Tokens {
				if got := claimedID(c, token); got != want.ID {
					t.Errorf("%q claims %q, want %q", token, got, want.ID)
				}
			}
		}
	})
}
