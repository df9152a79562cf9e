package op

import (
	"slices"

	"github.com/manymat/manymat/internal/algo"
	"github.com/manymat/manymat/internal/status"
	"github.com/manymat/manymat/internal/tile"
)

// The operations that differ from those of All as LAPACK's routines do: they keep their factors, write one triangle,
// and leave what LAPACK leaves after a failure that it knows.
var (
	Gesv = &Operation{
		Name: "gesv", Inputs: []Operand{inA, inB}, Outputs: []Operand{factorLU, pivots, solution},
		cubic: 2.0 / 3, square: 2, family: eliminate, build: gesv,
	}
	// Getrf is LU for matrices that are not square.
	Getrf = &Operation{
		Name: "getrf", Inputs: []Operand{inRectangle}, Outputs: []Operand{{"lu", Rectangle}, pivots},
		cubic: -1.0 / 3, square: 1, family: eliminate, build: getrf,
	}
	// GetrfUnpivoted is LU without exchanges.
	GetrfUnpivoted = &Operation{
		Name: "getrfnp", Inputs: []Operand{inA}, Outputs: []Operand{factorLU},
		cubic: 2.0 / 3, family: eliminate, build: getrfUnpivoted,
	}
	// GetrsTransposed needs the option Transpose. Without it, LUSolve serves.
	GetrsTransposed = &Operation{
		Name: "getrs", Inputs: []Operand{factorLU, pivots, inB}, Outputs: []Operand{solution}, Accepts: Transpose | Conjugate,
		square: 2, family: eliminateAndSolve, build: getrsTransposed,
	}
	// Getri needs the option OneBased.
	Getri = &Operation{
		Name: "getri", Inputs: []Operand{factorLU, pivots}, Outputs: []Operand{inverse},
		cubic: 4.0 / 3, family: gaussJordan, build: getri,
	}
	Potrf = &Operation{
		Name: "potrf", Inputs: []Operand{inA}, Outputs: []Operand{factorL}, Accepts: Upper, Definite: true,
		cubic: 1.0 / 3, family: cholesky, build: potrf, half: true,
	}
	Potri = &Operation{
		Name: "potri", Inputs: []Operand{factorL}, Outputs: []Operand{inverse}, Accepts: Upper, Definite: true,
		cubic: 2.0 / 3, family: sweep, build: potri, half: true,
	}
	Posv = &Operation{
		Name: "posv", Inputs: []Operand{inA, inB}, Outputs: []Operand{factorL, solution}, Accepts: Upper, Definite: true,
		cubic: 1.0 / 3, square: 2, family: cholesky, build: posv, half: true,
	}
	// Trsm flags only a faulty A. What is not finite in B stays in its own solution.
	Trsm = &Operation{
		Name: "trsm", Inputs: []Operand{inA, inB}, Outputs: []Operand{solution}, Accepts: TriSolve.Accepts | Alpha,
		square: 1, family: cholesky, build: trsm,
	}
	// Herk is MatMulAdd for real coefficients and a Hermitian C.
	Herk = &Operation{
		Name: "herk", Inputs: MatMulAdd.Inputs, Outputs: MatMulAdd.Outputs, Accepts: MatMulAdd.Accepts | Upper,
		square: 1, family: multiply, build: matMul, half: true,
	}
	Geqrf = &Operation{
		Name: "geqrf", Summary: "Factor A = Q·R, with Q as reflections below R",
		Inputs: []Operand{inRectangle}, Outputs: []Operand{{"qr", Rectangle}, {"tau", Scales}},
		cubic: -2.0 / 3, square: 2, family: reflect, build: geqrf,
	}

	Routines = []*Operation{Gesv, Getrf, GetrfUnpivoted, GetrsTransposed, Getri, Potrf, Potri, Posv, Trsm, Herk, Geqrf}
)

// IsRoutine reports whether the operation is in Routines.
func (o *Operation) IsRoutine() bool { return slices.Contains(Routines, o) }

// WritesHalf reports whether the operation writes only one triangle of its first output.
func (o *Operation) WritesHalf() bool { return o.half }

// Preserves reports whether the operation may leave a part of an output as it was. It must then run where that lies.
func (o *Operation) Preserves() bool { return o.half || o == Gesv || o == Getri }

