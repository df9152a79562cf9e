package blocked

import (
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/tile"
)

// A step is one launch of a crew's kernel, on the same tiles of each matrix.
type step struct {
	kernel Kernel
	// operands may be absent, but for the first, which has the count, and whose type sets the width of a lane.
	operands [tile.CrewOperands]View
	sizes    sizes
	// down and across count the tiles. Zero stands for one.
	down, across int
	// slab, unless 0, is how many tiles side by side a CPU takes down the whole matrix before the next.
	slab int
	// work is the number of elements moved or of flops, for one matrix, if that is enough to be worth threads.
	work int
}

type (
	operands = [tile.CrewOperands]View
	sizes    = [6]int
)

// threadWork is the least work that pays for a thread. A lone one takes such parts too, to heed a cancellation.
const threadWork = 1 << 16

func (m *Machine) run(s *step) {
	tiles := tile.Tiles{Down: max(s.down, 1), Across: max(s.across, 1)}
	if m.Target.IsGPU() || s.work < 2*threadWork {
		m.runTiles(s, tiles)
		return
	}
	shared, parts := *s, min(s.work/threadWork, max(tiles.Down, tiles.Across))
	m.Parallel(parts, func(m *Machine, i int) {
		part := tiles
		if tiles.Down >= parts && (shared.slab == 0 || tiles.Across < parts) {
			part.Top, part.Down = share(tiles.Down, i, parts)
		} else {
			part.Left, part.Across = share(tiles.Across, i, parts)
		}
		m.runTiles(&shared, part)
	})
}

// share returns part i of n things.
func share(n, i, parts int) (first, count int) {
	first = n * i / parts
	return first, n*(i+1)/parts - first
}

func (m *Machine) runTiles(s *step, tiles tile.Tiles) {
	if end := tiles.Left + tiles.Across; s.slab > 0 && s.slab < tiles.Across && !m.Target.IsGPU() {
		for ; tiles.Left < end; tiles.Left += s.slab {
			tiles.Across = min(s.slab, end-tiles.Left)
			m.runTiles(s, tiles)
		}
		return
	}
	a, onCPU := &m.args, !m.Target.IsGPU()
	for i := range s.operands {
		v := &s.operands[i]
		a.Buffers[i], a.Memory[i] = ir.Buffer{Addr: v.Addr}, v.Host
		a.Params[3*i], a.Params[3*i+1], a.Params[3*i+2] = int64(v.Batch), int64(v.Row), int64(v.Col)
		if onCPU {
			a.Buffers[i].Stride = int64(v.Col * v.DType.Size())
		}
	}
	for i, size := range s.sizes {
		a.Params[tile.SizeParam+i] = int64(size)
	}
	a.Buffers[tile.OutcomeBuffer].Addr, a.Memory[tile.OutcomeBuffer] = m.outcomes.Addr, m.outcomes.Host
	count := s.operands[0].Count
	if tiles.Bind(m.Target, s.operands[0].DType, count, &a.Args); onCPU {
		if m.scratch == nil {
			m.scratch = make([]byte, tile.CrewScratchBytes)
		}
		a.Memory[tile.CrewScratchBuffer] = m.scratch
	}
	a.Flops = float64(count) * float64(s.work)
	m.Launch(s.kernel, a)
}

// lanes returns the size of a crew, which on a GPU is as wished.
func (m *Machine) lanes(t array.DType, wish int) int { return tile.CrewLanes(m.Target, t, wish) }

// isAdjacent reports whether a kernel should be made for a column stride of 1. A GPU gains too little by it.
func (m *Machine) isAdjacent(v View) bool { return v.Col == 1 && !m.Target.IsGPU() }
