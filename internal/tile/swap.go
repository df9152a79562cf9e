package tile

import "github.com/manymat/manymat/internal/array"

// swapper is the home of a matrix that has a lane to itself, and so can really exchange its lines.
type swapper interface {
	home
	// swapRows exchanges row j with row p, which is among the given ones, in the given columns.
	swapRows(j Index, p Int, among, cols Span)
	// undoOnColumns applies the exchanges to the columns, last first.
	undoOnColumns(s *swapping)
	// largest returns the first entry of column j, from row j on, with the largest Abs1, and its row.
	largest(j Index) (pivot Scalar, row Int)
}

// swapping pivots a swapper.
type swapping struct {
	k         *Kernel
	a         swapper
	unordered bool // an exchange may name an earlier row
	carried   []swapper
	n         int
	exchanges List // of reals, whose bits are the row numbers
}

func (s *swapping) Choose(j Index, cols Span) (Scalar, Mask) {
	pivot, row := s.a.largest(j)
	s.a.swapRows(j, row, j.After(), cols)
	for _, b := range s.carried {
		b.swapRows(j, row, j.After(), All)
	}
	s.k.swapMultipliers(j, row)
	s.exchanges.Set(j, row.asBits())
	return pivot, s.k.IntOf(j).Less(row)
}

func (s *swapping) Carry(b Matrix) { s.carried = append(s.carried, b.home.(swapper)) }

func (s *swapping) partner(j Index) Int { return s.exchanges.Vector().At(j).bits().as(s.k.integer) }

// each calls f for every exchange, first to last or last to first.
func (s *swapping) each(direction int, f func(j Index)) {
	start := max(0, -direction*(s.n-1))
	if s.k.Plan.Panel > 0 {
		s.k.count(start, s.n, direction, f)
		return
	}
	for t := range s.n {
		f(At(start + t*direction))
	}
}

func (s *swapping) UndoOnColumns() { s.a.undoOnColumns(s) }

func (s *swapping) Load(from Operand) Matrix {
	b := s.k.Load(from, General)
	s.exchangeRows(b, 1)
	return b
}

func (s *swapping) UndoOnRows(b Matrix) { s.exchangeRows(b, -1) }

func (s *swapping) exchangeRows(b Matrix, direction int) {
	s.each(direction, func(j Index) {
		among := j.After()
		if s.unordered {
			among = All
		}
		b.home.(swapper).swapRows(j, s.partner(j), among, All)
	})
}

func (s *swapping) Store(to Operand) {
	s.n = to.rows // a tall matrix has fewer steps than rows
	s.each(1, func(j Index) {
		s.k.storeOne(array.I32, to.place(j, At(0), s.k.isLive()), s.partner(j).Plus(to.firstPivot).asBits())
	})
}

func (k *Kernel) loadSwaps(a swapper, from Operand, exchanges List) Exchanges {
	s := &swapping{k: k, a: a, unordered: from.firstPivot == 0, n: from.rows, exchanges: exchanges}
	s.each(1, func(j Index) { exchanges.Set(j, k.loadPivot(from, j).asBits()) })
	return s
}

// loadPivot reads exchange j. One that is out of range flags the matrix, and exchanges nothing.
func (k *Kernel) loadPivot(from Operand, j Index) Int {
	p := k.loadOne(array.I32, from.place(j, At(0), k.Bool(true))).bits().as(k.integer).Plus(-from.firstPivot)
	least := k.Int(0)
	if from.firstPivot > 0 {
		least = k.IntOf(j)
	}
	bad := p.Less(least).Or(k.Int(from.rows - 1).Less(p))
	k.rejectInput(bad)
	return bad.PickInt(k.IntOf(j), p)
}

// contest is the state of a search for the first largest entry.
type contest struct {
	size, entry Scalar
	row         Int
}

func (k *Kernel) newContest(i Index, x Scalar) contest { return contest{x.Abs1(), x, k.IntOf(i)} }

// against returns the winner of c and a later contestant.
func (c contest) against(later contest) contest {
	better := c.size.Less(later.size)
	return contest{later.size.Max(c.size), better.Pick(later.entry, c.entry), better.PickInt(later.row, c.row)}
}

func (g *grid) largest(j Index) (Scalar, Int) {
	best := g.k.newContest(j, g.get(j.off, j.off))
	for i := j.off + 1; i < g.down.length; i++ {
		best = best.against(g.k.newContest(At(i), g.get(i, j.off)))
	}
	return best.entry, best.row
}

func (g *grid) swapRows(j Index, p Int, among, _ Span) {
	for c := range g.across.length {
		g.swap(func(i int) slot { return g.slots[i][c] }, j, p, among)
	}
}

func (g *grid) undoOnColumns(s *swapping) {
	for _, row := range g.slots {
		s.each(-1, func(j Index) { g.swap(func(c int) slot { return row[c] }, j, s.partner(j), j.After()) })
	}
}

// swap exchanges entries j and p of a line of registers, by selects.
func (g *grid) swap(entry func(int) slot, j Index, p Int, among Span) {
	old := entry(j.off).Get()
	for i := range g.down.length {
		if i != j.off && !among.excludes(At(i)) {
			here, x := p.Equals(g.k.Int(i)), entry(i).Get()
			entry(j.off).setWhere(here, x)
			entry(i).setWhere(here, old)
		}
	}
	g.fetched.step = -1
}
