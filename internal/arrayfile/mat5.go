package arrayfile

import (
	"bytes"
	"cmp"
	"compress/zlib"
	"context"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/manymat/manymat/internal/array"
)

// Versions 5 to 7 of MATLAB's files are a header and then elements, each a tag with its type and size and
// then its data. A variable is an element that holds further elements, and may be compressed.
const (
	mat5Magic       = "MATLAB 5.0 MAT-file"
	mat5HeaderBytes = 128
	tagBytes        = 8
)

// The types of elements.
const (
	miInt8       = 1
	miInt32      = 5
	miUint32     = 6
	miSingle     = 7
	miDouble     = 9
	miMatrix     = 14
	miCompressed = 15
)

var mat5Types = map[uint32]encoding{
	miInt8: {signed, 1, false}, 2: {unsigned, 1, false}, 3: {signed, 2, false}, 4: {unsigned, 2, false},
	miInt32: {signed, 4, false}, miUint32: {unsigned, 4, false}, 12: {signed, 8, false}, 13: {unsigned, 8, false},
	miSingle: {floating, 4, false}, miDouble: {floating, 8, false},
}

// The classes of variables, and the flags that lie above them in one word.
const (
	mxSparse = 5
	mxDouble = 6
	mxSingle = 7
	mxInt32  = 12
	mxInt64  = 14
	mxOpaque = 17

	classMask   = 0xff
	logicalFlag = 0x200
	complexFlag = 0x800
)

// classTypes gives each class of numbers its own type of element. A file may store it in a narrower one.
var classTypes = map[uint32]uint32{
	mxSparse: miDouble, mxDouble: miDouble, mxSingle: miSingle, 8: miInt8, 9: 2, 10: 3, 11: 4, mxInt32: miInt32, 13: miUint32, mxInt64: 12, 15: 13,
}

var otherClasses = map[uint32]string{1: "a cell array", 2: "a struct", 4: "text", 16: "a function"}

func isMAT5(head []byte) bool {
	return len(head) == mat5HeaderBytes && bytes.IndexByte(head[124:126], 0) >= 0 && (string(head[126:]) == "IM" || string(head[126:]) == "MI")
}

func listMAT5(ctx context.Context, in input, head []byte) (members []member, err error) {
	if !isMAT5(head) {
		return nil, errors.New("the file is truncated or damaged: its header is not whole")
	}
	bigEndian := head[126] == 'M'
	switch version := byteOrder(bigEndian).Uint16(head[124:]); version {
	case 0x100:
	case 0x200:
		return nil, errHDF5
	default:
		return nil, fmt.Errorf(".mat version %#x is unknown: save the file with -v7", version)
	}
	for offset := int64(mat5HeaderBytes); offset < in.size; {
		rest := section(in.at, offset, in.size-offset)
		v, err := readVariable(rest, bigEndian)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		// A variable without a name holds MATLAB's private data.
		if _, numbers := classTypes[v.flags&classMask]; v.name != "" {
			members = append(members, member{name: v.name, minor: !numbers, open: func() (*Source, error) {
				v, err := readVariable(section(rest.at, 0, rest.size), bigEndian)
				if err != nil {
					return nil, err
				}
				return v.open(ctx)
			}})
		}
		offset += tagBytes + v.packed
	}
	return members, nil
}

// variable is read up to its numbers.
type variable struct {
	r         io.Reader
	bigEndian bool
	// packed is its size in the file, size that without compression, and left how much of that is unread.
	packed, size, left int64
	// padding follows the data of the last tag.
	padding    int64
	compressed bool

	flags uint32
	dims  Shape
	name  string
}

var errVariable = errors.New("the file is truncated or damaged: a variable's parts do not fit together")

func readVariable(in input, bigEndian bool) (*variable, error) {
	v := &variable{r: in, bigEndian: bigEndian, left: in.size}
	kind, size, err := v.tag()
	if err != nil {
		return nil, err
	}
	v.packed, v.r = size, io.LimitReader(in, size)
	if v.compressed = kind == miCompressed; v.compressed {
		r, err := zlib.NewReader(v.r)
		if err != nil {
			return nil, fmt.Errorf("the file is damaged (%w)", err)
		}
		v.r, v.left, v.padding = unpacked{r}, size*maxDeflateRatio, 0
		if kind, size, err = v.tag(); err != nil {
			return nil, err
		}
	}
	if kind != miMatrix {
		return nil, fmt.Errorf("the file is damaged: an element of type %d stands in place of a variable", kind)
	}
	if v.size, v.left, v.padding = size, size, 0; size == 0 {
		return v, nil
	}
	return v, v.readHeader()
}

func (v *variable) readHeader() error {
	order := byteOrder(v.bigEndian)
	flags, err := v.field(8)
	if err != nil || len(flags) != 8 {
		return cmp.Or(err, errVariable)
	}
	if v.flags = order.Uint32(flags); v.flags&classMask != mxOpaque {
		dims, err := v.field(4 * maxAxes)
		if err != nil || len(dims) < 8 || len(dims)%4 != 0 {
			return cmp.Or(err, errVariable)
		}
		for ; len(dims) > 0; dims = dims[4:] {
			v.dims = append(v.dims, int(int32(order.Uint32(dims))))
		}
	}
	name, err := v.field(maxNameBytes)
	v.name = string(name)
	return err
}

