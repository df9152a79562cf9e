package algo

import (
	"slices"

	"github.com/manymat/manymat/internal/status"
	"github.com/manymat/manymat/internal/tile"
)

// Band is the shape of a system whose row t has Width+1 entries, from column t−Carried on. A matrix with
// bandwidths kl and ku has kl as Carried and kl+ku as Width.
type Band struct {
	Carried, Width int
	// Unitary clears columns by reflections, under which nothing can grow.
	Unitary bool
}

// BandSystem is a Band with its place in memory.
type BandSystem struct {
	Band
	// Diagonal returns the track that holds entry j of every row.
	Diagonal func(j tile.Int) tile.Track
	Sides    []tile.Track
	Outputs  []BandOutput
	// Derived says that the entries are results, and not the user's input.
	Derived bool
}

// BandOutput sends to row t of a track the unknown that entry Position of row t multiplies.
type BandOutput struct {
	tile.Track
	Position, Side int
}

// SolveBand solves by Gaussian elimination with partial pivoting (LAPACK's gbsv, and gtsv). Entries outside the
// matrix must read as those of the identity.
func SolveBand(w *tile.Walk, s BandSystem) {
	k := w.Kernel()
	zero := func(_, _ int) tile.Scalar { return k.Real(0) }
	step := s.solve(w, zero, zero)
	reported := step.Less(k.Int(status.MaxSteps)).PickInt(step, k.Int(-1))
	k.FailUnless(step.Less(k.Int(0)), status.Singular, reported.Index(-1, status.MaxSteps))
}

// Scratch returns the elements of tile.ScratchBuffer that solving takes for an item of the given length.
func (b Band) Scratch(t tile.Target, p tile.Pace, sides, length int) int {
	front, row := b.Carried*(b.Width+sides), b.Width+1+sides
	if t.IsGPU() && !p.Unroll {
		return front + (b.Width+1)*sides + (b.Carried+length)*row
	}
	if p.Segment == tile.MaxLength {
		return (length + p.Run) * row
	}
	return (length - 1) / p.Segment * front
}

// eachRow calls body for the rows of the run at t. The final pass over them checks that they are finite.
func (s BandSystem) eachRow(w *tile.Walk, t tile.Int, final bool, body func(r int, row bandRow)) {
	k, tracks := w.Kernel(), slices.Clone(s.Sides)
	load := func(tracks ...tile.Track) [][]tile.Scalar {
		for i := range tracks {
			tracks[i].Final = final
		}
		runs := w.Load(t, tracks...)
		if final && !s.Derived {
			for _, run := range runs {
				k.CheckInputNumber(taintOf(k, run))
			}
		}
		return runs
	}
	if w.Unroll {
		w.Across(0, s.Width+1, func(j tile.Int) { tracks = append(tracks, s.Diagonal(j)) })
	}
	runs := load(tracks...)
	for r := range w.Run {
		row := bandRow{known: k.Bool(false), absent: s.isAbsent(w, t.Plus(r))}
		if s.Unitary && r < s.Carried {
			row.known = t.Equals(k.Int(0))
		}
		for _, run := range runs[:len(s.Sides)] {
			row.extras = append(row.extras, run[r])
		}
		row.entry = func(j tile.Int) tile.Scalar { return load(s.Diagonal(j))[0][r] }
		if w.Unroll {
			row.entry = func(j tile.Int) tile.Scalar { return runs[len(s.Sides)+j.Constant()][r] }
		}
		body(r, row)
	}
}

// taintOf returns a real that is finite just when all the numbers are.
func taintOf(k *tile.Kernel, xs []tile.Scalar) tile.Scalar {
	taint := k.Real(0)
	for _, x := range xs {
		taint = taint.Tainted(x)
	}
	return taint
}

// isAbsent reports whether row t must be skipped. Rows of the identity would cut a ring open.
func (s BandSystem) isAbsent(w *tile.Walk, t tile.Int) tile.Mask {
	if s.Unitary {
		return w.Beyond(t)
	}
	return w.Kernel().Bool(false)
}

func discard(tile.Int, tile.Scalar) {}

