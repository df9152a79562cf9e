package verify

import (
	"math"
	"math/bits"
	"math/cmplx"
	"math/rand/v2"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/op"
)

// Identity returns the identity matrix of order n.
func Identity(n int) Matrix { return New(n, n).WithDiagonal(1) }

// Hilbert returns the matrix of 1/(i+j+1), which is positive definite and very badly conditioned.
func Hilbert(n int) Matrix {
	return Build(n, n, func(i, j int) complex128 { return complex(1/float64(i+j+1), 0) })
}

// Generator makes random matrices, already rounded to its element type. It is for one goroutine.
type Generator struct {
	*rand.Rand
	dtype array.DType
}

// NewGenerator returns a generator whose matrices depend only on its arguments and the calls made.
// Different streams of one seed are independent.
func NewGenerator(t array.DType, seed, stream uint64) *Generator {
	// PCG takes its state as given, and nearby states start with related numbers.
	mixer := rand.NewPCG(stream, seed)
	return &Generator{rand.New(rand.NewPCG(mixer.Uint64(), mixer.Uint64())), t}
}

// Normal returns a matrix whose real and imaginary parts are standard normal.
func (g *Generator) Normal(rows, cols int) Matrix { return g.fill(rows, cols, g.NormFloat64) }

// Uniform returns a matrix whose real and imaginary parts are uniform between -1 and 1.
func (g *Generator) Uniform(rows, cols int) Matrix {
	return g.fill(rows, cols, func() float64 { return 2*g.Float64() - 1 })
}

func (g *Generator) fill(rows, cols int, part func() float64) Matrix {
	return Build(rows, cols, func(_, _ int) complex128 {
		if g.dtype.IsComplex() {
			return complex(part(), part())
		}
		return complex(part(), 0)
	}).Rounded(g.dtype)
}

// Unit returns ±1 or, for complex types, one of ±1 and ±i.
func (g *Generator) Unit() complex128 {
	units := []complex128{1, -1, 1i, -1i}
	if !g.dtype.IsComplex() {
		units = units[:2]
	}
	return units[g.IntN(len(units))]
}

// Permutation returns a permutation matrix.
func (g *Generator) Permutation(n int) Matrix {
	m := New(n, n)
	for i, j := range g.Perm(n) {
		m.Set(i, j, 1)
	}
	return m
}

// Unitary returns an orthogonal or unitary matrix. It is dense, but not uniformly distributed.
func (g *Generator) Unitary(n int) Matrix { return g.Orthonormal(n, n) }

// Orthonormal returns the first columns of such a matrix.
func (g *Generator) Orthonormal(rows, cols int) Matrix {
	return g.mix(New(rows, cols).WithDiagonal(1)).Rounded(g.dtype)
}

// Conditioned returns a matrix whose singular values fall geometrically from 1 to 1/cond, before rounding.
func (g *Generator) Conditioned(n int, cond float64) Matrix {
	return g.mix(g.mix(spectrum(n, cond)).Transposed()).Rounded(g.dtype)
}

// Definite returns a full Hermitian matrix whose eigenvalues fall geometrically from 1 to 1/cond, before rounding.
func (g *Generator) Definite(n int, cond float64) Matrix {
	root := g.mix(spectrum(n, math.Sqrt(cond)))
	return root.Mul(root.Adjoint()).Hermitian(false).Rounded(g.dtype)
}

// Triangular returns a lower triangular matrix with the singular values of Conditioned.
func (g *Generator) Triangular(n int, cond float64) Matrix {
	// A = L·Q, by plane rotations on the rows of Aᵀ.
	r := g.mix(g.mix(spectrum(n, cond)).Transposed())
	for j := range n {
		for i := j + 1; i < n; i++ {
			if h := complex(math.Hypot(cmplx.Abs(r.At(j, j)), cmplx.Abs(r.At(i, j))), 0); h != 0 {
				rotate(r.Row(j)[j:], r.Row(i)[j:], cmplx.Conj(r.At(j, j))/h, cmplx.Conj(r.At(i, j))/h)
			}
		}
	}
	// Rotations leave a positive diagonal, which would hide a missing conjugate.
	for i := range n {
		g.turn(r.Row(i))
	}
	return r.Triangle(true).Transposed().Rounded(g.dtype)
}

