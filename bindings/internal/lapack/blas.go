package lapack

import (
	"unsafe"

	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/op"
)

// The routines of the BLAS. They have no info, and read no matrix that a zero multiplies.

// Trsm solves op(A)·X = α·B or X·op(A) = α·B for a triangular A.
func (c *Call) Trsm(side, uplo, transa, diag byte, m, n int, alpha unsafe.Pointer, a, b Batch) {
	opts := c.option("side", side, "LR", op.Right) | c.uplo(uplo) | c.trans("transa", transa, op.Transpose, op.Conjugate) |
		c.option("diag", diag, "NU", op.UnitDiagonal)
	c.sizes("m n", m, n)
	call := engine.Call{Op: op.Trsm, Options: opts, Coefficients: op.Coefficients{Alpha: c.scalar("alpha", c.dtype, alpha)}}
	size := op.Order(m, n)
	if opts.Has(op.Right) {
		size = op.Order(n, m)
	}
	if call.Coefficients.Alpha == 0 || m == 0 || n == 0 {
		x := c.matrices("b", b, m, n, written)
		c.do(func() { c.clear(x.Array) })
		return
	}
	if call.Coefficients.Alpha != 1 {
		call.Options |= op.Alpha
	}
	triangle, x := c.matrices("a", a, size.N, size.N, read), c.matrices("b", b, m, n, written)
	c.stageUnlessFits(op.Trsm, size)
	c.do(func() { c.runCall(call, nil, []*engine.Array{triangle.Array, x.Array, x.Array}) })
}

// Gemm computes C = α·op(A)·op(B) + β·C.
func (c *Call) Gemm(transa, transb byte, m, n, k int, alpha unsafe.Pointer, a, b Batch, beta unsafe.Pointer, sum Batch) {
	opts := c.trans("transa", transa, op.Transpose, op.Conjugate) | c.trans("transb", transb, op.TransposeB, op.ConjugateB)
	c.sizes("m n k", m, n, k)
	p := newProduct(op.MatMulAdd, opts, op.Size{M: m, N: k, Sides: n}, c.scalar("alpha", c.dtype, alpha), c.scalar("beta", c.dtype, beta))
	if p.Coefficients.Beta == 0 {
		p.Op, p.Options = op.MatMul, p.Options&^op.Beta
	}
	c.multiply(p, c.factor("a", a, p, 0), c.factor("b", b, p, 1), c.matrices("c", sum, m, n, written))
}

// Herk computes one triangle of C = α·A·Aᴴ + β·C, or of α·Aᴴ·A + β·C, for real α and β.
func (c *Call) Herk(uplo, trans byte, n, k int, alpha unsafe.Pointer, a Batch, beta unsafe.Pointer, sum Batch) {
	opts := c.uplo(uplo)
	if c.adjoint(trans) {
		opts |= op.Transpose | op.Conjugate
	} else {
		opts |= op.TransposeB | op.ConjugateB
	}
	c.sizes("n k", n, k)
	t := c.dtype.Real()
	p := newProduct(op.Herk, opts, op.Size{M: n, N: k, Sides: n}, c.scalar("alpha", t, alpha), c.scalar("beta", t, beta))
	factor := c.factor("a", a, p, 0)
	c.multiply(p, factor, factor, c.matrices("c", sum, n, n, triangleOf(opts)))
}

// product is a call of a product, without operands. If α is zero, it has no terms.
type product struct {
	engine.Call
	size op.Size
}

func newProduct(o *op.Operation, opts op.Options, size op.Size, alpha, beta complex128) product {
	if alpha == 0 {
		size.N = 0
	}
	if alpha != 1 {
		opts |= op.Alpha
	}
	return product{engine.Call{Op: o, Options: opts | op.Beta, Coefficients: op.Coefficients{Alpha: alpha, Beta: beta}}, size}
}

func (p product) dims(input int) (rows, cols int) {
	return p.Op.Inputs[input].Form.Dims(p.size, p.Options)
}

// factor adds an input of a product.
func (c *Call) factor(name string, b Batch, p product, input int) *operand {
	rows, cols := p.dims(input)
	return c.matrices(name, b, rows, cols, read)
}

func (c *Call) multiply(p product, a, b, sum *operand) {
	if sum.layout.IsEmpty() || p.size.N == 0 && p.Coefficients.Beta == 1 {
		return
	}
	c.stageUnlessFits(p.Op, p.size)
	c.do(func() {
		arrays := []*engine.Array{a.Array, b.Array, sum.Array, sum.Array}[:len(p.Op.Inputs)+1]
		for i := 0; p.size.N == 0 && i < 2; i++ {
			rows, cols := p.dims(i)
			arrays[i] = c.block(sum.Array, 0, 0, rows, cols)
		}
		c.runCall(p.Call, nil, arrays)
	})
}
