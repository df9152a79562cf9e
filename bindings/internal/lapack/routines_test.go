//go:build linux && (amd64 || arm64) && !nocuda

package lapack

import (
	"math"
	"math/cmplx"
	"slices"
	"testing"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/verify"
)

// routines says how to draw the arguments of each routine. Factors come from LAPACK.
var routines = []struct {
	method string
	tables bool // it has a form with pointers
	draw   func(*trial)
}{
	{"Getrf", true, drawGetrf}, {"Getrs", true, drawGetrs}, {"Getri", true, drawGetri}, {"Gesv", false, drawGesv},
	{"Potrf", true, drawPotrf}, {"Potrs", true, drawPotrs}, {"Potri", true, drawPotri}, {"Posv", false, drawPosv},
	{"Trsm", true, drawTrsm}, {"Gemm", true, drawGemm}, {"Herk", false, drawHerk}, {"Geqrf", true, drawGeqrf},
	{"Gels", true, drawGels}, {"Heev", false, drawHeev}, {"Geev", false, drawGeev}, {"Gesvd", false, drawGesvd},
	{"Gtsv", false, drawGtsv}, {"Gbsv", false, drawGbsv},
}

var nan = cmplx.NaN()

func (tr *trial) normal(rows, cols int) *argument {
	return tr.matrices(rows, cols, func(int) verify.Matrix { return tr.Normal(rows, cols) })
}

// regular returns a matrix that is well conditioned, but that the member singular has a column of zeros if faulty.
func (tr *trial) regular(m, n int, faulty bool) func(int) verify.Matrix {
	return func(k int) verify.Matrix {
		short := min(m, n)
		if short == 0 {
			return verify.New(m, n)
		}
		leading := tr.Orthonormal(m, short).Mul(tr.Conditioned(short, 4))
		return tr.Uniform(m, n).Map(func(i, j int, z complex128) complex128 {
			switch {
			case faulty && k == singular && j == short/2:
				return 0
			case j < short:
				return leading.At(i, j)
			}
			return z / complex(math.Sqrt(float64(n)), 0)
		})
	}
}

// triangle returns NaN outside the triangle.
func triangle(a verify.Matrix, uplo byte) verify.Matrix {
	return a.Map(func(i, j int, z complex128) complex128 {
		if uplo == 'L' && i < j || uplo == 'U' && i > j {
			return nan
		}
		return z
	})
}

func (tr *trial) definite(n int, uplo byte, faulty bool) *argument {
	return tr.matrices(n, n, func(k int) verify.Matrix {
		if n == 0 {
			return verify.New(0, 0)
		}
		a := tr.Definite(n, 4)
		if faulty && k == singular {
			a.Set(n/2, n/2, -1)
		}
		return triangle(a, uplo)
	})
}

// factor has LAPACK overwrite some arguments.
func (tr *trial) factor(name string, args ...any) {
	p := tr.problem
	p.args = append(args, p.newArgument(array.I32, 1, 1, 1, 1))
	tr.arena = p.clone()
	p.reference(name, tr.arena)
}

func (tr *trial) end(order int) {
	tr.order = order
	tr.addInfo()
}

// shape returns sides of which one is the size.
func (tr *trial) shape() (m, n int) {
	sides := [...]int{tr.size, tr.size, tr.shorter(), tr.size}
	first := tr.random.IntN(3)
	return sides[first], sides[first+1]
}

func drawGetrf(tr *trial) {
	m, n := tr.shape()
	tr.add(m, n)
	tr.poison(tr.matrices(m, n, tr.regular(m, n, true)), m-1, 0)
	tr.vectors(array.I32, min(m, n), nil)
	tr.end(n)
}

func (tr *trial) factorsOfLU(n int, faulty bool) *argument {
	a := tr.matrices(n, n, tr.regular(n, n, faulty))
	tr.factor("getrf", n, n, a, tr.vectors(array.I32, n, nil))
	return a
}

func drawGetrs(tr *trial) {
	n, nrhs := tr.size, tr.sides()
	tr.add(tr.pick("NTCt"), n, nrhs)
	tr.factorsOfLU(n, false)
	tr.poison(tr.normal(n, nrhs), 0, nrhs-1)
	tr.end(n)
}

func drawGetri(tr *trial) {
	tr.add(tr.size)
	tr.poison(tr.factorsOfLU(tr.size, true), tr.size-1, 0)
	tr.add(workspace(true))
	tr.end(tr.size)
}

func drawGesv(tr *trial) {
	n, nrhs := tr.size, max(tr.sides(), 1) // Without any, OpenBLAS does not factor.
	tr.add(n, nrhs)
	tr.poison(tr.matrices(n, n, tr.regular(n, n, true)), 0, n-1)
	tr.vectors(array.I32, n, nil)
	tr.normal(n, nrhs)
	tr.end(n)
}

