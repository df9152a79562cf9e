package ptx

import "github.com/manymat/manymat/internal/ir"

// region is an open If, For or Loop.
type region struct {
	open       *ir.Instr
	start, end string // labels
	bases      int    // the length of the generator's history outside it
}

func (g *generator) control(in *ir.Instr) {
	switch in.Op {
	case ir.Barrier:
		g.barrier(in.Scope)
	case ir.Await:
		g.await(in.Imm)
	case ir.If, ir.For, ir.Loop:
		g.open(in)
	case ir.While:
		stay, branch := g.vote(in)
		g.emit("@!"+stay+" "+branch, g.regions[len(g.regions)-1].end)
	case ir.End:
		g.close()
	}
}

func (g *generator) open(in *ir.Instr) {
	label := "$" + in.Op.String() + decimal(g.labels)
	g.labels++
	r := region{open: in, start: label, end: label + "_end", bases: len(g.history)}
	switch in.Op {
	case ir.If:
		// Rarity goes unsaid: before PTX 9.0 there is no hint, and the driver orders blocks as it likes.
		taken, branch := g.vote(in)
		g.emit("@!"+taken+" "+branch, r.end)
	case ir.For:
		g.emit(mnemonics[ir.Move][g.typeOf(in.Dst)], g.name(in.Dst), g.name(in.Args[0]))
		g.emit("@!"+g.inRange(in)+" bra.uni", r.end)
		fallthrough
	case ir.Loop:
		g.label(r.start)
		g.emit(`.pragma "nounroll"`) // the plan has chosen what to unroll
	}
	g.regions = append(g.regions, r)
}

func (g *generator) close() {
	r := g.regions[len(g.regions)-1]
	g.regions = g.regions[:len(g.regions)-1]
	switch in := r.open; in.Op {
	case ir.For:
		t, counter := g.typeOf(in.Dst), g.name(in.Dst)
		g.emit(mnemonics[ir.Add][t], counter, counter, literal(t, in.Imm))
		g.emit("@"+g.inRange(in)+" bra.uni", r.start)
	case ir.Loop:
		g.emit("bra.uni", r.start)
	}
	g.label(r.end)
	for _, b := range g.history[r.bases:] {
		delete(g.bases, b)
	}
	g.history = g.history[:r.bases]
}

// inRange returns a predicate that says whether a For runs with its counter.
func (g *generator) inRange(loop *ir.Instr) string {
	less, more := g.name(loop.Dst), g.name(loop.Args[1])
	if loop.Imm < 0 {
		less, more = more, less
	}
	return g.compute(ir.Mask, mnemonics[ir.Lt][g.typeOf(loop.Dst)], less, more)
}

func (g *generator) label(name string) { g.out.WriteString(name + ":\n") }
