package robots

import (
	"fmt"
	"strings"
	"testing"
)

func TestWarnings(t *testing.T) {
	const all = "User-agent: *\n"
	for file, want := range map[string]string{
		"": "",
		"\ufeff# fine\r\nUSER-AGENT: *\r\ndisallow: /admin/\r\n\r\nCrawl-delay: 1\r\nSitemap: https://a.example/s.xml\r\n": "",
		"User-agent: GPTBot\nDisallow: /":                                     "",
		all + "Disallow: /":                                                   "everything_disallowed:2",
		all + "Disallow: *":                                                   "everything_disallowed:2",
		all + "Disallow: /\nAllow: /":                                         "",
		"User-agent: bingbot\nDisallow: /":                                    "everything_disallowed:2",
		all + "Noindex: /a":                                                   "noindex:2",
		all + "Disallow: /*.css$\nDisallow: /*.js\nDisallow: /*.json":         "assets_blocked:2 assets_blocked:3",
		all + "Disallow: /wp-includes/\nDisallow: /assets":                    "assets_blocked:2 assets_blocked:3",
		all + "Disallow: /assets/\nAllow: /assets/*.css\nAllow: /assets/*.js": "",
		all + "Disallow: /a\nUser-agent: Googlebot\nDisallow: /b":             "loses_wildcard:3",
		all + "Disallow: /a\nUser-agent: Googlebot\nAllow: /":                 "loses_wildcard:3",
		all + "Disallow: /a\nUser-agent: Googlebot\nAllow: /a":                "",
		all + "Disallow: /a\nUser-agent: GPTBot\nDisallow: /":                 "",
		all + "Disallow: /a\nUser-agent: Mediapartners-Google\nDisallow:":     "",
		"Useragent: *\nDisalow: /a\nDisallow /b\nAlow: /c":                    "misspelt_field:1 misspelt_field:2 misspelt_field:3 misspelt_field:4",
		all + "keep out of here":                                              "unreadable_line:2",
		"Disallow: /a":                                                        "outside_group:1",
		all + "Disallow: admin\nDisallow: https://a.example/b":                "bad_path:2 bad_path:3",
		"Sitemap: /s.xml":                                                     "bad_sitemap:1",
		"User-agent: a\nCrawl-delay: 5\n\nUser-agent: b\nDisallow: /":         "joined_groups:4",
		"\n<!DOCTYPE html>\n<p>Not found":                                     "html:0",
		"<!-- app --><div id=app></div>":                                      "html:0",
		"\xff\xfeU\x00s\x00e\x00r\x00":                                        "not_text:0",
		strings.Repeat("#\n", MaxSize):                                        "too_large:0",
	} {
		var got []string
		for _, w := range Parse([]byte(file)).Warnings() {
			got = append(got, fmt.Sprintf("%s:%d", w.Code, w.Line))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%.100q: got %v, want %s", file, got, want)
		}
	}
}

func TestManyWarningsOfAKindAreFolded(t *testing.T) {
	got := Parse([]byte(strings.Repeat("Noindex: /a\n", 25))).Warnings()
	if len(got) != maxAlike || !strings.HasSuffix(got[maxAlike-1].Message, "(and 15 more like it)") {
		t.Errorf("got %v", got)
	}
}
