package blocked

import (
	"slices"

	"github.com/manymat/manymat/internal/algo"
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/tile"
)

// heldWords is how many of a lane's registers its part of a heldLeaf can take.
const heldWords = 192

// reflectSolo is reflections.factor in one launch, if it reports so.
func (m *Machine) reflectSolo(a, tau View) (done bool) {
	s, fits := m.soloFor(a, leafCols)
	for s.lanes < leafLanes && s.rows*s.width*a.DType.Size()/4 > s.lanes*heldWords/3 {
		s.lanes += ir.SubgroupSize
	}
	if !fits || s.rows*s.width*a.DType.Size()/4 > s.lanes*heldWords/2 {
		return false
	}
	m.run(&step{
		kernel: soloReflector{s}, operands: operands{a, tau}, sizes: sizes{a.Rows, a.Cols, tau.Rows}, work: 2 * a.Rows * a.Cols * tau.Rows,
	})
	return true
}

// reflectInRegisters is factorLeaf in one launch, if it reports so.
func (m *Machine) reflectInRegisters(a, tau View) (done bool) {
	for _, rows := range [...]int{256, 512, 1024, 1536, 2048, 3072} {
		if m.isFreeGPU() && a.Rows <= rows && rows/leafWays*a.DType.Size()/4 <= heldWords {
			k := leafReflector{solo{dtype: a.DType, lanes: leafLanes, rows: rows, width: leafCols}}
			m.run(&step{kernel: k, operands: operands{a, tau}, sizes: sizes{a.Rows, a.Cols, tau.Rows}})
			return true
		}
	}
	return false
}

// These kernels have tau as their second operand, and the number of steps as their third size.
type (
	soloReflector struct{ solo }
	leafReflector struct{ solo }
)

func (k leafReflector) Generate(t tile.Target) (*ir.Program, error) {
	return tile.GenerateCrew("leaf", k.dtype, t, k.lanes, func(c *tile.Crew) {
		newHeldLeaf(&soloCrew{Crew: c, solo: k.solo, k: c.Int(0)}).factor()
	})
}

func (k soloReflector) Generate(t tile.Target) (*ir.Program, error) {
	return k.generate("solo_qr", t, func(s *soloCrew) {
		l := newHeldLeaf(s)
		s.eachPanel(s.Size(2), forward, func() {
			l.shelveVectors(l.factor())
			beyond := s.Lane().Less(s.end).Not().And(s.hasColumn())
			s.IfInSubgroup(beyond, func() {
				shares := s.shares(s.products(beyond), l.gram)
				s.update(s.k, s.Size(0), shares, func(tile.Int) (written, kept tile.Mask) { return beyond, beyond })
			})
		})
	})
}

// A heldLeaf is a panel in the registers of a block. Lanes lie along its rows, which are dealt among several ways.
type heldLeaf struct {
	*soloCrew
	way, column tile.Int
	ways, held  int
	// A step passes its column, from below the diagonal on, through one half of vectors, and its row through head.
	vectors, head, sums tile.Scratch
	// gram is for shares, with the conjugates of tau.
	gram tile.Scratch
}

func newHeldLeaf(s *soloCrew) *heldLeaf {
	l := &heldLeaf{soloCrew: s, ways: s.Lanes / s.width}
	l.way, l.column = s.Lane().DivMod(s.width)
	l.held = roundUp(ceilDiv(s.rows, l.ways), 16/s.dtype.Size())
	l.vectors, l.head = s.Scratch(s.dtype, 2*l.ways*l.vectorPitch()), s.Scratch(s.dtype, 2*s.width)
	l.sums, l.gram = s.Scratch(s.dtype, s.Lanes), s.Scratch(s.dtype, s.width*s.width)
	return l
}

// vectorPitch puts neighbouring ways into different banks.
func (l *heldLeaf) vectorPitch() int { return l.held | 16/l.dtype.Size() }

// row returns the number, within the panel, of the lane's row r.
func (l *heldLeaf) row(r int) tile.Int { return l.way.Plus(r * l.ways) }

// isBelow reports whether the lane's row r is below row j of the panel's corner.
func (l *heldLeaf) isBelow(r int, j tile.Int) tile.Mask {
	if r*l.ways >= l.width {
		return l.Bool(true)
	}
	return j.Less(l.row(r))
}

// factor does the steps of the panel, stores it, and returns the lane's elements.
func (l *heldLeaf) factor() []tile.Scalar {
	column, xs := l.Operand(0, l.dtype, true).From(l.k.Add(l.way), l.k.Add(l.column)), make([]tile.Scalar, l.held)
	height := l.k.Add(l.column).Less(l.Size(1)).PickInt(l.Size(0).Sub(l.k).Sub(l.way), l.Int(0))
	for r := range xs {
		xs[r], column = column.Load(l.Int(r*l.ways).Less(height)), column.Down(l.Int(l.ways))
	}
	l.Deal(l.width*l.width, func(i tile.Int, live tile.Mask) { l.gram.Set(i, l.Element(0), live) })
	x, factor := newVariables(l.Crew, xs), l.NewVariable(l.Element(1))
	l.For(l.Int(0), l.Size(2).Sub(l.k).Min(l.Int(l.width)), 1, func(j tile.Int) { l.step(j, x, factor) })
	for r := range slices.Backward(xs) { // Going forward again would keep all the addresses in registers.
		column = column.Down(l.Int(-l.ways))
		xs[r] = l.isBelow(r, l.column).Pick(x[r].Get().Mul(factor.Get()), x[r].Get())
		column.Store(xs[r], l.Int(r*l.ways-1).Less(height.Plus(-1)))
	}
	return xs
}

