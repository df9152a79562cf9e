package tile

import (
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/status"
)

// When an operation takes many launches, they keep each matrix's status.Word in memory, and the last reports it.

// Fail flags the matrix if cond holds in any lane. The first failure counts, except that status.NonFinite
// always does. All lanes and tiles of a launch that fail must give the same code and step.
func (c *Crew) Fail(cond Mask, code status.Code, step Int) {
	c.b.IfRarely(ir.PerLane, cond.v, func() {
		if code != status.NonFinite {
			cond = cond.And(c.Outcome().Equals(c.Int(0)))
		}
		c.b.Store(ir.Access{Address: c.outcomeAddress(), Elem: ir.I32, Mask: cond.v}, c.wordOf(c.Int(int(code)), step).v)
	})
}

// Outcome returns the status.Word that earlier launches left for the matrix.
func (c *Crew) Outcome() Int { return c.loadWord(c.outcomeAddress()) }

func (c *Crew) outcomeAddress() ir.Address {
	return ir.Address{Buffer: OutcomeBuffer, Offset: c.matrix.v}
}

func (k *Kernel) loadWord(at ir.Address) Int {
	return Int{k, k.b.Load(ir.Access{Address: at, Elem: ir.I32}, k.integer, 1)[0]}
}

func (k *Kernel) wordOf(code, step Int) Int {
	step = step.Less(k.Int(status.MaxSteps)).PickInt(step, k.Int(-1))
	return step.Plus(1).shift(ir.Shl, status.CodeBits).Add(code)
}

// AsLaterSteps runs steps of a longer factorization, the first of which is number TagParam. It reports nothing,
// but keeps the word in StatusBuffer as Fail does.
func (k *Kernel) AsLaterSteps(body func()) {
	k.Aside(func() {
		body()
		at, word := ir.Address{Buffer: StatusBuffer, Item: k.ownItem()}, k.outcome.word.Get()
		step, code := word.DivMod(1 << status.CodeBits)
		first := Mask{k, k.b.Get(k.outcome.passed)}.Not().And(k.isLive()).And(k.loadWord(at).Equals(k.Int(0)))
		k.b.Store(ir.Access{Address: at, Elem: ir.I32, Mask: first.v}, k.wordOf(code, step.Plus(-1).Add(k.param(TagParam))).v)
	})
}

// GenerateReport returns a program that reports, as any other does, the status.Word that each item has in buffer 0.
func GenerateReport(t Target, r Report) (*ir.Program, error) {
	config := Config{Name: "report", DType: array.F32, N: 1, Target: t, Plan: Plan{Rows: 1, Cols: 1}, Report: r}
	return Generate(config, func(k *Kernel) {
		word := k.loadWord(ir.Address{Item: k.ownItem()})
		k.outcome.word.Set(word)
		k.b.Set(k.outcome.passed, word.Less(k.Int(1)).v)
	})
}
