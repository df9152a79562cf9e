package interp

import (
	"math"
	"slices"

	"github.com/manymat/manymat/internal/ir"
)

func constant[T integer](m *machine, s *step) { fill(vector[T](m, s.dst), T(s.in.Imm)) }

func param(m *machine, s *step) { m.setInteger(s.dst, m.args.Params[s.in.Imm]) }
func first(m *machine, s *step) { m.setInteger(s.dst, m.first) }
func live(m *machine, s *step)  { m.setInteger(s.dst, m.live) }

func laneNumber[T integer](m *machine, s *step) {
	d := vector[T](m, s.dst)
	for i := range d {
		d[i] = T(i)
	}
}

func ownItem[T integer](m *machine, s *step) {
	d, width := vector[T](m, s.dst), m.lanes/m.program.Items
	for item := range m.program.Items {
		fill(d[item*width:][:width], T(min(int64(item), m.live-1)))
	}
}

func move[T any](m *machine, s *step) {
	d, a := single[T](m, s)
	active := m.active()
	if active.all {
		copy(d, a)
		return
	}
	for i, on := range active.on {
		if on {
			d[i] = a[i]
		}
	}
}

func shuffle[T any](m *machine, s *step) {
	m.checkWhole(ir.Subgroup)
	d, a := single[T](m, s)
	from, within := vector[int32](m, s.b), int(s.in.Imm-1)
	for i := range d {
		d[i] = a[i&^within|int(from[i])&within]
	}
}

func shuffleXor[T any](m *machine, s *step) {
	m.checkWhole(ir.Subgroup)
	d, a := single[T](m, s)
	flip := int(s.in.Imm)
	for i := range d {
		d[i] = a[i^flip]
	}
}

func subgroupMax(m *machine, s *step) {
	m.checkWhole(ir.Subgroup)
	d, a := single[int32](m, s)
	for i := 0; i < len(d); i += ir.SubgroupSize {
		fill(d[i:i+ir.SubgroupSize], slices.Max(a[i:i+ir.SubgroupSize]))
	}
}

// greatest fills the idle lanes too, since a uniform value is read from lane 0.
func greatest[T int32 | int64](m *machine, s *step) {
	m.checkWhole(ir.Subgroup)
	d, a := single[T](m, s)
	found := false
	for i := 0; i < len(d); i += ir.SubgroupSize {
		if !m.active().on[i] {
			continue
		}
		group := a[i:min(i+ir.SubgroupSize, len(a))]
		x := slices.Max(group)
		if m.checked {
			if wide := slices.IndexFunc(group, func(y T) bool { return y != T(int32(y)) }); wide >= 0 {
				m.fail(i+wide, "%d does not fit 32 bits", group[wide])
			} else if found && x != d[0] {
				m.fail(i, "this subgroup finds %d, and an earlier one %d", x, d[0])
			}
		}
		if !found {
			fill(d, x)
			found = true
		}
	}
}

func tileProduct(m *machine, s *step) {
	m.checkWhole(ir.Subgroup)
	t := s.in.Tile
	b := vector[float64](m, t.B)
	for n := range t.D {
		a, c, d := vector[float64](m, t.A[n/2]), vector[float64](m, t.C[n]), vector[float64](m, t.D[n])
		for lane, sum := range c {
			column := lane%4*2 + n%2
			left, right := a[lane&^3:], b[lane&^(ir.SubgroupSize-1)+4*column:]
			for q := range 4 {
				sum = math.FMA(left[q], right[q], sum)
			}
			d[lane] = sum
		}
	}
}
