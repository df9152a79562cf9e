package blocked

import (
	"github.com/manymat/manymat/internal/algo"
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/tile"
)

// A leaf is a few columns of any height, which are reflected one after another. Unless a block holds it, its rows are cut into chunks, for
// as many blocks or threads. Each launch finds a reflection from sums that the chunks left, applies it, and sums
// the products of the next column with all the others. So no block waits for another.
//
// Lanes lie along a row. All devices make a sum over rows in leafWays parts, which they then add in order.
const (
	leafCols  = 16
	leafWays  = 16
	leafLanes = leafCols * leafWays
	// leafGroup is the number of rows that a GPU's lane loads at once.
	leafGroup  = 8
	mostChunks = 256
	// mostAlone is the number of rows up to which one block takes all the steps, in one launch.
	mostAlone = 512
	// mostScattered is the number of rows above which a CPU, whose caches would not hold them, puts them together.
	mostScattered = 1024
)

// factorLeaf takes as many steps as tau has rows (LAPACK's geqr2), in up to leafCols adjacent columns.
func (m *Machine) factorLeaf(a, tau View) {
	if m.reflectInRegisters(a, tau) {
		return
	}
	defer m.Release(m.Mark())
	if !m.Target.IsGPU() && a.Rows > mostScattered && a.Row >= 8*leafCols {
		home := a
		a = m.New(a.DType, 1, a.Rows*leafCols, 1)
		a.Shape, a.Row = home.Shape, leafCols
		m.Copy(a, home, Move{})
		defer m.Copy(home, a, Move{})
	}
	chunk := roundUp(ceilDiv(a.Rows, mostChunks), leafGroup*leafWays)
	if a.Rows <= mostAlone || !m.Target.IsGPU() && !m.Reproducible {
		chunk = max(chunk, mostAlone)
	}
	chunks := ceilDiv(a.Rows, chunk)
	// The last row of these is the one on the diagonal.
	given, left := m.New(a.DType, a.Count, chunks+1, leafCols), m.New(a.DType, a.Count, chunks+1, leafCols)
	launch := func(from, to int) {
		m.run(&step{
			kernel:   reflector{a.DType, from >= 0, a.Cols < leafCols},
			operands: operands{a, given, left, tau}, sizes: sizes{from, to, a.Rows, chunk, chunks, a.Cols},
			down: chunks, work: a.Rows * leafCols * (to - from),
		})
		given, left = left, given
	}
	if chunks == 1 {
		left = given
		launch(-1, 0)
		launch(0, tau.Rows)
		return
	}
	for j := -1; j < tau.Rows; j++ {
		launch(j, j+1)
	}
}

// The operands of a reflector.
const (
	leafOperand = iota
	givenOperand
	leftOperand
	tauOperand
)

// reflector takes some steps of a leaf, or only one if there are several chunks. Step −1 only sums.
type reflector struct {
	dtype    array.DType
	reflects bool
	// narrow says that the leaf has fewer columns than leafCols.
	narrow bool
}

// leafCrew is the state of a reflector. A line has a lane's numbers of one row: one on a GPU, and on a CPU one for
// each vector.
type leafCrew struct {
	*tile.Crew
	j, next                   tile.Int
	rows, chunk, chunks, cols tile.Int
	narrow                    bool
	columns                   []tile.Int
	way                       tile.Int // on a GPU
	board                     tile.Scratch

	// The reflection is I − tau·v·vᴴ, and factor turns column j into v.
	beta, tau, factor tile.Scalar
	head              []tile.Scalar // row j
	// The multiples of v that the lane's columns lose, and that the next column does.
	multiples    []tile.Scalar
	nextMultiple tile.Scalar
}

func (k reflector) Generate(t tile.Target) (*ir.Program, error) {
	return tile.GenerateCrew("reflect", k.dtype, t, leafLanes, func(c *tile.Crew) {
		c.For(c.Size(0), c.Size(1), 1, func(j tile.Int) {
			l := newLeafCrew(c, j, k.narrow)
			if k.reflects {
				l.findReflection()
			}
			c.EachTile(func(down, _ tile.Int) { l.visit(down, k.reflects) })
			c.Sync()
		})
	})
}

