package simd

import "slices"

// longStretch is the number of instructions from which straight-line code is worth reordering.
const longStretch = 100

// sink reorders long straight-line code so that vector values are computed when they are first
// wanted. An unrolled algorithm makes many passes over a matrix that does not fit the registers;
// on demand, an element goes through several passes between one spill and the next.
//
// Code that stores to private memory is left alone: its order was chosen to suit the registers.
func sink(f *function) {
	s := sinker{
		code:    make([]inst, 0, len(f.code)),
		wanted:  make([]int32, len(f.virtuals)),
		delayed: make([]*inst, len(f.virtuals)),
	}
	for rest := f.code; len(rest) > 0; {
		n := 1 + slices.IndexFunc(rest, func(in inst) bool { return in.isMarker() })
		stretch := rest[:n] // the last instruction of all is a marker
		if n >= longStretch && !slices.ContainsFunc(stretch, func(in inst) bool { return in.op == VStore }) {
			s.reorder(stretch)
		} else {
			s.code = append(s.code, stretch...)
		}
		rest = rest[n:]
	}
	f.setCode(s.code)
}

type sinker struct {
	code    []inst
	wanted  []int32 // for each value, where it is first read once its readers have moved
	delayed []*inst // for each value, its instruction if that waits for a reader
}

func (s *sinker) reorder(stretch []inst) {
	start := int32(len(s.code)) + 1 // so positions left in wanted by earlier stretches are lower
	nextStore := start + int32(len(stretch))
	for i := len(stretch) - 1; i >= 0; i-- {
		in, pos := &stretch[i], start+int32(i)
		if to := s.wanted[in.dst]; in.hasEffect() {
			nextStore = pos
		} else if in.isQuick() && to > pos && (in.at == address{} || to <= nextStore) {
			s.delayed[in.dst], pos = in, to
		}
		for _, v := range in.reads() {
			if v > frame && (s.wanted[v] < start || pos < s.wanted[v]) {
				s.wanted[v] = pos
			}
		}
	}
	for i := range stretch {
		if in := &stretch[i]; s.delayed[in.dst] != in {
			s.place(in)
		}
	}
}

// place appends in, after the delayed instructions that it needs.
func (s *sinker) place(in *inst) {
	for _, v := range in.reads() {
		if v > frame && s.delayed[v] != nil {
			source := s.delayed[v]
			s.delayed[v] = nil
			s.place(source)
		}
	}
	s.code = append(s.code, *in)
}

// isQuick reports whether in makes a vector, and need not start early to be done in time.
func (in *inst) isQuick() bool {
	return in.op >= VLoad && in.dst != none && in.op != VDiv && in.op != VSqrt && in.op != VGather
}
