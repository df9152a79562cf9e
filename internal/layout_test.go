// Package internal has no code, only the test of how the module's packages depend on one another.
package internal

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const module = "github.com/manymat/manymat"

// layers lists the folders from the top down, each with all that is inside it. A package may import
// only from its own layer and those below. Tests may import anything.
var layers = [][]string{
	{"cmd", "examples"},
	{"bindings"},
	{"internal/bench", "internal/filejob", "internal/listing", "internal/sample", "internal/show", "internal/export"},
	{"sweep"},
	{"internal/formula", "internal/checkpoint", "internal/slurm"},
	{"matfile", "internal/arrayfile"},
	{"kernel"},
	{"."},
	{"internal/tune"},
	{"internal/workload"},
	{"internal/conformance"},
	{"internal/fuse"},
	{"sparse"},
	{"internal/engine"},
	{"internal/reorder"},
	{"internal/verify"},
	{"internal/blocked"},
	{"internal/tuned"},
	{"internal/spectrum"},
	{"internal/op"},
	{"internal/algo"},
	{"internal/gemm"},
	{"internal/tile"},
	{"internal/device"},
	{"internal/backend"},
	{"internal/ir"},
	{"internal/array", "internal/status", "internal/parallel", "internal/race", "internal/tooling"},
}

// layerOf returns the position in layers of a package's folder, or -1.
func layerOf(dir string) int {
	return slices.IndexFunc(layers, func(folders []string) bool {
		return slices.ContainsFunc(folders, func(f string) bool { return dir == f || strings.HasPrefix(dir, f+"/") })
	})
}

// TestImportsPointDown parses the files itself, so that it sees those of every platform.
func TestImportsPointDown(t *testing.T) {
	root, imports := os.DirFS(".."), 0
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (entry.Name() == "testdata" || strings.ContainsAny(entry.Name()[:1], "._")):
			return fs.SkipDir
		case !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		source, err := fs.ReadFile(root, name)
		if err != nil {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, source, parser.ImportsOnly)
		if err != nil {
			return err
		}
		own := layerOf(path.Dir(name))
		if own < 0 {
			t.Errorf("%s is in no layer: add its folder to the list", name)
			return nil
		}
		for _, spec := range file.Imports {
			imported, err := strconv.Unquote(spec.Path.Value)
			if err != nil {
				return err
			}
			if rest, ok := strings.CutPrefix(imported, module); ok {
				if imports++; layerOf(path.Join(".", rest)) < own {
					t.Errorf("%s imports %s, which is not below it", name, imported)
				}
			}
		}
		return nil
	})
	if err != nil || imports == 0 {
		t.Fatalf("found %d imports of the module's own packages: %v", imports, err)
	}
}
