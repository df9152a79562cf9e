package op

import (
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/tile"
)

// Part is an operation inside a fused kernel, where all its sizes are constants. It takes no option that
// transposes an operand: see Untransposed.
type Part struct {
	Spec
	params [ir.MaxParams]int64
}

// Untransposed returns the options that do the same as the given ones, if the operands for which it reports true
// are transposed. They are inputs and outputs, by their numbers.
func (o *Operation) Untransposed(t array.DType, opts Options) (rest Options, transposed func(i int) bool) {
	if o.IsProduct() {
		return opts &^ (Transpose | TransposeB), func(i int) bool {
			form := o.Operand(i).Form
			return form == LeftFactor && opts.Has(Transpose) || form == RightFactor && opts.Has(TransposeB)
		}
	}
	rest, square, sides := o.canonical(t, opts)
	return rest, func(i int) bool { return o.transposes(i, square, sides) }
}

// NewPart returns the part for a call of the given size.
func (o *Operation) NewPart(t array.DType, size Size, opts Options, c Coefficients) Part {
	layouts := make([]array.Layout, o.Operands(opts))
	for i := range layouts {
		rows, cols := o.Operand(i).Form.Dims(size, opts)
		layouts[i] = array.RowMajor(array.Shape{Count: 1, Rows: rows, Cols: cols})
	}
	var args ir.Args
	spec := o.Bind(t, opts, tile.Log, layouts, &args)
	if spec.M, spec.N = size.M, size.N; o.HasCoefficients() {
		o.BindCoefficients(t, size, c.Resolved(opts).ForFit(t, size, opts), &args)
	}
	return Part{spec, args.Params}
}

// IsWide reports whether operand i is worked on a few columns at a time.
func (p Part) IsWide(i int) bool {
	_, cols := p.Op.Operand(i).Form.Dims(p.Size, p.Options)
	return cols == ManySides
}

// InRegisters returns the part and the plan for operands that lie in the registers of one lane, and whether
// there is room for its work too.
func (p Part) InRegisters(t tile.Target) (Part, tile.Plan, bool) {
	if p.Sides == ManySides {
		p.Sides = int(p.params[tile.ColumnsParam])
	}
	usual := p.Plan(t)
	plan := tile.Plan{Rows: 1, Cols: 1, Stage: t.IsGPU(), Pair: usual.Pair}
	return p, plan, !p.Op.IsProduct() && !usual.Memory && usual.Panel == 0
}

// Spread returns the plan for a kernel whose arrays are in memory, with at least as many lanes to an item as
// the usual plan has. If own, every input is just the item's matrix of a batch.
func (p Part) Spread(t tile.Target, lanes int, own bool) tile.Plan {
	plan := p.unparked(p.Plan(t))
	if plan.Lockstep, plan.Pair = false, false; !t.IsGPU() {
		return plan
	}
	if !own {
		plan.Depth, plan.Tensor = 0, false
	}
	if plan.Rows*plan.Cols == lanes {
		return plan
	}
	if plan.Unroll = false; !plan.Memory && (p.Op.Iterative() || p.Op.Reflects()) {
		plan = tile.Plan{Rows: 1, Cols: 1, Memory: true, Tiled: p.Op.Reflects(), Strip: 4}
	}
	if plan.Tiled { // its rows set the order of its sums
		plan.Cols = lanes / plan.Rows
	}
	return Widen(plan, lanes, p.order())
}

// Widen enlarges a grid for matrices of order n to the given number of lanes.
func Widen(p tile.Plan, lanes, n int) tile.Plan {
	for p.Rows*p.Cols < lanes {
		if p.Rows < ir.SubgroupSize && (p.Rows < n || p.Cols == p.Rows) {
			p.Rows *= 2
		} else {
			p.Cols *= 2
		}
	}
	return p
}

// Call returns the part's constants under a plan.
func (p Part) Call(plan tile.Plan) tile.Call {
	return tile.Call{DType: p.DType, N: p.order(), Plan: plan, Reproducible: p.storesPlusZero(), FixedSums: p.fixedSums(), Params: p.params}
}

// Write writes the operation on its inputs and outputs, inside a tile.Kernel.Call.
func (p Part) Write(k *tile.Kernel, operands []tile.Operand) {
	for i, o := range operands {
		if p.IsWide(i) {
			operands[i] = o.Wide()
		} else if p.Op.IsProduct() && p.Op.Operand(i).Form == RightFactor {
			operands[i] = o.T()
		}
	}
	inputs := len(p.Op.Inputs)
	p.Op.build(&job{Kernel: k, options: p.Options, long: p.Long, window: p.window(), in: operands[:inputs], out: operands[inputs:]})
}
