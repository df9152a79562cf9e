package tile

import "github.com/manymat/manymat/internal/ir"

// Trail is a Pass whose steps follow those of a Relay.
type Trail struct {
	Lines Span
	Step  func(j Index) (apply func(i Index))
}

// Relay takes some steps Alone, and makes a Pass over them for each trail. Begin, which writes no array, returns
// the body of a step. A trail's step may read what the same step of the body wrote, which no later one may overwrite,
// and the body touches nothing that a trail writes.
//
// So where a matrix has several subgroups, the first can run ahead while the others make the passes.
func (k *Kernel) Relay(steps Span, begin func() (step func(j Index)), trails ...Trail) {
	const leastStrip = 8 // A shorter run does not repay its barrier.
	if k.team() != ir.Block || len(trails) == 0 || k.Plan.Strip < leastStrip {
		k.Alone(func() { k.Each(steps, begin()) })
		for _, trail := range trails {
			k.Pass(steps, trail.Lines, trail.Step)
		}
		return
	}
	k.synchronize()
	step, follower := begin(), k.member.Plus(-ir.SubgroupSize)
	follower.lo = 0 // where it is used
	k.split(func() {
		k.runs(steps, k.Plan.Strip/2, true, func(first Index, count int) {
			k.If(k.Equal(k.member, At(0)), func() {
				for t := range count {
					step(first.Plus(t))
				}
			})
			k.b.Barrier(ir.Block)
			k.If(k.Less(At(ir.SubgroupSize-1), k.member), func() {
				for _, trail := range trails {
					k.dealAmong(k.group-ir.SubgroupSize, follower, trail.Lines, chained(trail.Step, first, count))
				}
			})
		})
	})
}
