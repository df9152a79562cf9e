package arm64

import (
	"encoding/binary"

	"github.com/manymat/manymat/internal/backend/simd"
)

// assembler appends words to a chunk. A result may have the register of any source, so an expansion
// writes it only after its last read.
type assembler struct{ *simd.Chunk }

// put appends a word with its register fields, of which those that it lacks are given as 0.
func (a assembler) put(word uint32, d, n, m simd.Register) {
	a.Code = binary.LittleEndian.AppendUint32(a.Code, word|uint32(d&31)|uint32(n&31)<<5|uint32(m&31)<<16)
}

func (a assembler) instruction(in *simd.Instruction) {
	r, y := &table[in.Op], in.Y.Base
	word := r.word
	if in.Wide && r.lanes == sized {
		word |= sizeBit
	}
	switch r.shape {
	case binaryOp:
		a.put(word, in.Dst, in.X, y)
	case exchanged:
		a.put(word, in.Dst, y, in.X)
	case unaryOp:
		a.put(word, in.Dst, y, 0)
	case load:
		if in.Y.Kind == simd.InRegister {
			a.copy(in.Op, in.Dst, y)
		} else {
			a.access(r, in.Dst, in.Y)
		}
	case store:
		a.access(r, in.X, in.Y)
	case shiftLeft, shiftRight:
		a.shiftLanes(r, in)
	default:
		if in.Op < simd.VLoad {
			a.general(in)
		} else {
			a.vector(in)
		}
	}
}

// copy does a load whose source is a register.
func (a assembler) copy(op simd.Opcode, d, n simd.Register) {
	switch op {
	case simd.Load:
		a.put(orr, d, zero, n)
	case simd.Load32:
		a.put(orr32, d, zero, n)
	case simd.LoadSigned32:
		a.bitField(sbfm, d, n, 0, 31)
	default:
		a.put(orrVectors, d, n, n)
	}
}
