package lapack

import (
	"errors"
	"slices"
	"strings"
	"unsafe"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/op"
)

// This file has what the batched routines of cuBLAS and cuSOLVER do differently from LAPACK's.

// Enum returns LAPACK's letter for a value of one of cuBLAS's enums, given the letters in their order.
func (c *Call) Enum(name string, value int, letters string) byte {
	if value < 0 || value >= len(letters) {
		c.refuse(name, engine.ErrOption, "is %d, but must be from 0 to %d", value, len(letters)-1)
		return letters[0]
	}
	return letters[value]
}

// Blaming runs a routine, and stores in the host's memory what cuBLAS does: 0, or minus the position of an argument that
// was refused. The names are those of the arguments, from position 1 on.
func (c *Call) Blaming(info unsafe.Pointer, names string, routine func()) {
	earlier := c.err
	if c.err = nil; !c.isOnHost("info", array.I32, info) {
		return
	}
	c.err = earlier
	routine()
	position := 0
	if wrong, ok := errors.AsType[*ArgumentError](c.err); ok {
		position = slices.Index(strings.Fields(names), wrong.Name) + 1
	}
	*(*int32)(info) = int32(-position)
}

// GetrfBatched is Getrf for square matrices. Without pivots it exchanges no rows, and needs no info.
func (c *Call) GetrfBatched(n int, a, ipiv Batch, info Info) {
	if c.sizes("n", n); ipiv.Data != nil {
		c.Getrf(n, n, a, ipiv, info)
		return
	}
	lu := c.matrices("a", a, n, n, written)
	if c.report(Info{info.Data, true}, n); !c.doNothing(n) {
		c.stageUnlessFits(op.GetrfUnpivoted, op.Order(n, 0))
		c.do(func() { c.run(op.GetrfUnpivoted, 0, lu.Array, lu.Array) })
	}
}

// GetrsBatched is Getrs without info.
func (c *Call) GetrsBatched(trans byte, n, nrhs int, a, ipiv, b Batch) {
	c.Getrs(trans, n, nrhs, a, ipiv, b, Info{Optional: true})
}

// GetriBatched is Getri into another batch.
func (c *Call) GetriBatched(n int, a, ipiv, inverse Batch, info Info) {
	c.sizes("n", n)
	c.getri(n, c.matrices("a", a, n, n, read), c.exchanges(ipiv, n, true), c.matrices("c", inverse, n, n, written), info)
}

// MatinvBatched inverts A into another batch.
func (c *Call) MatinvBatched(n int, a, inverse Batch, info Info) {
	c.sizes("n", n)
	matrix, x := c.matrices("a", a, n, n, read), c.matrices("c", inverse, n, n, written)
	if c.report(info, n); !c.doNothing(n) {
		c.stageUnlessFits(op.Inv, op.Order(n, 0))
		c.do(func() { c.run(op.Inv, 0, matrix.Array, x.Array) })
	}
}

// PotrsBatched is Potrs with a single info, which becomes 0.
func (c *Call) PotrsBatched(uplo byte, n, nrhs int, a, b Batch, info unsafe.Pointer) {
	var zero *operand
	if info != nil {
		zero = c.vectors("info", array.I32, Batch{Data: info}, 1, read) // All members write it.
	}
	c.potrs(uplo, n, nrhs, a, b, Info{Optional: true}, zero)
	if info != nil && min(c.count, n, nrhs) == 0 {
		c.count, c.operands = 1, c.operands[:0]
		c.report(Info{Data: info}, n)
		c.do(c.clearInfo)
	}
}

// GeqrfBatched is Geqrf without info.
func (c *Call) GeqrfBatched(m, n int, a, tau Batch) { c.Geqrf(m, n, a, tau, Info{Optional: true}) }
