package fuse

import (
	"math"
	"math/bits"
	"slices"

	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/tile"
)

// variant is all that a program depends on, besides the graph and the device.
type variant struct {
	perSide      bool
	reproducible bool
	// inPlace says that an output is the memory of an input.
	inPlace bool
	// longRows says that a GPU has tile.LongRow or more right-hand sides for each item.
	longRows bool
	buffers  [ir.MaxBuffers]access
}

// access is what a program knows about a batch.
type access struct {
	tile.Storage
	broadcast bool
}

// layout says where the values of one stage live, and how its lanes work. There are three ways:
//
//   - An operation that only reads inputs and writes outputs has its usual plan.
//   - Small values lie in the registers of one lane.
//   - Otherwise they lie in memory that all lanes of the item reach. There are as many of those as the most
//     demanding operation has, and the others' plans are widened to that.
type layout struct {
	variant
	graph  *Graph
	target tile.Target
	nodes  []*Node // those that are needed
	users  map[*Node][]*Node
	// direct holds the calls that write their results straight to the outputs.
	direct map[*Node]bool

	config tile.Config
	bare   bool
}

// The most that one lane takes on: the 32-bit words of a value, and the flops of formulas, which are written out.
const (
	registerWords = 72
	registerFlops = 40000
)

func newLayout(g *Graph, v variant, t tile.Target) *layout {
	l := &layout{variant: v, graph: g, target: t, users: map[*Node][]*Node{}, direct: map[*Node]bool{}}
	for _, n := range slices.Backward(g.nodes) {
		if own := l.owns(n); own && n.isStatement() || len(l.users[n]) > 0 && (own || n.kind <= constantNode) {
			l.nodes = append(l.nodes, n)
			for _, x := range n.args {
				l.users[x] = append(l.users[x], n)
			}
		}
	}
	slices.Reverse(l.nodes)
	for _, n := range l.calls() {
		l.direct[n] = l.canWriteOutputs(n)
	}
	l.config = tile.Config{Name: "fused", DType: g.real, Target: t}
	l.choose()
	return l
}

// owns reports whether the node belongs to this stage.
func (l *layout) owns(n *Node) bool { return n.block.perSide == l.perSide }

func (l *layout) calls() []*Node {
	return slices.DeleteFunc(slices.Clone(l.nodes), func(n *Node) bool { return n.kind != callNode })
}

func (l *layout) canWriteOutputs(n *Node) bool {
	c := n.call
	if l.inPlace || n.block != l.graph.top {
		return false
	}
	for t, x := range c.results {
		users := l.users[x]
		if len(users) != 1 || users[0].kind != storeNode || users[0].port != nil && users[0].port.isReduced() || c.needsArray(len(n.args)+t) {
			return false
		}
	}
	return true
}

// isOwnInput reports whether the node is an input that has a matrix for each item of the launch.
func (l *layout) isOwnInput(n *Node) bool {
	return n.kind == inputNode && !l.perSide && !l.buffers[n.port.buffer].broadcast
}

// isHeld reports whether a matrix gets an array of its own. Others are read, or computed, where they are used.
func (l *layout) isHeld(n *Node) bool {
	users := l.users[n]
	switch {
	case n.kind == filledNode:
		return true
	case n.size() == 1:
		return false
	case n.kind == formulaNode:
		return len(users) > 1 || users[0].block != n.block || users[0].readsOnce == nil || !users[0].readsOnce(n)
	case n.kind == resultNode:
		return !l.direct[n.args[0]]
	case l.isOwnInput(n):
		return slices.ContainsFunc(users, func(u *Node) bool { return u.kind != callNode && (u.kind != partNode || l.inPlace) })
	}
	return n.kind == variableNode
}

// isBare reports whether the kernel needs no array, beside its only call.
func (l *layout) isBare(calls []*Node) bool {
	if len(calls) != 1 || !l.direct[calls[0]] {
		return false
	}
	for i, x := range calls[0].args {
		if x.kind != inputNode || calls[0].call.needsArray(i) || calls[0].call.op.IsProduct() && !l.isOwnInput(x) {
			return false
		}
	}
	return !slices.ContainsFunc(l.nodes, func(n *Node) bool {
		return l.isHeld(n) || n.size() > 1 && n.kind != inputNode && n.kind != resultNode
	})
}

