package engine

import (
	"context"
	"errors"
	"sync"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/status"
	"github.com/manymat/manymat/internal/tile"
)

// statusSlot is where the status array sits among a job's operands, as it does among a kernel's buffers.
const statusSlot = tile.StatusBuffer

// task is a call that was checked.
type task struct {
	op      *op.Operation
	options op.Options
	plan    *tile.Plan
	dtype   array.DType
	count   int
	whole   int // the length of the batch that the count is a part of, and by which plans and methods are chosen
	size    op.Size
	large   bool // it takes a blocked algorithm; until it has a device, it must
	// coefficients are those of a product or a fit, resolved.
	coefficients op.Coefficients
	band         op.Band
	pattern      *Pattern
	infoOrder    int
	rider        *Rider // if it shares the launch
	mixture

	inputs, operands int // operands counts inputs and outputs
	// views have canonical layouts, and a batch stride of 0 where they are broadcast. An output that
	// is not allocated yet, and a status that nobody asked for, have no memory.
	views [statusSlot + 1]Array
	link  Array // of a walk

	device *Device
	stream *Stream
	home   *Device // where outputs are allocated; nil is the host
	// fallback is the CPU if the device was chosen automatically and is a GPU.
	fallback *Device
	verdict  verdict
}

// A job is a task with the memory that running it needs. Jobs are pooled, so that calls do not allocate.
type job struct {
	task
	arrays    [statusSlot + 1]*Array // the acquired operands
	allocated [statusSlot + 1]bool
	args      ir.Args
	failures  []Failure
	spread    spread
	sequence  sequence
}

var jobs = sync.Pool{New: func() any { return new(job) }}

func newJob() *job { return jobs.Get().(*job) }

func (j *job) recycle() {
	for i, a := range j.arrays {
		if a != nil {
			a.mem.release()
			j.arrays[i], j.allocated[i] = nil, false
		}
	}
	j.task, j.failures, j.args = task{}, nil, ir.Args{}
	jobs.Put(j)
}

// CheckContext returns an error if the context is nil or done.
func CheckContext(ctx context.Context) error {
	if ctx == nil {
		return errors.New("the context is nil")
	}
	return ctx.Err()
}

// start checks the call and chooses its device.
func (j *job) start(ctx context.Context, c *Call) error {
	if err := CheckContext(ctx); err != nil {
		return err
	}
	if err := j.takeInputs(c); err != nil {
		return err
	}
	if err := j.takeOutputs(c); err != nil {
		return err
	}
	if j.orders != nil {
		return j.checkMixed(c)
	}
	if err := j.checkPivots(); err != nil {
		return err
	}
	return j.place(c)
}

// order returns the shorter side of the first input's matrices, or of a product's result.
func (t *task) order() int {
	if t.op.IsProduct() {
		return min(t.size.M, t.size.Sides)
	}
	return min(t.size.M, t.size.N)
}

// want returns the element type and the shape of operand i, before any broadcasting.
func (t *task) want(i int) (array.DType, array.Shape) {
	if i == statusSlot {
		return array.I32, array.Shape{Count: t.count, Rows: 1, Cols: 1}
	}
	form := t.op.Operand(i).Form
	rows, cols := form.Dims(t.size, t.options)
	return form.DType(t.dtype), array.Shape{Count: t.count, Rows: rows, Cols: cols}
}

func (t *task) name(i int) string {
	if i == statusSlot {
		return "status"
	}
	if i >= t.inputs {
		return "output " + t.op.Operand(i).Name
	}
	return "input " + t.op.Operand(i).Name
}

// allocate creates the outputs that the caller left out.
func (j *job) allocate() error {
	for i := j.inputs; i < j.operands; i++ {
		if j.arrays[i] == nil {
			t, shape := j.want(i)
			a, err := j.newOutput(i, t, shape)
			if err != nil {
				return err
			}
			a.mem.retain()
			j.arrays[i], j.views[i].mem, j.allocated[i] = a, a.mem, true
		}
	}
	return nil
}

// discard frees the outputs that allocate created.
func (j *job) discard() {
	for i, allocated := range j.allocated {
		if allocated {
			_ = j.arrays[i].Close() // It is still acquired, so this cannot fail.
		}
	}
}

