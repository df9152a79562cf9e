package spectrum

import "github.com/manymat/manymat/internal/ir"

// note is a reflection of three neighbouring columns, or of two if the last entry of v is zero. A row x becomes
// x − (x·v)·wᵀ, where v begins with a 1, and w is τ times its conjugate.
type note[R float] struct {
	// column is the first one's number plus 2^precision, so that its last bits are that number.
	column R
	re, im [5]R // the other two of v, and then w
}

const noteFields = 11

// The buffers and parameters of writeReflect.
const (
	reflectMatrix = iota
	reflectNotes
)

const (
	reflectRows = iota
	reflectCount
	reflectStep
	reflectImag
)

// writeReflect writes the kernel that applies a list of notes to some rows, which it rounds up to whole vectors.
func writeReflect(w writer) {
	w.loop(w.int(0), w.param(reflectCount).mul(w.int(noteFields)), noteFields, func(at value) {
		var n [5]element
		for i := range n {
			n[i] = w.one(reflectNotes, at).plus(1 + i).element(w.int(len(n)))
		}
		bits := w.float.Bits()
		column := w.Do(ir.And, w.Cast(bits, w.one(reflectNotes, at).load().id), w.Int(bits, 0xffff))
		step, imag := w.param(reflectStep), w.param(reflectImag)
		start := w.wrap(w.Cast(ir.I64, w.Do(ir.Greatest, column))).mul(step)
		w.loop(w.int(0), w.param(reflectRows), w.lanes, func(i value) {
			var places [3]place
			var x [3]element
			for c := range x {
				places[c] = w.along(reflectMatrix, start.add(step.mul(w.int(c)))).moved(i)
				x[c] = places[c].element(imag)
			}
			dot := x[0].addMul(x[1], n[0]).addMul(x[2], n[1])
			for c := range x {
				places[c].storeElement(imag, x[c].subMul(dot, n[2+c]))
			}
		})
	})
}

// The buffers and parameters of writeAdjoint. An item of the source is a column.
const (
	adjointSource = iota
	adjointResult
)

const (
	adjointRows = iota
	adjointResultStep
	adjointSourceImag
	adjointResultImag
)

// writeAdjoint writes the kernel that copies the adjoint of a matrix, whose sides it rounds up to whole vectors.
func writeAdjoint(w writer) {
	const run = 4
	w.loop(w.int(0), w.param(adjointRows), run, func(i value) {
		source, step := w.across(adjointSource, i), w.param(adjointResultStep)
		row := func(k int) place { return w.along(adjointResult, i.add(w.int(k)).mul(step)) }
		for k, x := range source.loadRun(run) {
			row(k).store(x)
		}
		if w.isComplex {
			for k, x := range source.moved(w.param(adjointSourceImag)).loadRun(run) {
				row(k).moved(w.param(adjointResultImag)).store(x.do(ir.Neg))
			}
		}
	})
}
