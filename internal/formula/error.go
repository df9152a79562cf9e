package formula

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Error is a mistake in a formula. Its text ends with the formula, and a mark under the place.
type Error struct {
	Formula string
	Column  int // in characters, from 1
	Cause   error
}

func (e *Error) Error() string {
	const reach = 60 // of the excerpt, on each side
	text := []rune(e.Formula)
	from, to := max(e.Column-1-reach, 0), min(e.Column+reach, len(text))
	excerpt := strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, string(text[from:to]))
	return fmt.Sprintf("column %d: %v\n  %s\n  %*s", e.Column, e.Cause, excerpt, e.Column-from, "^")
}

func (e *Error) Unwrap() error { return e.Cause }

// fail ends the work on a formula, by a panic that recoverError catches.
func (f *Formula) fail(at token, format string, args ...any) {
	panic(&Error{f.text, 1 + utf8.RuneCountInString(f.text[:at.offset]), fmt.Errorf(format, args...)})
}

func recoverError(err *error) {
	switch cause := recover().(type) {
	case nil:
	case *Error:
		*err = cause
	default:
		panic(cause)
	}
}

// suggestion returns the end of a sentence that offers the known name most like a wrong one, if any is near.
func suggestion(wrong string, known []string) string {
	best, least := "", 1+max(1, len(wrong)/3)
	for _, name := range known {
		d := distance([]rune(strings.ToLower(wrong)), []rune(strings.ToLower(name)))
		if min(len(name), len(wrong)) >= 3 && (strings.HasPrefix(wrong, name) || strings.HasPrefix(name, wrong)) {
			d = min(d, max(1, len(wrong)/3))
		}
		if d < least {
			best, least = name, d
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %s?", best)
}

// distance counts the insertions, deletions, replacements and exchanges of neighbours that turn a into b.
func distance(a, b []rune) int {
	d := make([][]int, len(a)+1)
	for i := range d {
		d[i] = make([]int, len(b)+1)
		for j := range d[i] {
			switch {
			case i == 0 || j == 0:
				d[i][j] = i + j
			case a[i-1] == b[j-1]:
				d[i][j] = d[i-1][j-1]
			default:
				d[i][j] = 1 + min(d[i-1][j], d[i][j-1], d[i-1][j-1])
				if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
					d[i][j] = min(d[i][j], 1+d[i-2][j-2])
				}
			}
		}
	}
	return d[len(a)][len(b)]
}
