package blocked

import (
	"github.com/manymat/manymat/internal/algo"
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/tile"
)

// Cholesky overwrites the upper triangle of a with U, where A = Uᴴ·U (LAPACK's potrf), and leaves the rest
// undefined. A pivot that is not positive flags the matrix, and the block before it stays valid. It is quickest if a
// is row-major.
func (m *Machine) Cholesky(a View) {
	leaf := leafOrder / 2
	if m.isFreeGPU() {
		leaf = min(m.panelWidth(a.Rows), op.MaxOrder)
	}
	m.factorRows(a, 0, leaf)
}

// factorRows finds some rows of U, from the diagonal on. The first is that of the given step.
func (m *Machine) factorRows(a View, first, leaf int) {
	if a.Rows <= leaf {
		corner := a.Square(0, a.Rows)
		m.factorCorner(corner, first)
		m.SolveTriangular(Triangle{View: corner.H()}, a.ColRange(a.Rows, a.Cols))
		return
	}
	half := firstHalf(a.Rows, leaf)
	u, rest := a.Block(0, half, half, a.Cols-half), a.Block(half, half, a.Rows-half, a.Cols-half)
	m.factorRows(a.RowRange(0, half), first, leaf)
	m.MultiplyTriangle(rest, true, -1, u.ColRange(0, rest.Rows).H(), u, 1)
	m.factorRows(rest, first+half, leaf)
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
	if t.IsGPU() && f.order > leafOrder { // The table's plans are for throughput, and here all else waits for each step.
		plan = tile.Plan{Rows: 16, Cols: roundUp(f.order, 64) / 8, Shared: true}
	}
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

// InvertFactored overwrites the U of Cholesky with the upper triangle of (Uᴴ·U)⁻¹ (LAPACK's potri). It is
// algo.InvertFactored for a panel of rows at a time: it solves Uᴴ·M = I, and sums Mᴴ·M in the same sweep.
func (m *Machine) InvertFactored(u View) {
	n, width := u.Rows, m.panelWidth(u.Rows)
	defer m.Release(m.Mark())
	buffer := m.New(u.DType, u.Count, width, n)
	for k := 0; k < n; k += width {
		// Above the panel, the columns from k on hold the adjoints of the right-hand sides.
		end := min(k+width, n)
		rows, above, own := buffer.RowRange(0, end-k), u.Block(0, k, k, end-k), u.Block(k, k, end-k, n-k)
		solved, right := rows.ColRange(0, end), rows.ColRange(end, n)
		m.Copy(rows.ColRange(0, k), above.H(), Move{})
		m.Fill(rows.ColRange(k, end), 0, 1)
		m.Copy(right, own.ColRange(end-k, n-k), Move{})
		m.SolveTriangular(Triangle{View: u.Square(k, end).H()}, solved)
		m.Fill(above, 0, 0)
		m.Fill(own, 0, 0)
		m.MultiplyTriangle(u.Square(0, end), true, 1, solved.H(), solved, 1)
		m.Multiply(u.Block(0, end, end, n-end), -1, solved.H(), right, 1)
	}
}
