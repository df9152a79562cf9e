package engine

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/parallel"
	"github.com/manymat/manymat/internal/tile"
)

// mixed is a job with mixed orders while it runs. Like jobs, these are pooled.
type mixed struct {
	job *job
	// One kernel takes a small group where it lies, and a large one is gathered. Both are by falling order.
	small, large []*selection
	// The merged groups, by rising order, share the kernel.
	merged []*selection
	kernel *kernel
	// onGPU has the lists that the operands on a GPU follow.
	onGPU [powers]*memory
	// sweeps says that a CPU takes the batch a window at a time.
	sweeps bool
	// inner enqueues the groups on the lane of the job's stream.
	inner Stream
	idle  []*selection
}

// A selection is the job for one group.
type selection struct {
	*job
	group  group
	parent *mixed
	// powers has the list that each operand follows.
	powers [statusSlot + 1]int
	kernel *kernel
}

var mixedJobs = sync.Pool{New: func() any { return new(mixed) }}

// split makes a job for each group, compiles the kernels of the small ones, and calls use.
func (j *job) split(ctx context.Context, use func(*mixed) error) error {
	m := mixedJobs.Get().(*mixed)
	m.job, m.sweeps = j, j.isWorthSweeping()
	defer m.recycle()
	for _, g := range slices.Backward(j.orders.groups) {
		if err := m.add(g); err != nil {
			return fmt.Errorf("matrix %d: %w", j.orders.index(g.first), err)
		}
	}
	for i := range j.views {
		if j.views[i].GPU() == nil {
			continue
		}
		if p := j.power(i); m.onGPU[p] == nil {
			var err error
			if m.onGPU[p], err = j.orders.listOn(ctx, j.device, p); err != nil {
				return err
			}
		}
	}
	m.merge()
	if err := m.compile(ctx); err != nil {
		return err
	}
	return use(m)
}

func (m *mixed) add(g group) error {
	j, s := m.job, m.newSelection()
	s.job, s.group, s.parent = newJob(), g, m
	call := Call{Op: j.op, Options: j.options, Coefficients: j.coefficients, InfoOrder: j.infoOrder}
	if j.whole != j.count { // The other parts of the batch have groups of other lengths.
		call.Whole = j.whole
	}
	for i := range j.inputs {
		s.views[i] = j.viewOf(i, g)
		call.Inputs[i] = &s.views[i]
	}
	err := s.takeInputs(&call)
	for i := range j.views {
		if i < j.operands || j.views[i].GPU() != nil { // The whole job stores a status that is on the host.
			s.views[i], s.powers[i] = j.viewOf(i, g), j.power(i)
		}
	}
	s.stream = j.stream // The whole job enqueues the group, but a stream has a say in its method.
	s.large = s.isBlockedOn(j.device)
	s.device, s.home, s.stream, s.selection = j.device, j.home, nil, s
	if err == nil && s.hasOneKernel() && !s.isWide() {
		m.small = append(m.small, s)
	} else {
		m.large = append(m.large, s)
	}
	return err
}

func (m *mixed) newSelection() *selection {
	last := len(m.idle) - 1
	if last < 0 {
		return new(selection)
	}
	s := m.idle[last]
	m.idle = m.idle[:last]
	return s
}

// compile compiles side by side the kernels that the device lacks.
func (m *mixed) compile(ctx context.Context) error {
	var missing []*selection
	for _, s := range m.small {
		key := newKernelKey(s.bind(s.device), nil)
		if s.kernel = s.device.kernels.lookup(&key); s.kernel == nil {
			missing = append(missing, s)
		}
	}
	if len(m.merged) > 0 {
		m.kernel = m.job.device.kernels.lookup(&kernelKey{step: m.merger()})
	}
	if missing == nil && (m.kernel != nil || len(m.merged) == 0) {
		return nil
	}
	return m.compileAll(ctx, missing)
}

func (m *mixed) compileAll(ctx context.Context, groups []*selection) error {
	d := m.job.device
	return parallel.For(ctx, 1+len(groups), func(i int) (err error) {
		if i > 0 {
			s := groups[i-1]
			s.kernel, err = d.kernel(ctx, s.bind(d), nil)
		} else if len(m.merged) > 0 {
			m.kernel, err = d.step(ctx, m.merger())
		}
		return err
	})
}

