// Package termtext keeps text from a request, a log or a site from acting on
// the terminal that shows it.
package termtext

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// Clean returns s with control characters, invisible formatting characters
// and invalid UTF-8 written out as escapes, such as \x1b and \u202e.
func Clean(s string) string {
	if !strings.ContainsFunc(s, suspect) {
		return s
	}
	var b strings.Builder
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case !suspect(r), r == utf8.RuneError && size > 1:
			b.WriteRune(r)
		case size == 1:
			fmt.Fprintf(&b, `\x%02x`, s[0])
		default:
			fmt.Fprintf(&b, `\u%04x`, r)
		}
		s = s[size:]
	}
	return b.String()
}

// Clip returns as much of Clean(s) as fits in limit bytes. It does not keep
// the rest of s in memory.
func Clip(s string, limit int) string {
	s = Clean(strings.Clone(s[:min(len(s), limit+utf8.UTFMax)]))
	if len(s) <= limit {
		return s
	}
	for !utf8.RuneStart(s[limit]) {
		limit--
	}
	return s[:limit]
}

func suspect(r rune) bool {
	if r < utf8.RuneSelf {
		return r < ' ' || r == 0x7f
	}
	return r == utf8.RuneError || unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp)
}

// CleanJSON returns the same JSON, with the characters escaped that Clean would
// escape and JSON need not.
func CleanJSON(s string) string {
	var b strings.Builder
	for _, r := range s {
		if r < 0x7f || !suspect(r) {
			b.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&b, `\u%04x`, unit)
		}
	}
	return b.String()
}
