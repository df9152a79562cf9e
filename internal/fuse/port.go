package fuse

import (
	"slices"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/tile"
)

// port is a batch that a kernel reads or writes.
type port struct {
	name, site string
	dtype      array.DType
	rows, cols int
	role       role
	reduction  Reduction
	// perSide says that the kernel reads or writes it for each right-hand side.
	perSide bool
	buffer  int
}

type role uint8

const (
	input role = iota
	stored
	// The kernel stores to these in scratch memory, which is then folded.
	reducedToOne
	reducedPerItem
	reducedPerSide
)

func (p *port) isReduced() bool { return p.role >= reducedToOne }

func (p *port) bytes() int { return p.rows * p.cols * p.dtype.Size() }

func (p *port) reals() int { return p.bytes() / p.dtype.Real().Size() }

// A fused kernel's arguments.
const (
	// tableBuffer holds what an item hands to its right-hand sides.
	tableBuffer = ir.MaxBuffers - 1

	// These have the first item and the first right-hand side of a tile.
	firstItemParam = tile.FreeParam
	firstSideParam = firstItemParam + 1
	firstUserParam = firstSideParam + 1
)

// numbers holds the parameters of a launch.
type numbers = [ir.MaxParams]int64

// param is a number that is given at run time.
type param struct {
	name, site string
	integer    bool
}

func (g *Graph) checkName(name string) {
	g.checkUsable(nil)
	if name == "" {
		failUse("a name cannot be empty")
	}
	if earlier := g.siteOf(name); earlier != "" {
		failUse("the name %q is taken, at %s", name, earlier)
	}
}

// siteOf returns where a name was declared, if it was.
func (g *Graph) siteOf(name string) string {
	if i := slices.IndexFunc(g.ports, func(p *port) bool { return p.name == name }); i >= 0 {
		return g.ports[i].site
	}
	if i := slices.IndexFunc(g.params, func(p param) bool { return p.name == name }); i >= 0 {
		return g.params[i].site
	}
	return ""
}

func (g *Graph) newPort(name string, r role, like *Node) *port {
	g.checkName(name)
	if g.open != g.top && (g.sides == nil || g.open != g.sides.block) {
		failUse("%q is read or written in a branch or a loop: move that outside, and use a variable", name)
	}
	if len(g.ports) == MaxBatches {
		failShape("%q is one batch too many: a kernel has at most %d", name, MaxBatches)
	}
	p := &port{name: name, site: site(), dtype: like.dtype(), rows: like.Rows, cols: like.Cols, role: r, perSide: g.open.perSide}
	if p.buffer = len(g.ports); p.buffer >= tile.MaxOperands {
		p.buffer += tile.FreeBuffer - tile.MaxOperands
	}
	g.ports = append(g.ports, p)
	return p
}

// Input returns the matrix of a batch that belongs to the item, or to the right-hand side.
func (g *Graph) Input(name string, rows, cols int, isComplex bool) *Node {
	n := &Node{kind: inputNode, Rows: rows, Cols: cols, Complex: isComplex, graph: g}
	n.port = g.newPort(name, input, n)
	return g.add(n)
}

func (g *Graph) output(name string, r role, x *Node) *port {
	g.checkUsable([]*Node{x})
	return g.add(&Node{kind: storeNode, args: []*Node{x}, readsOnce: always, port: g.newPort(name, r, x)}).port
}

// Store writes x to a batch.
func (g *Graph) Store(name string, x *Node) { g.output(name, stored, x) }

// Reduce combines x, element by element, over all items and any right-hand sides.
func (g *Graph) Reduce(name string, r Reduction, x *Node) { g.reduce(name, reducedToOne, r, x) }

// ReducePerItem combines x over the right-hand sides of each item.
func (g *Graph) ReducePerItem(name string, r Reduction, x *Node) {
	g.reduce(name, reducedPerItem, r, x)
}

// ReducePerSide combines x over the items, for each number of a right-hand side.
func (g *Graph) ReducePerSide(name string, r Reduction, x *Node) {
	g.reduce(name, reducedPerSide, r, x)
}

func (g *Graph) reduce(name string, to role, r Reduction, x *Node) {
	r.check(x.Check())
	p := g.output(name, to, x)
	if p.reduction = r; to != reducedToOne && !p.perSide {
		failUse("a solution is used outside the function that received it")
	}
}

func (g *Graph) newParam(name string, integer bool) int {
	if g.checkName(name); len(g.params) == MaxParams {
		failShape("%q is one parameter too many: a kernel has at most %d", name, MaxParams)
	}
	g.params = append(g.params, param{name, site(), integer})
	return firstUserParam + len(g.params) - 1
}

// Param returns a real that is given at run time.
func (g *Graph) Param(name string) *Node {
	i := g.newParam(name, false)
	return g.add(scalarOf(func(e *emitter) tile.Scalar { return e.RealParam(i) }))
}

// IntParam returns an integer that is given at run time.
func (g *Graph) IntParam(name string) *Node {
	i := g.newParam(name, true)
	return g.add(&Node{
		long:  func(e *emitter) tile.Long { return e.LongParam(i) },
		known: func(p *numbers) int64 { return p[i] },
	})
}
