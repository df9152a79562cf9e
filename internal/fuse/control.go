package fuse

import (
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/status"
	"github.com/manymat/manymat/internal/tile"
)

// Items run side by side, so an item may go through a branch or a turn that it does not take. There it is not
// active: it assigns no variable, and cannot fail. Nor is it active after it has failed.

// Variable is a matrix that can be assigned again.
type Variable struct{ home *Node }

// NewVariable returns a variable that holds x, and has its shape and type for good.
func (g *Graph) NewVariable(x *Node) Variable {
	g.checkUsable([]*Node{x})
	n := &Node{kind: variableNode, Rows: x.Rows, Cols: x.Cols, Complex: x.Complex, args: []*Node{x}, readsOnce: always}
	n.do = func(e *emitter) {
		if n.size() == 1 {
			e.variables[n] = e.NewVariable(e.scalar(x))
		} else {
			e.arrays[n] = e.copyOf(x)
		}
	}
	return Variable{g.add(n)}
}

func (v Variable) graph() *Graph {
	g := graphOf(v.home)
	if g.open.perSide != v.home.block.perSide {
		failUse("a variable of the item cannot be used for each right-hand side: get its value beforehand")
	}
	return g
}

// Get returns what the variable holds now.
func (v Variable) Get() *Node {
	g, home := v.graph(), v.home
	n := &Node{kind: filledNode, Rows: home.Rows, Cols: home.Cols, Complex: home.Complex}
	n.fill = func(e *emitter, set func(i, j tile.Index, x tile.Scalar)) {
		e.Deal(n.Rows, n.Cols, func(i, j tile.Index) { set(i, j, e.arrays[home].At(i, j)) })
	}
	if n.size() == 1 {
		n.kind, n.at = formulaNode, func(e *emitter, _, _ tile.Index) tile.Scalar { return e.variables[home].Get() }
	}
	return g.add(n)
}

// Set assigns x.
func (v Variable) Set(x *Node) {
	g, home := v.graph(), v.home
	if x.Check().Rows != home.Rows || x.Cols != home.Cols {
		failShape("a variable of %s cannot take a value of %s", home.shape(), x.shape())
	}
	if x.Complex && !home.Complex {
		failType("a real variable cannot take a complex value")
	}
	g.add(&Node{kind: actionNode, args: []*Node{x}, readsOnce: always, do: func(e *emitter) {
		active := e.active()
		if scalar, ok := e.variables[home]; ok {
			scalar.Set(active.Pick(e.scalar(x), scalar.Get()))
			return
		}
		a := e.arrays[home]
		e.Deal(a.Rows, a.Cols, func(i, j tile.Index) { a.Set(i, j, active.Pick(e.at(x, i, j), a.At(i, j))) })
	}})
}

func (n *Node) checkCondition() {
	if n.checkScalar("a condition"); n.Complex {
		failType("a condition must be real")
	}
}

// If runs body for the items whose condition holds.
func (g *Graph) If(cond *Node, body func()) {
	g.checkUsable([]*Node{cond})
	cond.checkCondition()
	b := g.within(&block{}, body)
	g.add(&Node{kind: actionNode, args: []*Node{cond}, do: func(e *emitter) {
		taken := e.active().And(e.scalar(cond).NonZero())
		e.If(taken, func() { e.branch(taken, b) })
	}})
}

// usualTurns stands in for the length of a loop that depends on the item.
const usualTurns = 100

// For runs body for t = 0, 1, ..., count−1.
func (g *Graph) For(count *Node, body func(t *Node)) {
	g.checkUsable([]*Node{count})
	turn := &Node{}
	b := g.within(&block{turns: func(p *numbers) float64 {
		if count.known == nil {
			return usualTurns
		}
		return float64(max(count.known(p), 0))
	}}, func() { body(g.add(turn)) })
	g.add(&Node{kind: actionNode, args: []*Node{count}, do: func(e *emitter) {
		t := e.NewLongVariable(e.Long(0))
		going := func() tile.Mask { return e.active().And(t.Get().Less(e.longs[count])) }
		e.Repeat(going, func() {
			e.longs[turn] = t.Get()
			e.branch(going(), b)
			t.Set(t.Get().Add(e.Long(1)))
		})
	}})
}

// whileLoop is what a failure names if a loop reaches its limit.
var whileLoop = &op.Operation{Name: "while"}

// While runs body for as long as cond holds, and flags an item that needs more turns than the limit.
func (g *Graph) While(limit int, cond func() *Node, body func()) {
	if limit < 0 || limit > 1<<30 {
		failUse("the limit of While must be from 0 to 2³⁰, not %d", limit)
	}
	turns := func(*numbers) float64 { return float64(min(limit, usualTurns) + 1) }
	var holds *Node
	test := g.within(&block{turns: turns}, func() {
		holds = cond()
		holds.checkCondition()
		g.add(&Node{kind: actionNode, args: []*Node{holds}, do: func(*emitter) {}}) // a use of it
	})
	b, part := g.within(&block{turns: turns}, body), g.part(whileLoop)
	g.add(&Node{kind: actionNode, do: func(e *emitter) {
		// An item that is done has fewer turns than the loop.
		turn, own := e.NewIntVariable(e.Int(0)), e.NewIntVariable(e.Int(0))
		var going tile.Mask
		e.Repeat(func() tile.Mask {
			going = e.active().And(own.Get().Equals(turn.Get()))
			e.branch(going, test)
			going = going.And(e.scalar(holds).NonZero())
			e.FailPartUnless(going.Not().Or(turn.Get().Less(e.Int(limit))), status.NoConvergence, part)
			going = going.And(e.Passed())
			return going
		}, func() {
			e.branch(going, b)
			turn.Set(turn.Get().Plus(1))
			own.Set(going.PickInt(turn.Get(), own.Get()))
		})
	}})
}

// Try runs body, which a failure ends without flagging the item. It returns the condition that none did.
func (g *Graph) Try(body func()) *Node {
	b, passed := g.within(&block{}, body), &Node{kind: resultNode, Rows: 1, Cols: 1}
	g.add(&Node{kind: actionNode, do: func(e *emitter) {
		active := e.active()
		e.scalars[passed] = e.truth(e.Attempt(func() { e.branch(active, b) }))
	}})
	return g.add(passed)
}
