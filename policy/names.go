package policy

import (
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/crawlgate/crawlgate/catalog"
	"github.com/crawlgate/crawlgate/internal/ipaddr"
	"github.com/crawlgate/crawlgate/internal/suggest"
	"github.com/crawlgate/crawlgate/verify"
)

// Network is a named set of addresses. A *verify.Network is one.
type Network interface {
	// Contains reports whether addr is in the set, and whether that is known.
	Contains(addr netip.Addr) (in, known bool)
}

// Names is what rules can refer to.
type Names struct {
	Catalog *catalog.Catalog
	// Networks has its keys in lower case.
	Networks map[string]Network
}

// ParseWho reads words that are each a purpose, a crawler, operator:<name>, an
// identity, trapped, an address, a prefix, network:<name> or all, or several of
// those joined by +. Letter case is ignored.
func (n Names) ParseWho(words ...string) (Who, error) {
	if len(words) == 0 {
		return Who{}, errors.New(`name who is meant, such as "seo", "gptbot" or "all"`)
	}
	terms := make([]term, len(words))
	for i, word := range words {
		t := &terms[i]
		t.text = word
		for name := range strings.SplitSeq(word, "+") {
			if err := n.narrow(t, name); err != nil {
				return Who{}, err
			}
		}
		if t.namesCrawler() && strings.Contains(word, "+") && (t.names(verify.Undeclared) || !slices.ContainsFunc(n.Catalog.All(), t.covers)) {
			return Who{}, t.contradiction()
		}
	}
	return Who{terms}, nil
}

func (t *term) contradiction() error {
	return fmt.Errorf("nobody is all of %q; for any of them, write %q", t.text, strings.ReplaceAll(t.text, "+", " "))
}

// narrow adds one name to a term.
func (n Names) narrow(t *term, written string) error {
	name := strings.ToLower(written)
	kind, value, _ := strings.Cut(name, ":")
	purpose := slices.IndexFunc(catalog.Purposes(), func(p catalog.Purpose) bool { return p.String() == name })
	identity := slices.IndexFunc(verify.Identities(), func(i verify.Identity) bool { return i.String() == name })
	switch {
	case name == "":
		return fmt.Errorf(`%q has an empty name; join names with no space, as in "feed+unverified"`, t.text)
	case name == "all":
	case name == "trapped":
		t.trapped = true
	case purpose >= 0:
		return setOnce(t, &t.purpose, catalog.Purposes()[purpose])
	case identity >= 0:
		if t.hasIdentity && !t.names(verify.Identities()[identity]) {
			return t.contradiction()
		}
		t.identity, t.hasIdentity = verify.Identities()[identity], true
	case kind == "operator":
		if value == "" || !slices.ContainsFunc(n.Catalog.All(), func(c *catalog.Crawler) bool { return c.Operator == value }) {
			return suggest.Unknown("operator", value, n.operators())
		}
		return setOnce(t, &t.operator, value)
	case kind == "network":
		if n.Networks[value] == nil {
			return suggest.Unknown("network", value, slices.Sorted(maps.Keys(n.Networks)))
		}
		t.networks = append(t.networks, n.Networks[value])
	case ipaddr.Resembles(name):
		p, err := ipaddr.ParsePrefix(name)
		t.prefixes = append(t.prefixes, p)
		return err
	default:
		c, err := n.crawler(written)
		if err != nil {
			return err
		}
		return setOnce(t, &t.crawler, c)
	}
	return nil
}

func setOnce[T comparable](t *term, field *T, value T) error {
	var unset T
	if *field != unset && *field != value {
		return t.contradiction()
	}
	*field = value
	return nil
}

func (n Names) crawler(name string) (*catalog.Crawler, error) {
	if c := n.Catalog.ByID(name); c != nil {
		return c, nil
	}
	c := n.Catalog.ByToken(name)
	switch {
	case c == nil && strings.Contains(name, ","):
		return nil, fmt.Errorf("%q has a comma; separate names with spaces", name)
	case c == nil:
		return nil, suggest.Unknown("crawler, purpose or identity", name, n.words(name))
	case len(c.Tokens) > 0 && !strings.EqualFold(c.Tokens[0], name):
		return nil, fmt.Errorf("%q is only one name of the crawler %s, which covers %s; write %q to mean them all",
			name, c.ID, strings.Join(c.Tokens, ", "), c.ID)
	}
	return c, nil
}

// words returns what the given unknown name could have been meant as.
func (n Names) words(name string) []string {
	words := []string{"all", "trapped"}
	for _, p := range catalog.Purposes() {
		words = append(words, p.String())
	}
	for _, i := range verify.Identities() {
		words = append(words, i.String())
	}
	var prefixed []string
	for _, operator := range n.operators() {
		prefixed = append(prefixed, "operator:"+operator)
	}
	for _, network := range slices.Sorted(maps.Keys(n.Networks)) {
		prefixed = append(prefixed, "network:"+network)
	}
	for _, word := range prefixed {
		if _, bare, _ := strings.Cut(word, ":"); strings.EqualFold(bare, name) {
			return []string{word}
		}
	}
	for _, c := range n.Catalog.All() {
		words = append(words, c.ID)
	}
	return append(words, prefixed...)
}

func (n Names) operators() []string {
	var names []string
	for _, c := range n.Catalog.All() {
		if c.Operator != "" {
			names = append(names, c.Operator)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
