package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/status"
)

// A sequence runs a job that takes several launches, and a workspace whose size is known only at run time. The
// job is cut into pieces of its batch, and describes the work for one by calls of reserve and launch. For a GPU
// it is asked twice. A rehearsal compiles the kernels and measures the workspace, so that nothing is enqueued
// unless all can be.
type sequence struct {
	ctx  context.Context
	job  *job
	lane *lane // of a GPU, after the rehearsal

	rehearsing bool
	kernels    []*kernel // that it uses
	waits      bool      // the host takes part
	// The piece starts with matrix first of the job, which has the given tag in a GPU's log.
	first int
	tag   int64

	onGPU      memory
	onHost     *memory // outlives the job
	used, peak int
	part       *job // for each launch in turn; outlives the job
}

// mostPieceBytes bounds the workspace of a GPU, unless a single matrix needs more.
const mostPieceBytes = 1 << 30

// reserve returns an array in the workspace, with undefined contents. Setting used back to an earlier value
// releases all that was reserved since.
func (q *sequence) reserve(t array.DType, l array.Layout) (a Array, err error) {
	_, elements := l.Span()
	a = Array{dtype: t, layout: l.Canonical(), mem: &q.onGPU, start: q.used}
	q.used += ceilDiv(elements*t.Size(), chunkAlignment) * chunkAlignment
	q.peak = max(q.peak, q.used)
	if q.job.device.IsGPU() {
		return a, nil
	}
	if q.onHost == nil || q.onHost.size < q.used { // Earlier arrays keep the old memory.
		q.onHost, err = allocHost(q.used + q.used/4)
	}
	a.mem = q.onHost
	return a, err
}

// nextPart returns a job with only the given facts.
func (q *sequence) nextPart(o *op.Operation, count int, size op.Size) *job {
	if q.part == nil {
		q.part = new(job)
	}
	q.clearPart()
	q.part.op, q.part.dtype, q.part.count, q.part.size, q.part.device = o, q.job.dtype, count, size, q.job.device
	return q.part
}

func (q *sequence) clearPart() {
	if p := q.part; p != nil && p.op != nil {
		p.task, p.args, p.failures = task{}, ir.Args{}, nil
	}
}

// launch runs or enqueues a kernel on the operands of part, whose arguments are bound. On a CPU it leaves
// flagged items in part.failures.
func (q *sequence) launch(part *job, spec op.Spec) error {
	d := part.device
	k, err := d.kernel(q.ctx, spec, nil)
	switch {
	case err != nil:
		return err
	case q.rehearsing:
		q.note(k)
		return nil
	case !d.IsGPU():
		return part.runOnCPU(q.ctx, k)
	}
	part.aim(&part.args, 0)
	return q.lane.launch(k, &part.args, part.count, q.tag)
}

// note keeps a kernel alive until the sequence ends.
func (q *sequence) note(k *kernel) {
	if k != nil && !slices.Contains(q.kernels, k) {
		q.kernels = append(q.kernels, k)
	}
}

// zero clears an array that was reserved on a GPU.
func (q *sequence) zero(a *Array) error {
	if q.rehearsing {
		return nil
	}
	return q.lane.gpu.driver.Zero(q.lane.stream, a.addr(), a.bytes())
}

// piece does the work for count matrices. For a GPU, host operands pass through the workspace.
func (q *sequence) piece(first, count int) error {
	j := q.job
	q.first, q.used = first, 0
	if count == j.count && !j.device.IsGPU() { // Copying the task would take a tenth of a tiny call.
		return q.work(&j.task)
	}
	piece := j.task
	piece.count = count
	for i := range piece.views {
		a := &piece.views[i]
		if *a = a.matrices(first, count); i >= j.operands || !j.isStaged(i, j.device) {
			continue
		}
		onHost, broadcast := *a, a.layout.Batch == 0
		if broadcast {
			onHost.layout.Count = 1
		}
		staged, _ := q.reserve(a.dtype, array.RowMajor(onHost.layout.Shape)) // A GPU's cannot fail.
		if i < j.inputs && !q.rehearsing {
			if err := copyStaged(q.ctx, staged, onHost); err != nil {
				return err
			}
		}
		if *a = staged; broadcast {
			a.layout.Count, a.layout.Batch = count, 0
		}
	}
	if err := q.work(&piece); err != nil || q.rehearsing || q.lane == nil || j.stream != nil {
		return err
	}
	_, err := q.lane.collect(func(r status.Record) {
		j.failures = append(j.failures, newFailure(j.op, int(r.Matrix()), r.Word()))
	})
	for i := j.inputs; i < j.operands && err == nil; i++ {
		if j.isStaged(i, j.device) {
			err = copyStaged(q.ctx, j.views[i].matrices(first, count), piece.views[i])
		}
	}
	return err
}

