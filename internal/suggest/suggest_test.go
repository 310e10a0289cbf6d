package suggest

import "testing"

func TestUnknown(t *testing.T) {
	valid := []string{"allow", "block", "ai-training", "googlebot"}
	for word, want := range map[string]string{
		"blokc":    `unknown word "blokc"; did you mean "block"?`,
		"ALOW":     `unknown word "ALOW"; did you mean "allow"?`,
		"training": `unknown word "training"; did you mean "ai-training"?`,
		"zzz":      `unknown word "zzz"; use one of: allow, block, ai-training, googlebot`,
	} {
		if got := Unknown("word", word, valid).Error(); got != want {
			t.Errorf("got %s\nwant %s", got, want)
		}
	}
}
