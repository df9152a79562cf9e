package manymat

import (
	"context"
	"fmt"

	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/op"
)

const (
	// MaxOrder is the largest order of a square matrix that a single kernel is sure to take, and the largest
	// shorter side of any other. Larger matrices take blocked algorithms, and a workspace of about their size.
	MaxOrder = op.MaxOrder
	// MaxSide is the largest longer side of a matrix that a single kernel takes.
	MaxSide = op.MaxSide
)

// Option varies a call. [Into], [On], [Reproducible], [WithStatus], [RanOn], [Explain] and [WithPlan] apply to
// every operation; each operation lists the others that it takes. Options are plain values, which allocate nothing and can be
// reused. Of two that set the same thing, the later wins. The zero Option does nothing.
type Option struct {
	kind   optionKind
	flags  op.Options
	given  int // how many batches Into was given, or the number of DDoF
	number complex128
	arrays [engine.MaxOutputs]*engine.Array
	orders *engine.Orders
	target Target
	ranOn  **Device
	// These are for Explain and WithPlan.
	explanation *Explanation
	plan        string
}

type optionKind uint8

const (
	flagOption optionKind = iota
	intoOption
	onOption
	extraOption // an output after the others
	generalizedOption
	addendOption
	weightsOption
	statusOption
	ranOnOption
	periodicOption
	explainOption
	planOption
	packedOption
	paddedOption
)

func arrayOf(b AnyBatch) *engine.Array {
	if b == nil {
		return nil
	}
	return b.array()
}

// Into writes the outputs to the given batches, in the order in which the operation returns them.
// Outputs that are nil or left off the end are allocated.
//
// An output may be an input of the same role, a matrix for a matrix or a solution for its right-hand
// sides, with the same elements in the same order. The call then works in place, with no second copy, and
// the input of a flagged matrix is lost. Any other overlap is an error.
func Into(outputs ...AnyBatch) Option {
	o := Option{kind: intoOption, given: len(outputs)}
	for i := range min(len(outputs), len(o.arrays)) {
		o.arrays[i] = arrayOf(outputs[i])
	}
	return o
}

// Target is a [*Device] or a [*Stream].
type Target interface {
	target() (*engine.Device, *engine.Stream, error)
}

func (d *Device) target() (*engine.Device, *engine.Stream, error) {
	return d.engine(), nil, d.engine().Check()
}

func (s *Stream) target() (*engine.Device, *engine.Stream, error) {
	return nil, s.engine(), s.engine().Check()
}

// On runs the call on a device, or enqueues it on a stream.
//
// A GPU takes any mix of its own batches and host batches. The latter pass through it in chunks, with
// copies and kernels overlapped, so they may exceed its memory. The CPU takes host batches only.
func On(t Target) Option { return Option{kind: onOption, target: t} }

// RanOn makes the call store in *d the device that did its work, which is the CPU or a GPU.
func RanOn(d **Device) Option { return Option{kind: ranOnOption, ranOn: d} }

// WithStatus writes each matrix's [Status] to a batch of count×1×1. On a stream, later work can read it
// without a Wait. Flagged matrices are reported as errors all the same.
func WithStatus(status *Batch[int32]) Option {
	return Option{kind: statusOption, arrays: [engine.MaxOutputs]*engine.Array{status.array()}}
}

// WithRCond writes the reciprocal of each matrix's condition number in the 1-norm to a batch of count×1×1,
// whose type is that of the real part of the input's. The value is computed from the inverse, not
// estimated. It is 0 if that inverse overflows, and NaN for a flagged matrix. A result has few or no correct
// digits if its value is near or below the type's epsilon.
func WithRCond[R Real](rcond *Batch[R]) Option {
	return Option{kind: extraOption, flags: op.RCond, arrays: [engine.MaxOutputs]*engine.Array{rcond.array()}}
}

// WithLeftVectors makes [Eig] write the left eigenvectors to a batch of count×n×n, whose type is that of the
// values. Column j is the u with uᴴ·A = λ·uᴴ for value j, scaled as the right eigenvectors are.
func WithLeftVectors[C Complex](left *Batch[C]) Option {
	return Option{kind: extraOption, flags: op.Left, arrays: [engine.MaxOutputs]*engine.Array{left.array()}}
}

// Generalized makes [Eigh] and [EigValsH] solve A·x = λ·B·x, for each Hermitian positive definite n×n matrix
// of b (LAPACK's hegv). B has the type of A, and is given by the same triangle. The eigenvectors then satisfy
// Xᴴ·B·X = I. A pivot of B that is not positive flags a matrix as [NotPositiveDefinite].
func Generalized[T Scalar](b *Batch[T]) Option {
	return Option{kind: generalizedOption, arrays: [engine.MaxOutputs]*engine.Array{b.array()}}
}

// Reproducible makes the results the same, bit for bit, on every CPU and GPU and in a batch of any length, at some cost in speed.
// Eigenvalues, Schur forms and singular values, with their vectors, always are.
func Reproducible() Option { return Option{flags: op.Reproducible} }

// Upper says that a Hermitian or triangular matrix is given by its upper triangle, not its lower.
// Cholesky factors are then upper too: A = Uᴴ·U.
func Upper() Option { return Option{flags: op.Upper} }

