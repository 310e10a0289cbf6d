package robots

import (
	"iter"
	"strings"
)

// Field is the kind of a line.
type Field uint8

// The kinds of line. Only UserAgent, Allow and Disallow shape groups.
const (
	Blank   Field = iota // nothing, or a comment alone
	Garbled              // text that is not "name: value"
	Other                // a field that RFC 9309 leaves to each crawler, such as Crawl-delay
	UserAgent
	Allow
	Disallow
	Sitemap
)

// spellings holds the beginnings by which Google knows each field, the right one first.
var spellings = [...][]string{
	UserAgent: {"User-agent", "useragent", "user agent"},
	Allow:     {"Allow"},
	Disallow:  {"Disallow", "dissallow", "dissalow", "disalow", "diasllow", "disallaw"},
	Sitemap:   {"Sitemap", "site-map"},
}

// Line is one line of a file.
type Line struct {
	Number  int    // from 1
	Text    string // as written, without its ending
	Field   Field
	Name    string // the field's name as written
	Value   string
	Comment string // from the "#" on
	noColon bool
}

// Is reports whether the line sets the named field.
func (l Line) Is(name string) bool { return strings.EqualFold(l.Name, name) }

// Lines yields the lines that were read.
func (f *File) Lines() iter.Seq[Line] {
	return func(yield func(Line) bool) {
		rest := f.text
		for number := 1; rest != ""; number++ {
			text := rest
			if end := strings.IndexAny(rest, "\r\n"); end < 0 {
				rest = ""
			} else if text = rest[:end]; strings.HasPrefix(rest[end:], "\r\n") {
				rest = rest[end+2:]
			} else {
				rest = rest[end+1:]
			}
			if !yield(readLine(number, text)) {
				return
			}
		}
	}
}

func readLine(number int, text string) Line {
	line := Line{Number: number, Text: text}
	if at := strings.IndexByte(text, '#'); at >= 0 {
		text, line.Comment = text[:at], text[at:]
	}
	if text = trim(text); text == "" {
		return line
	}
	name, value, found := strings.Cut(text, ":")
	if !found {
		// Two words can only be a field that lost its colon.
		if at := strings.IndexAny(text, blanks); at > 0 {
			name, value = text[:at], trim(text[at:])
		}
		if value == "" || strings.ContainsAny(value, blanks) || fieldOf(name) <= Other {
			line.Field = Garbled
			return line
		}
		line.noColon = true
	}
	line.Name, line.Value = trim(name), trim(value)
	line.Field = fieldOf(line.Name)
	return line
}

func fieldOf(name string) Field {
	for field, beginnings := range spellings {
		for _, beginning := range beginnings {
			if hasPrefixFold(name, beginning) {
				return Field(field)
			}
		}
	}
	if name == "" || strings.ContainsFunc(name, func(r rune) bool { return r > '~' || r != ' ' && !isNameByte(byte(r)) }) {
		return Garbled
	}
	return Other
}

const blanks = " \t\v\f"

func trim(s string) string { return strings.Trim(s, blanks) }

func hasPrefixFold(s, prefix string) bool {
	return len(s) >= len(prefix) && strings.EqualFold(s[:len(prefix)], prefix)
}

// isNameByte reports whether RFC 9309 allows c in a crawler's name.
func isNameByte(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || c == '-' || c == '_'
}
