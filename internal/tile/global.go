package tile

import (
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/ir"
)

// Operand is this matrix's part of an input or an output, in global memory.
type Operand struct {
	k          *Kernel
	buffer     int
	strides    int // the first of their two parameters
	storage    Storage
	dtype      array.DType
	rows, cols int
	transposed int // 1 if the axes have changed places
	firstRow   int // of a band
	// If manyColumns, the operand has ColumnsParam columns, and this is a window of cols of them.
	manyColumns bool
	firstColumn ir.Value
	// runStart, if there is one, makes this a run of the rows of a taller operand.
	runStart ir.Value
	// These are for fused kernels: see local.go.
	local  cells
	origin Index
	common bool
	space  ir.Space
	pitch  int // the length of a whole line
	// These are for LAPACK's conventions: see overwrite.go.
	stored     Part
	spared     Mask
	firstPivot int
}

// ManyColumns, as an operand's width, says that it is known only at run time.
const ManyColumns = -1

// Input describes operand i of the launch. An output is one that is also given to Spoil.
func (k *Kernel) Input(i int, s Storage, t array.DType, rows, cols int) Operand {
	o := Operand{k: k, buffer: i, strides: 2 * i, storage: s, dtype: t, rows: rows, cols: cols, manyColumns: cols == ManyColumns}
	_, o.pitch = o.lines()
	return o
}

// IsWide reports whether the operand's width is ManyColumns.
func (o Operand) IsWide() bool { return o.manyColumns }

// EachWindow calls body for as many of the columns of in and out as suit the plan, until all are
// done. The last window may repeat the last column.
func (k *Kernel) EachWindow(in, out Operand, body func(in, out Operand)) {
	width := k.Plan.Cols * 4
	if k.Plan.Panel > 0 {
		width = 8
	} else if (in.rows+k.Plan.Rows-1)/k.Plan.Rows*k.DType.Size() > 32 {
		width /= 2 // the factors leave few registers
	}
	k.Windows(width, []Operand{in, out}, func(windows []Operand) { body(windows[0], windows[1]) })
}

// T returns a view of the transpose.
func (o Operand) T() Operand {
	o.rows, o.cols, o.storage.ColumnMajor, o.transposed = o.cols, o.rows, !o.storage.ColumnMajor, 1-o.transposed
	return o
}

// Dims returns the numbers of rows and columns.
func (o Operand) Dims() (rows, cols int) { return o.rows, o.cols }

// element is a position on its way to or from global memory.
type element struct {
	i, j  Index
	where Mask
}

func (o Operand) places(elements []element, where Mask) []place {
	places := make([]place, len(elements))
	for n, e := range elements {
		places[n] = o.place(e.i, e.j, e.where.And(where))
	}
	return places
}

// loadElements reads part of a triangle. If the plan stages, the lanes must ask for all of it at once.
func (k *Kernel) loadElements(from Operand, elements []element, t Triangle) []Scalar {
	if k.stages(from) {
		return k.newStage(from).load(elements, t)
	}
	return k.load(from.dtype, from.places(elements, k.Bool(true)))
}

// storeElements is the reverse of loadElements.
func (k *Kernel) storeElements(to Operand, elements []element, xs []Scalar) {
	for n, x := range xs {
		xs[n] = k.canonical(x)
	}
	to.restrict(elements, xs)
	if k.stages(to) {
		k.newStage(to).store(elements, xs)
	} else {
		k.store(to.dtype, to.places(elements, k.isLive()), xs)
	}
}

// StoreEntry writes entry i of an output that is one column.
func (k *Kernel) StoreEntry(to Operand, i Index, x Scalar) {
	at := to.place(i, At(0), k.isLive().And(k.Equal(k.member, At(0))))
	k.storeOne(to.dtype, at, k.canonical(x))
}

// StoreScalar writes a 1×1 output.
func (k *Kernel) StoreScalar(to Operand, x Scalar) { k.StoreEntry(to, At(0), x) }

// canonical returns x as it is to be stored.
func (k *Kernel) canonical(x Scalar) Scalar {
	if !k.Reproducible {
		return x
	}
	return x.each(func(v ir.Value) ir.Value { return k.b.Do(ir.Add, v, k.Real(0).re) })
}

