package bench

import (
	"context"
	"fmt"
	"sync"

	"github.com/manymat/manymat"
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/op"
)

// caller returns the call to time. The data is set up through the engine, but the call is the
// one that a user makes.
func (r *runner) caller(ctx context.Context, p *problem) func() error {
	if p.Op == Copy && r.stream != nil {
		return func() error { return r.stream.Copy(p.Outputs[0], p.Inputs[0]) }
	} else if p.Op == Copy {
		return func() error { copyOnThreads(p, r.Device.Info().Threads); return nil }
	}
	options := []manymat.Option{manymat.On((*manymat.Device)(r.Device))}
	if r.stream != nil {
		options[0] = manymat.On((*manymat.Stream)(r.stream))
	}
	if r.Options.Has(op.Reproducible) {
		options = append(options, manymat.Reproducible())
	}
	if p.options.Has(op.Uncentered) {
		options = append(options, manymat.Uncentered())
	}
	switch p.DType {
	case array.F32:
		return typedCaller[float32, float32, complex64](ctx, p, options)
	case array.F64:
		return typedCaller[float64, float64, complex128](ctx, p, options)
	case array.C64:
		return typedCaller[complex64, float32, complex64](ctx, p, options)
	default:
		return typedCaller[complex128, float64, complex128](ctx, p, options)
	}
}

func typedCaller[T manymat.Scalar, R manymat.Real, C manymat.Complex](ctx context.Context, p *problem, options []manymat.Option) func() error {
	a, b := (*manymat.Batch[T])(p.Inputs[0]), (*manymat.Batch[T])(p.Inputs[len(p.Inputs)-1])
	outputs := make([]manymat.AnyBatch, len(p.Outputs))
	for i, out := range p.Outputs {
		switch p.Op.Outputs[i].Form {
		case op.Pivots, op.Count:
			outputs[i] = (*manymat.Batch[int32])(out)
		case op.RealNumber, op.RealValues, op.Residuals:
			outputs[i] = (*manymat.Batch[R])(out)
		case op.ComplexValues, op.ComplexSquare:
			outputs[i] = (*manymat.Batch[C])(out)
		default:
			outputs[i] = (*manymat.Batch[T])(out)
		}
	}
	options = append(options, manymat.Into(outputs...))
	if p.Op.IsBanded() {
		return bandedCaller[T](ctx, p, options)
	}
	if p.Op == op.GenEigh || p.Op == op.GenEigValsH {
		options = append(options, manymat.Generalized(b))
	}
	if p.Op == op.MatMulAdd {
		options = append(options, manymat.Plus(1, b))
	}
	if p.Op == op.WLstSq {
		options = append(options, manymat.Weights((*manymat.Batch[R])(p.Inputs[2])))
	}
	return func() (err error) {
		switch p.Op {
		case op.Inv:
			_, err = manymat.Inv(ctx, a, options...)
		case op.Solve:
			_, err = manymat.Solve(ctx, a, b, options...)
		case op.LU:
			_, _, err = manymat.LU(ctx, a, options...)
		case op.LUSolve:
			_, err = manymat.LUSolve(ctx, a, (*manymat.Batch[int32])(p.Inputs[1]), b, options...)
		case op.Det:
			_, err = manymat.Det(ctx, a, options...)
		case op.SLogDet:
			_, _, err = manymat.SLogDet[R](ctx, a, options...)
		case op.Chol:
			_, err = manymat.Chol(ctx, a, options...)
		case op.CholSolve:
			_, err = manymat.CholSolve(ctx, a, b, options...)
		case op.CholInv:
			_, err = manymat.CholInv(ctx, a, options...)
		case op.SPDSolve:
			_, err = manymat.SPDSolve(ctx, a, b, options...)
		case op.SPDInv:
			_, err = manymat.SPDInv(ctx, a, options...)
		case op.TriSolve:
			_, err = manymat.TriSolve(ctx, a, b, options...)
		case op.MatMul, op.MatMulAdd:
			_, err = manymat.MatMul(ctx, a, (*manymat.Batch[T])(p.Inputs[1]), options...)
		case op.Cov:
			_, err = manymat.Cov(ctx, a, options...)
		case op.CovInv:
			_, err = manymat.CovInv(ctx, a, options...)
		case op.QRR:
			_, err = manymat.QRR(ctx, a, options...)
		case op.LstSq, op.WLstSq:
			_, _, _, err = manymat.LstSq[R](ctx, a, (*manymat.Batch[T])(p.Inputs[1]), options...)
		case op.PInv:
			_, err = manymat.PInv(ctx, a, options...)
		case op.Eigh, op.GenEigh:
			_, _, err = manymat.Eigh[R](ctx, a, options...)
		case op.EigValsH, op.GenEigValsH:
			_, err = manymat.EigValsH[R](ctx, a, options...)
		case op.Eig:
			_, _, err = manymat.Eig[C](ctx, a, options...)
		case op.EigVals:
			_, err = manymat.EigVals[C](ctx, a, options...)
		case op.Schur:
			_, _, err = manymat.Schur(ctx, a, options...)
		case op.SVD:
			_, _, _, err = manymat.SVD[R](ctx, a, options...)
		case op.SVDVals:
			_, err = manymat.SVDVals[R](ctx, a, options...)
		default:
			err = fmt.Errorf("%s has no function to time", p.Op.Name)
		}
		return err
	}
}

// copyOnThreads keeps to the device's number of threads, which the engine's copy does not.
func copyOnThreads(p *problem, threads int) {
	size := p.bytes(p.Op.Inputs)
	memory := func(a *engine.Array) []byte {
		data, start := a.Host()
		return data[start:]
	}
	dst, src := memory(p.Outputs[0]), memory(p.Inputs[0])
	var group sync.WaitGroup
	for i := range threads {
		from, to := size*i/threads, size*(i+1)/threads
		group.Go(func() { copy(dst[from:to], src[from:to]) })
	}
	group.Wait()
}
