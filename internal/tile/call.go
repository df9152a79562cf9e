package tile

import (
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/status"
)

// A fused kernel runs several operations on one item. Its lanes and its precision are fixed; each
// operation has its own element type, order and plan, and finds its operands in Arrays (local.go).

// Call holds the constants of one operation in a fused kernel.
type Call struct {
	DType array.DType
	N     int
	// Plan has as many lanes to a matrix as the kernel's. It may use Memory only if the kernel's does.
	Plan                    Plan
	Reproducible, FixedSums bool
	// Params stands in for the launch's.
	Params [ir.MaxParams]int64
	// Local says that the outputs are Arrays. Otherwise none is.
	Local bool
	// Part goes into the status.Word of a failure.
	Part int
}

// Call runs an operation, whose failure flags the item only where active holds.
func (k *Kernel) Call(c Call, active Mask, body func()) {
	k.Meet()
	config, row, col, private, outer := k.Config, k.row, k.col, k.private, k.outcome
	k.private = (private*k.DType.Size() + c.DType.Size() - 1) / c.DType.Size()
	k.DType, k.N, k.Plan, k.Reproducible, k.FixedSums = c.DType, c.N, c.Plan, c.Reproducible, c.FixedSums
	k.row, k.col = k.modulo(k.member, c.Plan.Rows), k.divide(k.member, c.Plan.Rows)
	older := len(k.arrays.lastUse)
	k.call, k.outcome, k.shared.borrows = &c, k.newOutcome(), older > 0

	body()
	inner := k.outcome
	suspect := k.Passed().Not().Or(inner.inputs.Get().Add(inner.results.Get()).NonZero())
	k.IfRarely(suspect.And(active), func() {
		word := k.statusWord()
		passed := Mask{k, k.b.Get(outer.passed)}
		outer.word.Set(passed.PickInt(word.Plus(int(status.Word(0).InPart(c.Part))), outer.word.Get()))
		k.b.Set(outer.passed, passed.And(word.Equals(k.Int(0)).Or(active.Not())).v)
	})
	k.settle()

	// An operation may come back to its operands in a loop. And no barrier separates the first use of a
	// buffer from the last of an array.
	if k.shared.borrows && len(k.shared.buffers) > 0 {
		k.arrays.prolong(older, len(k.arrays.lastUse))
	} else {
		k.arrays.prolong(older, older)
	}
	if k.shared.borrows {
		k.shared = sharedMemory{bytes: k.shared.bytes}
	}
	k.Config, k.row, k.col, k.private, k.outcome = config, row, col, private, outer
	k.call, k.panels = nil, nil
	k.Meet()
}

// borrow finds shared memory for a buffer among the arrays, until the Call ends, and returns its start.
func (k *Kernel) borrow(bytes int) int {
	l := &k.arrays.arrayLayout
	l.lastUse = append(l.lastUse, len(l.lastUse))
	return l.fit(bytes).from
}

// Meet separates all that the item's lanes did before from all that they do after.
func (k *Kernel) Meet() {
	if k.settle(); k.group > 1 && k.Plan.Memory {
		k.b.Barrier(k.team())
		k.arrays.touched = false
	}
}

// Passed reports whether no FailUnless and no Call has flagged the item so far.
func (k *Kernel) Passed() Mask { return Mask{k, k.b.Get(k.outcome.passed)} }

// FailPartUnless is FailUnless for a part of a fused kernel that has no steps.
func (k *Kernel) FailPartUnless(ok Mask, code status.Code, part int) {
	k.FailUnless(ok, code, At(status.Word(0).InPart(part).Step()))
}

// Repeat is While for a loop of any length, in which arrays may be made.
func (k *Kernel) Repeat(cond func() Mask, body func()) {
	older := len(k.arrays.lastUse)
	k.While(cond, func() {
		k.b.Yield()
		body()
	})
	k.arrays.prolong(older, older) // the next turn may need what this one has used
}

// prolong keeps in use until now those of the first count arrays that were used since there were the given number.
func (l *arrayLayout) prolong(since, count int) {
	for number, last := range l.lastUse[:count] {
		if last >= since-1 {
			l.use(number)
		}
	}
}

// Attempt runs calls whose failure does not flag the item, and reports whether all passed.
func (k *Kernel) Attempt(body func()) Mask {
	outer := k.outcome
	k.outcome = k.newOutcome()
	body()
	passed := k.Passed()
	k.outcome = outer
	return passed
}
