package cpu

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"unsafe"

	"github.com/manymat/manymat/internal/backend/simd"
	"github.com/manymat/manymat/internal/ir"
)

func mustCompile(t *testing.T, p *ir.Program, b Backend) *Kernel {
	t.Helper()
	k, err := Compile(p, b)
	if err != nil {
		t.Fatal(err)
	}
	if k.Backend() != b {
		t.Skip("the system refuses executable memory")
	}
	return k
}

func mustFinish(t *testing.T, b *ir.Builder) *ir.Program {
	t.Helper()
	p, err := b.Finish()
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func ownItem(b *ir.Builder, buffer int, elem ir.Type) ir.Access {
	return ir.Access{Address: ir.Address{Buffer: buffer, Item: b.Position(ir.OwnItem, ir.I32)}, Elem: elem}
}

// rotation copies a run of each item from buffer 0 to buffer 1, with its first element moved to the end.
func rotation(t *testing.T, lanes int, value, elem ir.Type, length int) *ir.Program {
	b := ir.NewBuilder(fmt.Sprintf("rotate %d %v", length, elem), lanes, lanes)
	run := b.Load(ownItem(b, 0, elem), value, length)
	b.Store(ownItem(b, 1, elem), append(run[1:], run[0])...)
	return mustFinish(t, b)
}

// launch returns count items of the given bytes in two buffers.
func launch(count, stride int) (*ir.Args, [ir.MaxBuffers][]byte) {
	args, random := &ir.Args{Count: int64(count)}, rand.New(rand.NewPCG(1, 1))
	var memory [ir.MaxBuffers][]byte
	for i := range 2 {
		args.Buffers[i].Stride = int64(stride)
		memory[i] = randomFloats(random, ir.F32, count*stride/4)
	}
	return args, memory
}

func TestRunsOfEveryLengthAndTail(t *testing.T) {
	eachTarget(t, func(t *testing.T, on target) {
		for length := 1; length <= 10; length++ {
			for _, elem := range slices.Compact([]ir.Type{on.integer, ir.I32}) {
				p := rotation(t, on.lanes, on.integer, elem, length)
				run := on.runner(t, p)
				for count := range on.lanes + 3 {
					args, memory := launch(count, (length+count%2)*elem.Size())
					agree(t, p, run, args, memory)
				}
			}
		}
	})
}

// TestLanesDoNotMix catches a wrong transposition even where the store undoes that of the load.
func TestLanesDoNotMix(t *testing.T) {
	eachTarget(t, func(t *testing.T, on target) {
		for length := 1; length <= 5; length++ {
			b := ir.NewBuilder(fmt.Sprint("add lane to ", length), on.lanes, on.lanes)
			run := b.Load(ownItem(b, 0, on.integer), on.integer, length)
			for i := range run {
				run[i] = b.Do(ir.Add, run[i], b.Do(ir.Mul, b.Position(ir.Lane, on.integer), b.Int(on.integer, int64(i+1))))
			}
			b.Store(ownItem(b, 1, on.integer), run...)
			args, memory := launch(on.lanes, length*on.real.Size())
			p := mustFinish(t, b)
			agree(t, p, on.runner(t, p), args, memory)
		}
	})
}

func TestMaskedLanesMayHaveWildIndices(t *testing.T) {
	eachTarget(t, func(t *testing.T, on target) {
		b := ir.NewBuilder("wild", on.lanes, on.lanes)
		b.Reserve(ir.Private, on.real.Size())
		m := ir.Access{Address: ir.Address{Space: ir.Private}, Elem: on.real}
		x := b.Load(ownItem(b, 0, on.real), on.real, 2)
		b.Store(m, x[0])
		far := b.Cast(on.integer, b.Param(0))
		for _, index := range []ir.Value{far, b.Do(ir.Mul, far, b.Position(ir.OwnItem, on.integer))} {
			m.Index, m.Mask = index, b.Do(ir.Eq, index, b.Int(on.integer, 0))
			x = append(x, b.Load(m, on.real, 1)...)
			b.Store(m, x[1])
		}
		b.Store(ownItem(b, 1, on.real), x[2:]...)
		args, memory := launch(on.lanes, 2*on.real.Size())
		args.Params[0] = 1 << 26
		p := mustFinish(t, b)
		agree(t, p, on.runner(t, p), args, memory)
	})
}

// TestLanesShareAnItem has all lanes visit each item in turn: along its row, at one place, and at places of their own.
func TestLanesShareAnItem(t *testing.T) {
	eachTarget(t, func(t *testing.T, on target) {
		b := ir.NewBuilder("visit", on.lanes, on.lanes)
		lane := b.Position(ir.Lane, on.integer)
		b.For(b.Int(on.integer, 0), b.Position(ir.Live, on.integer), 1, func(item ir.Value) {
			at := func(buffer int, index ir.Value) ir.Access {
				return ir.Access{Address: ir.Address{Buffer: buffer, Item: item, Index: index}, Elem: on.integer}
			}
			sum := b.Int(on.integer, 0)
			for _, index := range []ir.Value{lane, ir.None, b.Do(ir.Xor, lane, b.Int(on.integer, 1))} {
				sum = b.Do(ir.Sub, b.Load(at(0, index), on.integer, 1)[0], sum)
			}
			b.Store(at(1, lane), sum)
		})
		p := mustFinish(t, b)
		args, memory := launch(on.lanes+1, (on.lanes+1)*on.real.Size())
		agree(t, p, on.runner(t, p), args, memory)
	})
}

// TestLongKernelsPauseAndResume counts to the same number in many ways. Only a loop whose length is a parameter says
// that it may be long.
func TestLongKernelsPauseAndResume(t *testing.T) {
	const side = 256
	const total = side * side * 16
	const leastPauses = total / 8192
	eachNative(t, func(t *testing.T, on target) {
		var b *ir.Builder
		loop := func(turns ir.Value, body func()) func() {
			return func() { b.For(b.Int(ir.I64, 0), turns, 1, func(ir.Value) { body() }) }
		}
		fixed := func(turns int64, body func()) func() { return loop(b.Int(ir.I64, turns), body) }
		for _, c := range []struct {
			name  string
			items int
			write func(step func()) func()
		}{
			{"a yield", 1, func(step func()) func() { return loop(b.Param(0), func() { b.Yield(); step() }) }},
			{"one loop", 1, func(step func()) func() { return fixed(total, step) }},
			{"short loops", 1, func(step func()) func() { return fixed(side, fixed(side, fixed(16, step))) }},
			{"loops in a row", 1, func(step func()) func() {
				return fixed(total/side/64, func() {
					for range 64 {
						fixed(side, step)()
					}
				})
			}},
			{"a rare branch", 1, func(step func()) func() {
				return func() { b.IfRarely(ir.Block, b.Do(ir.Lt, b.Param(1), b.Param(0)), fixed(total, step)) }
			}},
			{"many blocks", side * 16 * on.lanes, func(step func()) func() { return fixed(side, step) }},
		} {
			b = ir.NewBuilder(c.name, on.lanes, on.lanes)
			sum := b.NewVar(b.Int(on.integer, 0))
			c.write(func() { b.Set(sum, b.Do(ir.Add, b.Get(sum), b.Int(on.integer, 1))) })()
			b.Store(ownItem(b, 1, ir.I32), b.Get(sum))
			k := mustCompile(t, mustFinish(t, b), on.Backend)
			args, memory := launch(c.items, 4)
			args.Params[0] = total
			pauses := pauseEverywhere(t)
			if err := k.Run(args, &memory); err != nil {
				t.Fatal(err)
			}
			if got := int(binary.LittleEndian.Uint32(memory[1])) * max(c.items/on.lanes, 1); got != total || *pauses < leastPauses {
				t.Errorf("%s: the count is %d after %d pauses, not %d after at least %d", c.name, got, *pauses, total, leastPauses)
			}
		}
	})
}

// TestCollectorGetsPastAKernel has a kernel wait, for up to some seconds, for a word that is set only after a collection.
func TestCollectorGetsPastAKernel(t *testing.T) {
	eachNative(t, func(t *testing.T, on target) {
		const word, started, patience = 0, 1, 1 << 30
		b := ir.NewBuilder("wait", on.lanes, on.lanes)
		number := func(x int64) ir.Value { return b.Int(on.integer, x) }
		left := b.NewVar(number(patience))
		b.Store(ownItem(b, started, ir.I32), number(1))
		b.While(ir.Block, func() ir.Value {
			unset := b.Do(ir.Eq, b.Load(ownItem(b, word, ir.I32), on.integer, 1)[0], number(0))
			return b.Do(ir.And, unset, b.Do(ir.Lt, number(0), b.Get(left)))
		}, func() {
			b.Yield()
			b.Set(left, b.Do(ir.Sub, b.Get(left), number(1)))
		})
		b.Store(ownItem(b, started, ir.I32), b.Get(left))
		k, words := mustCompile(t, mustFinish(t, b), on.Backend), make([]atomic.Int32, 2)
		var memory [ir.MaxBuffers][]byte
		for i := range words {
			memory[i] = unsafe.Slice((*byte)(unsafe.Pointer(&words[i])), 4)
		}
		var collector sync.WaitGroup
		collector.Go(func() {
			for words[started].Load() == 0 && words[word].Load() == 0 {
				runtime.Gosched()
			}
			runtime.GC()
			words[word].Store(1)
		})
		if err := k.Run(&ir.Args{Count: 1}, &memory); err != nil || words[started].Load() == 0 {
			t.Errorf("the collector waited for the kernel to end (error: %v)", err)
		}
		words[word].Store(1)
		collector.Wait()
	})
}

// TestFarJumpsAndSpills has a loop, a rare branch, constants and spills beyond what one Arm instruction reaches.
func TestFarJumpsAndSpills(t *testing.T) {
	if !slices.Contains(Available(), NEON) {
		t.Skip("on x86 one instruction reaches everything")
	}
	const length, passes, megabyte = 5000, 13, 1 << 20
	b := ir.NewBuilder("far", 2, 2)
	b.For(b.Int(ir.I64, 0), b.Int(ir.I64, 2), 1, func(ir.Value) {
		x := b.Load(ownItem(b, 0, ir.I64), ir.I64, length)
		b.IfRarely(ir.Block, b.Do(ir.Lt, x[0], x[1]), func() { b.Store(ownItem(b, 1, ir.I64), x[2]) })
		for i := range passes * length {
			x[i%length] = b.Do(ir.Add, x[i%length], b.Do(ir.Xor, x[(i*37+1)%length], b.Int(ir.I64, int64(i%length))))
		}
		b.Yield()
		b.Store(ownItem(b, 0, ir.I64), x...)
	})
	p := mustFinish(t, b)
	k := mustCompile(t, p, NEON)
	if pauseEverywhere(t); k.code.Text < megabyte || k.code.Below < 64<<10 {
		t.Errorf("%d bytes of code and %d of spills are within reach", k.code.Text, k.code.Below)
	}
	args, memory := launch(5, 8*length)
	agree(t, p, k.Run, args, memory)
}

func TestConcurrentRunsDuringCollections(t *testing.T) {
	eachNative(t, func(t *testing.T, on target) {
		const length = 50 // enough to spill
		p := rotation(t, on.lanes, on.integer, on.integer, length)
		k := mustCompile(t, p, on.Backend)
		var group sync.WaitGroup
		for worker := range 4 {
			group.Go(func() {
				args, memory := launch(100+worker, length*on.real.Size())
				_, want := launch(100+worker, length*on.real.Size())
				if err := interpret(p).Run(args, &want); err != nil {
					t.Error(err)
				}
				for range 300 {
					if err := k.Run(args, &memory); err != nil || !bytes.Equal(memory[1], want[1]) {
						t.Errorf("worker %d has a wrong result: %v", worker, err)
						return
					}
				}
			})
		}
		runtime.GC()
		group.Wait()
	})
}

func TestWarmRunAllocatesNothing(t *testing.T) {
	eachNative(t, func(t *testing.T, on target) {
		k := mustCompile(t, rotation(t, on.lanes, on.real, on.real, 9), on.Backend)
		args, memory := launch(1, 9*on.real.Size())
		// The average is rounded down, which hides the frames that the race detector drops from pools.
		if n := testing.AllocsPerRun(200, func() { _ = k.Run(args, &memory) }); n != 0 {
			t.Errorf("a run makes %v allocations", n)
		}
	})
}

func TestRefusedMemoryMeansInterpreting(t *testing.T) {
	eachNative(t, func(t *testing.T, on target) {
		refuse := func([]byte) (uintptr, func(), error) { return 0, nil, errors.ErrUnsupported }
		k, err := compile(rotation(t, on.lanes, on.integer, on.integer, 1), on.Backend, refuse)
		if err != nil {
			t.Fatal(err)
		}
		args, memory := launch(on.lanes+1, on.real.Size())
		if err := k.Run(args, &memory); err != nil || !bytes.Equal(memory[0], memory[1]) {
			t.Errorf("the copy is wrong: %v", err)
		}
		if k.Backend() != Interp || k.Code() != nil {
			t.Errorf("the kernel claims to be %v, with %d bytes of code", k.Backend(), len(k.Code()))
		}
	})
}

func TestCollectedKernelIsUnmapped(t *testing.T) {
	eachNative(t, func(t *testing.T, on target) {
		unmapped := make(chan struct{})
		watch := func([]byte) (uintptr, func(), error) { return 1, func() { close(unmapped) }, nil }
		if _, err := compile(rotation(t, on.lanes, on.real, on.real, 1), on.Backend, watch); err != nil {
			t.Fatal(err)
		}
		runtime.GC()
		<-unmapped
	})
}

// TestFlushToZeroIsSetAside imitates a C caller that has turned subnormals off.
func TestFlushToZeroIsSetAside(t *testing.T) {
	eachNative(t, func(t *testing.T, on target) {
		b := ir.NewBuilder("double", on.lanes, on.lanes)
		x := b.Load(ownItem(b, 0, on.real), on.real, 1)[0]
		b.Store(ownItem(b, 1, on.real), b.Do(ir.Add, x, x))
		k := mustCompile(t, mustFinish(t, b), on.Backend)
		args, memory := launch(1, on.real.Size())
		clear(memory[0])
		memory[0][0] = 3

		code, flushToZero := []byte{0x0f, 0xae, 0x17, 0xc3}, int64(0x9fc0) // ldmxcsr [rdi]; ret
		if on.Backend == NEON {
			// ldr x1, [x0]; msr fpcr, x1; ret
			code, flushToZero = []byte{0x01, 0x00, 0x40, 0xf9, 0x01, 0x44, 0x1b, 0xd5, 0xc0, 0x03, 0x5f, 0xd6}, 1<<24
		}
		setModes, unmap, err := mapCode(code)
		if err != nil {
			t.Fatal(err)
		}
		defer unmap()
		var after float64
		var group sync.WaitGroup
		group.Go(func() {
			runtime.LockOSThread() // never unlocked, so the thread and its modes end with the goroutine
			call(setModes, &simd.Header{Args: ir.Args{Count: flushToZero}})
			err = k.Run(args, &memory)
			tiny := math.Float64frombits(uint64(memory[0][0]))
			after = tiny + tiny
		})
		group.Wait()
		if err != nil || memory[1][0] != 6 || after != 0 {
			t.Errorf("twice 3 units is %d in the kernel and %g after it; want 6 and 0: %v", memory[1][0], after, err)
		}
	})
}

func TestChoose(t *testing.T) {
	available := []Backend{AVX2, Interp}
	for name, want := range map[string]Backend{"": AVX2, "avx2": AVX2, "interp": Interp} {
		if got, err := choose(name, available); got != want || err != nil {
			t.Errorf("%q gives %v, %v; want %v", name, got, err, want)
		}
	}
	for name, cause := range map[string]string{"avx512": "lacks", "neon": "on arm64", "sse": "no such"} {
		if _, err := choose(name, available); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q gives the error %v; want one with %q", name, err, cause)
		}
	}
}

func TestSelectReadsTheEnvironment(t *testing.T) {
	t.Setenv(Variable, "interp")
	if got, err := Select(); got != Interp || err != nil {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestModelIsPrintable(t *testing.T) {
	if name := Model(); name == "" || strings.ContainsFunc(name, func(r rune) bool { return r < ' ' || r > '~' }) {
		t.Errorf("the model is %q", name)
	}
}

func TestArmBrand(t *testing.T) {
	for register, want := range map[string]string{"0x00000000413fd0c1\n": "Arm part 0xd0c of implementer 0x41", "": ""} {
		if got := armBrand(register); got != want {
			t.Errorf("%q gives %q, not %q", register, got, want)
		}
	}
}
