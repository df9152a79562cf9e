package simd

import (
	"math"
	"slices"
)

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
	out []inst
}

// prefetch spreads the prefetches of each stream over the loop of blocks.
func prefetch(f *function) {
	for _, s := range f.streams {
		start := 1 + slices.IndexFunc(f.code, func(in inst) bool { return in.dst == s.cursor })
		end := f.regions[0].end
		p := prefetcher{function: f, stream: s}
		p.out = append(make([]inst, 0, len(f.code)+len(f.code)/8), f.code[:start]...)
		p.spread(start, end, float64(s.bytes))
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

// isWorthEntering reports whether a loop should prefetch in every turn, at the given bytes for each instruction: if a
// turn's share is a line, or if it is a good part of one and the whole loop's share would be too long a burst.
func (f *function) isWorthEntering(r *region, rate float64) bool {
	const longBurst = 8 * lineBytes
	turn := rate * f.work(r.start+1, r.end)
	return r.turns >= 1 && (turn >= lineBytes || turn >= lineBytes/4 && turn*r.turns > longBurst)
}

// passage is a loop that is worth entering, or else the code between two such.
type passage struct {
	start, end int
	loop       *region
	work       float64
}

// passages cuts up the code between two positions of one region, which is to prefetch the given bytes. A passage
// that would have only a small part of a line to fetch counts as no work.
func (f *function) passages(start, end int, bytes float64) (all []passage) {
	rate := bytes / f.work(start, end)
	add := func(next int, loop *region) {
		all, start = append(all, passage{start, next, loop, f.work(start, next)}), next
	}
	for pos := start; pos < end; pos++ {
		if f.code[pos].op == enter {
			r := f.regions[f.code[pos].imm]
			if pos = r.end; f.isWorthEntering(r, rate) {
				add(r.start, nil)
				add(r.end+1, r)
			}
		}
	}
	add(end, nil)
	for i := range all {
		if len(all) > 1 && all[i].loop == nil && rate*all[i].work < lineBytes {
			all[i].work = 0
		}
	}
	return all
}

// spread copies the code between two positions of one region, adding prefetches for the given bytes.
func (p *prefetcher) spread(start, end int, bytes float64) {
	passages, work := p.passages(start, end, bytes), 0.0
	for _, s := range passages {
		work += s.work
	}
	for _, s := range passages {
		switch share := bytes * s.work / work; {
		case s.loop != nil:
			p.out = append(p.out, p.code[s.loop.start])
			p.spread(s.loop.start+1, s.loop.end, share/s.loop.turns)
			p.out = append(p.out, p.code[s.loop.end])
		case share > 0:
			p.intersperse(s, share)
		default:
			p.out = append(p.out, p.code[s.start:s.end]...)
		}
	}
}

// intersperse copies a passage with prefetches between its instructions and its regions, and moves the cursor on.
func (p *prefetcher) intersperse(s passage, bytes float64) {
	due, done := 0.0, 0 // bytes past the cursor
	for pos := s.start; pos < s.end; {
		next := pos + 1
		if p.code[pos].op == enter {
			next = p.regions[p.code[pos].imm].end + 1
		}
		due += bytes * p.work(pos, next) / s.work
		for ; float64(done) < due-1; done += lineBytes { // not for a rounding error
			p.out = append(p.out, inst{op: PrefetchLine, src: [3]vreg{none, memory}, at: address{base: p.cursor}.plus(done)})
		}
		p.out, pos = append(p.out, p.code[pos:next]...), next
	}
	p.out = append(p.out, inst{op: Lea, dst: p.cursor, src: [3]vreg{none, memory}, at: address{base: p.cursor}.plus(int(math.Round(bytes)))})
}
