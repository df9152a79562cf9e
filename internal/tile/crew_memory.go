package tile

import (
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/ir"
)

// A Sheet is an operand of a crew, seen from one of its elements.
type Sheet struct {
	c        *Crew
	buffer   int
	dtype    array.DType
	row, col Int // strides
	// The element's number has a part that all lanes share, and one that they need not.
	common, own Int
	shift       int
	byItem      bool // each lane adds the buffer's stride
}

// Operand returns operand i, seen from its first element. Adjacent promises a column stride of 1.
func (c *Crew) Operand(i int, t array.DType, adjacent bool) Sheet {
	s := Sheet{c: c, buffer: i, dtype: t, row: c.param(3*i + 1), col: c.param(3*i + 2), own: c.Int(0)}
	if s.common = c.param(3 * i).Mul(c.matrix); adjacent {
		s.col = c.Int(1).as(ir.I64)
	}
	return s
}

// From moves i rows down and j columns right. On a CPU, all lanes must have the same i and j.
func (s Sheet) From(i, j Int) Sheet { return s.advance(i, s.row).advance(j, s.col) }

// Down is From for rows alone.
func (s Sheet) Down(i Int) Sheet { return s.advance(i, s.row) }

// Right is From for columns alone.
func (s Sheet) Right(j Int) Sheet { return s.advance(j, s.col) }

func (s Sheet) advance(steps, stride Int) Sheet {
	b := s.c.b
	if s.c.Target.IsGPU() || b.Uniform(steps.v) {
		steps = steps.as(ir.I64)
	}
	distance := steps.Mul(stride)
	if elements, constant := b.Constant(distance.v); constant {
		s.shift += int(elements)
	} else if b.Uniform(distance.v) {
		s.common = s.common.Add(distance)
	} else {
		s.own = distance.Add(s.own)
	}
	return s
}

// Along moves each lane right by its number.
func (s Sheet) Along() Sheet {
	_, adjacent := s.c.b.Constant(s.col.v)
	if s.byItem = !s.c.Target.IsGPU() && (!adjacent || s.dtype != s.c.DType.Real()); s.byItem {
		return s
	}
	return s.Right(s.c.Lane())
}

func (s Sheet) place(where Mask) place {
	at := place{Address: ir.Address{Buffer: s.buffer, Index: s.own.v, Offset: s.common.v, Const: s.shift}, where: where}
	if s.byItem {
		at.Item = s.c.ownItem()
	}
	return at
}

// Load returns the element, or zero where the mask does not hold.
func (s Sheet) Load(where Mask) Scalar { return s.c.loadOne(s.dtype, s.place(where)) }

// Get is Load for all lanes.
func (s Sheet) Get() Scalar { return s.Load(s.c.Bool(true)) }

// Gather returns the element that lies j columns to the right, where each lane has a j that is not negative.
func (s Sheet) Gather(j Int) Scalar {
	c := s.c
	if c.Target.IsGPU() {
		return s.Right(j).Get()
	}
	x := c.Element(0)
	for lane := range c.Lanes {
		own := c.Lane().Equals(c.Int(lane))
		x = own.Pick(s.Right(c.Common(own.PickInt(j, c.Int(0)))).Get(), x)
	}
	return x
}

// Store writes the element where the mask holds.
func (s Sheet) Store(x Scalar, where Mask) { s.c.storeOne(s.dtype, s.place(where), x) }

// Set is Store for all lanes.
func (s Sheet) Set(x Scalar) { s.Store(x, s.c.Bool(true)) }

// LoadInt is Load for an operand of I32.
func (s Sheet) LoadInt(where Mask) Int { return s.Load(where).bits().as(s.c.integer) }

// StoreInt is Store for an operand of I32.
func (s Sheet) StoreInt(x Int, where Mask) { s.Store(x.asBits(), where) }

// Scratch is an array that the lanes of a crew share. A Sync must part a write from other lanes' accesses. On a
// CPU all lanes must use the same index.
type Scratch struct {
	c     *Crew
	dtype array.DType
	first int
}

// Scratch returns a new array, whose contents are undefined.
func (c *Crew) Scratch(t array.DType, length int) Scratch {
	s := Scratch{c, t, c.scratchBytes / t.Size()}
	c.scratchBytes += (length*t.Size() + vectorBytes - 1) / vectorBytes * vectorBytes
	if c.scratchBytes > max(CrewScratchBytes, c.Target.SharedBytes) {
		panic("a crew's scratch memory is exhausted")
	}
	if c.Target.IsGPU() {
		c.b.Reserve(ir.Shared, c.scratchBytes)
	}
	return s
}

// places returns a run of elements, which starts a constant number of places after the given one.
func (s Scratch) places(at Int, after, count int, where Mask) []place {
	places := make([]place, count)
	for i := range places {
		places[i] = place{Address: ir.Address{Space: ir.Shared, Index: at.v, Const: s.first + after + i}, where: where, aligned: count > 1}
		if !s.c.Target.IsGPU() {
			places[i].Space, places[i].Buffer = ir.Global, CrewScratchBuffer
		}
	}
	return places
}

// Get returns element i.
func (s Scratch) Get(i Int) Scalar { return s.Run(i, 0, 1)[0] }

// Set writes element i where the mask holds.
func (s Scratch) Set(i Int, x Scalar, where Mask) {
	s.c.store(s.dtype, s.places(i, 0, 1, where), []Scalar{x})
}

// GetInt is Get for an array of I32.
func (s Scratch) GetInt(i Int) Int { return s.Get(i).bits().as(s.c.integer) }

// SetInt is Set for an array of I32.
func (s Scratch) SetInt(i, x Int, where Mask) { s.Set(i, x.asBits(), where) }

// Run returns count elements from number at+after on. If they are several, element at must be aligned to 16 bytes.
func (s Scratch) Run(at Int, after, count int) []Scalar {
	return s.c.load(s.dtype, s.places(at, after, count, s.c.Bool(true)))
}

// SetRun is the reverse of Run.
func (s Scratch) SetRun(at Int, xs []Scalar) {
	s.c.store(s.dtype, s.places(at, 0, len(xs), s.c.Bool(true)), xs)
}
