package fuse

import (
	"context"
	"sync"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/tile"
)

// A tile's values are reduced in passes, each of which combines up to radix of them at a time. The last adds
// them to what the earlier tiles have left. The order depends only on the size of the tiles, so the result has
// the same bits whatever the device and its threads.

const radix = 32

// pass is a kernel that cuts each line of its source into rows of a given width, and combines the rows.
type pass struct {
	real      array.DType
	reduction Reduction
	// first reads numbers, and the others states. Last also writes the values of its states.
	first, last bool
}

// The arguments of a pass.
const (
	sourceBuffer, stateBuffer, valueBuffer = 0, 1, 2

	lengthParam = tile.FreeParam
	// resumeParam is 1 if the states hold what earlier tiles have left.
	resumeParam = lengthParam + 1
)

// passes maps a pass to its *engine.Program.
var passes sync.Map

func (p pass) program() *engine.Program {
	program := &engine.Program{Generate: func(t tile.Target, report tile.Report) (*ir.Program, error) {
		return tile.Generate(tile.Config{Name: "fold", DType: p.real, N: 1, Target: t, Plan: tile.Plan{Rows: 1, Cols: 1}, Report: report}, p.write)
	}}
	known, _ := passes.LoadOrStore(p, program)
	return known.(*engine.Program)
}

func (p pass) write(k *tile.Kernel) {
	a, zero := accumulator{maths{k}, p.reduction}, tile.At(0)
	operand := func(buffer int, t array.DType) tile.Operand {
		return k.Input(buffer, tile.Storage{Packing: tile.Packed}, t, 1, 1)
	}
	source, states := operand(sourceBuffer, p.real.Complex()), operand(stateBuffer, p.real.Complex())
	if p.first {
		source = operand(sourceBuffer, p.real)
	}
	line, column := k.Coordinates(false)
	length := k.IntParam(lengthParam)
	state, next := k.NewVariable(a.empty()), k.NewIntVariable(column)
	if p.last {
		k.If(k.IntParam(resumeParam).Equals(k.Int(1)), func() { state.Set(states.At(zero, zero)) })
	}
	k.While(func() tile.Mask { return next.Get().Less(length) }, func() {
		place := line.Mul(length).Add(next.Get().Min(length.Plus(-1)))
		x := source.Common().Shifted(place.Index(0, tileBytes)).At(zero, zero)
		if p.first {
			x = a.of(x)
		}
		state.Set(next.Get().Less(length).Pick(a.merge(state.Get(), x), state.Get()))
		next.Set(next.Get().Add(k.IntParam(tile.WidthParam)))
	})
	if k.StoreScalar(states, state.Get()); p.last {
		k.StoreScalar(operand(valueBuffer, p.real), a.value(state.Get()))
	}
}

// folding is the reduction of a tile: lines of entries, each of the same number of reals.
type folding struct {
	reduction             Reduction
	source                *engine.Array
	lines, entries, reals int
	// These have an entry for each line.
	states, values *engine.Array
	resume         bool
}

func (r *run) fold(ctx context.Context, f folding) error {
	real := r.graph.real
	p := pass{real: real, reduction: f.reduction, first: true}
	for turn := 0; !p.last; turn++ {
		parts := max((f.entries+radix-1)/radix, 1)
		p.last = parts == 1
		l := engine.Launch{Program: p.program(), Count: f.lines * parts * f.reals}
		l.Work = engine.Work{Real: real, Flops: float64(radix * f.reduction.flops()), Bytes: float64(radix * real.Size())}
		tile.SetWidth(&l.Params, parts*f.reals)
		if l.Params[lengthParam] = int64(f.entries * f.reals); f.resume {
			l.Params[resumeParam] = 1
		}
		states := f.states
		if p.last {
			l.Buffers[valueBuffer] = engine.Buffer{Array: f.values, Stride: real.Size()}
		} else {
			var err error
			if states, err = r.scratch.get(turn%2, real.Complex(), array.Shape{Count: l.Count, Rows: 1, Cols: 1}); err != nil {
				return err
			}
		}
		l.Buffers[sourceBuffer] = engine.Buffer{Array: f.source}
		l.Buffers[stateBuffer] = engine.Buffer{Array: states, Stride: real.Complex().Size()}
		if err := r.device.Launch(ctx, &l, nil); err != nil {
			return err
		}
		f.source, f.entries, p.first = states, parts, false
	}
	return nil
}
