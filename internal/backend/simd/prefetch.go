package simd

import "slices"

// A block reads all its input in one burst, from as many places as it has lanes, then computes, then
// writes in another burst. Hardware prefetchers do not follow that, so the code itself asks for a
// later block's memory, evenly while it computes.

const (
	lineBytes = 64
	// leastAhead is how far on the prefetched block must be, for memory to answer in time.
	leastAhead = 1 << 10
	// largestStream bounds the blocks worth prefetching: larger ones would push private memory
	// out of the cache, and take long enough to compute that loading them hardly counts.
	largestStream = 256 << 10
)

// stream is the memory of a later block in one buffer, taking its items to be adjacent.
type stream struct {
	cursor vreg // at first, its address
	bytes  int
}

type prefetcher struct {
	*function
	stream
	out  []inst
	rate float64 // bytes for each instruction that is run
}

// prefetch spreads the prefetches of each stream over the loop of blocks.
func prefetch(f *function) {
	for _, s := range f.streams {
		start := 1 + slices.IndexFunc(f.code, func(in inst) bool { return in.dst == s.cursor })
		end := f.regions[0].end
		p := prefetcher{function: f, stream: s, rate: float64(s.bytes) / f.work(start, end)}
		p.out = append(make([]inst, 0, len(f.code)+len(f.code)/8), f.code[:start]...)
		p.spread(start, end)
		f.setCode(append(p.out, f.code[end:]...))
	}
}

// work estimates how many instructions are run between two positions of one region.
func (f *function) work(start, end int) float64 {
	work := 0.0
	for pos := start; pos < end; pos++ {
		if work++; f.code[pos].op == enter {
			r := f.regions[f.code[pos].imm]
			if pos = r.end; !r.rare {
				work += max(r.turns, 1) * f.work(r.start+1, r.end)
			}
		}
	}
	return work
}

// isWorthEntering reports whether a loop should prefetch in every turn: if a turn's share is a line, or if
// it is a good part of one and the whole loop's share would be too long a burst.
func (p *prefetcher) isWorthEntering(r *region) bool {
	const longBurst = 8 * lineBytes
	turn := p.rate * p.work(r.start+1, r.end)
	return r.turns >= 1 && (turn >= lineBytes || turn >= lineBytes/4 && turn*r.turns > longBurst)
}

// spread copies the code between two positions of one region, adding its share of prefetches.
func (p *prefetcher) spread(start, end int) {
	due, done := 0.0, 0 // bytes past the cursor
	fetchBelow := func(limit float64) {
		for ; float64(done) < limit; done += lineBytes {
			p.out = append(p.out, inst{op: PrefetchLine, src: [3]vreg{none, memory}, at: address{base: p.cursor}.plus(done)})
		}
	}
	advance := func() {
		p.out = append(p.out, inst{op: Lea, dst: p.cursor, src: [3]vreg{none, memory}, at: address{base: p.cursor}.plus(int(due))})
		due, done = 0, 0
	}
	for pos := start; pos < end; pos++ {
		in, next := &p.code[pos], pos+1
		if in.op == enter {
			r := p.regions[in.imm]
			if next = r.end + 1; p.isWorthEntering(r) {
				advance()
				p.out = append(p.out, *in)
				p.spread(r.start+1, r.end)
				p.out, pos = append(p.out, p.code[r.end]), r.end
				continue
			}
		}
		due += p.rate * p.work(pos, next)
		fetchBelow(due - 1) // not for a rounding error
		p.out, pos = append(p.out, p.code[pos:next]...), next-1
	}
	advance()
}