// step finds and applies reflection j. Its column is left as it is below the diagonal, and gets the factor that makes
// it the vector.
func (l *heldLeaf) step(j tile.Int, x []tile.Variable, ownFactor tile.Variable) {
	vector, head := l.show(j, x)
	dots := [...]tile.Scalar{l.Element(0), l.Element(0)}
	for r, y := range l.vectors.Run(vector, 0, l.held) {
		dots[r%2] = dots[r%2].AddMul(y.Conj(), x[r].Get())
	}
	l.sums.Set(l.Lane(), dots[0].Add(dots[1]), l.Bool(true))
	l.Sync()
	terms := make([]tile.Scalar, l.ways)
	for way := range terms {
		terms[way] = l.sums.Get(l.column.Plus(way * l.width))
	}
	for ; len(terms) > 1; terms = terms[2:] {
		terms = append(terms, terms[0].Add(terms[1]))
	}
	beta, tau, factor := algo.Householder(l.Kernel, l.head.Get(head.Add(j)), l.OfMember(terms[0].Real(), j, l.width))
	product, mine := l.head.Get(head.Add(l.column)).AddMul(factor.Conj(), terms[0]), l.column.Equals(j)
	first := l.way.Equals(l.Int(0))
	l.gram.Set(j.Times(l.width).Add(l.column), mine.Pick(tau.Conj(), product.Mul(ownFactor.Get())), first)
	l.Operand(1, l.dtype, false).Down(l.k.Add(j)).Store(tau, first.And(mine))
	ownFactor.Set(mine.Pick(factor, ownFactor.Get()))

	multiple := j.Less(l.column).Pick(tau.Conj().Mul(product), l.Element(0))
	scaled := factor.Mul(multiple)
	for r, y := range l.vectors.Run(vector, 0, l.held) {
		next := x[r].Get().SubMul(y, scaled)
		if r*l.ways < l.width {
			next = l.row(r).Equals(j).Pick(mine.Pick(beta, next.Sub(multiple)), next)
		}
		x[r].Set(next)
	}
}

// show passes column j and row j to all lanes, and returns where the lane's part of the one and the other start.
func (l *heldLeaf) show(j tile.Int, x []tile.Variable) (vector, head tile.Int) {
	half := j.Bit(0).PickInt(l.Int(1), l.Int(0))
	vector, head = half.Times(l.ways).Add(l.way).Times(l.vectorPitch()), half.Times(l.width)
	below := valuesOf(x)
	for r := range ceilDiv(l.width, l.ways) {
		l.head.Set(head.Add(l.column), below[r], l.row(r).Equals(j))
		below[r] = l.isBelow(r, j).Pick(below[r], l.Element(0))
	}
	l.Where(l.column.Equals(j), func() { l.vectors.SetRun(vector, below) })
	l.Sync()
	return vector, head
}

// shelveVectors shelves V, with its ones and zeros.
func (l *heldLeaf) shelveVectors(xs []tile.Scalar) {
	for r, x := range xs {
		i := l.k.Add(l.row(r))
		x = l.isBelow(r, l.column).Pick(x, l.row(r).Equals(l.column).Pick(l.Element(1), l.Element(0)))
		l.shelf.Set(i.Times(l.pitch()).Add(l.column), x, i.Less(l.Int(l.rows)))
	}
	l.Sync()
}

// products returns those of the vectors on the shelf with the lane's column.
func (s *soloCrew) products(live tile.Mask) []tile.Scalar {
	products := newVariables(s.Crew, slices.Repeat([]tile.Scalar{s.Element(0)}, s.width))
	s.For(s.k, s.Size(0), soloGroup, func(first tile.Int) {
		xs := make([]tile.Scalar, soloGroup)
		for r := range xs {
			xs[r] = s.own(first.Plus(r)).Load(live.And(first.Plus(r).Less(s.Size(0))))
		}
		for r, x := range xs {
			for j, v := range s.shelved(first.Plus(r), 0, s.width) {
				products[j].Set(products[j].Get().AddMul(v.Conj(), x))
			}
		}
	})
	return valuesOf(products)
}

// shares turns a column's products into the multiples of the vectors that it loses when they reflect it in turn. Gram
// has Vᴴ·V below its diagonal, and the factors of the reflections on it.
func (s *soloCrew) shares(products []tile.Scalar, gram tile.Scratch) (shares []tile.Scalar) {
	for j, x := range products {
		row := gram.Run(s.Int(j*s.width), 0, j+1)
		for i, share := range shares {
			x = x.SubMul(row[i], share)
		}
		shares = append(shares, row[j].Mul(x))
	}
	return shares
}
