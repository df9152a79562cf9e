package engine

import (
	"context"
	"sync"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/reorder"
)

// Pattern is an analysed sparse pattern, with the copies of its tables on the GPUs that have used it.
type Pattern struct {
	analysis *reorder.Analysis
	mu       sync.Mutex
	copies   map[tableCopy]*Array
}

type tableCopy struct {
	device *Device
	table  int
}

// NewPattern returns a pattern with the given analysis.
func NewPattern(a *reorder.Analysis) *Pattern {
	return &Pattern{analysis: a, copies: map[tableCopy]*Array{}}
}

// Analysis returns what NewPattern was given.
func (p *Pattern) Analysis() *reorder.Analysis { return p.analysis }

// table returns one of the tables in a GPU's memory, which is freed some time after the pattern.
func (p *Pattern) table(ctx context.Context, d *Device, i int) (*Array, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	key, table := tableCopy{d, i}, p.analysis.Tables[i]
	if copied := p.copies[key]; copied != nil {
		return copied, nil
	}
	onHost, err := FromBytes(array.I32, Bytes(table), 0, array.RowMajor(array.Shape{Count: len(table), Rows: 1, Cols: 1}))
	if err == nil {
		p.copies[key], err = onHost.To(ctx, d)
	}
	return p.copies[key], err
}

// hostPiece returns how many matrices a CPU takes at a time. Sparse ones are copied, and should stay in the caches.
func (j *job) hostPiece() int {
	if j.op != op.SparseSolve {
		return j.count
	}
	const threadBytes, widestVector = 2 << 20, 16
	if op.Solve.IsLarge(0, op.Order(j.size.N, 0)) && j.pattern.analysis.Method == reorder.Dense {
		return j.device.maxThreads()
	}
	each := (j.pattern.analysis.Slots() + j.size.N*j.size.Sides) * j.dtype.Size()
	return max(threadBytes/each, widestVector) * j.device.maxThreads()
}

// solveSparse copies a piece's matrices to the workspace, as their solver stores them. If the unknowns are
// reordered, the right-hand sides pass through it too.
func (q *sequence) solveSparse(t *task) error {
	p, values, b, x := t.pattern.analysis, t.views[0], t.views[1], t.views[2]
	if values.layout.Batch == 0 {
		values.layout.Count = 1
	}
	a, err := q.reserve(t.dtype, array.RowMajor(array.Shape{Count: values.layout.Count, Rows: p.Slots(), Cols: 1}))
	if err != nil {
		return err
	}
	if err := q.gather(a, values, reorder.Matrix); err != nil {
		return err
	}
	y := x
	if p.Reordered {
		if y, err = q.reserve(t.dtype, array.ColumnMajor(b.layout.Shape)); err == nil {
			err = q.gather(y, b, reorder.Forward)
		}
		if b = y; err != nil {
			return err
		}
	}

	a.layout = array.RowMajor(array.Shape{Count: t.count, Rows: p.Slots() / p.N, Cols: p.N})
	if values.layout.Batch == 0 {
		a.layout.Batch = 0
	}
	if p.Method == reorder.Dense {
		err = q.solveDense(a, b, y, t.views[statusSlot])
	} else {
		err = q.solve(newBanded(a, b, y, op.Band{Lower: p.Lower, Upper: p.Upper}), t.views[statusSlot])
	}
	if err != nil || !p.Reordered {
		return err
	}
	return q.gather(x, y, reorder.Back)
}

func (q *sequence) solveDense(a, b, x, statuses Array) error {
	j := q.job
	part := q.nextPart(op.Solve, x.layout.Count, j.size)
	part.options, part.inputs, part.operands, part.views = j.options, 2, 3, [...]Array{a, b, x, statusSlot: statuses}
	if part.whole = j.whole; op.Solve.IsLarge(0, part.size) {
		return q.runLarge(part.task)
	}
	err := q.launch(part, part.bind(j.device))
	for _, f := range part.failures {
		f.Index, f.Op = q.first+f.Index, j.op
		j.failures = append(j.failures, f)
	}
	return err
}

// gather makes each row of dst a sum of rows of src, as one of the pattern's tables says.
func (q *sequence) gather(dst, src Array, table int) error {
	j := q.job
	if !j.device.IsGPU() {
		gatherOnHost(dst, src, j.pattern.analysis.Tables[table])
		return nil
	}
	onGPU, err := j.pattern.table(q.ctx, j.device, table)
	if err != nil {
		return err
	}
	if j.stream != nil && !q.rehearsing {
		j.stream.hold(onGPU.mem)
	}
	s := systems{op: op.SparseSolve, BandKernel: op.BandKernel{Stage: op.Gather}, views: [...]Array{src, dst, *onGPU, {}, {}}}
	return q.walk(&s, 1, nil)
}

func gatherOnHost(dst, src Array, table reorder.Table) {
	gather := [...]func(dst, src Array, table reorder.Table){
		array.F32: gatherAs[float32], array.F64: gatherAs[float64], array.C64: gatherAs[complex64], array.C128: gatherAs[complex128],
	}[dst.dtype]
	if dst.bytes() < 2*parallelBytes {
		gather(dst, src, table)
		return
	}
	to, from := dst, src // Only these escape.
	inParallel(to.layout.Count, to.matrixBytes(), func(first, count int) {
		gather(to.matrices(first, count), from.matrices(first, count), table)
	})
}

type number interface {
	float32 | float64 | complex64 | complex128
}

func gatherAs[T number](dst, src Array, table reorder.Table) {
	to, from, size := Elements[T](dst.mem.host), Elements[T](src.mem.host), dst.dtype.Size()
	for k := range dst.layout.Count {
		for c := range dst.layout.Cols {
			at, origin := dst.start/size+dst.layout.Offset(k, 0, c), src.start/size+src.layout.Offset(k, 0, c)
			gatherColumn(to, at, dst.layout.Row, from, origin, src.layout.Row, table)
		}
	}
}

func gatherColumn[T number](to []T, at, toStride int, from []T, origin, fromStride int, table reorder.Table) {
	next := table[0]
	for _, end := range table[1:next] {
		var sum T
		for ; next < end; next++ {
			sum += from[origin+int(table[next])*fromStride]
		}
		to[at] = sum
		at += toStride
	}
}
