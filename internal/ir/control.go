package ir

// Var is a variable: the only way for a value to leave a region or reach a loop's next turn.
// In straight-line code it costs nothing.
type Var struct{ id Value }

// NewVar declares a variable in the current region.
func (b *Builder) NewVar(initial Value) Var {
	x := Var{b.newValue(Info{Type: b.Type(initial), Variable: true})}
	b.Set(x, initial)
	return x
}

// Set assigns v to x.
func (b *Builder) Set(x Var, v Value) {
	if b.held[x.id] != v {
		b.emit(Instr{Op: Move, Dst: x.id, Args: [3]Value{v}})
		b.held[x.id] = v
	}
}

// Get returns what x holds now.
func (b *Builder) Get(x Var) Value {
	v, ok := b.held[x.id]
	if !ok {
		v = b.newValue(Info{Type: b.Type(x.id)})
		b.emit(Instr{Op: Move, Dst: v, Args: [3]Value{x.id}})
		b.held[x.id] = v
	}
	return v
}

// If runs body when cond holds in any lane of the scope.
func (b *Builder) If(s Scope, cond Value, body func()) { b.branch(s, cond, 0, body) }

// IfRarely is If for a condition that seldom holds.
func (b *Builder) IfRarely(s Scope, cond Value, body func()) { b.branch(s, cond, 1, body) }

func (b *Builder) branch(s Scope, cond Value, rare int64, body func()) {
	if on, ok := b.constants[cond]; !ok {
		b.region(Instr{Op: If, Scope: s, Args: [3]Value{cond}, Imm: rare}, body)
	} else if on != 0 {
		body()
	}
}

// For runs body for i = from, from+step, ..., stopping before to. The bounds are uniform integers.
func (b *Builder) For(from, to Value, step int, body func(i Value)) {
	i := b.newValue(Info{Type: b.Type(from), Uniform: true})
	b.region(Instr{Op: For, Dst: i, Args: [3]Value{from, to}, Imm: int64(step)}, func() { body(i) })
}

// While runs body for as long as cond holds in any lane of the scope.
func (b *Builder) While(s Scope, cond func() Value, body func()) { b.WhileUsually(0, s, cond, body) }

// WhileUsually is While for a loop whose number of turns can be foreseen.
func (b *Builder) WhileUsually(turns int, s Scope, cond func() Value, body func()) {
	b.region(Instr{Op: Loop, Imm: int64(turns)}, func() {
		b.emit(Instr{Op: While, Scope: s, Args: [3]Value{cond()}})
		body()
	})
}

func (b *Builder) region(open Instr, body func()) {
	b.emit(open)
	b.held = map[Value]Value{}
	outer := len(b.history)
	body()
	for _, e := range b.history[outer:] {
		delete(b.computed, e)
	}
	b.history = b.history[:outer]
	b.held = map[Value]Value{}
	b.emit(Instr{Op: End})
}
