package engine

import (
	"slices"

	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/status"
	"github.com/manymat/manymat/internal/tile"
)

// A GPU's memory moves in blocks, which a tiny matrix shares with neighbours of other orders. If each order had
// its own launch, those would be read several times, and written in parts. So the lowest orders share one kernel.
const (
	// mergedBytes bounds the matrices of those orders. An iteration is soon bound by arithmetic instead, and
	// all orders would have the registers of the highest.
	mergedBytes, mergedIterationBytes = 512, 128
	mergedLanes                       = 128
)

// leastMerged is how many such matrices pay for a kernel that suits only their orders. Fewer stay in the cache.
var leastMerged = 1 << 16

// A merger is the kernel for several groups, by rising order.
type merger struct {
	device *Device
	specs  [ir.MostMerged]op.Spec
	count  int
}

// merge takes the groups that gain by it from the small ones.
func (m *mixed) merge() {
	groups, count := 0, 0
	for _, s := range slices.Backward(m.small) {
		if groups == ir.MostMerged || s.group.first != count || count+s.count > ir.MostMergedItems || !s.isMergeable() {
			break
		}
		groups, count = groups+1, count+s.count
	}
	if rest := len(m.small) - groups; groups > 1 && count >= leastMerged {
		m.small, m.merged = m.small[:rest], append(m.merged, m.small[rest:]...)
		slices.Reverse(m.merged)
	}
}

// lightBytes returns the size of matrix up to which the task's kernels are bound by memory, and short enough to compile together.
func (t *task) lightBytes() int {
	switch o := t.op; {
	case o.Hermitian && len(o.Inputs) == 1:
		return mergedIterationBytes
	case o.IsProduct() && !o.IsCovariance(),
		o.Inputs[0].Form == op.Square && !o.Iterative() && (t.size.Sides == 0 || !t.options.Has(op.RCond)):
		return mergedBytes
	}
	return 0
}

// isMergeable reports whether the matrices are tiny and on the GPU, with strides that serve the other orders too.
func (s *selection) isMergeable() bool {
	for i := range s.views {
		a := &s.views[i]
		if a.mem != nil && (a.GPU() == nil || a.layout.Batch < 0 || s.powers[i] == 2 && a.layout.Batch != 1) {
			return false
		}
	}
	return s.views[0].matrixBytes() <= s.lightBytes()
}

func (m *mixed) merger() merger {
	merged := merger{device: m.job.device, count: len(m.merged)}
	for i, s := range m.merged {
		merged.specs[i] = s.bind(s.device).ForLongBatch() // Together they fill the GPU.
	}
	return merged
}

func (m merger) Generate(t tile.Target) (_ *ir.Program, err error) {
	t.Lanes = mergedLanes
	parts := make([]*ir.Program, m.count)
	for i, spec := range m.specs[:m.count] {
		plan, _, _ := m.device.choosePlan(spec)
		if parts[i], err = spec.Generate(t, plan); err != nil {
			return nil, err
		}
	}
	return ir.Merge(parts[m.count-1].Name+"_merged", parts)
}

// launchMerged enqueues the merged groups. The first entry of the lists has the given tag.
func (m *mixed) launchMerged(l *lane, tag int64) error {
	var counts [ir.MostMerged]int
	for i, s := range m.merged {
		counts[i] = s.count
	}
	// A lower order may have lost a stride, where its matrices have one row.
	last := m.merged[len(m.merged)-1]
	spec := last.bind(last.device)
	args := last.aimed(-last.group.first)
	return l.launch(m.kernel, args, ir.MergeArgs(args, spec.Listings[:], m.kernel.partItems, counts[:len(m.merged)]), tag)
}

// runMerged runs the merged groups to their end.
func (m *mixed) runMerged() error {
	if len(m.merged) == 0 {
		return nil
	}
	first, last := m.merged[0], m.merged[len(m.merged)-1].group
	return first.device.gpu.onLane(func(l *lane) error {
		err := l.reserveLog(last.first + last.count)
		if err == nil {
			err = m.launchMerged(l, 0)
		}
		if err == nil {
			_, err = l.collect(func(r status.Record) {
				first.failures = append(first.failures, newFailure(first.op, int(r.Matrix()), r.Word()))
			})
		}
		return err
	})
}
