// Package iplist reads a list of addresses in any of the shapes that crawler
// operators and CDNs publish.
package iplist

import (
	"bytes"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/crawlgate/crawlgate/internal/ipaddr"
)

// The limits on one list.
const (
	MaxBytes   = 16 << 20
	MaxEntries = 200_000

	// No operator owns more than this, so a wider prefix is a mistake that
	// would vouch for strangers.
	widest4, widest6 = 8, 16

	maxDrops = 10
)

// List is what could be read.
type List struct {
	// Prefixes is sorted and has no repeats.
	Prefixes []netip.Prefix
	// Drops tells of the first few entries that were left out.
	Drops []Drop
}

// Drop is an entry that was left out.
type Drop struct {
	Line int // 0 where the shape has no lines
	Err  error
	// Address is whether the entry was meant as an address, and so is not
	// merely a title or a column heading.
	Address bool
}

func (d Drop) Error() string {
	if d.Line == 0 {
		return d.Err.Error()
	}
	return fmt.Sprintf("line %d: %v", d.Line, d.Err)
}

// Parse reads JSON under any keys, JSON inside an HTML page, a geofeed CSV or
// one entry a line. An error page, or a list with no address, is an error.
func Parse(data []byte) (List, error) {
	if len(data) > MaxBytes {
		return List{}, fmt.Errorf("the list is over the limit of %d MiB", MaxBytes>>20)
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return List{}, err
	}
	var l List
	switch trimmed := bytes.TrimSpace(data); {
	case len(trimmed) == 0:
		err = errors.New("the list is empty")
	case trimmed[0] == '{' || trimmed[0] == '[':
		err = l.readJSON(trimmed)
	case trimmed[0] == '<':
		err = l.readHTML(trimmed)
	default:
		err = l.readLines(string(data))
	}
	switch {
	case err != nil:
		return List{}, err
	case len(l.Prefixes) > MaxEntries:
		return List{}, fmt.Errorf("the list is over the limit of %d entries", MaxEntries)
	case len(l.Prefixes) == 0 && len(l.Drops) > 0:
		return List{}, fmt.Errorf("the list holds no usable address: %w", l.Drops[0])
	case len(l.Prefixes) == 0:
		return List{}, errors.New("the list holds no address")
	}
	slices.SortFunc(l.Prefixes, netip.Prefix.Compare)
	l.Prefixes = slices.Clip(slices.Compact(l.Prefixes))
	return l, nil
}

// add takes an entry that resembles an address.
func (l *List) add(entry string, line int) {
	p, err := ipaddr.ParsePrefix(entry)
	if err == nil && (p.Bits() < widest4 || p.Addr().Is6() && p.Bits() < widest6) {
		err = fmt.Errorf("%s is wider than /%d (IPv6: /%d)", p, widest4, widest6)
	}
	if err != nil {
		l.drop(Drop{Line: line, Err: err, Address: true})
	} else if len(l.Prefixes) <= MaxEntries {
		l.Prefixes = append(l.Prefixes, p)
	}
}

func (l *List) drop(d Drop) {
	if len(l.Drops) < maxDrops {
		l.Drops = append(l.Drops, d)
	} else if d.Address {
		l.Drops[maxDrops-1] = d // words must not crowd out a mistake
	}
}

func (l *List) readLines(text string) error {
	text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
	var number, entries, others int
	for line := range strings.Lines(text) {
		number++
		line, _, _ = strings.Cut(line, "#")
		line, _, _ = strings.Cut(line, "//")
		if line = strings.TrimSpace(line); strings.TrimFunc(line, separator) == "" || line[0] == ';' {
			continue
		}
		before := entries
		for field := range strings.FieldsFuncSeq(line, separator) {
			if !ipaddr.Resembles(field) {
				break
			}
			entries++
			l.add(field, number)
		}
		if entries == before {
			others++
			l.drop(Drop{Line: number, Err: fmt.Errorf("%.64q does not start with an address", line)})
		}
	}
	// An error page may well quote the caller's address.
	if others > entries {
		return fmt.Errorf("this is not a list of addresses: %w", l.Drops[0])
	}
	return nil
}

func separator(r rune) bool {
	return strings.ContainsRune(" \t\u00a0,;|\"'", r)
}
