package visible_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/payonce/payonce/internal/visible"
)

func TestTextThatShowsIsLeftAlone(t *testing.T) {
	for _, text := range []string{"", `po_1 "a" <b> C:\new`, "Zoë Zoe\u0308 支付 תשלום €5 💸", "\ufffd"} {
		assert.Equal(t, text, visible.Text(text))
	}
}

func TestWhatWouldBeObeyedOrHiddenIsSpelledOut(t *testing.T) {
	for text, want := range map[string]string{
		"\x1b[2J\u009b\x00\x7f":  `\x1b[2J\u009b\x00\x7f`,
		"a\r\n\tb\u2028":         `a\r\n\tb\u2028`,
		"\u202e05\u2066":         `\u202e05\u2066`,
		"a\u200b\ufeff\u00a0b":   `a\u200b\ufeff\u00a0b`,
		"\U000e0041":             `\U000e0041`,
		"é\xff\xe2\x82":          `é\xff\xe2\x82`,
		"shop\u3164\u115f\u034f": `shop\u3164\u115f\u034f`, // letters and a mark that draw nothing
		"shop\ufe0f\U000e0100":   `shop\ufe0f\U000e0100`,   // variation selectors
	} {
		assert.Equal(t, want, visible.Text(text))
	}
}
