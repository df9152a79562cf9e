package fuse

import (
	"cmp"
	"slices"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/tile"
)

// call is a dense operation. Its inputs are the arguments of its node.
type call struct {
	op      *op.Operation
	dtype   array.DType
	size    op.Size
	options op.Options
	results []*Node
	number  int // of the part
	// substitute, unless nil, replaces the operation's own kernel: see sides.go.
	substitute func(e *emitter, operands []tile.Operand)
}

func (c *call) part(reproducible bool) op.Part {
	if reproducible {
		return c.op.NewPart(c.dtype, c.size, c.options|op.Reproducible)
	}
	return c.op.NewPart(c.dtype, c.size, c.options)
}

// needsArray reports whether operand i cannot be a batch.
func (c *call) needsArray(i int) bool {
	return c.substitute == nil && (c.part(false).IsWide(i) || c.op.Operand(i).Form.DType(c.dtype) == array.I32)
}

// Operate returns the outputs of an operation. If one input is complex, all are taken as complex. Integers,
// such as pivots, are whole reals. It takes the options that an op.Part does.
func Operate(o *op.Operation, opts op.Options, inputs ...*Node) []*Node {
	g := graphOf(inputs...)
	c := &call{op: o, dtype: g.real, options: opts, size: op.Size{M: inputs[0].Rows, N: inputs[0].Cols}}
	for i, x := range inputs {
		switch form := o.Inputs[i].Form; {
		case x.Complex && form == op.Pivots:
			failType("%s: pivots must be real", o.PublicName())
		case form == op.Sides || form == op.RightFactor || form == op.Product:
			c.size.Sides = x.Cols
		}
		if x.Complex {
			c.dtype = x.dtype()
		}
	}
	c.checkSize()
	inputs = slices.Clone(inputs)
	for i, x := range inputs {
		form := o.Inputs[i].Form
		if rows, cols := form.Dims(c.size, opts); x.Rows != rows || x.Cols != cols {
			failShape("%s: %s is %s, but must be %d×%d since %s is %s",
				o.PublicName(), o.Inputs[i].Name, x.shape(), rows, cols, o.Inputs[0].Name, inputs[0].shape())
		}
		if form.DType(c.dtype).IsComplex() {
			inputs[i] = toComplex(x)
		}
	}
	return g.addCall(c, inputs)
}

func (c *call) checkSize() {
	if c.op.IsCovariance() {
		c.size.Sides = c.size.M
	}
	tooLarge := engine.CheckKernelSize(c.op, c.options, c.size)
	if !c.op.IsProduct() {
		if err := cmp.Or(engine.CheckSize(c.op, c.options, c.size.M, c.size.N), tooLarge); err != nil {
			failShape("%s: %s %v", c.op.PublicName(), c.op.Inputs[0].Name, err)
		}
	} else if err := cmp.Or(tooLarge, engine.CheckProduct(c.op, c.dtype, c.options, op.Coefficients{}, c.size)); err != nil {
		failShape("%s: %v", c.op.PublicName(), err)
	}
}

func toComplex(x *Node) *Node {
	if x.Complex {
		return x
	}
	return Map(Complex, x, x.graph.Constant(0))
}

func (g *Graph) addCall(c *call, inputs []*Node) []*Node {
	c.number = g.part(c.op)
	// Short steps wait for one another, and iterations have roots and divisions.
	work := int(c.op.Flops(c.dtype, c.size)) + elementaryFlops*inputs[0].Rows
	if c.op.Iterative() {
		work += elementaryFlops * inputs[0].size()
	}
	n := g.add(&Node{kind: callNode, args: inputs, call: c, work: work})
	for i := len(c.op.Inputs); i < c.op.Operands(c.options); i++ {
		form := c.op.Operand(i).Form
		rows, cols := form.Dims(c.size, c.options)
		c.results = append(c.results, g.add(&Node{
			kind: resultNode, Rows: rows, Cols: cols, Complex: form.DType(c.dtype).IsComplex(), args: []*Node{n},
		}))
	}
	return c.results
}

// tiledProduct is the size from which the library's product pays for passing its operands through memory.
const tiledProduct = 16

// MatMul returns the product of two matrices. Each element adds up its terms in order.
func MatMul(a, b *Node) *Node {
	g := graphOf(a, b)
	if a.Cols != b.Rows {
		failShape("matmul: a is %s, so b needs %d rows, but is %s", a.shape(), a.Cols, b.shape())
	}
	if min(a.Rows, a.Cols, b.Cols) >= tiledProduct && max(a.Rows, b.Cols) <= op.MaxOrder {
		return Operate(op.MatMul, 0, a, b)[0]
	}
	n := &Node{kind: formulaNode, Rows: a.Rows, Cols: b.Cols, Complex: a.Complex || b.Complex, args: []*Node{a, b}, work: 2 * a.Cols}
	n.at = func(e *emitter, i, j tile.Index) tile.Scalar {
		return e.Fold(tile.Between(tile.At(1), tile.At(a.Cols)), e.at(a, i, tile.At(0)).Mul(e.at(b, tile.At(0), j)),
			func(t tile.Index, sum tile.Scalar) tile.Scalar { return sum.AddMul(e.at(a, i, t), e.at(b, t, j)) })
	}
	return g.add(n)
}

// operate writes a call.
func (e *emitter) operate(n *Node) {
	c := n.call
	part, plan := e.planOf(n)
	if c.substitute != nil && e.awaitFactors != nil {
		e.awaitFactors()
	}
	operands := make([]tile.Operand, 0, len(n.args)+len(c.results))
	typeOf := func(x *Node) array.DType {
		if c.substitute != nil {
			return x.dtype()
		}
		return c.op.Operand(len(operands)).Form.DType(c.dtype)
	}
	for i, x := range n.args {
		a, held := e.arrays[x]
		if from, ok := e.operands[x]; ok && !held && !c.needsArray(i) {
			operands = append(operands, from)
			continue
		}
		if !held {
			a = e.copyOf(x)
		}
		operands = append(operands, a.Operand(typeOf(x)))
	}
	for _, x := range c.results {
		if e.direct[n] {
			operands = append(operands, e.destination(e.users[x][0]))
		} else {
			e.arrays[x] = e.NewArrayOf(x.dtype(), x.Rows, x.Cols)
			operands = append(operands, e.arrays[x].Operand(typeOf(x)))
		}
	}
	constants := part.Call(plan)
	constants.Local, constants.Part = !e.direct[n], c.number
	e.Call(constants, e.active(), func() {
		if c.substitute != nil {
			c.substitute(e, operands)
		} else {
			part.Write(e.Kernel, operands)
		}
	})
	for _, x := range c.results {
		if a, held := e.arrays[x]; held && x.size() == 1 {
			e.scalars[x] = a.At(tile.At(0), tile.At(0))
		}
	}
}
