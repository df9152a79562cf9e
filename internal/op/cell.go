package op

import (
	"fmt"
	"slices"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/tile"
)

// Generator identifies the code that kernels are made of, and so the tuned plans that still hold. A test
// computes it from a sample of kernels.
const Generator = "10615124f135"

// Cell is what a plan is timed for: an operation without options, at its usual size for an order.
type Cell struct {
	Op    *Operation
	DType array.DType
	Order int
	Share Share
}

func (c Cell) String() string { return fmt.Sprintf("%s %v n=%d", c.Op.Name, c.DType, c.Order) }

// Spec returns as much of the cell's kernel as its plans depend on.
func (c Cell) Spec() Spec {
	return Spec{Op: c.Op, DType: c.DType, Size: c.Op.UsualSize(c.Order), Share: c.Share}
}

// Cell returns the cell whose timing speaks for the kernel, if there is one.
func (s Spec) Cell() (c Cell, ok bool) {
	c, ok = Cell{s.Op, s.DType, s.N, s.Share}, s.M == s.N
	switch {
	case s.Op.IsBanded():
		ok = false
	case s.Op.IsProduct():
		c.Order, ok = s.order(), true
	case s.Op.Reflects():
		c.Order, ok = s.timedBlockOrder()
	}
	return c, ok
}

// TunedPlan is Plan for a kernel whose cell was timed, with the given winner.
func (s Spec) TunedPlan(t tile.Target, winner tile.Plan) tile.Plan {
	c, _ := s.Cell()
	return s.planFrom(t, slices.Insert(s.tableRows(t), 0, planRow{c.Order, winner}))
}

// Choices returns the usual plan, and then the other candidates.
func (s Spec) Choices(t tile.Target) []tile.Plan {
	return distinct(slices.Insert(s.Candidates(t), 0, s.Plan(t)))
}

// AllChoices is Choices, followed by those for batches of other lengths.
func (s Spec) AllChoices(t tile.Target) []tile.Plan {
	plans := slices.Concat(s.Choices(t), s.ForLongBatch().Choices(t))
	if t.IsGPU() {
		for _, s.Share = range Shares {
			plans = append(plans, s.Choices(t)...)
		}
	}
	return distinct(plans)
}

// distinct drops the plans that came before.
func distinct(plans []tile.Plan) (first []tile.Plan) {
	for _, p := range plans {
		if !slices.Contains(first, p) {
			first = append(first, p)
		}
	}
	return first
}
