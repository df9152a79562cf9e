package reorder

import (
	"cmp"
	"slices"
)

// graph joins the unknowns that share an entry, in either direction.
type graph struct {
	neighbours Table
	degree     []int32 // without repeats, or the node itself
	// A node was reached by the latest search if its visit is the count of searches.
	visit    []int32
	searches int32
	queue    []int32
}

func newGraph(n int, entries []Entry) *graph {
	g := &graph{degree: make([]int32, n), visit: make([]int32, n)}
	g.neighbours = newTable(n, 2*len(entries), func(k int) (row, source int32) {
		if e := entries[k/2]; k%2 == 0 {
			return e.Row, e.Col
		}
		return entries[k/2].Col, entries[k/2].Row
	})
	for i := range int32(n) {
		row := g.neighbours.row(i)
		slices.Sort(row)
		for k, j := range row {
			if j != i && (k == 0 || j != row[k-1]) {
				g.degree[i]++
			}
		}
	}
	return g
}

func (g *graph) byDegree(i, j int32) int {
	return cmp.Or(cmp.Compare(g.degree[i], g.degree[j]), cmp.Compare(i, j))
}

// search lists root's component in queue, breadth first, with each node's new neighbours by rising degree.
// It returns the number of levels, and the last.
func (g *graph) search(root int32) (depth int, last []int32) {
	g.searches++
	g.queue, g.visit[root] = append(g.queue[:0], root), g.searches
	for start := 0; start < len(g.queue); start += len(last) {
		depth, last = depth+1, g.queue[start:]
		for _, i := range last {
			known := len(g.queue)
			for _, j := range g.neighbours.row(i) {
				if g.visit[j] != g.searches {
					g.queue, g.visit[j] = append(g.queue, j), g.searches
				}
			}
			slices.SortFunc(g.queue[known:], g.byDegree)
		}
	}
	return depth, last
}

// reverseCuthillMcKee returns the new place of each unknown. Each component is searched from a node that is about
// as far from the others as any, found as George and Liu do.
func reverseCuthillMcKee(n int, entries []Entry) []int32 {
	const mostRestarts = 8
	g, place, next := newGraph(n, entries), make([]int32, n), int32(n)
	for root := range int32(n) {
		if g.visit[root] != 0 {
			continue
		}
		depth, last := g.search(root)
		for range mostRestarts {
			before := depth
			if depth, last = g.search(slices.MinFunc(last, g.byDegree)); depth <= before {
				break
			}
		}
		for _, i := range g.queue {
			next--
			place[i] = next
		}
	}
	return place
}
