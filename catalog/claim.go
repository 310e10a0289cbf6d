package catalog

import (
	"cmp"
	"math/bits"
	"slices"
)

// maxUserAgent is how many bytes of a User-Agent are read.
const maxUserAgent = 2 << 10

// Claim returns the crawler that a User-Agent says it is, or nil if it names none.
//
// A token counts as a whole word, in any letter case; a word ends at anything
// but an ASCII letter or digit. The first token in the string wins, and the
// longest at that place. A token right after "like " is no claim. A User-Agent
// that has no token, but says that it is a bot, claims [Unlisted].
//
// Claim reads the first 2 KiB, allocates nothing, and keeps no reference to
// the string.
func (c *Catalog) Claim(userAgent string) *Crawler {
	if len(c.byToken) == 0 && c.unlisted == nil {
		return nil
	}
	ua := userAgent[:min(len(userAgent), maxUserAgent)]
	worthGuessing := false
	for start := 0; start < len(ua); {
		end, tail := scanWord(ua, start)
		if end > start {
			if hash := hashWord(tail, end-start); c.index.mayHave(hash) {
				if crawler := c.index.match(hash, ua[start:]); crawler != nil && !afterLike(ua, start) {
					return crawler
				}
			}
			worthGuessing = worthGuessing || hintsAtBot(tail)
		}
		start = end + 1
	}
	if worthGuessing && saysBot(ua) {
		return c.unlisted
	}
	return nil
}

// An index finds tokens by the hash of their first word. It grows with the
// catalog, so that a word which begins no token costs one bit test at any size.
type index struct {
	filter []uint64 // a bit for each value of hash>>shift
	shift  uint8
	tokens map[uint64][]token // longest first
}

type token struct {
	text    string // in lower case
	crawler *Crawler
}

func newIndex(byToken map[string]*Crawler) index {
	const bitsPerToken = 64
	width := bits.Len(uint(bitsPerToken * (len(byToken) + 1)))
	x := index{
		filter: make([]uint64, 1<<width/64),
		shift:  uint8(64 - width),
		tokens: make(map[uint64][]token, len(byToken)),
	}
	for text, crawler := range byToken {
		end, tail := scanWord(text, 0)
		hash := hashWord(tail, end)
		bit := hash >> x.shift
		x.filter[bit/64] |= 1 << (bit % 64)
		x.tokens[hash] = append(x.tokens[hash], token{text, crawler})
	}
	for _, tokens := range x.tokens {
		slices.SortFunc(tokens, func(a, b token) int { return cmp.Compare(len(b.text), len(a.text)) })
	}
	return x
}

func (x *index) mayHave(hash uint64) bool {
	bit := hash >> (x.shift % 64)
	return x.filter[bit/64]&(1<<(bit%64)) != 0
}

// match returns the crawler of the longest token with which s begins.
func (x *index) match(hash uint64, s string) *Crawler {
	for _, t := range x.tokens[hash] {
		if n := len(t.text); hasPrefixFold(s, t.text) && (n == len(s) || !inWord(s[n]) || !inWord(s[n-1])) {
			return t.crawler
		}
	}
	return nil
}

// afterLike reports whether the word "like" and a space come just before start.
func afterLike(ua string, start int) bool {
	at := start - len("like ")
	return at >= 0 && hasPrefixFold(ua[at:], "like ") && (at == 0 || !inWord(ua[at-1]))
}

// wordBytes maps each letter and digit to its lower case, and the rest to 0.
var wordBytes = func() (table [256]byte) {
	for _, b := range []byte(letters) {
		table[b], table[b-'a'+'A'] = b, b
	}
	for _, b := range []byte(digits) {
		table[b] = b
	}
	return table
}()

func inWord(b byte) bool { return wordBytes[b] != 0 }

// scanWord returns the end of the word at start, and its last eight bytes in
// lower case, the last one lowest.
func scanWord(s string, start int) (end int, tail uint64) {
	for end = start; end < len(s); end++ {
		b := wordBytes[s[end]]
		if b == 0 {
			break
		}
		tail = tail<<8 | uint64(b)
	}
	return end, tail
}

func hashWord(tail uint64, length int) uint64 {
	const goldenRatio = 0x9e3779b97f4a7c15
	return (tail + uint64(length)<<7) * goldenRatio
}

// hasPrefixFold reports whether s begins with lower, ignoring the case of
// ASCII letters only: Unicode folding would let a Kelvin sign pass for a k.
func hasPrefixFold(s, lower string) bool {
	if len(s) < len(lower) {
		return false
	}
	for i := range len(lower) {
		if s[i] != lower[i] && wordBytes[s[i]] != lower[i] {
			return false
		}
	}
	return true
}
