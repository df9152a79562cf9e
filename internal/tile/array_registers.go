package tile

import "github.com/manymat/manymat/internal/array"

// registerCells keeps an Array in the registers of one lane. An index that is not a constant becomes a
// chain of selects, so this suits only tiny orders.
type registerCells struct {
	k     *Kernel
	slots [][]Variable
}

func (k *Kernel) newRegisterCells(t array.DType, rows, cols int) registerCells {
	zero := k.Real(0)
	if t.IsComplex() {
		zero = k.Complex(zero, zero)
	}
	c := registerCells{k, make([][]Variable, rows)}
	for i := range c.slots {
		for range cols {
			c.slots[i] = append(c.slots[i], k.NewVariable(zero))
		}
	}
	return c
}

// each calls f for every slot that (i, j) may be, with the condition that it is.
func (c registerCells) each(i, j Index, f func(slot Variable, here Mask)) {
	for row := max(i.lo, 0); row <= min(i.hi, len(c.slots)-1); row++ {
		for col := max(j.lo, 0); col <= min(j.hi, len(c.slots[row])-1); col++ {
			if here := c.k.Equal(i, At(row)); i.base != j.base {
				f(c.slots[row][col], here.And(c.k.Equal(j, At(col))))
			} else if row-col == i.off-j.off {
				f(c.slots[row][col], here)
			}
		}
	}
}

func (c registerCells) get(i, j Index) (x Scalar) {
	c.each(i, j, func(slot Variable, here Mask) {
		if x.k == nil {
			x = slot.Get()
		} else {
			x = here.Pick(slot.Get(), x)
		}
	})
	return x
}

func (c registerCells) set(i, j Index, x Scalar) {
	c.each(i, j, func(slot Variable, here Mask) { slot.Set(here.Pick(x, slot.Get())) })
}
