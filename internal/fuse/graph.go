// Package fuse makes one kernel of all that is done to an item, and runs it.
//
// A user's function runs once and records a Graph, which is where mistakes are found. For each device and
// layout, a layout (layout.go) then decides where every value lives, and an emitter (emit.go) writes the kernel
// on package tile. Dense operations are the library's own kernels, run on those values (operation.go).
// A run (run.go) goes through the items in tiles, and folds what is to be reduced with small kernels of its
// own (fold.go).
package fuse

import (
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/tile"
)

// The limits of a kernel.
const (
	// MaxElements is for one value, and MaxTotal for all but views together.
	MaxElements = op.MaxOrder * op.MaxSide
	MaxTotal    = 1 << 21
	MaxNodes    = 20000
	MaxBatches  = 12
	MaxParams   = 16
)

// Graph is a kernel being recorded.
type Graph struct {
	real     array.DType
	nodes    []*Node // in the order of their making, so each follows its arguments
	top      *block
	open     *block // the innermost; nil once the graph is complete
	elements int

	ports  []*port
	params []param
	parts  []*op.Operation
	sides  *sides
	// index, unless nil, replaces the item's own number.
	index *Node
}

// block is a sequence of nodes that run together. A node can be used only while its block is open.
type block struct {
	parent *block
	nodes  []*Node
	closed bool
	// perSide says that the block runs for each right-hand side of an item.
	perSide bool
	// turns estimates how often it runs each time that its parent does. Nil is once.
	turns func(*numbers) float64
}

// Node is a matrix, an integer, or a statement.
type Node struct {
	Rows, Cols int
	Complex    bool

	graph *Graph
	block *block
	kind  kind
	args  []*Node
	// work estimates the flops for each element, or for the whole of a statement.
	work int
	// readsOnce, unless nil, reports whether the node reads no element of an argument twice.
	readsOnce func(arg *Node) bool

	at    func(e *emitter, i, j tile.Index) tile.Scalar
	fill  func(e *emitter, set func(i, j tile.Index, x tile.Scalar))
	long  func(e *emitter) tile.Long
	do    func(e *emitter)
	known func(*numbers) int64 // of an integer that is the same for all items
	port  *port
	call  *call
	// offset is where a store to the table starts, in reals.
	offset int
}

type kind uint8

const (
	integerNode  kind = iota // has long
	constantNode             // has at, which is cheap, and no argument but integers
	viewNode                 // has at, which picks an element of its first argument
	partNode                 // a view of less than all
	formulaNode              // has at
	filledNode               // has fill
	inputNode                // has port
	resultNode               // is written by its argument
	// The others are statements, which run whether or not they are used.
	variableNode // has do
	actionNode   // has do
	callNode     // has call
	storeNode    // has port
)

func (n *Node) isStatement() bool { return n.kind >= variableNode }

func (n *Node) size() int { return n.Rows * n.Cols }

func (n *Node) shape() string { return fmt.Sprintf("%d×%d", n.Rows, n.Cols) }

func (n *Node) dtype() array.DType {
	if n.Complex {
		return n.graph.real.Complex()
	}
	return n.graph.real
}

func always(*Node) bool { return true }

// mistake is an error in a kernel. It travels to Record as a panic, as no function that records returns one.
type mistake struct {
	error
	site string
}

func fail(kind error, format string, args ...any) {
	panic(mistake{engine.Errorf(kind, format, args...), site()})
}

// catch calls record, and returns the mistake that ends it, if one does.
func catch(record func()) (caught *mistake) {
	defer func() {
		if cause := recover(); cause != nil {
			m, ok := cause.(mistake)
			if !ok {
				panic(cause)
			}
			caught = &m
		}
	}()
	record()
	return nil
}

// Check calls record, and returns its first mistake. That names no place in Go's source.
func Check(record func()) error {
	if m := catch(record); m != nil {
		return m.error
	}
	return nil
}

