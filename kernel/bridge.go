package kernel

import "github.com/manymat/manymat/internal/fuse"

func init() {
	fuse.Describe = func(g *fuse.Graph, function any) map[string]*fuse.Node {
		named := map[string]*fuse.Node{}
		for name, x := range function.(func(*Builder) map[string]Value)(&Builder{g}) {
			named[name] = x.n.Check()
		}
		return named
	}
}
