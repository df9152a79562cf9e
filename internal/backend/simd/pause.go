package simd

import (
	"unsafe"

	"github.com/manymat/manymat/internal/ir"
)

// Code looks at the Header's Signal, and pauses if that asks for it. It looks before each block, in each turn of a loop
// that has a Yield, at the top of any other region that may be long, and after short ones that are long together.

const (
	// longRegion is the most instructions that a region may run without looking. On some processors a subnormal operand
	// makes one a hundred times slower.
	longRegion = 1 << 12
	// guessedTurns stands for those of a loop that does not show them. One that can have far more must have a Yield.
	guessedTurns = 64
)

// tally is an open region, and the instructions of one of its turns since it last looked, less those of regions that do.
type tally struct {
	start, work int
	looks       bool
}

// lookouts returns the instructions after which the code must look.
func (l *lowerer) lookouts() map[int]bool {
	after, open := map[int]bool{}, []tally{{}}
	for i := range l.p.Code {
		switch in, top := &l.p.Code[i], &open[len(open)-1]; {
		case in.Op.Opens():
			open = append(open, tally{start: i, work: 1})
		case in.Op == ir.End:
			open = open[:len(open)-1]
			outer, whole := &open[len(open)-1], top.work*l.usualTurns(&l.p.Code[top.start])
			if top.looks || whole > longRegion {
				after[top.start] = true
			} else if outer.work += whole; outer.work > longRegion {
				after[i], outer.work, outer.looks = true, 0, true
			}
		case in.Op == ir.Yield:
			top.looks = true
		case in.Mem != nil && in.Mem.Space == ir.Global && l.isPerLane(in.Mem):
			top.work += l.lanes() * len(in.Mem.Values)
		default:
			top.work++
		}
	}
	return after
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
