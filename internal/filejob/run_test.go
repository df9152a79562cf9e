package filejob

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/arrayfile"
	"github.com/manymat/manymat/internal/device/simulator"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/op"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// save writes small integers with a long period, among which some 2×2 matrices are singular.
// A name with "fortran" in it gets that order.
func save(t *testing.T, name string, shape ...int) string {
	a, err := arrayfile.New(array.F32, shape)
	must(t, err)
	for i := range a.Shape.Len() {
		a.Set(i, complex(float64(i*i%23%4), 0))
	}
	path := filepath.Join(t.TempDir(), name)
	target, err := arrayfile.NewTarget(path, "")
	must(t, err)
	must(t, arrayfile.Save(t.Context(), target, []arrayfile.Header{a.Header("a", 2)}, a))
	if strings.Contains(name, "fortran") {
		data, err := os.ReadFile(path)
		must(t, errors.Join(err, os.WriteFile(path, bytes.Replace(data, []byte("False"), []byte("True "), 1), 0o644)))
	}
	return path
}

// run returns the file that a job writes in parts of the given size.
func run(t *testing.T, r Request, device *engine.Device, partItems int, format string) ([]byte, *Job, error) {
	j, err := Open(t.Context(), r)
	must(t, err)
	defer j.Close()
	j.partItems = partItems
	var file bytes.Buffer
	target, err := arrayfile.NewTarget(arrayfile.Standard, format)
	must(t, err)
	out, err := arrayfile.Create(target, &file)
	must(t, err)
	defer out.Close()
	names := []string{r.Op.Outputs[0].Name}
	if target.IsArchive() {
		names = append(names, Status, Step)
	}
	done := -1
	if err := j.Run(t.Context(), device, func(n int) { done = n }, Delivery{names, out}); err != nil {
		return nil, j, err
	}
	if must(t, out.Commit(t.Context())); done != j.Count() {
		t.Errorf("progress ended at %d of %d", done, j.Count())
	}
	return file.Bytes(), j, nil
}

func openCPU(t *testing.T) *engine.Device {
	cpu, err := engine.Open("cpu")
	must(t, err)
	return cpu
}

func TestPartsChangeNothing(t *testing.T) {
	cpu, gpu := openCPU(t), engine.NewGPU(simulator.New(simulator.Config{}))
	for name, inputs := range map[string][]string{
		"plain":          {save(t, "a.npy", 23, 2, 2), save(t, "b.npz", 23, 2, 3)},
		"one for all":    {save(t, "a.npy", 23, 2, 2), save(t, "b.csv", 2, 3)},
		"Fortran order":  {save(t, "fortran.npy", 3, 7, 2, 2), save(t, "b.mat", 3, 7, 2, 1)},
		"some broadcast": {save(t, "a.npz", 3, 1, 4, 2, 2), save(t, "fortran.npy", 2, 1, 2, 1)},
		"again in order": {save(t, "a.npy", 3, 7, 2, 2), save(t, "b.npz", 7, 2, 1)},
	} {
		r := Request{Op: op.Solve, Options: op.Reproducible, Inputs: inputs, DType: new(array.F64), RHS: Matrix, Check: true}
		for _, format := range []string{"npz", "mat", "csv"} {
			want, whole, err := run(t, r, cpu, 0, format)
			must(t, err)
			if whole.Flagged() == "" {
				t.Fatalf("%s: no matrix is flagged", name)
			}
			for items, device := range map[int]*engine.Device{1: cpu, 5: cpu, 15: cpu, 9: gpu} {
				got, j, err := run(t, r, device, items, format)
				must(t, err)
				if j.ranOn != device {
					t.Errorf("%s ran on %v, not %v", name, j.ranOn, device)
				}
				if j.ranOn = cpu; !bytes.Equal(got, want) || !reflect.DeepEqual(j.findings, whole.findings) {
					t.Errorf("%s to %s in parts of %d on %v: the results differ; found %+v, want %+v", name, format, items, device, j.findings, whole.findings)
				}
			}
		}
	}
}

func TestBoxesCoverTheBatchInOrder(t *testing.T) {
	batch := arrayfile.Shape{3, 1, 5, 2}
	for items := 1; items <= batch.Len(); items++ {
		next := 0
		for b := range boxes(batch, items) {
			last := batch.Index(b.first)
			for axis, length := range b.shape {
				last[axis] += length - 1
			}
			if b.first != next || b.shape.Len() > items || !slices.Equal(last, batch.Index(next+b.shape.Len()-1)) {
				t.Fatalf("at most %d items, after %d: got %v", items, next, b)
			}
			next += b.shape.Len()
		}
		if next != batch.Len() {
			t.Errorf("at most %d items: covered %d", items, next)
		}
	}
}

func TestAPipeThatEndsEarly(t *testing.T) {
	data, err := os.ReadFile(save(t, "a.npy", 50, 2, 2))
	must(t, err)
	r := Request{Op: op.Det, Inputs: []string{"-"}, Files: arrayfile.Options{Stdin: bytes.NewReader(data[:len(data)-1])}}
	if _, _, err := run(t, r, openCPU(t), 4, "npy"); err == nil || !strings.Contains(err.Error(), "standard input: the file is truncated") {
		t.Errorf("got %v", err)
	}
}

// fullDisk is a sink that fails.
type fullDisk struct{}

func (fullDisk) Begin(...arrayfile.Header) error { return nil }

func (fullDisk) Append(context.Context, ...*arrayfile.Array) error { return io.ErrShortWrite }

func TestAFailedWriteEndsTheWaitForInput(t *testing.T) {
	data, err := os.ReadFile(save(t, "a.npy", 50, 2, 2))
	must(t, err)
	silence, w := io.Pipe()
	defer func() { _ = w.Close() }()
	j, err := Open(t.Context(), Request{Op: op.Det, Inputs: []string{"-"}, Files: arrayfile.Options{Stdin: io.MultiReader(bytes.NewReader(data[:200]), silence)}})
	must(t, err)
	defer j.Close()
	j.partItems = 4
	if err := j.Run(t.Context(), openCPU(t), func(int) {}, Delivery{[]string{Status}, fullDisk{}}); !errors.Is(err, io.ErrShortWrite) {
		t.Errorf("got %v", err)
	}
}
