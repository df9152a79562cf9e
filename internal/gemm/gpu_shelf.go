package gemm

import (
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/ir"
)

// vectorBytes is the most that a GPU's lane loads at once.
const vectorBytes = 16

// A shelf is where a slab of one factor lies in shared memory. The slab has lines, which are rows of A or columns
// of B, and each line has a slot on the shelf.
type shelf struct {
	writer
	deep                   bool
	perCopy                int // elements
	buffer                 int
	lineStride, termStride int // the parameters
	lines, depth           int

	// In elements: where the shelf starts in a stage, and the distances between slots and between terms. They
	// are padded so that neither copies nor reads meet in a bank.
	start, slotPitch, termPitch int
	// copyWidth is the number of neighbouring lanes that copy adjacent elements.
	copyWidth int
	// dealt, unless 0, deals the lines to the slots: see line.
	dealt int

	stage ir.Value // the one that is being read
}

// shelves lays out a stage.
func (k blockKernel) shelves() (a, b shelf) {
	a = shelf{deep: k.DeepA, buffer: bufferA, lineStride: rowStride + bufferA, termStride: colStride + bufferA, lines: k.Rows}
	b = shelf{deep: k.DeepB, buffer: bufferB, lineStride: colStride + bufferB, termStride: rowStride + bufferB, lines: k.Cols}
	a.layOut(k)
	b.layOut(k)
	if b.start = a.elements(); !k.Tensor {
		b.dealt = perVector(k.DType)
	}
	return a, b
}

func perVector(t array.DType) int { return vectorBytes / t.Size() }

func (s *shelf) layOut(k blockKernel) {
	if s.perCopy = 1; k.Paired {
		s.perCopy = 2
	}
	s.depth, s.slotPitch, s.copyWidth = k.Depth, 1, min(s.lines/s.perCopy, k.lanes())
	switch {
	case k.Tensor && s.deep:
		s.slotPitch, s.termPitch, s.copyWidth = s.depth+tileTerms, 1, s.depth/s.perCopy
	case k.Tensor:
		s.termPitch = s.lines + 2*perVector(k.DType)
	default:
		if s.termPitch = s.lines + perVector(k.DType); s.deep {
			s.copyWidth = 8
		}
	}
}

func (s *shelf) elements() int { return max(s.lines*s.slotPitch, s.depth*s.termPitch) }

// sharedBytes returns what the kernel needs.
func (k blockKernel) sharedBytes() int {
	a, b := k.shelves()
	return k.Stages * (a.elements() + b.elements()) * k.DType.Size()
}

func (s *shelf) reals() int { return s.elements() * s.parts }

// line returns the line that lies in a slot. Where lines are dealt, a lane's vector of adjacent slots holds every
// gridCols'th of them, so that neighbouring lanes make neighbouring columns of C and their stores coalesce. That
// only moves bits, so it can be applied to the parts of a slot's number.
func (s *shelf) line(slot ir.Value) ir.Value {
	if s.dealt <= 1 {
		return slot
	}
	group := s.dealt * gridCols
	lane := s.with(ir.Div, s.with(ir.And, slot, group-1), s.dealt)
	within := s.Do(ir.Add, lane, s.with(ir.Mul, s.with(ir.And, slot, s.dealt-1), gridCols))
	return s.Do(ir.Add, s.with(ir.And, slot, -group), within)
}

// at returns the place of count elements in a stage. The slot and the term each have a part that is known.
func (s *shelf) at(stage, slot, term ir.Value, knownSlot, knownTerm, count int) ir.Access {
	own := s.Do(ir.Add, s.with(ir.Mul, slot, s.slotPitch*s.parts), s.with(ir.Mul, term, s.termPitch*s.parts))
	known := (s.start + knownSlot*s.slotPitch + knownTerm*s.termPitch) * s.parts
	return ir.Access{
		Address: ir.Address{Space: ir.Shared, Index: s.Do(ir.Add, stage, own), Const: known},
		Elem:    s.real, Aligned: count*s.parts > 1,
	}
}

// read returns the elements of one term in count adjacent slots.
func (s *shelf) read(slot, term ir.Value, knownSlot, knownTerm, count int) (xs []number) {
	run := s.Load(s.at(s.stage, slot, term, knownSlot, knownTerm, count), s.real, count*s.parts)
	for n := range count {
		xs = append(xs, run[n*s.parts:][:s.parts])
	}
	return xs
}

// fetcher returns a function that lists the copies of a slab to a stage: of the terms from p on, in a run that has
// the given number. What lies outside the run or the matrix becomes zero. The block's lanes form a brick that moves
// over the slab by constant steps.
func (s *shelf) fetcher(w *blockWriter, firstLine, lines, firstTerm ir.Value) func(stage, p, terms ir.Value) []func() {
	count := s.perCopy
	slot, term := w.with(ir.Mul, w.with(ir.And, w.lane, s.copyWidth-1), count), w.with(ir.Div, w.lane, s.copyWidth)
	slotStep, termStep := s.copyWidth*count, w.k.lanes()/s.copyWidth
	if s.deep {
		slot, term, slotStep, termStep = term, slot, termStep, slotStep
	}
	lineStride, termStride := w.step(s.lineStride, !s.deep), w.step(s.termStride, s.deep)
	line := w.Do(ir.Add, firstLine, s.line(slot))
	start := w.Do(ir.Add, w.strides(w.matrix, batchStride, s.buffer), w.times(line, lineStride))
	start = w.Do(ir.Add, start, w.times(w.Do(ir.Add, firstTerm, term), termStride))
	linesLeft := w.Do(ir.Sub, lines, line)

	return func(stage, p, terms ir.Value) (copies []func()) {
		index, termsLeft := w.Do(ir.Add, start, w.times(p, termStride)), w.Do(ir.Sub, w.Do(ir.Sub, terms, p), term)
		for q := 0; q < s.depth; q += termStep {
			for n := 0; n < s.lines; n += slotStep {
				copies = append(copies, func() {
					moreLines, moreTerms := s.line(w.Int(ir.I32, int64(n))), w.Int(ir.I32, int64(q))
					from := w.near(s.buffer, index, moreLines, lineStride, moreTerms, termStride)
					from.Mask = w.all(w.Do(ir.Lt, moreLines, linesLeft), w.Do(ir.Lt, moreTerms, termsLeft))
					s.copy(w, s.at(stage, slot, term, n, q, count), from, count)
				})
			}
		}
		return copies
	}
}

// copy starts to copy adjacent elements. Those of a Strided kernel need not be aligned as a whole.
func (s *shelf) copy(w *blockWriter, to, from ir.Access, count int) {
	if !w.k.Strided {
		from.Aligned = to.Aligned
		w.Defer(to, from, count*w.parts)
		return
	}
	to.Aligned = false
	for range w.parts {
		w.Defer(to, from, 1)
		to.Const++
		from.Const++
	}
}
