package arrayfile

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/manymat/manymat/internal/array"
)

func vector(x ...float64) *Array {
	a := &Array{array.F64, Shape{len(x)}, []int{1}, make([]byte, 8*len(x))}
	copy(Elements[float64](a), x)
	return a
}

func TestWritesWhatNumPyWrites(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.npy")
	must(t, write(t.Context(), path, vector(1)))
	want := "\x93NUMPY\x01\x00\x76\x00{'descr': '<f8', 'fortran_order': False, 'shape': (1,), }" +
		strings.Repeat(" ", 60) + "\n\x00\x00\x00\x00\x00\x00\xf0\x3f"
	if got := string(contents(t, path)); got != want {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestFailedOutputLeavesNoTrace(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	h := vector(2, 3).Header("x", 0)
	for name, fail := range map[string]func(*Output) error{
		"cancelled": func(o *Output) error {
			must(t, errors.Join(o.Begin(h), o.Append(t.Context(), vector(2, 3))))
			return o.Commit(cancelled)
		},
		"too few items": func(o *Output) error {
			must(t, errors.Join(o.Begin(h), o.Append(t.Context(), vector(2))))
			return o.Commit(t.Context())
		},
		"a bad name, or two arrays": func(o *Output) error { return o.Begin(h, vector(1).Header("../\x1b", 0)) },
		"write fails": func(o *Output) error {
			must(t, errors.Join(o.Begin(h), o.draft.file.Close()))
			return errors.Join(o.Append(t.Context(), vector(2, 3)), o.Commit(t.Context()))
		},
	} {
		for _, extension := range append(Formats(), "mtx.gz") {
			path := save(t, "x."+extension, []byte("precious"))
			target, err := NewTarget(path, "")
			must(t, err)
			out, err := Create(target, nil)
			must(t, err)
			if fail(out) == nil {
				t.Errorf("%s, %s: no error", extension, name)
			}
			out.Close()
			if files, _ := os.ReadDir(filepath.Dir(path)); len(files) != 1 || string(contents(t, path)) != "precious" {
				t.Errorf("%s, %s: left %v, with %q", extension, name, files, contents(t, path))
			}
		}
	}
}

func TestLimitsOfFormats(t *testing.T) {
	for name, c := range map[string]struct {
		shape Shape
		want  string
	}{"x.mat": {Shape{1 << 26, 2, 2}, "under 2 GiB"}, "x.mtx": {Shape{2, 2, 2}, "one matrix"}, "x.npy": {Shape{1 << 62}, "too large"}} {
		err := write(t.Context(), filepath.Join(t.TempDir(), name), &Array{DType: array.F64, Shape: c.shape})
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}

// The file has holes, so that it costs neither time nor space.
func TestArchiveBeyond4GiB(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs files with holes")
	}
	file, err := os.Create(filepath.Join(t.TempDir(), "large.npz"))
	must(t, err)
	w, err := createNPZ(file, []Header{{"large", array.F64, Shape{1 << 30}, 0}, vector(7).Header("last", 0)})
	must(t, err)
	must(t, errors.Join(w.put(1, 0, vector(7)), w.finish(), file.Close()))
	large, err := Options{}.Open(t.Context(), file.Name()+":large")
	must(t, err)
	defer large.Close()
	last, err := load(file.Name() + ":last")
	must(t, err)
	if large.Shape.Len() != 1<<30 || last.At(0) != 7 {
		t.Errorf("got shape %v, and then %v", large.Shape, last.At(0))
	}
}

func TestBadOutputPaths(t *testing.T) {
	dir := t.TempDir()
	must(t, os.Mkdir(filepath.Join(dir, "folder.npy"), 0o755))
	for _, name := range []string{"x.doc", "missing/x.npy", "folder.npy"} {
		path := filepath.Join(dir, name)
		if err := write(t.Context(), path, vector(1)); err == nil || !strings.Contains(err.Error(), path) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestReplacingKeepsLinksAndPermissions(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs symbolic links and permission bits")
	}
	path := save(t, "x.npy", vectorFile(1))
	link := filepath.Join(t.TempDir(), "link.npy")
	must(t, errors.Join(os.Chmod(path, 0o600), os.Symlink(path, link)))
	must(t, write(t.Context(), link, vector(2)))
	a, err := load(path)
	must(t, err)
	info, err := os.Stat(path)
	must(t, err)
	if a.At(0) != 2 || info.Mode().Perm() != 0o600 {
		t.Errorf("the link's target holds %v, with mode %v", a.At(0), info.Mode())
	}
}