// solve finds and stores the unknowns, given the Carried that come before them and the Width after. It returns
// the first column with a zero pivot, or −1.
//
// Only one segment's factors are kept at a time. A first pass saves the front at the start of each, from where
// they are made again when their turn comes. On a GPU that moves less memory than storing them would.
func (s BandSystem) solve(w *tile.Walk, before, after func(i, side int) tile.Scalar) tile.Int {
	k, sides := w.Kernel(), len(s.Sides)
	f, back := s.newFront(w, sides), s.newSubstitution(w, after)
	columns := s.Width + 1 + sides
	tail := w.NewTable(s.Carried, columns)
	factors, saved := w.NewSegmentTable(columns), w.NewLongTable(s.Carried*(s.Width+sides))
	into := func(table tile.Table, i tile.Int) func(tile.Int, tile.Scalar) {
		return func(j tile.Int, u tile.Scalar) { table.Set(i, j, u) }
	}

	f.start(before)
	w.EachSegmentButLast(func(g tile.Segment) {
		f.eachCell(func(j, i, number tile.Int) { saved.Set(g.Number(), number, f.cells.At(j, i)) })
		g.EachRun(func(t, _ tile.Int) {
			s.eachRow(w, t, false, func(_ int, row bandRow) { f.advance(row, discard) })
		})
	})
	w.EachSegmentBack(func(g tile.Segment) {
		k.If(g.IsLast().Not(), func() {
			f.eachCell(func(j, i, number tile.Int) { f.cells.Set(j, i, saved.At(g.Number(), number)) })
		})
		g.EachRun(func(t, within tile.Int) {
			s.eachRow(w, t, true, func(r int, row bandRow) { f.advance(row, into(factors, within.Plus(r))) })
		})
		// Gauss's method ends with the rows that are left in the front. A ring has used those already.
		k.If(g.IsLast().And(k.Bool(!s.Unitary)), func() {
			zero, never := k.Real(0), k.Bool(false)
			empty := bandRow{func(tile.Int) tile.Scalar { return zero }, slices.Repeat([]tile.Scalar{zero}, sides), never, never}
			w.Across(0, s.Carried, func(i tile.Int) { f.advance(empty, into(tail, i)) })
			w.Across(0, s.Carried, func(i tile.Int) {
				i = k.Int(s.Carried - 1).Sub(i)
				back.step(tail, i, g.End().Add(i), never)
			})
		})
		g.EachRunBack(func(t, within tile.Int) { back.run(factors, t, within) })
	})
	return back.zeroPivot.Get()
}

// substitution goes back along a band.
type substitution struct {
	BandSystem
	w *tile.Walk
	// window has the unknowns that the latest row touched, with a column for each right-hand side.
	window    tile.Table
	zeroPivot tile.IntVariable
}

func (s BandSystem) newSubstitution(w *tile.Walk, after func(i, side int) tile.Scalar) substitution {
	k := w.Kernel()
	b := substitution{s, w, w.NewTable(s.Width+1, len(s.Sides)), k.NewIntVariable(k.Int(-1))}
	for i := range s.Width + 1 {
		for side := range s.Sides {
			b.window.Set(k.Int(i), k.Int(side), after(i, side))
		}
	}
	return b
}

// step finds the unknown that was eliminated when row t came, from row i of the factors.
func (b substitution) step(factors tile.Table, i, t tile.Int, absent tile.Mask) {
	k := b.w.Kernel()
	pivot := absent.Pick(k.Real(1), factors.At(i, k.Int(0)))
	b.zeroPivot.Set(pivot.NonZero().PickInt(b.zeroPivot.Get(), t.Plus(-b.Carried)))
	divide, taint := pivot.Divider(), k.Real(0).Tainted(pivot)
	for side := range b.Sides {
		side := k.Int(side)
		set := func(j tile.Int, x tile.Scalar) { b.window.Set(j, side, absent.Pick(b.window.At(j, side), x)) }
		sum := k.NewVariable(factors.At(i, side.Plus(b.Width+1)))
		b.w.Across(0, b.Width, func(j tile.Int) {
			j = k.Int(b.Width).Sub(j)
			x := b.window.At(j.Plus(-1), side)
			sum.Set(sum.Get().SubMul(factors.At(i, j), x))
			set(j, x)
		})
		set(k.Int(0), divide(sum.Get()))
		taint = taint.Tainted(b.window.At(k.Int(0), side))
	}
	k.CheckResult(taint)
}

// run takes the steps of the run at t, and stores its outputs. Their rows of the right-hand sides are done with.
func (b substitution) run(factors tile.Table, t, within tile.Int) {
	k, runs := b.w.Kernel(), make([][]tile.Scalar, len(b.Outputs))
	for r := b.w.Run - 1; r >= 0; r-- {
		b.step(factors, within.Plus(r), t.Plus(r), b.isAbsent(b.w, t.Plus(r)))
		for i, out := range b.Outputs {
			runs[i] = slices.Insert(runs[i], 0, b.window.At(k.Int(out.Position), k.Int(out.Side)))
		}
	}
	for i, out := range b.Outputs {
		out.Final = true
		out.Store(t, runs[i])
	}
}
