package show

import (
	"fmt"
	"math"
	"math/cmplx"
	"strconv"
	"strings"

	"github.com/manymat/manymat/internal/array"
)

// writeTable writes rows of equally many cells, each flush right in its column.
func writeTable(text *strings.Builder, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	widths := make([]int, len(rows[0]))
	for _, cells := range rows {
		for j, cell := range cells {
			widths[j] = max(widths[j], len(cell))
		}
	}
	for _, cells := range rows {
		for j, cell := range cells {
			fmt.Fprintf(text, "  %*s", widths[j], cell)
		}
		text.WriteByte('\n')
	}
}

func (p *Printer) number(x complex128, t array.DType) string {
	digits := 10
	switch {
	case t == array.I32:
		digits = 20
	case p.Precision > 0:
		digits = p.Precision
	case t.Real() == array.F32:
		digits = 6
	}
	// Adding zero turns -0 into 0.
	part := func(x float64) string { return strconv.FormatFloat(x+0, 'g', digits, 64) }
	switch {
	case !t.IsComplex():
		return part(real(x))
	case cmplx.IsNaN(x):
		return "NaN"
	case imag(x) < 0 || math.IsInf(imag(x), 0):
		return part(real(x)) + part(imag(x)) + "i"
	}
	return part(real(x)) + "+" + part(imag(x)) + "i"
}
