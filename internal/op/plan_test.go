package op_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/backend/interp"
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/tile"
	"github.com/manymat/manymat/internal/verify"
)

var (
	gpu  = tile.Target{}
	avx2 = tile.Target{VectorBytes: 32, Registers: 16}
)

// problem is a batch with its operands in memory.
type problem struct {
	op      *op.Operation
	dtype   array.DType
	options op.Options
	size    op.Size
	layouts []array.Layout
	inputs  [][]verify.Matrix // by matrix, then by operand
}

func newProblem(o *op.Operation, t array.DType, opts op.Options, n, rhs int, columnMajor bool) problem {
	size := op.Order(n, rhs)
	if o.IsCovariance() {
		size = o.UsualSize(n)
	} else if o.IsProduct() {
		size.N += 5 * (rhs - 1)
	} else if o.Reflects() {
		size.M = []int{n, 2*n + 35, (n + 1) / 2}[(n+rhs)%3]
	}
	return sizedProblem(o, t, opts, size, columnMajor)
}

func sizedProblem(o *op.Operation, t array.DType, opts op.Options, size op.Size, columnMajor bool) problem {
	const count = 3
	p := problem{op: o, dtype: t, options: opts, size: size}
	for i := range o.Operands(opts) {
		rows, cols := o.Operand(i).Form.Dims(p.size, opts)
		l := array.RowMajor(array.Shape{Count: count, Rows: rows, Cols: cols})
		if columnMajor {
			l = array.RowMajor(array.Shape{Count: count, Rows: cols, Cols: rows}).Transposed()
		}
		p.layouts = append(p.layouts, l)
	}
	g := verify.NewGenerator(t, 1, uint64(size.N))
	for range count {
		p.inputs = append(p.inputs, g.Inputs(o, opts, p.size))
	}
	return p
}

func (p problem) bind(target tile.Target, args *ir.Args) op.Spec {
	report := tile.Mark
	if target.IsGPU() {
		report = tile.Log
	}
	if p.op.HasCoefficients() {
		p.op.BindCoefficients(p.dtype, p.size, op.Coefficients{}.Resolved(0).ForFit(p.dtype, p.size, 0), args)
	}
	return p.op.Bind(p.dtype, p.options, report, p.layouts, args)
}

// run solves the problem in the checking interpreter, judges the answers, and returns their bytes.
func (p problem) run(target tile.Target, plan tile.Plan) ([]byte, error) {
	args := ir.Args{Count: int64(len(p.inputs))}
	program, err := p.bind(target, &args).Generate(target, plan)
	if err != nil {
		return nil, err
	}
	var memory [ir.MaxBuffers][]byte
	dtype := func(i int) array.DType { return p.op.Operand(i).Form.DType(p.dtype) }
	for i, l := range p.layouts {
		memory[i] = slices.Repeat([]byte{0xff}, l.Count*l.Rows*l.Cols*dtype(i).Size())
		for m := 0; i < len(p.op.Inputs) && m < l.Count; m++ {
			p.inputs[m][i].Store(memory[i], dtype(i), 0, l, m)
		}
	}
	memory[tile.StatusBuffer], memory[tile.LogBuffer] = make([]byte, 4*args.Count), make([]byte, 8)
	memory[tile.WorkBuffer] = make([]byte, (int(args.Count)+program.Items)*program.WorkBytes)
	args.Buffers[tile.StatusBuffer].Stride, args.Buffers[tile.WorkBuffer].Stride = 4, int64(program.WorkBytes)
	if err := interp.Compile(program, true).Run(&args, &memory); err != nil {
		return nil, err
	}
	for m, inputs := range p.inputs {
		var outputs []verify.Matrix
		for i := len(inputs); i < len(p.layouts); i++ {
			outputs = append(outputs, verify.Load(memory[i], dtype(i), 0, p.layouts[i], m))
		}
		if r := verify.Residual(p.op, p.dtype, p.options, inputs, outputs); r >= verify.Threshold {
			return nil, fmt.Errorf("matrix %d has residual %g", m, r)
		}
	}
	return slices.Concat(memory[len(p.op.Inputs):len(p.layouts)]...), nil
}

// TestPlansAgree checks the promise that the reproducible mode rests on: every plan, also one that
// is never chosen, gives the same bits.
func TestPlansAgree(t *testing.T) {
	sizes := []int{1, 2, 3, 6, 11, 19, 37}
	if testing.Short() {
		sizes = []int{3, 11}
	}
	for turn, o := range op.All {
		t.Run(o.Name, func(t *testing.T) {
			t.Parallel()
			for _, n := range sizes {
				turn++
				options := op.Reproducible | o.Accepts&op.Options(turn*37)&^(op.Alpha|op.Beta|op.DDoF|op.Ridge|op.Cutoff)
				p := newProblem(o, array.Floats[turn%4], options, n, []int{1, 3, 9}[turn%3], turn%5 < 2)
				var want []byte
				for _, target := range []tile.Target{avx2, gpu} {
					for i, plan := range p.bind(target, new(ir.Args)).Candidates(target) {
						plan.Unroll = plan.Unroll != ((turn+i)%4 == 0 && (!plan.Memory || n < 10))
						plan.Stage = plan.Stage && (turn+i)%3 != 0
						plan.Shared = plan.Rows > 1 && !plan.Memory && plan.Shared != (turn%2 == 0)
						if plan.Rows*plan.Cols > ir.SubgroupSize {
							plan.Parked = (turn + i) % 3
						}
						got, err := p.run(target, plan)
						if want == nil {
							want = got
						}
						if err != nil || !slices.Equal(got, want) {
							t.Errorf("%v n=%d options=%b %+v: differs from the first plan (error: %v)", p.dtype, n, options, plan, err)
						}
					}
				}
			}
		})
	}
}

// TestSolveChoosesAmongSubnormalPivots has a first column whose entries look alike in their leading
// bits. The small one, which comes first, would cost half the digits as a pivot.
func TestSolveChoosesAmongSubnormalPivots(t *testing.T) {
	p := newProblem(op.Solve, array.F64, 0, 2, 1, false)
	a := verify.Matrix{Rows: 2, Cols: 2, Data: []complex128{0x3p-1074, 0.7, 0x1p-1044, 0.9}}
	for m := range p.inputs {
		p.inputs[m] = []verify.Matrix{a, {Rows: 2, Cols: 1, Data: []complex128{0, 0x1p-1000}}}
	}
	want, err := p.run(gpu, tile.Plan{Rows: 1, Cols: 1})
	if err != nil {
		t.Fatal(err)
	}
	if got, err := p.run(gpu, tile.Plan{Rows: 2, Cols: 1}); err != nil || !slices.Equal(got, want) {
		t.Errorf("two lanes give %x (error: %v), and one gives %x", got, err, want)
	}
}
