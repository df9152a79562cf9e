package tile

import (
	"slices"

	"github.com/manymat/manymat/internal/ir"
)

// A CPU usually gives each lane a matrix, and so transposes all that it loads and stores. A real product can do
// without that: a line of it is a sum of multiples of the lines of one factor. Here the lanes run along those
// lines, and visit the matrices of their block in turn.

// ShortestLine is the least bytes that are worth running along. It is the same for all processors.
const ShortestLine = 32

// lineTile is a part of a product, in registers. All that can be done with it is Map, merge and Store.
type lineTile struct {
	sums
	k        *Kernel
	elements []element
	xs       []Scalar
}

// lineFactors returns the factor whose lines the lanes run along, and the one that has their multiples.
func (t terms) lineFactors() (lines, multiples Series) {
	if t.target.storage.ColumnMajor {
		return t.left, t.right
	}
	return t.right, t.left
}

// runsAlong reports whether the plan is Along, and the product allows that.
func (k *Kernel) runsAlong(t terms, merged []Operand) bool {
	lines, _ := t.lineFactors()
	if !k.Plan.Along || k.Target.IsGPU() || k.call != nil || k.DType.IsComplex() {
		return false
	}
	if t.target.IsHalf() || lines.manyColumns || lines.rows*k.DType.Size() < ShortestLine {
		return false
	}
	adjacent := func(o Operand, columnMajor bool) bool {
		return o.storage.Packing >= Lines && o.storage.ColumnMajor == columnMajor
	}
	unlike := func(o Operand) bool { return !adjacent(o, t.target.storage.ColumnMajor) }
	return adjacent(lines.Operand, true) && !unlike(*t.target) && !slices.ContainsFunc(merged, unlike)
}

// eachLineTile covers the products of the block with tiles.
func (k *Kernel) eachLineTile(t terms, use func(sums)) {
	count, length := t.target.lines()
	k.b.For(k.Int(0).v, k.IntOf(k.liveItems()).v, 1, func(item ir.Value) {
		k.visited = item
		k.eachRun(Below(count), k.Plan.Strip, func(top Index, height int) {
			k.eachRun(Below(length), k.Plan.Panel*k.lanes, func(left Index, width int) {
				var down, across []Index
				for r := range height {
					down = append(down, top.Plus(r))
				}
				for c := 0; c < width; c += k.lanes {
					across = append(across, k.add(left, k.lane).Plus(c))
				}
				use(k.sumLines(t, down, across))
			})
		})
		k.visited = ir.None
	})
}

// sumLines returns the tile with the given lines, and the given places along them.
func (k *Kernel) sumLines(t terms, down, across []Index) *lineTile {
	lines, multiples := t.lineFactors()
	tile, whole := &lineTile{k: k}, slab{k.Int(0).as(ir.I64), At(lines.cols)}
	var sums []Variable
	for _, line := range down {
		for _, at := range across {
			i, j := t.target.orient(line, at)
			tile.elements = append(tile.elements, element{i, j, k.Less(at, At(lines.rows))})
			sums = append(sums, k.NewVariable(k.Element(0)))
		}
	}
	reader := func(factor Series, places []Index) func(int, Index) Scalar {
		return func(n int, term Index) Scalar {
			return factor.read(whole, []element{{places[n], term, k.Less(places[n], At(factor.rows))}})[0]
		}
	}
	k.addProducts(sums, len(across), whole.count, reader(multiples, down), reader(lines, across))
	for _, sum := range sums {
		tile.xs = append(tile.xs, sum.Get())
	}
	return tile
}

func (t *lineTile) Map(f func(Scalar) Scalar) {
	for n, x := range t.xs {
		t.xs[n] = f(x)
	}
}

func (t *lineTile) merge(from Operand, f func(x, y Scalar) Scalar) {
	for n, y := range t.k.loadElements(from, t.elements, Both) {
		t.xs[n] = f(t.xs[n], y)
	}
}

func (t *lineTile) Store(to Operand, _ Part) { t.k.storeElements(to, t.elements, t.xs) }
