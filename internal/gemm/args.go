package gemm

import (
	"math"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/ir"
)

// The buffers of all kernels.
const (
	bufferC = iota
	bufferA
	bufferB
	buffers
)

// The parameters of all kernels. Each buffer has three strides, which count reals.
const (
	batchStride = iota * buffers
	rowStride
	colStride
)

const (
	paramRows = colStride + buffers + iota
	paramCols
	paramTerms
	paramLow // and paramHigh: see Product.band
	paramHigh
	paramAlpha
	_
	paramBeta
	_
	paramSign // −1 to conjugate, and otherwise 1
	ownParams // from here on, each kernel has its own
)

// arithmetic is what a kernel must know of a product to compute the right bits.
type arithmetic struct {
	DType array.DType
	// Swapped is Product.swapped, and Twisted says that a coefficient is not real.
	Swapped, Twisted bool
}

func (p *Product) arithmetic() arithmetic {
	return arithmetic{p.DType, p.swapped, imag(p.Alpha) != 0 || imag(p.Beta) != 0}
}

// conjugatesB reports whether kernels must conjugate B. They never conjugate A: conj(A)·B is conj(A·conj(B)).
func (p *Product) conjugatesB() bool { return p.A.Conjugate != p.B.Conjugate && p.DType.IsComplex() }

// bind sets the buffers, and the parameters before ownParams.
func (p *Product) bind(args *ir.Args) {
	for i, m := range [...]*Matrix{bufferC: &p.C, bufferA: &p.A, bufferB: &p.B} {
		m.bind(p.DType, i, args)
	}
	low, high := p.band()
	setParams(args, paramRows, p.C.Rows, p.C.Cols, p.A.Cols, low, high)
	for i, x := range [...]float64{real(p.Alpha), imag(p.Alpha), real(p.Beta), imag(p.Beta), sign(p.A.Conjugate)} {
		args.Params[paramAlpha+i] = realBits(p.DType, x)
	}
}

func (m *Matrix) bind(t array.DType, buffer int, args *ir.Args) {
	args.Buffers[buffer] = ir.Buffer{Addr: m.Addr}
	for i, stride := range [...]int{m.Batch, m.Row, m.Col} {
		args.Params[i*buffers+buffer] = int64(stride * partsOf(t))
	}
}

func setParams(args *ir.Args, first int, values ...int) {
	for i, x := range values {
		args.Params[first+i] = int64(x)
	}
}

// setDivisor sets two parameters: d, and its reciprocal in 32 bits.
func setDivisor(args *ir.Args, param, d int) { setParams(args, param, d, min(1<<32/d, 1<<32-1)) }

func sign(negative bool) float64 {
	if negative {
		return -1
	}
	return 1
}

// realBits returns x in the precision of t. Zero has no sign.
func realBits(t array.DType, x float64) int64 {
	switch {
	case x == 0:
		return 0
	case t.Real() == array.F32:
		return int64(math.Float32bits(float32(x)))
	}
	return int64(math.Float64bits(x))
}

// partsOf returns the number of reals in an element.
func partsOf(t array.DType) int {
	if t.IsComplex() {
		return 2
	}
	return 1
}
