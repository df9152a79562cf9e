// Package cpu runs kernels on the host's processor: it picks a back end, maps the generated code
// and calls it. Where no back end fits, or the system refuses executable memory, it interprets.
package cpu

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/cpu"

	"github.com/manymat/manymat/internal/backend/amd64"
	"github.com/manymat/manymat/internal/backend/arm64"
	"github.com/manymat/manymat/internal/backend/simd"
)

// Backend is a way to run a program on a CPU.
type Backend uint8

// The back ends, from slowest to fastest.
const (
	Interp Backend = iota
	NEON
	AVX2
	AVX512
)

// Variable is the environment variable that forces a back end, by its name.
const Variable = "MANYMAT_CPU"

// machines has the instruction set of each back end. The interpreter poses as a large one.
var machines = [...]*simd.Machine{
	Interp: {Name: "interp", VectorBytes: 64, Vectors: 1<<32 - 1},
	NEON:   arm64.NEON,
	AVX2:   amd64.AVX2,
	AVX512: amd64.AVX512,
}

// avoidsGathers holds on AMD's processors. An access for each lane saves them 5 to 25% of an elimination with
// pivots, but costs Intel's up to half as much again.
var avoidsGathers = sync.OnceValue(func() bool { return strings.Contains(brand(), "AMD") })

func (b Backend) String() string { return machines[b].Name }

// Machine returns what package simd compiles for. The back end must not be Interp.
func (b Backend) Machine() *simd.Machine {
	if b == AVX512 && avoidsGathers() {
		return amd64.AVX512WithoutGathers
	}
	return machines[b]
}

// VectorBytes returns the width of a vector. A program for b has as many lanes as fit in it.
func (b Backend) VectorBytes() int { return machines[b].VectorBytes }

// Registers returns the number of vector registers.
func (b Backend) Registers() int { return machines[b].Vectors.Len() }

// Available returns the back ends that this machine can run, fastest first. The last is Interp.
func Available() []Backend {
	x := &cpu.X86
	switch {
	case runtime.GOARCH == "arm64" && (runtime.GOOS == "linux" || runtime.GOOS == "darwin"):
		return []Backend{NEON, Interp}
	case runtime.GOARCH != "amd64" || !x.HasAVX2 || !x.HasFMA:
		return []Backend{Interp}
	case x.HasAVX512F && x.HasAVX512DQ && x.HasAVX512VL && x.HasAVX512BW:
		return []Backend{AVX512, AVX2, Interp}
	}
	return []Backend{AVX2, Interp}
}

// Select returns the back end that MANYMAT_CPU names or, if that is unset, the fastest.
func Select() (Backend, error) { return choose(os.Getenv(Variable), Available()) }

func choose(name string, available []Backend) (Backend, error) {
	if name == "" {
		return available[0], nil
	}
	names := make([]string, len(available))
	for i, b := range available {
		names[i] = b.String()
	}
	if i := slices.Index(names, name); i >= 0 {
		return available[i], nil
	}
	cause := "no such back end"
	switch name {
	case NEON.String():
		cause = "that needs Linux or macOS on arm64"
	case AVX2.String(), AVX512.String():
		cause = "this processor lacks those instructions"
	}
	return Interp, fmt.Errorf("%s=%s: %s; choose from %s", Variable, name, cause, strings.Join(names, ", "))
}
