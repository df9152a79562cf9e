package spectrum

import (
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/device/cpu"
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/status"
)

// Machine is the CPU that a problem is solved on.
type Machine interface {
	// Stop stops the machine unless err is nil, and Stopped reports whether that or a cancellation has happened.
	Stop(err error)
	Stopped() bool
	// Reserve returns workspace that starts with a line of the cache. Release gives back all since a Mark.
	Reserve(bytes int) []byte
	Mark() int
	Release(mark int)
	// Each calls f for every i below n, on the machine's threads.
	Each(n int, f func(i int))
	Compile(Kernel) *cpu.Kernel
	VectorBytes() int
	// AddProduct adds sign·A·B to C, for matrices of a real type.
	AddProduct(t array.DType, c array.Host, sign float64, a, b array.Host)
}

// A group is the rows that share a line of the cache. Columns start with one, and no vector is wider.
const (
	groupBytes = 64
	mostGroup  = groupBytes / 4
)

// solver has what the steps of a method share. A failure or a cancellation leaves them by a panic with an exit.
type solver[R float] struct {
	format
	machine  Machine
	dtype    array.DType // of the kernels
	lanes    int
	kernels  [kernelKinds]*cpu.Kernel
	operands operands[R]
	args     ir.Args
	memory   [ir.MaxBuffers][]byte
}

type exit struct {
	code status.Code
	step int
}

const noStep = -1

func newSolver[R float](m Machine, a matrix[R]) *solver[R] {
	s := &solver[R]{format: formatOf[R](), machine: m, dtype: array.F64}
	if s.lanes = m.VectorBytes() / s.bytes; s.bytes == 4 {
		s.dtype = array.F32
	}
	if a.isComplex() {
		s.dtype = s.dtype.Complex()
	}
	s.operands = s.newOperands(max(a.rows, a.cols), max(min(a.rows, a.cols), mostRank), a.isComplex())
	return s
}

func (s *solver[R]) fail(code status.Code, step int) { panic(exit{code, step}) }

// poll leaves the method if the machine has stopped.
func (s *solver[R]) poll() {
	if s.machine.Stopped() {
		s.fail(status.Done, noStep)
	}
}

func (s *solver[R]) group() int { return groupBytes / s.bytes }

// lead returns how many rows of its group lie above a.
func (s *solver[R]) lead(a *matrix[R]) int { return a.start & (s.group() - 1) }

func (s *solver[R]) mark() int        { return s.machine.Mark() }
func (s *solver[R]) release(mark int) { s.machine.Release(mark) }

// newMatrix returns zeros in the workspace. A column has an odd number of groups, so that a row does not fall
// into few of the cache's sets.
func (s *solver[R]) newMatrix(rows, cols int, isComplex bool) matrix[R] {
	const chunk = 1 << 24
	a := matrix[R]{rows: rows, cols: cols, rowStep: 1, colStep: ((rows+s.group()-1)/s.group() | 1) * s.group()}
	if isComplex {
		a.imag, a.colStep = a.colStep, 2*a.colStep
	}
	memory := s.machine.Reserve(cols * a.colStep * s.bytes)
	for i := 0; i == 0 || i < len(memory); i += chunk {
		s.poll()
		clear(memory[i:min(i+chunk, len(memory))])
	}
	a.data = realsOf[R](memory)
	return a
}

func (s *solver[R]) newLike(a matrix[R]) matrix[R] { return s.newMatrix(a.rows, a.cols, a.isComplex()) }

func (s *solver[R]) newVector(n int, isComplex bool) vector[R] {
	a := s.newMatrix(n, 1, isComplex)
	return a.column(0)
}

// bind makes a buffer of the next launch begin with element start, and have items that many elements apart.
func (s *solver[R]) bind(buffer int, data []R, start, item int) {
	s.bindBytes(buffer, bytesOf(data), start*s.bytes, item*s.bytes)
}

func (s *solver[R]) bindBytes(buffer int, memory []byte, start, item int) {
	s.memory[buffer], s.args.Buffers[buffer] = memory, ir.Buffer{Addr: uint64(start), Stride: int64(item)}
}

// launch runs a kernel on count items.
func (s *solver[R]) launch(kind kernelKind, count int, params ...int) {
	s.prepare(kind, count, params...)
	s.machine.Stop(s.kernels[kind].Run(&s.args, &s.memory))
}

// prepare is launch without the run.
func (s *solver[R]) prepare(kind kernelKind, count int, params ...int) {
	if s.kernels[kind] == nil {
		s.kernels[kind] = s.machine.Compile(newKernel(kind, s.dtype))
	}
	s.poll()
	s.args.Count = int64(count)
	for i, x := range params {
		s.args.Params[i] = int64(x)
	}
}

// addProduct adds sign·A·B to C, as real products of their parts.
func (s *solver[R]) addProduct(c matrix[R], sign R, a, b matrix[R]) {
	if c.rows == 0 || c.cols == 0 || a.cols == 0 {
		return
	}
	add := func(c matrix[R], sign R, a, b matrix[R]) {
		s.machine.AddProduct(s.dtype.Real(), s.factor(c), float64(sign), s.factor(a), s.factor(b))
		s.poll()
	}
	cImag, _ := c.imagParts()
	aImag, aSign := a.imagParts()
	bImag, bSign := b.imagParts()
	add(c, sign, a, b)
	if a.isComplex() {
		add(cImag, sign*aSign, aImag, b)
	}
	if b.isComplex() {
		add(cImag, sign*bSign, a, bImag)
	}
	if a.isComplex() && b.isComplex() {
		add(c, -sign*aSign*bSign, aImag, bImag)
	}
}

// factor returns the real parts of a.
func (s *solver[R]) factor(a matrix[R]) array.Host {
	shape, strides := array.Shape{Count: 1, Rows: a.rows, Cols: a.cols}, array.Strides{Row: a.rowStep, Col: a.colStep}
	return array.Host{Layout: array.Layout{Shape: shape, Strides: strides}, Memory: bytesOf(a.data), Start: a.start * s.bytes}
}
