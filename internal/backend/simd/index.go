package simd

import (
	"math/bits"
	"slices"

	"github.com/manymat/manymat/internal/ir"
)

// index is the number of an element, as a constant plus multiples of integers. Taking it apart lets
// accesses that differ by a constant share their registers, and lets loops hoist what they can.
type index struct {
	constant int
	uniform  []term // the outermost first
	varying  term   // absent if its value is none
}

type term struct {
	value  vreg
	factor int
}

// largestPart bounds constants and factors, so that even in bytes they fit a displacement.
const largestPart = 1 << 20

func isPart(x int64) bool { return -largestPart < x && x < largestPart }

func (l *lowerer) indexOf(m *ir.Access) index {
	const depth = 4
	var x index
	if isPart(int64(m.Const)) {
		x.constant = m.Const
	} else {
		x.add(term{l.integer(int64(m.Const)), 1})
	}
	for _, v := range []ir.Value{m.Index, m.Offset} {
		if v != ir.None {
			l.expand(&x, v, 1, depth)
		}
	}
	slices.SortFunc(x.uniform, func(s, t term) int {
		if deeper := l.virtuals[s.value].depth - l.virtuals[t.value].depth; deeper != 0 {
			return int(deeper)
		}
		return int(s.value - t.value)
	})
	return x
}

// expand adds factor·v to x, looking through depth operations. That they do not overflow is a promise of
// ir.Address. The terms that it finds may still be far larger than their sum.
func (l *lowerer) expand(x *index, v ir.Value, factor int64, depth int) {
	def := l.defs[v]
	a, b := def.Args[0], def.Args[1]
	if _, ok := l.known(a); ok && def.Op == ir.Mul {
		a, b = b, a
	}
	c, isConstant := l.known(b)
	oneVaries := l.p.Values[a].Uniform || l.p.Values[b].Uniform

	switch {
	case def.Op == ir.Const && isPart(def.Imm) && isPart(int64(x.constant)+factor*def.Imm):
		x.constant += int(factor * def.Imm)
	case depth > 0 && def.Op == ir.Add && oneVaries:
		l.expand(x, a, factor, depth-1)
		l.expand(x, b, factor, depth-1)
	case depth > 0 && def.Op == ir.Sub && oneVaries:
		l.expand(x, a, factor, depth-1)
		l.expand(x, b, -factor, depth-1)
	case depth > 0 && def.Op == ir.Mul && isConstant && isPart(c) && isPart(factor*c):
		l.expand(x, a, factor*c, depth-1)
	case depth > 0 && def.Op == ir.Shl && def.Imm < 20 && isPart(factor<<def.Imm):
		l.expand(x, a, factor<<def.Imm, depth-1)
	case def.Op == ir.Convert && l.typeOf(v) == ir.I64:
		l.expand(x, a, factor, depth)
	case l.p.Values[v].Uniform:
		x.add(term{l.scalar(v), int(factor)})
	default:
		x.varying = term{l.vector(v), int(factor)}
	}
}

func (x *index) add(t term) {
	for i := range x.uniform {
		if s := &x.uniform[i]; s.value == t.value && isPart(int64(s.factor+t.factor)) {
			s.factor += t.factor
			return
		}
	}
	x.uniform = append(x.uniform, t)
}

// indexed returns the address of base + t, for elements of the given size.
func (l *lowerer) indexed(base vreg, t term, size int) address {
	bytes := t.factor * size
	shift := min(bits.TrailingZeros(uint(bytes)), int(l.LargestShift))
	at := address{base: base, index: t.value, shift: uint8(shift)}
	switch rest := bytes >> shift; rest {
	case 1:
	case 2, 4, 8:
		at.index = l.pointer(address{index: t.value, shift: uint8(bits.TrailingZeros(uint(rest)))})
	default:
		at.index = l.pure(MulImm, none, t.value, rest)
	}
	return at
}

// advance returns base plus the terms, for elements of the given size.
func (l *lowerer) advance(base vreg, terms []term, size int) vreg {
	for _, t := range terms {
		base = l.pointer(l.indexed(base, t, size))
	}
	return base
}

// displaced is advance, but leaves a term that changes in the current region to the addressing mode.
func (l *lowerer) displaced(base vreg, terms []term, size int) address {
	if n := len(terms) - 1; n >= 0 && int(l.virtuals[terms[n].value].depth) == l.depth {
		return l.indexed(l.advance(base, terms[:n], size), terms[n], size)
	}
	return address{base: l.advance(base, terms, size)}
}
