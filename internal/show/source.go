package show

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/arrayfile"
)

// Add reads from a file only the numbers that will be shown. An index picks positions on the leading axes,
// counted from the end if they are negative.
func (p *Printer) Add(ctx context.Context, name string, source *arrayfile.Source, index []int) error {
	h := arrayfile.Header{Name: name, DType: source.DType(), Shape: source.Shape, ItemAxes: min(2, len(source.Shape))}
	if strings.ContainsAny(source.Type()[:1], "iub") {
		h.DType = array.I32 // Integers are printed with all their digits.
	}
	if len(index) > len(h.Shape) {
		return fmt.Errorf("%s has shape %v, so an index has at most %d numbers", source.Name, h.Shape, len(h.Shape))
	}
	h.ItemAxes = min(h.ItemAxes, len(h.Shape)-len(index))
	first, count := 0, h.Batch()[len(index):].Len()
	for axis, position := range index {
		length := h.Shape[axis]
		if position < -length || position >= length {
			return fmt.Errorf("%s has shape %v, so index %d is out of range: it counts from 0", source.Name, h.Shape, position)
		}
		first = first*length + (position+length)%length
	}
	first *= count
	listed := source.Sparse != nil && h.Shape.Len() > arrayfile.MaxDense && index == nil
	if listed {
		count = 0
	}
	s, err := p.newSample(h, first, count)
	if err != nil {
		return err
	}
	if s.title = title(name, source); listed {
		s.entries = source.Sparse.Entries
	}
	var buffer []byte
	one := slices.Repeat(arrayfile.Shape{1}, len(h.Shape))
	for _, i := range s.wanted {
		a, err := source.ReadPart(ctx, source.DType(), h.Shape.Index(i), one, &buffer)
		if err != nil {
			return err
		}
		s.values = append(s.values, a.At(0))
	}
	return nil
}

func title(name string, s *arrayfile.Source) string {
	text := fmt.Sprintf("%s: %s %v", arrayfile.Plain(name), s.Type(), s.Shape)
	switch split := len(s.Shape) - 2; {
	case s.Sparse != nil && len(s.Sparse.Entries) == 1:
		return text + ", sparse with 1 entry"
	case s.Sparse != nil:
		return fmt.Sprintf("%s, sparse with %d entries", text, len(s.Sparse.Entries))
	case s.Convention == arrayfile.MATLAB && split > 0:
		dims := slices.Concat(s.Shape[split:], s.Shape[:split]).String()
		return text + ", in MATLAB " + strings.ReplaceAll(strings.Trim(dims, "()"), ", ", "×")
	}
	return text
}

// entryCells returns the table of a sparse matrix's places and values.
func (p *Printer) entryCells(s *sample) (table [][]string) {
	for _, i := range p.visible(0, len(s.entries), mostRows) {
		if i == gap {
			table = append(table, []string{"...", "..."})
		} else {
			e := s.entries[i]
			table = append(table, []string{fmt.Sprintf("[%d, %d]", e.Row, e.Col), p.number(e.Value, s.DType)})
		}
	}
	return table
}
