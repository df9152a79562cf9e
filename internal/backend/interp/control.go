package interp

import (
	"slices"

	"github.com/manymat/manymat/internal/ir"
)

// laneSet is the lanes that run a region.
type laneSet struct {
	on  []bool
	all bool
}

func (m *machine) active() *laneSet { return &m.masks[m.depth] }

// enter starts a region with the lanes that are active now.
func (m *machine) enter() {
	outer, inner := &m.masks[m.depth], &m.masks[m.depth+1]
	copy(inner.on, outer.on)
	inner.all = outer.all
	m.depth++
}

// width returns the number of adjacent lanes that make up one scope.
func (m *machine) width(s ir.Scope) int {
	return [...]int{ir.PerLane: 1, ir.Subgroup: ir.SubgroupSize, ir.Block: m.lanes}[s]
}

// vote keeps active only the scopes in which the step's condition holds for some active lane. If
// there are none, it leaves the region.
func vote(m *machine, s *step) {
	cond, active := vector[bool](m, s.a), m.active()
	stay := cond[0]
	if !m.program.Values[s.a].Uniform {
		m.checkWhole(s.in.Scope)
		stay = active.narrow(cond, m.width(s.in.Scope))
	}
	if !stay {
		m.depth--
		m.next = s.partner + 1
	}
}

// narrow drops each group of width lanes in which cond holds for no member, and reports whether
// any lane is left.
func (set *laneSet) narrow(cond []bool, width int) (left bool) {
	for start := 0; start < len(cond); start += width {
		end := min(start+width, len(cond))
		holds := false
		for i := start; i < end && !holds; i++ {
			holds = cond[i] && set.on[i]
		}
		if !holds {
			clear(set.on[start:end])
			set.all = false
		}
		left = left || holds
	}
	return left
}

// checkWhole fails a checked kernel if some scope is only partly active.
func (m *machine) checkWhole(s ir.Scope) {
	active := m.active()
	if active.all || !m.checked {
		return
	}
	for start, width := 0, m.width(s); start < m.lanes; start += width {
		group := active.on[start:min(start+width, m.lanes)]
		if absent := slices.Index(group, false); absent >= 0 && slices.Contains(group, true) {
			m.fail(start+absent, "only part of the %v gets here, and this lane does not", s)
		}
	}
}

func startIf(m *machine, s *step) {
	m.enter()
	vote(m, s)
}

func endIf(m *machine, _ *step)     { m.depth-- }
func startLoop(m *machine, _ *step) { m.enter() }
func endLoop(m *machine, s *step)   { m.next = s.partner + 1 }

func startFor(m *machine, s *step) {
	if !m.turn(s, m.integerAt(s.a, 0)) {
		m.next = s.partner + 1
	}
}

func endFor(m *machine, s *step) {
	if loop := &m.steps[s.partner]; m.turn(loop, m.integerAt(loop.dst, 0)+loop.in.Imm) {
		m.next = s.partner + 1
	}
}

// turn sets the counter of a For and reports whether the region runs with it.
func (m *machine) turn(loop *step, counter int64) bool {
	m.setInteger(loop.dst, counter)
	wrapped, limit := m.integerAt(loop.dst, 0), m.integerAt(loop.b, 0)
	if loop.in.Imm < 0 {
		return wrapped > limit
	}
	return wrapped < limit
}

func barrier(m *machine, s *step) {
	if m.checked {
		m.checkWhole(s.in.Scope)
		m.watch.barrier(s.in.Scope, m.active().on)
	}
}

// await has only to keep the books, since the interpreter copies at once.
func await(m *machine, s *step) {
	if m.checked {
		m.checkWhole(ir.Block)
		m.watch.await(int(s.in.Imm))
	}
}
