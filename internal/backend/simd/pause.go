package simd

import (
	"unsafe"

	"github.com/manymat/manymat/internal/ir"
)

// Code charges its work to the Header's Budget, and pauses when that is spent. It does so for each block, in each turn
// of a loop that has a Yield, and inside any other region that may be long.

const (
	// longRegion is the most instructions that a region may run uncharged.
	longRegion = 1 << 13
	// guessedTurns stands for those of a loop that does not show them. One that can have far more must have a Yield.
	guessedTurns = 32
)

// tally is an open region, and the instructions so far in one of its turns that nothing inside it charges.
type tally struct {
	start, work int
	yields      bool
}

// charges returns the work to charge at the top of regions, by the instructions that open them, and for a block.
func (l *lowerer) charges() (ofRegions map[int]int, ofBlock int) {
	ofRegions = map[int]int{}
	open := []tally{{}}
	for i := range l.p.Code {
		switch in, top := &l.p.Code[i], &open[len(open)-1]; {
		case in.Op.Opens():
			open = append(open, tally{start: i, work: 1})
		case in.Op == ir.End:
			open = open[:len(open)-1]
			if whole := top.work * l.usualTurns(&l.p.Code[top.start]); top.yields || whole > longRegion {
				ofRegions[top.start] = top.work
			} else {
				open[len(open)-1].work += whole
			}
		case in.Op == ir.Yield:
			top.yields = true
		case in.Mem != nil && in.Mem.Space == ir.Global && l.isPerLane(in.Mem):
			top.work += l.lanes() * len(in.Mem.Values)
		default:
			top.work++
		}
	}
	return ofRegions, open[0].work
}

func (l *lowerer) usualTurns(open *ir.Instr) int {
	switch turns := l.turns(open); {
	case open.Op == ir.If:
		return 1
	case turns > 0:
		return int(turns)
	}
	return guessedTurns
}

func (l *lowerer) charge(work int) {
	l.openRegion(&region{again: Never, rare: true}, func() Condition {
		l.write(SubImm, address{base: frame}.plus(int(unsafe.Offsetof(Header{}.Budget))), none, work)
		return Negative
	}, nil)
	l.emit(inst{op: Pause})
	l.closeRegion()
}
