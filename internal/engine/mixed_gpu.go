package engine

import (
	"cmp"
	"context"
	"slices"
)

// mixedLanes is how many groups a GPU works on at once, since one alone may be too small to fill it.
const mixedLanes = 4

// runOnGPU runs all groups. The large ones go one after another, which bounds their memory.
func (m *mixed) runOnGPU(ctx context.Context) error {
	j, lanes := m.job, mixedLanes
	if slices.ContainsFunc(j.views[:j.operands], func(a Array) bool { return a.GPU() == nil }) {
		lanes = 1 // A pipeline has lanes of its own.
	}
	const largeTask, mergedTask, firstSmall = 0, 1, 2
	return deal(ctx, firstSmall+len(m.small), lanes, func(task int) error {
		switch task {
		case largeTask:
			return m.runLarge(ctx)
		case mergedTask:
			return m.runMerged()
		}
		s := m.small[task-firstSmall]
		_, err := s.runOnGPU(ctx, s.kernel)
		return err
	})
}

// enqueueMixed is enqueue for a GPU's stream and a mixed job. The tags of its matrices follow the lists.
func (s *Stream) enqueueMixed(ctx context.Context, j *job) error {
	return j.split(ctx, func(m *mixed) error {
		bytes := 0
		for _, g := range m.large {
			bytes = max(bytes, g.gatheredBytes(s.device))
		}
		if bytes == 0 {
			return m.enqueue(ctx, s, Scratch{})
		}
		return s.lend(&s.gathered, bytes, func(scratch Scratch) error { return m.enqueue(ctx, s, scratch) })
	})
}

func (m *mixed) enqueue(ctx context.Context, s *Stream, scratch Scratch) error {
	j := m.job
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := cmp.Or(s.Check(), s.checkRoom(j.count)); err != nil {
		return err
	}
	s.holdAll(j)
	if !s.forgetful { // Whoever borrows a stream keeps the orders too.
		for _, list := range m.onGPU {
			if list != nil {
				s.hold(list)
			}
		}
		s.mixed[s.calls] = j.orders
	}
	defer func() {
		m.collect()
		s.note(j.op, j.count, j.failures)
	}()

	m.inner = Stream{device: s.device, forgetful: true, lane: s.lane, arrays: s.arrays, kernels: s.kernels}
	for _, g := range m.large {
		g.stream, m.inner.matrices = &m.inner, s.matrices+int64(g.group.first)
		if err := g.runPieces(ctx, s.lane, scratch, Scratch{}); err != nil {
			return err
		}
	}
	for _, g := range m.small {
		m.inner.matrices = s.matrices + int64(g.group.first)
		if err := m.inner.launch(g.kernel, g.op, g.count, g.aimed); err != nil {
			return err
		}
	}
	if len(m.merged) == 0 {
		return nil
	}
	s.kernels[m.kernel] = true
	return m.launchMerged(s.lane, s.matrices)
}
