// Package gemm is the product of large matrices, C = α·A·B + β·C, on which the blocked algorithms stand. Sizes and
// strides are run-time parameters of its kernels.
//
// Every element is computed alike. The terms are cut into runs; each run is summed in order from zero, by FMA, and
// α times that sum is added to C. Tiles, threads, layouts and the size of the batch therefore change no bit. A CPU
// always takes runs of shortRun terms, and a GPU does when the product is Reproducible.
package gemm

import (
	"github.com/manymat/manymat/internal/array"
)

// Matrix is a batch of matrices in the memory of a device.
type Matrix struct {
	array.Layout
	// Addr is the address of the first element on a GPU, and its offset in Host on a CPU.
	Addr uint64
	Host []byte
	// Conjugate makes a factor stand for its complex conjugate.
	Conjugate bool
}

// Part says which elements of C a product reads and writes.
type Part uint8

// The parts. The triangles include the diagonal, and C need not be square.
const (
	Whole Part = iota
	Lower
	Upper
)

// Product is C = Alpha·A·B + Beta·C, for each of C.Count matrices. C must not overlap A or B, and is not read if
// Beta is 0.
type Product struct {
	DType        array.DType
	C, A, B      Matrix
	Alpha, Beta  complex128
	Part         Part
	Reproducible bool

	// skew is the row less the column at which C starts in the matrix that Part refers to.
	skew int
	// swapped says that A and B have changed places, which complex terms must undo to keep their bits.
	swapped bool
}

// shortRun returns a number of terms for which six rows of A stay in a CPU's first cache.
func shortRun(t array.DType) int { return min(256, 2048/t.Size()) }

// Flops returns the real floating-point operations of the product.
func (p *Product) Flops() float64 {
	flops := 2 * float64(p.C.Len()) * float64(p.A.Cols)
	if p.DType.IsComplex() {
		return 4 * flops
	}
	return flops
}

// transpose turns the product into Cᵀ = Bᵀ·Aᵀ.
func (p *Product) transpose() {
	p.A, p.B = p.B, p.A
	p.C.Layout, p.A.Layout, p.B.Layout = p.C.Transposed(), p.A.Transposed(), p.B.Transposed()
	p.Part = [...]Part{Whole: Whole, Lower: Upper, Upper: Lower}[p.Part]
	p.skew, p.swapped = -p.skew, !p.swapped && p.DType.IsComplex()
}

// narrow keeps a block of the matrices, whose elements have the given type.
func (m *Matrix) narrow(t array.DType, i, j, rows, cols int) {
	m.Addr += uint64(m.Offset(0, i, j) * t.Size())
	m.Rows, m.Cols = rows, cols
}

// block returns the product that makes the block of C at (i, j), as far as C reaches.
func (p Product) block(i, j, rows, cols int) Product {
	rows, cols = min(rows, p.C.Rows-i), min(cols, p.C.Cols-j)
	p.C.narrow(p.DType, i, j, rows, cols)
	p.A.narrow(p.DType, i, 0, rows, p.A.Cols)
	p.B.narrow(p.DType, 0, j, p.B.Rows, cols)
	p.skew += i - j
	return p
}

// terms returns the product that adds up to count terms. Only the one that starts at 0 applies Beta.
func (p Product) terms(first, count int) Product {
	count = min(count, p.A.Cols-first)
	p.A.narrow(p.DType, 0, first, p.A.Rows, count)
	p.B.narrow(p.DType, first, 0, count, p.B.Cols)
	if first > 0 {
		p.Beta = 1
	}
	return p
}

// matrices returns the product for up to count matrices of the batch.
func (p Product) matrices(first, count int) Product {
	count = min(count, p.C.Count-first)
	for _, m := range [...]*Matrix{&p.C, &p.A, &p.B} {
		m.Addr += uint64(first * m.Batch * p.DType.Size())
		m.Count = count
	}
	return p
}

// band returns the least and the greatest j − i among the elements (i, j) that the product touches.
func (p *Product) band() (low, high int) {
	low, high = -p.C.Rows, p.C.Cols
	switch p.Part {
	case Lower:
		high = max(low, min(high, p.skew))
	case Upper:
		low = min(high, max(low, p.skew))
	case Whole:
	}
	return low, high
}

// isEmpty reports whether the product touches no element.
func (p *Product) isEmpty() bool {
	low, high := p.band()
	return p.C.IsEmpty() || low >= p.C.Cols || high <= -p.C.Rows
}

// adjacent reports whether the elements of a row are neighbours in memory.
func (m *Matrix) adjacent() bool { return m.Col == 1 || m.Cols == 1 }

func ceilDiv(a, b int) int { return (a + b - 1) / b }

func roundUp(n, unit int) int { return ceilDiv(n, unit) * unit }
