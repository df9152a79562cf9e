// Package array describes batches of matrices without Go's types: element type, shape and strides.
package array

import "fmt"

// DType is an element type.
type DType uint8

// The element types. I32 is for pivots and statuses, and I64 only for writing counts to files.
const (
	F32 DType = iota
	F64
	C64
	C128
	I32
	I64
)

// Floats lists the types that operations compute in.
var Floats = []DType{F32, F64, C64, C128}

var dtypes = [...]struct {
	name string
	size int
	real DType
}{
	F32:  {"f32", 4, F32},
	F64:  {"f64", 8, F64},
	C64:  {"c64", 8, F32},
	C128: {"c128", 16, F64},
	I32:  {"i32", 4, I32},
	I64:  {"i64", 8, I64},
}

func (t DType) String() string { return dtypes[t].name }

// Size returns the bytes in one element.
func (t DType) Size() int { return dtypes[t].size }

// Real returns the type of an element's real part.
func (t DType) Real() DType { return dtypes[t].real }

// Complex returns the complex type with the precision of t.
func (t DType) Complex() DType {
	if t.Real() == F32 {
		return C64
	}
	return C128
}

// IsComplex reports whether an element is a pair of reals.
func (t DType) IsComplex() bool { return t.Real() != t }

// IsInteger reports whether t is I32 or I64.
func (t DType) IsInteger() bool { return t >= I32 }

// Epsilon returns the distance from 1 to the next number of the precision of t.
func (t DType) Epsilon() float64 {
	if t.Real() == F32 {
		return 0x1p-23
	}
	return 0x1p-52
}

// ParseFloat returns the member of Floats with the given name.
func ParseFloat(name string) (DType, error) {
	for _, t := range Floats {
		if t.String() == name {
			return t, nil
		}
	}
	return 0, fmt.Errorf("unknown element type %q: use f32, f64, c64 or c128", name)
}
