package arrayfile

import (
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/manymat/manymat/internal/array"
)

var (
	errNotNumber = errors.New("is not a number")
	errRange     = errors.New("is too large for double precision")
)

// parseReal parses a decimal number, which may have Fortran's D for an exponent, or Inf or NaN.
func parseReal(text string) (float64, error) {
	for i := range len(text) {
		switch text[i] {
		case 'x', 'X', '_': // Only Go would write these.
			return 0, errNotNumber
		case 'd', 'D':
			text = text[:i] + "e" + text[i+1:]
		}
	}
	x, err := strconv.ParseFloat(text, 64)
	switch {
	case err == nil:
		return x, nil
	case errors.Is(err, strconv.ErrRange):
		return 0, errRange
	case strings.EqualFold(text, "+nan") || strings.EqualFold(text, "-nan"):
		return math.NaN(), nil
	}
	return 0, errNotNumber
}

// signs spells every sign in one way. Old versions of NumPy write 1+-2j.
var signs = strings.NewReplacer("−", "-", " + ", "+", " - ", "-", "+-", "-")

// parseNumber parses a real number, or a complex one such as 1+2i, 1 + 2j, (1+2j), 2i or Fortran's (1,2).
// The decimal mark is a point or a comma.
func parseNumber(text string, mark byte) (z complex128, isComplex bool, err error) {
	if mark == ',' {
		if strings.Contains(text, ".") || strings.HasSuffix(text, ",") || strings.HasPrefix(text, ",") {
			return 0, false, errNotNumber
		}
		text = strings.ReplaceAll(text, ",", ".")
	}
	if x, err := parseReal(text); !errors.Is(err, errNotNumber) {
		return complex(x, 0), false, err
	}
	text = signs.Replace(text)
	inner, bracketed := strings.CutPrefix(text, "(")
	if bracketed {
		if text, bracketed = strings.CutSuffix(inner, ")"); !bracketed {
			return 0, false, errNotNumber
		}
	}
	re, im, isComplex := strings.Cut(text, ",")
	if !bracketed || !isComplex {
		re, im, isComplex = splitComplex(strings.TrimSpace(text))
	}
	if bracketed && !isComplex { // To an accountant, it is negative.
		return 0, false, errNotNumber
	}
	x, err := parseReal(strings.TrimSpace(re))
	if err != nil {
		return 0, false, err
	}
	y, err := parseReal(strings.TrimSpace(im))
	return complex(x, y), isComplex, err
}

// splitComplex returns the texts of the two parts.
func splitComplex(text string) (re, im string, isComplex bool) {
	last := len(text) - 1
	if last < 1 || !strings.Contains("ijIJ", text[last:]) {
		return text, "0", false
	}
	re, im = "0", text[:last]
	for i := last - 1; i > 0; i-- {
		if (text[i] == '+' || text[i] == '-') && !strings.Contains("eEdD", text[i-1:i]) {
			re, im = text[:i], text[i:last]
			break
		}
	}
	if im == "+" || im == "-" {
		im += "1"
	}
	return re, im, true
}

var (
	// doubtful is a number with one mark, which could be decimal or stand between thousands.
	doubtful = regexp.MustCompile(`^[-+−]?[1-9]\d{0,2}[.,]\d{3}$`)
	// grouped has, for each decimal mark, the numbers with the other mark between thousands.
	grouped = map[byte]*regexp.Regexp{
		'.': regexp.MustCompile(`^[-+−]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$`),
		',': regexp.MustCompile(`^[-+−]?[1-9]\d{0,2}(\.\d{3})+(,\d+)?$`),
	}
	separator = map[byte]string{'.': ",", ',': "."}
)

// parseCell is parseNumber that also takes separators between thousands.
func parseCell(text string, mark byte) (z complex128, isComplex bool, err error) {
	z, isComplex, err = parseNumber(text, mark)
	if err != nil && grouped[mark].MatchString(text) {
		return parseNumber(strings.ReplaceAll(text, separator[mark], ""), mark)
	}
	return z, isComplex, err
}

// spelledWith reports whether text is a number, however large, if mark is the decimal mark.
func spelledWith(text string, mark byte) bool {
	_, _, err := parseCell(text, mark)
	return !errors.Is(err, errNotNumber)
}

func isNumber(text string) bool { return spelledWith(text, '.') || spelledWith(text, ',') }

// appendReal appends the shortest text that reads back as x in type t. Only integers have no point or exponent.
func appendReal(b []byte, x float64, t array.DType) []byte {
	switch {
	case t.IsInteger():
		return strconv.AppendInt(b, int64(x), 10)
	case math.IsInf(x, 1):
		return append(b, "Inf"...)
	case x == math.Trunc(x) && math.Abs(x) < 1e6:
		return strconv.AppendFloat(b, x, 'f', 1, 64)
	}
	return strconv.AppendFloat(b, x, 'g', -1, 8*t.Real().Size())
}

// appendNumber writes a complex number as 1.5-2.0j, which NumPy and MATLAB both read.
func appendNumber(b []byte, z complex128, t array.DType) []byte {
	if b = appendReal(b, real(z), t); !t.IsComplex() {
		return b
	}
	if math.IsNaN(imag(z)) || !math.Signbit(imag(z)) {
		b = append(b, '+')
	}
	return append(appendReal(b, imag(z), t), 'j')
}
