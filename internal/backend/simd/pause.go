package simd

import (
	"unsafe"

	"github.com/manymat/manymat/internal/ir"
)

// Code looks at the Header's Signal, and pauses if that asks for it. It looks before each block, in each turn of a loop
// that has a Yield, and at the top of any other region that may be long.

const (
	// longRegion is the most instructions that a region may run without looking. On some processors a subnormal operand
	// makes one a hundred times slower.
	longRegion = 1 << 13
	// guessedTurns stands for those of a loop that does not show them. One that can have far more must have a Yield.
	guessedTurns = 64
)

// tally is an open region, and the instructions so far in one of its turns, less those of regions that look.
type tally struct {
	start, work int
	yields      bool
}

// longRegions returns the instructions that open the regions which must look.
func (l *lowerer) longRegions() map[int]bool {
	long, open := map[int]bool{}, []tally{{}}
	for i := range l.p.Code {
		switch in, top := &l.p.Code[i], &open[len(open)-1]; {
		case in.Op.Opens():
			open = append(open, tally{start: i, work: 1})
		case in.Op == ir.End:
			open = open[:len(open)-1]
			if whole := top.work * l.usualTurns(&l.p.Code[top.start]); top.yields || whole > longRegion {
				long[top.start] = true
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
	return long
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

func (l *lowerer) pauseIfAsked() {
	l.openRegion(&region{again: Never, rare: true}, func() Condition {
		l.compare(l.readInteger(address{base: l.field(unsafe.Offsetof(Header{}.Signal))}, 8), l.integer(0))
		return Less
	}, nil)
	l.emit(inst{op: Pause})
	l.closeRegion()
}
