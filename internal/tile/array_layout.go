package tile

import (
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/ir"
)

// arrayLayout finds room for arrays. Shared memory decides how many matrices a GPU works on at once, so an
// array takes the place of those that are no longer used. A draft of the kernel tells which those are.
type arrayLayout struct {
	// resident is how many more matrices may go to shared memory. If it is negative, no vector may.
	resident int
	// lastUse has, for each array, the number of the newest at its last use; drafted is the draft's.
	lastUse, drafted []int
	shared           []extent
	workBytes        int // for each item
}

// extent is the shared memory of an array, in bytes.
type extent struct{ number, from, to int }

// forGood is the number of an extent that is no array's, and is never free.
const forGood = -1

func (l *arrayLayout) use(number int) { l.lastUse[number] = len(l.lastUse) - 1 }

// fit returns the first free place in shared memory for the newest array.
func (l *arrayLayout) fit(bytes int) extent {
	next := extent{len(l.lastUse) - 1, 0, bytes}
	for moved := true; moved; {
		moved = false
		for _, e := range l.shared {
			if inUse := e.number == forGood || l.drafted == nil || l.drafted[e.number] >= next.number; inUse && e.from < next.to && next.from < e.to {
				next.from, next.to, moved = e.to, e.to+bytes, true
			}
		}
	}
	l.shared = append(l.shared, next)
	return next
}

func (k *Kernel) newMemoryCells(t array.DType, rows, cols int) *memoryCells {
	k.forgetRecent()
	l := &k.arrays.arrayLayout
	// An odd pitch spreads a row over the banks, and over the sets of a cache.
	c := &memoryCells{k: k, dtype: t, pitch: rows | 1, number: len(l.lastUse)}
	l.lastUse = append(l.lastUse, c.number)
	size, item := c.pitch*(cols-1)+rows, k.divide(k.lane, k.group)
	switch {
	case !k.Target.IsGPU():
		unit, element := k.DType.Complex().Size(), k.DType.Size() // unit is a multiple of every type's size
		k.private = roundUp(k.private, unit/element)
		c.space, c.start = ir.Private, At(k.allocate(roundUp(size*t.Size(), unit)/element)*element/t.Size())
	case l.resident > 0 || l.resident == 0 && cols == 1:
		if cols > 1 {
			l.resident--
		}
		if k.items > 1 { // neighbouring matrices start an odd number of groups apart in the banks
			size = (roundUp(size, k.group)/k.group | 1) * k.group
		}
		e := l.fit(roundUp(k.items*size*t.Size(), vectorBytes))
		k.shared.bytes = max(k.shared.bytes, e.to)
		k.b.Reserve(ir.Shared, e.to)
		c.space, c.start = ir.Shared, k.times(item, size).Plus(e.from/t.Size())
	default:
		// A block's part of the workspace holds one array of all its items, and then the next.
		c.space, c.start = ir.Global, k.times(item, size).Plus(l.workBytes*k.items/t.Size())
		l.workBytes += roundUp(size*t.Size(), vectorBytes)
		k.b.Reserve(ir.Global, l.workBytes)
	}
	return c
}
