package tile

import (
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/ir"
)

// backlog keeps the parked columns of a pivoting grid out of its steps, where their trips to shared memory would
// take longer than all the arithmetic. A step only notes its multipliers and its pivot row. From time to time the
// parked columns change places with as many in the registers, and catch up there without a barrier or a search.
//
// The first two runs of Plan.Parked columns of slots take turns. That leaves each step's own column in the registers.
type backlog struct {
	order *renaming
	// The parked columns start at slot first. They have missed the steps from since on, if they are behind.
	first, since int
	behind       bool
}

// newBacklog returns nil unless the grid has parked columns, and others to take their place.
func (o *renaming) newBacklog() *backlog {
	g, k := o.g, o.g.k
	if _, parked := g.slots[0][0].(parkedSlot); !parked || g.across.slots() < 2*k.Plan.Parked {
		return nil
	}
	b := &backlog{order: o}
	b.changePlaces()
	k.betweenSteps = func(next int) {
		if next-b.since == b.capacity() {
			b.catchUp(next)
		}
	}
	k.afterSteps = append(k.afterSteps, func() {
		b.catchUp(min(g.down.length, g.across.length))
		g.backlog, k.betweenSteps = nil, nil
	})
	return b
}

// widenStage makes the buffer for staging large enough for a backlog's multipliers, which have it during the steps.
// Loads and stores then need fewer slabs too.
func (k *Kernel) widenStage() {
	if k.Plan.Parked > 0 && !k.Plan.Memory {
		k.shared.stageRoom = k.Plan.Parked * k.Plan.Cols * (roundUp(k.N, k.Plan.Rows) + 1)
		k.stageBytes = k.shared.stageRoom * k.DType.Size()
	}
}

// capacity returns how many steps can be noted.
func (b *backlog) capacity() int { return b.order.g.k.Plan.Parked * b.order.g.across.lanes }

// holds reports whether a column of slots is left out of the steps.
func (b *backlog) holds(c int) bool {
	return b != nil && b.first <= c && c < b.first+b.order.g.k.Plan.Parked
}

// entry returns where a step's multipliers lie, and where the place of its pivot row does.
func (b *backlog) entry(j Index, where Mask) (multipliers []place, pivotRow place) {
	k, down, number := b.order.g.k, b.order.g.down, j.Plus(-b.since)
	length := down.slots() * down.lanes
	start := k.add(k.buffer("stage", 0, k.DType, k.shared.stageRoom), k.times(number, length))
	for _, i := range down.places() {
		multipliers = append(multipliers, placeAt(ir.Shared, k.add(start, i), where))
	}
	pivotRows := k.buffer("pivot rows", 0, array.I32, b.capacity())
	return multipliers, placeAt(ir.Shared, k.add(pivotRows, number), where)
}

// note records the update of the step in hand.
func (b *backlog) note(multipliers []Scalar) {
	o, k := b.order, b.order.g.k
	column, pivotRow := b.entry(o.j, o.g.across.is(o.g.across.slot(o.j), o.j))
	k.store(k.DType, column, multipliers)
	pivotRow.where = pivotRow.where.And(k.Equal(k.row, At(0)))
	k.storeOne(array.I32, pivotRow, k.IntOf(o.chosen).asBits())
	b.behind = true
}

// changePlaces parks the other run of columns.
func (b *backlog) changePlaces() {
	g, count := b.order.g, b.order.g.k.Plan.Parked
	other, yes := count-b.first, g.k.Bool(true)
	for _, row := range g.slots {
		for c := range count {
			parked, held := &row[b.first+c], &row[other+c]
			x, y := (*parked).Get(), (*held).Get()
			(*parked).setWhere(yes, y)
			(*held).setWhere(yes, x)
			*parked, *held = *held, *parked
		}
	}
	b.first = other
}

// catchUp applies to the parked columns what they have missed of the steps before the next.
func (b *backlog) catchUp(next int) {
	o, g, k := b.order, b.order.g, b.order.g.k
	if b.behind {
		left := b.first * g.across.lanes
		b.changePlaces()
		k.b.Barrier(ir.Block)
		k.count(b.since, next-b.since, 1, func(j Index) {
			column, pivotRow := b.entry(j, k.Bool(true))
			o.remember(j, k.loadOne(array.I32, pivotRow).bits().as(k.integer))
			u := g.Row(j, Between(At(left), At(left+b.capacity())))
			g.SubOuter(Vector{slotEntries{g.down, k.load(k.DType, column)}, All}, u)
			k.step++
		})
	}
	b.since, b.behind = next, false
}
