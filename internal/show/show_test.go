package show

import (
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/arrayfile"
)

// printed shows an array that starts with the given values and goes on counting.
func printed(t *testing.T, dtype array.DType, shape arrayfile.Shape, itemAxes int, values ...complex128) string {
	t.Helper()
	a, err := arrayfile.New(dtype, shape)
	if err != nil {
		t.Fatal(err)
	}
	for i := range shape.Len() {
		if a.Set(i, complex(float64(i), 0)); i < len(values) {
			a.Set(i, values[i])
		}
	}
	var text strings.Builder
	var p Printer
	if err := errors.Join(p.Begin(a.Header("x", itemAxes)), p.Append(t.Context(), a), p.Print(&text)); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func TestSmallBatches(t *testing.T) {
	negativeZero, nan := complex(math.Copysign(0, -1), 0), complex(math.NaN(), math.NaN())
	for _, c := range [][2]string{
		{printed(t, array.F64, arrayfile.Shape{2, 2}, 2, 0.1, negativeZero, -20, 1.0/3), "x: f64 (2, 2)\n  0.1             0\n  -20  0.3333333333\n"},
		{printed(t, array.F32, arrayfile.Shape{1, 2, 1, 1}, 2, 0.1), "x: f32 (1, 2, 1, 1)\n[0, 0]\n  0.1\n[0, 1]\n  1\n"},
		{printed(t, array.I32, arrayfile.Shape{2, 2}, 1), "x: i32 (2, 2)\n  [0]  0  1\n  [1]  2  3\n"},
		{printed(t, array.C64, arrayfile.Shape{3}, 1, 1-2i, nan), "x: c64 (3,)\n  1-2i  NaN  2+0i\n"},
		{printed(t, array.F64, arrayfile.Shape{}, 0, 1e-300), "x: f64 ()\n  1e-300\n"},
		{printed(t, array.F64, arrayfile.Shape{0, 3, 3}, 2), "x: f64 (0, 3, 3)\n"},
	} {
		if got, want := c[0], c[1]; got != want {
			t.Errorf("got\n%swant\n%s", got, want)
		}
	}
}

func TestLargeBatchesKeepTheirEnds(t *testing.T) {
	text := printed(t, array.F64, arrayfile.Shape{10, 100, 100}, 2)
	for _, want := range []string{"[1]\n", "\n...\n[8]\n", "  3  ...  ", " 99999\n"} {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in\n%s", want, text)
		}
	}
	if lines := strings.Count(text, "\n"); lines > 60 {
		t.Errorf("got %d lines", lines)
	}
}
