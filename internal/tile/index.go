package tile

import (
	"math/bits"

	"github.com/manymat/manymat/internal/ir"
)

// Index is a row or column number: a value of the program, if any, plus a constant. It carries bounds,
// so that most comparisons are decided, and most offsets folded, while the kernel is written. The
// indices of a Matrix are the same for all matrices, and those of an Array need not be.
type Index struct {
	base   ir.Value
	off    int
	lo, hi int // lo ≤ base+off ≤ hi
}

// At returns the constant index i.
func At(i int) Index { return Index{off: i, lo: i, hi: i} }

// Plus returns i + c.
func (i Index) Plus(c int) Index { return Index{i.base, i.off + c, i.lo + c, i.hi + c} }

func (i Index) isConstant() bool { return i.base == ir.None }

func (i Index) same(j Index) bool { return i.base == j.base && i.off == j.off }

// atMost reports whether i ≤ j is certain.
func (i Index) atMost(j Index) bool { return i.hi <= j.lo || i.base == j.base && i.off <= j.off }

// Span is a range of indices: from the first up to, and without, the second.
type Span struct{ from, to Index }

// Start returns the first index of the span.
func (s Span) Start() Index { return s.from }

// End returns the index that follows the span.
func (s Span) End() Index { return s.to }

// All is the span of a whole row or column.
var All = Span{At(-1 << 30), At(1 << 30)}

// Between returns the span from ≤ i < to.
func Between(from, to Index) Span { return Span{from, to} }

// From returns the span of i and the indices after it.
func (i Index) From() Span { return Span{i, All.to} }

// After returns the span of the indices after i.
func (i Index) After() Span { return i.Plus(1).From() }

// Before returns the span of the indices before i.
func (i Index) Before() Span { return Span{All.from, i} }

// Through returns the span of i and the indices before it.
func (i Index) Through() Span { return i.Plus(1).Before() }

// Below returns the span 0 ≤ i < n.
func Below(n int) Span { return Span{At(0), At(n)} }

func (s Span) same(t Span) bool { return s.from.same(t.from) && s.to.same(t.to) }

// isEmpty reports whether s is certainly empty.
func (s Span) isEmpty() bool { return s.to.atMost(s.from) }

// excludes reports whether i is certainly outside s.
func (s Span) excludes(i Index) bool { return i.Plus(1).atMost(s.from) || s.to.atMost(i) }

// Clamp returns the index from lo to hi that is nearest to i.
func (k *Kernel) Clamp(i Index, lo, hi int) Index {
	return k.extreme(ir.Min, k.extreme(ir.Max, i, At(lo)), At(hi))
}

// Mirror returns n − 1 − i.
func (k *Kernel) Mirror(i Index, n int) Index {
	mirrored := Index{off: n - 1 - i.off, lo: n - 1 - i.hi, hi: n - 1 - i.lo}
	if !i.isConstant() {
		mirrored.base = k.Int(0).Sub(Int{k, i.base}).v
	}
	return mirrored
}

// varies reports whether lanes may differ in i.
func (k *Kernel) varies(i Index) bool { return !i.isConstant() && !k.b.Uniform(i.base) }

// intersect returns the indices in both s and t.
func (k *Kernel) intersect(s, t Span) Span {
	return Span{k.extreme(ir.Max, s.from, t.from), k.extreme(ir.Min, s.to, t.to)}
}

// extreme returns the Min or the Max of two indices.
func (k *Kernel) extreme(op ir.Op, i, j Index) Index {
	if j.atMost(i) {
		i, j = j, i
	}
	switch {
	case i.atMost(j) && op == ir.Min:
		return i
	case i.atMost(j):
		return j
	case op == ir.Min:
		return k.IntOf(i).Min(k.IntOf(j)).Index(min(i.lo, j.lo), min(i.hi, j.hi))
	}
	return k.IntOf(i).Max(k.IntOf(j)).Index(max(i.lo, j.lo), max(i.hi, j.hi))
}

// IntOf returns an index as an integer.
func (k *Kernel) IntOf(i Index) Int {
	if i.isConstant() {
		return k.Int(i.off)
	}
	return Int{k, i.base}.Plus(i.off)
}

// Index returns x as an index, given that lo ≤ x ≤ hi.
func (x Int) Index(lo, hi int) Index {
	if c, constant := x.k.b.Constant(x.v); constant {
		return At(int(c))
	}
	if lo == hi {
		return At(lo)
	}
	return Index{base: x.v, lo: lo, hi: hi}
}

// compare applies Lt or Eq. It moves the constants to a side that all lanes share, if there is one.
func (k *Kernel) compare(op ir.Op, i, j Index) Mask {
	shift := 0
	if j.isConstant() || k.varies(i) && !k.varies(j) {
		shift = -i.off
	} else if i.isConstant() || k.varies(j) && !k.varies(i) {
		shift = -j.off
	}
	return Mask(k.IntOf(i.Plus(shift)).do(op, k.IntOf(j.Plus(shift))))
}

// Less reports whether i < j.
func (k *Kernel) Less(i, j Index) Mask {
	if below := i.Plus(1).atMost(j); below || j.atMost(i) {
		return k.Bool(below)
	}
	return k.compare(ir.Lt, i, j)
}

// Equal reports whether i = j.
func (k *Kernel) Equal(i, j Index) Mask {
	if i.same(j) || i.Plus(1).atMost(j) || j.Plus(1).atMost(i) {
		return k.Bool(i.same(j))
	}
	return k.compare(ir.Eq, i, j)
}

// Within reports whether i is in the span.
func (k *Kernel) Within(i Index, s Span) Mask {
	return k.Less(s.from.Plus(-1), i).And(k.Less(i, s.to))
}

func (k *Kernel) add(i, j Index) Index {
	sum := Index{i.base, i.off + j.off, i.lo + j.lo, i.hi + j.hi}
	if i.isConstant() {
		sum.base = j.base
	} else if !j.isConstant() {
		sum.base = Int{k, i.base}.Add(Int{k, j.base}).v
	}
	return sum
}

func (k *Kernel) times(i Index, c int) Index {
	if i.isConstant() || c == 0 {
		return At(i.off * c)
	}
	return Index{Int{k, i.base}.with(ir.Mul, int64(c)).v, i.off * c, min(i.lo*c, i.hi*c), max(i.lo*c, i.hi*c)}
}

// divide returns i/d, for an index whose base and constant are not negative.
func (k *Kernel) divide(i Index, d int) Index {
	if i.lo/d == i.hi/d {
		return At(i.lo / d)
	}
	whole := i.off / d
	rest := k.IntOf(i.Plus(-whole * d))
	if d&(d-1) == 0 {
		rest = rest.shift(ir.Shr, bits.Len(uint(d))-1)
	} else {
		rest = rest.with(ir.Div, int64(d))
	}
	return Index{rest.v, whole, i.lo / d, i.hi / d}
}

// modulo returns i mod d, for an index that divide accepts.
func (k *Kernel) modulo(i Index, d int) Index {
	switch {
	case i.lo/d == i.hi/d:
		return i.Plus(-i.lo / d * d)
	case d&(d-1) == 0:
		return k.IntOf(i.Plus(-i.off/d*d)).with(ir.And, int64(d-1)).Index(0, d-1)
	}
	rest := k.add(i, k.times(k.divide(i, d), -d))
	rest.lo, rest.hi = 0, d-1
	return rest
}
