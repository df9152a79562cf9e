// Package workload fills the operands of a call that is to be timed, and checks its results.
package workload

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/parallel"
	"github.com/manymat/manymat/internal/verify"
)

// Copy stands for copying the matrices, which is the floor that memory sets.
var Copy = &op.Operation{Name: "copy", Inputs: op.Inv.Inputs, Outputs: op.Inv.Outputs}

// Workload is the operands of a call with one right-hand side, on any device.
type Workload struct {
	Inputs, Outputs []*engine.Array
	// Options are those of the call, for Check. They must not change what its operands look like.
	Options op.Options

	op *op.Operation
	// pool holds the inputs of the first few matrices, which the rest repeat.
	pool [][]verify.Matrix
}

// The pool is too long for a branch predictor to learn, and quick to make.
const (
	poolBytes = 1 << 20
	leastPool = 7
	// leastIterativePool gives every lane of a warp or a vector another matrix, and ever other neighbours.
	leastIterativePool = 67
	// MostPool is the most different matrices in a workload.
	MostPool = 4099
)

// mostJudgedWhole is the largest order at which plain Go has time for O(n³) work.
const mostJudgedWhole = 200

// host is how the engine names the host's memory.
var host *engine.Device

// New fills the inputs with random problems and spoils the outputs. The operands are in
// the table's order, and stay the caller's to close.
func New(ctx context.Context, o *op.Operation, operands []*engine.Array) (*Workload, error) {
	w := &Workload{op: o, Inputs: operands[:len(o.Inputs)], Outputs: operands[len(o.Inputs):]}
	if err := w.fill(ctx); err != nil {
		return nil, err
	}
	return w, w.Spoil(ctx)
}

func (w *Workload) dtype() array.DType { return w.Inputs[0].DType() }

func (w *Workload) shape() array.Shape { return w.Inputs[0].Shape() }

// fill makes the pool and repeats it through the inputs, by copies within their own memory.
func (w *Workload) fill(ctx context.Context) error {
	t, shape, least := w.dtype(), w.shape(), leastPool
	if w.op.Iterative() {
		least = leastIterativePool
	}
	batch := shape.Count
	size := min(max(poolBytes/(shape.Rows*shape.Cols*t.Size()), least), MostPool, batch)
	w.pool = make([][]verify.Matrix, size)
	if err := parallel.For(ctx, size, func(k int) error {
		w.pool[k] = w.problem(verify.NewGenerator(t, 1, uint64(k)))
		return nil
	}); err != nil {
		return err
	}
	for i, in := range w.Inputs {
		if err := store(ctx, part(in, 0, size), func(k int) verify.Matrix { return w.pool[k][i] }); err != nil {
			return err
		}
		for filled := size; filled < batch; filled *= 2 {
			count := min(filled, batch-filled)
			if err := engine.Copy(ctx, part(in, filled, count), part(in, 0, count)); err != nil {
				return err
			}
		}
	}
	return nil
}

// problem returns the inputs for one matrix. The time of an iterative method depends on them, so it gets
// what the libraries that it is compared with get: normal entries, and for eigh on a GPU G·Gᴴ + n·I.
func (w *Workload) problem(g *verify.Generator) []verify.Matrix {
	if w.op.IsBanded() {
		return w.bandedProblem(g)
	}
	m, n := w.shape().Rows, w.shape().Cols
	size := op.Size{M: m, N: n, Sides: 1}
	if w.op.IsProduct() {
		size.Sides = w.Outputs[0].Shape().Cols
	}
	if n > mostJudgedWhole && verify.HasQuickInputs(w.op) {
		return g.QuickInputs(w.op, size)
	}
	inputs := g.Inputs(w.op, 0, size)
	if w.op.Hermitian && w.Inputs[0].GPU() != nil {
		root := g.Normal(n, n)
		a := root.Mul(root.Adjoint())
		for i := range n {
			a.Set(i, i, a.At(i, i)+complex(float64(n), 0))
		}
		inputs[0] = a.Hermitian(false).Rounded(w.dtype())
	}
	return inputs
}

// samples returns the matrices to check: the first, the last and three between.
func (w *Workload) samples() []int {
	last := w.shape().Count - 1
	return slices.Compact([]int{0, last / 4, last / 2, last - last/4, last})
}

// Spoil overwrites the sampled outputs, so that the results of an earlier call cannot pass for this one's.
func (w *Workload) Spoil(ctx context.Context) error {
	for _, out := range w.Outputs {
		bad := complex(math.NaN(), 0)
		if out.DType() == array.I32 {
			bad = -1
		}
		spoilt := verify.Build(out.Shape().Rows, out.Shape().Cols, func(_, _ int) complex128 { return bad })
		for _, k := range w.samples() {
			if err := store(ctx, part(out, k, 1), func(int) verify.Matrix { return spoilt }); err != nil {
				return err
			}
		}
	}
	return nil
}

// Check judges the sampled outputs.
func (w *Workload) Check(ctx context.Context) error {
	samples := w.samples()
	return parallel.For(ctx, len(samples), func(i int) error {
		k := samples[i]
		inputs, outputs := w.pool[k%len(w.pool)], make([]verify.Matrix, len(w.Outputs))
		for j, out := range w.Outputs {
			fetched, err := part(out, k, 1).To(ctx, host)
			if err != nil {
				return err
			}
			data, start := fetched.Host()
			outputs[j] = verify.Load(data[start:], out.DType(), 0, fetched.Layout(), 0)
		}
		return judge(w.op, w.dtype(), w.Options, k, inputs, outputs)
	})
}

func judge(o *op.Operation, t array.DType, opts op.Options, k int, inputs, outputs []verify.Matrix) error {
	if o == Copy {
		if !slices.Equal(inputs[0].Data, outputs[0].Data) {
			return fmt.Errorf("wrong result: matrix %d was not copied", k)
		}
	} else if residual := residualOf(o, t, opts, inputs, outputs); residual >= verify.Threshold {
		return fmt.Errorf("wrong result: matrix %d has a scaled residual of %.3g", k, residual)
	}
	return nil
}

// store sets every matrix of dst, which may be on a GPU.
func store(ctx context.Context, dst *engine.Array, matrix func(k int) verify.Matrix) error {
	staged, err := host.New(dst.DType(), dst.Shape())
	if err != nil {
		return err
	}
	data, start := staged.Host()
	for k := range dst.Shape().Count {
		matrix(k).Store(data[start:], dst.DType(), 0, staged.Layout(), k)
	}
	return engine.Copy(ctx, dst, staged)
}

// part returns count matrices of a, which has them, from first on.
func part(a *engine.Array, first, count int) *engine.Array {
	view, err := a.Slice(first, first+count)
	if err != nil {
		panic(err)
	}
	return view
}