func newLeafCrew(c *tile.Crew, j tile.Int, narrow bool) *leafCrew {
	l := &leafCrew{
		Crew: c, j: j, next: j.Plus(1).Min(c.Size(5).Plus(-1)), rows: c.Size(2), chunk: c.Size(3), chunks: c.Size(4), cols: c.Size(5),
		narrow: narrow, board: c.Scratch(c.DType, leafLanes),
	}
	way, column := c.Lane().DivMod(leafCols)
	if l.way = way; !c.Target.IsGPU() {
		column = c.Lane()
	}
	for left := 0; left < leafCols; left += c.Lanes {
		l.columns = append(l.columns, column.Plus(left))
	}
	return l
}

// visit does the step in a chunk. The first one also has the rows on the diagonal.
func (l *leafCrew) visit(number tile.Int, reflects bool) {
	top := number.Mul(l.chunk)
	sums := l.sum(top, l.j, top.Add(l.chunk).Min(l.rows), func(rows []leafRow, sums []tile.Variable) { l.advance(rows, sums, reflects) })
	l.store(leftOperand, number, sums, l.Bool(true))
	l.If(number.Equals(l.Int(0)), func() {
		below := l.j.Plus(1)
		l.store(leftOperand, l.chunks, l.load(leafOperand, below, below.Less(l.rows)), l.Bool(true))
		if reflects {
			l.record()
		}
	})
}

// place returns where number v of a line lies, in row i of an operand.
func (l *leafCrew) place(operand int, i tile.Int, v int) tile.Sheet {
	row := l.Operand(operand, l.DType, true).Down(i)
	if l.Target.IsGPU() {
		return row.Right(l.columns[v])
	}
	return row.Right(l.Int(v * l.Lanes)).Along()
}

// has reports whether an operand has the column for number v of a line.
func (l *leafCrew) has(operand, v int) tile.Mask {
	return l.Bool(operand != leafOperand || !l.narrow).Or(l.columns[v].Less(l.cols))
}

func (l *leafCrew) load(operand int, i tile.Int, where tile.Mask) (line []tile.Scalar) {
	for v := range l.columns {
		line = append(line, l.place(operand, i, v).Load(where.And(l.has(operand, v))))
	}
	return line
}

func (l *leafCrew) store(operand int, i tile.Int, line []tile.Scalar, where tile.Mask) {
	for v, x := range line {
		l.place(operand, i, v).Store(x, where.And(l.has(operand, v)))
	}
}

// publish returns an array from which every lane can read all of a line.
func (l *leafCrew) publish(line []tile.Scalar) tile.Scratch {
	s := l.Scratch(l.DType, leafCols)
	for v, x := range line {
		s.Set(l.columns[v], x, l.Bool(!l.Target.IsGPU()).Or(l.way.Equals(l.Int(0))))
	}
	l.Sync()
	return s
}

type leafRow struct {
	i    tile.Int
	live tile.Mask
}

func (l *leafCrew) newSums() (sums []tile.Variable) {
	for range l.columns {
		sums = append(sums, l.NewVariable(l.Element(0)))
	}
	return sums
}

