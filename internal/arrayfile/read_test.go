package arrayfile

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"math"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/manymat/manymat/internal/array"
)

func TestElementTypes(t *testing.T) {
	for _, c := range []struct {
		code   string
		stored any
		dtype  array.DType
		want   []complex128
	}{
		{"b1", []uint8{0, 1, 7}, array.F64, []complex128{0, 1, 1}},
		{"i1", []int8{-128, 127}, array.F64, []complex128{-128, 127}},
		{"i2", []int16{-300, 300}, array.F64, []complex128{-300, 300}},
		{"i4", []int32{math.MinInt32, 5}, array.F64, []complex128{math.MinInt32, 5}},
		{"i8", []int64{-1 << 53, 1}, array.F64, []complex128{-1 << 53, 1}},
		{"u1", []uint8{255}, array.F64, []complex128{255}},
		{"u2", []uint16{65534}, array.F64, []complex128{65534}},
		{"u4", []uint32{1 << 31}, array.F64, []complex128{1 << 31}},
		{"u8", []uint64{1 << 63}, array.F64, []complex128{1 << 63}},
		{"f2", []uint16{0x3c00, 0xc100, 0x7bff, 1, 0xfc00}, array.F32, []complex128{1, -2.5, 65504, 0x1p-24, complex(math.Inf(-1), 0)}},
		{"f4", []float32{1.5, 0x1p-149}, array.F32, []complex128{1.5, 0x1p-149}},
		{"f8", []float64{0.1, 5e-324}, array.F64, []complex128{0.1, 5e-324}},
		{"c8", []complex64{1 - 2i}, array.C64, []complex128{1 - 2i}},
		{"c16", []complex128{0.1 + 0.2i, 3}, array.C128, []complex128{0.1 + 0.2i, 3}},
	} {
		for mark, order := range map[string]binary.ByteOrder{"<": binary.LittleEndian, ">": binary.BigEndian, "=": binary.NativeEndian} {
			file := npyFile(1, dictionary(mark+c.code, Shape{len(c.want)}.String()), encode(order, c.stored))
			a, err := load(save(t, "a.npy", file))
			must(t, err)
			if a.DType != c.dtype || !slices.Equal(values(a), c.want) {
				t.Errorf("%s%s: got %v %v, want %v %v", mark, c.code, a.DType, values(a), c.dtype, c.want)
			}
		}
	}
}

func TestHeaderSpellings(t *testing.T) {
	data := encode(binary.LittleEndian, []float64{1, 2, 3, 4, 5, 6})
	rows, columns := []complex128{1, 2, 3, 4, 5, 6}, []complex128{1, 3, 5, 2, 4, 6}
	for name, c := range map[string]struct {
		file []byte
		want []complex128
	}{
		"version 2":      {npyFile(2, dictionary("<f8", "(2, 3)"), data), rows},
		"version 3":      {npyFile(3, dictionary("<f8", "(2, 3)"), data), rows},
		"Python 2":       {npyFile(1, "{u'descr': u'<f8', u'fortran_order': False, u'shape': (2L, 3L), }", data), rows},
		"other writers":  {npyFile(1, `{"shape":(2,3,),"descr":"<f8","fortran_order":False}`, data), rows},
		"trailing bytes": {npyFile(1, dictionary("<f8", "(2, 3)"), append(slices.Clone(data), 1, 2, 3)), rows},
		"Fortran order":  {npyFile(1, "{'descr': '<f8', 'fortran_order': True, 'shape': (2, 3)}", data), columns},
	} {
		a, err := load(save(t, "a.bin", c.file))
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if !slices.Equal(a.Shape, Shape{2, 3}) || !slices.Equal(values(a), c.want) || !bytes.Equal(a.Data, data) {
			t.Errorf("%s: got %v %v, want %v in the file's order", name, a.Shape, values(a), c.want)
		}
	}
}

// rawZip returns an archive whose one stored entry claims the given method and size.
func rawZip(t *testing.T, method uint16, claimed uint64, data []byte) []byte {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	w, err := archive.CreateRaw(&zip.FileHeader{
		Name: "a.npy", Method: method, CRC32: crc32.ChecksumIEEE(data),
		CompressedSize64: uint64(len(data)), UncompressedSize64: claimed,
	})
	must(t, err)
	_, err = w.Write(data)
	must(t, errors.Join(err, archive.Close()))
	return file.Bytes()
}

