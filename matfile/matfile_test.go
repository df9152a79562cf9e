package matfile_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/manymat/manymat"
	"github.com/manymat/manymat/matfile"
	"github.com/manymat/manymat/sparse"
)

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func batch[T manymat.Element](t *testing.T, data []T, count, rows, cols int) *manymat.Batch[T] {
	t.Helper()
	b, err := manymat.FromSlice(data, count, rows, cols)
	ok(t, err)
	return b
}

func expect[T manymat.Element](t *testing.T, name string, want *manymat.Batch[T], options ...matfile.Option) {
	t.Helper()
	if got, err := matfile.Read[T](t.Context(), name, options...); err != nil {
		t.Error(err)
	} else if got.String() != want.String() || !slices.Equal(got.Data(), want.Data()) {
		t.Errorf("%s: got a %v: %v, want a %v: %v", name, got, got.Data(), want, want.Data())
	}
}

func TestViewsAndTypes(t *testing.T) {
	t.Chdir(t.TempDir())
	view, err := manymat.FromStrided([]int32{1, 2, 3, 4, 5, 6, 7, 8}, 2, 2, 2, manymat.Strides{Matrix: -4, Row: 1, Col: 2})
	ok(t, err)
	for _, path := range []string{"a.npy", "a.NPZ", "a.mat", "a.csv.gz"} {
		ok(t, matfile.Write(t.Context(), path, view))
		expect(t, path, batch(t, []int32{5, 7, 6, 8, 1, 3, 2, 4}, 2, 2, 2))
		expect(t, path, batch(t, []complex64{5, 7, 6, 8, 1, 3, 2, 4}, 2, 2, 2))
	}
	empty := batch(t, []float32{}, 0, 3, 3)
	ok(t, matfile.Write(t.Context(), "empty.mat", empty))
	expect(t, "empty.mat:a", empty)

	ok(t, os.WriteFile("b.txt", []byte("0;1;2\n7;1.000;2\n"), 0o644))
	expect(t, "b.txt", batch(t, []float64{1000, 2}, 1, 1, 2), matfile.Header(true), matfile.Labels(true), matfile.Decimal(','), matfile.Option{})
}

func second[T any](_ T, err error) error { return err }

func TestMistakes(t *testing.T) {
	t.Chdir(t.TempDir())
	ctx, z, closed := t.Context(), batch(t, []complex128{1i}, 1, 1, 1), batch(t, []float64{1}, 1, 1, 1)
	ok(t, matfile.Write(ctx, "z.npy", z))
	ok(t, closed.Close())
	outside := sparse.COO[float64]{Rows: 1, Cols: 1, Row: []int{1}, Col: []int{0}, Values: []float64{1}}
	for want, err := range map[string]error{
		"imaginary":            second(matfile.Read[float64](ctx, "z.npy")),
		"cannot hold a matrix": second(matfile.Read[float64](ctx, "z.npy", matfile.Shape(0, 1))),
		"not a decimal mark":   second(matfile.List(ctx, "z.npy", matfile.Decimal('x'))),
		"is dense":             second(matfile.ReadSparse[complex128](ctx, "z.npy")),
		"missing.mtx":          second(matfile.List(ctx, "missing.mtx")),
		"closed":               matfile.Write(ctx, "x.npy", closed),
		"not a *manymat.Batch": matfile.Write(ctx, "x.npy", nil),
		"must end in":          matfile.Write(ctx, "x.doc", z),
		"one array, not 2":     matfile.WriteAll(ctx, "x.npy", map[string]manymat.AnyBatch{"a": z, "b": z}),
		"cannot name a MATLAB": matfile.WriteAll(ctx, "x.mat", map[string]manymat.AnyBatch{"1st": z}),
		"cannot name an array": matfile.WriteAll(ctx, "x.npz", map[string]manymat.AnyBatch{"../a": z}),
		"outside":              matfile.WriteSparse(ctx, "x.mtx", outside),
		"cannot hold a sparse": matfile.WriteSparse(ctx, "x.npy", sparse.COO[float64]{}),
		"nil":                  matfile.WriteSparse[float64](ctx, "x.mtx", nil),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if files, _ := os.ReadDir("."); len(files) != 1 {
		t.Errorf("left %v", files)
	}
}
