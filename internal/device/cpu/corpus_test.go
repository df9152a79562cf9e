package cpu

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	"github.com/manymat/manymat/internal/backend/backendtest"
	"github.com/manymat/manymat/internal/backend/interp"
	"github.com/manymat/manymat/internal/ir"
)

// target is a back end and a real type.
type target struct {
	Backend
	real, integer ir.Type
	lanes         int
}

type runner func(args *ir.Args, memory *[ir.MaxBuffers][]byte) error

func eachTargetOf(t *testing.T, backends []Backend, test func(*testing.T, target)) {
	for _, b := range backends {
		for _, real := range []ir.Type{ir.F32, ir.F64} {
			on, name := target{b, real, real.Bits(), b.VectorBytes() / real.Size()}, fmt.Sprintf("%v/%v", b, real)
			if on.isEmulated() {
				name = "emulated-" + name
			}
			if b != AVX512 {
				t.Run(name, func(t *testing.T) { test(t, on) })
				continue
			}
			own := avoidsGathers
			for _, maker := range []string{"Intel", "AMD"} {
				avoidsGathers = func() bool { return maker == "AMD" }
				t.Run(name+"/"+maker, func(t *testing.T) { test(t, on) })
			}
			avoidsGathers = own
		}
	}
}

// eachNative runs test on the back ends whose machine code this processor can run.
func eachNative(t *testing.T, test func(*testing.T, target)) {
	native := Available()
	if native = native[:len(native)-1]; len(native) == 0 {
		t.Skip("this processor has only the interpreter")
	}
	eachTargetOf(t, native, test)
}

// eachTarget is eachNative, and also emulates AVX-512 where that is lacking, unless there is NEON to test.
func eachTarget(t *testing.T, test func(*testing.T, target)) {
	backends := slices.DeleteFunc(Available(), func(b Backend) bool { return b == Interp || b == AVX512 })
	if !slices.Contains(backends, NEON) {
		backends = append(backends, AVX512)
	}
	eachTargetOf(t, backends, test)
}

func (on target) isEmulated() bool { return !slices.Contains(Available(), on.Backend) }

// pauseEverywhere has kernels pause wherever they can until the test ends. It returns the count of pauses.
func pauseEverywhere(t *testing.T) (pauses *int) {
	pauses = new(int)
	Watch = func(step func() bool) bool {
		for step() {
			*pauses++
		}
		return true
	}
	t.Cleanup(func() { Watch = nil })
	return pauses
}

// runner compiles p so that it pauses wherever it can.
func (on target) runner(t *testing.T, p *ir.Program) runner {
	t.Helper()
	if on.isEmulated() {
		return emulated(t, p)
	}
	pauseEverywhere(t)
	return mustCompile(t, p, on.Backend).Run
}

// agree compares all of memory after running p by run and by the interpreter.
func agree(t *testing.T, p *ir.Program, run runner, args *ir.Args, memory [ir.MaxBuffers][]byte) {
	t.Helper()
	want := memory
	for i := range want {
		want[i] = bytes.Clone(want[i])
	}
	if err := interp.Compile(p, true).Run(args, &want); err != nil {
		t.Fatalf("the interpreter rejects %s: %v", p.Name, err)
	}
	if err := run(args, &memory); err != nil {
		t.Fatalf("%s, %d items: %v", p.Name, args.Count, err)
	}
	for i := range want {
		for at := range want[i] {
			if memory[i][at] != want[i][at] {
				t.Fatalf("%s, %d items: byte %d of buffer %d %+v is %#x, not %#x\n%v",
					p.Name, args.Count, at, i, args.Buffers[i], memory[i][at], want[i][at], p)
			}
		}
	}
}

func TestCorpus(t *testing.T) {
	eachTarget(t, func(t *testing.T, on target) {
		for _, c := range backendtest.Corpus(t, backendtest.Config{Lanes: on.lanes, Real: on.real}) {
			t.Run(c.Program.Name, func(t *testing.T) {
				run := on.runner(t, c.Program)
				err := c.Check(func(_ *ir.Program, args *ir.Args, memory *[ir.MaxBuffers][]byte) error { return run(args, memory) })
				if err != nil {
					t.Errorf("%v\n%v", err, c.Program)
				}
			})
		}
	})
}