// Right makes [TriSolve] solve X·A = B.
func Right() Option { return Option{flags: op.Right} }

// Transpose makes [TriSolve] and [MatMul] use Aᵀ in place of A, and [Cov] and [CovInv] the transpose of their data.
func Transpose() Option { return Option{flags: op.Transpose} }

// ConjugateTranspose is [Transpose] with Aᴴ.
func ConjugateTranspose() Option { return Option{flags: op.Transpose | op.Conjugate} }

// UnitDiagonal makes [TriSolve] take the diagonal of A as ones, whatever is stored there.
func UnitDiagonal() Option { return Option{flags: op.UnitDiagonal} }

type (
	inputs  = [engine.MaxInputs]*engine.Array
	outputs = [engine.MaxOutputs]*engine.Array
)

// run runs an operation. Its outputs are nil unless the error is nil or a *BatchError.
func run(ctx context.Context, o *op.Operation, in inputs, options []Option) (outputs, error) {
	return runCall(ctx, &engine.Call{Op: o, Inputs: in}, options)
}

func runCall(ctx context.Context, call *engine.Call, options []Option) (outputs, error) {
	ranOn, err := apply(call, options)
	if err != nil {
		return outputs{}, fmt.Errorf("%s: %w", call.Op.PublicName(), err)
	}
	if err := steer(ctx, call, options); err != nil {
		return outputs{}, err
	}
	err = engine.Run(ctx, call)
	if call.RanOn == nil {
		return outputs{}, err
	}
	if ranOn != nil {
		*ranOn = (*Device)(call.RanOn)
	}
	return call.Outputs, publish(err)
}

// runOne is run for an operation whose only output has the type of its input.
func runOne[T Scalar](ctx context.Context, o *op.Operation, in inputs, options []Option) (*Batch[T], error) {
	out, err := run(ctx, o, in, options)
	return (*Batch[T])(out[0]), err
}

// runFor is run for an operation whose caller names the type V of the output with the given index.
func runFor[V, T Scalar](ctx context.Context, o *op.Operation, output int, a *Batch[T], options []Option) (outputs, error) {
	if err := checkTypeArgument[V, T](o, output); err != nil {
		return outputs{}, err
	}
	return run(ctx, o, inputs{a.array()}, options)
}

func checkTypeArgument[V, T Scalar](o *op.Operation, output int) error {
	t, values := dtypeOf[T](), o.Outputs[output]
	if got, want := dtypeOf[V](), values.Form.DType(t); got != want {
		return fmt.Errorf("%s: %w: the type argument is that of the output %s, which for %v has type %v, not %v",
			o.Name, ErrType, values.Name, t, want, got)
	}
	return nil
}

func apply(call *engine.Call, options []Option) (ranOn **Device, err error) {
	plain, count := call.Op, len(call.Op.Outputs)
	for i := range options {
		o := &options[i]
		if o.flags.Has(op.Transpose) {
			call.Options &^= op.Conjugate
		}
		if o.flags.Has(op.TransposeB) {
			call.Options &^= op.ConjugateB
		}
		call.Options |= o.flags
		o.setCoefficient(&call.Coefficients)
		switch o.kind {
		case intoOption:
			if o.given > count {
				return nil, fmt.Errorf("%w: Into has %d batches, and the operation gives %d", ErrOption, o.given, count)
			}
			copy(call.Outputs[:count], o.arrays[:])
		case onOption:
			if o.target == nil {
				return nil, fmt.Errorf("%w: On needs a device or a stream, not nil", ErrOption)
			}
			call.Device, call.Stream, err = o.target.target()
		case extraOption:
			if plain.Accepts.Has(o.flags) { // The engine refuses the others.
				call.Outputs[count] = o.arrays[0]
			}
		case generalizedOption:
			if !plain.Hermitian {
				return nil, fmt.Errorf("%w: Generalized applies only to Eigh and EigValsH", ErrOption)
			}
			call.Op, call.Inputs[1] = plain.Generalized, o.arrays[0]
		case addendOption:
			if plain != op.MatMul {
				return nil, fmt.Errorf("%w: Plus applies only to MatMul", ErrOption)
			}
			call.Op, call.Inputs[2] = op.MatMulAdd, o.arrays[0]
		case weightsOption:
			if plain != op.LstSq {
				return nil, fmt.Errorf("%w: Weights applies only to LstSq", ErrOption)
			}
			call.Op, call.Inputs[2] = op.WLstSq, o.arrays[0]
		case periodicOption:
			if plain != op.Tridiag {
				return nil, fmt.Errorf("%w: Periodic applies only to Tridiag", ErrOption)
			}
			call.Band.Periodic = true
		case packedOption, paddedOption:
			if call.Orders, call.Packed = o.orders, o.kind == packedOption; o.orders == nil {
				return nil, fmt.Errorf("%w: Packed and Padded need the result of NewOrders, not nil", ErrOption)
			}
		case statusOption:
			call.Status = o.arrays[0]
		case ranOnOption:
			ranOn = o.ranOn
		}
		if (o.kind == extraOption || o.kind == statusOption) && o.arrays[0] == nil {
			return nil, fmt.Errorf("%w: WithRCond, WithLeftVectors and WithStatus need a batch to write to, not nil", ErrOption)
		}
		if err != nil {
			return nil, err
		}
	}
	return ranOn, nil
}
