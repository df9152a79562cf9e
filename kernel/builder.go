package kernel

import "github.com/manymat/manymat/internal/fuse"

// Builder describes a kernel. It and its values can be used only within the function that [New] calls, and by
// one goroutine. Each name can be declared once. Batches cannot be read or written in a branch or a loop.
type Builder struct{ g *fuse.Graph }

// Input returns the item's matrix of a real batch. A batch of one matrix serves all items.
func (k *Builder) Input(name string, rows, cols int) Value {
	return Value{k.g.Input(name, rows, cols, false)}
}

// ComplexInput is [Builder.Input] for a complex batch.
func (k *Builder) ComplexInput(name string, rows, cols int) Value {
	return Value{k.g.Input(name, rows, cols, true)}
}

// Param returns a real scalar that is given to [Kernel.Run]. Changing it compiles nothing.
func (k *Builder) Param(name string) Value { return Value{k.g.Param(name)} }

// IntParam is [Builder.Param] for an integer.
func (k *Builder) IntParam(name string) Int { return Int{k.g.IntParam(name)} }

// Index returns the number of the item, from 0.
func (k *Builder) Index() Int { return Int{k.g.Index()} }

// Const returns a real scalar.
func (k *Builder) Const(x float64) Value { return Value{k.g.Constant(x)} }

// Int returns an integer.
func (k *Builder) Int(x int64) Int { return Int{k.g.Integer(x)} }

// Zeros returns a real matrix of zeros.
func (k *Builder) Zeros(rows, cols int) Value { return Value{k.g.Diagonal(rows, cols, 0)} }

// Identity returns the real identity matrix of order n.
func (k *Builder) Identity(n int) Value { return Value{k.g.Diagonal(n, n, 1)} }

// Range returns the column 0, 1, ..., n−1. With its transpose, it makes a matrix from a formula in the row and
// the column: i.Add(i.T()) has the elements i+j.
func (k *Builder) Range(n int) Value { return Value{k.g.Range(n)} }

// Store writes x to the item's matrix of a batch, which has the shape and the type of x.
func (k *Builder) Store(name string, x Value) { k.g.Store(name, x.n) }

// Reduce combines x over all items, element by element, and writes that to a batch of one matrix. Flagged items
// are left out. The result has the same bits whatever the device and the number of threads, if x has.
func (k *Builder) Reduce(name string, r Reduction, x Value) { k.g.Reduce(name, fuse.Reduction(r), x.n) }

// Reduction is a way to combine numbers. A NaN among them makes the result NaN.
type Reduction int

// The reductions. Those of no numbers are 0, +Inf, −Inf and −Inf. Only Sum takes complex numbers.
const (
	Sum Reduction = iota // added with twice the working precision, and then rounded
	Min
	Max
	LogSumExp // log Σ eˣ, without overflow
)

// Variable holds a value that can change. It is the only way for a value to leave a branch or a loop, or to
// reach the next turn.
type Variable struct{ v fuse.Variable }

// Var returns a variable that holds x. Its shape is that of x for good, and it is complex if x is.
func (k *Builder) Var(x Value) Variable { return Variable{k.g.NewVariable(x.n)} }

// Get returns what the variable holds now.
func (v Variable) Get() Value { return Value{v.v.Get()} }

// Set assigns x.
func (v Variable) Set(x Value) { v.v.Set(x.n) }

// If runs body for the items for which the scalar cond holds. An operation in body can flag only those.
func (k *Builder) If(cond Value, body func()) { k.g.If(cond.n, body) }

// For runs body for t = 0, 1, ..., count−1. Items may differ in their counts.
func (k *Builder) For(count Int, body func(t Int)) {
	k.g.For(count.n, func(t *fuse.Node) { body(Int{t}) })
}

// While runs body for as long as the scalar that cond returns holds. An item for which it still holds after limit
// turns is flagged as [manymat.NoConvergence], in the operation "while".
func (k *Builder) While(limit int, cond func() Value, body func()) {
	k.g.While(limit, func() *fuse.Node { return cond().n }, body)
}

// Try runs body, in which a failure does not flag the item, but ends body: no variable is assigned after it.
// It returns the condition that nothing failed.
func (k *Builder) Try(body func()) Value { return Value{k.g.Try(body)} }