// Unimodular returns a matrix of zeros and units whose minors are all zero or units. Elimination
// with any pivots is exact on it, and meets ties in most columns.
func (g *Generator) Unimodular(n int) Matrix {
	// Rows with consecutive ones are totally unimodular. Seen as edges between their two ends, they
	// are independent if they form a tree.
	m, nodes, rows, cols := New(n, n), g.Perm(n+1), g.Perm(n), g.Perm(n)
	units := Build(2, n, func(_, _ int) complex128 { return g.Unit() })
	for k, i := range rows {
		from, to := nodes[k+1], nodes[g.IntN(k+1)]
		for _, j := range cols[min(from, to):max(from, to)] {
			m.Set(i, j, units.At(0, i)*units.At(1, j))
		}
	}
	return m
}

// Inputs returns ordinary inputs for one matrix of a call. Those of an elimination are well conditioned,
// and pivoting has work to do on them. A spectral operation gets normal elements.
func (g *Generator) Inputs(o *op.Operation, opts op.Options, size op.Size) []Matrix {
	const cond = 10
	var inputs []Matrix
	switch n := size.N; o {
	case op.MatMul, op.MatMulAdd, op.Cov, op.CovInv:
		return g.productInputs(o, opts, size)
	case op.QR, op.QRR, op.LstSq, op.WLstSq, op.PInv:
		return g.reflectionInputs(o, size)
	case op.Eig, op.EigVals, op.Schur, op.SVD, op.SVDVals:
		return []Matrix{g.Normal(size.M, n)}
	case op.Eigh, op.EigValsH:
		return []Matrix{g.Normal(n, n).Hermitian(false)}
	case op.GenEigh, op.GenEigValsH:
		return []Matrix{g.Normal(n, n).Hermitian(false), g.Definite(n, cond)}
	case op.LUSolve:
		lu, pivots := LU(g.Conditioned(n, cond))
		inputs = []Matrix{lu.Rounded(g.dtype), pivots}
	case op.CholSolve, op.CholInv:
		inputs = []Matrix{Cholesky(g.Definite(n, cond)).Rounded(g.dtype)}
	case op.Chol, op.SPDSolve, op.SPDInv:
		inputs = []Matrix{g.Definite(n, cond)}
	case op.TriSolve:
		inputs = []Matrix{g.Triangular(n, cond)}
	default:
		// The factor brings the determinant to a modulus of 1.
		factor := complex(math.Sqrt(cond), 0)
		a := g.Conditioned(n, cond).Map(func(_, _ int, z complex128) complex128 { return z * factor })
		inputs = []Matrix{a.Rounded(g.dtype)}
	}
	if opts.Has(op.Upper) {
		inputs[0] = inputs[0].Adjoint()
	}
	if len(inputs) < len(o.Inputs) {
		inputs = append(inputs, g.Normal(op.Sides.Dims(size, opts)))
	}
	return inputs
}

func spectrum(n int, cond float64) Matrix {
	m := New(n, n)
	for i := range n {
		m.Set(i, i, complex(math.Pow(cond, -float64(i)/float64(max(n-1, 1))), 0))
	}
	return m
}

// mix multiplies m from the left, in place, by a random unitary matrix: rounds of plane rotations
// on random pairs of rows, which fill the matrix in O(n²·log n) operations.
func (g *Generator) mix(m Matrix) Matrix {
	for i := range m.Rows {
		g.turn(m.Row(i))
	}
	for range bits.Len(uint(m.Rows)) + 2 {
		for rows := g.Perm(m.Rows); len(rows) >= 2; rows = rows[2:] {
			sin, cos := math.Sincos(2 * math.Pi * g.Float64())
			rotate(m.Row(rows[0]), m.Row(rows[1]), complex(cos, 0), complex(sin, 0)*g.phase())
		}
	}
	return m
}

// phase returns a number of modulus 1.
func (g *Generator) phase() complex128 {
	if g.dtype.IsComplex() {
		return cmplx.Rect(1, 2*math.Pi*g.Float64())
	}
	return g.Unit()
}

// turn multiplies a row by a random phase.
func (g *Generator) turn(row []complex128) {
	z := g.phase()
	for j := range row {
		row[j] *= z
	}
}

// rotate applies the unitary matrix [c s; -s̄ c̄] to the rows x and y.
func rotate(x, y []complex128, c, s complex128) {
	cc, sc := cmplx.Conj(c), cmplx.Conj(s)
	for j := range x {
		x[j], y[j] = c*x[j]+s*y[j], cc*y[j]-sc*x[j]
	}
}