// allocation returns the bytes that f allocates.
func allocation(f func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func deflated(t *testing.T, data []byte) []byte {
	const header, trailer = 10, 8
	file := gzipped(t, data)
	return file[header : len(file)-trailer]
}

func TestBadFilesAreRefusedCheaply(t *testing.T) {
	terabytes := npyFile(1, dictionary("<f8", "(100000000000, 4, 4)"), make([]byte, 128))
	large := npyFile(1, dictionary("<f8", "(30000000,)"), nil)
	flipped := zipFile(t, zip.Store, entry{"a.npy", vectorFile(1, 2)})
	flipped[bytes.Index(flipped, []byte("}\n"))+3] ^= 1
	for _, c := range []struct {
		file []byte
		want string
	}{
		{nil, "empty"},
		{[]byte("\x7fELF\x02\x01\x01\x00\x00"), "not a .npy, .npz, .mat or Matrix Market file"},
		{[]byte("\x89HDF\r\n\x1a\n"), "'-v7'"},
		{[]byte("Octave-1-L\x00"), "Octave's own format"},
		{zipFile(t, zip.Store, entry{"xl/workbook.xml", nil}), "save the sheet as CSV"},
		{rawZip(t, zip.Deflate, 1<<28, slices.Concat(deflated(t, large), make([]byte, 1<<19))), "past the limit of 128 MiB"},
		{bytes.Repeat(gzipped(t, make([]byte, 1<<20)), 200), "past the limit of 128 MiB"},
		{gzipped(t, terabytes), "needs 12800000000000 bytes"},
		{[]byte("%%MatrixMarket matrix array real general\n2000000000 2000000000\n1\n"), "too few lines"},
		{[]byte("%%MatrixMarket matrix coordinate real general\n9 9 1000000000000\n1 1 1\n"), "too few lines"},
		{[]byte("%%MatrixMarket matrix coordinate real general\n100000 100000 1\n1 1 1\n"), "too large to make dense"},
		{[]byte("\x80\x04\x95 a pickle"), "pickle"},
		{npyFile(4, dictionary("<f8", "(0,)"), nil), "version 4.0"},
		{[]byte(npyMagic + "\x02\x00\xff\xff\xff\xff{"), "4294967295 bytes long"},
		{terabytes, "needs 12800000000000 bytes"},
		{npyFile(1, dictionary("<f8", "(0, 4294967296, 4294967296)"), nil), "too large"},
		{npyFile(1, dictionary("<f8", "(99999999999999999999,)"), nil), "too large"},
		{npyFile(1, dictionary("<f8", "(-1, 2)"), nil), "length of an axis"},
		{npyFile(1, dictionary("<f8", "("+strings.Repeat("1,", 65)+")"), nil), "more than 64 axes"},
		{npyFile(1, dictionary("|O", "(1,)"), nil), "pickled"},
		{npyFile(1, dictionary("<U3", "(1,)"), nil), "not a type of numbers"},
		{npyFile(1, dictionary("<M8[s]", "(1,)"), nil), "not a type of numbers"},
		{npyFile(1, dictionary("<f16", "(1,)"), nil), "extended precision"},
		{npyFile(1, dictionary("\x1b[2J", "(1,)"), nil), `'\x1b[2J'`},
		{npyFile(1, "{'descr': [('a', '<f8')], 'fortran_order': False, 'shape': (1,)}", nil), "structured"},
		{npyFile(1, "{'descr': '<f8', 'shape': (0,)}", nil), "no 'fortran_order'"},
		{npyFile(1, "{'shape': (0,), 'shape': (1,)}", nil), "twice"},
		{npyFile(1, dictionary("<f8", "(0,)")+"x", nil), "expected the end"},
		{zipFile(t, zip.Store), "no arrays"},
		{zipFile(t, zip.Store, entry{"notes.txt", []byte("some notes")}), "not a .npy array"},
		{zipFile(t, zip.Deflate, entry{"a.npy", terabytes}), "needs 12800000000000 bytes"},
		{zipFile(t, zip.Deflate, entry{"a.npy", append(vectorFile(1), make([]byte, 2*chunkBytes)...)}), "much longer"},
		{rawZip(t, zip.Store, 1<<44, terabytes), "claims an array of 17592186044416"},
		{rawZip(t, zip.Deflate, 1<<44, terabytes), "claims an array of 17592186044416"},
		{rawZip(t, 12, 8, terabytes), "compression method 12"},
		{flipped, "checksum"},
	} {
		path := save(t, "bad.npy", c.file)
		var err error
		spent := allocation(func() { _, err = load(path) })
		if err == nil || !strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), "bad.npy") {
			t.Errorf("got %v, want the file's name and %q", err, c.want)
		}
		if spent > 4<<20 {
			t.Errorf("%q took %d bytes to find", c.want, spent)
		}
	}
}

