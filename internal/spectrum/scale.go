package spectrum

import (
	"math"

	"github.com/manymat/manymat/internal/status"
)

// largest returns the greatest magnitude of any part of v, which is NaN if any is.
func (v vector[R]) largest() float64 {
	var most uint64
	for _, plane := range v.planes() {
		for _, x := range plane {
			most = max(most, math.Float64bits(float64(x))<<1)
		}
	}
	return math.Float64frombits(most >> 1)
}

// largest returns the greatest magnitude of any part of a. It fails with the code unless that is finite.
func (s *solver[R]) largest(a matrix[R], code status.Code) (most float64) {
	for j := range a.cols {
		s.poll()
		most = max(most, a.column(j).largest())
	}
	s.requireFinite(most, code)
	return most
}

func (s *solver[R]) requireFinite(x float64, code status.Code) {
	if !(math.Abs(x) <= math.MaxFloat64) {
		s.fail(code, noStep)
	}
}

// scale multiplies a by 2^e, where |e| ≤ 2044.
func (s *solver[R]) scale(a matrix[R], e int) {
	first, second := pow2(e/2), pow2(e-e/2)
	for j := range a.cols {
		s.poll()
		for _, plane := range a.column(j).planes() {
			for i, x := range plane {
				plane[i] = R(float64(x) * first * second)
			}
		}
	}
}

// normalize divides a by 2^e, where e is even, so that its largest element has the given exponent or one less.
// It fails with the code unless a is finite.
func (s *solver[R]) normalize(a matrix[R], target int, code status.Code) (e int) {
	e = max((exponent(s.largest(a, code))+1-target)&^1, -2*(s.maxExponent-1))
	s.scale(a, -e)
	return e
}

// restore returns x·2^e, and fails if that overflows.
func (s *solver[R]) restore(x float64, e int) R {
	y := R(math.Ldexp(x, e))
	s.requireFinite(float64(y), status.Overflow)
	return y
}
