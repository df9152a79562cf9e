package lapack

import (
	"slices"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/tile"
)

// usage says what a routine overwrites of an operand.
type usage struct {
	writes   bool
	triangle tile.Triangle
}

var read, written = usage{}, usage{writes: true}

// triangleOf returns the usage that overwrites the triangle that the options name.
func triangleOf(opts op.Options) usage {
	if opts.Has(op.Upper) {
		return usage{true, tile.Upper}
	}
	return usage{true, tile.Lower}
}

// An operand is an argument with matrices, or a temporary batch.
type operand struct {
	// Array has the matrices of the current piece.
	*engine.Array

	name   string
	dtype  array.DType
	layout array.Layout
	usage
	// At most one of these is set, and neither for a temporary or an empty argument.
	whole *engine.Array
	table hostTable

	// These are the room for whole and for Array.
	loan  engine.Loan
	piece engine.Array
}

func (c *Call) newOperand(t array.DType, l array.Layout) *operand {
	o := &c.room[c.taken]
	o.dtype, o.layout = t, l
	c.taken++
	return o
}

// add adds an argument. One without elements is never used.
func (c *Call) add(name string, t array.DType, b Batch, rows, cols int, use usage) *operand {
	shape := array.Shape{Count: c.count, Rows: rows, Cols: cols}
	o := c.newOperand(t, array.Layout{Shape: shape, Strides: array.Strides{Batch: b.Stride, Row: 1, Col: b.LD}})
	o.name, o.usage = name, use
	if c.err != nil || shape.IsEmpty() {
		return o
	}
	var err error
	if b.Pointers {
		err = o.follow(c.handle, b.Data)
	} else {
		o.whole, err = c.handle.Array(&o.loan, name, t, b.Data, o.layout)
	}
	if err != nil {
		c.fail(&ArgumentError{name, err})
		return o
	}
	c.checkAgainstOthers(o)
	c.operands = append(c.operands, o)
	return o
}

// temporary adds a batch that lasts for one piece.
func (c *Call) temporary(t array.DType, rows, cols int) *operand {
	o := c.newOperand(t, array.ColumnMajor(array.Shape{Count: c.count, Rows: rows, Cols: cols}))
	c.operands = append(c.operands, o)
	return o
}

func (o *operand) isTemporary() bool { return o.whole == nil && o.table == nil }

func (o *operand) isOnGPU() bool { return o.whole != nil && o.whole.GPU() != nil }

func (o *operand) side() string {
	if o.isOnGPU() {
		return "the GPU's"
	}
	return "the host's"
}

func (c *Call) checkAgainstOthers(o *operand) {
	if o.writes && o.whole != nil && o.whole.Layout().OverlapsItself() {
		c.refuse(o.name, engine.ErrOverlap, "is overwritten, but its members overlap: they are %d elements apart", o.layout.Batch)
	}
	for _, other := range c.operands {
		if other.isTemporary() {
			continue
		}
		if o.isOnGPU() != other.isOnGPU() {
			c.refuse(o.name, engine.ErrDevice, "is in %s memory, but %s is in %s", o.side(), other.name, other.side())
		} else if (o.writes || other.writes) && o.whole != nil && other.whole != nil {
			if overlap, _ := o.whole.Overlaps(other.whole); overlap {
				c.refuse(o.name, engine.ErrOverlap, "overlaps %s", other.name)
			}
		}
	}
}

type limits struct{ host, gpu int }

// pieceBytes is the most scratch memory that a piece takes, unless a single member needs more.
var pieceBytes = limits{32 << 20, 256 << 20}

// do calls body for one piece of the batch after another. Only operands that need scratch memory make several.
func (c *Call) do(body func()) {
	if c.err != nil || len(c.operands) == 0 || c.count == 0 || !c.place() {
		return
	}
	memberBytes := 0
	for _, o := range c.operands {
		if c.needsScratch(o) {
			memberBytes += o.layout.Rows * o.layout.Cols * o.dtype.Size()
		}
		o.Array = o.whole
	}
	if memberBytes == 0 {
		body()
		return
	}
	limit, bytes := pieceBytes.host, 0
	if c.stream != nil {
		limit = pieceBytes.gpu
	}
	size := min(max(limit/memberBytes, 1), c.count)
	for _, o := range c.operands {
		if c.needsScratch(o) {
			bytes += engine.ScratchBytes(o.dtype, o.shape(size))
		}
	}
	c.fail(c.stream.WithScratch(bytes, func(s engine.Scratch) error {
		for first := 0; first < c.count && c.err == nil; first += size {
			c.piece(s, first, min(size, c.count-first), body)
		}
		return nil
	}))
}

// place finds where the call runs, and reports whether it can. Work on the host comes after that of the stream.
func (c *Call) place() bool {
	if c.operands[0].isOnGPU() {
		c.stream, c.device = c.handle.Stream(), c.handle.Device()
	} else if c.device, c.err = c.handle.Device().Host(); c.err == nil {
		c.err = c.handle.WaitForHost(c.ctx)
	}
	return c.err == nil
}

func (c *Call) needsScratch(o *operand) bool {
	return o.whole == nil || c.staged && o.whole.IsIndirect()
}

func (o *operand) shape(count int) array.Shape {
	return array.Shape{Count: count, Rows: o.layout.Rows, Cols: o.layout.Cols}
}

func (c *Call) piece(s engine.Scratch, first, count int, body func()) {
	clear(c.views[:c.viewed])
	c.viewed = 0
	for _, o := range c.operands {
		if o.Array = &o.piece; !c.needsScratch(o) {
			o.piece = o.whole.Members(first, count)
		} else if o.piece = *s.New(o.dtype, o.shape(count)); !o.isTemporary() {
			c.gather(o, first)
		}
	}
	body()
	for _, o := range c.operands {
		if o.writes && c.needsScratch(o) {
			c.scatter(o, first)
		}
	}
}

// doNothing is do for a routine on empty matrices. It reports whether any of the sizes is zero, and then clears info.
func (c *Call) doNothing(sizes ...int) bool {
	empty := slices.Contains(sizes, 0)
	if empty {
		c.do(c.clearInfo)
	}
	return empty
}

func (c *Call) clearInfo() {
	if c.info != nil {
		c.number(now, c.info.Array, 0)
	}
}