// partlyFactored judges the member singular by the leading block that was factored.
func (tr *trial) partlyFactored(a *argument) {
	tr.poison(a, 0, 0)
	tr.freeIfSingular = []*argument{a}
	tr.judge = func(t *testing.T, got, want []byte, k int) {
		block := *a
		block.layout.Rows, block.layout.Cols = tr.size/2, tr.size/2
		tr.near(t, "the leading block", block.load(got, k), block.load(want, k))
	}
}

func drawPotrf(tr *trial) {
	uplo := tr.pick("LU")
	tr.add(uplo, tr.size)
	tr.partlyFactored(tr.definite(tr.size, uplo, true))
	tr.end(tr.size)
}

func drawPotrs(tr *trial) {
	uplo, n, nrhs := tr.pick("LU"), tr.size, tr.sides()
	tr.add(uplo, n, nrhs)
	tr.factor("potrf", uplo, n, tr.definite(n, uplo, false))
	tr.poison(tr.normal(n, nrhs), n-1, 0)
	tr.end(n)
}

func drawPotri(tr *trial) {
	uplo, n := tr.pick("LU"), tr.size
	tr.add(uplo, n)
	a := tr.definite(n, uplo, false)
	if tr.factor("potrf", uplo, n, a); n > 0 {
		clear(tr.arena[(a.member(singular)+a.layout.Offset(0, n/2, n/2))*a.dtype.Size():][:a.dtype.Size()])
	}
	tr.poison(a, n-1, n-1)
	tr.end(n)
}

func drawPosv(tr *trial) {
	uplo, n, nrhs := tr.pick("LU"), tr.size, tr.sides()
	tr.add(uplo, n, nrhs)
	tr.partlyFactored(tr.definite(n, uplo, true))
	tr.normal(n, nrhs)
	tr.end(n)
}

// coefficient adds α or β, and returns it.
func (tr *trial) coefficient(t array.DType) complex128 {
	z := []complex128{0, 1, -0.5 + 2i, 1.5 - 1i, 2}[tr.random.IntN(5)]
	tr.add(tr.scalar(t, z))
	return z
}

// unlessZero adds normal matrices, which are not read if the coefficient is zero.
func (tr *trial) unlessZero(coefficient complex128, rows, cols int) {
	if coefficient == 0 {
		tr.matrices(rows, cols, nil)
	} else {
		tr.normal(rows, cols)
	}
}

func drawTrsm(tr *trial) {
	side, uplo, diag, order := tr.pick("LR"), tr.pick("LU"), tr.pick("NU"), tr.size
	m, n := order, tr.sides()
	if side == 'R' {
		m, n = n, m
	}
	tr.add(side, uplo, tr.pick("NTC"), diag, m, n)
	tr.coefficient(tr.dtype)
	tr.matrices(order, order, func(int) verify.Matrix {
		return triangle(tr.Uniform(order, order).Map(func(i, j int, z complex128) complex128 {
			if i == j {
				return map[byte]complex128{'N': z + 2, 'U': nan}[diag]
			}
			return z / complex(float64(order), 0)
		}), uplo)
	})
	tr.normal(m, n)
}

func transposed(trans byte, rows, cols int) (int, int) {
	if trans == 'N' {
		return rows, cols
	}
	return cols, rows
}

func drawGemm(tr *trial) {
	transa, transb, k := tr.pick("NTC"), tr.pick("NTC"), tr.random.IntN(2*tr.size+2)
	m, n := tr.shape()
	tr.add(transa, transb, m, n, k)
	tr.coefficient(tr.dtype)
	tr.normal(transposed(transa, m, k))
	tr.normal(transposed(transb, k, n))
	tr.unlessZero(tr.coefficient(tr.dtype), m, n)
}

func drawHerk(tr *trial) {
	uplo, trans, n, k := tr.pick("LU"), tr.pick("NC"), tr.size, tr.random.IntN(2*tr.size+2)
	if !tr.dtype.IsComplex() {
		tr.name = "syrk"
	}
	tr.add(uplo, trans, n, k)
	rows, cols := transposed(trans, n, k)
	tr.unlessZero(tr.coefficient(tr.dtype.Real()), rows, cols)
	tr.coefficient(tr.dtype.Real())
	tr.matrices(n, n, func(int) verify.Matrix { return triangle(tr.Normal(n, n), uplo) })
}

func drawGeqrf(tr *trial) {
	m, n := tr.shape()
	tr.add(m, n)
	tr.poison(tr.matrices(m, n, tr.regular(m, n, true)), 0, n-1)
	tr.vectors(tr.dtype, min(m, n), nil)
	tr.add(workspace(true))
	tr.end(n)
}

