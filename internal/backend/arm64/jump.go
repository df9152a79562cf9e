package arm64

import (
	"encoding/binary"

	"github.com/manymat/manymat/internal/backend/simd"
)

// nearBytes bounds the distance of a conditional branch.
const nearBytes = 1 << 20

// start sets the bases of spills and constants. The latter can be further away than an adr reaches.
func (a assembler) start() {
	a.add(spills, frame, -spillBias)
	a.PoolRefs = append(a.PoolRefs, len(a.Code))
	a.put(adr, pool, 0, 0)
	a.put(movz, scratch, 0, 0)
	a.put(movk|upperHalf, scratch, 0, 0)
	a.put(addShifted, pool, pool, scratch)
}

func (e encoder) AppendJump(code []byte, when simd.Condition, distance int) []byte {
	word, skipped := uint32(branch), 0
	switch {
	case when == simd.Always:
	case -nearBytes <= distance && distance < nearBytes:
		word = branchIf | conditions[when]
	default:
		code, skipped = binary.LittleEndian.AppendUint32(code, branchIf|2<<5|conditions[when.Not()]), 4
	}
	if code = binary.LittleEndian.AppendUint32(code, word); distance <= 0 {
		e.Resolve(code[len(code)-4:], distance-skipped)
	}
	return code
}

func (encoder) Resolve(code []byte, distance int) {
	fill := func(word int, field uint32) {
		binary.LittleEndian.PutUint32(code[4*word:], binary.LittleEndian.Uint32(code[4*word:])|field)
	}
	switch d := uint32(distance); binary.LittleEndian.Uint32(code) {
	case adr | uint32(pool):
		fill(1, d&0xffff<<5)
		fill(2, d>>16<<5)
	case branch:
		fill(0, d/4&(1<<26-1))
	default:
		fill(0, d/4&(1<<19-1)<<5)
	}
}
