package policy

import (
	"fmt"
	"net/http"
	"net/url"
	"path"
	"runtime"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Target is the URL that a request asks for, ready to be matched.
type Target struct {
	path string
	// dir is set if the path ended in a dot segment. Caddy reads /a/. as /a and
	// an upstream may read it as /a/, so both readings count.
	dir   string
	query string
	open  bool
}

// NewTarget returns the target of a request, from the URL as it arrived.
func NewTarget(method string, u *url.URL) Target {
	p := u.Path
	if runtime.GOOS == "windows" { // where these spell the same file
		p = strings.TrimRight(strings.ReplaceAll(p, `\`, "/"), " ")
	}
	if !strings.HasPrefix(p, "/") {
		p = "/" + p
	}
	t := Target{path: p, query: u.RawQuery}
	if !plain(p) {
		t.path = foldWide(cleanPath(p))
		if t.path != "/" && (strings.HasSuffix(p, "/.") || strings.HasSuffix(p, "/..")) {
			t.dir = t.path + "/"
		}
	}
	t.open = alwaysOpen(u.Path) && (method == http.MethodGet || method == http.MethodHead) &&
		u.RawQuery == "" && !u.ForceQuery && u.RawPath == ""
	return t
}

// plain reports whether a path needs neither cleaning nor folding, as most do not.
func plain(p string) bool {
	for i := 1; i < len(p); i++ {
		if c := p[i]; c >= utf8.RuneSelf || p[i-1] == '/' && (c == '/' || c == '.') {
			return false
		}
	}
	return true
}

// AlwaysOpen reports whether the target is open to everyone, whatever the rules.
func (t Target) AlwaysOpen() bool { return t.open }

func alwaysOpen(p string) bool {
	switch p {
	case "/robots.txt", "/.well-known/security.txt", "/.well-known/tdmrep.json":
		return true
	}
	token, ok := strings.CutPrefix(p, "/.well-known/acme-challenge/")
	return ok && token != "" && !strings.ContainsFunc(token, func(r rune) bool {
		return r != '-' && r != '_' && (r >= utf8.RuneSelf || !unicode.IsLetter(r) && !unicode.IsDigit(r))
	})
}

// cleanPath cleans as Caddy does, keeping a final slash.
func cleanPath(p string) string {
	cleaned := path.Clean(p)
	if cleaned != "/" && strings.HasSuffix(p, "/") {
		cleaned += "/"
	}
	return cleaned
}

// foldWide folds the letter case of text that is not ASCII. ASCII is left to
// glob, which folds it without allocating.
func foldWide(s string) string {
	for i := range len(s) {
		if s[i] >= utf8.RuneSelf {
			return strings.Map(func(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }, s)
		}
	}
	return s
}

// Where is a pattern for a path, or for the name of a query parameter.
type Where struct {
	text    string
	pattern string // decoded, in lower case
	query   bool
}

// IsWhere reports whether a word of a rule is a place and not a visitor.
func IsWhere(word string) bool { return word != "" && strings.ContainsRune("/*?", rune(word[0])) }

// ParseWhere reads a path that starts with / or *, or ?name for a query
// parameter. Letter case is ignored, and * stands for any run of characters.
func ParseWhere(word string) (Where, error) {
	pattern, query := strings.CutPrefix(word, "?")
	name, _, hasValue := strings.Cut(pattern, "=")
	before, after, hasQuery := strings.Cut(pattern, "?")
	switch {
	case !IsWhere(word):
		return Where{}, fmt.Errorf("%q is not a path or a query parameter; did you mean %q?", word, "/"+word)
	case strings.HasSuffix(word, ","):
		return Where{}, fmt.Errorf("%q ends in a comma; separate paths with spaces, and write a real comma as %%2C", word)
	case strings.Contains(word, "{"):
		return Where{}, fmt.Errorf("%q has a placeholder, which is not filled in here; use {$NAME} for an environment variable, or write a real brace as %%7B", word)
	case query && name == "":
		return Where{}, fmt.Errorf(`%q names no query parameter; write "?name", or "?*" for any`, word)
	case query && hasValue:
		return Where{}, fmt.Errorf("%q has a value, but only a parameter's name is matched; did you mean %q?", word, "?"+name)
	case hasQuery:
		name, _, _ = strings.Cut(after, "=")
		return Where{}, fmt.Errorf("%q mixes a path and a query; write %q or %q, or use a matcher on the directive for both", word, before, "?"+name)
	}
	if decoded, err := url.PathUnescape(pattern); err == nil {
		pattern = decoded
	}
	if !query {
		pattern = cleanPath(pattern)
	}
	return Where{text: word, pattern: strings.ToLower(foldWide(pattern)), query: query}, nil
}

// String returns the word as it was written.
func (w Where) String() string { return w.text }

// Pattern returns the decoded, lower-case pattern, and whether it is for the
// name of a query parameter.
func (w Where) Pattern() (pattern string, query bool) { return w.pattern, w.query }

// Match reports whether any reading of the target fits the pattern.
func (w Where) Match(t Target) bool {
	if !w.query {
		return glob(w.pattern, t.path) || t.dir != "" && glob(w.pattern, t.dir)
	}
	for rest := t.query; rest != ""; {
		name := rest
		rest = ""
		if i := strings.IndexAny(name, "&;"); i >= 0 {
			name, rest = name[:i], name[i+1:]
		}
		name, _, _ = strings.Cut(name, "=")
		if decoded, err := url.QueryUnescape(name); err == nil {
			name = decoded
		}
		if name != "" && glob(w.pattern, foldWide(name)) {
			return true
		}
	}
	return false
}

// covers reports whether w matches all that other does. It may miss a case.
func (w Where) covers(other Where) bool {
	if !w.query && (w.pattern == "*" || w.pattern == "/*") {
		return true
	}
	return w.query == other.query && glob(w.pattern, other.pattern)
}

// Places is the <where> of a rule. With none, the rule holds everywhere.
type Places []Where

// ParsePlaces reads each word with [ParseWhere].
func ParsePlaces(words ...string) (Places, error) {
	var places Places
	for _, word := range words {
		w, err := ParseWhere(word)
		if err != nil {
			return nil, err
		}
		places = append(places, w)
	}
	return places, nil
}

// Match reports whether there are no places, or the target is in one.
func (places Places) Match(t Target) bool {
	for _, w := range places {
		if w.Match(t) {
			return true
		}
	}
	return len(places) == 0
}

// glob matches s against a lower-case pattern, in time proportional to the
// product of their lengths at worst.
func glob(pattern, s string) bool {
	p, i := 0, 0
	star, resume := -1, 0
	for i < len(s) {
		c := s[i]
		if 'A' <= c && c <= 'Z' {
			c += 'a' - 'A'
		}
		switch {
		case p < len(pattern) && pattern[p] == '*':
			if p++; p == len(pattern) {
				return true
			}
			star, resume = p, i
		case p < len(pattern) && pattern[p] == c:
			p, i = p+1, i+1
		case star >= 0:
			resume++
			p, i = star, resume
		default:
			return false
		}
	}
	return strings.Trim(pattern[p:], "*") == ""
}