func drawGels(tr *trial) {
	m, n := tr.shape()
	trans, nrhs := tr.pick("NT"), []int{1, 3, 4 * members}[tr.random.IntN(3)]
	if trans == 'T' && tr.dtype.IsComplex() {
		trans = 'C'
	}
	tr.add(trans, m, n, nrhs)
	tr.poison(tr.matrices(m, n, tr.regular(m, n, m >= n && n > 1)), 0, 0)
	given, _ := transposed(trans, m, n)
	b := tr.matrices(max(m, n), nrhs, func(k int) verify.Matrix {
		if k == singular { // Its X is NaN.
			return tr.Normal(max(m, n), nrhs)
		}
		return tr.Normal(given, nrhs)
	})
	tr.freeIfSingular = []*argument{b}
	tr.add(workspace(true))
	tr.end(n)
}

// endSpectral adds the workspaces, of which a complex routine has a second.
func (tr *trial) endSpectral(n int) {
	if tr.add(workspace(true)); tr.dtype.IsComplex() {
		tr.add(workspace(false))
	}
	tr.end(n)
}

func (tr *trial) orthonormal(t *testing.T, what string, q verify.Matrix) {
	t.Helper()
	tr.near(t, "the Gram matrix of "+what, q.Adjoint().Mul(q), verify.Identity(q.Cols))
}

func drawHeev(tr *trial) {
	jobz, uplo, n := tr.pick("NVV"), tr.pick("LU"), tr.size
	if !tr.dtype.IsComplex() {
		tr.name = "syev"
	}
	tr.add(jobz, uplo, n)
	a, w := tr.definite(n, uplo, true), tr.vectors(tr.dtype.Real(), n, nil)
	tr.poison(a, 0, 0)
	tr.endSpectral(n)
	if tr.free = []*argument{a}; jobz == 'V' {
		tr.judge = func(t *testing.T, got, _ []byte, k int) {
			v := a.load(got, k)
			tr.near(t, "A·V", a.load(tr.arena, k).Hermitian(uplo == 'U').Mul(v), v.Mul(verify.Diagonal(w.load(got, k))))
			tr.orthonormal(t, "V", v)
		}
	}
}

func drawGeev(tr *trial) {
	jobvl, jobvr, n := tr.pick("NV"), tr.pick("NV"), tr.size
	tr.add(jobvl, jobvr, n)
	a, w := tr.matrices(n, n, tr.regular(n, n, false)), tr.vectors(tr.dtype, n, nil)
	tr.poison(a, n-1, 0)
	values := func(arena []byte, k int) verify.Matrix { return w.load(arena, k) }
	unpack := func(v, _ verify.Matrix) verify.Matrix { return v }
	if tr.free = []*argument{a, w}; !tr.dtype.IsComplex() {
		wi := tr.vectors(tr.dtype, n, nil)
		tr.method, tr.free, unpack = "GeevReal", append(tr.free, wi), unpackPairs
		values = func(arena []byte, k int) verify.Matrix {
			im := wi.load(arena, k)
			return w.load(arena, k).Map(func(i, _ int, re complex128) complex128 { return re + 1i*im.At(i, 0) })
		}
	}
	vl, vr := tr.matrices(n, n, nil), tr.matrices(n, n, nil)
	tr.free = append(tr.free, vl, vr)
	tr.endSpectral(n)
	tr.judge = func(t *testing.T, got, want []byte, k int) {
		lambda, original := values(got, k), a.load(tr.arena, k)
		for _, z := range values(want, k).Data {
			if !slices.ContainsFunc(lambda.Data, func(ours complex128) bool { return cmplx.Abs(ours-z) <= math.Sqrt(tr.tolerance())/10 }) {
				t.Fatalf("LAPACK's eigenvalue %v is not among %v", z, lambda.Data)
			}
		}
		if jobvl == 'V' {
			tr.eigenvectors(t, original.Adjoint(), lambda.Conj(), unpack(vl.load(got, k), lambda))
		}
		if jobvr == 'V' {
			tr.eigenvectors(t, original, lambda, unpack(vr.load(got, k), lambda))
		}
	}
}

// unpackPairs reads real eigenvectors as LAPACK's manual says.
func unpackPairs(v, values verify.Matrix) verify.Matrix {
	return v.Map(func(i, j int, x complex128) complex128 {
		switch im := imag(values.At(j, 0)); {
		case im > 0:
			return x + 1i*v.At(i, j+1)
		case im < 0:
			return v.At(i, j-1) - 1i*x
		}
		return x
	})
}