// half returns what an operation stores of its first output.
func (j *job) half(o *Operation) tile.Part {
	switch {
	case o.family == cholesky:
		return tile.Triangular
	case j.options.Has(Upper):
		return tile.Part{Triangle: tile.Upper, Diagonal: tile.RealDiagonal}
	}
	return tile.Hermitian
}

func gesv(j *job) {
	a := j.checked(tile.General)
	j.KeepOutputs(status.Singular)
	j.solution = 2
	var pivots tile.Pivots
	if j.in[1].IsWide() {
		pivots = algo.LU(j.Kernel, a)
		j.solutions(pivots.Load, j.Real(1), algo.NewFactor(j.Kernel, a).SolveLU)
	} else {
		j.solutions(j.loadSides, j.Real(1), func(b tile.Matrix) {
			pivots = algo.LUCarrying(j.Kernel, a, b)
			algo.NewFactor(j.Kernel, a).SolveUpper(b)
		})
	}
	pivots.Store(j.out[1])
	a.Store(j.out[0], tile.General)
}

func getrf(j *job) {
	a := j.checked(tile.General)
	j.KeepOutputs(status.Singular)
	algo.LU(j.Kernel, a).Store(j.out[1])
	j.CheckResults(a) // an overflow need not reach a pivot
	a.Store(j.out[0], tile.General)
}

func getrfUnpivoted(j *job) {
	a := j.checked(tile.General)
	j.KeepOutputs(status.Singular)
	algo.LUUnpivoted(j.Kernel, a)
	j.CheckResults(a)
	a.Store(j.out[0], tile.General)
}

func getrsTransposed(j *job) {
	a := j.checked(tile.General)
	pivots, factor := a.LoadPivots(j.in[1]), algo.NewFactor(j.Kernel, a).Checked()
	j.solutions(j.loadSides, j.Real(1), func(b tile.Matrix) {
		factor.SolveLUTransposed(b)
		pivots.UndoOnRows(b)
	})
}

func getri(j *job) {
	a := j.checked(tile.General)
	pivots := a.LoadPivots(j.in[1])
	algo.InvertLU(j.Kernel, a)
	pivots.UndoOnColumns()
	j.storeUnlessSingular(a, tile.General)
}

func (j *job) storeUnlessSingular(inverse tile.Matrix, part tile.Part) {
	j.CheckResults(inverse)
	j.KeepOutputs(status.Singular)
	inverse.Store(j.out[0].Unless(j.Passed().Not()), part)
}

func potrf(j *job) { j.factorInPlace() }

// factorInPlace stores and returns the factor of the triangle as it lies: for an upper one, that is the conjugate of A.
func (j *job) factorInPlace() tile.Matrix {
	l := j.Load(j.in[0], tile.Hermitian)
	scale := algo.Rescale(j.Kernel, l)
	j.KeepOutputs(status.NotPositiveDefinite)
	algo.PartialCholesky(j.Kernel, l)
	j.storeFactor(l, scale)
	return l
}

func potri(j *job) {
	l := j.checked(tile.Triangular)
	algo.InvertFactored(j.Kernel, l)
	j.storeUnlessSingular(l, tile.Hermitian)
}

func posv(j *job) {
	factor := algo.NewFactor(j.Kernel, j.factorInPlace())
	conjugate := func(b tile.Matrix) {
		if j.options.Has(Conjugate) {
			b.Map(tile.Scalar.Conj)
		}
	}
	j.solution = 1
	j.solutions(j.loadSides, j.Real(1), func(b tile.Matrix) {
		conjugate(b)
		factor.SolveCholesky(b)
		conjugate(b)
	})
}

func trsm(j *job) {
	scale, solve := j.triangle()
	j.EachWindow(j.in[1], j.out[0], func(in, out tile.Operand) {
		b := j.loadSides(in)
		if b.Scale(scale); j.options.Has(Alpha) {
			b.Scale(j.coefficient(alphaReal, alphaImag))
		}
		solve(b)
		b.Store(out, tile.General)
	})
}

func geqrf(j *job) {
	a := j.in[0]
	_, n := a.Dims()
	block := j.LoadBlock(a.AllRows(), n, a)
	elements, tau := algo.FactorQR(j.Kernel, block, n, true).Packed()
	block.Store(j.out[0], elements)
	j.StoreVector(j.out[1], tau)
}
