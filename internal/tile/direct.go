package tile

import (
	"math"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/ir"
)

// A direct kernel works on its operands where they lie, and has their sizes as parameters. It uses the loops of
// each.go, under their rules. On a CPU its indices are the same for all matrices.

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
	return k.Input(i, s, t, ManyRows, ManyColumns)
}

// Length returns the size that is parameter FreeParam+i.
func (k *Kernel) Length(i int) Index { return k.IntParam(FreeParam+i).Index(0, math.MaxInt32) }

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
