package conformance

import "github.com/manymat/manymat/internal/array"

// layout is a way to place the operands of a call in memory.
type layout struct {
	name string
	// strides places operand i.
	strides func(s array.Shape, i int) array.Strides
	// margin is the number of guard elements on each side. An odd one spoils the alignment.
	margin int
}

var (
	rowMajor = layout{"row-major", byRows(1, 0, 0), 64}
	// The two gapless layouts have kernels of their own and matter most, so they come up more often.
	layouts = []layout{
		rowMajor, rowMajor,
		{"row-major, unaligned", byRows(1, 0, 0), 65},
		{"column-major", byColumns(1, 0, 0), 64},
		{"gaps between matrices", byRows(1, 0, 3), 64},
		{"padded rows", byRows(1, 3, 1), 67},
		{"padded columns", byColumns(1, 1, 0), 64},
		{"strided", byRows(2, 1, 5), 65},
		{"negative strides", backwards, 64},
		{"batch axis fastest", interleaved, 64},
		{"mixed", mixed, 66},
	}
)

// byRows spaces elements by step, with further gaps after each row and each matrix.
func byRows(step, rowGap, matrixGap int) func(array.Shape, int) array.Strides {
	return func(s array.Shape, _ int) array.Strides {
		row := s.Cols*step + rowGap
		return array.Strides{Batch: s.Rows*row + matrixGap, Row: row, Col: step}
	}
}

func byColumns(step, columnGap, matrixGap int) func(array.Shape, int) array.Strides {
	return func(s array.Shape, _ int) array.Strides {
		col := s.Rows*step + columnGap
		return array.Strides{Batch: s.Cols*col + matrixGap, Row: step, Col: col}
	}
}

// backwards reverses every axis of the first operand, and all but one of the others.
func backwards(s array.Shape, i int) array.Strides {
	strides := byRows(1, 1, 0)(s, i)
	for axis, stride := range []*int{&strides.Col, &strides.Row, &strides.Batch} {
		if axis != i-1 {
			*stride = -*stride
		}
	}
	return strides
}

func interleaved(s array.Shape, _ int) array.Strides {
	return array.Strides{Batch: 1, Row: s.Cols * (s.Count + 1), Col: s.Count + 1}
}

// mixed gives neighbouring operands opposite orders.
func mixed(s array.Shape, i int) array.Strides {
	if i%2 == 0 {
		return byColumns(1, 0, 0)(s, i)
	}
	return byRows(1, 0, 0)(s, i)
}

// storage says how a call's operands are given to the device.
type storage struct {
	layout layout
	// onHost leaves the operands in host memory. Otherwise those of a GPU are copied there first.
	onHost bool
	// inPlace, unless nil, names an output that is the memory of an input.
	inPlace *alias
	// shared has bit i set if the first sample's input i is broadcast to the whole batch.
	shared int
	// withStatus asks for an array of status codes besides the list of failures.
	withStatus bool
}
