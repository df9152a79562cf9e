package cudacpp

import (
	"slices"

	"github.com/manymat/manymat/internal/ir"
)

// specializer writes a program again with all that its Function fixes, and lets the builder fold that.
// Afterwards no address has an Item, and the only positions are Lane and Live.
type specializer struct {
	Function
	b         *ir.Builder
	values    []ir.Value // the new value for each old one
	variables map[ir.Value]ir.Var
}

func specialize(f Function) (*ir.Program, error) {
	p := f.Program
	s := specializer{f, ir.NewBuilder(p.Name, p.Lanes, p.Items), make([]ir.Value, len(p.Values)), map[ir.Value]ir.Var{}}
	s.b.Reserve(ir.Shared, p.SharedBytes)
	s.b.Reserve(ir.Private, p.PrivateBytes)
	s.run(p.Code)
	return s.b.Finish()
}

func (s *specializer) run(code []ir.Instr) {
	for len(code) > 0 {
		length := 1
		if code[0].Op.Opens() {
			length += find(code[1:], ir.End) + 1
			s.region(&code[0], code[1:length-1])
		} else {
			s.instruction(&code[0])
		}
		code = code[length:]
	}
}

// find returns the position of the first End or While that is in none of the code's own regions.
func find(code []ir.Instr, op ir.Op) int {
	depth := 0
	return slices.IndexFunc(code, func(in ir.Instr) bool {
		found := depth == 0 && in.Op == op
		if in.Op.Opens() {
			depth++
		} else if in.Op == ir.End {
			depth--
		}
		return found
	})
}

func (s *specializer) region(open *ir.Instr, body []ir.Instr) {
	a, b := s.values[open.Args[0]], s.values[open.Args[1]]
	switch {
	case open.Op == ir.Loop:
		test := find(body, ir.While)
		s.b.While(body[test].Scope, func() ir.Value {
			s.run(body[:test])
			return s.values[body[test].Args[0]]
		}, func() { s.run(body[test+1:]) })
	case open.Op == ir.For:
		turn := func(i ir.Value) {
			s.values[open.Dst] = i
			s.run(body)
		}
		from, fromKnown := s.b.Constant(a)
		to, toKnown := s.b.Constant(b)
		if !fromKnown || !toKnown || !s.touchesOnlyHeld(body) {
			s.b.For(a, b, int(open.Imm), turn)
			return
		}
		for i := from; (to-i)*open.Imm > 0; i += open.Imm {
			turn(s.b.Int(s.b.Type(a), i))
		}
	case open.Imm != 0:
		s.b.IfRarely(open.Scope, a, func() { s.run(body) })
	default:
		s.b.If(open.Scope, a, func() { s.run(body) })
	}
}

// touchesOnlyHeld reports whether a loop must be written out, since its counter may index an array that is
// in registers. That is no use if the loop also needs memory that cannot be.
func (s *specializer) touchesOnlyHeld(body []ir.Instr) (touches bool) {
	for _, in := range body {
		switch m := in.Mem; {
		case m == nil:
		case m.Space == ir.Global && m.Buffer < len(s.Arrays) && s.Holds(s.Arrays[m.Buffer]):
			touches = true
		case m.Space == ir.Global || s.Program.SharedBytes+s.Program.PrivateBytes > mostHeldScratch:
			return false
		}
	}
	return touches
}

// mostHeldScratch is the most scratch memory that may end up in registers, in bytes.
const mostHeldScratch = 128

func (s *specializer) instruction(in *ir.Instr) {
	switch {
	case in.Mem != nil:
		s.access(in)
	case in.Tile != nil:
		t := ir.Tiles{A: [2]ir.Value(s.all(in.Tile.A[:])), B: s.values[in.Tile.B], C: [4]ir.Value(s.all(in.Tile.C[:]))}
		for i, v := range s.b.TileProduct(t) {
			s.values[in.Tile.D[i]] = v
		}
	case in.Op == ir.Barrier && s.Program.Lanes > 1:
		s.b.Barrier(in.Scope)
	case in.Op == ir.Barrier, in.Op == ir.Await, in.Op == ir.Yield, in.Op == ir.Prefetch:
	case s.Program.Values[in.Dst].Variable:
		if x, ok := s.variables[in.Dst]; ok {
			s.b.Set(x, s.values[in.Args[0]])
		} else {
			s.variables[in.Dst] = s.b.NewVar(s.values[in.Args[0]])
		}
	default:
		s.values[in.Dst] = s.evaluate(in)
	}
}

