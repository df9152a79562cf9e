package engine

import (
	"context"
	"errors"
	"maps"
	"math"
	"slices"
	"sync"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/op"
)

// A mixed batch has matrices of different orders, each in the leading block of its place in an ordinary batch.
// Those of one order are a group, which runs as a call of its own.

// Orders has the orders of a mixed batch's matrices.
type Orders struct {
	// indices has the numbers of all matrices, group by group.
	indices []int32
	groups  []group // by rising order

	mu    sync.Mutex
	onGPU map[*Device]*Array // copies of the indices
}

// group is count of the indices, from first on.
type group struct{ order, first, count int }

// NewOrders sorts the matrices into groups.
func NewOrders(orders []int) (*Orders, error) {
	if len(orders) > math.MaxInt32 {
		return nil, errorf(ErrShape, "a mixed batch has at most %d matrices", math.MaxInt32)
	}
	counts := map[int]int{}
	for k, n := range orders {
		if n < 1 {
			return nil, errorf(ErrShape, "the order of matrix %d is %d, and must be at least 1", k, n)
		}
		counts[n]++
	}
	o, next := &Orders{indices: make([]int32, len(orders)), onGPU: map[*Device]*Array{}}, 0
	for _, n := range slices.Sorted(maps.Keys(counts)) {
		o.groups = append(o.groups, group{n, next, counts[n]})
		counts[n], next = next, next+counts[n]
	}
	for k, n := range orders {
		o.indices[counts[n]] = int32(k)
		counts[n]++
	}
	return o, nil
}

func (o *Orders) members(g group) []int32 { return o.indices[g.first:][:g.count] }

// checkMixed is the rest of start for a call with Orders.
func (j *job) checkMixed(c *Call) error {
	o := c.Orders
	switch {
	case o.onGPU == nil:
		return errorf(ErrOption, "the orders must come from NewOrders")
	case j.op.IsProduct() || j.op.IsFit() || j.op.IsBanded() || j.size.M != j.size.N:
		return errorf(ErrOption, "mixed orders apply to factorisations, solves and eigenproblems of square matrices")
	case c.Stream != nil || c.Plan != nil:
		return errorf(ErrOption, "a call with mixed orders takes neither a stream nor a plan")
	case len(o.indices) != j.count:
		return errorf(ErrShape, "there are %d orders for %d matrices", len(o.indices), j.count)
	case j.count > 0 && o.groups[len(o.groups)-1].order > j.size.N:
		last := o.groups[len(o.groups)-1]
		return errorf(ErrShape, "matrix %d has order %d, but its place in the batch is only %d×%[3]d", o.members(last)[0], last.order, j.size.N)
	}
	if err := j.place(c); err != nil {
		return err
	}
	for i, a := range j.arrays[:j.operands] {
		if a != nil && a.GPU() != j.home {
			return errorf(ErrDevice, "with mixed orders all batches must be in one memory, but %s is not where the inputs are", j.name(i))
		}
	}
	return j.checkMixedPivots()
}

func (j *job) checkMixedPivots() error {
	i := slices.IndexFunc(j.op.Inputs, func(in op.Operand) bool { return in.Form == op.Pivots })
	if i < 0 || j.home != nil {
		return nil
	}
	for _, g := range j.orders.groups {
		pivots := j.leading(g.order).views[i]
		for _, k := range j.orders.members(g) {
			one := pivots.matrices(int(k), 1)
			if err := findBadPivot(&one, int(k), j.options.FirstPivot()); err != nil {
				return err
			}
		}
	}
	return nil
}

// leading returns the task with every operand cut to the block for an order.
func (t task) leading(order int) task {
	t.size.M, t.size.N = order, order
	for i := range t.operands {
		l := &t.views[i].layout
		l.Rows, l.Cols = t.op.Operand(i).Form.Dims(t.size, t.options)
	}
	return t
}

// runMixed runs the job to its end, and leaves its flagged matrices in j.failures.
func (j *job) runMixed(ctx context.Context) (err error) {
	m := &mixed{ctx: ctx, job: j, orders: j.orders}
	if j.home == nil {
		err = m.runOnHostData()
	} else {
		err = m.runOnGPUData()
	}
	status := &j.views[statusSlot]
	if err != nil || status.mem == nil {
		return err
	}
	codes, err := (*Device)(nil).New(array.I32, status.Shape())
	if err != nil {
		return err
	}
	j.storeStatus(codes)
	return copyArray(ctx, status, codes)
}

// mixed is a job with mixed orders while it runs.
type mixed struct {
	ctx    context.Context
	job    *job
	orders *Orders
	mu     sync.Mutex // for the job's failures
}

// run runs the operation on operands that stand for the given matrices of the job.
func (m *mixed) run(d *Device, operands *[statusSlot + 1]Array, members []int32) error {
	j := m.job
	call := Call{Op: j.op, Options: j.options, Coefficients: j.coefficients, Device: d}
	for i := range j.operands {
		if i < j.inputs {
			call.Inputs[i] = &operands[i]
		} else {
			call.Outputs[i-j.inputs] = &operands[i]
		}
	}
	err := Run(m.ctx, &call)
	flagged, ok := errors.AsType[*BatchError](err)
	if !ok {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, f := range flagged.Failures {
		f.Index = int(members[f.Index])
		j.failures = append(j.failures, f)
	}
	return nil
}

// runSingly runs each matrix where it lies. That suits those which are large.
func (m *mixed) runSingly(d *Device, t *task, members []int32) error {
	for k, index := range members {
		operands := t.views
		for i := range t.operands {
			operands[i] = operands[i].matrices(int(index), 1)
		}
		if err := m.run(d, &operands, members[k:]); err != nil {
			return err
		}
	}
	return nil
}

func (t *task) isSmall() bool { return t.size.N <= op.MaxOrder }
