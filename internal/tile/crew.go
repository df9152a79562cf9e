package tile

import (
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/status"
)

// A crew's arguments. Operand i is Buffers[i], and its batch, row and column strides, in elements, are the
// Params from 3i on. The Stride of its buffer is 0 on a GPU, and on a CPU the bytes from one column to the next.
const (
	CrewOperands = 7
	// OutcomeBuffer has a status.Word for each matrix. CrewScratchBuffer has CrewScratchBytes, on a CPU.
	OutcomeBuffer     = CrewOperands
	CrewScratchBuffer = CrewOperands + 1
	CrewScratchBytes  = ir.CommonSharedBytes

	// SizeParam is the first of the numbers that Size reads.
	SizeParam = 3 * CrewOperands
	// gridParam is the first of four that say which tiles a launch has.
	gridParam = ir.MaxParams - 4
)

// A Crew is a block of lanes that works on one tile after another of a matrix whose size is known only at run
// time. On a GPU it is a block of threads. On a CPU it is one vector, and there is one matrix.
//
// Its Scalars, Ints and Masks are those of a lane. Checks of inputs and results flag the matrix.
type Crew struct {
	*Kernel
	// Lanes is the size of the crew.
	Lanes int

	matrix, down, across Int
	scratchBytes         int
	candidates           [2]Scratch // of Greatest, which uses them in turn
	contests             int
}

// CrewLanes returns the size of a crew, which on a GPU is as wished.
func CrewLanes(t Target, dtype array.DType, wish int) int {
	if t.IsGPU() {
		return wish
	}
	return t.VectorBytes / dtype.Real().Size()
}

// GenerateCrew returns the program that write describes. On a GPU, the lanes must be whole subgroups.
func GenerateCrew(name string, dtype array.DType, t Target, gpuLanes int, write func(*Crew)) (*ir.Program, error) {
	k := &Kernel{Config: Config{Name: name, DType: dtype, Target: t, Reproducible: true}, real: ir.F32, integer: ir.I32, items: 1}
	if dtype.Real() == array.F64 {
		k.real = ir.F64
	}
	if k.lanes = CrewLanes(t, dtype, gpuLanes); !t.IsGPU() {
		k.integer, k.items = k.real.Bits(), k.lanes
	}
	k.b = ir.NewBuilder(name+"_"+dtype.String(), k.lanes, k.items)
	c := &Crew{Kernel: k, Lanes: k.lanes, matrix: k.Int(0)}
	if t.IsGPU() {
		var rest Int
		rest, c.across = c.divideBlocks(Int{k, k.b.Position(ir.First, ir.I64)}, gridParam+1)
		c.matrix, c.down = c.divideBlocks(rest, gridParam)
	}
	k.outcome = k.newOutcome()
	write(c)
	c.Fail(k.outcome.results.Get().NonZero(), status.Overflow, k.Int(-1))
	c.Fail(k.outcome.inputs.Get().NonZero(), status.NonFinite, k.Int(-1))
	return k.b.Finish()
}

// Tiles is a rectangle of the tiles of a matrix.
type Tiles struct{ Top, Left, Down, Across int }

// Bind sets a crew's arguments for the tiles of count matrices. On a GPU the tiles must start at the first.
func (g Tiles) Bind(t Target, dtype array.DType, count int, args *ir.Args) {
	grid := args.Params[gridParam:]
	grid[0], grid[1] = int64(g.Top+g.Down), int64(g.Left+g.Across)
	if t.IsGPU() {
		args.Count, grid[2], grid[3] = int64(count*g.Down*g.Across), 1<<32/grid[0], 1<<32/grid[1]
	} else {
		args.Count, grid[2], grid[3] = int64(CrewLanes(t, dtype, 0)), int64(g.Top), int64(g.Left)
	}
}

// divideBlocks divides by a parameter, whose inverse comes two places after it and may fall short by one.
func (c *Crew) divideBlocks(x Int, param int) (quotient, remainder Int) {
	divisor := c.param(param)
	quotient = x.Mul(c.param(param+2)).shift(ir.Shr, 32)
	exact := x.Sub(quotient.Mul(divisor)).Less(divisor)
	quotient = exact.PickInt(quotient, quotient.Plus(1))
	return quotient, x.Sub(quotient.Mul(divisor)).as(c.integer)
}

