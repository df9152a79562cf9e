package arrayfile

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math/cmplx"
	"strconv"
	"strings"

	"github.com/manymat/manymat/internal/array"
)

// mtxHeader is what the banner and the size line of a Matrix Market file say.
type mtxHeader struct {
	coordinate bool
	// parts is how many numbers a value has: none in a pattern, and two if it is complex.
	parts    int
	symmetry string
	// mirror gives the entry across the diagonal. It is nil for a general matrix.
	mirror            func(complex128) complex128
	rows, cols, count int
}

const skew = "skew-symmetric"

var (
	mtxParts   = map[string]int{"pattern": 0, "real": 1, "double": 1, "integer": 1, "unsigned-integer": 1, "complex": 2}
	mtxMirrors = map[string]func(complex128) complex128{
		"general":   nil,
		"symmetric": func(z complex128) complex128 { return z },
		skew:        func(z complex128) complex128 { return -z },
		"hermitian": cmplx.Conj,
	}
)

func isBanner(line string) bool {
	return strings.HasPrefix(line, "%") && strings.HasPrefix(strings.ToLower(strings.TrimLeft(line, "% ")), "matrixmarket")
}

// fields returns those of the next line that is neither blank nor a comment, or nil.
func (l *lines) fields() []string {
	for l.next() {
		if fields := strings.Fields(l.text); len(fields) > 0 && fields[0][0] != '%' {
			return fields
		}
	}
	return nil
}

func readMTXHeader(l *lines) (h mtxHeader, err error) {
	words := strings.Fields(strings.ToLower(strings.TrimLeft(l.text, "% \t")))
	var knownField, knownSymmetry bool
	if len(words) == 5 && words[1] == "matrix" && (words[2] == "coordinate" || words[2] == "array") {
		h.coordinate, h.symmetry = words[2] == "coordinate", words[4]
		h.parts, knownField = mtxParts[words[3]]
		h.mirror, knownSymmetry = mtxMirrors[h.symmetry]
	}
	if !knownField || !knownSymmetry || h.parts == 0 && !h.coordinate {
		return h, lineError(l.number, "'%s' is not a banner such as '%%%%MatrixMarket matrix coordinate real general'", excerpt(l.text))
	}
	size, want := []*int{&h.rows, &h.cols}, "rows and columns"
	if h.coordinate {
		size, want = append(size, &h.count), "rows, columns and entries"
	}
	fields := l.fields()
	if fields == nil {
		return h, cmp.Or(l.err, errors.New("the file is truncated: it ends before the size of the matrix"))
	}
	for i, number := range size {
		if len(fields) == len(size) {
			*number, err = strconv.Atoi(fields[i])
		}
		if len(fields) != len(size) || err != nil || *number < 0 || i < 2 && *number > maxSide {
			return h, lineError(l.number, "'%s' does not give the %s, with sides up to %d", excerpt(l.text), want, maxSide)
		}
	}
	switch {
	case h.mirror != nil && h.rows != h.cols:
		return h, lineError(l.number, "a %s matrix cannot be %d×%d", h.symmetry, h.rows, h.cols)
	case h.coordinate:
	case h.mirror == nil:
		h.count = h.rows * h.cols
	case h.symmetry == skew:
		h.count = h.rows * (h.rows - 1) / 2
	default:
		h.count = h.rows * (h.rows + 1) / 2
	}
	return h, nil
}

// readMTX reads the file whose banner is the current line.
func readMTX(l *lines, in input) (*Source, error) {
	h, err := readMTXHeader(l)
	if err != nil {
		return nil, err
	}
	if in.at != nil && !hasLines(section(in.at, 0, in.size), l.number+h.count) {
		return nil, fmt.Errorf("the file is truncated or its header is wrong: it has too few lines for %d entries", h.count)
	}
	s := &Sparse{DType: array.F64, Rows: h.rows, Cols: h.cols}
	if h.parts == 2 {
		s.DType = array.C128
	}
	next := Entry{Row: h.firstRow(0)} // An array goes column by column.
	for fields := l.fields(); fields != nil; fields = l.fields() {
		if len(s.Entries) == h.count {
			return nil, lineError(l.number, "there are more than the %d entries that the header gives", h.count)
		}
		e, err := h.entry(fields, next)
		if err == nil {
			s.Entries, err = push(s.Entries, e)
		}
		if err != nil {
			return nil, lineError(l.number, "%w", err)
		}
		if next.Row++; next.Row == h.rows {
			next = Entry{Row: h.firstRow(next.Col + 1), Col: next.Col + 1}
		}
	}
	if l.err != nil || len(s.Entries) < h.count {
		return nil, cmp.Or(l.err, fmt.Errorf("the file is truncated: it has %d of its %d entries", len(s.Entries), h.count))
	}
	if err := h.complete(s); err != nil {
		return nil, err
	}
	if h.coordinate {
		return s.source(Market)
	}
	a, err := New(s.DType, Shape{h.rows, h.cols})
	if err != nil {
		return nil, err
	}
	for _, e := range s.Entries {
		a.Set(e.Row*h.cols+e.Col, e.Value)
	}
	return inMemory(a, Market), nil
}

