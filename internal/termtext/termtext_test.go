package termtext

import "testing"

func TestClean(t *testing.T) {
	for in, want := range map[string]string{
		"plain é 日本":       "plain é 日本",
		"\x1b[2Ja\nb\x7f":  `\x1b[2Ja\x0ab\x7f`,
		"\u009b31m\u202ex": `\u009b31m\u202ex`,
		"bad\xff\ufffd":    `bad\xff` + "\ufffd",
	} {
		if got := Clean(in); got != want {
			t.Errorf("Clean(%q) = %q, want %q", in, got, want)
		}
	}
}

func TestClipKeepsWholeCharacters(t *testing.T) {
	for limit, want := range map[int]string{0: "", 3: "a", 4: "a日", 6: "a日", 99: "a日本語"} {
		if got := Clip("a日本語", limit); got != want {
			t.Errorf("Clip to %d = %q, want %q", limit, got, want)
		}
	}
}
