package arrayfile

import (
	"archive/zip"
	"encoding/binary"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/manymat/manymat/internal/array"
)

// FuzzHeader checks that a header is either refused in plain text, or means what we would write.
func FuzzHeader(f *testing.F) {
	f.Add(dictionary("<f8", "(2, 3)"))
	f.Add(dictionary("|b1", "()"))
	f.Add(dictionary("\x1b", "(1,)"))
	f.Add(`{u"shape":(2L,),"descr":">c16","fortran_order":True}`)
	f.Add("{'descr': [('a', '<f8')], 'shape': ((")
	f.Fuzz(func(t *testing.T, text string) {
		h, err := parseHeader(text)
		if err != nil {
			if Plain(err.Error()) != err.Error() {
				t.Fatalf("the error is not plain text: %q", err)
			}
			return
		}
		again, err := parseHeader(dictionary("<f8", h.shape.String()))
		if err != nil || !slices.Equal(again.shape, h.shape) || !h.encoding.valid() {
			t.Fatalf("parsed %+v, and then %+v, %v", h, again, err)
		}
	})
}

// readAll checks that a file is either refused in plain text, or yields no more elements than its size allows.
func readAll(t *testing.T, file []byte, text Text) (arrays []*Array) {
	refused := func(err error) bool {
		if err != nil && Plain(err.Error()) != err.Error() {
			t.Fatalf("the error is not plain text: %q", err)
		}
		return err != nil
	}
	f, err := inBytes(t, file, text)
	if refused(err) {
		return nil
	}
	for _, m := range f.members {
		source, err := f.Array(m.name)
		if refused(err) || source.Sparse != nil && source.Shape.Len() > 1<<12 {
			continue
		}
		a, err := source.Read(t.Context(), source.DType())
		if refused(err) {
			continue
		}
		if len(a.Data) != a.Shape.Len()*a.DType.Size() || source.Sparse == nil && a.Shape.Len() > maxDeflateRatio*len(file) {
			t.Fatalf("%d bytes gave shape %v, with %d bytes", len(file), a.Shape, len(a.Data))
		}
		if n := a.Shape.Len(); n > 0 && a.Offset(n-1) != n-1 {
			t.Fatalf("shape %v has the strides %v", a.Shape, a.Strides)
		}
		arrays = append(arrays, a)
	}
	return arrays
}

// fuzzFormat starts from the given files, and from a dense and a sparse one of our own.
func fuzzFormat(f *testing.F, extension string, seeds ...[]byte) {
	path := filepath.Join(f.TempDir(), "a."+extension)
	must(f, write(f.Context(), path, vector(1, 2, 3, 4).Reshaped(Shape{2, 2})))
	f.Add(contents(f, path))
	must(f, writeSparse(f.Context(), path, &Sparse{array.C128, 2, 3, []Entry{{0, 2, 1i}, {1, 0, 2}}}))
	f.Add(contents(f, path))
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, file []byte) { readAll(t, file, Text{}) })
}

func FuzzNumPy(f *testing.F) {
	fuzzFormat(f, "npz", vectorFile(1, 2), npyFile(3, "{'descr': '>f2', 'fortran_order': True, 'shape': (1, 2)}", []byte{1, 2, 3, 4}),
		zipFile(f, zip.Deflate, entry{"a.npy", vectorFile(1)}))
}

func FuzzMAT(f *testing.F) {
	be := binary.BigEndian
	small := matrix5(be, mxDouble|complexFlag, "a", []int32{1, 1, 2}, element5(be, miInt8, []int8{1, 2}), element5(be, miInt8, []int8{3, 4}))
	fuzzFormat(f, "mat", file5(be, small, compressed5(f, be, small)),
		matrix4(be, 1030, 1, 1, 1, []int16{1, 2}), matrix4(binary.LittleEndian, 52, 2, 3, 0, []uint8{1, 2, 1, 2, 7, 0}))
}

func FuzzMatrixMarket(f *testing.F) {
	fuzzFormat(f, "mtx", []byte(banner+"array real skew-symmetric\n3 3\n1\n2\n3\n"),
		[]byte(banner+"coordinate pattern symmetric\n2 2 1\n2 1\n"), []byte(banner+"array complex hermitian\n1 1\n1 0\n"))
}

// FuzzSciPy changes the arrays within an archive, which its checksums keep FuzzNumPy from doing.
func FuzzSciPy(f *testing.F) {
	for _, layout := range []string{"csr", "csc", "coo", "bsr", "dia"} {
		f.Add(layout, []byte{2, 2}, []byte{0, 1, 2}, []byte{1, 0}, []byte{2})
		f.Add(layout, []byte{2, 2}, []byte{0, 1}, []byte{0}, []byte{1, 2, 2})
		f.Add(layout, []byte{2, 2}, []byte{0, 1}, []byte{0, 1}, []byte{2, 2})
	}
	f.Fuzz(func(t *testing.T, layout string, size, first, second, axes []byte) {
		list := func(b []byte) []byte { return npyFile(1, dictionary("|i1", Shape{len(b)}.String()), b) }
		var data Shape
		for _, length := range axes[:min(len(axes), 3)] {
			data = append(data, int(length%8))
		}
		readAll(t, zipFile(t, zip.Store, entry{"format", npyFile(1, dictionary("|S3", "()"), []byte(layout))}, entry{"shape", list(size)},
			entry{"indptr", list(first)}, entry{"row", list(first)}, entry{"indices", list(second)}, entry{"col", list(second)},
			entry{"offsets", list(second)}, entry{"data", npyFile(1, dictionary("|u1", data.String()), make([]byte, data.Len()))}), Text{})
	})
}

// FuzzText also checks that the ends of lines make no difference.
func FuzzText(f *testing.F) {
	for _, c := range tables {
		f.Add(c.text, uint8(0))
	}
	for text := range doubtfulTables {
		f.Add(text, uint8(len(text)))
	}
	f.Fuzz(func(t *testing.T, text string, choices uint8) {
		options := Text{Decimal: "\x00.,"[choices%3], Header: Answer(choices / 3 % 3), Labels: Answer(choices / 9 % 3)}
		if choices >= 128 {
			options.Shape = Shape{2, 1}
		}
		arrays := readAll(t, []byte(text), options)
		if len(arrays) == 0 || strings.ContainsAny(text, "\r\x00") || Plain(text[:1]) != text[:1] {
			return
		}
		again := readAll(t, []byte(strings.ReplaceAll(text, "\n", "\r\n")), options)
		if len(again) != 1 || !slices.Equal(again[0].Shape, arrays[0].Shape) || !slices.Equal(again[0].Data, arrays[0].Data) {
			t.Fatal("CRLF changes the result")
		}
	})
}