func (q *sequence) work(piece *task) error {
	if piece.large {
		return q.runLarge(*piece)
	}
	return q.solveBanded(piece)
}

// copyStaged takes its arrays by value, so that calls without staging keep theirs on the stack.
func copyStaged(ctx context.Context, dst, src Array) error { return copyArray(ctx, &dst, &src) }

func (j *job) beginSequence(ctx context.Context) *sequence {
	q := &j.sequence
	q.ctx, q.job, q.onGPU.gpu = ctx, j, j.device
	return q
}

func (q *sequence) end() {
	q.clearPart()
	clear(q.kernels)
	q.ctx, q.lane, q.kernels, q.waits = nil, nil, q.kernels[:0], false
}

// rehearse returns the size of a GPU's pieces, and leaves that of their workspace in peak.
func (q *sequence) rehearse() (size int, err error) {
	j := q.job
	q.rehearsing = true
	defer func() { q.rehearsing = false }()
	measure := func(count int) {
		if err == nil {
			err = q.piece(0, count)
		}
	}
	limit := min(mostPieceBytes, j.device.gpu.Memory/8)
	for size = min(j.count, maxLaunch); ; size = ceilDiv(size, 2) {
		q.peak, q.kernels = 0, q.kernels[:0]
		if measure(size); err != nil || q.peak <= limit || size == 1 {
			break
		}
	}
	if rest := j.count % size; rest > 0 {
		measure(rest)
	}
	return size, err
}

// occupy gives the sequence the lane, and its workspace.
func (q *sequence) occupy(l *lane) error {
	if q.peak > l.work.size {
		bytes := q.peak
		if l.ofStream { // It keeps what it outgrows, so it must not do that often.
			bytes = max(bytes, min(2*l.work.size, l.gpu.workLimit()))
		}
		addr, err := l.gpu.alloc(bytes)
		if err != nil {
			return fmt.Errorf("no room for the workspace: %w", err)
		}
		if err := l.replaceWork(buffer{addr: addr, size: bytes}); err != nil {
			return err
		}
	}
	q.lane, q.onGPU.addr, q.onGPU.size = l, l.work.addr, l.work.size
	return nil
}

// pieces does all the work, and calls between before each piece.
func (q *sequence) pieces(size int, firstTag int64, between func() error) error {
	for first, count := 0, q.job.count; first < count; first += size {
		if err := between(); err != nil {
			return err
		}
		q.tag = firstTag + int64(first)
		if err := q.piece(first, min(size, count-first)); err != nil {
			return err
		}
	}
	return nil
}

// runSequence runs the job to its end.
func (j *job) runSequence(ctx context.Context) error {
	q := j.beginSequence(ctx)
	defer q.end()
	if !j.device.IsGPU() {
		return q.pieces(j.hostPiece(), 0, ctx.Err)
	}
	untouched, err := q.runOnGPU()
	if err != nil && untouched && j.fallback != nil && ctx.Err() == nil {
		j.device = j.fallback
		return j.runSequence(ctx)
	}
	return err
}

// runOnGPU waits for the work also after a cancellation. On failure, untouched says that no output was written.
func (q *sequence) runOnGPU() (untouched bool, err error) {
	size, err := q.plan()
	if err != nil {
		return true, err
	}
	untouched = true
	err = q.job.device.gpu.onLane(func(l *lane) error {
		if err := errors.Join(l.reserveLog(size), q.occupy(l)); err != nil {
			return err
		}
		untouched = false
		err := q.pieces(size, 0, q.ctx.Err)
		if isCancellation(err) {
			err = cmp.Or(l.gpu.driver.Synchronize(l.stream), err)
		}
		return err
	})
	return untouched, err
}

// enqueueSequence is enqueue for a GPU's stream and a job that is a sequence.
func (s *Stream) enqueueSequence(ctx context.Context, j *job) error {
	q := j.beginSequence(ctx)
	defer q.end()
	size, err := q.plan()
	if err == nil && q.waits {
		err = s.MayWait(needsHost)
	}
	if err != nil {
		return err
	}
	q.ctx = context.WithoutCancel(ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := cmp.Or(s.Check(), s.checkRoom(j.count)); err != nil {
		return err
	}
	if err := q.occupy(s.lane); err != nil {
		return err
	}
	defer func() {
		for _, k := range q.kernels {
			s.kernels[k] = true
		}
	}()
	s.holdAll(j)
	tag := s.matrices
	s.record(j.op, j.count)
	return q.pieces(size, tag, s.Check)
}
