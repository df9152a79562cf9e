// Package sparse holds sparse matrices in the four usual formats, converts between them and multiplies by them.
//
// The formats are SciPy's, with indices from 0. In all of them, entries may come in any order, and those at the
// same position add up. Package manymat solves with them: see its Analyze and SparseSolve.
package sparse

import (
	"errors"
	"fmt"
	"iter"
	"reflect"
)

// Scalar is the types of values.
type Scalar interface {
	float32 | float64 | complex64 | complex128
}

// Position is a row and a column.
type Position struct{ Row, Col int }

// Structure is a sparse matrix without regard to its values.
type Structure interface {
	// Dims returns the numbers of rows and columns, and the length of Values.
	Dims() (rows, cols, values int)
	// Validate returns an error that names the first wrong length or index.
	Validate() error
	// Positions yields the index in Values and the position of each entry of a valid matrix.
	Positions() iter.Seq2[int, Position]
}

// Matrix is a [COO], a [CSR], a [CSC] or a [DIA], or a pointer to one.
type Matrix[T Scalar] interface {
	Structure
	// Data returns Values.
	Data() []T
}

// COO is the coordinate format: Values[k] lies in row Row[k] and column Col[k].
type COO[T Scalar] struct {
	Rows, Cols int
	Row, Col   []int
	Values     []T
}

// CSR is the compressed row format: for Start[i] ≤ k < Start[i+1], Values[k] lies in row i and column Col[k].
type CSR[T Scalar] struct {
	Rows, Cols int
	Start, Col []int
	Values     []T
}

// CSC is the compressed column format: for Start[j] ≤ k < Start[j+1], Values[k] lies in row Row[k] and column j.
type CSC[T Scalar] struct {
	Rows, Cols int
	Start, Row []int
	Values     []T
}

// DIA is the diagonal format: Values[d*Cols+j] lies in column j and row j−Offsets[d], so positive offsets are above
// the main diagonal. Values whose row is outside the matrix are never read.
type DIA[T Scalar] struct {
	Rows, Cols int
	Offsets    []int
	Values     []T
}

// Dims implements [Structure].
func (m COO[T]) Dims() (rows, cols, values int) { return m.Rows, m.Cols, len(m.Values) }

// Dims implements [Structure].
func (m CSR[T]) Dims() (rows, cols, values int) { return m.Rows, m.Cols, len(m.Values) }

// Dims implements [Structure].
func (m CSC[T]) Dims() (rows, cols, values int) { return m.Rows, m.Cols, len(m.Values) }

// Dims implements [Structure].
func (m DIA[T]) Dims() (rows, cols, values int) { return m.Rows, m.Cols, len(m.Values) }

// Data implements [Matrix].
func (m COO[T]) Data() []T { return m.Values }

// Data implements [Matrix].
func (m CSR[T]) Data() []T { return m.Values }

// Data implements [Matrix].
func (m CSC[T]) Data() []T { return m.Values }

// Data implements [Matrix].
func (m DIA[T]) Data() []T { return m.Values }

// Positions implements [Structure].
func (m COO[T]) Positions() iter.Seq2[int, Position] {
	return func(yield func(int, Position) bool) {
		for k, i := range m.Row {
			if !yield(k, Position{i, m.Col[k]}) {
				return
			}
		}
	}
}

// Positions implements [Structure].
func (m CSR[T]) Positions() iter.Seq2[int, Position] {
	return compressed(m.Start, func(i, k int) Position { return Position{i, m.Col[k]} })
}

// Positions implements [Structure].
func (m CSC[T]) Positions() iter.Seq2[int, Position] {
	return compressed(m.Start, func(j, k int) Position { return Position{m.Row[k], j} })
}

func compressed(start []int, at func(line, k int) Position) iter.Seq2[int, Position] {
	return func(yield func(int, Position) bool) {
		for line := range len(start) - 1 {
			for k := start[line]; k < start[line+1]; k++ {
				if !yield(k, at(line, k)) {
					return
				}
			}
		}
	}
}