func TestEveryTruncationIsRefused(t *testing.T) {
	npy := vectorFile(1, 2, 3)
	mat := matrix5(binary.LittleEndian, mxDouble, "a", []int32{1, 1}, element5(binary.LittleEndian, miDouble, []float64{1}))
	path := save(t, "a", nil)
	for _, file := range [][]byte{
		npy, zipFile(t, zip.Deflate, entry{"a.npy", npy}), gzipped(t, npy),
		file5(binary.LittleEndian, mat), file5(binary.LittleEndian, compressed5(t, binary.LittleEndian, mat)),
	} {
		for size := 2; size < len(file); size++ {
			must(t, os.WriteFile(path, file[:size], 0o644))
			if _, err := load(path); err == nil || !strings.Contains(err.Error(), " is truncated") && size != mat5HeaderBytes {
				t.Fatalf("%d of %d bytes: got %v", size, len(file), err)
			}
		}
	}
}

// A pipe has no size to hold its header against.
func TestStreamsOfUnknownSize(t *testing.T) {
	for shape, want := range map[string]string{"(3,)": "truncated", "(7000000,)": "truncated", "(1000000000000000,)": "memory"} {
		source, err := Options{Stdin: bytes.NewReader(npyFile(1, dictionary("<f8", shape), make([]byte, 8)))}.Open(t.Context(), Standard)
		must(t, err)
		spent := allocation(func() { _, err = source.Read(t.Context(), array.F64) })
		if source.Close(); err == nil || !strings.Contains(err.Error(), want) || spent > 4<<20 {
			t.Errorf("shape %s: got %v after allocating %d bytes, want %q", shape, err, spent, want)
		}
	}
}

func TestArchiveMembers(t *testing.T) {
	for _, method := range []uint16{zip.Store, zip.Deflate} {
		path := save(t, "two.npz", zipFile(t, method,
			entry{"a.npy", vectorFile(1)}, entry{"b:c.npy", vectorFile(2)}, entry{"\x1b]0;x\a\u202e.npy", vectorFile(3)}))
		for member, want := range map[string]complex128{":a": 1, ":a.npy": 1, ":b:c": 2} {
			a, err := load(path + member)
			must(t, err)
			if a.At(0) != want {
				t.Errorf("%s: got %v, want %v", member, a.At(0), want)
			}
		}
		for _, member := range []string{"", ":d"} {
			if _, err := load(path + member); err == nil || !strings.Contains(err.Error(), `a, b:c, \x1b]0;x\a\u202e`) {
				t.Errorf("%q: got %q, want a list of the names in plain text", member, err)
			}
		}
	}
	if _, err := load(save(t, "a.npy", vectorFile(1)) + ":a"); err == nil || !strings.Contains(err.Error(), "has no name") {
		t.Errorf("a name in a .npy file: got %v", err)
	}
}

// NumPy marks every entry as zip64, whatever its size.
func TestZip64(t *testing.T) {
	data, le := vectorFile(4, 5), binary.LittleEndian
	size := uint64(len(data))
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	extra := slices.Concat(encode(le, []uint16{1, 16}), encode(le, []uint64{size, size}))
	w, err := archive.CreateRaw(&zip.FileHeader{
		Name: "a.npy", CRC32: crc32.ChecksumIEEE(data), CompressedSize64: size, UncompressedSize64: size, Extra: extra,
	})
	must(t, err)
	_, err = w.Write(data)
	must(t, errors.Join(err, archive.Close()))
	const sizesOffset = 20
	directory := bytes.Index(file.Bytes(), []byte("PK\x01\x02"))
	le.PutUint64(file.Bytes()[directory+sizesOffset:], math.MaxUint64)

	a, err := load(save(t, "a.npz", file.Bytes()))
	must(t, err)
	if !slices.Equal(values(a), []complex128{4, 5}) {
		t.Errorf("got %v", values(a))
	}
}

func TestConversions(t *testing.T) {
	read := func(ctx context.Context, file []byte, to array.DType) (*Array, error) {
		source, err := Options{}.Open(t.Context(), save(t, "a.npy", file))
		must(t, err)
		defer source.Close()
		return source.Read(ctx, to)
	}
	long := make([]float64, chunkBytes/8+3)
	for i := range long {
		long[i] = float64(i - 5)
	}
	for _, to := range []array.DType{array.F32, array.F64, array.C64, array.C128, array.I32} {
		a, err := read(t.Context(), vectorFile(long...), to)
		must(t, err)
		for i, x := range long {
			if a.At(i) != complex(x, 0) {
				t.Fatalf("%v: element %d is %v, want %v", to, i, a.At(i), x)
			}
		}
	}
	for _, x := range []float64{0.5, 1 << 31, math.NaN()} {
		if _, err := read(t.Context(), vectorFile(x), array.I32); err == nil {
			t.Errorf("%v became an integer", x)
		}
	}
	if _, err := read(t.Context(), npyFile(1, dictionary("<c8", "()"), make([]byte, 8)), array.F64); err == nil {
		t.Error("a complex number became real")
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := read(ctx, vectorFile(1), array.F64); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled read: got %v", err)
	}
}