// EachTile calls body for the crew's tiles, in no order. What precedes it is done once on a CPU, and for each
// tile on a GPU.
func (c *Crew) EachTile(body func(down, across Int)) {
	if c.Target.IsGPU() {
		body(c.down, c.across)
		return
	}
	grid := func(i int) Int { return c.param(gridParam + i).as(c.integer) }
	c.For(grid(2), grid(0), 1, func(down Int) {
		c.b.Yield()
		c.For(grid(3), grid(1), 1, func(across Int) { body(down, across) })
	})
}

// LimitRegisters caps those of a GPU's lane, so that more blocks run at once.
func (c *Crew) LimitRegisters(n int) { c.b.LimitRegisters(n) }

// Size returns number i of those that the launch gives.
func (c *Crew) Size(i int) Int { return c.param(SizeParam + i).as(c.integer) }

// Lane returns the lane's number.
func (c *Crew) Lane() Int { return Int{c.Kernel, c.b.Position(ir.Lane, c.integer)} }

// For calls body for from, from+step, ... before to. The bounds must follow from sizes, tiles and counters alone.
func (c *Crew) For(from, to Int, step int, body func(i Int)) {
	c.b.For(from.v, to.v, step, func(i ir.Value) { body(Int{c.Kernel, i}) })
}

// If runs body in all lanes if cond holds in any.
func (c *Crew) If(cond Mask, body func()) { c.b.If(ir.Block, cond.v, body) }

// IfInSubgroup is If for each subgroup of a GPU on its own. It cannot hold a Sync.
func (c *Crew) IfInSubgroup(cond Mask, body func()) { c.b.If(ir.Subgroup, cond.v, body) }

// OfMember returns the x of one lane in this lane's group, whose size is a power of two within a GPU's subgroup.
func (c *Crew) OfMember(x Scalar, member Int, group int) Scalar {
	return x.each(func(v ir.Value) ir.Value { return c.b.DoImm(ir.Shuffle, group, v, member.v) })
}

// Where runs body in the lanes where cond holds, and on a CPU perhaps in the others. It cannot hold a Sync.
func (c *Crew) Where(cond Mask, body func()) { c.b.If(ir.PerLane, cond.v, body) }

// Sync orders the lanes' accesses to memory before it and after it.
func (c *Crew) Sync() { c.b.Barrier(ir.Block) }

// Across calls body with the mask of the lanes for which first + Lane is below end. A CPU, which is slow with
// masks, gets a copy of body for when that is all of them.
func (c *Crew) Across(first, end Int, body func(live Mask)) {
	live := c.Lane().Less(end.Sub(first))
	if c.Target.IsGPU() {
		body(live)
		return
	}
	partial := end.Less(first.Plus(c.Lanes))
	c.If(partial.Not(), func() { body(c.Bool(true)) })
	c.If(partial, func() { body(live) })
}

// Deal calls body for each i below n, to prepare a Scratch. A GPU's lanes share the work, and a CPU's all do the same.
func (c *Crew) Deal(n int, body func(i Int, live Mask)) {
	if !c.Target.IsGPU() {
		c.For(c.Int(0), c.Int(n), 1, func(i Int) { body(i, c.Bool(true)) })
		return
	}
	for first := 0; first < n; first += c.Lanes {
		i := c.Lane().Plus(first)
		body(i, c.Less(i.Index(first, first+c.Lanes-1), At(n)))
	}
}

// Common returns an integer that all lanes have, in the form that a Sheet needs to reach one place with it.
func (c *Crew) Common(x Int) Int {
	if c.Target.IsGPU() {
		return x
	}
	return Int{c.Kernel, c.b.Do(ir.Greatest, x.v)}
}

// PlusZero returns x, with −0 turned into +0.
func (c *Crew) PlusZero(x Scalar) Scalar { return c.canonical(x) }