// bind returns the kernel that the job needs on d, and fills in the strides and sizes of j.args.
func (j *job) bind(d *Device) op.Spec {
	var layouts [tile.MaxOperands]array.Layout
	for i := range j.operands {
		if layouts[i] = j.views[i].layout; j.isStaged(i, d) {
			layouts[i] = stagedLayout(layouts[i])
		}
	}
	report := tile.Mark
	if d.IsGPU() {
		report = tile.Log
		if status := &j.views[statusSlot]; status.GPU() != nil {
			report = j.bindStatus(status, &j.args)
		}
	}
	if j.op.HasCoefficients() {
		j.op.BindCoefficients(j.dtype, j.size, j.coefficients, &j.args)
	}
	spec := j.op.Bind(j.dtype, j.options, report, layouts[:j.operands], &j.args)
	if j.rider != nil {
		spec.Rider = j.rider.Code
	}
	spec.Share = d.ShareOf(j.whole)
	for i := range j.operands {
		if j.views[i].IsIndirect() {
			spec.Indirect |= 1 << i
			spec.Storage[i].Packing = min(spec.Storage[i].Packing, tile.Packed)
			j.args.Buffers[i].Stride = int64(j.views[i].BatchBytes())
		}
	}
	if j.selection != nil {
		j.followLists(&spec, d)
	}
	return spec
}

// bindStatus sets the arguments with which a GPU's kernel fills the status array, but for its address, and returns
// the kernel's Report.
func (t *task) bindStatus(status *Array, args *ir.Args) tile.Report {
	args.Buffers[statusSlot].Stride = int64(status.BatchBytes())
	if t.infoOrder == 0 {
		return tile.LogAndStatus
	}
	args.Params[tile.InfoParam] = int64(t.infoOrder)
	return tile.LogAndInfo
}

// statusOf returns what the status array gets for a flagged matrix.
func (t *task) statusOf(f Failure) int32 {
	if t.infoOrder == 0 {
		return int32(f.Code)
	}
	return status.Info(f.Code, f.Step, t.infoOrder)
}

// isStaged reports whether operand i must be copied to or from d.
func (t *task) isStaged(i int, d *Device) bool {
	if t.views[i].mem == nil {
		return d.IsGPU() && t.home == nil
	}
	return d.IsGPU() && !t.views[i].mem.onGPU()
}

func (j *job) run(ctx context.Context) error {
	if j.stream != nil {
		return j.stream.enqueue(ctx, j)
	}
	return j.runNow(ctx)
}

// runNow runs the job to its end, and leaves its flagged matrices in j.failures.
func (j *job) runNow(ctx context.Context) (err error) {
	switch {
	case j.count == 0:
		return nil
	case j.orders != nil:
		err = j.runMixed(ctx)
	case j.order() == 0:
		return j.runOrderZero(ctx)
	case j.isHosted() && j.device.IsGPU():
		err = j.runHosted(ctx)
	case j.isSequence():
		err = j.runSequence(ctx)
	case j.isWide():
		err = j.runWide(ctx)
	default:
		err = j.runKernel(ctx)
	}
	if status := &j.views[statusSlot]; err == nil && status.mem != nil && !status.mem.onGPU() {
		j.storeStatus(status)
	}
	return err
}

// storeStatus fills a host array from the job's failures.
func (j *job) storeStatus(status *Array) {
	fill(status, 0)
	codes := Elements[int32](status.mem.host)
	for _, f := range j.failures {
		codes[status.start/4+f.Index*status.layout.Batch] = j.statusOf(f)
	}
}

func (j *job) runKernel(ctx context.Context) error {
	k, err := j.device.kernel(ctx, j.bind(j.device), j.plan)
	if !j.device.IsGPU() {
		if err != nil {
			return err
		}
		return j.runOnCPU(ctx, k)
	}
	untouched := true
	if err == nil {
		untouched, err = j.runOnGPU(ctx, k)
	}
	if err != nil && untouched && j.fallback != nil && ctx.Err() == nil {
		j.fallBack()
		return j.runNow(ctx)
	}
	return err
}

// fallBack moves the job to the CPU, which has its own choice of method.
func (j *job) fallBack() { j.device, j.large = j.fallback, j.isBlockedOn(j.fallback) }

// runOrderZero gives the results for empty matrices: the determinant, its sign and rcond are 1,
// the logarithm and the status are 0, and a complete Q is the identity.
func (j *job) runOrderZero(ctx context.Context) error {
	for i := j.inputs; i <= statusSlot; i++ {
		out := &j.views[i]
		if out.mem == nil || out.layout.IsEmpty() {
			continue
		}
		value := 1.0
		if i == statusSlot || j.op == op.QR || j.op == op.SLogDet && j.op.Operand(i).Form == op.RealNumber {
			value = 0
		}
		if err := copyStaged(ctx, *out, constant(out.dtype, out.layout.Shape, value)); err != nil {
			return err
		}
	}
	if diagonal := j.views[j.inputs]; j.op == op.QR && !diagonal.layout.IsEmpty() {
		diagonal.layout.Row, diagonal.layout.Cols = diagonal.layout.Row+diagonal.layout.Col, 1
		return copyStaged(ctx, diagonal, constant(diagonal.dtype, diagonal.layout.Shape, 1))
	}
	return nil
}
