package engine

import (
	"context"

	"github.com/manymat/manymat/internal/array"
)

// A group that takes several launches cannot follow lists. It is gathered into ordinary batches, a piece at a time.

// runLarge runs the large groups to their end.
func (m *mixed) runLarge(ctx context.Context) error {
	for _, s := range m.large {
		if err := s.runGathered(ctx); err != nil {
			return err
		}
	}
	return nil
}

// overwrites returns the input whose copy also serves as operand i, or -1. The first output works in place if it can.
func (s *selection) overwrites(i int) int {
	for k := s.inputs - 1; k >= 0 && i == s.inputs; k-- {
		in, out := &s.views[k], &s.views[i]
		if s.op.Operand(k).Form == s.op.Operand(i).Form && s.isListed(k) && in.GPU() == out.GPU() && stagedLayout(in.layout) == stagedLayout(out.layout) {
			return k
		}
	}
	return -1
}

// pieceSize returns the most matrices of a piece. A single one needs no copy.
func (s *selection) pieceSize() int {
	const perThread = 4
	bytes := 1
	for i := range s.views {
		if s.isListed(i) && s.overwrites(i) < 0 {
			bytes += s.views[i].matrixBytes()
		}
	}
	size := min(perThread*s.device.maxThreads(), maxWorkBytes/bytes)
	if s.device.IsGPU() {
		size = s.device.gpu.workLimit() / bytes
	}
	return ceilDiv(s.count, ceilDiv(s.count, max(size, 1)))
}

// gatheredBytes returns the memory that a piece takes on a GPU, or on the host if that is nil.
func (s *selection) gatheredBytes(gpu *Device) (bytes int) {
	size := s.pieceSize()
	for i := range s.views {
		if a := s.views[i].matrices(0, size); size > 1 && s.isListed(i) && s.overwrites(i) < 0 && a.GPU() == gpu {
			bytes += ScratchBytes(a.dtype, a.Shape())
		}
	}
	return bytes
}

// runGathered runs the group to its end.
func (s *selection) runGathered(ctx context.Context) error {
	return (*Stream)(nil).WithScratch(s.gatheredBytes(nil), func(onHost Scratch) error {
		if !s.device.IsGPU() {
			return s.runPieces(ctx, nil, Scratch{}, onHost)
		}
		return s.device.gpu.onLane(func(l *lane) error {
			if err := l.reserve(&l.scratch, s.gatheredBytes(s.device), false); err != nil {
				return err
			}
			onGPU := Scratch{mem: &memory{gpu: s.device, addr: l.scratch.addr, size: l.scratch.size}}
			return s.runPieces(ctx, l, onGPU, onHost)
		})
	})
}

// runPieces runs or enqueues the group. The lane is for the copies on a GPU.
func (s *selection) runPieces(ctx context.Context, l *lane, onGPU, onHost Scratch) error {
	for first, size := 0, s.pieceSize(); first < s.count; first += size {
		count := min(size, s.count-first)
		if err := s.runPiece(ctx, l, onGPU, onHost, first, count); err != nil {
			return err
		}
		if s.stream != nil {
			s.stream.matrices += int64(count)
		}
	}
	return nil
}

func (s *selection) runPiece(ctx context.Context, l *lane, onGPU, onHost Scratch, first, count int) error {
	piece := newJob()
	defer piece.recycle()
	piece.task = s.task
	piece.selection, piece.count = nil, count
	for i := range piece.views {
		switch a := &piece.views[i]; {
		case !s.isListed(i):
			a.layout.Count = count
		case count == 1:
			*a = a.matrices(int(s.list(i)[first]), 1)
			a.layout = a.layout.Canonical()
		case s.overwrites(i) >= 0:
			*a = piece.views[s.overwrites(i)]
		default:
			scratch := &onHost
			if a.layout.Count = count; a.GPU() != nil {
				scratch = &onGPU
			}
			layout := stagedLayout(a.layout)
			*a = *scratch.New(a.dtype, a.Shape())
			a.layout = layout
		}
	}
	// exchange gathers the inputs from one operand up to another, and scatters the outputs.
	exchange := func(from, to int) (err error) {
		for i := from; i < to && err == nil && count > 1; i++ {
			if s.isListed(i) && !piece.views[i].layout.IsEmpty() {
				err = s.exchange(ctx, l, i, piece.views[i], first)
			}
		}
		if err == nil && l != nil && s.stream == nil {
			err = l.gpu.driver.Synchronize(l.stream)
		}
		return err
	}
	if err := exchange(0, s.inputs); err != nil {
		return err
	}
	if err := piece.run(ctx); err != nil {
		return err
	}
	for _, f := range piece.failures {
		f.Index += first
		s.failures = append(s.failures, f)
	}
	return exchange(s.inputs, len(s.views))
}

// exchange copies between operand i, from matrix first on, and a gapless batch: to it for an input, and otherwise from it.
func (s *selection) exchange(ctx context.Context, l *lane, i int, gapless Array, first int) error {
	spread, gather := s.views[i], i < s.inputs
	if spread.GPU() == nil {
		list := s.list(i)[first:]
		inParallel(gapless.layout.Count, gapless.matrixBytes(), func(first, count int) {
			if part := gapless.matrices(first, count); gather {
				array.Gather(part.dtype, part.host(), spread.host(), list[first:])
			} else {
				array.Scatter(part.dtype, spread.host(), part.host(), list[first:])
			}
		})
		return nil
	}
	return s.exchangeOnGPU(ctx, l, i, gapless, first)
}
