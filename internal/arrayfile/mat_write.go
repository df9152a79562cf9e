package arrayfile

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/engine"
)

// Files are written in version 5 without compression, which is MATLAB's -v6, and in the machine's byte order.

// maxVariableBytes is the most that MATLAB loads from a file before version 7.3.
const maxVariableBytes = math.MaxInt32

var matlabName = regexp.MustCompile(`^[A-Za-z]\w{0,62}$`)

func mat5Header() []byte {
	header := fmt.Appendf(nil, "%-116s\x00\x00\x00\x00\x00\x00\x00\x00", mat5Magic+", written by manymat")
	return append(header, engine.Bytes([]uint16{0x100, 'M'<<8 | 'I'})...)
}

func appendTag(b []byte, kind uint32, size int) []byte {
	return binary.NativeEndian.AppendUint32(binary.NativeEndian.AppendUint32(b, kind), uint32(size))
}

// elementBytes returns the size of an element, with its tag and padding, that has size bytes of data.
func elementBytes(size int) int { return tagBytes + size + -size&(tagBytes-1) }

func appendElement(b []byte, kind uint32, data []byte) []byte {
	b = append(appendTag(b, kind, len(data)), data...)
	return append(b, make([]byte, -len(data)&(tagBytes-1))...)
}

// variableHeader returns a variable up to its numbers, which will take the given bytes.
func variableHeader(name string, flags uint32, capacity int, dims Shape, bytes int) ([]byte, error) {
	if !matlabName.MatchString(name) {
		return nil, fmt.Errorf("'%s' cannot name a MATLAB variable", excerpt(name))
	}
	lengths := make([]int32, len(dims))
	for i, length := range dims {
		lengths[i] = int32(length)
	}
	b := appendElement(nil, miUint32, engine.Bytes([]uint32{flags, uint32(capacity)}))
	b = appendElement(appendElement(b, miInt32, engine.Bytes(lengths)), miInt8, []byte(name))
	if len(b)+bytes > maxVariableBytes || slices.Max(dims) > math.MaxInt32 {
		return nil, fmt.Errorf("%s is too large for a .mat file, whose variables must be under 2 GiB: write .npy or .npz", name)
	}
	return append(appendTag(nil, miMatrix, len(b)+bytes), b...), nil
}

// matClass returns the flags of a variable of type t, and in how many planes it is stored.
func matClass(t array.DType) (flags uint32, planes int) {
	flags = map[array.DType]uint32{array.F32: mxSingle, array.F64: mxDouble, array.I32: mxInt32, array.I64: mxInt64}[t.Real()]
	if t.IsComplex() {
		return flags | complexFlag, 2
	}
	return flags, 1
}

// matWriter writes all variables side by side, each at its final place.
type matWriter struct {
	file    io.WriterAt
	headers []Header
	// planes has for each variable the offsets of its real parts and of any imaginary ones.
	planes [][]int64
	buffer []byte
}

func createMAT(w io.WriterAt, headers []Header) (writer, error) {
	m := &matWriter{file: w, headers: headers, planes: make([][]int64, len(headers))}
	pending, offset := mat5Header(), int64(0)
	for k, h := range headers {
		dims := slices.Concat(h.Item(), h.Batch())
		for len(dims) < 2 {
			dims = append(dims, 1)
		}
		flags, planes := matClass(h.DType)
		size := h.Shape.Len() * h.DType.Real().Size()
		header, err := variableHeader(h.Name, flags, 0, dims, planes*elementBytes(size))
		if err != nil {
			return nil, err
		}
		pending = append(pending, header...)
		for range planes {
			pending = appendTag(pending, classTypes[flags&classMask], size)
			if _, err := w.WriteAt(pending, offset); err != nil {
				return nil, err
			}
			m.planes[k] = append(m.planes[k], offset+int64(len(pending)))
			offset += int64(len(pending) + size)
			pending = make([]byte, -size&(tagBytes-1))
		}
	}
	_, err := w.WriteAt(pending, offset)
	return m, err
}

func (m *matWriter) put(k, first int, items *Array) error {
	batch, count := m.headers[k].Batch(), items.Shape[0]
	strides, itemBytes := batch.strides(true), m.headers[k].Item().Len()*items.DType.Real().Size()
	// Several batch axes are in the opposite order in the file, so that neighbours are far apart.
	run := 1
	if len(batch) == 0 || slices.Max(batch) == batch.Len() {
		run = count
	}
	for plane, offset := range m.planes[k] {
		m.buffer = appendPlane(m.buffer[:0], items, plane)
		for i := 0; i < count; i += run {
			place := dot(batch.Index(first+i), strides)
			if _, err := m.file.WriteAt(m.buffer[i*itemBytes:][:run*itemBytes], offset+int64(place*itemBytes)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (*matWriter) finish() error { return nil }

// appendPlane appends the real parts (plane 0) or the imaginary ones of packed items, each column by column.
func appendPlane(b []byte, items *Array, plane int) []byte {
	rows, cols := matrixShape(items.Shape[1:])
	size, part := items.DType.Size(), items.DType.Real().Size()
	for item := range items.Shape[0] {
		for j := range cols {
			for i := range rows {
				b = append(b, items.Data[((item*rows+i)*cols+j)*size+plane*part:][:part]...)
			}
		}
	}
	return b
}

// matrixShape takes a vector as a column.
func matrixShape(item Shape) (rows, cols int) {
	if len(item) == 2 {
		return item[0], item[1]
	}
	return item.Len(), 1
}

// writeSparseMAT writes double precision, which is all that MATLAB's sparse matrices have.
func writeSparseMAT(w io.Writer, name string, s *Sparse) error {
	if s.Cols >= maxVariableBytes/4 {
		return fmt.Errorf("%d columns are too many for a .mat file", s.Cols)
	}
	sorted := slices.SortedStableFunc(slices.Values(s.Entries), func(a, b Entry) int { return cmp.Or(a.Col-b.Col, a.Row-b.Row) })
	var rows []int32
	var parts [2][]float64
	starts := make([]int32, s.Cols+1)
	for i, e := range sorted {
		if i+1 < len(sorted) && sorted[i+1].Row == e.Row && sorted[i+1].Col == e.Col {
			sorted[i+1].Value += e.Value
		} else if e.Value != 0 {
			rows, parts[0], parts[1] = append(rows, int32(e.Row)), append(parts[0], real(e.Value)), append(parts[1], imag(e.Value))
			starts[e.Col+1]++
		}
	}
	for col := range s.Cols {
		starts[col+1] += starts[col]
	}
	flags, planes := matClass(s.DType)
	body := appendElement(appendElement(nil, miInt32, engine.Bytes(rows)), miInt32, engine.Bytes(starts))
	for _, part := range parts[:planes] {
		body = appendElement(body, miDouble, engine.Bytes(part))
	}
	header, err := variableHeader(name, flags&^classMask|mxSparse, max(len(rows), 1), Shape{s.Rows, s.Cols}, len(body))
	if err == nil {
		_, err = w.Write(slices.Concat(mat5Header(), header, body))
	}
	return err
}
