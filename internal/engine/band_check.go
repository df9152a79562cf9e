package engine

import (
	"fmt"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/op"
)

// measureBanded is the end of takeInputs for the operations of op.Banded, whose last input is b.
func (j *job) measureBanded(c *Call) error {
	b := j.views[j.inputs-1].layout
	j.band, j.pattern, j.dtype = c.Band, c.Pattern, j.views[0].dtype
	n, err := j.measureMatrix()
	switch {
	case j.dtype == array.I32:
		return errorf(ErrType, "%s has type %v: use f32, f64, c64 or c128", j.name(0), j.dtype)
	case err != nil:
		return err
	case n > op.MaxLength:
		return errorf(ErrShape, "the order is %d, and the largest supported is %d", n, op.MaxLength)
	case b.Rows != n:
		return errorf(ErrShape, "input b has shape %v, but its matrices must have %d rows, as A has", b.Shape, n)
	}
	if j.size.M, j.size.N = n, n; b.Cols == 0 {
		j.size.M = 0 // There is nothing to do.
	}
	for i := range j.inputs {
		if t := j.views[i].dtype; t != j.dtype {
			return errorf(ErrType, "%s has type %v, but must have %v as %s has", j.name(i), t, j.dtype, j.name(0))
		}
		if err := j.broadcast(i); err != nil {
			return err
		}
	}
	return nil
}

// measureMatrix checks the inputs before b, and returns the order of A.
func (j *job) measureMatrix() (n int, err error) {
	first := j.views[0].layout.Shape
	switch j.op {
	case op.Tridiag:
		return j.measureDiagonals()
	case op.BandSolve:
		if err := CheckBand(j.band); err != nil {
			return 0, err
		}
		if rows := j.band.Lower + j.band.Upper + 1; first.Rows != rows {
			return 0, errorf(ErrShape, "input ab has shape %v, but with bandwidths %d and %d its matrices must have %d rows",
				first, j.band.Lower, j.band.Upper, rows)
		}
		return first.Cols, nil
	}
	if j.pattern == nil || j.pattern.analysis == nil {
		return 0, errorf(ErrShape, "the pattern is nil or was never analysed")
	}
	if first.Rows != j.pattern.analysis.Values || first.Cols != 1 {
		return 0, errorf(ErrShape, "input a has shape %v, but must hold columns of the pattern's %d values", first, j.pattern.analysis.Values)
	}
	return j.pattern.analysis.N, nil
}

func (j *job) measureDiagonals() (n int, err error) {
	n = j.views[1].layout.Rows
	for i := range 3 {
		s := j.views[i].layout.Shape
		switch short := s.Rows == n-1; {
		case s.Cols != 1:
			return 0, errorf(ErrShape, "%s has shape %v, but a diagonal is a column: count×n×1", j.name(i), s)
		case short && j.band.Periodic:
			return 0, errorf(ErrShape, "%s has %d entries, but in a periodic system it has %d, with its corner", j.name(i), s.Rows, n)
		case !short && s.Rows != n:
			return 0, errorf(ErrShape, "%s has %d entries, but d has %d, so it must have as many or one fewer", j.name(i), s.Rows, n)
		}
	}
	return n, nil
}

// CheckBand returns an error unless bandsolve takes the bandwidths.
func CheckBand(b op.Band) error {
	if min(b.Lower, b.Upper) < 0 || max(b.Lower, b.Upper) > op.MaxBandwidth {
		return fmt.Errorf("%w: the bandwidths are %d and %d, but each must be from 0 to %d", ErrShape, b.Lower, b.Upper, op.MaxBandwidth)
	}
	return nil
}
