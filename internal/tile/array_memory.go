package tile

import (
	"slices"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/ir"
)

// memoryCells keeps an Array column by column: in private memory on a CPU, and on a GPU in shared
// memory or, failing that, in the workspace.
type memoryCells struct {
	k     *Kernel
	dtype array.DType
	space ir.Space
	start Index
	pitch int
	// number counts the arrays in the order in which they are made.
	number int
}

// arrayMemory is what a kernel knows about all its memoryCells.
type arrayMemory struct {
	arrayLayout
	// recent lists the elements whose values are at hand, oldest first. It spares loads, and lets stores
	// wait, so that the loads of an unrolled loop overlap.
	recent []recentElement
	// touched says that memory may have been used since the lanes last waited for each other.
	touched bool
}

type recentElement struct {
	of       *memoryCells
	at       ir.Address
	x        Scalar
	unstored bool
}

// address keeps apart the terms that the lanes share, and on a CPU those of the row and the column.
func (c *memoryCells) address(i, j Index) ir.Address {
	k, at := c.k, ir.Address{Space: c.space}
	if c.space == ir.Global {
		at.Buffer = WorkBuffer
	}
	k.arrays.use(c.number)
	var own, common []Index
	for _, term := range []Index{c.start, k.times(j, c.pitch), i} {
		if at.Const += term.off; k.varies(term) {
			own = append(own, term)
		} else if !term.isConstant() {
			common = append(common, term)
		}
	}
	if len(own) == 0 && len(common) > 1 {
		own, common = common[1:], common[:1]
	}
	sum := func(terms []Index) ir.Value {
		var total Index
		for _, term := range terms {
			total = k.add(total, term)
		}
		return total.base
	}
	at.Index, at.Offset = sum(own), sum(common)
	return at
}

// mayBe reports whether e is, or could be, the given element.
func (e recentElement) mayBe(of *memoryCells, at ir.Address) bool {
	return e.of == of && (e.at == at || e.at.Index != at.Index || e.at.Offset != at.Offset)
}

func (c *memoryCells) get(i, j Index) Scalar {
	k, m, at := c.k, &c.k.arrays, c.address(i, j)
	for _, e := range m.recent {
		if e.of == c && e.at == at {
			return e.x
		}
	}
	k.storeRecent(func(_ int, e recentElement) bool { return e.mayBe(c, at) })
	x := k.loadOne(c.dtype, place{Address: at, where: k.Bool(true)})
	k.remember(recentElement{c, at, x, false})
	return x
}

func (c *memoryCells) set(i, j Index, x Scalar) {
	k, m, at := c.k, &c.k.arrays, c.address(i, j)
	k.storeRecent(func(_ int, e recentElement) bool { return e.mayBe(c, at) && e.at != at })
	m.recent = slices.DeleteFunc(m.recent, func(e recentElement) bool { return e.mayBe(c, at) })
	k.remember(recentElement{c, at, x, true})
}

func (k *Kernel) remember(e recentElement) {
	// A CPU reorders accesses itself, and has few registers.
	patience, room := 4, 16
	if k.Target.IsGPU() {
		patience, room = 32, 32
	}
	m := &k.arrays
	m.recent, m.touched = append(m.recent, e), true
	k.storeRecent(func(age int, _ recentElement) bool { return age >= patience })
	m.recent = m.recent[max(len(m.recent)-room, 0):]
}

// storeRecent makes the waiting stores that are due.
func (k *Kernel) storeRecent(due func(age int, e recentElement) bool) {
	recent := k.arrays.recent
	for n, e := range recent {
		if e.unstored && due(len(recent)-1-n, e) {
			k.storeOne(e.of.dtype, place{Address: e.at, where: k.Bool(true)}, e.x)
			recent[n].unstored = false
		}
	}
}

// forgetRecent leaves all elements in memory alone, as the edge of a region needs.
func (k *Kernel) forgetRecent() {
	k.storeRecent(func(int, recentElement) bool { return true })
	k.arrays.recent, k.arrays.touched = nil, true
}

// synchronize separates the lanes' accesses to arrays before it from those after it. Even lanes that have
// a matrix each need that, since an array may take the place of another matrix's.
func (k *Kernel) synchronize() {
	if k.Target.IsGPU() && k.Plan.Memory && k.arrays.touched {
		k.forgetRecent()
		k.b.Barrier(k.team())
		k.arrays.touched = false
	}
}
