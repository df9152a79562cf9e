package matfile_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/manymat/manymat"
	"github.com/manymat/manymat/internal/tooling"
	"github.com/manymat/manymat/matfile"
	"github.com/manymat/manymat/sparse"
)

func TestExchangeWithNumPyAndSciPy(t *testing.T) {
	// The system's packages are not seen by another Python that comes first on the path.
	for _, python := range []string{"python3", "/usr/bin/python3"} {
		if exec.Command(python, "-c", "import scipy").Run() == nil {
			exchange(t, "exchange.py", 16, python)
			return
		}
	}
	tooling.Need(t, "Python with SciPy", exec.ErrNotFound)
}

func TestExchangeWithOctave(t *testing.T) {
	exchange(t, "exchange.m", 6, tooling.Path(t, "octave-cli"), "--norc", "--no-history", "--quiet")
}

// exchange runs a script that checks our files and writes count of its own, whose names say what they hold.
func exchange(t *testing.T, script string, count int, command ...string) {
	script, err := filepath.Abs(filepath.Join("testdata", script))
	ok(t, err)
	t.Chdir(t.TempDir())
	var doubles []float64
	var singles []float32
	var pairs []complex128
	for x := 0.25; x <= 3; x += 0.25 {
		doubles, singles, pairs = append(doubles, x), append(singles, float32(x)), append(pairs, complex(x, -2*x))
	}
	ctx, re, z, first := t.Context(), batch(t, doubles, 2, 2, 3), batch(t, pairs, 2, 2, 3), batch(t, pairs[:6], 1, 2, 3)
	named := map[string]manymat.AnyBatch{"real": re, "single": batch(t, singles, 2, 2, 3), "cplx": z, "whole": batch(t, []int32{0, 1, 2}, 1, 3, 1)}
	coo := sparse.COO[complex128]{Rows: 2, Cols: 4, Row: []int{1, 0, 1, 1}, Col: []int{3, 1, 0, 3}, Values: []complex128{1i, 1.5i, -2i, 2i}}
	for path, b := range map[string]manymat.AnyBatch{"ours.npy": z, "ours.csv": z, "ours.txt.gz": re, "ours.mtx.gz": first} {
		ok(t, matfile.Write(ctx, path, b))
	}
	for _, extension := range []string{".npz", ".mat"} {
		ok(t, matfile.WriteAll(ctx, "ours"+extension, named))
	}
	for _, extension := range []string{".npz", ".mat", ".mtx"} {
		ok(t, matfile.WriteSparse(ctx, "ours_sparse"+extension, coo))
	}
	if output, err := exec.CommandContext(ctx, command[0], append(command[1:], script)...).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}

	theirs, err := filepath.Glob("theirs_*")
	if ok(t, err); len(theirs) != count {
		t.Fatalf("the script wrote %v", theirs)
	}
	for _, path := range theirs {
		switch {
		case strings.Contains(path, "real"):
			expect(t, path, re)
		case strings.Contains(path, "cplx"):
			expect(t, path, z)
		case strings.Contains(path, "first"):
			expect(t, path, first)
		default:
			s, err := matfile.ReadSparse[complex128](ctx, path)
			ok(t, err)
			dense := make([]complex128, s.Rows*s.Cols)
			for i, value := range s.Values {
				dense[s.Row[i]*s.Cols+s.Col[i]] += value
			}
			expect(t, path, batch(t, dense, 1, s.Rows, s.Cols))
			expect(t, path, batch(t, []complex128{0, 1.5i, 0, 0, -2i, 0, 0, 3i}, 1, 2, 4))
		}
	}
}