func (tr *trial) eigenvectors(t *testing.T, a, values, v verify.Matrix) {
	t.Helper()
	tr.near(t, "A·V", a.Mul(v), v.Mul(verify.Diagonal(values)))
	gram := v.Adjoint().Mul(v)
	tr.near(t, "the norms of V", gram, gram.WithDiagonal(1))
}

func drawGesvd(tr *trial) {
	jobs := []string{"AA", "AA", "SS", "NN", "OS", "AO", "NA", "SN", "ON"}[tr.random.IntN(9)]
	m, n := tr.shape()
	k := min(m, n)
	width, height := map[byte]int{'A': m}[jobs[0]], map[byte]int{'A': n}[jobs[1]]
	tr.add(jobs[0], jobs[1], m, n)
	a, s := tr.matrices(m, n, tr.regular(m, n, true)), tr.vectors(tr.dtype.Real(), k, nil)
	u, vt := tr.matrices(m, max(width, k), nil), tr.matrices(max(height, k), n, nil)
	tr.poison(a, 0, 0)
	tr.free = []*argument{a, u, vt}
	tr.endSpectral(n)
	tr.judge = func(t *testing.T, got, _ []byte, member int) {
		vectors := func(job byte, own *argument, rows, cols int) verify.Matrix {
			from := *map[bool]*argument{false: own, true: a}[job == 'O']
			from.layout.Rows, from.layout.Cols = rows, cols
			return from.load(got, member)
		}
		original, sigma := a.load(tr.arena, member), verify.Diagonal(s.load(got, member))
		left, right := vectors(jobs[0], u, m, k), vectors(jobs[1], vt, k, n)
		if jobs[0] != 'N' {
			tr.orthonormal(t, "U", vectors(jobs[0], u, m, max(width, k)))
			tr.near(t, "A·Aᴴ·U", original.Mul(original.Adjoint()).Mul(left), left.Mul(sigma).Mul(sigma))
		}
		if jobs[1] != 'N' {
			tr.orthonormal(t, "V", vectors(jobs[1], vt, max(height, k), n).Adjoint())
			tr.near(t, "Vᴴ·Aᴴ·A", right.Mul(original.Adjoint()).Mul(original), sigma.Mul(sigma).Mul(right))
		}
		if jobs[0] != 'N' && jobs[1] != 'N' {
			tr.near(t, "U·S·Vᴴ", left.Mul(sigma).Mul(right), original)
		}
	}
}

// banded returns well-conditioned matrices that need pivoting, and have a column of zeros in the member singular.
func (tr *trial) banded(n, kl, ku int) []verify.Matrix {
	all := make([]verify.Matrix, members)
	for k := range all {
		weight := complex(float64(kl+ku+2), 0)
		all[k] = tr.Uniform(n, n).Map(func(i, j int, z complex128) complex128 {
			exchanged := min(kl, ku) > 0 && (i^1) < n && i/2%3 != 1
			switch {
			case k == singular && j == n/2, i-j > kl, j-i > ku:
				return 0
			case exchanged && j == i^1, !exchanged && j == i:
				return 1 + z/4
			}
			return z / weight / 2
		})
	}
	return all
}

func drawGtsv(tr *trial) {
	n, nrhs := tr.size, max(tr.sides(), 1) // Without any, LAPACK writes past B.
	tr.add(n, nrhs)
	all := tr.banded(n, 1, 1)
	for _, corner := range [][2]int{{1, 0}, {0, 0}, {0, 1}} {
		length := max(n-corner[0]-corner[1], 0)
		tr.freeIfSingular = append(tr.freeIfSingular, tr.vectors(tr.dtype, length, func(k int) verify.Matrix {
			return verify.Build(length, 1, func(i, _ int) complex128 { return all[k].At(i+corner[0], i+corner[1]) })
		}))
	}
	tr.poison(tr.freeIfSingular[1], n-1, 0)
	tr.freeIfSingular = append(tr.freeIfSingular, tr.normal(n, nrhs))
	tr.end(n)
}

func drawGbsv(tr *trial) {
	bandwidth := func() int { return tr.random.IntN(min(tr.size/2+2, op.MaxBandwidth)) }
	n, kl, ku, nrhs := tr.size, bandwidth(), bandwidth(), tr.sides()
	tr.add(n, kl, ku, nrhs)
	all := tr.banded(n, kl, ku)
	ab := tr.matrices(2*kl+ku+1, n, func(k int) verify.Matrix {
		return verify.Build(2*kl+ku+1, n, func(r, j int) complex128 {
			if i := r - kl - ku + j; r >= kl && i >= 0 && i < n {
				return all[k].At(i, j)
			}
			return nan
		})
	})
	if nrhs > 0 {
		tr.poison(ab, kl+ku, 0)
	}
	tr.vectors(array.I32, n, nil)
	tr.normal(n, nrhs)
	tr.end(n)
}
