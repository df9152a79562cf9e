package kernel

import (
	"github.com/manymat/manymat/internal/fuse"
	"github.com/manymat/manymat/internal/tile"
)

// Int is an integer of an item. Like an int64 it has 64 bits and wraps, whatever the kernel's precision.
type Int struct{ n *fuse.Node }

// Add returns x + y.
func (x Int) Add(y Int) Int { return Int{fuse.AddIntegers(x.n, y.n)} }

// Sub returns x − y.
func (x Int) Sub(y Int) Int { return Int{fuse.SubIntegers(x.n, y.n)} }

// Mul returns x·y.
func (x Int) Mul(y Int) Int { return Int{fuse.MulIntegers(x.n, y.n)} }

// DivMod returns x/d rounded down, and the remainder, which is from 0 to d−1. The divisor must be positive.
func (x Int) DivMod(d int64) (quotient, remainder Int) {
	q, r := fuse.DivMod(x.n, d)
	return Int{q}, Int{r}
}

// Less returns the condition x < y.
func (x Int) Less(y Int) Value { return Value{fuse.CompareIntegers(tile.Long.Less, x.n, y.n)} }

// Equal returns the condition x = y.
func (x Int) Equal(y Int) Value { return Value{fuse.CompareIntegers(tile.Long.Equals, x.n, y.n)} }

// Real returns x as a real scalar: exactly if the precision allows, and otherwise within a unit in the last place.
func (x Int) Real() Value { return Value{fuse.RealOf(x.n)} }

// Uniform returns a real matrix of independent random numbers from 0 up to, and without, 1.
//
// They are a function of the seed and the indices alone, the same on every device and in every version; equal
// arguments give equal numbers. So pass all that tells one draw from another, such as the item's index, the turn
// of a loop, and a constant for each place in the kernel. The generator is Philox4x32-10.
func Uniform(rows, cols int, seed Int, indices ...Int) Value {
	return random(fuse.Uniform, rows, cols, seed, indices)
}

// Normal is [Uniform] for the standard normal distribution. Its numbers are independent of Uniform's.
func Normal(rows, cols int, seed Int, indices ...Int) Value {
	return random(fuse.Normal, rows, cols, seed, indices)
}

func random(d fuse.Distribution, rows, cols int, seed Int, indices []Int) Value {
	all := make([]*fuse.Node, len(indices))
	for i, index := range indices {
		all[i] = index.n
	}
	return Value{fuse.Random(d, rows, cols, seed.n, all...)}
}