func (k *Kernel) param(i int) Int {
	if k.call != nil {
		return Int{k, k.b.Int(ir.I64, k.call.Params[i])}
	}
	return Int{k, k.b.Param(i)}
}

func (k *Kernel) ownItem() ir.Value {
	if k.visited != ir.None {
		return k.visited
	}
	return k.b.Position(ir.OwnItem, k.integer)
}

func (k *Kernel) liveItems() Index {
	return Int{k, k.b.Position(ir.Live, k.integer)}.Index(1, k.items)
}

// isLive reports whether the lane may store. Lanes past the end of the batch repeat its last matrix,
// which is harmless only where all lanes of a block load before any stores.
func (k *Kernel) isLive() Mask {
	if !k.Target.IsGPU() || k.call != nil && k.call.Local {
		return k.Bool(true)
	}
	return k.Less(k.divide(k.lane, k.group), k.liveItems())
}

// lines returns the number of the operand's lines, and their length.
func (o Operand) lines() (count, length int) {
	if o.storage.ColumnMajor {
		return o.cols, o.rows
	}
	return o.rows, o.cols
}

// orient turns a row and a column into a line and a position in it, or back.
func (o Operand) orient(i, j Index) (Index, Index) {
	if o.storage.ColumnMajor {
		return j, i
	}
	return i, j
}

// place returns where element (i, j) of this lane's matrix lies.
func (o Operand) place(i, j Index, where Mask) place {
	k, i := o.k, i.Plus(o.firstRow)
	if o.local != nil {
		return o.localPlace(i, j, where)
	}
	indices := []Index{i, j}
	if window := &indices[1-o.transposed]; o.firstColumn != ir.None {
		column := Int{k, o.firstColumn}.Add(k.IntOf(*window)).Min(k.param(ColumnsParam).Plus(-1))
		*window = Index{base: column.v, hi: All.to.hi}
	}
	p := place{Address: ir.Address{Space: o.space, Buffer: o.buffer, Const: o.origin.off}, where: where}
	if !o.common {
		p.Item = k.ownItem()
	}
	addTerm := func(x Int) {
		term := &p.Index
		if k.b.Uniform(x.v) {
			term = &p.Offset
		}
		if *term != ir.None && k.b.Type(x.v) != k.b.Type(*term) {
			x = x.as(ir.I64)
		}
		if *term != ir.None {
			x = x.Add(Int{k, *term})
		}
		*term = x.v
	}
	if !o.origin.isConstant() {
		addTerm(Int{k, o.origin.base})
	}
	if stride, known := o.stride(0); o.runStart != ir.None && known {
		addTerm(Int{k, o.runStart}.with(ir.Mul, int64(stride)))
	} else if o.runStart != ir.None {
		addTerm(k.param(o.strides).do(ir.Mul, Int{k, o.runStart}))
	}
	for axis, index := range indices {
		if stride, known := o.stride(axis); known {
			if p.Const += index.off * stride; !index.isConstant() {
				addTerm(Int{k, index.base}.with(ir.Mul, int64(stride)))
			}
			continue
		}
		stride := k.param(o.strides + (axis ^ o.transposed))
		if !index.isConstant() {
			addTerm(stride.do(ir.Mul, Int{k, index.base}))
		}
		if index.off != 0 {
			addTerm(stride.with(ir.Mul, int64(index.off)))
		}
	}
	return p
}

// stride returns the distance between rows (axis 0) or columns (axis 1), if it is a constant.
func (o Operand) stride(axis int) (stride int, known bool) {
	if o.local != nil {
		return o.localStride(axis), true
	}
	s := o.storage
	if alongLine := (axis == 0) == s.ColumnMajor; alongLine {
		return 1, s.Packing >= Lines
	}
	if o.k.call != nil { // its operands are Packed, even where a band of one is not
		return o.pitch, true
	}
	_, length := o.lines()
	return length, s.Packing >= Packed && (s.ColumnMajor != (o.transposed == 1) || !o.manyColumns)
}
