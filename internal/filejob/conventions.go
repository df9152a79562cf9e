package filejob

import (
	"slices"

	"github.com/manymat/manymat/internal/arrayfile"
	"github.com/manymat/manymat/internal/op"
)

// isLine reports whether s is one row or column, in a format that has no other way to spell a vector.
func isLine(s *arrayfile.Source) bool {
	return s.Convention != arrayfile.NumPy && len(s.Shape) == 2 && slices.Contains(s.Shape, 1)
}

// arrange returns the inputs with the shapes that they would have in NumPy.
func (g geometry) arrange(o *op.Operation, sources []*arrayfile.Source) []*arrayfile.Source {
	arranged, batchAxes := slices.Clone(sources), make([]int, len(sources))
	allMATLAB := true
	for i, s := range sources {
		item := g.item(o.Inputs[i].Form)
		if len(item) == 1 {
			arranged[i] = s.Vectors(item[0], batchAxes[0])
		}
		batchAxes[i] = len(arranged[i].Shape) - len(item)
		allMATLAB = allMATLAB && (s.Convention == arrayfile.MATLAB || batchAxes[i] <= 0)
	}
	// MATLAB lines up batch axes from the first, since it drops trailing axes of length 1.
	for i, axes := range batchAxes {
		if allMATLAB && axes > 0 {
			arranged[i] = arranged[i].Padded(axes, slices.Max(batchAxes)-axes)
		}
	}
	return arranged
}
