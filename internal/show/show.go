// Package show presents batches to people: as aligned text, with the middle of anything long left out,
// and as pictures.
package show

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/manymat/manymat/internal/arrayfile"
)

// The most that is shown in full.
const (
	mostMatrices = 8
	mostRows     = 20
	mostColumns  = 12
	// mostNumbers holds even for a Full printer.
	mostNumbers = 1 << 22
)

// Printer prints arrays, of which it keeps only the numbers that it will show. It is a arrayfile.Sink.
type Printer struct {
	// Precision is the number of significant digits. At 0, the last digits are left out, which in a computed
	// result are mostly rounding.
	Precision int
	// Full leaves nothing out.
	Full bool

	samples []*sample
}

// sample is the visible part of an array.
type sample struct {
	arrayfile.Header
	title string
	// items, rows and cols list the visible indices. Without matrices there is one item, whose rows are the batch.
	items, rows, cols []int
	// wanted has the visible elements, counted with the last axis fastest, and values those found so far.
	wanted []int
	values []complex128
	// seen counts the elements that have passed.
	seen int
	// entries stands in for all that if the array is too large to be dense.
	entries []arrayfile.Entry
}

// newSample takes the items from number first on, of which there are count.
func (p *Printer) newSample(h arrayfile.Header, first, count int) (*sample, error) {
	s := &sample{Header: h, title: fmt.Sprintf("%s: %v %v", arrayfile.Plain(h.Name), h.DType, h.Shape)}
	p.samples = append(p.samples, s)
	size := h.Item().Len()
	if p.Full && count*size > mostNumbers {
		return nil, fmt.Errorf("%s has too many numbers to print in full: the limit is %d", arrayfile.Plain(h.Name), mostNumbers)
	}
	if count*size == 0 {
		return s, nil
	}
	width := size
	if h.ItemAxes == 2 {
		width = h.Item()[1]
		s.items, s.rows = p.visible(first, count, mostMatrices), p.visible(0, h.Item()[0], mostRows)
	} else {
		s.items, s.rows = []int{0}, p.visible(first, count, mostRows)
	}
	s.cols = p.visible(0, width, mostColumns)
	for _, item := range s.items {
		for _, row := range s.rows {
			for _, col := range s.cols {
				if min(item, row, col) != gap {
					s.wanted = append(s.wanted, item*size+row*width+col)
				}
			}
		}
	}
	return s, nil
}

// gap stands for the indices that are left out.
const gap = -1

// visible returns count indices from first on or, if there are more than most, a few at each end.
func (p *Printer) visible(first, count, most int) (indices []int) {
	edge := most / 3
	for i := 0; i < count; i++ {
		if count > most && i == edge && !p.Full {
			indices, i = append(indices, gap), count-edge
		}
		indices = append(indices, first+i)
	}
	return indices
}

// Begin announces the arrays.
func (p *Printer) Begin(headers ...arrayfile.Header) error {
	for _, h := range headers {
		if _, err := p.newSample(h, 0, h.Batch().Len()); err != nil {
			return err
		}
	}
	return nil
}

// Append takes the next items of each array.
func (p *Printer) Append(_ context.Context, parts ...*arrayfile.Array) error {
	for k, part := range parts {
		s := p.samples[k]
		for _, i := range s.wanted[len(s.values):] {
			if i >= s.seen+part.Shape.Len() {
				break
			}
			s.values = append(s.values, part.At(part.Offset(i-s.seen)))
		}
		s.seen += part.Shape.Len()
	}
	return nil
}

// Print prints each array under a line with its name, type and shape.
func (p *Printer) Print(w io.Writer) error {
	var text strings.Builder
	for _, s := range p.samples {
		text.WriteString(s.title + "\n")
		values := s.values
		for _, item := range s.items {
			if item == gap {
				text.WriteString("...\n")
				continue
			}
			if s.ItemAxes == 2 && len(s.Batch()) > 0 {
				text.WriteString(subscript(s.Batch(), item) + "\n")
			}
			writeTable(&text, p.cells(s, &values))
		}
		writeTable(&text, p.entryCells(s))
	}
	_, err := io.WriteString(w, text.String())
	return err
}

// cells returns the table of one item, whose numbers it takes from the front of values.
func (p *Printer) cells(s *sample, values *[]complex128) (table [][]string) {
	for _, row := range s.rows {
		if row == gap {
			table = append(table, slices.Repeat([]string{"..."}, len(table[0])))
			continue
		}
		var cells []string
		if s.ItemAxes < 2 && len(s.Batch()) > 0 {
			cells = append(cells, subscript(s.Batch(), row))
		}
		for _, col := range s.cols {
			if col == gap {
				cells = append(cells, "...")
			} else {
				cells, *values = append(cells, p.number((*values)[0], s.DType)), (*values)[1:]
			}
		}
		table = append(table, cells)
	}
	return table
}

// Label names item i of a batch of the given shape as NumPy would index it: 7, or (1, 3).
func Label(batch arrayfile.Shape, i int) string {
	if len(batch) < 2 {
		return strconv.Itoa(i)
	}
	return arrayfile.Shape(batch.Index(i)).String()
}

func subscript(batch arrayfile.Shape, i int) string {
	return "[" + strings.Trim(Label(batch, i), "()") + "]"
}
