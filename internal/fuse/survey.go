package fuse

import (
	"slices"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/status"
	"github.com/manymat/manymat/internal/tile"
)

// Survey is a kernel without batches, whose results do not depend on the order of its items. They add whole
// numbers to tables of counters, and a few leave a note.
//
// A GPU adds atomically, and appends its notes to a list. A CPU has no atomics: each item stores a row with its
// note and all that it would add, and the Surveyor (surveyor.go) goes through those.
type Survey struct {
	*Graph
	kernel *Kernel
	tables []*Table
	// counters is the number that a GPU needs. The first is the length of its list.
	counters  int
	additions []addition
	// A CPU's row has the given number of reals, and the note lies in it at noteAt.
	reals, noteAt, noteLength int
}

// Table is a series of counters.
type Table struct {
	survey *Survey
	// A GPU has several copies of each counter, from start on.
	size, start, copies int
}

// addition is what a call of Table.Add has left in a CPU's row.
type addition struct{ table, slots, elements, amount int }

// The arguments of a survey.
const (
	rowsBuffer     = tableBuffer
	countersBuffer = tableBuffer - 1
)

// RecordSurvey is Record for a survey.
func RecordSurvey(real array.DType, write func(*Survey)) (s *Survey, err error) {
	const lineCounters = 16 // keeps the tables aligned to the lines of a GPU's cache
	s = &Survey{counters: lineCounters}
	s.kernel, err = record(real, func(g *Graph) {
		s.Graph = g
		first := g.add(&Node{long: func(e *emitter) tile.Long { return e.LongParam(firstItemParam) }})
		g.Renumber(AddIntegers(first, g.Index()))
		write(s)
	})
	return s, err
}

// Catch returns zero if nothing has flagged the item so far, and otherwise a positive number for Cause. The item
// is then no longer flagged, but what its operations have returned since the failure is arbitrary.
func (s *Survey) Catch() *Node {
	word := &Node{kind: resultNode, Rows: 1, Cols: 1}
	s.add(&Node{kind: actionNode, do: func(e *emitter) { e.scalars[word] = e.Catch().Float() }})
	return s.add(word)
}

// Cause returns what went wrong, and in which operation.
func (s *Survey) Cause(caught float64) (code status.Code, operation string) {
	part, word := status.Word(caught).Part()
	return word.Code(), s.parts[part].PublicName()
}

// NewTable returns a table of at most 2²³ counters. Tables are numbered from 0 as they are made.
func (s *Survey) NewTable(size int) *Table {
	// All items may want the same counter, so the more copies the better, until they crowd the cache.
	const mostCopies, mostCounters = 1024, 1 << 20
	t := &Table{survey: s, size: size, start: s.counters, copies: mostCopies}
	for t.copies > 1 && size*t.copies > mostCounters {
		t.copies /= 2
	}
	s.tables, s.counters = append(s.tables, t), s.counters+size*t.copies
	return t
}

// reserve returns a place in a CPU's row.
func (s *Survey) reserve(reals int) (offset int) {
	s.reals += reals
	return s.reals - reals
}

func (e *emitter) storeInRow(x *Node, offset int) {
	to := e.Input(rowsBuffer, inTable, x.dtype(), x.Rows, x.Cols).Shifted(tile.At(offset))
	e.StoreColumns(to, func(j tile.Index) func(tile.Index) tile.Scalar {
		return func(i tile.Index) tile.Scalar { return e.at(x, i, j) }
	})
}

// Add adds a scalar to the counter that each element of slots names. The amount is a whole real of at most 2²⁹,
// or 2²¹ in single precision. If it is zero, the slots may be anything.
func (t *Table) Add(slots, amount *Node) {
	s := t.survey
	a := addition{slices.Index(s.tables, t), s.reserve(slots.size()), slots.size(), s.reserve(1)}
	s.additions = append(s.additions, a)
	s.add(&Node{kind: actionNode, args: []*Node{slots, amount}, readsOnce: always, do: func(e *emitter) {
		if !e.Target.IsGPU() {
			e.storeInRow(slots, a.slots)
			e.storeInRow(amount, a.amount)
			return
		}
		e.Deal(slots.Rows, slots.Cols, func(i, j tile.Index) {
			e.Count(countersBuffer, t.start, t.copies, e.at(slots, i, j), e.scalar(amount))
		})
	}})
}

// Note reports some real scalars for the items in which one of them is not NaN. A survey calls it once.
func (s *Survey) Note(values ...*Node) {
	s.noteAt, s.noteLength = s.reserve(len(values)), len(values)
	s.add(&Node{kind: actionNode, args: values, do: func(e *emitter) {
		if !e.Target.IsGPU() {
			for i, x := range values {
				e.storeInRow(x, s.noteAt+i)
			}
			return
		}
		row, wanted := []tile.Scalar{e.index.Real()}, e.Bool(false)
		for _, x := range values {
			row, wanted = append(row, e.scalar(x)), wanted.Or(isNaN(e.scalar(x)).Not())
		}
		e.Alone(func() { e.Append(countersBuffer, rowsBuffer, wanted, row) })
	}})
}
