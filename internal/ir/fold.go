package ir

// fold returns a simpler value equal to e, or None. It leaves floating-point arithmetic alone.
func (b *Builder) fold(e expr) Value {
	x, xKnown := b.constants[e.args[0]]
	y, yKnown := b.constants[e.args[1]]
	switch {
	case e.op == Select && xKnown:
		return e.args[2-x]
	case e.op == Select && e.args[1] == e.args[2]:
		return e.args[1]
	case e.op.CrossesLanes() && (b.Uniform(e.args[0]) || e.op == Shuffle && e.imm == 1),
		e.op == Greatest && b.Uniform(e.args[0]):
		return e.args[0]
	case e.op == Select || e.op == Bitcast || e.args[0] == None || b.Type(e.args[0]).IsFloat():
		return None
	case xKnown && (yKnown || e.args[1] == None):
		return b.evaluate(e, x, y)
	case yKnown:
		return b.identity(e, e.args[0], y)
	case xKnown && e.op != Sub && e.op != Div:
		return b.identity(e, e.args[1], x)
	case (e.op == Shl || e.op == Shr) && e.imm == 0:
		return e.args[0]
	}
	return None
}

// identity simplifies an operation on v and the constant c where c is neutral or decides the result.
func (b *Builder) identity(e expr, v Value, c int64) Value {
	ones := int64(-1)
	if e.typ == Mask {
		ones = 1
	}
	switch {
	case c == 0 && (e.op == Add || e.op == Sub || e.op == Or || e.op == Xor),
		c == 1 && (e.op == Mul || e.op == Div),
		c == ones && e.op == And:
		return v
	case c == 0 && (e.op == Mul || e.op == And), c == ones && e.op == Or:
		return b.pure(Const, e.typ, c)
	}
	return None
}

// evaluate computes an operation on integer or mask constants.
func (b *Builder) evaluate(e expr, x, y int64) Value {
	switch e.op {
	case Add:
		x += y
	case Sub:
		x -= y
	case Mul:
		x *= y
	case Div:
		if y <= 0 {
			return None // Verify rejects it
		}
		x /= y
	case Min:
		x = min(x, y)
	case Max:
		x = max(x, y)
	case And:
		x &= y
	case Or:
		x |= y
	case Xor:
		x ^= y
	case Not:
		x = ^x
	case Shl:
		x <<= e.imm
	case Convert:
	case Eq, Ne:
		return b.Bool((x == y) == (e.op == Eq))
	case Lt, Le:
		return b.Bool(x < y || x == y && e.op == Le)
	default:
		return None
	}
	if e.typ == Mask {
		return b.Bool(x&1 != 0)
	}
	return b.Int(e.typ, x)
}
