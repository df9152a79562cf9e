package cudacpp

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/manymat/manymat/internal/ir"
)

// statement writes instruction i, unless its result is inline.
func (g *generator) statement(i int) error {
	in := &g.code[i]
	switch dst := &g.values[in.Dst]; {
	case in.Op == ir.AtomicAdd:
		return fmt.Errorf("the operation %v has no C++", in.Op)
	case in.Op == ir.Load:
		g.load(in.Mem)
	case in.Op == ir.Store:
		g.store(in.Mem)
	case in.Tile != nil:
		g.tileProduct(in.Tile)
	case in.Op.HasEffect():
		g.control(in)
	case dst.Variable:
		g.assign(dst, in)
	default:
		text, err := g.expression(in)
		if err != nil {
			return err
		}
		if dst.inline {
			dst.text, dst.compound = text, operators[in.Op] != "" && dst.Type != ir.Mask
		} else {
			g.define(in.Dst, text)
		}
	}
	return nil
}

// name returns a new name.
func (g *generator) name(letter string) string {
	g.named++
	return letter + strconv.Itoa(g.named)
}

// define gives a value a name whose letter tells its kind.
func (g *generator) define(v ir.Value, text string) {
	x := &g.values[v]
	x.text = g.name([...]string{ir.F32: "x", ir.F64: "x", ir.I32: "i", ir.I64: "i", ir.Mask: "is"}[x.Type])
	g.line("const %s %s = %s;", TypeName(x.Type), x.text, text)
}

func (g *generator) assign(x *value, in *ir.Instr) {
	declaration := ""
	if x.def == in {
		x.text, declaration = g.name("v"), TypeName(x.Type)+" "
		if x.hoisted {
			g.hoisted, declaration = append(g.hoisted, declaration+x.text+" = "+literal(x.Type, 0)+";"), ""
		}
	}
	if source := g.text(in.Args[0]); source != x.text {
		g.line("%s%s = %s;", declaration, x.text, source)
	}
}

func (g *generator) control(in *ir.Instr) {
	switch in.Op {
	case ir.Barrier:
		g.line("%s", g.barrier(in.Scope))
	case ir.If:
		g.line("if (%s) {%s", g.vote(in), [...]string{"", "  // rarely"}[in.Imm])
	case ir.For:
		i, less := &g.values[in.Dst], "<"
		if i.text = g.name("k"); in.Imm < 0 {
			less = ">"
		}
		g.line("%s", keepLoop)
		g.line("for (%s %s = %s; %[2]s %[4]s %s; %[2]s += %[6]d) {", TypeName(i.Type), i.text, g.text(in.Args[0]), less, g.term(in.Args[1]), in.Imm)
	case ir.Loop:
		g.line("%s", keepLoop)
		g.line("while (true) {")
	case ir.While:
		g.line("if (!%s) break;", g.vote(in))
	case ir.End:
		g.depth--
		g.line("}")
	}
	if in.Op.Opens() {
		g.depth++
	}
}

// keepLoop is the macro that forbids unrolling: the plan has chosen what to unroll.
const keepLoop = "MANYMAT_LOOP"

func (g *generator) isWarp(s ir.Scope) bool {
	return s == ir.Subgroup || g.Program.Lanes == ir.SubgroupSize
}

func (g *generator) barrier(s ir.Scope) string {
	if g.isWarp(s) {
		return "__syncwarp();"
	}
	return "__syncthreads();"
}

// vote returns the condition of an If or a While.
func (g *generator) vote(in *ir.Instr) string {
	switch cond := in.Args[0]; {
	case g.alone() || in.Scope == ir.PerLane || g.values[cond].Uniform:
		return g.term(cond)
	case g.isWarp(in.Scope):
		return call("__any_sync", wholeWarp, g.text(cond))
	default:
		return call("__syncthreads_or", g.text(cond))
	}
}

func (g *generator) tileProduct(t *ir.Tiles) {
	sums := g.name("tile")
	g.line("double %s[4] = {%s};", sums, strings.Join(g.texts(t.C[:]...), ", "))
	g.line("%s;", call("add_tile_product", append([]string{sums}, g.texts(t.A[0], t.A[1], t.B)...)...))
	for i, v := range t.D {
		g.values[v].text = fmt.Sprintf("%s[%d]", sums, i)
	}
}
