package spectrum

import "github.com/manymat/manymat/internal/ir"

// writer writes a kernel whose lanes fill a vector of floats.
type writer struct {
	*ir.Builder
	float     ir.Type
	lanes     int
	isComplex bool
}

// value is a real number, an integer or a mask in a kernel.
type value struct {
	b  *ir.Builder
	id ir.Value
}

func (w writer) wrap(id ir.Value) value { return value{w.Builder, id} }
func (w writer) real(x float64) value   { return w.wrap(w.Float(w.float, x)) }
func (w writer) int(x int) value        { return w.wrap(w.Int(ir.I64, int64(x))) }
func (w writer) param(i int) value      { return w.wrap(w.Param(i)) }

func (x value) do(op ir.Op, others ...value) value {
	ids := []ir.Value{x.id}
	for _, y := range others {
		ids = append(ids, y.id)
	}
	return value{x.b, x.b.Do(op, ids...)}
}

func (x value) add(y value) value       { return x.do(ir.Add, y) }
func (x value) sub(y value) value       { return x.do(ir.Sub, y) }
func (x value) mul(y value) value       { return x.do(ir.Mul, y) }
func (x value) div(y value) value       { return x.do(ir.Div, y) }
func (x value) addMul(a, b value) value { return a.do(ir.FMA, b, x) }
func (x value) subMul(a, b value) value { return a.do(ir.FNMA, b, x) }
func (x value) less(y value) value      { return x.do(ir.Lt, y) }
func (x value) and(y value) value       { return x.do(ir.And, y) }
func (x value) pick(yes, no value) value {
	return x.do(ir.Select, yes, no)
}

func (w writer) loop(from, to value, step int, body func(i value)) {
	w.For(from.id, to.id, step, func(i ir.Value) { body(w.wrap(i)) })
}

// longLoop is loop with places where the kernel may return to Go.
func (w writer) longLoop(from, to value, step int, body func(i value)) {
	const turns = 64
	w.loop(from, to, turns*step, func(first value) {
		w.loop(first, first.add(w.int(turns*step)).do(ir.Min, to), step, body)
		w.Yield()
	})
}

// variable carries a value from one turn of a loop to the next.
type variable struct {
	b *ir.Builder
	v ir.Var
}

func (w writer) variable(initial value) variable { return variable{w.Builder, w.NewVar(initial.id)} }
func (v variable) get() value                    { return value{v.b, v.b.Get(v.v)} }
func (v variable) set(x value)                   { v.b.Set(v.v, x.id) }

// place is where the lanes find a number.
type place struct {
	w writer
	ir.Address
}

// one is the element of a buffer with the given index, for all lanes.
func (w writer) one(buffer int, index value) place {
	return place{w, ir.Address{Buffer: buffer, Offset: index.id}}
}

// along is a vector of neighbouring elements.
func (w writer) along(buffer int, index value) place {
	p := w.one(buffer, index)
	p.Index = w.Position(ir.Lane, w.float.Bits())
	return p
}

// across is that element of each lane's own item.
func (w writer) across(buffer int, index value) place {
	p := w.one(buffer, index)
	p.Item = w.Position(ir.OwnItem, ir.I32)
	return p
}

func (p place) plus(elements int) place {
	p.Const += elements
	return p
}

func (p place) moved(elements value) place {
	p.Offset = p.w.wrap(p.Offset).add(elements).id
	return p
}

func (p place) load() value { return p.loadRun(1)[0] }

// loadRun returns that many neighbouring elements for each lane.
func (p place) loadRun(count int) (run []value) {
	for _, id := range p.w.Load(ir.Access{Address: p.Address, Elem: p.w.float}, p.w.float, count) {
		run = append(run, p.w.wrap(id))
	}
	return run
}

func (p place) store(x value) { p.w.Store(ir.Access{Address: p.Address, Elem: p.w.float}, x.id) }

// element is a real number, or a complex one as two.
type element []value

// element loads the number whose imaginary part, if it has one, lies that far after p.
func (p place) element(imag value) element {
	if p.w.isComplex {
		return element{p.load(), p.moved(imag).load()}
	}
	return element{p.load()}
}

func (p place) storeElement(imag value, x element) {
	if p.store(x[0]); p.w.isComplex {
		p.moved(imag).store(x[1])
	}
}

// addMul returns x + a·b.
func (x element) addMul(a, b element) element {
	if len(x) == 1 {
		return element{x[0].addMul(a[0], b[0])}
	}
	return element{x[0].addMul(a[0], b[0]).subMul(a[1], b[1]), x[1].addMul(a[0], b[1]).addMul(a[1], b[0])}
}

// subMul returns x − a·b.
func (x element) subMul(a, b element) element {
	if len(x) == 1 {
		return element{x[0].subMul(a[0], b[0])}
	}
	return element{x[0].subMul(a[0], b[0]).addMul(a[1], b[1]), x[1].subMul(a[0], b[1]).subMul(a[1], b[0])}
}

// addConjMul returns x + ā·b.
func (x element) addConjMul(a, b element) element {
	if len(x) == 1 {
		return x.addMul(a, b)
	}
	return element{x[0].addMul(a[0], b[0]).addMul(a[1], b[1]), x[1].addMul(a[0], b[1]).subMul(a[1], b[0])}
}
