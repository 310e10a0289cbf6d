package robots

import (
	"encoding/hex"
	"strings"
)

// Rule is an Allow or Disallow line.
type Rule struct {
	Allow  bool
	Value  string // as written
	Glob   Glob
	Length int // of the value once normalised, which is what ranks it
	Line   int
}

// NewRule reads a rule's value. It returns false for one that matches nothing.
func NewRule(allow bool, value string) (Rule, bool) {
	if value == "" || value[0] != '/' && value[0] != '*' {
		return Rule{}, false
	}
	body, anchored := strings.CutSuffix(value, "$")
	body = normalize(body, true)
	rule := Rule{Allow: allow, Value: value, Length: len(body)}
	if anchored {
		rule.Length++
	} else {
		body += "*"
	}
	for strings.Contains(body, "**") {
		body = strings.ReplaceAll(body, "**", "*")
	}
	rule.Glob = Glob(body)
	return rule, true
}

// Strength orders rules: the longer wins, and Allow wins a tie.
func (r Rule) Strength() int {
	if r.Allow {
		return 2*r.Length + 1
	}
	return 2 * r.Length
}

// String returns the rule as a line.
func (r Rule) String() string {
	if r.Allow {
		return "Allow: " + r.Value
	}
	return "Disallow: " + r.Value
}

// Glob is a set of URLs: normalised text that has to match from end to end,
// in which * stands for any run of characters. The rule /a is the glob /a*,
// and the rule /a$ is the glob /a.
type Glob string

// Matches reports whether the normalised target is in the set. Taking each
// piece at its first place is always right, so nothing is tried twice.
func (g Glob) Matches(target string) bool {
	piece, rest, starred := strings.Cut(string(g), "*")
	if !starred {
		return target == piece
	}
	target, ok := strings.CutPrefix(target, piece)
	for ok {
		if piece, rest, starred = strings.Cut(rest, "*"); !starred {
			return strings.HasSuffix(target, piece)
		}
		_, target, ok = strings.Cut(target, piece)
	}
	return false
}

// Normalize gives every spelling of a path and query the same
// percent-encoding. A literal * becomes %2A, as a rule has to write it.
func Normalize(s string) string { return normalize(s, false) }

func normalize(s string, keepStars bool) string {
	const digits = "0123456789ABCDEF"
	bare := func(r rune) bool {
		return r > ' ' && r <= '~' && !strings.ContainsRune("\"#<>\\^`{|}", r) && (r != '*' || keepStars)
	}
	if !strings.ContainsFunc(s, func(r rune) bool { return r == '%' || !bare(r) }) {
		return s
	}
	out := make([]byte, 0, len(s)+8)
	for i := 0; i < len(s); i++ {
		c := s[i]
		plain := bare(rune(c))
		if c == '%' && i+2 < len(s) {
			var decoded [1]byte
			if _, err := hex.Decode(decoded[:], []byte(s[i+1:i+3])); err == nil {
				c, i = decoded[0], i+2
				// Reserved characters mean something else when encoded, so they
				// stay so; but %24 is how a rule writes a literal $.
				plain = isNameByte(c) || '0' <= c && c <= '9' || c == '.' || c == '~' || c == '$'
			}
		}
		if plain {
			out = append(out, c)
		} else {
			out = append(out, '%', digits[c>>4], digits[c&15])
		}
	}
	return string(out)
}
