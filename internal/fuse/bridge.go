package fuse

// Describe is set by package kernel, whose fields are private. It runs a user's
// func(*kernel.Builder) map[string]kernel.Value on a graph, and returns the nodes of the values.
var Describe func(g *Graph, function any) map[string]*Node

// Pure calls record, which may declare no batch and no parameter, and solve for no generated right-hand sides.
func (g *Graph) Pure(record func()) {
	ports, params := len(g.ports), len(g.params)
	if record(); len(g.ports) > ports || len(g.params) > params || g.sides != nil {
		failUse("a generator cannot use batches, parameters or SolveEach")
	}
}
