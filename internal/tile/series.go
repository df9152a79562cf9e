package tile

import "github.com/manymat/manymat/internal/ir"

// Series is an input that is read a few columns at a time, so that it may have ManyColumns. All that
// can be made of it are sums over its columns (sum.go).
type Series struct {
	Operand
	conjugate bool
	long      bool
	// ones says that this is a single row of ones, which lies in no memory.
	ones bool
	// centre, unless nil, is subtracted from every column.
	centre *centre
}

// BlockColumns is the number of terms after which a sum over a long Series starts afresh. The sums of
// these blocks are then added up, which keeps rounding errors from growing with the whole length.
const BlockColumns = 4096

// Series returns the operand as a series of columns. It is long if there are more than BlockColumns.
func (o Operand) Series(long bool) Series { return Series{Operand: o, long: long} }

// Conj returns the complex conjugates, if conjugate holds.
func (c Series) Conj(conjugate bool) Series {
	c.conjugate = c.conjugate != conjugate
	return c
}

// Centred returns the columns less their mean; share is one over their number. The mean is taken
// relative to the first column, so a large offset costs no accuracy and a constant row gives exact zeros.
func (c Series) Centred(share Scalar) Series {
	k := c.k
	c.centre = k.newCentre(c.rows)
	k.count(0, (c.rows+k.group-1)/k.group, k.group, func(first Index) {
		i := k.add(first, k.member)
		inside := k.Less(i, At(c.rows))
		k.storeOne(k.DType, c.centre.place(k.item(), i, inside), k.loadOne(k.DType, c.place(i, At(0), inside)))
	})
	c.centre.publish()

	inUse, ones := k.private, Series{Operand: Operand{k: k, rows: 1}, ones: true}
	sums := k.sumTerms(terms{left: c.Conj(c.conjugate), right: ones})
	c.centre.publish()
	sums.eachElement(func(i, _ Index, held Mask, sum Scalar) Scalar {
		at := c.centre.place(k.item(), i, held)
		k.storeOne(k.DType, at, k.loadOne(k.DType, at).AddMul(sum, share))
		return sum
	})
	c.centre.publish()
	k.private = inUse
	return c
}

// Check does CheckInput. It is for rare branches: it reads the operand again, in a loop.
func (c Series) Check() {
	k := c.k
	c.all().eachSlab(1, func(s slab) {
		k.count(0, (c.rows+k.group-1)/k.group, k.group, func(first Index) {
			i := k.add(first, k.member)
			k.taint(k.outcome.inputs, k.loadOne(k.DType, c.placeIn(s, i, At(0), k.Less(i, At(c.rows)))))
		})
	})
}

// placeIn returns where element i of a slab's column t lies in global memory.
func (c Series) placeIn(s slab, i, t Index, where Mask) place {
	k, p := c.k, c.place(i, t, where)
	if k.isZero(s.first.v) {
		return p
	}
	offset := s.first.do(ir.Mul, k.param(2*c.buffer+1))
	if stride, known := c.stride(1); known {
		offset = s.first.with(ir.Mul, int64(stride))
	}
	if p.Offset != ir.None {
		offset = offset.Add(Int{k, p.Offset})
	}
	p.Offset = offset.v
	return p
}

// value returns what x stands for, which was loaded from row i of the block's given item.
func (c Series) value(x Scalar, item, i Index, where Mask) Scalar {
	if c.centre != nil {
		x = x.Sub(c.k.loadOne(c.k.DType, c.centre.place(item, i, where)))
	}
	if c.conjugate {
		return x.Conj()
	}
	return x
}

// read returns the values of elements of a slab, straight from global memory.
func (c Series) read(s slab, elements []element) []Scalar {
	places := make([]place, len(elements))
	for n, e := range elements {
		places[n] = c.placeIn(s, e.i, e.j, e.where)
	}
	xs := c.k.load(c.dtype, places)
	for n, e := range elements {
		xs[n] = c.value(xs[n], c.k.item(), e.i, e.where)
	}
	return xs
}

// item returns the number in its block of this lane's matrix, live or not.
func (k *Kernel) item() Index { return k.divide(k.lane, k.group) }

// centre is a column for each matrix, in memory that every lane can reach which may need it.
type centre struct {
	k     *Kernel
	space ir.Space
	start Index
	pitch int // from one matrix of the block to the next
}

func (k *Kernel) newCentre(rows int) *centre {
	if !k.Target.IsGPU() || k.Plan.Panel > 0 {
		return &centre{k: k, space: ir.Private, start: At(k.allocate(rows))}
	}
	pitch := rows | 1 // odd, for the banks
	return &centre{k, ir.Shared, k.buffer("centre", 0, k.DType, k.items*pitch), pitch}
}

func (c *centre) place(item, i Index, where Mask) place {
	return placeAt(c.space, c.k.add(c.k.add(c.start, c.k.times(item, c.pitch)), i), where)
}

// publish separates the lanes' writing of the column from their reading.
func (c *centre) publish() {
	if c.space == ir.Shared {
		c.k.b.Barrier(c.k.team())
	}
}

// stretch is a range of columns, from ≤ t < to. Both are I64.
type stretch struct{ from, to Int }

// slab is a stretch that is short enough to be held.
type slab struct {
	first Int
	count Index
}

func (c Series) all() stretch {
	k := c.k
	if c.manyColumns {
		return stretch{k.Int(0).as(ir.I64), k.param(ColumnsParam)}
	}
	return stretch{k.Int(0).as(ir.I64), k.Int(c.cols).as(ir.I64)}
}

// length returns the number of columns, if it is a constant.
func (s stretch) length() (int, bool) {
	n, known := s.to.k.b.Constant(s.to.Sub(s.from).v)
	return int(n), known
}

// fits reports whether the stretch is sure to be one slab of the given depth.
func (s stretch) fits(depth int) bool {
	n, known := s.length()
	return known && n <= depth
}

// slab returns up to depth columns from first on. There are none if first is past the end.
func (s stretch) slab(first Int, depth int) slab {
	k := first.k
	count := s.to.Sub(first).Min(k.Int(depth)).Max(k.Int(0))
	return slab{first, count.as(k.integer).Index(0, depth)}
}

// eachSlab covers the stretch with slabs.
func (s stretch) eachSlab(depth int, body func(slab)) {
	k := s.from.k
	if s.fits(depth) {
		body(s.slab(s.from, depth))
		return
	}
	k.b.For(s.from.v, s.to.v, depth, func(first ir.Value) {
		k.b.Yield()
		if n, known := s.length(); depth == 1 || known && n%depth == 0 {
			body(slab{Int{k, first}, At(depth)})
		} else {
			body(s.slab(Int{k, first}, depth))
		}
	})
}
