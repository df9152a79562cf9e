package arrayfile

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/manymat/manymat/internal/array"
)

// kind is a class of numbers. The values are NumPy's letters.
type kind byte

const (
	boolean  kind = 'b'
	signed   kind = 'i'
	unsigned kind = 'u'
	floating kind = 'f'
	pair     kind = 'c'
)

// encoding is the way in which a file stores one element.
type encoding struct {
	kind      kind
	size      int
	bigEndian bool
}

var hostIsBigEndian = binary.NativeEndian.Uint16([]byte{0, 1}) == 1

// native returns the encoding that elements of type t have in memory.
func native(t array.DType) encoding {
	e := encoding{floating, t.Size(), hostIsBigEndian}
	if t.IsInteger() {
		e.kind = signed
	} else if t.IsComplex() {
		e.kind = pair
	}
	return e
}

// String names the type by its bits, as array.DType does.
func (e encoding) String() string {
	if e.kind == boolean {
		return "bool"
	}
	return fmt.Sprintf("%c%d", e.kind, 8*e.size)
}

// valid reports whether decode knows the encoding.
func (e encoding) valid() bool {
	switch e.kind {
	case boolean:
		return e.size == 1
	case signed, unsigned:
		return e.size == 1 || e.size == 2 || e.size == 4 || e.size == 8
	case floating:
		return e.size == 2 || e.size == 4 || e.size == 8
	case pair:
		return e.size == 8 || e.size == 16
	}
	return false
}

// dtype returns the type to compute in: booleans and integers widen to f64, and half to f32.
func (e encoding) dtype() array.DType {
	switch {
	case e.kind == pair && e.size == 8:
		return array.C64
	case e.kind == pair:
		return array.C128
	case e.kind == floating && e.size <= 4:
		return array.F32
	}
	return array.F64
}

// decode converts the elements in src and stores them in dst from offset on.
func (e encoding) decode(dst *Array, offset int, src []byte) error {
	for ; len(src) > 0; src, offset = src[e.size:], offset+1 {
		x := e.value(src[:e.size])
		if dst.DType == array.I32 && (real(x) != math.Trunc(real(x)) || real(x) < math.MinInt32 || real(x) > math.MaxInt32) {
			return fmt.Errorf("an element is %v, where a 32-bit integer is needed", real(x))
		}
		dst.Set(offset, x)
	}
	return nil
}

func (e encoding) value(b []byte) complex128 {
	if e.kind == pair {
		return complex(e.float(b[:e.size/2]), e.float(b[e.size/2:]))
	}
	var x float64
	switch e.kind {
	case boolean:
		x = float64(min(b[0], 1))
	case signed:
		spare := 64 - 8*e.size
		x = float64(int64(e.bits(b)<<spare) >> spare)
	case unsigned:
		x = float64(e.bits(b))
	default:
		x = e.float(b)
	}
	return complex(x, 0)
}

func (e encoding) float(b []byte) float64 {
	switch bits := e.bits(b); len(b) {
	case 2:
		return half(uint16(bits))
	case 4:
		return float64(math.Float32frombits(uint32(bits)))
	default:
		return math.Float64frombits(bits)
	}
}

// bits returns b as an unsigned integer.
func (e encoding) bits(b []byte) uint64 {
	var word [8]byte
	if e.bigEndian {
		copy(word[8-len(b):], b)
		return binary.BigEndian.Uint64(word[:])
	}
	copy(word[:], b)
	return binary.LittleEndian.Uint64(word[:])
}

// half returns the value of an IEEE binary16 number.
func half(bits uint16) float64 {
	exponent, fraction := int(bits>>10&0x1f), float64(bits&0x3ff)
	var x float64
	switch {
	case exponent == 0:
		x = math.Ldexp(fraction, -24)
	case exponent < 0x1f:
		x = math.Ldexp(1024+fraction, exponent-25)
	case fraction == 0:
		x = math.Inf(1)
	default:
		x = math.NaN()
	}
	if bits>>15 != 0 {
		return -x
	}
	return x
}
