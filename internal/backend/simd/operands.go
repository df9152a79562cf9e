package simd

// instruction brings the operands of in to where its form wants them, and encodes it.
func (a *allocator) instruction(in *inst) {
	for _, v := range in.reads() {
		if v > frame && a.where[v] != NoRegister {
			a.pinned |= a.where[v].Set()
			a.next[a.where[v]] = a.nextRead(v)
		}
	}
	var at Place
	if in.at != (address{}) {
		at = Place{Kind: InMemory, Base: a.fetch(in.at.base), Index: a.fetch(in.at.index), Shift: in.at.shift, Disp: in.at.disp}
	}
	switch {
	case in.op == move:
		a.define(in, a.claim(in, in.src[0], at))
	case a.forms[in.op].is(OverZ | OverAny):
		a.ternary(in, at)
	default:
		a.ordinary(in, at)
	}
}

func (a *allocator) ordinary(in *inst, at Place) {
	tied := a.forms[in.op].is(OverX)
	x, y := in.src[0], in.src[1]
	if in.op.commutes() && y != memory {
		if tied && a.expendable(in, y) && !a.expendable(in, x) || !tied && !a.resident(x) && a.resident(y) {
			x, y = y, x
		}
	}

	out := Instruction{Op: in.op, Dst: NoRegister, Z: a.fetch(in.src[2]), Imm: in.imm}
	if !tied {
		out.X = a.fetch(x)
	}
	out.Y = a.operand(in, y, at)
	if tied {
		out.Dst = a.claim(in, x, at)
		out.X = out.Dst
	} else if a.releaseDead(in); in.dst != none {
		a.pinned = 0 // even a source may give up its register
		out.Dst = a.take(in.dst)
	}
	a.encode(a.out, out)
	if in.dst != none {
		a.define(in, out.Dst)
	}
}

// ternary encodes an instruction that overwrites one of its three sources: the least missed, if there is a choice.
func (a *allocator) ternary(in *inst, at Place) {
	const last = 2
	form := a.forms[in.op]
	victim, best := last, -1
	for i, v := range in.src {
		score := 0
		switch {
		case i != last && form.is(OverZ):
			continue
		case a.expendable(in, v):
			score = 2 + int(bit(v == in.dst))
		case !a.resident(v) && !a.worthFetching(in, v):
			score = 1
		}
		if score >= best {
			victim, best = i, score
		}
	}

	// Of the other two, i must be in a register and j may be in memory.
	i, j := (victim+1)%3, (victim+2)%3
	if x, y := in.src[i], in.src[j]; form.is(FromMemory) && (x == memory || y != memory && !a.resident(x) && (a.resident(y) || in.kills(x))) {
		i, j = j, i
	}
	out := Instruction{Op: in.op, X: a.fetch(in.src[i]), Z: NoRegister, Imm: LastInX}
	out.Y = a.operand(in, in.src[j], at)
	if best == 0 {
		a.fetch(in.src[victim])
	}
	out.Dst = a.claim(in, in.src[victim], at)

	if victim == last {
		out.Imm = LastInDst
	} else if j == last {
		out.Imm = LastInY
	}
	a.encode(a.out, out)
	a.define(in, out.Dst)
}

func (a *allocator) resident(v vreg) bool { return v >= frame && a.where[v] != NoRegister }

// expendable reports whether in may overwrite the register of its source v.
func (a *allocator) expendable(in *inst, v vreg) bool { return a.resident(v) && in.kills(v) }

// fetch brings v to a register, and keeps it there for the current instruction.
func (a *allocator) fetch(v vreg) Register {
	if v == none {
		return NoRegister
	}
	if a.where[v] == NoRegister {
		r := a.take(v)
		a.copy(r, a.home(v))
		a.bind(v, r)
	}
	a.pinned |= a.where[v].Set()
	return a.where[v]
}

// operand returns the place of Y, which may stay in memory if the form allows.
func (a *allocator) operand(in *inst, v vreg, at Place) Place {
	switch {
	case v == memory:
		return at
	case v == none || !a.forms[in.op].is(FromMemory) || a.resident(v) || a.worthFetching(in, v):
		return Direct(a.fetch(v))
	}
	return a.home(v)
}

// worthFetching reports whether v will be read again before it would be evicted.
func (a *allocator) worthFetching(in *inst, v vreg) bool {
	if v == memory || in.kills(v) {
		return false
	}
	next := a.nextRead(v)
	if next > a.horizon() {
		return false
	}
	if a.usable[a.virtuals[v].class]&^a.used&^a.pinned != 0 {
		return true
	}
	return next < a.next[a.victim(a.virtuals[v].class)]
}

// claim returns a register with the value of v in it that in may overwrite.
func (a *allocator) claim(in *inst, v vreg, at Place) Register {
	if a.expendable(in, v) {
		return a.where[v]
	}
	r := a.take(in.dst)
	switch {
	case v == memory:
		a.copy(r, at)
	case a.resident(v):
		a.copy(r, Direct(a.where[v]))
	default:
		a.copy(r, a.home(v))
	}
	return r
}
