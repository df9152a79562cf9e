package filejob

import (
	"fmt"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/arrayfile"
	"github.com/manymat/manymat/internal/engine"
)

// measureProduct is measure for a product or a covariance. As in NumPy, a B of one axis is a vector.
// So is one row or column that does not fit as a matrix.
func measureProduct(r Request, sources []*arrayfile.Source) (geometry, error) {
	hasB := len(sources) > 1
	g, err := fitProduct(r, sources, hasB && len(sources[1].Shape) == 1)
	if err != nil && hasB && isLine(sources[1]) {
		if vectors, err := fitProduct(r, sources, true); err == nil {
			return vectors, nil
		}
	}
	return g, err
}

func fitProduct(r Request, sources []*arrayfile.Source, vector bool) (geometry, error) {
	g := geometry{options: r.Options, vector: vector}
	var factors [2]array.Shape
	for i, s := range sources[:min(len(sources), len(factors))] {
		switch axes := len(s.Shape); {
		case i == 1 && g.vector:
			factors[i] = array.Shape{Rows: 1, Cols: 1}
		case axes < 2:
			return g, fmt.Errorf("%s has shape %v, but %s needs matrices: (m, n) or (..., m, n)", s.Name, s.Shape, r.Op.PublicName())
		default:
			factors[i] = array.Shape{Rows: s.Shape[axes-2], Cols: s.Shape[axes-1]}
		}
	}
	g.size = r.Op.ProductSize(r.Options, factors[0], factors[1])
	if err := engine.CheckProduct(r.Op, workingType(r, sources), r.Options, r.Coefficients, g.size); err != nil {
		return g, err
	}
	return g.join(r, sources)
}
