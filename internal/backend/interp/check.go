package interp

import (
	"fmt"
	"math"

	"github.com/manymat/manymat/internal/ir"
)

// cellSize is the grain of the bookkeeping: the size of the smallest element.
const cellSize = 4

// watch remembers what a checked block has done to shared and private memory.
type watch struct {
	shared  []cell
	written []bool // by cell of private memory

	// Time starts at 1 and advances at each barrier.
	now           int64
	blockSince    int64   // the time since which the block has met no barrier
	subgroupSince []int64 // the same for each subgroup

	// The cells that deferred copies are filling: since the last Await, and in each unfinished group before it.
	filling []int64
	groups  [][]int64
}

// unfinished is the time of a deferred store, until an Await ends it.
const unfinished = math.MaxInt64

// touch is one lane's access. Its time is 0 if there was none.
type touch struct {
	lane int32
	time int64
}

// cell is the history of a piece of shared memory. A store that races with any earlier load races
// with one of two: the latest, and another lane's, of another subgroup if there is one.
type cell struct{ store, load, otherLoad touch }

func newWatch(p *ir.Program) *watch {
	return &watch{
		shared:        make([]cell, p.SharedBytes/cellSize),
		written:       make([]bool, p.PrivateBytes*p.Lanes/cellSize),
		subgroupSince: make([]int64, subgroupOf(int32(p.Lanes-1))+1),
	}
}

func (w *watch) reset() {
	clear(w.shared)
	clear(w.written)
	clear(w.subgroupSince)
	w.now, w.blockSince, w.filling, w.groups = 1, 1, nil, nil
}

func (w *watch) await(left int) {
	w.groups, w.filling = append(w.groups, w.filling), nil
	for ; len(w.groups) > left; w.groups = w.groups[1:] {
		for _, i := range w.groups[0] {
			w.shared[i].store.time = w.now
		}
	}
}

func subgroupOf(lane int32) int32 { return lane / ir.SubgroupSize }

func (w *watch) barrier(s ir.Scope, active []bool) {
	w.now++
	if s == ir.Block {
		w.blockSince = w.now
	}
	for g := range w.subgroupSince {
		if active[g*ir.SubgroupSize] {
			w.subgroupSince[g] = w.now
		}
	}
}

// races reports whether no barrier separates an earlier access from one that lane makes now.
func (w *watch) races(earlier touch, lane int32) bool {
	if earlier.time == unfinished {
		return true
	}
	if earlier.time < w.blockSince || earlier.lane == lane {
		return false
	}
	g := subgroupOf(lane)
	return subgroupOf(earlier.lane) != g || earlier.time >= w.subgroupSince[g]
}

// checkScratch checks and records an access, if it is to shared or private memory.
func (m *machine) checkScratch(a *ir.Access, lanes []int32, isStore bool) {
	if a.Space == ir.Global {
		return
	}
	cells := int64(len(a.Values) * a.Elem.Size() / cellSize)
	for _, l := range lanes {
		start := m.addresses[l] / cellSize
		for i := start; i < start+cells; i++ {
			switch {
			case a.Space == ir.Shared && isStore:
				m.checkSharedStore(i, l, a.Deferred)
			case a.Space == ir.Shared:
				m.checkSharedLoad(i, l)
			case isStore:
				m.watch.written[i] = true
			case !m.watch.written[i]:
				m.fail(int(l), "byte %d of private memory was never written", i*cellSize%int64(m.program.PrivateBytes))
			}
		}
	}
}

func (m *machine) checkSharedLoad(i int64, lane int32) {
	w := m.watch
	c := &w.shared[i]
	if c.store.time == 0 {
		m.fail(int(lane), "byte %d of shared memory was never written", i*cellSize)
	} else if w.races(c.store, lane) {
		m.failRace(i, lane, "store", c.store)
	}
	foreign := c.otherLoad.time >= w.blockSince && subgroupOf(c.otherLoad.lane) != subgroupOf(lane)
	if c.load.lane != lane && !foreign {
		c.otherLoad = c.load
	}
	c.load = touch{lane, w.now}
}

func (m *machine) checkSharedStore(i int64, lane int32, deferred bool) {
	w := m.watch
	c := &w.shared[i]
	switch {
	case w.races(c.store, lane):
		m.failRace(i, lane, "store", c.store)
	case w.races(c.load, lane):
		m.failRace(i, lane, "load", c.load)
	case w.races(c.otherLoad, lane):
		m.failRace(i, lane, "load", c.otherLoad)
	}
	if c.store = (touch{lane, w.now}); deferred {
		c.store.time, w.filling = unfinished, append(w.filling, i)
	}
}

func (m *machine) failRace(i int64, lane int32, kind string, earlier touch) {
	m.fail(int(lane), "race on byte %d of shared memory with a %s by lane %d", i*cellSize, kind, earlier.lane)
}

// checkPromises checks the Item and the alignment of the current access.
func (m *machine) checkPromises(a *ir.Access, lanes []int32) {
	if a.Item != ir.None {
		for _, l := range lanes {
			if item := m.integerAt(a.Item, int(l)); item < 0 || item >= m.live {
				m.fail(int(l), "item %d is not one of the block's %d live items", item, m.live)
			}
		}
	}
	if a.Aligned {
		run := int64(len(a.Values) * a.Elem.Size())
		for _, l := range lanes {
			if m.addresses[l]&(run-1) != 0 {
				m.fail(int(l), "byte %d of %s is not aligned to %d", m.addresses[l], describe(a), run)
			}
		}
	}
}

// checkAgreement follows a store. If lanes stored different values to one global address, one of
// them now finds another's value there.
func (m *machine) checkAgreement(a *ir.Access, lanes []int32) {
	if a.Space != ir.Global {
		return
	}
	for i, v := range a.Values {
		for _, l := range lanes {
			at := m.addresses[l] + int64(i*a.Elem.Size())
			if !m.holds(m.global[a.Buffer][at:], a.Elem, v, int(l)) {
				m.fail(int(l), "another lane stores a different value to byte %d of %s", at, describe(a))
			}
		}
	}
}

// holds reports whether memory starts with a lane's v, kept as elem. All NaNs are one value.
func (m *machine) holds(memory []byte, elem ir.Type, v ir.Value, lane int) bool {
	switch elem {
	case ir.F32:
		return same(float64(math.Float32frombits(native.Uint32(memory))), float64(vector[float32](m, v)[lane]))
	case ir.F64:
		return same(math.Float64frombits(native.Uint64(memory)), vector[float64](m, v)[lane])
	case ir.I32:
		return native.Uint32(memory) == uint32(m.integerAt(v, lane))
	}
	return native.Uint64(memory) == uint64(m.integerAt(v, lane))
}

func same(x, y float64) bool {
	return math.Float64bits(x) == math.Float64bits(y) || math.IsNaN(x) && math.IsNaN(y)
}

// describe names the memory of an access.
func describe(a *ir.Access) string {
	if a.Space == ir.Global {
		return fmt.Sprintf("buffer %d", a.Buffer)
	}
	return a.Space.String() + " memory"
}