// all returns the new values for some old ones, less any that are None.
func (s *specializer) all(old []ir.Value) (values []ir.Value) {
	for _, v := range old {
		if v != ir.None {
			values = append(values, s.values[v])
		}
	}
	return values
}

func (s *specializer) evaluate(in *ir.Instr) ir.Value {
	b, t := s.b, s.Program.Values[in.Dst].Type
	if x, known := b.Constant(s.values[in.Args[0]]); known { // what the builder does not fold
		switch {
		case in.Op == ir.Shr && x >= 0:
			return b.Int(t, x>>in.Imm)
		case in.Op == ir.Bitcast && t == ir.F32:
			return b.Int(t, int64(uint32(x)))
		case in.Op == ir.Bitcast:
			return b.Int(t, x)
		}
	}
	switch in.Op {
	case ir.Const:
		return b.Int(t, in.Imm) // which takes the bits of any type
	case ir.Param:
		return b.Int(t, s.Params[in.Imm])
	case ir.First:
		return b.Int(t, 0)
	case ir.Lane, ir.Live, ir.OwnItem:
		return b.Cast(t, s.position(in.Op))
	case ir.Move:
		return b.Get(s.variables[in.Args[0]])
	case ir.Bitcast, ir.Convert:
		return b.Cast(t, s.values[in.Args[0]])
	case ir.Shl, ir.Shr, ir.Shuffle, ir.ShuffleXor, ir.Div, ir.Sqrt:
		return b.DoImm(in.Op, int(in.Imm), s.all(in.Args[:])...)
	}
	return b.Do(in.Op, s.all(in.Args[:])...)
}

// position returns Lane, Live or OwnItem as an I32.
func (s *specializer) position(op ir.Op) ir.Value {
	b, p := s.b, s.Program
	switch {
	case op == ir.Lane && p.Lanes == 1, op == ir.OwnItem && p.Items == 1:
		return b.Int(ir.I32, 0)
	case op == ir.Live && p.Items == 1:
		return b.Int(ir.I32, 1)
	case op == ir.OwnItem:
		item := b.Do(ir.Div, s.position(ir.Lane), b.Int(ir.I32, int64(p.Lanes/p.Items)))
		return b.Do(ir.Min, item, b.Do(ir.Sub, s.position(ir.Live), b.Int(ir.I32, 1)))
	}
	return b.Position(op, ir.I32)
}

func (s *specializer) access(in *ir.Instr) {
	b, m := s.b, *in.Mem
	item := s.values[m.Item]
	m.Item, m.Index, m.Offset, m.Mask = ir.None, s.values[m.Index], s.values[m.Offset], s.values[m.Mask]
	if item != ir.None && m.Buffer != s.Result {
		length := s.Program.WorkBytes / m.Elem.Size()
		if m.Buffer != s.Work {
			length = s.Arrays[m.Buffer].Length
		}
		start := b.Do(ir.Mul, b.Cast(ir.I32, item), b.Int(ir.I32, int64(length)))
		if m.Index != ir.None {
			start = b.Do(ir.Add, b.Cast(b.Type(m.Index), start), m.Index)
		}
		m.Index = start
	}
	t := s.Program.Values[m.Values[0]].Type
	switch on, known := b.Constant(m.Mask); {
	case in.Op == ir.Store:
		b.Store(m, s.all(m.Values)...)
	case in.Op == ir.AtomicAdd:
		s.values[in.Dst] = b.AtomicAdd(m, s.values[m.Values[0]])
	case known && on == 0: // the address may be out of bounds, which a compiler would complain of
		for _, v := range m.Values {
			s.values[v] = b.Int(t, 0)
		}
	default:
		for i, v := range b.Load(m, t, len(m.Values)) {
			s.values[m.Values[i]] = v
		}
	}
}
