package arrayfile

import (
	"errors"
	"fmt"
	"strings"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/engine"
)

// Text settles what a table of text leaves open. With its zero value the reader decides, or refuses to.
type Text struct {
	// Shape has the rows and columns of the matrices in a table that has one in each line.
	Shape Shape
	// Decimal is the decimal mark: '.' or ','.
	Decimal byte
	// Header says whether the first line that looks like numbers is a header, and Labels whether the first
	// column names the rows.
	Header, Labels Answer
	// Lenient leaves a table as it is unless each line has a matrix of that Shape.
	Lenient bool
}

// Answer is an option that may be left open.
type Answer uint8

// The answers.
const (
	Unsaid Answer = iota
	Yes
	No
)

// table is text on its way to being an array.
type table struct {
	Text
	dialect
	// header has the cells of the line above the first row.
	header []string
	rows   []line
	// starts has the index in rows of each one that follows a blank line, and of the first.
	starts []int
}

// readTable reads the table that starts at the current line.
func readTable(l *lines, options Text) (*Source, error) {
	all, err := gather(l)
	if err != nil {
		return nil, err
	}
	t := &table{Text: options}
	if t.dialect, err = commonDialect(all, t.Decimal); err != nil {
		return nil, err
	}
	if err := t.findRows(all); err != nil {
		return nil, err
	}
	if err := t.findLabels(); err != nil {
		return nil, err
	}
	a, err := t.numbers(l)
	if err != nil {
		return nil, err
	}
	if err := t.checkFirstRow(); err != nil {
		return nil, err
	}
	shape, err := t.shape()
	if err != nil {
		return nil, err
	}
	return inMemory(a.Reshaped(shape), Table), nil
}

// gather returns the lines that are no comments. A blank one, which may have delimiters, has no text.
func gather(l *lines) (all []line, err error) {
	const checkEvery = 64 << 20
	named, bytes := false, 0
	for more := true; more && err == nil; more = l.next() {
		if named && strings.HasPrefix(l.text, "# type: ") {
			return nil, errOctave
		}
		if strings.Contains(l.text, "%MatrixMarket") {
			return nil, lineError(l.number, "a Matrix Market file must begin with its banner")
		}
		named = strings.HasPrefix(l.text, "# name: ")
		text, isComment := stripComment(l.text)
		if strings.Trim(text, " \t,;\"\u00a0\x1a") == "" {
			text = ""
		}
		if !isComment && (text != "" || len(all) > 0 && all[len(all)-1].text != "") {
			all, err = push(all, line{l.number, text})
		}
		if bytes += len(text); bytes > checkEvery && err == nil {
			bytes, err = 0, engine.CheckHostMemory(2*checkEvery)
		}
	}
	return all, errors.Join(err, l.err)
}

// numbers parses the rows.
func (t *table) numbers(l *lines) (a *Array, err error) {
	mark := t.Decimal
	if mark == 0 {
		if mark, err = decimalMark(t.rows, t.dialect); err != nil {
			return nil, err
		}
	}
	var values []float64 // They are pairs from the first complex number on.
	dtype := array.F64
	for _, row := range t.rows {
		cells, err := t.cells(row)
		if err = errors.Join(err, l.ctx.Err()); err != nil {
			return nil, err
		}
		for j := t.first(); j < t.width; j++ {
			z, isComplex, err := t.cell(row, cells, j, mark)
			if err == nil && isComplex && dtype == array.F64 {
				dtype = array.C128
				values, err = paired(values)
			}
			if err == nil {
				values, err = push(values, real(z))
			}
			if err == nil && dtype == array.C128 {
				values, err = push(values, imag(z))
			}
			if err != nil {
				return nil, err
			}
		}
	}
	return &Array{DType: dtype, Data: engine.Bytes(values)}, nil
}