func (v *variable) read(p []byte) error {
	if v.left -= int64(len(p)); v.left < 0 {
		return errVariable
	}
	_, err := io.ReadFull(v.r, p)
	if endsEarly(err) {
		return errVariable
	}
	return err
}

// tag reads up to the data of the next element.
func (v *variable) tag() (kind uint32, size int64, err error) {
	var buffer [tagBytes + 4]byte
	order := byteOrder(v.bigEndian)
	if err := v.read(buffer[:v.padding+4]); err != nil {
		return 0, 0, err
	}
	// Up to four bytes of data may take the second half of the tag. The size then shares the first with the type.
	if kind = order.Uint32(buffer[v.padding:]); kind > math.MaxUint16 {
		if kind, size = kind&math.MaxUint16, int64(kind>>16); size > 4 {
			return 0, 0, errVariable
		}
		v.padding = 4 - size
		return kind, size, nil
	}
	if err := v.read(buffer[:4]); err != nil {
		return 0, 0, err
	}
	if size = int64(order.Uint32(buffer[:])); size > v.left {
		return 0, 0, fmt.Errorf("the file is truncated or a header is wrong: an element claims %d bytes, but there are at most %d", size, v.left)
	}
	v.padding = -size & (tagBytes - 1)
	return kind, size, nil
}

// field reads an element of at most the given size.
func (v *variable) field(most int64) ([]byte, error) {
	_, size, err := v.tag()
	if err != nil || size > most {
		return nil, cmp.Or(err, errVariable)
	}
	data := make([]byte, size)
	return data, v.read(data)
}

// anyCount is for an element whose length no header gives.
const anyCount = -1

// numbers reads an element with count numbers.
func (v *variable) numbers(ctx context.Context, count int, t array.DType) (*Array, error) {
	kind, size, err := v.tag()
	e, known := mat5Types[kind]
	if err != nil || !known || size%int64(e.size) != 0 || count != anyCount && int64(count) != size/int64(e.size) {
		return nil, cmp.Or(err, errVariable)
	}
	e.bigEndian = v.bigEndian
	v.left -= size
	return readNumbers(ctx, v.r, e, int(size)/e.size, t)
}

// values reads the last elements of the variable: the real parts, and the imaginary ones if t is complex.
func (v *variable) values(ctx context.Context, count int, t array.DType) (*Array, error) {
	a, err := readPlanes(t, func(t array.DType) (*Array, error) { return v.numbers(ctx, count, t) })
	if err == nil && v.compressed {
		err = readToEnd(v.r)
	}
	return a, err
}

func (v *variable) open(ctx context.Context) (*Source, error) {
	class := v.flags & classMask
	e, numbers := mat5Types[classTypes[class]]
	switch {
	case !numbers:
		return nil, notNumbers(cmp.Or(otherClasses[class], "an object"))
	case v.flags&complexFlag != 0:
		e = e.complexified()
	case v.flags&logicalFlag != 0:
		e = encoding{kind: boolean, size: 1}
	}
	if err := checkExpansion(v.packed, v.size); err != nil {
		return nil, err
	}
	if class == mxSparse {
		return v.sparse(ctx, e)
	}
	if least, err := v.dims.bytes(1); err != nil || int64(least) > v.left {
		return nil, fmt.Errorf("the header is wrong: %d bytes cannot hold an array of size %v", v.left, v.dims)
	}
	return matSource(v.dims, e, func(ctx context.Context) (*Array, error) { return v.values(ctx, v.dims.Len(), e.dtype()) }), nil
}

// sparse reads compressed columns: the row of each entry, where each column starts, and the values.
func (v *variable) sparse(ctx context.Context, e encoding) (*Source, error) {
	var lists [2][]int
	for i := range lists {
		a, err := v.numbers(ctx, anyCount, array.F64)
		if err == nil {
			lists[i], err = indices(a)
		}
		if err != nil {
			return nil, err
		}
	}
	rows, starts := lists[0], lists[1]
	stored, value := len(rows), func(int) complex128 { return 1 }
	// The entries of a logical matrix are all true, and MATLAB gives their bytes the wrong type.
	if e.kind != boolean {
		values, err := v.values(ctx, anyCount, e.dtype())
		if err != nil {
			return nil, err
		}
		stored, value = min(stored, values.Shape.Len()), values.At
	}
	s := &Sparse{DType: e.dtype(), Rows: v.dims[0], Cols: v.dims[1]}
	if err := s.reserve(stored); err != nil {
		return nil, err
	}
	err := eachCompressed(starts, s.Cols, stored, func(col, i int) { s.Entries = append(s.Entries, Entry{rows[i], col, value(i)}) })
	if err != nil || len(v.dims) != 2 {
		return nil, errSparseParts
	}
	return s.source(MATLAB)
}
