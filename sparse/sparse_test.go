package sparse

import (
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
)

var nan = math.NaN()

// All of these are the matrix with rows 1 0 2 0, 0 0 0 0 and 0 3 4 5: unsorted, with repeats, and with NaN outside.
var formats = []Matrix[float64]{
	COO[float64]{3, 4, []int{2, 0, 2, 0, 2, 0}, []int{3, 2, 1, 0, 2, 2}, []float64{5, 7, 3, 1, 4, -5}},
	&CSR[float64]{3, 4, []int{0, 2, 2, 6}, []int{2, 0, 3, 1, 2, 1}, []float64{2, 1, 5, 1, 4, 2}},
	CSC[float64]{3, 4, []int{0, 1, 2, 4, 5}, []int{0, 2, 2, 0, 2}, []float64{1, 3, 4, 2, 5}},
	DIA[float64]{3, 4, []int{-1, 2, 0, math.MinInt, 1, math.MaxInt}, []float64{
		0, 3, nan, nan, nan, nan, 2, 0, 1, 0, 4, nan, nan, nan, nan, nan, nan, 0, 0, 5, nan, nan, nan, nan,
	}},
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestEveryConversionKeepsTheProduct(t *testing.T) {
	for _, m := range formats {
		for _, converted := range []Matrix[float64]{m, must(ToCOO(m)), must(ToCSR(m)), must(ToCSC(m)), must(ToDIA(m))} {
			if y, err := MulVec(converted, []float64{1, 10, 100, 1000}); err != nil || !slices.Equal(y, []float64{201, 0, 5430}) {
				t.Errorf("%T as %T: got %v, %v", m, converted, y, err)
			}
		}
	}
}

func TestConversionsSortAndMerge(t *testing.T) {
	m := formats[0]
	for _, pair := range [][2]any{
		{must(ToCOO(m)), COO[float64]{3, 4, []int{0, 0, 2, 2, 2}, []int{0, 2, 1, 2, 3}, []float64{1, 2, 3, 4, 5}}},
		{must(ToCSR(m)), CSR[float64]{3, 4, []int{0, 2, 2, 5}, []int{0, 2, 1, 2, 3}, []float64{1, 2, 3, 4, 5}}},
		{must(ToCSC(m)), CSC[float64]{3, 4, []int{0, 1, 2, 4, 5}, []int{0, 2, 0, 2, 2}, []float64{1, 3, 2, 4, 5}}},
		{must(ToDIA(m)), DIA[float64]{3, 4, []int{2, 1, 0, -1}, []float64{0, 0, 2, 0, 0, 0, 0, 5, 1, 0, 4, 0, 0, 3, 0, 0}}},
	} {
		if !reflect.DeepEqual(pair[0], pair[1]) {
			t.Errorf("got %v, want %v", pair[0], pair[1])
		}
	}
}

func TestErrorsNameTheCause(t *testing.T) {
	two := []float32{1, 2}
	for want, m := range map[string]Matrix[float32]{
		"is nil":                                (*CSR[float32])(nil),
		"negative size -1×2":                    DIA[float32]{Rows: -1, Cols: 2},
		"1 rows and 2 columns for 2 values":     COO[float32]{2, 2, []int{0}, []int{0, 1}, two},
		"COO entry 1 is at (2, 1), outside":     COO[float32]{2, 2, []int{0, 2}, []int{0, 1}, two},
		"CSR entry 0 is at (1, -1), outside":    CSR[float32]{2, 2, []int{0, 0, 2}, []int{-1, 1}, two},
		"CSC entry 1 is at (5, 1), outside":     CSC[float32]{2, 2, []int{0, 1, 2}, []int{0, 5}, two},
		"0 starts, but needs one more":          CSR[float32]{},
		"1 indices for 2 values":                CSR[float32]{1, 2, []int{0, 2}, []int{0}, two},
		"starts from 1 to 3":                    CSR[float32]{1, 2, []int{1, 3}, []int{0, 1}, two},
		"column 1 starts at 9, after its end":   CSC[float32]{2, 2, []int{0, 9, 2}, []int{0, 1}, two},
		"needs 2 for each of its 2 diagonals":   DIA[float32]{2, 2, []int{0, 1}, two},
		"has 2 entries, but the matrix has 3 c": COO[float32]{Rows: 1, Cols: 3},
		"overflows the address space":           COO[float32]{Rows: math.MaxInt, Cols: 2},
	} {
		if _, err := MulVec(m, two); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
