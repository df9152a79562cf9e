package arrayfile

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Plain returns s with everything that a terminal could act on, or would not show, spelled as an escape.
func Plain(s string) string {
	var b strings.Builder
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&b, `\x%02x`, s[0])
		case strconv.IsPrint(r):
			b.WriteRune(r)
		default:
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
		s = s[size:]
	}
	return b.String()
}

// excerpt returns the start of a text from a file, fit for a message.
func excerpt(s string) string {
	const longest = 60
	if len(s) > longest {
		end := longest
		for end > longest-utf8.UTFMax && !utf8.RuneStart(s[end]) {
			end--
		}
		return Plain(s[:end]) + "..."
	}
	return Plain(s)
}
