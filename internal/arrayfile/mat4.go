package arrayfile

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/manymat/manymat/internal/array"
)

func listMAT(ctx context.Context, in input, _ Text) ([]member, error) {
	head, err := in.head()
	if err != nil {
		return nil, err
	}
	if isMAT4(head) {
		return listMAT4(ctx, in)
	}
	return listMAT5(ctx, in, head)
}

// matSource returns an array of MATLAB's dimensions, with the batch moved to the front.
func matSource(dims Shape, e encoding, load func(ctx context.Context) (*Array, error)) *Source {
	s := newSource(dims, true, e)
	s.Shape, s.strides = slices.Concat(dims[2:], dims[:2]), slices.Concat(s.strides[2:], s.strides[:2])
	s.Convention, s.load = MATLAB, load
	return s
}

// readNumbers reads count elements from r, and no more.
func readNumbers(ctx context.Context, r io.Reader, e encoding, count int, t array.DType) (*Array, error) {
	s := newSource(Shape{count}, false, e)
	s.elements = newCursor(io.LimitReader(r, int64(count*e.size)), nil, 0)
	err := s.hold(ctx, t)
	return s.held, err
}

// readPlanes reads a vector of type t with plane, which gives the real parts and then the imaginary ones.
func readPlanes(t array.DType, plane func(t array.DType) (*Array, error)) (*Array, error) {
	a, err := plane(t)
	if err != nil || !t.IsComplex() {
		return a, err
	}
	imaginary, err := plane(t.Real())
	if err != nil {
		return nil, err
	}
	if imaginary.Shape.Len() != a.Shape.Len() {
		return nil, errors.New("the file is damaged: the real and imaginary parts differ in length")
	}
	for i := range a.Shape.Len() {
		a.Set(i, complex(real(a.At(i)), real(imaginary.At(i))))
	}
	return a, nil
}

// complexified returns the encoding of the complex numbers that have parts of encoding e.
func (e encoding) complexified() encoding { return native(e.dtype().Complex()) }

// mat4Header starts each matrix of a version 4 file. The name and the elements follow.
type mat4Header struct {
	// The decimal digits of Type are the byte order, zero, the element type and the form.
	Type, Rows, Cols, Complex, NameBytes uint32
}

const (
	mat4HeaderBytes = 20
	maxNameBytes    = 4096

	mat4Text, mat4Sparse = 1, 2 // forms
)

var mat4Types = []encoding{{floating, 8, false}, {floating, 4, false}, {signed, 4, false}, {signed, 2, false}, {unsigned, 2, false}, {unsigned, 1, false}}

func byteOrder(bigEndian bool) binary.ByteOrder {
	if bigEndian {
		return binary.BigEndian
	}
	return binary.LittleEndian
}

func parseMAT4Header(b []byte) (h mat4Header, e encoding, ok bool) {
	for order, bigEndian := range []bool{false, true} {
		_, err := binary.Decode(b, byteOrder(bigEndian), &h)
		if digit := int(h.Type / 10 % 100); err == nil && int(h.Type/1000) == order && digit < len(mat4Types) &&
			h.Type%10 <= mat4Sparse && h.Complex <= 1 && h.NameBytes > 0 && h.NameBytes <= maxNameBytes {
			e = mat4Types[digit]
			e.bigEndian = bigEndian
			return h, e, true
		}
	}
	return h, e, false
}

// isMAT4 has to judge by plausibility, since the format has no magic number.
func isMAT4(head []byte) bool {
	_, _, ok := parseMAT4Header(head)
	return ok
}

func listMAT4(ctx context.Context, in input) (members []member, err error) {
	for offset := int64(0); offset < in.size; {
		var head [mat4HeaderBytes]byte
		n, _ := in.at.ReadAt(head[:], offset)
		h, e, ok := parseMAT4Header(head[:n])
		if !ok {
			return nil, fmt.Errorf("the file is truncated or damaged: no matrix starts at byte %d", offset)
		}
		dims, start := Shape{int(h.Rows), int(h.Cols)}, offset+mat4HeaderBytes+int64(h.NameBytes)
		size, err := dims.bytes(e.size << h.Complex)
		if err != nil || int64(size) > in.size-start {
			return nil, fmt.Errorf("the file is truncated or a header is wrong: there is no room for a matrix of %d×%d", h.Rows, h.Cols)
		}
		name := make([]byte, h.NameBytes)
		if _, err := in.at.ReadAt(name, offset+mat4HeaderBytes); err != nil {
			return nil, err
		}
		members = append(members, member{
			name: strings.TrimRight(string(name), "\x00"), minor: h.Type%10 == mat4Text,
			open: func() (*Source, error) { return h.open(ctx, section(in.at, start, int64(size)), e) },
		})
		offset = start + int64(size)
	}
	return members, ctx.Err()
}

func (h mat4Header) open(ctx context.Context, r io.Reader, stored encoding) (*Source, error) {
	dims, e := Shape{int(h.Rows), int(h.Cols)}, stored
	if h.Complex != 0 {
		e = e.complexified()
	}
	load := func(ctx context.Context) (*Array, error) {
		return readPlanes(e.dtype(), func(t array.DType) (*Array, error) { return readNumbers(ctx, r, stored, dims.Len(), t) })
	}
	switch h.Type % 10 {
	case mat4Text:
		return nil, notNumbers("text")
	case mat4Sparse:
		table, err := load(ctx)
		if err != nil {
			return nil, err
		}
		return mat4Entries(table, dims[0], dims[1])
	}
	return matSource(dims, e, load), nil
}

// mat4Entries reads a table whose columns are the row, the column, the real part and perhaps the imaginary part.
// Its last row has the size of the matrix.
func mat4Entries(table *Array, rows, cols int) (*Source, error) {
	if rows < 1 || cols != 3 && cols != 4 {
		return nil, errSparseParts
	}
	places, err := indices(table.Reshaped(Shape{2 * rows}))
	if err != nil {
		return nil, err
	}
	s := &Sparse{DType: array.F64, Rows: places[rows-1], Cols: places[2*rows-1]}
	if cols == 4 {
		s.DType = array.C128
	}
	if err := s.reserve(rows - 1); err != nil {
		return nil, err
	}
	for i := range rows - 1 {
		value := table.At(2*rows + i)
		if cols == 4 {
			value = complex(real(value), real(table.At(3*rows+i)))
		}
		s.Entries = append(s.Entries, Entry{places[i] - 1, places[rows+i] - 1, value})
	}
	return s.source(MATLAB)
}

func notNumbers(what string) error {
	return fmt.Errorf("the variable is %s: save the matrices as an array of numbers, with the batch on its last axis", what)
}