func (l *layout) choose() {
	calls := l.calls()
	if l.bare = l.isBare(calls); l.bare {
		part := calls[0].call.part(l.reproducible)
		c := part.Call(part.Plan(l.target))
		l.config.DType, l.config.N, l.config.Plan = c.DType, c.N, c.Plan
		return
	}

	words, flops := l.demands()
	l.config.N = int(math.Sqrt(float64(words * 4 / l.graph.real.Size())))
	fits, pair, lanes := words <= registerWords && flops <= registerFlops, words <= registerWords/2, 2
	for _, n := range calls {
		if n.call.substitute == nil {
			part := n.call.part(l.reproducible)
			_, plan, ok := part.InRegisters(l.target)
			usual := part.Plan(l.target)
			fits, pair, lanes = fits && ok, pair && plan.Pair, max(lanes, usual.Rows*usual.Cols)
		}
	}
	switch {
	case fits:
		l.config.Plan = tile.Plan{Rows: 1, Cols: 1, Stage: l.target.IsGPU(), Pair: pair && !l.target.IsGPU()}
	case !l.target.IsGPU():
		l.config.Plan = tile.Plan{Rows: 1, Cols: 1, Memory: true, Strip: 4}
	default:
		// Shared memory limits the items that run at once, so a larger one needs more lanes to fill a GPU.
		// Those of several subgroups wait longer for each other, which only the largest repay.
		const wordsPerLane, mostLanes, fileWords = 32, 128, 1 << 16
		wanted := 1 << bits.Len(uint((words-1)/wordsPerLane))
		if wanted <= mostLanes {
			wanted = min(wanted, ir.SubgroupSize)
		}
		lanes = max(lanes, min(wanted, mostLanes))
		l.config.Plan = op.Widen(tile.Plan{Rows: 1, Cols: 1, Memory: true, Strip: 4, Resident: MaxNodes}, lanes, lanes)
		if lanes > mostLanes {
			l.config.Plan.Registers = fileWords / lanes
		}
	}
}

// demands returns the 32-bit words of the largest matrix that the lanes go through, and the flops of all formulas.
func (l *layout) demands() (words, flops int) {
	words = 1
	for _, n := range l.nodes {
		var matrices []*Node
		switch {
		case n.kind == callNode && n.call.substitute != nil:
			matrices = n.call.results
		case n.kind == callNode:
			matrices = slices.Concat(n.args, n.call.results)
		case n.kind == storeNode:
			matrices = n.args
		case n.kind == formulaNode || l.isHeld(n):
			matrices, flops = []*Node{n}, flops+n.size()*n.work
		case n.kind == partNode && len(n.args) > 1 && l.isHeld(n.args[0]):
			flops += n.args[0].size()
		}
		for _, x := range matrices {
			words = max(words, x.size()*x.dtype().Size()/4)
		}
	}
	return words, flops
}

// planOf returns the operation of a call and its plan.
func (l *layout) planOf(n *Node) (op.Part, tile.Plan) {
	part, outer := n.call.part(l.reproducible), l.config.Plan
	lanes := outer.Rows * outer.Cols
	switch {
	case l.bare:
		return part, outer
	case !outer.Memory:
		part, plan, _ := part.InRegisters(l.target)
		return part, plan
	case n.call.substitute == nil:
		own := !slices.ContainsFunc(n.args, func(x *Node) bool { return !l.isOwnInput(x) || l.isHeld(x) })
		return part, part.Spread(l.target, lanes, own)
	case l.target.IsGPU():
		return part, op.Widen(tile.Plan{Rows: 1, Cols: 1}, lanes, lanes)
	}
	return part, tile.Plan{Rows: 1, Cols: 1, Panel: 8, Strip: 2}
}
