package fuse

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/tile"
)

// A tile is the items, and their right-hand sides, that pass through scratch memory together. It has all sides of
// some items, or some sides of one. Its size must not depend on the device, since it sets the order of reductions.
const (
	maxTile   = 1 << 24
	tileBytes = 256 << 20
)

// Name is what errors and failures call a fused kernel.
const Name = "kernel"

// Kernel is a complete graph. It is safe for concurrent use.
type Kernel struct {
	graph    *Graph
	maxTile  int
	programs sync.Map // from a variant to its *engine.Program
	idle     sync.Pool
}

func newKernel(g *Graph) *Kernel { return &Kernel{graph: g, maxTile: maxTile} }

func (k *Kernel) program(v variant) *engine.Program {
	known, ok := k.programs.Load(v)
	if g := k.graph; !ok {
		known, _ = k.programs.LoadOrStore(v, &engine.Program{
			Op:       op.Operation{Name: Name, Parts: g.parts},
			Generate: func(t tile.Target, report tile.Report) (*ir.Program, error) { return g.generate(v, t, report) },
		})
	}
	return known.(*engine.Program)
}

// run is one call of a Kernel.
type run struct {
	*Kernel
	call         *engine.Call
	count, sides int
	params       numbers
	batches      map[*port]*engine.Array
	releases     []func()
	inPlace      bool

	device   *engine.Device
	scratch  *scratch
	failures []engine.Failure
	flagged  int
}

// span is a range of items or of right-hand sides.
type span struct{ first, count int }

// Run runs the kernel on the items from 0 to count−1. Each argument is a number or an *engine.Array. Of the call it
// uses the device, the stream, the status and the option Reproducible, and sets RanOn as engine.Run does.
func (k *Kernel) Run(ctx context.Context, c *engine.Call, count int, args map[string]any) error {
	if err := engine.CheckContext(ctx); err != nil {
		return err
	}
	r := &run{Kernel: k, call: c, count: count, batches: map[*port]*engine.Array{}}
	defer func() {
		for _, release := range r.releases {
			release()
		}
	}()
	if err := r.bind(args); err != nil {
		return err
	}
	if err := r.place(); err != nil {
		return err
	}
	r.scratch = k.takeScratch(r.device)
	defer k.idle.Put(r.scratch)
	items, sides := r.tileSize()
	if err := eachSpan(count, items, func(s span) error { return r.runItems(ctx, s, sides) }); err != nil {
		return err
	}
	if c.RanOn = r.device; r.flagged == 0 || c.Stream != nil {
		return nil
	}
	return &engine.BatchError{Failures: r.failures, Flagged: r.flagged, Total: count}
}

// eachSpan covers a range with spans of the given size. An empty range has one too, which reductions need.
func eachSpan(count, size int, f func(span) error) error {
	for first := 0; first == 0 || first < count; first += size {
		if err := f(span{first, min(size, count-first)}); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) tileSize() (items, sides int) {
	g := r.graph
	if g.sides == nil && !g.reduces() && !slices.ContainsFunc(slices.Collect(maps.Keys(r.batches)), r.isStaged) {
		return max(r.count, 1), 1
	}
	sides = max(min(r.sides, r.maxTile, tileBytes/max(g.bytes(true), 1)), 1)
	if sides < r.sides {
		return 1, sides
	}
	return max(min(r.maxTile/sides, tileBytes/(g.bytes(false)+sides*g.bytes(true))), 1), sides
}

func (r *run) isBroadcast(p *port) bool {
	return p.role == input && r.batches[p].Shape().Count != r.matrices(p)
}

// isStaged reports whether the kernel works on scratch memory in place of a port's batch.
func (r *run) isStaged(p *port) bool {
	a, least := r.batches[p], tile.Packed
	if p.role == input && p.perSide {
		least = tile.Dense
	}
	return p.isReduced() || (a.GPU() != nil) != r.device.IsGPU() || tile.StorageOf(a.Layout().Canonical()).Packing < least
}

// runItems does all the work for some items.
func (r *run) runItems(ctx context.Context, items span, sidesAtOnce int) error {
	// Each item is listed with its own failure, or else with that of its first right-hand side that has one.
	type blame struct {
		engine.Failure
		side int
	}
	failures := map[int]blame{}
	note := func(f engine.Failure, item, side int) {
		if earlier, ok := failures[item]; !ok || side < earlier.side {
			f.Index = items.first + item
			failures[item] = blame{f, side}
		}
	}
	err := r.runStage(ctx, false, items, span{0, 1}, func(f engine.Failure) { note(f, f.Index, -1) })
	if err == nil && r.graph.sides != nil {
		err = eachSpan(r.sides, sidesAtOnce, func(sides span) error {
			return r.runStage(ctx, true, items, sides, func(f engine.Failure) { note(f, f.Index/sides.count, sides.first+f.Index%sides.count) })
		})
	}
	if err != nil {
		return err
	}
	r.flagged += len(failures)
	for _, item := range slices.Sorted(maps.Keys(failures)) {
		if len(r.failures) < engine.MaxListed || !r.graph.reduces() {
			r.failures = append(r.failures, failures[item].Failure)
		}
	}
	if r.call.Status == nil || r.kernelWritesStatus() {
		return nil
	}
	codes := make([]int32, items.count)
	for item, f := range failures {
		codes[item] = int32(f.Code)
	}
	from, err := engine.FromBytes(array.I32, engine.Bytes(codes), 0, array.RowMajor(statusPort.shape(items.count)))
	if err != nil {
		return err
	}
	return r.deliver(ctx, statusPort, items, from)
}

func (r *run) kernelWritesStatus() bool {
	return r.call.Status != nil && r.call.Status.GPU() != nil && r.graph.sides == nil
}

func (p *port) shape(count int) array.Shape {
	return array.Shape{Count: count, Rows: p.rows, Cols: p.cols}
}

// part returns some matrices of a port's batch.
func (r *run) part(p *port, s span) (*engine.Array, error) {
	return r.batches[p].Slice(s.first, s.first+s.count)
}

// deliver copies to some matrices of a port's batch.
func (r *run) deliver(ctx context.Context, p *port, s span, from *engine.Array) error {
	to, err := r.part(p, s)
	if err != nil {
		return err
	}
	return engine.Copy(ctx, to, from)
}
