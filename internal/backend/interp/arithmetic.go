package interp

import "math"

// Each operation has a loop of its own, so that the compiler sees through it. Every result goes to
// memory, which also keeps Go from fusing a product with a later sum.

type (
	float   interface{ float32 | float64 }
	integer interface{ int32 | int64 | uint8 }
	word    interface{ uint32 | uint64 }
	number  interface{ float | integer }
)

func single[T any](m *machine, s *step) (d, a []T) {
	return vector[T](m, s.dst), vector[T](m, s.a)
}

func pair[T any](m *machine, s *step) (d, a, b []T) {
	return vector[T](m, s.dst), vector[T](m, s.a), vector[T](m, s.b)
}

func triple[T any](m *machine, s *step) (d, a, b, c []T) {
	return vector[T](m, s.dst), vector[T](m, s.a), vector[T](m, s.b), vector[T](m, s.c)
}

func comparison[T any](m *machine, s *step) (d []bool, a, b []T) {
	return vector[bool](m, s.dst), vector[T](m, s.a), vector[T](m, s.b)
}

func add[T number](m *machine, s *step) {
	d, a, b := pair[T](m, s)
	for i := range d {
		d[i] = a[i] + b[i]
	}
}

func sub[T number](m *machine, s *step) {
	d, a, b := pair[T](m, s)
	for i := range d {
		d[i] = a[i] - b[i]
	}
}

func mul[T number](m *machine, s *step) {
	d, a, b := pair[T](m, s)
	for i := range d {
		d[i] = a[i] * b[i]
	}
}

func mulWords32(m *machine, s *step) {
	d, a, b := pair[uint32](m, s)
	for i := range d {
		d[i] = uint32(uint64(a[i]) * uint64(b[i]) >> 32)
	}
}

func mulWords64(m *machine, s *step) {
	d, a, b := pair[uint64](m, s)
	for i := range d {
		d[i] = uint64(uint32(a[i])) * uint64(uint32(b[i]))
	}
}

func div[T float](m *machine, s *step) {
	d, a, b := pair[T](m, s)
	for i := range d {
		d[i] = a[i] / b[i]
	}
}

func quotient[T integer](m *machine, s *step) {
	d, a, b := pair[T](m, s)
	for i := range d {
		d[i] = T(uint32(a[i]) / uint32(b[i]))
	}
}

func fma64(m *machine, s *step) {
	d, a, b, c := triple[float64](m, s)
	for i := range d {
		d[i] = math.FMA(a[i], b[i], c[i])
	}
}

func fnma64(m *machine, s *step) {
	d, a, b, c := triple[float64](m, s)
	for i := range d {
		d[i] = math.FMA(-a[i], b[i], c[i])
	}
}

func fma32(m *machine, s *step) {
	d, a, b, c := triple[float32](m, s)
	for i := range d {
		d[i] = float32(oddSum(float64(a[i])*float64(b[i]), float64(c[i])))
	}
}

func fnma32(m *machine, s *step) {
	d, a, b, c := triple[float32](m, s)
	for i := range d {
		d[i] = float32(oddSum(float64(-a[i])*float64(b[i]), float64(c[i])))
	}
}

// oddSum returns x+y in a form that rounds to the same float32 as the exact sum. The nearest float64
// will do unless it may lie midway between two float32s; that one is moved a step towards the truth.
func oddSum(x, y float64) float64 {
	sum := x + y
	if math.Float64bits(sum)&(1<<28-1) == 0 {
		return roundToOdd(x, y, sum)
	}
	return sum
}

func roundToOdd(x, y, sum float64) float64 {
	part := sum - x
	switch lost := (x - (sum - part)) + (y - part); {
	case lost > 0:
		return math.Nextafter(sum, math.Inf(1))
	case lost < 0:
		return math.Nextafter(sum, math.Inf(-1))
	}
	return sum
}

// sqrt rounds twice for float32, which is harmless: float64 has more than twice its digits.
func sqrt[T float](m *machine, s *step) {
	d, a := single[T](m, s)
	for i := range d {
		d[i] = T(math.Sqrt(float64(a[i])))
	}
}

func neg[T word](m *machine, s *step) {
	d, a := single[T](m, s)
	for i := range d {
		d[i] = a[i] ^ ^(^T(0) >> 1)
	}
}

func abs[T word](m *machine, s *step) {
	d, a := single[T](m, s)
	for i := range d {
		d[i] = a[i] & (^T(0) >> 1)
	}
}

func lesser[T number](m *machine, s *step) {
	d, a, b := pair[T](m, s)
	for i := range d {
		if a[i] < b[i] {
			d[i] = a[i]
		} else {
			d[i] = b[i]
		}
	}
}

func greater[T number](m *machine, s *step) {
	d, a, b := pair[T](m, s)
	for i := range d {
		if a[i] > b[i] {
			d[i] = a[i]
		} else {
			d[i] = b[i]
		}
	}
}

func and[T integer](m *machine, s *step) {
	d, a, b := pair[T](m, s)
	for i := range d {
		d[i] = a[i] & b[i]
	}
}

func or[T integer](m *machine, s *step) {
	d, a, b := pair[T](m, s)
	for i := range d {
		d[i] = a[i] | b[i]
	}
}

func xor[T integer](m *machine, s *step) {
	d, a, b := pair[T](m, s)
	for i := range d {
		d[i] = a[i] ^ b[i]
	}
}

func complement[T integer](m *machine, s *step) {
	d, a := single[T](m, s)
	for i := range d {
		d[i] = ^a[i]
	}
}

func not(m *machine, s *step) {
	d, a := single[bool](m, s)
	for i := range d {
		d[i] = !a[i]
	}
}

func shl[T word](m *machine, s *step) {
	d, a := single[T](m, s)
	for i := range d {
		d[i] = a[i] << s.in.Imm
	}
}

func shr[T word](m *machine, s *step) {
	d, a := single[T](m, s)
	for i := range d {
		d[i] = a[i] >> s.in.Imm
	}
}

func eq[T number](m *machine, s *step) {
	d, a, b := comparison[T](m, s)
	for i := range d {
		d[i] = a[i] == b[i]
	}
}

func ne[T number](m *machine, s *step) {
	d, a, b := comparison[T](m, s)
	for i := range d {
		d[i] = a[i] != b[i]
	}
}

func lt[T number](m *machine, s *step) {
	d, a, b := comparison[T](m, s)
	for i := range d {
		d[i] = a[i] < b[i]
	}
}

func le[T number](m *machine, s *step) {
	d, a, b := comparison[T](m, s)
	for i := range d {
		d[i] = a[i] <= b[i]
	}
}

func choose[T integer](m *machine, s *step) {
	d, on, b, c := vector[T](m, s.dst), vector[uint8](m, s.a), vector[T](m, s.b), vector[T](m, s.c)
	for i := range d {
		d[i] = c[i] ^ (b[i]^c[i])&-T(on[i]) // a branch would be mispredicted
	}
}

func duplicate[T any](m *machine, s *step) { copy(single[T](m, s)) }

func convert[From, To integer](m *machine, s *step) {
	d, a := vector[To](m, s.dst), vector[From](m, s.a)
	for i := range d {
		d[i] = To(a[i])
	}
}
