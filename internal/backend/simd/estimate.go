package simd

import (
	"math"

	"github.com/manymat/manymat/internal/ir"
)

// These estimates affect only speed and the spacing of pauses.

// interval is the range of an integer. It is NaN if that is unknown.
type interval struct{ low, high float64 }

func (x interval) middle() float64 { return (x.low + x.high) / 2 }

// ranges returns the interval of every value that is made from constants, loop counters and the lane, in a full block.
func ranges(p *ir.Program) []interval {
	of := make([]interval, len(p.Values))
	for v := 1; v < len(of); v++ {
		of[v] = interval{math.NaN(), math.NaN()}
	}
	for i := range p.Code {
		in := &p.Code[i]
		if !p.Values[in.Dst].Type.IsInt() {
			continue
		}
		switch x, y, to := of[in.Args[0]], of[in.Args[1]], &of[in.Dst]; in.Op {
		case ir.Const:
			*to = interval{float64(in.Imm), float64(in.Imm)}
		case ir.Lane:
			*to = interval{0, float64(p.Lanes - 1)}
		case ir.Live:
			*to = interval{float64(p.Items), float64(p.Items)}
		case ir.Convert:
			*to = x
		case ir.Add:
			*to = interval{x.low + y.low, x.high + y.high}
		case ir.Sub:
			*to = interval{x.low - y.high, x.high - y.low}
		case ir.Mul:
			a, b, c, d := x.low*y.low, x.low*y.high, x.high*y.low, x.high*y.high
			*to = interval{min(a, b, c, d), max(a, b, c, d)}
		case ir.Div:
			*to = interval{math.Floor(x.low / y.low), math.Floor(x.high / y.low)}
		case ir.Shl:
			*to = interval{math.Ldexp(x.low, int(in.Imm)), math.Ldexp(x.high, int(in.Imm))}
		case ir.Shr:
			*to = interval{math.Floor(math.Ldexp(x.low, -int(in.Imm))), math.Floor(math.Ldexp(x.high, -int(in.Imm)))}
		case ir.Min:
			*to = interval{min(x.low, y.low), min(x.high, y.high)}
		case ir.Max:
			*to = interval{max(x.low, y.low), max(x.high, y.high)}
		case ir.For:
			if *to = (interval{x.low, y.high - 1}); in.Imm < 0 {
				*to = interval{y.low + 1, x.high}
			}
		}
	}
	return of
}

// turns returns about how often a region runs each time that it is reached, or 0 if that is unknown.
func (l *lowerer) turns(open *ir.Instr) float64 {
	if open.Op == ir.For {
		if n := math.Ceil((l.ranges[open.Args[1]].middle() - l.ranges[open.Args[0]].middle()) / float64(open.Imm)); !math.IsNaN(n) {
			return min(max(n, 1), 1<<20)
		}
	}
	return 0
}

// extents returns the bytes of an item that are in common use in each buffer, or NaN.
func (l *lowerer) extents() (bytes [ir.MaxBuffers]float64) {
	rareDepth := 0
	for i := range l.p.Code {
		switch in := &l.p.Code[i]; {
		case in.Op.Opens() && (rareDepth > 0 || in.Op == ir.If && in.Imm != 0):
			rareDepth++
		case in.Op == ir.End:
			rareDepth = max(rareDepth-1, 0)
		case rareDepth == 0 && in.Mem != nil && in.Mem.Item != ir.None:
			m := in.Mem
			end := l.ranges[m.Index].high + l.ranges[m.Offset].high + float64(m.Const+len(m.Values))
			bytes[m.Buffer] = max(bytes[m.Buffer], end*float64(m.Elem.Size()))
		}
	}
	return bytes
}
