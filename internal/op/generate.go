package op

import (
	"fmt"

	"github.com/manymat/manymat/internal/algo"
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/tile"
)

// Generate writes the kernel.
func (s Spec) Generate(t tile.Target, p tile.Plan) (*ir.Program, error) {
	if s.Op.IsBanded() {
		return s.generateBand(t)
	}
	if p.Tensor && !s.usesTensorCores(t) {
		return nil, fmt.Errorf("invalid plan %v: only matmul and cov of f64 or c128 use a GPU's tensor cores, and not when reproducible", p)
	}
	if s.Op.Reflects() && !p.Memory && p.Rows*p.Cols > 1 || s.fixedSums() && p.Tiled && p.Rows > tile.FixedWays {
		return nil, fmt.Errorf("invalid plan %v: a grid for reflections needs memory, and to be reproducible at most %d rows", p, tile.FixedWays)
	}
	return tile.Generate(tile.Config{
		Name: fmt.Sprintf("%s_%v_%d", s.Op.Name, s.DType, s.order()), DType: s.DType, N: s.order(),
		Target: t, Plan: p, Report: s.Report, Reproducible: s.storesPlusZero(), FixedSums: s.fixedSums(),
		Indirect: s.Indirect, Listings: s.Listings, Rider: s.Rider,
	}, s.write)
}

func (s Spec) fixedSums() bool { return s.Op.Reflects() && s.Options.Has(Reproducible) }

// storesPlusZero includes the iterations, where the sign of a zero could tell how long other matrices took.
func (s Spec) storesPlusZero() bool {
	return s.Options.Has(Reproducible) || s.Op.Iterative() || s.solves()
}

func (s Spec) write(k *tile.Kernel) {
	j := &job{Kernel: k, options: s.Options, long: s.Long, window: s.window()}
	for i := range s.Op.Operands(s.Options) {
		form := s.Op.Operand(i).Form
		rows, cols := form.Dims(s.Size, s.Options)
		o := j.Input(i, s.Storage[i], form.DType(s.DType), rows, cols)
		if form == Pivots && s.Options.Has(OneBased) {
			o = o.FromOne()
		}
		if i < len(s.Op.Inputs) {
			j.in = append(j.in, o)
			continue
		}
		if i == len(s.Op.Inputs) && s.Op.half {
			o = o.Only(j.half(s.Op))
		}
		j.out = append(j.out, o)
		j.Spoil(o)
	}
	s.Op.build(j)
}

// job is a kernel being written, with its operands.
type job struct {
	*tile.Kernel
	options Options
	long    bool
	window  int // the right-hand sides that a fit takes at a time
	in, out []tile.Operand
	// solution is the output for solutions. If factors come before it, a failure leaves it as it is.
	solution int
}

// matrix loads the first input as it is.
func (j *job) matrix(part tile.Part) tile.Matrix {
	a := j.Load(j.in[0], part)
	if j.options.Has(Conjugate) {
		a.Map(tile.Scalar.Conj)
	}
	return a
}

// checked loads the first input and flags it if it is not finite.
func (j *job) checked(part tile.Part) tile.Matrix {
	a := j.matrix(part)
	j.CheckInput(a)
	return a
}

// scaled is checked, and also rescales the matrix.
func (j *job) scaled(part tile.Part) (a tile.Matrix, scale tile.Scalar) {
	a = j.matrix(part)
	return a, algo.Rescale(j.Kernel, a)
}

// inverse loads the first input, inverts it and stores the inverse, and rcond if that is wanted.
func (j *job) inverse(part tile.Part, invert func(tile.Matrix)) {
	a, scale := j.scaled(part)
	j.storeInverse(a, scale, part, invert)
}

// storeInverse is inverse for a matrix that is at hand, and was multiplied by scale.
func (j *job) storeInverse(a tile.Matrix, scale tile.Scalar, part tile.Part, invert func(tile.Matrix)) {
	if j.options.Has(RCond) {
		j.StoreScalar(j.out[1], algo.Condition(a, func() { invert(a) }))
	} else {
		invert(a)
	}
	algo.Unscale(j.Kernel, a, scale, func(s tile.Scalar) tile.Scalar { return s })
	j.CheckResults(a)
	a.Store(j.out[0], part)
}

// condition stores the rcond of a solve, if that is wanted. It is 0 if the inverse cannot be had.
func (j *job) condition(part tile.Part, invert func(tile.Matrix)) {
	if !j.options.Has(RCond) {
		return
	}
	var rcond tile.Scalar
	inverted := j.Aside(func() {
		a, _ := j.scaled(part)
		rcond = algo.Condition(a, func() { invert(a) })
		j.CheckResults(a)
	})
	j.StoreScalar(j.out[1], inverted.Pick(rcond, j.Real(0)))
}

// solutions loads the last input, scales it as the matrix was, solves, and stores the result.
func (j *job) solutions(load func(tile.Operand) tile.Matrix, scale tile.Scalar, solve func(b tile.Matrix)) {
	j.EachWindow(j.in[len(j.in)-1], j.out[j.solution], func(in, out tile.Operand) {
		b := load(in)
		j.CheckInput(b)
		b.Scale(scale)
		solve(b)
		j.CheckResults(b)
		if j.solution > 0 {
			out = out.Unless(j.Passed().Not())
		}
		b.Store(out, tile.General)
	})
}

func (j *job) loadSides(from tile.Operand) tile.Matrix { return j.Load(from, tile.General) }
