package cpu

import (
	"bytes"
	"math"
	"math/big"
	"slices"
	"strings"
)

func (e *emulator) vectorStep() {
	// Float instructions end in ps or pd, and integer ones in d or q.
	name, size := e.name[:len(e.name)-1], 4
	if strings.HasSuffix(e.name, "pd") && e.name[1] != 'p' || strings.HasSuffix(e.name, "q") {
		size = 8
	}
	if e.mask != "" && (name == "vmovup" || name == "vblendmp" && strings.Contains(e.operands[2], "PTR")) {
		e.maskedStep(size)
		return
	}
	switch e.name {
	case "vzeroupper":
	case "vmovups", "vmovss", "vmovsd", "vmovd", "vmovq", "vmovlps":
		e.result(e.operand(1))
	case "vmovhps":
		if len(e.operands) == 2 {
			e.result(e.operand(1)[8:])
		} else {
			e.result(slices.Concat(e.operand(1)[:8], e.operand(2)))
		}
	case "vinsertf32x4", "vinsertps":
		x, at := bytes.Clone(e.operand(1)), integer(e.operand(3))*16
		if e.name == "vinsertps" {
			at = integer(e.operand(3)) >> 4 * 4
		}
		copy(x[at:], e.operand(2))
		e.result(x)
	case "vextractf32x4":
		e.result(e.operand(1)[16*integer(e.operand(2)):][:16])
	case "vextractps":
		e.result(e.operand(1)[4*integer(e.operand(2)):][:4])
	case "vpbroadcastd", "vpbroadcastq":
		e.result(bytes.Repeat(e.operand(1)[:size], 64/size))
	case "vgatherdps", "vgatherqpd", "vscatterdps", "vscatterqpd":
		e.indexedStep(size)
	default:
		e.laneStep(name, size)
	}
}

// maskedStep does a store, or a blend with memory. Lanes outside the mask touch none.
func (e *emulator) maskedStep(size int) {
	x := bytes.Clone(e.operand(1))
	for lane := range 64 / size {
		switch at := lane * size; {
		case integer(e.register(e.mask))>>lane&1 == 0:
		case len(e.operands) == 2:
			copy(e.bytesAt(e.address(e.operands[0], 0, 0)+int64(at), size), x[at:])
		default:
			copy(x[at:], e.bytesAt(e.address(e.operands[2], 0, 0)+int64(at), size))
		}
	}
	if len(e.operands) == 3 {
		e.result(x)
	}
}

func (e *emulator) indexedStep(size int) {
	gathers := e.name[1] == 'g'
	if gathers && strings.Contains(e.operands[1], e.operands[0]+"*") {
		panic("the index is also the destination")
	}
	for lane := range 64 / size {
		if integer(e.register(e.mask))>>lane&1 == 0 {
			continue
		}
		if gathers {
			copy(e.operand(0)[lane*size:], e.bytesAt(e.address(e.operands[1], lane, size), size))
		} else {
			copy(e.bytesAt(e.address(e.operands[0], lane, size), size), e.operand(1)[lane*size:])
		}
	}
	clear(e.register(e.mask))
}

// laneStep does an instruction that fills a whole vector or mask. The name lacks its last letter.
func (e *emulator) laneStep(name string, size int) {
	var operands [4][]byte
	for i := range e.operands {
		operands[i] = e.operand(i)
	}
	out, bits := make([]byte, 64), int64(0)
	for lane := range 64 / size {
		x := e.lane(name, size, lane, &operands)
		putInteger(out[lane*size:][:size], x)
		bits |= x & 1 << lane
	}
	if e.operands[0][0] == 'k' {
		putInteger(out, bits)
	}
	e.result(out)
}

func (e *emulator) lane(name string, size, lane int, operands *[4][]byte) int64 {
	at := func(i, lane int) int64 { return integer(operands[i][lane*size:][:size]) }
	real := func(i int) float64 { return float(operands[i][lane*size:][:size]) }
	pick := func(first bool) int64 { return at(2-int(truth(first)), lane) }
	perQuad := 16 / size
	quad, within := lane-lane%perQuad, lane%perQuad
	switch name {
	case "vsqrtp":
		return floatBits(math.Sqrt(real(1)), size)
	case "vpsll":
		return at(1, lane) << integer(operands[2])
	case "vpsrl":
		return int64(uint64(at(1, lane)) << (64 - 8*size) >> (int64(64-8*size) + integer(operands[2])))
	case "vunpcklp":
		return at(1+within%2, quad+within/2)
	case "vunpckhp":
		return at(1+within%2, quad+within/2+perQuad/2)
	case "vshufp":
		return at(1+within/2, quad+int(integer(operands[3])>>(2*within)&3))
	case "vblendmp":
		return pick(integer(e.register(e.mask))>>lane&1 == 0)
	}

	x, y, i, j := real(1), real(2), at(1, lane), at(2, lane)
	switch name {
	case "vaddp":
		return floatBits(x+y, size)
	case "vsubp":
		return floatBits(x-y, size)
	case "vmulp":
		return floatBits(x*y, size)
	case "vdivp":
		return floatBits(x/y, size)
	case "vminp":
		return pick(x < y)
	case "vmaxp":
		return pick(x > y)
	case "vfmadd132p", "vfmadd213p", "vfmadd231p", "vfnmadd132p", "vfnmadd213p", "vfnmadd231p":
		order := name[len(name)-4:]
		a, b, c := real(int(order[0]-'1')), real(int(order[1]-'1')), real(int(order[2]-'1'))
		if name[2] == 'n' {
			a = -a
		}
		return floatBits(fused(a, b, c, size), size)
	case "vcmpeqp":
		return truth(x == y)
	case "vcmpneqp":
		return truth(x != y)
	case "vcmplt_oqp":
		return truth(x < y)
	case "vcmple_oqp":
		return truth(x <= y)
	case "vcmpgt_oqp":
		return truth(x > y)
	case "vcmpge_oqp":
		return truth(x >= y)
	case "vpcmpeq":
		return truth(i == j)
	case "vpcmpgt":
		return truth(i > j)
	case "vandp":
		return i & j
	case "vorp":
		return i | j
	case "vxorp":
		return i ^ j
	case "vpadd":
		return i + j
	case "vpsub":
		return i - j
	case "vpmull":
		return i * j
	case "vpmulud":
		return int64(uint32(i)) * int64(uint32(j))
	case "vpmins":
		return min(i, j)
	case "vpmaxs":
		return max(i, j)
	}
	panic("unknown instruction")
}

// fused returns a·b + c, rounded once to the given size.
func fused(a, b, c float64, size int) float64 {
	x := math.FMA(a, b, c)
	if size == 8 || x == 0 || math.IsNaN(x) || math.IsInf(x, 0) {
		return x
	}
	const enough = 1024 // bits to hold any such sum exactly
	rounded, _ := new(big.Float).SetPrec(enough).Add(big.NewFloat(a*b), big.NewFloat(c)).Float32()
	return float64(rounded)
}

func truth(b bool) int64 {
	if b {
		return 1
	}
	return 0
}
