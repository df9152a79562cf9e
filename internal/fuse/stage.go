package fuse

import (
	"context"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/tile"
)

// stage is the launch of one stage on one tile. The first stage has one side.
type stage struct {
	*run
	variant      variant
	items, sides span
	launch       engine.Launch
}

func (r *run) runStage(ctx context.Context, perSide bool, items, sides span, visit func(engine.Failure)) error {
	s := stage{run: r, items: items, sides: sides}
	s.variant = variant{perSide: perSide, reproducible: r.call.Options.Has(op.Reproducible), inPlace: r.inPlace && !perSide}
	l := &s.launch
	l.Count, l.Params, l.Work = items.count*sides.count, r.params, r.work(perSide)
	if perSide {
		s.variant.longRows = r.device.IsGPU() && r.sides >= tile.LongRow
		l.Width, l.Params[firstItemParam], l.Params[firstSideParam] = sides.count, int64(items.first), int64(sides.first)
		tile.SetWidth(&l.Params, max(sides.count, 1))
	} else {
		l.Params[tile.OriginParam] = int64(items.first)
	}
	if err := s.attachTable(); err != nil {
		return err
	}
	var ports []*port
	for _, p := range r.graph.ports {
		if p.perSide == perSide {
			ports = append(ports, p)
		}
	}
	if r.kernelWritesStatus() {
		ports = append(ports, statusPort)
	}
	for _, p := range ports {
		if err := s.attach(ctx, p); err != nil {
			return err
		}
	}

	l.Program = r.program(s.variant)
	if r.call.Stream != nil {
		return r.call.Stream.Launch(ctx, l, visit)
	}
	err := r.device.Launch(ctx, l, visit)
	for _, p := range ports {
		switch written := l.Buffers[p.buffer].Array; {
		case err != nil:
		case p.isReduced():
			err = s.reduce(ctx, p, written)
		case p.role == stored && r.isStaged(p):
			err = r.deliver(ctx, p, s.span(p), written)
		}
	}
	return err
}

func (s *stage) attachTable() error {
	g := s.graph
	if g.sides == nil {
		return nil
	}
	table, err := s.scratch.get(g.sides, g.real, array.Shape{Count: s.items.count, Rows: g.sides.reals, Cols: 1})
	if s.launch.Buffers[tableBuffer].Array = table; !s.variant.perSide {
		s.launch.Buffers[tableBuffer].Stride = g.sides.reals * g.real.Size()
	}
	return err
}

// span returns the matrices of a port that the launch reads or writes.
func (s *stage) span(p *port) span {
	switch {
	case s.isBroadcast(p):
		return span{0, 1}
	case !p.perSide:
		return s.items
	case p.role == input:
		return s.sides
	}
	return span{s.items.first*s.run.sides + s.sides.first, s.launch.Count}
}

// attach gives the launch a port's batch, or scratch memory in its place.
func (s *stage) attach(ctx context.Context, p *port) (err error) {
	var a *engine.Array
	if !p.isReduced() {
		if a, err = s.part(p, s.span(p)); err != nil {
			return err
		}
	}
	if batch := a; s.isStaged(p) {
		if a, err = s.scratch.get(p, p.dtype, p.shape(s.span(p).count)); err == nil && p.role == input {
			err = engine.Copy(ctx, a, batch)
		}
		if err != nil {
			return err
		}
	}
	layout, broadcast := a.Layout().Canonical(), s.isBroadcast(p)
	s.variant.buffers[p.buffer] = access{tile.StorageOf(layout), broadcast}
	if s.launch.Buffers[p.buffer].Array = a; !broadcast && (p.role != input || !p.perSide) {
		s.launch.Buffers[p.buffer].Stride = layout.Batch * p.dtype.Size()
	}
	return nil
}

// reduce folds what the launch has written for a port, and delivers the results that are then complete.
func (s *stage) reduce(ctx context.Context, p *port, written *engine.Array) (err error) {
	allSides := s.sides.first+s.sides.count >= s.run.sides || !p.perSide
	allItems := s.items.first+s.items.count == s.count
	f := folding{reduction: p.reduction, source: written, lines: 1, entries: s.launch.Count, reals: p.reals()}
	// The results that this tile adds to, and those whose states must be kept meanwhile.
	results, kept, complete := span{0, 1}, span{0, 1}, allItems && allSides
	switch f.resume = s.items.first > 0 || s.sides.first > 0; p.role {
	case reducedPerItem:
		f.lines, f.entries, f.resume = s.items.count, s.sides.count, s.sides.first > 0
		results, kept, complete = s.items, s.items, allSides
	case reducedPerSide:
		f.entries, f.reals, f.resume = s.items.count, s.sides.count*p.reals(), s.items.first > 0
		results, kept, complete = s.sides, span{0, s.run.sides}, allItems
	}
	if results.count == 0 {
		return nil
	}

	type purpose struct {
		*port
		states bool
	}
	if f.states, err = s.scratch.get(purpose{p, true}, p.dtype.Complex(), array.Shape{Count: kept.count, Rows: p.reals(), Cols: 1}); err != nil {
		return err
	}
	if f.states, err = f.states.Slice(results.first-kept.first, results.first-kept.first+results.count); err != nil {
		return err
	}
	if f.values, err = s.scratch.get(purpose{p, false}, p.dtype, p.shape(results.count)); err != nil {
		return err
	}
	if err = s.fold(ctx, f); err != nil || !complete {
		return err
	}
	return s.deliver(ctx, p, results, f.values)
}
