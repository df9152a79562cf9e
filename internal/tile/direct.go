package tile

import (
	"math"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/ir"
)

// A direct kernel works on its operands where they lie, and has their sizes as parameters. It uses the loops of
// each.go, under their rules. On a CPU its indices are the same for all matrices.

// The arguments of a direct kernel are apart from those of an operation, so that it can be a Rider. Operand i is buffer
// FreeBuffer+i, with the strides of its rows and columns in the parameters from DirectStridesParam+2i on.
const (
	MaxDirectOperands  = ir.MaxBuffers - FreeBuffer
	DirectLengths      = 3
	DirectStridesParam = FreeParam + DirectLengths
)

// A Rider is a direct kernel that runs within a GPU's kernel for an operation, and so saves a launch. The lanes of each
// matrix do it after all else, when even the status is stored, or if First before all else.
type Rider struct {
	Write    func(*Kernel)
	Indirect ir.BufferSet
	First    bool
}

// carry writes the kernel's rider, if it has one for this end.
func (k *Kernel) carry(first bool) {
	if k.Rider == nil || k.Rider.First != first {
		return
	}
	plan := k.Plan
	k.settle()
	k.Plan = Plan{Rows: plan.Rows, Cols: plan.Cols, Memory: true, Strip: 1}
	k.synchronize()
	k.Rider.Write(k)
	k.settle()
	k.synchronize()
	k.Plan = plan
}

// GenerateDirect returns a direct kernel, which on a GPU has the given power of two of lanes to a matrix.
func GenerateDirect(name string, dtype array.DType, t Target, lanes int, indirect ir.BufferSet, write func(*Kernel)) (*ir.Program, error) {
	c := Config{Name: name, DType: dtype, N: All.to.hi, Target: t, Plan: Plan{Rows: 1, Cols: 1, Memory: true, Strip: 1}, Indirect: indirect}
	if t.IsGPU() {
		c.Report, c.Target.Lanes = Log, blockLanes
		c.Plan.Rows, c.Plan.Cols = min(lanes, ir.SubgroupSize), max(lanes/ir.SubgroupSize, 1)
	}
	return Generate(c, write)
}

// Direct describes operand i of a direct kernel. If adjacent, so are the elements of a column.
func (k *Kernel) Direct(i int, t array.DType, adjacent bool) Operand {
	s := Storage{ColumnMajor: true}
	if adjacent {
		s.Packing = Lines
	}
	o := k.Input(FreeBuffer+i, s, t, ManyRows, ManyColumns)
	o.strides = DirectStridesParam + 2*i
	return o
}

// Length returns the size that is parameter FreeParam+i.
func (k *Kernel) Length(i int) Index { return k.IntParam(FreeParam+i).Index(0, math.MaxInt32) }

// Sum returns i + j, which must not exceed MaxLength.
func (k *Kernel) Sum(i, j Index) Index { return k.IntOf(i).Add(k.IntOf(j)).Index(0, MaxLength) }

// Difference returns i − j, which must not be negative.
func (k *Kernel) Difference(i, j Index) Index { return k.IntOf(i).Sub(k.IntOf(j)).Index(0, i.hi-j.lo) }

// Least returns the smaller of two indices.
func (k *Kernel) Least(i, j Index) Index { return k.extreme(ir.Min, i, j) }

// Total returns the sum of f over a span, whose indices it deals as ForAll does.
func (k *Kernel) Total(s Span, f func(i Index) Scalar) Scalar {
	sum := k.NewVariable(k.Element(0))
	k.ForAll(s, func(i Index) { sum.Set(sum.Get().Add(f(i))) })
	return sum.Get().each(func(part ir.Value) ir.Value { return k.acrossGroup(Scalar{k: k, re: part}, Scalar.Add).re })
}

func (o Operand) run(i, j Index, count int, where Mask) []place {
	places := make([]place, count)
	for n := range places {
		places[n] = o.place(i.Plus(n), j, where)
	}
	return places
}

// Run reads count elements of column j, from row i on.
func (o Operand) Run(i, j Index, count int) []Scalar {
	return o.k.load(o.dtype, o.run(i, j, count, o.k.Bool(true)))
}

// Set overwrites elements of column j, from row i on.
func (o Operand) Set(i, j Index, xs ...Scalar) {
	o.k.store(o.dtype, o.run(i, j, len(xs), o.k.isLive()), xs)
}

// SetWhere is Set under a condition. Since a CPU is slow with masks, it stores what was there instead.
func (o Operand) SetWhere(where Mask, i, j Index, x Scalar) {
	if k := o.k; k.Target.IsGPU() {
		k.storeOne(o.dtype, o.place(i, j, where.And(k.isLive())), x)
	} else {
		o.Set(i, j, where.Pick(x, o.At(i, j)))
	}
}

// IntAt reads entry i of a column of integers.
func (o Operand) IntAt(i Index) Int { return o.At(i, At(0)).bits().as(o.k.integer) }

// SetInt overwrites what IntAt reads.
func (o Operand) SetInt(i Index, x Int) { o.Set(i, At(0), x.asBits()) }

// Holds reports whether element (i, j) is in the triangle.
func (t Triangle) Holds(k *Kernel, i, j Index) Mask { return k.holds(t, i, j) }
