// Package spectrum finds the eigenvalues and singular values of one matrix that is too large for a single kernel.
// Its methods look at the data all the time, so they are plain Go on the host, and leave their long loops to a few
// kernels and to the large product. They keep the promises of those in package algo.
//
// The results have the same bits on every processor, with any number of threads.
package spectrum

import (
	"unsafe"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/status"
)

// MaxOrder is the largest order, and the largest shorter side. The working size leaves room for its norms.
const MaxOrder = 4096

// Problem is a call of one of op.Spectral on one matrix. The operands have any layouts, and an output may be the very
// memory of an input.
type Problem struct {
	Op      *op.Operation
	Options op.Options
	DType   array.DType
	// Operands has the inputs and then the outputs.
	Operands []array.Host
}

// Solve returns the matrix's status and failing step, or −1. The outputs are undefined unless that is
// status.Done and the machine has not stopped.
func Solve(m Machine, p Problem) (code status.Code, step int) {
	defer m.Release(m.Mark())
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case exit:
			code, step = cause.code, cause.step
		default:
			panic(cause)
		}
	}()
	if p.DType.Real() == array.F32 {
		solve[float32](m, p)
	} else {
		solve[float64](m, p)
	}
	return status.Done, noStep
}

func solve[R float](m Machine, p Problem) {
	var operands [4]matrix[R]
	for i, h := range p.Operands {
		operands[i] = matrixOf[R](h, p.Op.Operand(i).Form.DType(p.DType).IsComplex())
	}
	a, out := operands[0], operands[len(p.Op.Inputs):]
	s, upper := newSolver[R](m, a), p.Options.Has(op.Upper)
	switch p.Op {
	case op.Eigh, op.EigValsH:
		s.eigh(s.loadHermitian(a, upper), out[0], out[1])
	case op.GenEigh, op.GenEigValsH:
		s.eighPencil(s.loadHermitian(a, upper), s.loadHermitian(operands[1], upper), out[0], out[1])
	case op.Eig, op.EigVals:
		s.eig(a, eigenpairs[R]{out[0], out[1], out[2]})
	case op.Schur:
		s.schur(a, out[0], out[1])
	case op.SVD:
		s.svd(a, out[0], out[1], out[2])
	case op.SVDVals:
		s.svd(a, matrix[R]{}, out[0], matrix[R]{})
	}
}

func matrixOf[R float](h array.Host, isComplex bool) matrix[R] {
	size := formatOf[R]().bytes
	a := matrix[R]{data: realsOf[R](h.Memory[h.Start%size:]), start: h.Start / size, rows: h.Rows, cols: h.Cols, rowStep: h.Row, colStep: h.Col}
	if isComplex {
		a.rowStep, a.colStep, a.imag = 2*h.Row, 2*h.Col, 1
	}
	return a
}

func realsOf[R float](memory []byte) []R {
	return unsafe.Slice((*R)(unsafe.Pointer(unsafe.SliceData(memory))), len(memory)/int(unsafe.Sizeof(R(0))))
}

func bytesOf[T any](s []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*int(unsafe.Sizeof(*new(T))))
}
