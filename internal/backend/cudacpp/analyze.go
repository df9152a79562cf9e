package cudacpp

import (
	"slices"

	"github.com/manymat/manymat/internal/ir"
)

// value is what is known of a value or a variable. Its purpose is text that a person can read: few
// statements, each with a short expression.
type value struct {
	ir.Info
	def *ir.Instr // the first instruction that writes it
	// text is its name, or an expression. Outside a call, one that is compound needs parentheses.
	text     string
	compound bool

	// inline says that it has no statement: it is a constant, is part of the expression that uses it,
	// or was read from a variable that keeps it for long enough.
	inline bool
	// hoisted says that a variable is used outside the region of its first assignment.
	hoisted bool

	uses int
	// from is where it is first written. By until, all statements that mention it have run for the last time.
	from, until int
}

// mostOperations is the size of the longest expression.
const mostOperations = 4

// analyze decides which values need statements.
func analyze(p *ir.Program) []value {
	values := make([]value, len(p.Values))
	for i := range p.Code {
		in := &p.Code[i]
		in.EachUse(func(v ir.Value) { values[v].uses++ })
		in.EachDef(func(v ir.Value) {
			if values[v].def == nil {
				values[v] = value{Info: p.Values[v], def: in, from: i}
			}
		})
	}
	regions := regionsOf(p.Code)
	chooseExpressions(p.Code, values, regions)
	findLastUses(p.Code, values, regions)

	nextAssignment := make([]int, len(values))
	for i, in := range slices.Backward(p.Code) {
		if in.Op != ir.Move {
			continue
		}
		if dst := &values[in.Dst]; dst.Variable {
			nextAssignment[in.Dst] = i
			dst.until = max(dst.until, i)
			dst.hoisted = dst.until > regions[dst.from].end
		} else {
			next := nextAssignment[in.Args[0]]
			dst.inline = next == 0 || next >= dst.until
		}
	}
	return values
}

// region is the extent of an If, a For, a Loop or the whole program.
type region struct {
	start, end int
	repeats    bool
	outer      *region
}

// regionsOf returns the region that each instruction is directly in.
func regionsOf(code []ir.Instr) []*region {
	regions, current := make([]*region, len(code)), &region{start: -1, end: len(code)}
	for i, in := range code {
		if regions[i] = current; in.Op.Opens() {
			current = &region{start: i, repeats: in.Op != ir.If, outer: current}
		} else if in.Op == ir.End {
			current.end, current = i, current.outer
		}
	}
	return regions
}

// chooseExpressions inlines the results of arithmetic that are used once, in their own region.
func chooseExpressions(code []ir.Instr, values []value, regions []*region) {
	sizes := make([]int, len(values))
	for i, in := range code {
		if in.Op == ir.Const || in.Op == ir.Live {
			values[in.Dst].inline = true
		}
		if in.Op == ir.For || in.Mem != nil && in.Op != ir.Store || in.Tile != nil { // these repeat their operands
			continue
		}
		size := 1
		in.EachUse(func(v ir.Value) {
			x := &values[v]
			arithmetic := x.def.Op >= ir.Add && x.def.Op <= ir.Convert
			if arithmetic && x.uses == 1 && regions[x.from] == regions[i] && size+sizes[v] <= mostOperations {
				x.inline = true
				size += sizes[v]
			}
		})
		sizes[in.Dst] = size
	}
}

// findLastUses sets until. A use inside a loop lasts to the loop's end, unless the value is made there too.
func findLastUses(code []ir.Instr, values []value, regions []*region) {
	for i, in := range slices.Backward(code) {
		at := i
		if dst := values[in.Dst]; dst.inline {
			at = dst.until
		} else if in.Op == ir.For { // its bound is read in every turn
			at = regions[i+1].end
		}
		in.EachUse(func(v ir.Value) {
			x := &values[v]
			x.until = max(x.until, at)
			for r := regions[i]; r.start > x.from; r = r.outer {
				if r.repeats {
					x.until = max(x.until, r.end)
				}
			}
		})
	}
}
