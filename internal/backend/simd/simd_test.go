package simd_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/manymat/manymat/internal/backend/amd64"
	"github.com/manymat/manymat/internal/backend/arm64"
	"github.com/manymat/manymat/internal/backend/backendtest"
	"github.com/manymat/manymat/internal/backend/simd"
	"github.com/manymat/manymat/internal/ir"
)

// What the code computes is tested in package cpu, which can run it.

var machines = []*simd.Machine{amd64.AVX2, amd64.AVX512, amd64.AVX512WithoutGathers, arm64.NEON}

func eachMachine(t *testing.T, test func(*testing.T, *simd.Machine)) {
	for _, m := range machines {
		t.Run(m.Name, func(t *testing.T) { test(t, m) })
	}
}

// recorder is an encoder that notes the opcodes of each chunk.
type recorder struct {
	simd.Encoder
	ops map[*simd.Chunk][]simd.Opcode
}

func (r recorder) Encode(c *simd.Chunk, in simd.Instruction) {
	r.ops[c] = append(r.ops[c], in.Op)
	r.Encoder.Encode(c, in)
}

// compileAround compiles a program, and also returns the opcodes of the one chunk that has op.
func compileAround(t *testing.T, b *ir.Builder, m simd.Machine, op simd.Opcode) (*simd.Code, []simd.Opcode) {
	t.Helper()
	p, err := b.Finish()
	if err != nil {
		t.Fatal(err)
	}
	r := recorder{m.Encoder, map[*simd.Chunk][]simd.Opcode{}}
	m.Encoder = r
	code, err := simd.Compile(p, &m)
	if err != nil {
		t.Fatal(err)
	}
	for _, ops := range r.ops {
		if slices.Contains(ops, op) {
			return code, ops
		}
	}
	t.Fatalf("no chunk has the opcode %d", op)
	return nil, nil
}

func TestCodeIsDeterministic(t *testing.T) {
	eachMachine(t, func(t *testing.T, m *simd.Machine) {
		for _, real := range []ir.Type{ir.F32, ir.F64} {
			for _, c := range backendtest.Corpus(t, backendtest.Config{Lanes: m.VectorBytes / real.Size(), Real: real}) {
				first, err := simd.Compile(c.Program, m)
				if err != nil {
					t.Fatal(err)
				}
				if second, err := simd.Compile(c.Program, m); err != nil || !bytes.Equal(first.Bytes, second.Bytes) {
					t.Errorf("%s in %v compiles differently the second time: %v", c.Program.Name, real, err)
				}
			}
		}
	})
}

func TestUnsuitablePrograms(t *testing.T) {
	global := func(elem ir.Type) ir.Access { return ir.Access{Elem: elem} }
	for _, c := range []struct {
		cause string
		lanes int
		build func(b *ir.Builder)
	}{
		{"do not make one vector", 32, func(*ir.Builder) {}},
		{"(atomicadd)", 4, func(b *ir.Builder) { b.AtomicAdd(global(ir.I64), b.Int(ir.I64, 1)) }},
		{"f32 does not suit", 4, func(b *ir.Builder) { b.Store(global(ir.F32), b.Float(ir.F32, 1)) }},
		{"i64 does not suit", 8, func(b *ir.Builder) { b.Store(global(ir.I64), b.Load(global(ir.I64), ir.I64, 1)...) }},
		{"no shared memory", 4, func(b *ir.Builder) {
			b.Reserve(ir.Shared, 8)
			b.Store(ir.Access{Address: ir.Address{Space: ir.Shared}, Elem: ir.F64}, b.Float(ir.F64, 1))
		}},
	} {
		b := ir.NewBuilder("unsuitable", c.lanes, c.lanes)
		c.build(b)
		p, err := b.Finish()
		if err != nil {
			t.Fatal(err)
		}
		if _, err := simd.Compile(p, amd64.AVX2); err == nil || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("got the error %v; want one with %q", err, c.cause)
		}
	}
}

func TestInnerLoopHasNoWaste(t *testing.T) { eachMachine(t, innerLoopHasNoWaste) }

// innerLoopHasNoWaste compiles a rank-4 update of two rows, whose factors must stay in registers.
func innerLoopHasNoWaste(t *testing.T, m *simd.Machine) {
	const rows, rank, pitch = 2, 4, 16
	b := ir.NewBuilder("update", m.VectorBytes/8, m.VectorBytes/8)
	b.Reserve(ir.Private, pitch*pitch*8)
	number := func(x int) ir.Value { return b.Int(ir.I64, int64(x)) }
	at := func(row, column ir.Value) ir.Access {
		address := ir.Address{Space: ir.Private, Index: b.Do(ir.Mul, row, number(pitch)), Offset: column}
		return ir.Access{Address: address, Elem: ir.F64}
	}
	b.For(number(rank), b.Param(0), rows, func(i ir.Value) {
		var factors [rows][]ir.Value
		for r := range factors {
			factors[r] = b.Load(at(b.Do(ir.Add, i, number(r)), number(0)), ir.F64, rank)
		}
		b.For(number(rank), number(pitch), 1, func(j ir.Value) {
			var pivots [rank]ir.Value
			for k := range pivots {
				pivots[k] = b.Load(at(number(k), j), ir.F64, 1)[0]
			}
			for r := range factors {
				element := at(b.Do(ir.Add, i, number(r)), j)
				x := b.Load(element, ir.F64, 1)[0]
				for k, pivot := range pivots {
					x = b.Do(ir.FNMA, factors[r][k], pivot, x)
				}
				b.Store(element, x)
			}
		})
	})
	code, loop := compileAround(t, b, *m, simd.VFNMA)
	// Loads, arithmetic and stores; then scaling the counter, or adding it to each base; stepping it and comparing it.
	want := rank + rows*(1+rank+1) + 3
	if index, _ := m.Reach(simd.VLoad, 0); !index {
		want++
	}
	const paused = 64 // bytes for the counters and addresses that a pause saves
	if len(loop) > want || code.Below > paused {
		t.Errorf("%d instructions, where %d do, and %d bytes of spills: %v", len(loop), want, code.Below, loop)
	}
}

func TestPrefetchesCoverABlockEvenly(t *testing.T) { eachMachine(t, prefetchesCoverABlockEvenly) }

func prefetchesCoverABlockEvenly(t *testing.T, m *simd.Machine) {
	const rows, length, lineBytes = 16, 16, 64
	lanes := m.VectorBytes / 8
	b := ir.NewBuilder("roots", lanes, lanes)
	b.For(b.Int(ir.I64, 0), b.Int(ir.I64, rows*length), length, func(i ir.Value) {
		row := ir.Access{Address: ir.Address{Item: b.Position(ir.OwnItem, ir.I64), Offset: i}, Elem: ir.F64}
		x := b.Load(row, ir.F64, length)
		for j := range x {
			x[j] = b.Do(ir.Sqrt, x[j])
		}
		b.Store(row, x...)
	})
	_, turn := compileAround(t, b, *m, simd.VSqrt)
	lines := len(slices.DeleteFunc(turn, func(op simd.Opcode) bool { return op != simd.PrefetchLine }))
	// The range of the counter is known only to within a step, which may add a line.
	if want := length * 8 * lanes / lineBytes; lines < want || lines > want+1 {
		t.Errorf("a turn prefetches %d lines, not %d", lines, want)
	}
}
