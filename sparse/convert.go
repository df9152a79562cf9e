package sparse

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"unsafe"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/engine"
)

// zeros allocates rows·cols elements, or says why it cannot. A matrix's size need not be backed by any memory.
func zeros[T any](rows, cols int) ([]T, error) {
	if err := (array.Shape{Count: 1, Rows: rows, Cols: cols}).Check(); err != nil {
		return nil, err
	}
	if err := engine.CheckHostMemory(rows * cols * int(unsafe.Sizeof(*new(T)))); err != nil {
		return nil, err
	}
	return make([]T, rows*cols), nil
}

// merged returns the entries sorted by lines, which are columns if transposed, and then within them. Those at one
// position are added up, in their order.
func merged[T Scalar](m Matrix[T], transposed bool) (line, index []int, sums []T, err error) {
	if err := Validate(m); err != nil {
		return nil, nil, nil, err
	}
	type entry struct{ line, index, k int }
	var entries []entry
	for k, p := range m.Positions() {
		if transposed {
			p = Position{p.Col, p.Row}
		}
		entries = append(entries, entry{p.Row, p.Col, k})
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Or(a.line-b.line, a.index-b.index, a.k-b.k) })
	values := m.Data()
	for _, e := range entries {
		if last := len(sums) - 1; last >= 0 && line[last] == e.line && index[last] == e.index {
			sums[last] += values[e.k]
		} else {
			line, index, sums = append(line, e.line), append(index, e.index), append(sums, values[e.k])
		}
	}
	return line, index, sums, nil
}

// starts returns where each of count lines starts, in a sorted list of entries' lines.
func starts(line []int, count int) ([]int, error) {
	start, err := zeros[int](count+1, 1)
	for i := range start {
		start[i], _ = slices.BinarySearch(line, i)
	}
	return start, err
}

// ToCOO returns a copy of m with one entry for each position, sorted by rows and then by columns. Like all the
// conversions, it keeps entries that are zero.
func ToCOO[T Scalar](m Matrix[T]) (COO[T], error) {
	row, col, values, err := merged(m, false)
	if err != nil {
		return COO[T]{}, err
	}
	rows, cols, _ := m.Dims()
	return COO[T]{rows, cols, row, col, values}, nil
}

// ToCSR returns a copy of m with one entry for each position, and sorted rows.
func ToCSR[T Scalar](m Matrix[T]) (CSR[T], error) {
	c, err := ToCOO(m)
	if err != nil {
		return CSR[T]{}, err
	}
	start, err := starts(c.Row, c.Rows)
	return CSR[T]{c.Rows, c.Cols, start, c.Col, c.Values}, err
}

// ToCSC returns a copy of m with one entry for each position, and sorted columns.
func ToCSC[T Scalar](m Matrix[T]) (CSC[T], error) {
	col, row, values, err := merged(m, true)
	if err != nil {
		return CSC[T]{}, err
	}
	rows, cols, _ := m.Dims()
	start, err := starts(col, cols)
	return CSC[T]{rows, cols, start, row, values}, err
}

// ToDIA returns a copy of m with each diagonal that has an entry, from the highest to the lowest. If none between
// those is empty, Values is the ab of a banded solver. Its other slots are zero.
func ToDIA[T Scalar](m Matrix[T]) (DIA[T], error) {
	if err := Validate(m); err != nil {
		return DIA[T]{}, err
	}
	var d DIA[T]
	d.Rows, d.Cols, _ = m.Dims()
	number := map[int]int{}
	for _, p := range m.Positions() {
		number[p.Col-p.Row] = 0
	}
	d.Offsets = slices.Sorted(maps.Keys(number))
	slices.Reverse(d.Offsets)
	for i, offset := range d.Offsets {
		number[offset] = i
	}
	var err error
	if d.Values, err = zeros[T](len(d.Offsets), d.Cols); err != nil {
		return DIA[T]{}, fmt.Errorf("the matrix has entries on %d diagonals of length %d: %w", len(d.Offsets), d.Cols, err)
	}
	values := m.Data()
	for k, p := range m.Positions() {
		d.Values[number[p.Col-p.Row]*d.Cols+p.Col] += values[k]
	}
	return d, nil
}
