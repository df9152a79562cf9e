package sweep

import (
	"fmt"
	"strings"
	"testing"

	"github.com/manymat/manymat"
	"github.com/manymat/manymat/internal/device/cpu"
	"github.com/manymat/manymat/internal/device/simulator"
	"github.com/manymat/manymat/internal/engine"
)

func must[T any](x T, err error) T {
	if err != nil {
		panic(err)
	}
	return x
}

func simulated(c simulator.Config) *manymat.Device {
	return (*manymat.Device)(engine.NewGPU(simulator.New(c)))
}

// devices has every back end of the CPU, a simulated GPU, and a real one if there is one.
var devices = func() map[string]*manymat.Device {
	all := map[string]*manymat.Device{"simulated": simulated(simulator.Config{})}
	for _, b := range cpu.Available() {
		all[b.String()] = (*manymat.Device)(engine.NewCPU(b, 3))
	}
	if gpu, err := manymat.Open("cuda"); err == nil {
		all["cuda"] = gpu
	}
	return all
}()

func on(devices ...*manymat.Device) Options { return Options{Devices: devices} }

func run(t *testing.T, job Job, o Options) *Report {
	t.Helper()
	s, err := New(job)
	if err != nil {
		t.Fatal(err)
	}
	report, err := s.Run(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

// reductions reads lines of a kind and a formula.
func reductions(lines ...string) (all []Reduction) {
	for _, line := range lines {
		kind, expr, _ := strings.Cut(line, " ")
		all = append(all, Reduction{Kind: Kind(kind), Expr: expr})
	}
	return all
}

// wantSame compares every digit, and takes NaNs as equal.
func wantSame(t *testing.T, what string, got, want any) {
	t.Helper()
	g, w := fmt.Sprintf("%+v", got), fmt.Sprintf("%+v", want)
	if g == w {
		return
	}
	at := 0
	for at < min(len(g), len(w)) && g[at] == w[at] {
		at++
	}
	from := max(at-100, 0)
	t.Fatalf("%s differs:\n got %.300s\nwant %.300s", what, g[from:], w[from:])
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("the error lacks %q: %v", part, err)
		}
	}
}

// valuesOf returns the elements of a formula for each of some matrices, or NaNs for one that fails.
func valuesOf(t *testing.T, s *Sweep, expr string, first int64, count int) (all [][]complex128) {
	t.Helper()
	zs, err := must(s.newProbe(expr)).values(t.Context(), first, 1, count)
	if zs == nil {
		t.Fatal(err)
	}
	for size := len(zs) / count; len(zs) > 0; zs = zs[size:] {
		all = append(all, zs[:size])
	}
	return all
}
