package op

import (
	"fmt"
	"math"

	"github.com/manymat/manymat/internal/algo"
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/tile"
)

// QR factorizations, least squares and pseudo-inverses. In A·X ≈ B, X is a RightFactor and B a Product.

// Reflects reports whether the operation is a QR factorization, or is built on one.
func (o *Operation) Reflects() bool { return o.family == reflect || o.IsFit() }

// IsFit reports whether the operation solves least-squares problems, which can have any number of rows.
func (o *Operation) IsFit() bool { return o.family == reflectAndSolve }

// ForFit returns c with the defaults of a least-squares problem for the options that are not set. The cutoff is
// NumPy's: the machine epsilon times the longer side.
func (c Coefficients) ForFit(t array.DType, s Size, opts Options) Coefficients {
	if !opts.Has(Ridge) {
		c.Ridge = 0
	}
	if !opts.Has(Cutoff) {
		if c.Cutoff = 0x1p-52; t.Real() == array.F32 {
			c.Cutoff = 0x1p-23
		}
		c.Cutoff *= float64(max(s.M, s.N))
	}
	return c
}

// CheckFit returns an error unless the coefficients from ForFit suit elements of type t.
func (c Coefficients) CheckFit(t array.DType) error {
	for i, x := range [...]float64{ridge: c.Ridge, cutoff: c.Cutoff} {
		if !(0 <= x && x <= largestReal(t)) {
			name := [...]string{ridge: "ridge", cutoff: "cutoff"}[i]
			return fmt.Errorf("the %s is %v, but must be a finite number of type %v that is not negative", name, x, t.Real())
		}
	}
	return nil
}

func largestReal(t array.DType) float64 {
	if t.Real() == array.F32 {
		return math.MaxFloat32
	}
	return math.MaxFloat64
}

// The reals among the parameters of a fit.
const ridge, cutoff = 0, 1

// A fit's kernel has a height up to fewRows as a constant, as it has any up to twice the width. The others
// share two kernels, which part at longRows.
const fewRows, longRows = 32, 256

// bindReflections is Bind for the operations of this file.
func (o *Operation) bindReflections(t array.DType, opts Options, report tile.Report, layouts []array.Layout, args *ir.Args) Spec {
	spec := Spec{Op: o, DType: t, Size: Size{M: layouts[0].Rows, N: layouts[0].Cols}, Options: opts &^ Cutoff, Report: report}
	if o.IsFit() {
		spec.Sides = layouts[1].Cols
		args.Params[tile.RowsParam], args.Params[tile.ColumnsParam] = int64(spec.M), int64(spec.Sides)
		spec = spec.generalized()
	}
	for i, l := range layouts {
		spec.bindOperand(i, l, args)
	}
	return spec
}

// generalized returns the spec of the kernel that serves a fit, in which long dimensions are parameters. Any other
// stays as it is.
func (s Spec) generalized() Spec {
	if !s.Op.IsFit() {
		return s
	}
	if s.M > max(2*s.N, fewRows) {
		s.M, s.Long = tile.ManyRows, s.M > longRows
	}
	if s.Sides > fewSides {
		s.Sides = ManySides
	}
	return s
}

// window returns how many right-hand sides a fit takes at a time. It factors A again for each window, so a
// large A gets wide ones.
func (s Spec) window() int {
	if s.Sides != ManySides {
		return s.Sides
	}
	return min(max(s.N/4*4, 8), 32)
}

func qr(j *job) {
	a, r := j.in[0], j.out[len(j.out)-1]
	_, n := a.Dims()
	inner, _ := r.Dims()
	block := j.LoadBlock(a.AllRows(), max(n, inner), a)
	f := algo.FactorQR(j.Kernel, block, n, len(j.out) > 1)
	if block.Store(r, f.R(j.Real(1))); len(j.out) > 1 {
		f.FormQ(inner)
		block.Store(j.out[0], algo.Itself)
	}
}

func lstSq(j *job) {
	p := algo.Fit{A: j.in[0], Ridge: j.Real(0), Cutoff: j.Coefficient(cutoff), Long: j.long}
	if len(j.in) > 2 {
		p.Weights = &j.in[2]
	}
	if j.options.Has(Ridge) {
		p.Ridge = j.Coefficient(ridge)
	}
	j.Windows(j.window, []tile.Operand{j.in[1], j.out[0], j.out[1]}, func(windows []tile.Operand) {
		p.B = windows[0]
		s := p.Solve(j.Kernel)
		j.StoreColumns(windows[1], s.X)
		j.StoreVector(windows[2].T(), s.Residual)
		j.StoreInt(j.out[2], s.Rank)
	})
}

func pInv(j *job) {
	a, x := j.in[0], j.out[0]
	if m, n := a.Dims(); m < n {
		a, x = a.T(), x.T()
	}
	j.StoreColumns(x, algo.PseudoInverse(j.Kernel, a, j.Coefficient(cutoff)))
}
