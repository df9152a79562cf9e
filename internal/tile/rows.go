package tile

import "github.com/manymat/manymat/internal/ir"

// ManyRows, as an operand's height, says that it is RowsParam. Such an operand is read by EachRows or MaxOverRows.
const ManyRows = -1

// Rows is a run of rows of operands that have one height.
type Rows struct {
	slab
	// Height is the most rows that the run may have.
	Height int
}

// AllRows returns the run of all rows of an operand that has a constant number.
func (o Operand) AllRows() Rows {
	return Rows{o.rowStretch().slab(o.k.Int(0).as(ir.I64), o.rows), o.rows}
}

func (o Operand) rowStretch() stretch {
	k := o.k
	if o.rows == ManyRows {
		return stretch{k.Int(0).as(ir.I64), k.param(RowsParam)}
	}
	return stretch{k.Int(0).as(ir.I64), k.Int(o.rows).as(ir.I64)}
}

// FixedHeight is the height of a run with FixedSums, and where the plan has none for ManyRows.
const FixedHeight = 32

// EachRows covers the rows of an operand with runs of the plan's height.
func (k *Kernel) EachRows(o Operand, body func(Rows)) {
	height := k.Plan.Height
	if k.FixedSums || height == 0 && o.rows == ManyRows {
		height = FixedHeight
	}
	if height == 0 || o.rows != ManyRows && o.rows < height {
		height = o.rows
	}
	k.eachRows(o, height, body)
}

func (k *Kernel) eachRows(o Operand, height int, body func(Rows)) {
	k.settle()
	o.rowStretch().eachSlab(height, func(s slab) {
		body(Rows{s, height})
		k.settle()
	})
}

// of returns the run's part of an operand.
func (r Rows) of(o Operand) Operand {
	if o.rows == r.Height {
		return o
	}
	if o.storage.ColumnMajor {
		o.storage.Packing = min(o.storage.Packing, Lines)
	}
	o.rows, o.runStart = r.Height, r.first.v
	return o
}

// prefetchNext has a CPU ask for part j of the run that follows, in an operand with ManyRows. There are as many parts as
// columns. Its own prefetchers fall behind, since it reads in bursts, from as many places as it has lanes.
func (r Rows) prefetchNext(o Operand, j Index) {
	k := o.k
	if k.Target.IsGPU() || k.call != nil || o.rows != ManyRows || o.storage.Packing < Dense {
		return
	}
	size, rows, column := int64(o.dtype.Size()), k.param(RowsParam), k.IntOf(j).as(ir.I64)
	start := r.first.Plus(r.Height).with(ir.Mul, int64(o.cols)).Add(column.with(ir.Mul, int64(r.Height)))
	if o.storage.ColumnMajor {
		start = r.first.Plus(r.Height).Add(column.do(ir.Mul, rows))
	}
	for item := range k.items {
		at := start.with(ir.Mul, size).Add(rows.with(ir.Mul, int64(item*o.cols)*size))
		for bytes := 0; bytes < r.Height*int(size); bytes += prefetchBytes {
			k.b.Prefetch(o.buffer, at.Plus(bytes).v)
		}
	}
}

// Row returns row i of the run.
func (r Rows) Row(i Index) Row {
	return func(o Operand, j Index) Scalar {
		return o.k.loadOne(o.dtype, r.of(o).place(i, j, o.k.Less(i, r.count)))
	}
}

// Row reads the element of an operand in one row and column j. Past the last row it gives zeros.
type Row func(o Operand, j Index) Scalar

// MaxOverRows returns the largest of an initial value and f of each row of an operand. The lanes share the rows.
func (k *Kernel) MaxOverRows(o Operand, initial Int, f func(Row) Int) Int {
	largest := k.NewIntVariable(initial)
	k.eachRows(o, k.group, func(r Rows) { largest.Set(f(r.Row(k.member)).Max(largest.Get())) })
	larger := func(x, y Scalar) Scalar { return x.bits().Max(y.bits()).asBits() }
	return k.acrossGroup(largest.Get().asBits(), larger).bits().as(k.integer)
}

// Windows calls body for the given number of columns of operands that have ManyColumns, until all are done.
// The last window may repeat the last column. Operands of a constant width are passed whole.
func (k *Kernel) Windows(width int, operands []Operand, body func(windows []Operand)) {
	if !operands[0].manyColumns {
		body(operands)
		return
	}
	k.b.For(k.b.Int(ir.I64, 0), k.param(ColumnsParam).v, width, func(first ir.Value) {
		k.b.Yield()
		windows := make([]Operand, len(operands))
		for n, o := range operands {
			o.cols, o.firstColumn = width, first
			windows[n] = o
		}
		k.region(func() { body(windows) })()
	})
}

// StoreInt writes a 1×1 output of integers.
func (k *Kernel) StoreInt(to Operand, x Int) {
	k.storeOne(to.dtype, to.place(At(0), At(0), k.isLive().And(k.Equal(k.member, At(0)))), x.asBits())
}