// paired gives real numbers imaginary parts.
func paired(values []float64) ([]float64, error) {
	a, err := (&Array{array.F64, Shape{len(values)}, []int{1}, engine.Bytes(values)}).as(array.C128)
	if err != nil {
		return nil, err
	}
	return Elements[float64](a), nil
}

// cells splits a row, and checks all but its numbers.
func (t *table) cells(row line) ([]string, error) {
	cells := split(row.text, t.delimiter)
	if len(cells) != t.width {
		hint := ""
		if t.delimiter == ',' && max(len(cells), t.width) == 2 {
			hint = "; if the commas are decimal, add --decimal comma"
		}
		return nil, lineError(row.number, "'%s' has a length of %d, but other rows have %d cells%s", excerpt(row.text), len(cells), t.width, hint)
	}
	for _, cell := range cells[:t.indent] {
		if cell != "" {
			return nil, lineError(row.number, "'%s' is in a column that is empty in other rows", excerpt(cell))
		}
	}
	return cells, nil
}

// cell parses cell j of a row.
func (t *table) cell(row line, cells []string, j int, mark byte) (z complex128, isComplex bool, err error) {
	text := cells[j]
	z, isComplex, err = parseCell(text, mark)
	switch guessing := t.Decimal == 0; {
	case text == "":
		return 0, false, emptyCell(row, j)
	case err != nil && isNumber(text) && !spelledWith(text, mark):
		return 0, false, lineError(row.number, "'%s' is not a number if the decimal mark is '%c', as in the rest of the file", excerpt(text), mark)
	case err != nil:
		return 0, false, lineError(row.number, "'%s' in cell %d %w", excerpt(text), j+1, err)
	case guessing && inDoubt(text, mark):
		return 0, false, markError(row, text)
	case guessing && t.delimiter == ',' && j > t.first() && len(text) > 1 && text[0] == '0' && isDigit(text[1]) &&
		isInteger(cells[j-1]) && strings.Contains(row.text, cells[j-1]+","+text):
		return 0, false, lineError(row.number, "'%s,%s' could be one number or two: add --decimal comma if it is a decimal, or --decimal point if they are two",
			excerpt(cells[j-1]), excerpt(text))
	}
	return z, isComplex, nil
}

func emptyCell(row line, j int) error {
	return lineError(row.number, "cell %d is empty: write 0 or NaN there", j+1)
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isInteger(text string) bool { return strings.TrimLeft(text, "+-0123456789") == "" }

// isStacked reports whether the rows are those of matrices of the given Shape, with nothing between them,
// or of just one.
func (t *table) isStacked(cols int) bool {
	return !t.Lenient && t.Shape[1] == cols && (len(t.rows) == t.Shape[0] || len(t.rows)%t.Shape[0] == 0 && len(t.starts) == 1)
}

// shape returns the shape of the array. Blank lines part matrices, unless they part all rows.
func (t *table) shape() (Shape, error) {
	rows, cols := len(t.rows), t.width-t.first()
	if size := t.Shape.Len(); t.Shape != nil && (size == cols || t.isStacked(cols)) {
		return Shape{rows * cols / size, t.Shape[0], t.Shape[1]}, nil
	}
	shape := Shape{rows, cols}
	if count := len(t.starts); count > 1 && count < rows {
		shape = Shape{count, t.starts[1], cols}
		for k, end := range append(t.starts[1:], rows) {
			if height := end - t.starts[k]; height != shape[1] {
				return nil, lineError(t.rows[t.starts[k]].number,
					"the matrix that starts here is %d×%d, but the first is %d×%[2]d: blank lines part the matrices of a batch", height, cols, shape[1])
			}
		}
	}
	if t.Shape != nil && !t.Lenient && (shape[len(shape)-2] != t.Shape[0] || cols != t.Shape[1]) {
		return nil, fmt.Errorf("a matrix of %d×%d needs %d numbers in a line, but line %d has %d",
			t.Shape[0], t.Shape[1], t.Shape.Len(), t.rows[0].number, cols)
	}
	return shape, nil
}