// Positions implements [Structure].
func (m DIA[T]) Positions() iter.Seq2[int, Position] {
	return func(yield func(int, Position) bool) {
		for d, offset := range m.Offsets {
			for j := max(offset, 0); offset > -m.Rows && j < m.Cols && j-offset < m.Rows; j++ {
				if !yield(d*m.Cols+j, Position{j - offset, j}) {
					return
				}
			}
		}
	}
}

// Validate implements [Structure].
func (m COO[T]) Validate() error {
	if len(m.Row) != len(m.Values) || len(m.Col) != len(m.Values) {
		return fmt.Errorf("COO has %d rows and %d columns for %d values", len(m.Row), len(m.Col), len(m.Values))
	}
	return checkPositions("COO", m)
}

// Validate implements [Structure].
func (m CSR[T]) Validate() error { return checkCompressed("CSR", "row", m, m.Rows, m.Start, m.Col) }

// Validate implements [Structure].
func (m CSC[T]) Validate() error { return checkCompressed("CSC", "column", m, m.Cols, m.Start, m.Row) }

// Validate implements [Structure].
func (m DIA[T]) Validate() error {
	if err := checkDims("DIA", m); err != nil {
		return err
	}
	if count := len(m.Offsets); len(m.Values) != count*m.Cols || count > 0 && len(m.Values)/count != m.Cols {
		return fmt.Errorf("DIA has %d values, but needs %d for each of its %d diagonals", len(m.Values), m.Cols, count)
	}
	return nil
}

func checkDims(format string, m Structure) error {
	if rows, cols, _ := m.Dims(); rows < 0 || cols < 0 {
		return fmt.Errorf("%s has the negative size %d×%d", format, rows, cols)
	}
	return nil
}

func checkPositions(format string, m Structure) error {
	if err := checkDims(format, m); err != nil {
		return err
	}
	rows, cols, _ := m.Dims()
	for k, p := range m.Positions() {
		if p.Row < 0 || p.Row >= rows || p.Col < 0 || p.Col >= cols {
			return fmt.Errorf("%s entry %d is at (%d, %d), outside the %d×%d matrix; indices count from 0", format, k, p.Row, p.Col, rows, cols)
		}
	}
	return nil
}

func checkCompressed(format, line string, m Structure, lines int, start, indices []int) error {
	if err := checkDims(format, m); err != nil {
		return err
	}
	switch _, _, values := m.Dims(); {
	case len(start)-1 != lines:
		return fmt.Errorf("%s has %d starts, but needs one more than its %d %ss", format, len(start), lines, line)
	case len(indices) != values:
		return fmt.Errorf("%s has %d indices for %d values", format, len(indices), values)
	case start[0] != 0 || start[lines] != values:
		return fmt.Errorf("%s has starts from %d to %d, but they must run from 0 to its %d values", format, start[0], start[lines], values)
	}
	for i := range lines {
		if start[i] > start[i+1] {
			return fmt.Errorf("%s %s %d starts at %d, after its end at %d", format, line, i, start[i], start[i+1])
		}
	}
	return checkPositions(format, m)
}

// Validate is m.Validate, and also refuses nil.
func Validate(m Structure) error {
	if v := reflect.ValueOf(m); m == nil || v.Kind() == reflect.Pointer && v.IsNil() {
		return errors.New("the sparse matrix is nil")
	}
	return m.Validate()
}

// MulVec returns A·x.
func MulVec[T Scalar](a Matrix[T], x []T) ([]T, error) {
	if err := Validate(a); err != nil {
		return nil, err
	}
	rows, cols, _ := a.Dims()
	if len(x) != cols {
		return nil, fmt.Errorf("the vector has %d entries, but the matrix has %d columns", len(x), cols)
	}
	y, err := zeros[T](rows, 1)
	if err != nil {
		return nil, err
	}
	values := a.Data()
	for k, p := range a.Positions() {
		y[p.Row] += values[k] * x[p.Col]
	}
	return y, nil
}
