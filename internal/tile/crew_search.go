package tile

import (
	"math"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/ir"
)

// mostKeys is the longest key that lanes compare: the two halves of a real, and an index.
const mostKeys = 3

// Greatest returns the largest x of all lanes, which must fit 32 bits. As with Largest and FirstLargest, a
// call in a loop needs a Sync before its next turn.
func (c *Crew) Greatest(x Int) Int { return c.greatestKey([]Int{x})[0] }

// Largest returns the largest x of all lanes, for reals whose sign bits are clear.
func (c *Crew) Largest(x Scalar) Scalar { return c.fromKey(c.greatestKey(c.keyOf(x))) }

// Smallest is Largest for the smallest.
func (c *Crew) Smallest(x Scalar) Scalar {
	reversed := func(x Scalar) Scalar { return x.bits().with(ir.Xor, ^c.signBit()).asBits() }
	return reversed(c.Largest(reversed(x)))
}

// FirstLargest is Largest, and also returns the least index that comes with that value. A lane whose x is
// −1 takes no part, unless all are.
func (c *Crew) FirstLargest(x Scalar, index Int) (Scalar, Int) {
	key := c.greatestKey(append(c.keyOf(x), c.Int(0).Sub(index)))
	return c.fromKey(key), c.Int(0).Sub(key[len(key)-1])
}

// keyOf returns signed words of 32 bits that are ordered as x is.
func (c *Crew) keyOf(x Scalar) []Int {
	if c.real == ir.F32 {
		return []Int{x.bits()}
	}
	word := func(x Int) Int { return x.as(ir.I32).as(c.integer) }
	return []Int{word(x.bits().shift(ir.Shr, 32)), word(x.bits().with(ir.Xor, 1<<31))}
}

func (c *Crew) fromKey(key []Int) Scalar {
	if c.real == ir.F32 {
		return key[0].asBits()
	}
	low := key[1].as(ir.I64).with(ir.And, 1<<32-1).with(ir.Xor, 1<<31)
	return key[0].as(ir.I64).shift(ir.Shl, 32).do(ir.Or, low).asBits()
}

// greatestKey returns the key that is last in the order of a dictionary.
func (c *Crew) greatestKey(key []Int) []Int {
	key = c.greatestNearby(key)
	subgroups := c.Lanes / ir.SubgroupSize
	if subgroups <= 1 {
		return key
	}
	board := &c.candidates[c.contests%len(c.candidates)]
	if c.contests++; board.c == nil {
		*board = c.Scratch(array.I32, mostKeys*subgroups)
	}
	own, member := c.Lane().shift(ir.Shr, 5), c.Lane().with(ir.And, ir.SubgroupSize-1)
	for i, word := range key {
		board.SetInt(own.Plus(i*subgroups), word, member.Equals(c.Int(0)))
	}
	c.Sync()
	for i := range key {
		key[i] = board.GetInt(member.Min(c.Int(subgroups - 1)).Plus(i * subgroups))
	}
	return c.greatestNearby(key)
}

// greatestNearby is greatestKey within a subgroup or a vector.
func (c *Crew) greatestNearby(key []Int) []Int {
	op := ir.Greatest
	if c.Target.IsGPU() {
		op = ir.SubgroupMax
	}
	greatest, level := make([]Int, len(key)), c.Bool(true)
	for i, word := range key {
		greatest[i] = Int{c.Kernel, c.b.Do(op, level.PickInt(word, c.Int(math.MinInt32)).v)}
		level = level.And(word.Equals(greatest[i]))
	}
	return greatest
}

// Times returns x·n.
func (x Int) Times(n int) Int { return x.with(ir.Mul, int64(n)) }

// DivMod returns the quotient and the remainder of an x that is not negative by a positive d.
func (x Int) DivMod(d int) (quotient, remainder Int) {
	i := x.Index(0, math.MaxInt32)
	return x.k.IntOf(x.k.divide(i, d)), x.k.IntOf(x.k.modulo(i, d))
}
