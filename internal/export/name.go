package export

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/manymat/manymat/internal/op"
)

// usualName has a word for each choice that was made, so that different functions can be used together.
func (r Request) usualName() string {
	size := fmt.Sprint(r.M)
	if r.Op.Inputs[0].Form != op.Square {
		size = fmt.Sprint(r.M, "x", r.N)
	}
	if HasSides(r.Op) && (r.Sides > 1 || r.Op.IsProduct()) {
		size += fmt.Sprint("x", r.Sides)
	}
	words := []string{r.Op.Name, r.DType.String(), size}
	for bit, name := range op.OptionNames {
		if r.Options.Has(1 << bit) {
			words = append(words, name)
		}
	}
	if r.ColumnMajor {
		words = append(words, "column major")
	}
	if r.Team != "" {
		words = append(words, string(r.Team))
	}
	if r.Threads != 0 {
		words = append(words, fmt.Sprint("by", r.Threads))
	}
	return strings.ReplaceAll(strings.Join(words, " "), " ", "_")
}

var (
	identifier = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]*$`)
	comments   = regexp.MustCompile(`//.*`)
	keywords   = strings.Fields(`alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t
		char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr constinit continue decltype
		default delete do double dynamic_cast else enum explicit export extern false float for friend goto if inline int long
		mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected public register reinterpret_cast
		requires return short signed sizeof static static_assert static_cast struct switch template this thread_local throw true
		try typedef typeid typename union unsigned using virtual void volatile wchar_t while xor xor_eq`)
)

// checkName returns an error unless a class with the given code can have the name.
func checkName(name, code string) error {
	switch {
	case !identifier.MatchString(name):
		return fmt.Errorf("the name %q is not a letter followed by letters, digits and underscores", name)
	case slices.Contains(keywords, name):
		return fmt.Errorf("the name %q is a keyword of C++", name)
	case regexp.MustCompile(`\b` + name + `\b`).MatchString(comments.ReplaceAllString(code, "")):
		return fmt.Errorf("the name %q has another use in the header", name)
	}
	return nil
}
