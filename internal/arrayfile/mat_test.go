package arrayfile

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
)

// element5 puts up to four bytes within the tag, as MATLAB does.
func element5(order binary.ByteOrder, kind uint32, values any) []byte {
	data := encode(order, values)
	if size := len(data); size > 0 && size <= 4 {
		return slices.Concat(encode(order, uint32(size)<<16|kind), data, make([]byte, 4-size))
	}
	return slices.Concat(encode(order, []uint32{kind, uint32(len(data))}), data, make([]byte, -len(data)&7))
}

func matrix5(order binary.ByteOrder, flags uint32, name string, dims []int32, parts ...[]byte) []byte {
	return element5(order, miMatrix, slices.Concat(element5(order, miUint32, []uint32{flags, 0}), element5(order, miInt32, dims),
		element5(order, miInt8, []byte(name)), slices.Concat(parts...)))
}

func compressed5(t testing.TB, order binary.ByteOrder, element []byte) []byte {
	var packed bytes.Buffer
	w := zlib.NewWriter(&packed)
	_, err := w.Write(element)
	must(t, errors.Join(err, w.Close()))
	return append(encode(order, []uint32{miCompressed, uint32(packed.Len())}), packed.Bytes()...)
}

func file5(order binary.ByteOrder, elements ...[]byte) []byte {
	return slices.Concat(fmt.Appendf(nil, "%-124s", mat5Magic), encode(order, []uint16{0x100, 'M'<<8 | 'I'}), slices.Concat(elements...))
}

func matrix4(order binary.ByteOrder, kind, rows, cols, isComplex uint32, values any) []byte {
	return slices.Concat(encode(order, mat4Header{kind, rows, cols, isComplex, 2}), []byte("a\x00"), encode(order, values))
}

func expect(t *testing.T, name, spec string, shape Shape, want ...complex128) {
	t.Helper()
	if a, err := load(spec); err != nil {
		t.Errorf("%s: %v", name, err)
	} else if !slices.Equal(a.Shape, shape) || !slices.Equal(values(a), want) {
		t.Errorf("%s: got %v %v, want %v %v", name, a.Shape, values(a), shape, want)
	}
}

func TestMATInEitherByteOrder(t *testing.T) {
	for digit, o := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
		rows, starts := element5(o, miInt32, []int32{1, 0, 9}), element5(o, miInt32, []int32{0, 1, 2})
		for name, c := range map[string]struct {
			variable []byte
			shape    Shape
			want     []complex128
		}{
			"narrowed, with the batch last": {
				matrix5(o, mxDouble, "a", []int32{2, 2, 2}, element5(o, 3, []int16{1, 2, 3, 4, 5, 6, 7, -300})),
				Shape{2, 2, 2}, []complex128{1, 3, 2, 4, 5, 7, 6, -300},
			},
			"two batch axes": {
				matrix5(o, mxInt32, "a", []int32{1, 1, 2, 3}, element5(o, miInt32, []int32{1, 2, 3, 4, 5, 6})),
				Shape{2, 3, 1, 1}, []complex128{1, 3, 5, 2, 4, 6},
			},
			"complex parts of two types": {
				matrix5(o, mxSingle|complexFlag, "a_long_name", []int32{1, 2}, element5(o, 2, []uint8{1, 2}), element5(o, miSingle, []float32{0.5, -1})),
				Shape{1, 2}, []complex128{1 + 0.5i, 2 - 1i},
			},
			"sparse with room to spare": {
				matrix5(o, mxSparse, "a", []int32{2, 2}, rows, starts, element5(o, miDouble, []float64{5, 6, 0})),
				Shape{2, 2}, []complex128{0, 6, 5, 0},
			},
			"logical sparse": {
				matrix5(o, mxSparse|logicalFlag, "a", []int32{2, 2}, rows, starts, element5(o, miDouble, []uint8{1, 1})),
				Shape{2, 2}, []complex128{0, 1, 1, 0},
			},
		} {
			note, private := matrix5(o, 4, "note", []int32{0, 0}), matrix5(o, 9, "", []int32{0, 0})
			expect(t, name, save(t, "a", file5(o, note, c.variable, private)), c.shape, c.want...)
			expect(t, name, save(t, "a", file5(o, compressed5(t, o, note), compressed5(t, o, c.variable))), c.shape, c.want...)
		}
		v4 := uint32(1000 * digit)
		expect(t, "v4", save(t, "a", matrix4(o, v4+30, 2, 2, 0, []int16{1, 2, 3, -4}))+":a", Shape{2, 2}, 1, 3, 2, -4)
		expect(t, "v4 complex", save(t, "a", matrix4(o, v4+10, 1, 2, 1, []float32{1, 2, 3, 4})), Shape{1, 2}, 1+3i, 2+4i)
		expect(t, "v4 sparse", save(t, "a", matrix4(o, v4+2, 2, 4, 0, []float64{1, 1, 2, 3, 5, 0, 6, 0})), Shape{1, 3}, 0, 5+6i, 0)
	}
}

