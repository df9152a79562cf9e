package fuse

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/tile"
)

// This file checks the arguments of a run, and chooses its device.

// maxPairs bounds the items of a run, times their right-hand sides.
const maxPairs = math.MaxInt >> 1

// bind checks and holds the arguments.
func (r *run) bind(args map[string]any) error {
	g := r.graph
	for _, name := range slices.Sorted(maps.Keys(args)) {
		if g.siteOf(name) == "" {
			return fmt.Errorf("the kernel has no batch or parameter named %q", name)
		}
	}
	for i, p := range g.params {
		bits, err := g.bitsOf(p, args[p.name])
		if err != nil {
			return fmt.Errorf("%s: parameter %q %w", p.site, p.name, err)
		}
		r.params[firstUserParam+i] = bits
	}
	if r.count < 0 || r.count > maxPairs {
		return engine.Errorf(engine.ErrShape, "the number of items must be from 0 to %d, not %d", maxPairs, r.count)
	}
	if s := g.sides; s != nil {
		sides := s.count.known(&r.params)
		if sides < 0 || sides > int64(maxPairs/max(r.count, 1)) {
			return engine.Errorf(engine.ErrShape, "%s: %d items cannot have %d right-hand sides each", s.site, r.count, sides)
		}
		r.sides = int(sides)
	}
	for _, p := range g.ports {
		if err := r.take(p, args[p.name]); err != nil {
			return fmt.Errorf("%s: batch %q %w", p.site, p.name, err)
		}
	}
	if r.call.Status != nil {
		if err := r.take(statusPort, r.call.Status); err != nil {
			return fmt.Errorf("the status %w", err)
		}
	}
	return nil
}

var (
	statusPort = &port{name: "status", dtype: array.I32, rows: 1, cols: 1, role: stored, buffer: tile.StatusBuffer}
	errMissing = errors.New("is missing from the arguments")
)

func (g *Graph) bitsOf(p param, arg any) (int64, error) {
	var whole int64
	var x float64
	switch arg := arg.(type) {
	case nil:
		return 0, errMissing
	case int:
		whole, x = int64(arg), float64(arg)
	case int64:
		whole, x = arg, float64(arg)
	case uint64:
		whole, x = int64(arg), float64(arg)
	case float32:
		return g.bitsOf(p, float64(arg))
	case float64:
		if x = arg; p.integer {
			return 0, engine.Errorf(engine.ErrType, "must be an int, an int64 or a uint64, not the floating-point number %v", arg)
		}
	default:
		return 0, engine.Errorf(engine.ErrType, "must be a number of type int, int64, uint64, float32 or float64")
	}
	switch {
	case p.integer:
		return whole, nil
	case g.overflows(x):
		return 0, engine.Errorf(engine.ErrType, "is %v, which is too large for %v", x, g.real)
	case g.real == array.F32:
		return int64(math.Float32bits(float32(x))), nil
	}
	return int64(math.Float64bits(x)), nil
}

// matrices returns how many a port's batch has, unless it is broadcast.
func (r *run) matrices(p *port) int {
	switch {
	case p.role == reducedToOne:
		return 1
	case p.role == reducedPerItem || !p.perSide:
		return r.count
	case p.role == stored:
		return r.count * r.sides
	}
	return r.sides
}

func (r *run) take(p *port, arg any) error {
	a, isBatch := arg.(*engine.Array)
	if arg == nil {
		return errMissing
	} else if !isBatch {
		return engine.Errorf(engine.ErrType, "must be a *manymat.Batch, not %T", arg)
	}
	release, err := a.Hold()
	if err != nil {
		return fmt.Errorf("cannot be used: %w", err)
	}
	r.releases = append(r.releases, release)
	got, want := a.Shape(), array.Shape{Count: r.matrices(p), Rows: p.rows, Cols: p.cols}
	if p.role == input && got.Count == 1 {
		got.Count = want.Count
	}
	switch {
	case a.DType() != p.dtype:
		return engine.Errorf(engine.ErrType, "has type %v, but must have %v", a.DType(), p.dtype)
	case got != want:
		return engine.Errorf(engine.ErrShape, "has shape %v, but must have %v", a.Shape(), want)
	case p.role != input && a.Layout().OverlapsItself():
		return engine.Errorf(engine.ErrOverlap, "overlaps itself: its shape is %v", a.Layout())
	}
	for _, other := range r.graph.ports {
		b, taken := r.batches[other]
		if !taken || p.role == input && other.role == input {
			continue
		}
		overlap, same := a.Overlaps(b)
		// Only an item's own matrix can be replaced, and only once all that reads it is done.
		replaces := min(p.role, other.role) == input && max(p.role, other.role) == stored && !p.perSide && !other.perSide
		if overlap && (!same || !replaces) {
			return engine.Errorf(engine.ErrOverlap, "overlaps %q: only what an item stores may replace an input, "+
				"and must be the same elements with the same strides", other.name)
		}
		r.inPlace = r.inPlace || overlap
	}
	r.batches[p] = a
	return nil
}

// place sets the device.
func (r *run) place() (err error) {
	d, stream := r.call.Device, r.call.Stream
	if stream != nil {
		d = stream.Device()
	}
	ports := append(slices.Clone(r.graph.ports), statusPort)
	total := engine.Work{Real: r.graph.real}
	for _, p := range ports {
		a, given := r.batches[p]
		if !given {
			continue
		}
		total.Bytes += float64(a.Shape().Len() * p.dtype.Size())
		if holder := a.GPU(); holder != nil && d.IsAuto() {
			d = holder
		} else if holder != nil && holder != d {
			return engine.Errorf(engine.ErrDevice, "mixed devices: %q is on %v, but the kernel runs on %v", p.name, holder, d)
		}
	}
	total.Flops = float64(r.count) * (r.work(false).Flops + float64(r.sides)*r.work(true).Flops)
	if r.device, err = d.Choose(total); err != nil || stream == nil {
		return err
	}
	if r.graph.sides != nil || r.graph.reduces() {
		return engine.Errorf(engine.ErrOption, "a kernel that reduces, or generates right-hand sides, cannot run on a stream")
	}
	for _, p := range ports {
		if _, given := r.batches[p]; given && r.isStaged(p) {
			return engine.Errorf(engine.ErrDevice, "a stream of %v needs %q in that device's memory, with no gaps within a matrix", d, p.name)
		}
	}
	return nil
}

func (g *Graph) reduces() bool { return slices.ContainsFunc(g.ports, (*port).isReduced) }

// work estimates what an item of one stage takes.
func (r *run) work(perSide bool) engine.Work { return r.graph.work(perSide, &r.params) }

func (g *Graph) work(perSide bool, params *numbers) engine.Work {
	w := engine.Work{Real: g.real, Bytes: float64(g.bytes(perSide))}
	for _, n := range g.nodes {
		if n.block.perSide == perSide {
			flops := float64(max(n.size(), 1) * max(n.work, 1))
			for b := n.block; b != nil; b = b.parent {
				if b.turns != nil {
					flops *= b.turns(params)
				}
			}
			w.Flops += flops
		}
	}
	return w
}

// bytes returns the memory that an item of one stage reads and writes.
func (g *Graph) bytes(perSide bool) (bytes int) {
	if g.sides != nil && !perSide {
		bytes = g.sides.reals * g.real.Size()
	}
	for _, p := range g.ports {
		if p.perSide == perSide {
			bytes += p.bytes()
		}
	}
	return bytes
}
