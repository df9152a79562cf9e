package blocked

import (
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/tile"
)

// eliminateSolo is FactorLU for a square matrix. If there is a column for the values of the pivots, it overwrites a
// as invert does instead.
func (m *Machine) eliminateSolo(s solo, a View, pivots Pivots, values View) {
	m.run(&step{
		kernel: soloEliminator{s, !values.isAbsent()}, operands: operands{a, pivots.View, values},
		sizes: sizes{a.Rows, a.Cols, pivots.First}, work: a.Rows * a.Rows * a.Rows,
	})
}

type soloEliminator struct {
	solo
	inverts bool
}

// soloElimination factors a panel with a row in each lane, as a strip does.
type soloElimination struct {
	*soloCrew
	inverts  bool
	pivotRow tile.Scratch
	divisors divisors
	// These say, for each row of the pivots, which row comes to it, and where its own goes.
	sources, destinations tile.Scratch
}

func (k soloEliminator) Generate(t tile.Target) (*ir.Program, error) {
	return k.generate("solo_lu", t, func(s *soloCrew) {
		e := soloElimination{
			soloCrew: s, inverts: k.inverts, pivotRow: s.Scratch(k.dtype, k.width), divisors: newDivisors(s.Crew, k.width),
			sources: s.Scratch(array.I32, k.width), destinations: s.Scratch(array.I32, k.width),
		}
		s.eachPanel(s.Size(0), forward, e.panel)
	})
}

// top returns the first row that the steps change.
func (e soloElimination) top() tile.Int {
	if e.inverts {
		return e.Int(0)
	}
	return e.k
}

func (e soloElimination) panel() {
	e.sources.SetInt(e.Lane().Sub(e.k), e.Lane(), e.inPanel(e.Lane()))
	e.divisors.set(e.Lane(), e.Element(1), e.Lane().Less(e.Int(e.width)))
	e.shelve(e.top(), e.Size(0))
	e.factor()
	u := e.exchange()
	if e.inverts {
		e.sweep(u)
		return
	}
	e.unshelve(e.k)
	beyond := e.Lane().Less(e.end).Not().And(e.hasColumn())
	e.IfInSubgroup(beyond, func() {
		solved := e.substitute(u)
		e.storePivotRows(solved, beyond)
		e.update(e.end, e.Size(0), solved, func(tile.Int) (written, kept tile.Mask) { return beyond, beyond })
	})
	e.storePivotRows(u, e.Lane().Less(e.k))
}

// factor leaves the multipliers on the shelf, in the order of the rows after their exchanges.
func (e soloElimination) factor() {
	home := e.Lane().Max(e.top())
	row, position := newVariables(e.Crew, e.shelved(home, 0, e.width)), e.NewIntVariable(e.Lane())
	inSegments(e.Crew, e.Size(0).Sub(e.k), e.width, narrowStrip, func(j tile.Int, left int) {
		e.choose(j, row[:left], position)
		e.IfInSubgroup(e.Lane().Less(e.top()).Not(), func() { e.eliminate(j, row[:left], position.Get()) })
	})
	e.destinations.SetInt(e.Lane().Sub(e.k), position.Get(), e.inPanel(e.Lane()))
	e.Sync()
	finished := e.shelved(home, 0, e.width)
	e.Sync()
	e.Where(position.Get().Equals(e.Lane()).Not(), func() { e.shelf.SetRun(position.Get().Times(e.pitch()), finished) })
	e.Sync()
}

// choose finds the pivot of step j of the panel, gives its row that position, and shows it to all lanes.
func (e soloElimination) choose(j tile.Int, row []tile.Variable, position tile.IntVariable) {
	step, size, own := e.k.Add(j), row[0].Get().Abs1(), position.Get()
	eligible := own.Less(step).Not().And(e.hasColumn()).And(e.Real(-1).Less(size))
	_, at := e.FirstLargest(eligible.Pick(size, e.Real(-1)), eligible.PickInt(own, step))
	chosen := own.Equals(at)
	position.Set(chosen.PickInt(step, own.Equals(step).PickInt(at, own)))
	e.Where(chosen, func() {
		e.pivotRow.SetRun(e.Int(0), valuesOf(row))
		e.divisors.set(j, row[0].Get(), chosen)
		e.sources.SetInt(j, e.Lane(), chosen)
		e.Operand(1, array.I32, false).Down(step).StoreInt(at.Add(e.Size(2)), chosen)
		if e.inverts {
			e.Operand(2, e.dtype, false).Down(step).Store(row[0].Get(), chosen)
		}
	})
	e.Sync()
}

// eliminate does step j in the lane's row, and shelves the entry that it finishes.
func (e soloElimination) eliminate(j tile.Int, row []tile.Variable, position tile.Int) {
	x, step := row[0].Get(), e.k.Add(j)
	changed := step.Less(position)
	if e.inverts {
		changed = step.Equals(position).Not()
	}
	l := changed.Pick(e.divisors.divide(x, j), e.Real(0))
	e.shelf.Set(e.Lane().Times(e.pitch()).Add(j), changed.Pick(l, x), e.Lane().Less(e.top()).Not())
	for i, u := range e.pivotRow.Run(e.Int(0), 0, len(row))[1:] {
		row[i].Set(row[i+1].Get().SubMul(l, u))
	}
}

// exchange moves the rows outside the panel, but returns the lane's entries in those of the pivots.
func (e soloElimination) exchange() []tile.Scalar {
	outside, u := e.hasColumn().And(e.inPanel(e.Lane()).Not()), make([]tile.Scalar, e.width)
	for r := range u {
		source := e.sources.GetInt(e.Int(r))
		u[r] = e.own(source).Load(outside.And(source.Less(e.Size(0))))
	}
	e.For(e.Int(0), e.Int(e.width), soloGroup, func(first tile.Int) {
		var stores []func()
		for r := range soloGroup {
			to := e.destinations.GetInt(first.Plus(r))
			falls := outside.And(to.Less(e.end).Not())
			x := e.own(e.k.Add(first).Plus(r)).Load(falls)
			stores = append(stores, func() { e.own(to).Store(x, falls) })
		}
		runAll(stores)
	})
	return u
}

// substitute returns the entries of the pivots' rows as they are when their steps come.
func (e soloElimination) substitute(u []tile.Scalar) (solved []tile.Scalar) {
	for r, x := range u {
		for j, l := range e.shelved(e.k.Plus(r), 0, r) {
			x = x.SubMul(l, solved[j])
		}
		solved = append(solved, x)
	}
	return solved
}

func (e soloElimination) storePivotRows(xs []tile.Scalar, where tile.Mask) {
	for r, x := range xs {
		e.own(e.k.Plus(r)).Store(x, where.And(e.k.Plus(r).Less(e.Size(0))))
	}
}

// sweep is the rest of the steps of an inversion. The identity takes the place of the panel.
func (e soloElimination) sweep(u []tile.Scalar) {
	for r := range u {
		u[r] = e.Lane().Equals(e.k.Plus(r)).Pick(e.Element(1), u[r])
	}
	u = e.substitute(u)
	for r, x := range u {
		for j, l := range e.shelved(e.k.Plus(r), r+1, e.width) {
			x = x.SubMul(l, u[r+1+j])
		}
		e.own(e.k.Plus(r)).Store(x, e.hasColumn().And(e.k.Plus(r).Less(e.Size(0))))
	}
	e.update(e.Int(0), e.Size(0), u, func(i tile.Int) (written, kept tile.Mask) {
		return e.hasColumn().And(e.inPanel(i).Not()), e.inPanel(e.Lane()).Not()
	})
}
