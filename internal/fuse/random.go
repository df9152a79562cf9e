package fuse

import (
	"math"
	"slices"

	"github.com/manymat/manymat/internal/tile"
)

// The map from seeds and indices to numbers, which docs/kernels.md spells out, must never change.

// philox is Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011).
func philox(counter [4]tile.Word, key [2]tile.Word) [4]tile.Word {
	for range 10 {
		high0, low0 := counter[0].Times(0xD2511F53)
		high2, low2 := counter[2].Times(0xCD9E8D57)
		counter = [4]tile.Word{high2.Xor(counter[1]).Xor(key[0]), low2, high0.Xor(counter[3]).Xor(key[1]), low0}
		key = [2]tile.Word{key[0].Plus(0x9E3779B9), key[1].Plus(0xBB67AE85)}
	}
	return counter
}

// Distribution is a kind of random number. It is also the second word of the counter.
type Distribution int

// The distributions.
const (
	Uniform Distribution = iota
	Normal
	newSeed
	choice
)

// draw returns the words of one block.
func (m maths) draw(block tile.Int, d Distribution, seed, index tile.Long) [4]tile.Word {
	seedHigh, seedLow := seed.Words()
	high, low := index.Words()
	return philox([4]tile.Word{block.Word(), m.Int(int(d)).Word(), low, high}, [2]tile.Word{seedLow, seedHigh})
}

// fraction returns the number whose binary digits after the point are the leading bits of the words, plus
// an offset. It is rounded once.
func (m maths) fraction(words []tile.Word, bits int, offset float64) tile.Scalar {
	width := m.byPrecision(16, 32)
	last := bits - width
	second := words[len(words)-1].Field(32*len(words)-bits, last)
	sum := m.Real(offset).AddMul(second, m.PowerOfTwo(-bits))
	return sum.AddMul(words[0].Field(32-width, width), m.PowerOfTwo(-width))
}

// numbers turns a block into four numbers of single precision, or two of double.
func (m maths) numbers(d Distribution, block [4]tile.Word) (xs []tile.Scalar) {
	each := m.byPrecision(1, 2)
	uniform := func(first int) tile.Scalar { return m.fraction(block[first:first+each], m.Precision()+1, 0) }
	for first := 0; first < len(block); first += 2 * each {
		if d == Uniform {
			xs = append(xs, uniform(first), uniform(first+each))
			continue
		}
		// Box and Muller's method. The radius has all the bits, for the sake of the tails.
		u := m.fraction(block[first:first+each], 32*each, math.Ldexp(0.5, -32*each))
		square := m.logJoin(u, m.Int(0)).Mul(m.Real(-2))
		radius := square.Positive().Pick(square.ModerateRoot(), m.Real(0))
		turn := uniform(first + each).Mul(m.Real(4))
		whole, quarters := turn.Nearest()
		sin, cos := m.sinCosOfTurn(turn.Sub(whole).Mul(m.Real(math.Pi/2)), quarters)
		xs = append(xs, radius.Mul(cos), radius.Mul(sin))
	}
	return xs
}

// choices turns a block into two whole numbers below a limit. Each is the limit times a fraction of 64 bits, rounded down.
func choices(block [4]tile.Word, limit int) (xs []tile.Scalar) {
	for words := range slices.Chunk(block[:], 2) {
		carry, _ := words[1].Times(uint32(limit))
		whole, _ := tile.LongOf(words[0].Times(uint32(limit))).Add(carry.Long()).Words()
		xs = append(xs, whole.Field(0, 20))
	}
	return xs
}

// Random returns a matrix of independent numbers that is a function of the seed and the indices alone.
func Random(d Distribution, rows, cols int, seed *Node, indices ...*Node) *Node {
	perBlock := 16 / graphOf(seed).real.Size()
	return random(d, rows, cols, perBlock, func(m maths, block [4]tile.Word) []tile.Scalar { return m.numbers(d, block) }, seed, indices)
}

// Choice is Random for the whole numbers below a limit of at most 2²⁰. They are the same in both precisions.
func Choice(limit, rows, cols int, seed *Node, indices ...*Node) *Node {
	return random(choice, rows, cols, 2, func(_ maths, block [4]tile.Word) []tile.Scalar { return choices(block, limit) }, seed, indices)
}

func random(d Distribution, rows, cols, perBlock int, numbers func(maths, [4]tile.Word) []tile.Scalar, seed *Node, indices []*Node) *Node {
	g := graphOf(append([]*Node{seed}, indices...)...)
	if len(indices) == 0 {
		indices = []*Node{g.Integer(0)}
	}
	last := indices[len(indices)-1]
	for _, index := range indices[:len(indices)-1] {
		seed = integerOf(func(e *emitter, x ...tile.Long) tile.Long {
			words := e.draw(e.Int(0), newSeed, x[0], x[1])
			return tile.LongOf(words[1], words[0])
		}, seed, index)
	}
	n := &Node{kind: filledNode, Rows: rows, Cols: cols, args: []*Node{seed, last}, work: 2 * elementaryFlops}
	n.fill = func(e *emitter, set func(i, j tile.Index, x tile.Scalar)) {
		e.ForAll(tile.Below((n.size()+perBlock-1)/perBlock), func(block tile.Index) {
			for t, x := range numbers(e.maths, e.draw(e.IntOf(block), d, e.longs[seed], e.longs[last])) {
				element := e.Times(block, perBlock).Plus(t)
				j, i := e.Position(element, cols)
				e.If(e.Less(element, tile.At(n.size())), func() { set(i, j, x) })
			}
		})
	}
	return g.add(n)
}
