package simd

import (
	"math/bits"
	"slices"
)

// bitset is a set of virtual registers.
type bitset []uint64

func (s bitset) has(v vreg) bool { return s[v>>6]>>(v&63)&1 != 0 }

func (s bitset) flip(v vreg) { s[v>>6] ^= 1 << (v & 63) }

// liveness is the state of a backward walk over a function.
type liveness struct {
	*function
	live    bitset
	count   [classes]int // of live
	peak    [classes]int // of count, since the end of the current region, outside rare ones
	flags   bool         // whether the flags are live
	changed bool         // whether a loop was found to need more than the walk assumed
}

// findLive marks the last reads of values, fills in the regions' sets and growths, and removes
// instructions whose results are never needed.
func findLive(f *function) {
	words := (len(f.virtuals) + 63) / 64
	space := make(bitset, 3*words*len(f.regions))
	for _, r := range f.regions {
		r.inside, r.staying, r.after, space = space[:words], space[words:2*words], space[2*words:3*words], space[3*words:]
	}
	dead := make([]bool, len(f.code))
	for again := true; again; {
		l := liveness{function: f, live: make(bitset, words)}
		l.walk(dead)
		again = l.changed
	}
	for pos := range f.code {
		if dead[pos] {
			f.code[pos] = inst{}
		}
	}
}

func (l *liveness) walk(dead []bool) {
	var outerPeaks [][classes]int
	for pos := len(l.code) - 1; pos >= 0; pos-- {
		in := &l.code[pos]
		if !in.isMarker() {
			dead[pos] = !l.instruction(in)
			continue
		}
		switch r := l.regions[in.imm]; in.op {
		case leave:
			copy(r.after, l.live)
			if r.isEndless() {
				clear(l.live)
				l.count = [classes]int{}
			}
			if r.isLoop() {
				l.include(r.inside)
			}
			outerPeaks, l.peak = append(outerPeaks, l.peak), l.count
			l.flags = r.again < Always
		case exit:
			copy(r.staying, l.live)
			l.include(r.after)
			l.flags = true
		case enter:
			l.changed = l.changed || r.isLoop() && !slices.Equal(r.inside, l.live)
			copy(r.inside, l.live)
			if !r.isEndless() {
				l.include(r.after)
			}
			inner := l.peak
			outerPeaks, l.peak = outerPeaks[:len(outerPeaks)-1], outerPeaks[len(outerPeaks)-1]
			for c, n := range inner {
				r.growth[c] = max(n-l.count[c], 0)
				if !r.rare {
					l.peak[c] = max(l.peak[c], n)
				}
			}
			l.flags = r.begin < Always
		}
	}
}

// instruction steps back over in, and reports whether it is needed.
func (l *liveness) instruction(in *inst) bool {
	switch {
	case in.dst != none && l.live.has(in.dst):
		l.live.flip(in.dst)
		l.count[l.virtuals[in.dst].class]--
		l.flags = l.flags || in.op == Choose
	case l.flags && in.op.isTest():
		l.flags = false
	case !in.hasEffect():
		return false
	}
	in.dies = 0
	for i, v := range in.reads() {
		if v > frame && !l.live.has(v) {
			in.dies |= 1 << i
			l.live.flip(v)
			c := l.virtuals[v].class
			l.count[c]++
			l.peak[c] = max(l.peak[c], l.count[c])
		}
	}
	return true
}

// include makes the members of s live.
func (l *liveness) include(s bitset) {
	for i, word := range s {
		for fresh := word &^ l.live[i]; fresh != 0; fresh &= fresh - 1 {
			l.count[l.virtuals[i*64+bits.TrailingZeros64(fresh)].class]++
		}
		l.live[i] |= word
	}
}
