package blocked

import (
	"github.com/manymat/manymat/internal/algo"
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/tile"
)

// Cholesky overwrites the upper triangle of a with U, where A = Uᴴ·U (LAPACK's potrf), and leaves the rest
// undefined. A pivot that is not positive flags the matrix, and the block before it stays valid. The matrix must be
// row-major.
func (m *Machine) Cholesky(a View) {
	if !m.isFreeGPU() {
		m.factorRows(a, 0, leafOrder/2, func(rows View, first int) {
			corner := rows.Square(0, rows.Rows)
			m.factorCorner(corner, first)
			m.SolveTriangular(Triangle{View: corner.H()}, rows.ColRange(rows.Rows, rows.Cols))
		})
		return
	}
	height, deferred := bandHeight(a.DType), 0
	m.factorRows(a, 0, height, func(rows View, first int) {
		if m.factorBand(rows, first, height) {
			deferred++
		}
	})
	m.factorCorners(a, deferred, height)
}

// factorRows finds some rows of U, from the diagonal on. The first is that of the given step. Leaf does the same for
// up to the given height.
func (m *Machine) factorRows(a View, first, height int, leaf func(rows View, first int)) {
	if a.Rows <= height {
		leaf(a, first)
		return
	}
	half := firstHalf(a.Rows, height)
	u, rest := a.Block(0, half, half, a.Cols-half), a.Block(half, half, a.Rows-half, a.Cols-half)
	m.factorRows(a.RowRange(0, half), first, height, leaf)
	m.MultiplyTriangle(rest, true, -1, u.ColRange(0, rest.Rows).H(), u, 1)
	m.factorRows(rest, first+half, height, leaf)
}

// factorCorner is Cholesky for a block that fits the kernel of small matrices.
func (m *Machine) factorCorner(a View, first int) {
	l, args := a.T(), &m.args // The lower triangle of the conjugate.
	storage := tile.StorageOf(l.Layout)
	storage.Packing = min(storage.Packing, tile.Lines)
	args.Count, args.Flops = int64(a.Count), 0
	args.Buffers[0], args.Memory[0] = ir.Buffer{Addr: a.Addr, Stride: int64(a.Batch * a.DType.Size())}, a.Host
	args.Params[0], args.Params[1], args.Params[tile.TagParam] = int64(l.Row), int64(l.Col), int64(first)
	args.Buffers[tile.StatusBuffer] = ir.Buffer{Addr: m.outcomes.Addr, Stride: int64(m.outcomes.DType.Size())}
	args.Memory[tile.StatusBuffer] = m.outcomes.Host
	m.Launch(cornerFactorer{a.DType, a.Rows, storage}, args)
}

type cornerFactorer struct {
	dtype   array.DType
	order   int
	storage tile.Storage
}

func (f cornerFactorer) Generate(t tile.Target) (*ir.Program, error) {
	plan := op.Spec{Op: op.Chol, DType: f.dtype, Size: op.Order(f.order, 0)}.Plan(t)
	plan.Pair = false
	config := tile.Config{Name: "corner_" + f.dtype.String(), DType: f.dtype, N: f.order, Target: t, Plan: plan, Report: tile.Return}
	return tile.Generate(config, func(k *tile.Kernel) {
		k.AsLaterSteps(func() {
			corner := k.Input(0, f.storage, f.dtype, f.order, f.order)
			a := k.Load(corner, tile.Hermitian)
			algo.PartialCholesky(k, a)
			a.Store(corner, tile.Triangular)
		})
	})
}