func TestBadMATFiles(t *testing.T) {
	o := binary.LittleEndian
	one := element5(o, miDouble, []float64{1})
	flipped := compressed5(t, o, matrix5(o, mxDouble, "a", []int32{1, 1}, one))
	flipped[len(flipped)-1] ^= 1
	claim := func(size uint32, spare int) []byte {
		variable := matrix5(o, mxDouble, "a", []int32{int32(size/8 - 8), 1}, encode(o, []uint32{miDouble, size - 64}))
		o.PutUint32(variable[4:], size)
		packed := append(compressed5(t, o, variable), make([]byte, spare)...)
		o.PutUint32(packed[4:], uint32(len(packed)-tagBytes))
		return file5(o, packed)
	}
	sparse := func(rows, starts []int32) []byte {
		return file5(o, matrix5(o, mxSparse, "a", []int32{1, 1}, element5(o, miInt32, rows), element5(o, miInt32, starts), one))
	}
	for _, c := range []struct {
		file []byte
		want string
	}{
		{bytes.Replace(file5(o), []byte("\x00\x01IM"), []byte("\x00\x02IM"), 1), "save('name.mat', '-v7')"},
		{file5(o, matrix5(o, 2, "s", []int32{1, 1})), "is a struct"},
		{file5(o, matrix5(o, mxDouble, "a", []int32{1 << 30, 1 << 30}, one)), "cannot hold"},
		{file5(o, matrix5(o, mxDouble, "a", []int32{-1, -1}, one)), "cannot hold"},
		{file5(o, matrix5(o, mxDouble, "a", []int32{2, 1}, one)), "do not fit"},
		{file5(o, matrix5(o, mxDouble|complexFlag, "a", []int32{1, 1}, one)), "do not fit"},
		{file5(o, matrix5(o, mxDouble, "\x1b[2J", []int32{1, 1}, one), matrix5(o, mxDouble, "b", []int32{1, 1}, one)), `(\x1b[2J, b)`},
		{file5(o, flipped), "checksum"},
		{claim(1<<31, 0), "claims 2147483648 bytes"},
		{claim(1<<29, 1<<20), "past the limit"},
		{claim(48<<20, 1<<17), "truncated"},
		{sparse([]int32{1}, []int32{0, 1}), "lies outside"},
		{sparse([]int32{0}, []int32{0, 2}), "do not fit"},
		{matrix4(o, 0, 1<<31, 1<<20, 0, []float64{1}), "no room"},
	} {
		var err error
		path := save(t, "a.mat", c.file)
		if spent := allocation(func() { _, err = load(path) }); err == nil || !strings.Contains(err.Error(), c.want) || spent > 4<<20 {
			t.Errorf("got %v after allocating %d bytes, want %q", err, spent, c.want)
		}
	}
}
