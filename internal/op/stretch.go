package op

import (
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/tile"
)

// stretchedGrid is a GPU's plan for the triangles that only BeatsBlocked admits.
var stretchedGrid = tile.Plan{Rows: 16, Cols: 16, Stage: true}

// BeatsBlocked reports whether a kernel takes the size, and is faster than the blocked algorithm in a batch that fills
// a GPU. That is so while the registers of one block hold the matrix, and the code stays short.
func (o *Operation) BeatsBlocked(t array.DType, opts Options, s Size) bool {
	side := max(s.M, s.N)
	within := func(order, f32, eightBytes int) bool {
		return t.Size() == 4 && order <= f32 || t.Size() == 8 && order <= eightBytes
	}
	switch {
	case t == array.C128 && side > MaxOrder && (o == Inv || o == Solve):
		return false
	case !o.IsLarge(opts, s):
		return true
	case opts.Has(RCond):
		return false
	case o == Chol || o == SPDInv || o == CholInv:
		return within(side, 256, 192)
	case o == QR || o == QRR:
		return within(side, 208, 160)
	}
	return o.IsCovariance() && within(s.M, 176, 144) && s.N <= tile.BlockColumns
}
