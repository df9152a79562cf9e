package fuse

import "github.com/manymat/manymat/internal/tile"

// Integer returns a constant integer.
func (g *Graph) Integer(x int64) *Node {
	return g.add(&Node{
		long:  func(e *emitter) tile.Long { return e.Long(x) },
		known: func(*numbers) int64 { return x },
	})
}

// Index returns the number of the item.
func (g *Graph) Index() *Node {
	if g.index != nil {
		g.checkUsable(nil)
		return g.index
	}
	return g.add(&Node{long: func(e *emitter) tile.Long { return e.index }})
}

// Renumber makes Index return the given integer from now on.
func (g *Graph) Renumber(index *Node) { g.index = index }

func integerOf(f func(e *emitter, x ...tile.Long) tile.Long, args ...*Node) *Node {
	return graphOf(args...).add(&Node{args: args, work: 8, long: func(e *emitter) tile.Long {
		xs := make([]tile.Long, len(args))
		for i, x := range args {
			xs[i] = e.longs[x]
		}
		return f(e, xs...)
	}})
}

func arithmetic(x, y *Node, inKernel func(x, y tile.Long) tile.Long, onHost func(x, y int64) int64) *Node {
	n := integerOf(func(_ *emitter, x ...tile.Long) tile.Long { return inKernel(x[0], x[1]) }, x, y)
	if x.known != nil && y.known != nil {
		n.known = func(p *numbers) int64 { return onHost(x.known(p), y.known(p)) }
	}
	return n
}

// AddIntegers returns x + y.
func AddIntegers(x, y *Node) *Node {
	return arithmetic(x, y, tile.Long.Add, func(x, y int64) int64 { return x + y })
}

// SubIntegers returns x − y.
func SubIntegers(x, y *Node) *Node {
	return arithmetic(x, y, tile.Long.Sub, func(x, y int64) int64 { return x - y })
}

// MulIntegers returns x·y.
func MulIntegers(x, y *Node) *Node {
	return arithmetic(x, y, tile.Long.Mul, func(x, y int64) int64 { return x * y })
}

// DivMod returns x/d rounded down, and the remainder.
func DivMod(x *Node, d int64) (quotient, remainder *Node) {
	if d < 1 {
		failUse("DivMod needs a positive divisor, not %d", d)
	}
	divisor := graphOf(x).Integer(d)
	quotient = arithmetic(x, divisor, func(x, _ tile.Long) tile.Long { return x.Div(d) }, func(x, _ int64) int64 {
		if x < 0 {
			return ^(^x / d)
		}
		return x / d
	})
	return quotient, SubIntegers(x, MulIntegers(quotient, divisor))
}

// Digits returns the last digits of an integer that is not negative, as reals. Each has its own radix, of at most
// 2²⁰, and the last counts ones.
func Digits(x *Node, radices []int) []*Node {
	digits := make([]*Node, len(radices))
	for end := len(radices); end > 0; {
		// A group of digits needs only one long division.
		start, size := end, 1
		for ; start > 0 && radices[start-1] <= 1<<30/size; start-- {
			size *= radices[start-1]
		}
		rest, group := DivMod(x, int64(size))
		for t, next := end-1, 1; t >= start; t-- {
			unit := next
			digits[t] = x.graph.add(scalarOf(func(e *emitter) tile.Scalar {
				number, _ := e.longs[group].Index(size)
				_, units := e.Position(number, unit)
				digit, _ := e.Position(units, radices[t])
				return e.IntOf(digit).Float()
			}, group))
			next *= radices[t]
		}
		x, end = rest, start
	}
	return digits
}

func scalarOf(f func(e *emitter) tile.Scalar, integers ...*Node) *Node {
	return &Node{kind: constantNode, Rows: 1, Cols: 1, args: integers, at: func(e *emitter, _, _ tile.Index) tile.Scalar { return f(e) }}
}

// RealOf returns an integer as a real.
func RealOf(x *Node) *Node {
	return graphOf(x).add(scalarOf(func(e *emitter) tile.Scalar { return e.longs[x].Real() }, x))
}

// CompareIntegers returns the condition that f finds.
func CompareIntegers(f func(x, y tile.Long) tile.Mask, x, y *Node) *Node {
	return graphOf(x, y).add(scalarOf(func(e *emitter) tile.Scalar { return e.truth(f(e.longs[x], e.longs[y])) }, x, y))
}