// hasLines reports whether r may have that many lines, which is much quicker to learn than what they say.
func hasLines(r io.Reader, count int) bool {
	buffer := make([]byte, 64<<10)
	for feeds, returns := 1, 1; max(feeds, returns) < count; {
		n, err := r.Read(buffer)
		if n == 0 && err != nil {
			return !errors.Is(err, io.EOF)
		}
		feeds, returns = feeds+bytes.Count(buffer[:n], []byte{'\n'}), returns+bytes.Count(buffer[:n], []byte{'\r'})
	}
	return true
}

// firstRow returns where the stored part of an array's column begins.
func (h mtxHeader) firstRow(col int) int {
	switch {
	case h.mirror == nil:
		return 0
	case h.symmetry == skew:
		return col + 1
	}
	return col
}

// entry parses a line. That of an array has no place of its own, and takes that of e.
func (h mtxHeader) entry(fields []string, e Entry) (Entry, error) {
	want := h.parts
	if h.coordinate {
		want += 2
	}
	if len(fields) != want {
		return e, fmt.Errorf("an entry has %d numbers here, where the banner asks for %d", len(fields), want)
	}
	if h.coordinate {
		row, rowErr := strconv.Atoi(fields[0])
		col, colErr := strconv.Atoi(fields[1])
		if rowErr != nil || colErr != nil || row < 1 || row > h.rows || col < 1 || col > h.cols {
			return e, fmt.Errorf("(%s, %s) is no place in a matrix of %d×%d, whose rows and columns count from 1",
				excerpt(fields[0]), excerpt(fields[1]), h.rows, h.cols)
		}
		e.Row, e.Col = row-1, col-1
	}
	parts := [2]float64{1, 0}
	for i, field := range fields[want-h.parts:] {
		var err error
		if parts[i], err = parseReal(field); err != nil {
			return e, fmt.Errorf("'%s' %w", excerpt(field), err)
		}
	}
	if e.Value = complex(parts[0], parts[1]); h.symmetry == skew && e.Row == e.Col && e.Value != 0 {
		return e, errors.New("a skew-symmetric matrix has only zeros on its diagonal")
	}
	return e, nil
}

// complete adds the entries that the symmetry implies. Files differ in which triangle they store.
func (h mtxHeader) complete(s *Sparse) (err error) {
	if h.mirror == nil {
		return nil
	}
	upper := map[[2]int]bool{}
	for _, e := range s.Entries {
		if e.Row < e.Col {
			upper[[2]int{e.Row, e.Col}] = true
		}
	}
	for _, e := range s.Entries {
		if e.Row > e.Col && upper[[2]int{e.Col, e.Row}] {
			return fmt.Errorf("the matrix is %s, but has both (%d, %d) and (%[3]d, %[2]d): keep one triangle, or call it general",
				h.symmetry, e.Row+1, e.Col+1)
		}
		if e.Row != e.Col {
			if s.Entries, err = push(s.Entries, Entry{e.Col, e.Row, h.mirror(e.Value)}); err != nil {
				return err
			}
		}
	}
	return nil
}

func mtxBanner(layout string, t array.DType) string {
	field := "real"
	if t.IsComplex() {
		field = "complex"
	} else if t.IsInteger() {
		field = "integer"
	}
	return "%%MatrixMarket matrix " + layout + " " + field + " general\n"
}

// appendMTXValue ends a line.
func appendMTXValue(b []byte, z complex128, t array.DType) []byte {
	if b = appendReal(b, real(z), t); t.IsComplex() {
		b = appendReal(append(b, ' '), imag(z), t)
	}
	return append(b, '\n')
}

// mtxWriter gathers the one matrix of a file, since that goes column by column.
type mtxWriter struct {
	file       io.Writer
	rows, cols int
	matrix     Array
}

// createMTX takes a batch of vectors as the rows of a matrix, and one vector as a column.
func createMTX(w io.WriterAt, headers []Header) (writer, error) {
	h := headers[0]
	split := max(0, len(h.Shape)-2)
	if h.Shape[:split].Len() != 1 {
		return nil, fmt.Errorf("a .mtx file holds one matrix, but %s has shape %v", h.Name, h.Shape)
	}
	rows, cols := matrixShape(h.Shape[split:])
	return &mtxWriter{io.NewOffsetWriter(w, 0), rows, cols, Array{DType: h.DType}}, nil
}

func (m *mtxWriter) put(_, _ int, items *Array) error {
	m.matrix.Data = append(m.matrix.Data, items.Data...)
	return nil
}

func (m *mtxWriter) finish() error {
	w := bufio.NewWriter(m.file) // It keeps the first error for Flush.
	_, _ = fmt.Fprintf(w, "%s%d %d\n", mtxBanner("array", m.matrix.DType), m.rows, m.cols)
	for i := range m.rows * m.cols {
		_, _ = w.Write(appendMTXValue(w.AvailableBuffer(), m.matrix.At(i%m.rows*m.cols+i/m.rows), m.matrix.DType))
	}
	return w.Flush()
}

func writeSparseMTX(file io.Writer, _ string, s *Sparse) error {
	w := bufio.NewWriter(file)
	_, _ = fmt.Fprintf(w, "%s%d %d %d\n", mtxBanner("coordinate", s.DType), s.Rows, s.Cols, len(s.Entries))
	for _, e := range s.Entries {
		_, _ = w.Write(appendMTXValue(fmt.Appendf(w.AvailableBuffer(), "%d %d ", e.Row+1, e.Col+1), e.Value, s.DType))
	}
	return w.Flush()
}
