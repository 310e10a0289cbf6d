// Package suggest finds the valid word that a mistyped one was meant to be.
package suggest

import (
	"fmt"
	"strings"
)

// maxCompared bounds the work on a word that is no typo of anything.
const maxCompared = 64

// Nearest returns the valid word closest to word, ignoring letter case, and
// whether it is close enough to pass for a typo. The earlier word wins a tie.
func Nearest(word string, valid []string) (nearest string, typo bool) {
	word = strings.ToLower(word[:min(len(word), maxCompared)])
	least := -1
	for _, v := range valid {
		lower := strings.ToLower(v)
		d := 2 * distance(word, lower)
		if len(word) >= 4 && strings.Contains(lower, word) {
			d = min(d, 3) // part of a name ranks between one slip and two
		}
		if least < 0 || d < least {
			nearest, least = v, d
		}
	}
	return nearest, least >= 0 && least <= 2*max(1, (len(word)+1)/3)
}

// Unknown returns the error for a word that is not among the valid ones. Kind
// says what the word should have been, such as "purpose".
func Unknown(kind, word string, valid []string) error {
	const fewEnoughToList = 16
	switch nearest, typo := Nearest(word, valid); {
	case len(valid) == 0:
		return fmt.Errorf("unknown %s %q; none is defined", kind, word)
	case typo:
		return fmt.Errorf("unknown %s %q; did you mean %q?", kind, word, nearest)
	case len(valid) <= fewEnoughToList:
		return fmt.Errorf("unknown %s %q; use one of: %s", kind, word, strings.Join(valid, ", "))
	default:
		return fmt.Errorf("unknown %s %q; the nearest is %q", kind, word, nearest)
	}
}

// distance counts the insertions, deletions, substitutions and swaps of
// neighbours that turn a into b.
func distance(a, b string) int {
	older, previous, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := 1; i <= len(a); i++ {
		older, previous, row = previous, row, older
		row[0] = i
		for j := 1; j <= len(b); j++ {
			substitute := previous[j-1]
			if a[i-1] != b[j-1] {
				substitute++
			}
			row[j] = min(substitute, previous[j]+1, row[j-1]+1)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				row[j] = min(row[j], older[j-2]+1)
			}
		}
	}
	return row[len(b)]
}