func failShape(format string, args ...any)  { fail(engine.ErrShape, format, args...) }
func failType(format string, args ...any)   { fail(engine.ErrType, format, args...) }
func failOption(format string, args ...any) { fail(engine.ErrOption, format, args...) }
func failUse(format string, args ...any)    { fail(nil, format, args...) }

// site returns the file and the line from which the user's code has called.
func site() string {
	const module = "github.com/manymat/manymat/"
	var callers [32]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(2, callers[:])])
	for {
		f, more := frames.Next()
		ours := strings.HasPrefix(f.Function, module+"kernel.") || strings.HasPrefix(f.Function, module+"internal/fuse.")
		if !more || !ours || strings.HasSuffix(f.File, "_test.go") {
			return fmt.Sprintf("%s:%d", filepath.Base(f.File), f.Line)
		}
	}
}

// Record calls write, and returns the kernel that it describes or its first mistake. Real is F32 or F64.
func Record(real array.DType, write func(*Graph)) (*Kernel, error) {
	return record(real, func(g *Graph) {
		write(g)
		if !slices.ContainsFunc(g.ports, func(p *port) bool { return p.role != input }) {
			failUse("the kernel has no result: it needs a Store or a Reduce")
		}
	})
}

func record(real array.DType, write func(*Graph)) (*Kernel, error) {
	g := &Graph{real: real, top: &block{}}
	g.open = g.top
	defer func() { g.open = nil }()
	if m := catch(func() { write(g) }); m != nil {
		return nil, fmt.Errorf("%s: %w", m.site, m.error)
	}
	return newKernel(g), nil
}

// Real returns the precision of the kernel.
func (g *Graph) Real() array.DType { return g.real }

// Check ends the recording if the node is missing, and otherwise returns it.
func (n *Node) Check() *Node {
	if n == nil {
		failUse("a value was never initialised")
	}
	return n
}

// graphOf returns the graph of one or more nodes, which must be usable.
func graphOf(nodes ...*Node) *Graph {
	if len(nodes) == 0 {
		failShape("at least one value is needed")
	}
	g := nodes[0].Check().graph
	g.checkUsable(nodes)
	return g
}

func (g *Graph) checkUsable(nodes []*Node) {
	if g == nil || g.open == nil {
		failUse("a kernel's builder and its values can be used only within its function")
	}
	for _, n := range nodes {
		if n.Check().graph != g {
			failUse("a value belongs to another kernel")
		}
		if n.block.closed {
			failUse("a value is used outside the branch, loop or function that made it: pass it out in a variable")
		}
	}
}

// add checks a node and appends it to the open block.
func (g *Graph) add(n *Node) *Node {
	g.checkUsable(n.args)
	if n.kind != integerNode && n.kind < actionNode {
		checkShape(n.Rows, n.Cols)
	}
	if n.kind >= formulaNode {
		g.elements += n.size()
	}
	if g.elements > MaxTotal {
		failShape("the kernel's values now have %d elements together, and the most is %d", g.elements, MaxTotal)
	}
	if len(g.nodes) == MaxNodes {
		failShape("the kernel has more than %d steps: use For in place of a long loop of Go", MaxNodes)
	}
	n.graph, n.block = g, g.open
	g.nodes, g.open.nodes = append(g.nodes, n), append(g.open.nodes, n)
	return n
}

func checkShape(rows, cols int) {
	if rows < 1 || cols < 1 {
		failShape("a value needs at least one row and one column, not %d×%d", rows, cols)
	}
	if rows > MaxElements/cols {
		failShape("a value of %d×%d is too large: the most is %d elements", rows, cols, MaxElements)
	}
}

// within records body in a new block.
func (g *Graph) within(b *block, body func()) *block {
	g.checkUsable(nil)
	b.parent, b.perSide = g.open, b.perSide || g.open.perSide
	g.open = b
	body()
	g.open, b.closed = b.parent, true
	return b
}

// part returns the number by which a failure names an operation.
func (g *Graph) part(o *op.Operation) int {
	if !slices.Contains(g.parts, o) {
		g.parts = append(g.parts, o)
	}
	return slices.Index(g.parts, o)
}