// collect gives the whole job the groups' flagged matrices.
func (m *mixed) collect() {
	for _, groups := range [...][]*selection{m.small, m.large, m.merged} {
		for _, s := range groups {
			for _, f := range s.failures {
				f.Index = m.job.orders.index(s.group.first + f.Index)
				m.job.failures = append(m.job.failures, f)
			}
		}
	}
}

func (m *mixed) recycle() {
	for _, groups := range [...][]*selection{m.small, m.large, m.merged} {
		for _, s := range groups {
			s.recycle()
			*s = selection{}
			m.idle = append(m.idle, s)
		}
	}
	for _, list := range m.onGPU {
		if list != nil {
			list.release()
		}
	}
	*m = mixed{small: m.small[:0], large: m.large[:0], merged: m.merged[:0], idle: m.idle}
	mixedJobs.Put(m)
}

// runMixed runs the job to its end, and leaves its flagged matrices in j.failures.
func (j *job) runMixed(ctx context.Context) error {
	return j.split(ctx, func(m *mixed) error {
		defer m.collect()
		if j.device.IsGPU() {
			return m.runOnGPU(ctx)
		}
		if err := m.runLarge(ctx); err != nil {
			return err
		}
		return m.runOnCPU(ctx)
	})
}

// deal calls work for each of count tasks, on the calling goroutine and on helpers, until one fails.
func deal(ctx context.Context, count, threads int, work func(task int) error) error {
	var next atomic.Int64
	var failure atomic.Pointer[error]
	take := func() {
		for task := int(next.Add(1)) - 1; task < count && failure.Load() == nil; task = int(next.Add(1)) - 1 {
			err := ctx.Err()
			if err == nil {
				err = work(task)
			}
			if err != nil {
				failure.CompareAndSwap(nil, new(err))
			}
		}
	}
	var helpers sync.WaitGroup
	for range min(threads, count) - 1 {
		helpers.Go(take)
	}
	take()
	helpers.Wait()
	if err := failure.Load(); err != nil {
		return *err
	}
	return nil
}

// isListed reports whether the task is a group, and operand i of it follows a list. One that is broadcast does not.
func (t *task) isListed(i int) bool {
	return t.selection != nil && t.views[i].mem != nil && t.views[i].layout.Batch != 0
}

// list returns the entries that operand i follows, with all that come after them, or nil.
func (t *task) list(i int) []int64 {
	if s := t.selection; t.isListed(i) {
		return s.parent.job.orders.lists[s.powers[i]][s.group.first:]
	}
	return nil
}

func (s *selection) listBuffer(i int) int { return tile.ListBuffer + s.powers[i] }

// followLists is the rest of bind for a group.
func (t *task) followLists(spec *op.Spec, d *Device) {
	for i := range t.views {
		if !t.isListed(i) || t.isStaged(i, d) {
			continue
		}
		l := &spec.Listings[i]
		if l.List = uint8(t.selection.listBuffer(i)); i != statusSlot {
			spec.Storage[i].Packing = min(spec.Storage[i].Packing, tile.Packed)
		}
		// A kernel that serves many sizes has nothing constant to fetch.
		if !d.IsGPU() && min(spec.M, spec.N, spec.Sides) >= 0 {
			l.Fetch, l.Sweep = t.selection.fetch(i), t.selection.parent.sweeps
		}
	}
}

// aimLists is the rest of aim for a group: its lists move on, and not its operands.
func (t *task) aimLists(args *ir.Args, first int) {
	for i := range t.views {
		if s := t.selection; t.isListed(i) && t.views[i].GPU() != nil {
			args.Buffers[i].Addr, args.Buffers[s.listBuffer(i)] = t.views[i].addr(), s.listOnGPU(i, first)
		}
	}
}

// listOnGPU returns the list of operand i, from matrix first of the group on.
func (s *selection) listOnGPU(i, first int) ir.Buffer {
	return ir.Buffer{Addr: s.parent.onGPU[s.powers[i]].addr + uint64(entryBytes*(s.group.first+first)), Stride: entryBytes}
}
