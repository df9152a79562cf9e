package arrayfile

import (
	"archive/zip"
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/manymat/manymat/internal/engine"
)

// sciPyParts reads the arrays that scipy.sparse.save_npz writes. It keeps the first error.
type sciPyParts struct {
	npz
	ctx context.Context
	err error
}

func (z npz) openSparse(ctx context.Context) (*Source, error) {
	layout, err := z.word(z.entries["format"])
	if err != nil {
		return nil, err
	}
	p := &sciPyParts{npz: z, ctx: ctx}
	shape, data := p.indices("shape"), p.array("data")
	if p.err != nil {
		return nil, p.err
	}
	if len(shape) != 2 {
		return nil, fmt.Errorf("the sparse array has %d axes: only matrices can be read", len(shape))
	}
	s := &Sparse{DType: data.DType, Rows: shape[0], Cols: shape[1]}
	if err := cmp.Or(s.Check(), s.reserve(data.Shape.Len())); err != nil {
		return nil, err
	}
	add := func(row, col, i int) { s.Entries = append(s.Entries, Entry{row, col, data.At(data.Offset(i))}) }
	switch stored := data.Shape.Len(); {
	case layout == "coo" && len(data.Shape) == 1:
		p.coordinates(stored, add)
	case layout == "csr" && len(data.Shape) == 1:
		p.blocks(s.Rows, Shape{stored, 1, 1}, add)
	case layout == "csc" && len(data.Shape) == 1:
		p.blocks(s.Cols, Shape{stored, 1, 1}, func(col, row, i int) { add(row, col, i) })
	case layout == "bsr" && len(data.Shape) == 3:
		p.blocks(s.Rows, data.Shape, add)
	case layout == "dia" && len(data.Shape) == 2:
		p.diagonals(s, data.Shape, add)
	default:
		return nil, fmt.Errorf("sparse format '%s' with data of shape %v is unknown", excerpt(layout), data.Shape)
	}
	if p.err != nil {
		return nil, p.err
	}
	return s.source(NumPy)
}

// word reads an array that is one short string, of bytes or of code points.
func (z npz) word(entry *zip.File) (string, error) {
	r, err := z.reader(entry)
	if err != nil {
		return "", err
	}
	if _, _, err := readHeaderText(r); err != nil {
		return "", fmt.Errorf("the sparse matrix is damaged (%w)", err)
	}
	text, err := io.ReadAll(io.LimitReader(r, headBytes))
	return strings.ReplaceAll(string(text), "\x00", ""), err
}

func (p *sciPyParts) require(sound bool) bool {
	if p.err == nil && !sound {
		p.err = errSparseParts
	}
	return p.err == nil
}

func (p *sciPyParts) array(name string) (a *Array) {
	if !p.require(p.entries[name] != nil) {
		return nil
	}
	var s *Source
	if s, p.err = p.open(p.entries[name]); p.err == nil {
		p.err = s.hold(p.ctx, s.DType())
		a = s.held
	}
	return a
}

func (p *sciPyParts) indices(name string) (list []int) {
	if a := p.array(name); p.err == nil {
		list, p.err = indices(a)
	}
	return list
}

// adder makes an entry of element i of the data.
type adder func(row, col, i int)

func (p *sciPyParts) coordinates(stored int, add adder) {
	var both []int
	if p.entries["coords"] != nil {
		both = p.indices("coords")
	} else {
		both = p.indices("row")
		p.require(len(both) == stored)
		both = append(both, p.indices("col")...)
	}
	if p.require(len(both) == 2*stored) {
		for i := range stored {
			add(both[i], both[stored+i], i)
		}
	}
}

// blocks reads compressed rows of blocks, where the data has the shape (blocks, height, width).
func (p *sciPyParts) blocks(rows int, data Shape, add adder) {
	starts, cols := p.indices("indptr"), p.indices("indices")
	height, width := data[1], data[2]
	if !p.require(len(cols) == data[0] && height > 0 && width > 0 && rows%height == 0) {
		return
	}
	p.err = eachCompressed(starts, rows/height, len(cols), func(row, block int) {
		col := max(-1, min(cols[block], maxSide)) // Far outside, the product could wrap around.
		for i := range height * width {
			add(row*height+i/width, col*width+i%width, block*height*width+i)
		}
	})
}

// diagonals reads data that has a row for each diagonal, and in it an element for each column.
func (p *sciPyParts) diagonals(s *Sparse, data Shape, add adder) {
	offsets := p.indices("offsets")
	if !p.require(len(offsets) == data[0]) {
		return
	}
	for k, offset := range offsets {
		for col := max(0, offset); col < min(data[1], s.Cols, s.Rows+offset); col++ {
			add(col-offset, col, k*data[1]+col)
		}
	}
}

// writeSparseNPZ writes SciPy's coordinate format.
func writeSparseNPZ(w io.Writer, _ string, s *Sparse) error {
	values, err := s.Values(s.DType)
	if err != nil {
		return err
	}
	rows, cols := make([]int64, len(s.Entries)), make([]int64, len(s.Entries))
	for i, e := range s.Entries {
		rows[i], cols[i] = int64(e.Row), int64(e.Col)
	}
	archive, index := zip.NewWriter(w), encoding{signed, 8, hostIsBigEndian}.descr()
	for _, part := range []struct {
		name, descr string
		shape       Shape
		data        []byte
	}{
		{"format", "|S3", Shape{}, []byte("coo")},
		{"shape", index, Shape{2}, engine.Bytes([]int64{int64(s.Rows), int64(s.Cols)})},
		{"row", index, values.Shape, engine.Bytes(rows)},
		{"col", index, values.Shape, engine.Bytes(cols)},
		{"data", native(s.DType).descr(), values.Shape, values.Data},
	} {
		entry, err := archive.CreateHeader(entryHeader(part.name))
		if err != nil {
			return err
		}
		if _, err := entry.Write(append(npyHeader(part.descr, part.shape), part.data...)); err != nil {
			return err
		}
	}
	return archive.Close()
}
