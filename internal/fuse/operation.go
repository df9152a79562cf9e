package fuse

import (
	"cmp"
	"errors"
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
	// coefficients go with the options.
	coefficients op.Coefficients
	results      []*Node
	number       int // of the part
	// substitute, unless nil, replaces the operation's own kernel: see sides.go.
	substitute func(e *emitter, operands []tile.Operand)
}

func (c *call) part(reproducible bool) op.Part {
	if reproducible {
		return c.op.NewPart(c.dtype, c.size, c.options|op.Reproducible, c.coefficients)
	}
	return c.op.NewPart(c.dtype, c.size, c.options, c.coefficients)
}

// needsArray reports whether operand i cannot be a batch.
func (c *call) needsArray(i int) bool {
	return c.substitute == nil && (c.part(false).IsWide(i) || c.op.Operand(i).Form.DType(c.dtype) == array.I32)
}

// Options is what a user has asked of an operation, or why that cannot be.
type Options struct {
	Flags        op.Options
	Coefficients op.Coefficients
	Err          error
}

// Operate returns the outputs of an operation. If one input is complex, all are taken as complex. Integers,
// such as pivots, are whole reals.
func Operate(o *op.Operation, opts op.Options, inputs ...*Node) []*Node {
	return OperateWith(o, Options{Flags: opts}, inputs...)
}

// OperateWith is Operate for options with coefficients.
func OperateWith(o *op.Operation, opts Options, inputs ...*Node) []*Node {
	g := graphOf(inputs...)
	if err := cmp.Or(opts.Err, engine.CheckOptions(o, opts.Flags)); err != nil {
		failOption("%s: %v", o.PublicName(), err)
	}
	c := &call{op: o, dtype: g.real, coefficients: opts.Coefficients}
	for i, x := range inputs {
		if in := o.Inputs[i]; x.Complex && !in.Form.DType(x.dtype()).IsComplex() {
			failType("%s: %s must be real", o.PublicName(), in.Name)
		} else if x.Complex {
			c.dtype = x.dtype()
		}
	}
	// The kernel sees views, in place of the options that transpose.
	var transposed func(i int) bool
	c.options, transposed = o.Untransposed(c.dtype, opts.Flags)
	views := slices.Clone(inputs)
	for i, x := range views {
		if transposed(i) {
			views[i] = Transpose(x)
		}
		if form := o.Inputs[i].Form; form == op.Sides || form == op.RightFactor || form == op.Product {
			c.size.Sides = views[i].Cols
		}
	}
	c.size.M, c.size.N = views[0].Rows, views[0].Cols
	c.checkSize()
	c.checkFit()
	for i, x := range inputs {
		form := o.Inputs[i].Form
		if rows, cols := form.Dims(c.size, opts.Flags); x.Rows != rows || x.Cols != cols {
			failShape("%s: %s is %s, but must be %d×%d since %s is %s",
				o.PublicName(), o.Inputs[i].Name, x.shape(), rows, cols, o.Inputs[0].Name, inputs[0].shape())
		}
		if form.DType(c.dtype).IsComplex() {
			views[i] = toComplex(views[i])
		}
	}
	outputs := slices.Clone(g.addCall(c, views))
	for i, x := range outputs {
		if transposed(len(inputs) + i) {
			outputs[i] = Transpose(x)
		}
	}
	return outputs
}

func (c *call) checkFit() {
	if err := c.coefficients.ForFit(c.dtype, c.size, c.options).CheckFit(c.dtype); err != nil {
		failOption("%s: %v", c.op.PublicName(), err)
	}
	if c.coefficients.Ridge == 0 {
		c.options &^= op.Ridge
	}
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
	} else if err := cmp.Or(tooLarge, engine.CheckProduct(c.op, c.dtype, c.options, c.coefficients, c.size)); err != nil {
		fail(errors.Unwrap(err), "%s: %v", c.op.PublicName(), err)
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
