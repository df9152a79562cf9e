package arrayfile

import (
	"bytes"
	"flag"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/manymat/manymat/internal/array"
)

// property checks a property on the same cases every time, unless -rapid.seed asks for others.
func property(t *testing.T, check func(*rapid.T)) {
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		must(t, seed.Value.Set("1"))
	}
	rapid.Check(t, check)
}

func drawArray(t *rapid.T, shape Shape) *Array {
	a, err := New(rapid.SampledFrom(append(slices.Clone(array.Floats), array.I32)).Draw(t, "dtype"), shape)
	must(t, err)
	a.Strides = a.Shape.strides(rapid.Bool().Draw(t, "fortran"))
	copy(a.Data, rapid.SliceOfN(rapid.Byte(), len(a.Data), len(a.Data)).Draw(t, "data"))
	return a
}

func drawShape(t *rapid.T, shortest, leastAxes, mostAxes int) Shape {
	return rapid.SliceOfN(rapid.IntRange(shortest, 4), leastAxes, mostAxes).Draw(t, "shape")
}

// same takes all NaNs as one value, but tells the zeros apart.
func same(a, b complex128) bool {
	part := func(x, y float64) bool {
		return math.Float64bits(x) == math.Float64bits(y) || math.IsNaN(x) && math.IsNaN(y)
	}
	return part(real(a), real(b)) && part(imag(a), imag(b))
}

// readBack reads an array with the last axis fastest, and removes its file: replacing one waits for the disk.
func readBack(t *rapid.T, spec string, dtype array.DType) (*Source, *Array) {
	source, err := Options{}.Open(t.Context(), spec)
	must(t, err)
	defer source.Close()
	a, err := source.Read(t.Context(), dtype)
	must(t, err)
	a, err = a.Pack()
	must(t, err)
	_ = os.Remove(spec)
	return source, a
}

func TestNumPyKeepsEveryBit(t *testing.T) {
	npy, npz := filepath.Join(t.TempDir(), "a.npy"), filepath.Join(t.TempDir(), "a.npz")
	property(t, func(t *rapid.T) {
		a, b := drawArray(t, drawShape(t, 0, 0, 4)), drawArray(t, drawShape(t, 0, 0, 4))
		must(t, write(t.Context(), npy, a))
		must(t, write(t.Context(), npz, a, b))
		for spec, written := range map[string]*Array{npy: a, npz + ":a": a, npz + ":b": b} {
			source, got := readBack(t, spec, written.DType)
			want, err := written.Pack()
			must(t, err)
			if !slices.Equal(got.Shape, want.Shape) || source.Type() != want.DType.String() || !bytes.Equal(got.Data, want.Data) {
				t.Fatalf("%s: got %s %+v, want %+v", spec, source.Type(), got, want)
			}
		}
		must(t, os.Remove(npz))
	})
}

func TestOtherFormatsKeepEveryValue(t *testing.T) {
	dir := t.TempDir()
	for extension, draw := range map[string]func(*rapid.T) Shape{
		"mat":    func(t *rapid.T) Shape { return drawShape(t, 0, 2, 4) },
		"mtx":    func(t *rapid.T) Shape { return drawShape(t, 0, 2, 2) },
		"csv":    func(t *rapid.T) Shape { return drawShape(t, 1, 2, 2) },
		"tsv":    func(t *rapid.T) Shape { return drawShape(t, 2, 2, 3) },
		"txt.gz": func(t *rapid.T) Shape { return drawShape(t, 2, 2, 3) },
	} {
		property(t, func(t *rapid.T) {
			path, want := filepath.Join(dir, "a."+extension), drawArray(t, draw(t))
			must(t, write(t.Context(), path, want))
			_, got := readBack(t, path, want.DType)
			if !slices.Equal(got.Shape, want.Shape) || !slices.EqualFunc(values(got), values(want), same) {
				t.Fatalf("%s: got %v %v, want %v %v", extension, got.Shape, values(got), want.Shape, values(want))
			}
		})
	}
}

func TestSparseRoundTrips(t *testing.T) {
	dir := t.TempDir()
	property(t, func(t *rapid.T) {
		size := drawShape(t, 1, 2, 2)
		s := &Sparse{DType: rapid.SampledFrom(array.Floats).Draw(t, "dtype"), Rows: size[0], Cols: size[1]}
		for _, x := range rapid.SliceOfN(rapid.IntRange(-9, 9), 0, 12).Draw(t, "values") {
			place, value := rapid.IntRange(0, size.Len()-1).Draw(t, "place"), complex(float64(x)/4, 0)
			if s.DType.IsComplex() {
				value *= 1 - 2i
			}
			s.Entries = append(s.Entries, Entry{place / s.Cols, place % s.Cols, value})
		}
		want, err := s.dense(t.Context())
		must(t, err)
		for _, name := range []string{"a.mtx", "a.npz", "a.mat"} {
			must(t, writeSparse(t.Context(), filepath.Join(dir, name), s))
			source, got := readBack(t, filepath.Join(dir, name), s.DType)
			if !slices.Equal(got.Shape, size) || !slices.Equal(values(got), values(want)) ||
				!strings.HasSuffix(name, ".mat") && !slices.Equal(source.Sparse.Entries, s.Entries) {
				t.Fatalf("%s: got %+v, want %+v", name, source.Sparse, s)
			}
		}
	})
}

func TestPartsAreThoseOfTheWhole(t *testing.T) {
	property(t, func(t *rapid.T) {
		shape, order := drawShape(t, 1, 1, 4), rapid.SampledFrom([]string{"True", "False"}).Draw(t, "fortran")
		data := make([]byte, shape.Len())
		for i := range data {
			data[i] = byte(i)
		}
		whole := &Array{Shape: shape, Strides: shape.strides(order == "True")}
		f, err := inBytes(t, npyFile(1, strings.Replace(dictionary("|u1", shape.String()), "False", order, 1), data), Text{})
		must(t, err)
		source, err := f.Array("")
		must(t, err)
		var buffer []byte
		for range 3 {
			start, box := make([]int, len(shape)), make(Shape, len(shape))
			for axis, length := range shape {
				start[axis] = rapid.IntRange(0, length-1).Draw(t, "start")
				box[axis] = rapid.IntRange(1, length-start[axis]).Draw(t, "length")
			}
			part, err := source.ReadPart(t.Context(), array.F32, start, box, &buffer)
			must(t, err)
			for i, got := range values(part) {
				if want := dot(start, whole.Strides) + dot(box.Index(i), whole.Strides); real(got) != float64(want) {
					t.Fatalf("element %d is %v, want %d", i, got, want)
				}
			}
		}
	})
}
