package gemm

import "github.com/manymat/manymat/internal/ir"

const (
	// Without tensor cores, the lanes of a subgroup form a grid.
	gridRows, gridCols = 4, 8
	// The tile product adds tileTerms terms to a tile of Cᵀ: its long side lies along the rows of C, so that
	// neighbouring elements are stored together.
	tileRows, tileCols, tileTerms = 8, 16, 4
)

// A team is a subgroup, and the sums that its lanes hold.
type team struct {
	*blockWriter
	down, across axis
	sums         [][]sum
	// The slots that a lane reads first, and with tensor cores its term.
	slotA, slotB, term ir.Value
}

// axis lists the rows or the columns of a lane's sums, in the block's tile.
type axis struct {
	first   ir.Value
	offsets []int
}

// newAxis returns the axis that has count lines, gap apart, in every period of the given length.
func newAxis(first ir.Value, length, period, count, gap int) axis {
	a := axis{first: first}
	for start := 0; start < length; start += period {
		for n := range count {
			a.offsets = append(a.offsets, start+n*gap)
		}
	}
	return a
}

func (w *blockWriter) newTeam() *team {
	k, t := w.k, &team{blockWriter: w, term: w.Int(ir.I32, 0)}
	bits := func(first, count int) ir.Value { return w.with(ir.And, w.DoImm(ir.Shr, first, w.lane), 1<<count-1) }
	plus := func(start, n ir.Value, step int) ir.Value { return w.Do(ir.Add, start, w.with(ir.Mul, n, step)) }
	number, across := w.with(ir.Div, w.lane, ir.SubgroupSize), k.Cols/k.TeamCols
	top := w.with(ir.Mul, w.with(ir.Div, number, across), k.TeamRows)
	left := w.with(ir.Mul, w.with(ir.And, number, across-1), k.TeamCols)
	if k.Tensor {
		line := bits(2, 3)
		t.term, t.slotA, t.slotB = bits(0, 2), plus(top, line, 1), plus(left, line, 1)
		t.down = newAxis(plus(top, t.term, 2), k.TeamRows, tileRows, 2, 1)
		t.across = newAxis(t.slotB, k.TeamCols, tileCols, 2, tileCols/2)
	} else {
		// Shared memory serves vectors twice as fast when lanes that are 1 or 2 apart want the same.
		row, col, n := plus(bits(0, 1), bits(4, 1), 2), bits(1, 3), perVector(w.DType)
		t.slotA, t.slotB = plus(top, row, n), plus(left, col, n)
		t.down = newAxis(t.slotA, k.TeamRows, gridRows*n, n, 1)
		t.across = newAxis(plus(left, col, 1), k.TeamCols, gridCols*n, n, gridCols)
	}
	t.sums = w.newSums(len(t.down.offsets), len(t.across.offsets))
	return t
}

// addStep adds term p of the shelves to the sums, and with tensor cores the next ones too.
func (t *team) addStep(a, b *shelf, p int) {
	read := func(s *shelf, slot ir.Value, length, period, count int) (xs []number) {
		for n := 0; n < length; n += period {
			xs = append(xs, s.read(slot, t.term, n, p, count)...)
		}
		return xs
	}
	if k, n := t.k, perVector(t.DType); k.Tensor {
		t.addTiles(read(a, t.slotA, k.TeamRows, tileRows, 1), read(b, t.slotB, k.TeamCols, tileCols/2, 1))
	} else {
		t.addOuter(t.sums, read(a, t.slotA, k.TeamRows, gridRows*n, n), read(b, t.slotB, k.TeamCols, gridCols*n, n), k.ConjugateB)
	}
}

// addTiles is addOuter for tensor cores.
func (t *team) addTiles(a, b []number) {
	for _, term := range t.terms(t.k.ConjugateB) {
		for i, x := range a {
			tiles := ir.Tiles{B: x[term.a]}
			if term.op == ir.FNMA {
				tiles.B = t.Do(ir.Neg, tiles.B)
			}
			for j := 0; j < len(b); j += 2 {
				sumAt := func(n int) ir.Var { return t.sums[2*i+n%2][j+n/2][term.to] }
				tiles.A = [2]ir.Value{b[j][term.b], b[j+1][term.b]}
				for n := range tiles.C {
					tiles.C[n] = t.Get(sumAt(n))
				}
				for n, d := range t.TileProduct(tiles) {
					t.Set(sumAt(n), d)
				}
			}
		}
	}
}

// update adds the sums to C. It loads many elements before it stores any, so that their waits overlap.
func (t *team) update(partly bool) {
	top, left := t.Do(ir.Add, t.i, t.down.first), t.Do(ir.Add, t.j, t.across.first)
	down, across := t.Param(rowStride+bufferC), t.step(colStride+bufferC, true)
	start := t.Do(ir.Add, t.strides(t.matrix, batchStride, bufferC), t.times(t.run, t.Param(paramRunStride)))
	start = t.Do(ir.Add, start, t.Do(ir.Add, t.times(top, down), t.times(left, across)))

	var stores []func()
	for r, sums := range t.sums {
		more := t.Int(ir.I32, int64(t.down.offsets[r]))
		row := t.Do(ir.Add, top, more)
		first, end := t.columns(row)
		end = t.Do(ir.Select, t.Do(ir.Lt, row, t.size(paramRows)), end, t.Int(ir.I32, 0))
		first, end = t.Do(ir.Sub, first, left), t.Do(ir.Sub, end, left)
		for n, s := range sums {
			col := t.Int(ir.I32, int64(t.across.offsets[n]))
			at := t.near(bufferC, start, more, down, col, across)
			if at.Mask, at.Aligned = t.Bool(true), t.parts == 2 && !t.k.Strided; partly {
				at.Mask = t.all(t.Do(ir.Le, first, col), t.Do(ir.Lt, col, end))
			}
			old := at
			old.Mask = t.all(at.Mask, t.adds())
			c := t.load(old)
			stores = append(stores, func() { t.Store(at, t.updated(t.coefficient(paramBeta), c, t.get(s))...) })
		}
		if len(stores)*t.DType.Size()/4 >= t.k.registers()/4 || r == len(t.sums)-1 {
			for ; len(stores) > 0; stores = stores[1:] {
				stores[0]()
			}
		}
	}
}
