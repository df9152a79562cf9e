package engine

import (
	"context"
	"math"
	"slices"

	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/status"
)

// A CPU takes each group in chunks, like an ordinary batch, and its kernel prefetches the matrices that come next in the
// list. That is too slow for tiny matrices, which share their lines of the cache with neighbours of other orders. So
// their batch is swept: all groups take their share of one window of it, while they prefetch the next in sequence.
const (
	// sweptBytes bounds the mean size of the first input's matrices, or places, in a batch that is swept.
	sweptBytes = 1 << 10
	// sweepBytes is the size of a window, in all operands together.
	sweepBytes = 256 << 10
	// mostWindows is how many a thread takes at a time. Nothing prefetches the first.
	mostWindows = 32
)

func (t *task) isWorthSweeping() bool {
	a := &t.views[0]
	return a.layout.Batch > 0 && t.orders.totals[t.power(0)]*a.BatchBytes() <= sweptBytes*t.count
}

// fetch returns the bytes to prefetch for each matrix of operand i.
func (s *selection) fetch(i int) uint16 {
	const most = math.MaxUint16 / 2 // A pair of vectors doubles it.
	a := s.views[i].matrices(0, 1)
	low, high := a.layout.Span()
	bytes := high * a.dtype.Size()
	switch {
	case s.parent.sweeps && s.powers[i] == 0:
		bytes = a.BatchBytes()
	case high > 3*a.layout.Len(): // Mostly gaps.
		return 0
	}
	if low < 0 || bytes < 0 || bytes > most {
		return 0
	}
	return uint16(bytes)
}

// A stretch is the matrices of a group from first up to end.
type stretch struct {
	*selection
	first, end int
}

// runOnCPU runs the small groups.
func (m *mixed) runOnCPU(ctx context.Context) error {
	var (
		chunks           []stretch
		seconds, windows float64
	)
	d := m.job.device
	for _, s := range m.small {
		each, count, first := s.coreTime(d), float64(s.count), 0
		s.spread.chunk, _ = d.share(s.kernel, s.count, each)
		if seconds += each * count; m.sweeps { // The windows take only whole vectors.
			_, bytes := s.flopsAndBytes()
			windows, first = windows+count*max(bytes/sweepBytes, each/chunkTime), s.count-s.count%s.kernel.Wave
		}
		for ; first < s.count; first += s.spread.chunk {
			chunks = append(chunks, stretch{s, first, min(first+s.spread.chunk, s.count)})
		}
	}
	threads, count := min(max(int(seconds/threadTime), 1), d.maxThreads()), int(math.Ceil(windows))
	width, share := ceilDiv(m.job.orders.totals[m.job.power(0)], max(count, 1)), min(max(count/(chunksPerThread*threads), 1), mostWindows)
	sweeps := ceilDiv(count, share)
	return deal(ctx, sweeps+len(chunks), threads, func(task int) error {
		if task < sweeps {
			return m.sweep(task*share*width, width, share)
		}
		return chunks[task-sweeps].run(new([statusSlot]int64))
	})
}

// sweep runs count windows. Their start and their width are in the units of the first input's list. A vector of
// matrices belongs to the window of its last.
func (m *mixed) sweep(start, width, count int) error {
	shares := make([]stretch, len(m.small))
	for g, s := range m.small {
		before, _ := slices.BinarySearch(s.list(0)[:s.count], int64(start))
		shares[g] = stretch{selection: s, end: before - before%s.kernel.Wave}
	}
	for window := range count {
		var next [statusSlot]int64
		for g := range shares {
			shares[g].advance(int64(start+(window+1)*width), &next)
		}
		for _, s := range shares {
			if err := s.run(&next); err != nil {
				return err
			}
		}
	}
	return nil
}

// advance moves on to the window that ends at limit. It raises next to the last matrix that it takes of each operand.
func (s *stretch) advance(limit int64, next *[statusSlot]int64) {
	list, wave := s.list(0)[:s.count], s.kernel.Wave
	for s.first = s.end; s.end+wave <= len(list) && list[s.end+wave-1] < limit; {
		s.end += wave
	}
	for i := 0; i < s.operands && s.end > s.first; i++ {
		if s.isListed(i) {
			next[i] = max(next[i], s.list(i)[s.end-1]*int64(s.views[i].BatchBytes()))
		}
	}
}

// run runs the stretch. If it sweeps, it does so from the bytes of each operand in next, and moves those on.
func (s stretch) run(next *[statusSlot]int64) error {
	if s.first == s.end {
		return nil
	}
	w := workers.Get().(*worker)
	w.args = s.args
	w.attachMarks()
	for first := s.first; first < s.end; first += s.spread.chunk {
		count := min(s.spread.chunk, s.end-first)
		for i := range s.operands {
			if w.memory[i], w.args.Buffers[i].Addr = s.views[i].mem.host, uint64(s.views[i].start); s.isListed(i) {
				list := s.listBuffer(i)
				w.memory[list], w.args.Buffers[list] = Bytes(s.list(i)[first:]), ir.Buffer{Stride: entryBytes}
				w.args.Params[ir.SweepParam+i] = next[i]
				next[i] += int64(count) * int64(s.kernel.Spec.Listings[i].Fetch)
			}
		}
		if err := w.run(s.kernel, count, &s.spread.mu, func(i int, word status.Word) {
			s.failures = append(s.failures, newFailure(s.op, first+i, word))
		}); err != nil {
			return err // The worker may hold marks, so it is dropped.
		}
	}
	clear(w.memory[:])
	workers.Put(w)
	return nil
}