// sum returns the line to which add adds for the rows from top to end, but for those up to skipped.
func (l *leafCrew) sum(top, skipped, end tile.Int, add func([]leafRow, []tile.Variable)) (line []tile.Scalar) {
	totals := l.newSums()
	height, _ := end.Sub(top).Plus(leafWays - 1).DivMod(leafWays)
	part := func(way tile.Int) (from, to tile.Int) {
		from = top.Add(way.Mul(height))
		return from.Max(skipped.Plus(1)), from.Add(height).Min(end)
	}
	if l.Target.IsGPU() {
		from, to := part(l.way)
		l.For(l.Int(0), height, leafGroup, func(done tile.Int) {
			rows := make([]leafRow, leafGroup)
			for r := range rows {
				i := from.Add(done).Plus(r)
				rows[r] = leafRow{i, i.Less(to)}
			}
			add(rows, totals)
		})
		l.board.Set(l.Lane(), totals[0].Get(), l.Bool(true))
		l.Sync()
		total := l.board.Get(l.columns[0]).Add(l.Element(0).Opaque())
		for way := 1; way < leafWays; way++ {
			total = total.Add(l.board.Get(l.columns[0].Plus(way * leafCols)))
		}
		return []tile.Scalar{total}
	}
	l.For(l.Int(0), l.Int(leafWays), 1, func(way tile.Int) {
		sums := l.newSums()
		from, to := part(way)
		l.For(from, to, 1, func(i tile.Int) { add([]leafRow{{i, l.Bool(true)}}, sums) })
		for v, total := range totals {
			total.Set(total.Get().Add(sums[v].Get()))
		}
	})
	for _, total := range totals {
		line = append(line, total.Get())
	}
	return line
}

// findReflection adds up what the chunks left. Every block does that for itself.
func (l *leafCrew) findReflection() {
	l.head = l.load(givenOperand, l.chunks, l.Bool(true))
	first := l.Operand(givenOperand, l.DType, true).From(l.chunks, l.j).Get()
	dots := l.sum(l.Int(0), l.Int(-1), l.chunks, func(rows []leafRow, sums []tile.Variable) {
		for _, row := range rows {
			for v, x := range l.load(givenOperand, row.i, row.live) {
				sums[v].Set(sums[v].Get().Add(x))
			}
		}
	})
	l.beta, l.tau, l.factor = algo.Householder(l.Kernel, first, l.publish(dots).Get(l.j).Real())
	multiple := func(column tile.Int, product tile.Scalar) tile.Scalar {
		return l.j.Less(column).Pick(l.tau.Conj().Mul(product), l.Element(0))
	}
	products := make([]tile.Scalar, len(dots))
	for v, column := range l.columns {
		products[v] = l.head[v].AddMul(l.factor.Conj(), dots[v])
		l.multiples = append(l.multiples, multiple(column, products[v]))
	}
	l.nextMultiple = multiple(l.next, l.publish(products).Get(l.next))
}

// advance reflects some rows, and adds their products with the next column to the sums.
func (l *leafCrew) advance(rows []leafRow, sums []tile.Variable, reflects bool) {
	lines, pivots, nexts := make([][]tile.Scalar, len(rows)), make([]tile.Scalar, len(rows)), make([]tile.Scalar, len(rows))
	for r, row := range rows {
		at := l.Operand(leafOperand, l.DType, true).Down(row.i)
		if lines[r], nexts[r] = l.load(leafOperand, row.i, row.live), at.Right(l.next).Load(row.live); reflects {
			pivots[r] = at.Right(l.j).Load(row.live)
		}
	}
	l.Sync()
	for r, row := range rows {
		line, y := lines[r], nexts[r]
		if reflects {
			v := pivots[r].Mul(l.factor)
			y = y.SubMul(v, l.nextMultiple)
			for n, column := range l.columns {
				line[n] = column.Equals(l.j).Pick(v, line[n].SubMul(v, l.multiples[n]))
			}
			l.store(leafOperand, row.i, line, row.live)
		}
		y = l.j.Plus(1).Less(row.i).Pick(y.Conj(), l.Element(0))
		for n, sum := range sums {
			sum.Set(sum.Get().AddMul(y, line[n]))
		}
	}
}

// record stores row j and tau.
func (l *leafCrew) record() {
	line := make([]tile.Scalar, len(l.columns))
	for v, column := range l.columns {
		line[v] = column.Equals(l.j).Pick(l.beta, l.head[v].Sub(l.multiples[v]))
	}
	l.store(leafOperand, l.j, line, l.Bool(true))
	l.Operand(tauOperand, l.DType, false).Down(l.j).Set(l.tau)
}
