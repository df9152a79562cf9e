package export

import (
	"bytes"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"testing"
	"text/template"

	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/parallel"
	"github.com/manymat/manymat/internal/tooling"
)

//go:embed testdata
var testdata embed.FS

var partTemplate = template.Must(template.ParseFS(testdata, "testdata/part.tmpl"))

// compiler is a command, with the flags that it always gets.
type compiler []string

func hostCompiler(t testing.TB, flags ...string) compiler {
	t.Helper()
	return append(compiler{tooling.Path(t, "c++")}, flags...)
}

// Some packages have an nvcc without the headers that it needs.
var probeNVCC = sync.OnceValue(func() error { return exec.Command("nvcc", "-x", "cu", "-M", os.DevNull).Run() })

func nvcc(t testing.TB, flags ...string) compiler {
	t.Helper()
	tooling.Need(t, "a whole nvcc", probeNVCC())
	return append(compiler{"nvcc"}, flags...)
}

func realGPU(t testing.TB) *engine.Device {
	t.Helper()
	gpu, err := engine.Open("cuda")
	if err != nil {
		t.Skipf("no GPU: %v", err)
	}
	return gpu
}

// folder is a temporary one that starts as a copy of testdata.
type folder struct {
	testing.TB
	path string
}

func newFolder(t testing.TB) folder {
	f := folder{t, t.TempDir()}
	if err := os.CopyFS(f.path, must(fs.Sub(testdata, "testdata"))); err != nil {
		t.Fatal(err)
	}
	return f
}

func (f folder) write(name string, data []byte) {
	if err := os.WriteFile(filepath.Join(f.path, name), data, 0o600); err != nil {
		f.Fatal(err)
	}
}

func (f folder) read(name string) string {
	return string(must(os.ReadFile(filepath.Join(f.path, name))))
}

// try runs a command in the folder. Its error includes the output.
func (f folder) try(c compiler, args ...string) (string, error) {
	command := exec.CommandContext(f.Context(), c[0], slices.Concat(c[1:], args)...)
	command.Dir = f.path
	output, err := command.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%v: %w\n%.4000s", command, err, output)
	}
	return string(output), err
}

func (f folder) run(c compiler, args ...string) string {
	f.Helper()
	output, err := f.try(c, args...)
	if err != nil {
		f.Fatal(err)
	}
	return output
}

// writePart writes a source file with the kernels of some trials, and returns its name.
func (f folder) writePart(number int, trials []*trial) string {
	var source bytes.Buffer
	if err := partTemplate.Execute(&source, map[string]any{"Number": number, "Trials": trials}); err != nil {
		f.Fatal(err)
	}
	for _, tr := range trials {
		f.write(tr.Name+".cuh", []byte(tr.Text))
		f.write(tr.Name+".bin", tr.file())
	}
	name := fmt.Sprintf("part%d.cu", number)
	f.write(name, source.Bytes())
	return name
}

// runTrials compiles the trials into one program, in a part for each core, and runs it. If the variable
// MANYMAT_SANITIZER names a tool of compute-sanitizer, a GPU's program runs under that.
func runTrials(t testing.TB, c compiler, trials []*trial) {
	t.Helper()
	f, parts := newFolder(t), make([][]*trial, min(runtime.GOMAXPROCS(0), len(trials)))
	longestFirst := func(a, b *trial) int { return len(b.Text) - len(a.Text) }
	for i, tr := range slices.SortedStableFunc(slices.Values(trials), longestFirst) {
		parts[i%len(parts)] = append(parts[i%len(parts)], tr)
	}
	sources, objects, calls := []string{}, []string{}, ""
	for i, part := range parts {
		sources, objects = append(sources, f.writePart(i, part)), append(objects, fmt.Sprintf("part%d.o", i))
		calls += fmt.Sprintf("  void part%d();\n  part%[1]d();\n", i)
	}
	f.write("main.cpp", []byte("int main() {\n"+calls+"}\n"))
	language, program := "c++", compiler{"./trials"}
	if c[0] == "nvcc" {
		if language = "cu"; os.Getenv("MANYMAT_SANITIZER") != "" {
			program = compiler{"compute-sanitizer", "--error-exitcode=1", "--tool=" + os.Getenv("MANYMAT_SANITIZER"), "./trials"}
		}
	}
	if err := parallel.For(t.Context(), len(parts), func(i int) error {
		_, err := f.try(c, "-std=c++17", "-x", language, "-c", sources[i], "-o", objects[i])
		return err
	}); err != nil {
		t.Fatal(err)
	}
	f.run(c, append(objects, "main.cpp", "-o", "trials")...)
	f.run(program)
	for _, tr := range trials {
		tr.read([]byte(f.read(tr.Name + ".bin")))
	}
}

// checkTrials holds every trial to the library's results.
func checkTrials(t testing.TB, c compiler, gpu *engine.Device, trials []*trial) {
	t.Helper()
	runTrials(t, c, trials)
	if err := parallel.For(t.Context(), len(trials), func(i int) error { trials[i].check(t, gpu); return nil }); err != nil {
		t.Fatal(err)
	}
}
