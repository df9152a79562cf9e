package simd

// vreg is a virtual register. Most are assigned once; variables and loop counters are not.
type vreg int32

const (
	memory vreg = -1 // as a source: the instruction's address
	none   vreg = 0
	frame  vreg = 1 // the address of the Header, always in the machine's Frame register
)

// class is a kind of register.
type class uint8

const (
	generalClass class = iota
	vectorClass
	maskClass // only where the machine has mask registers
	classes
)

// virtual describes a virtual register.
type virtual struct {
	class class
	// fixed ones are never assigned: they are constants or fields of the Header, read from their home.
	fixed bool
	depth int32 // the number of regions around its definition
	home  Place // where it is in memory, unless the kind is InRegister
}

// address is base + index<<shift + disp.
type address struct {
	base, index vreg
	disp        int32
	shift       uint8
}

func (a address) plus(bytes int) address {
	a.disp += int32(bytes)
	return a
}

// inst is a machine instruction over virtual registers. Its sources are the X, Y and Z of op.
type inst struct {
	op   Opcode
	dies uint8 // bit i says that this is the last read of reads()[i]
	imm  int32
	dst  vreg
	src  [3]vreg
	at   address
}

// reads returns the registers that the instruction reads. Those up to frame need no allocation.
func (in *inst) reads() [5]vreg {
	return [5]vreg{in.src[0], in.src[1], in.src[2], in.at.base, in.at.index}
}

// kills reports whether the instruction is the last to read what v holds.
func (in *inst) kills(v vreg) bool {
	for i, u := range in.reads() {
		if u == v && in.dies>>i&1 != 0 {
			return true
		}
	}
	return false
}

func (in *inst) isMarker() bool { return in.op >= enter && in.op <= leave }

// hasEffect reports whether the instruction matters even when nothing reads its result.
func (in *inst) hasEffect() bool {
	return in.op > leave && in.dst == none && !in.op.isTest()
}

func (in *inst) isFused() bool { return in.op == VFMA || in.op == VFNMA }

// region is the code between an enter and its leave. It is skipped unless the flags at its start
// meet the condition begin, and at its end is repeated if they meet again.
type region struct {
	begin, again Condition
	rare         bool
	turns        float64 // about how often it runs when it is reached; 0 if unknown
	start, end   int     // the positions of its markers

	// What is live at its first instruction, just past its exit, and after its end.
	inside, staying, after bitset
	// growth is how many more registers it needs, at worst, than are live at its start.
	growth [classes]int
}

func (r *region) isLoop() bool { return r.again != Never }

// isEndless reports whether only an exit leaves the region.
func (r *region) isEndless() bool { return r.again == Always }

// function is a whole kernel in machine instructions.
type function struct {
	*target
	code       []inst
	virtuals   []virtual
	regions    []*region
	streams    []stream
	pool       []byte
	frameBytes int
}

// setCode replaces the instructions, of which the first must be a nop: position 0 means nowhere.
func (f *function) setCode(code []inst) {
	f.code = code
	for pos := range code {
		switch in := &code[pos]; in.op {
		case enter:
			f.regions[in.imm].start = pos
		case leave:
			f.regions[in.imm].end = pos
		}
	}
}

// span is the range of positions outside which a virtual register holds nothing of use.
type span struct{ first, last int32 }

// spans returns the span of every virtual register.
func (f *function) spans() []span {
	spans := make([]span, len(f.virtuals))
	var loops []*region
	touch := func(v vreg, pos int) {
		s := &spans[v]
		if s.last == 0 {
			s.first = int32(pos)
		}
		for _, loop := range loops {
			if loop.start > int(s.first) { // it must last for the loop's next turn
				pos = loop.end
				break
			}
		}
		s.last = max(s.last, int32(pos))
	}
	for pos := range f.code {
		in := &f.code[pos]
		switch {
		case in.op == enter && f.regions[in.imm].isLoop():
			loops = append(loops, f.regions[in.imm])
		case in.op == leave && f.regions[in.imm].isLoop():
			loops = loops[:len(loops)-1]
		}
		for _, v := range in.reads() {
			if v > frame {
				touch(v, pos)
			}
		}
		if in.dst != none {
			touch(in.dst, pos)
		}
	}
	return spans
}

// readers returns how many times each virtual register is read.
func (f *function) readers() []int32 {
	counts := make([]int32, len(f.virtuals))
	for pos := range f.code {
		for _, v := range f.code[pos].reads() {
			if v > frame {
				counts[v]++
			}
		}
	}
	return counts
}

// accesses returns, for every virtual register, the positions that read it and that write it, in order.
func (f *function) accesses() (reads, writes [][]int32) {
	counts, total := make([][2]int32, len(f.virtuals)), 0
	for pos := range f.code {
		in := &f.code[pos]
		for _, v := range in.reads() {
			if v > frame {
				counts[v][0]++
				total++
			}
		}
		counts[in.dst][1]++
	}
	space := make([]int32, total+len(f.code))
	reads, writes = make([][]int32, len(counts)), make([][]int32, len(counts))
	for v, n := range counts {
		reads[v], writes[v], space = space[:0], space[n[0]:n[0]], space[n[0]+n[1]:]
	}
	for pos := range f.code {
		in := &f.code[pos]
		for _, v := range in.reads() {
			if v > frame {
				reads[v] = append(reads[v], int32(pos))
			}
		}
		writes[in.dst] = append(writes[in.dst], int32(pos))
	}
	return reads, writes
}

// from returns the tail of sorted positions that are at least pos.
func from(positions []int32, pos int) []int32 {
	low, high := 0, len(positions)
	for low < high {
		if mid := (low + high) / 2; int(positions[mid]) < pos {
			low = mid + 1
		} else {
			high = mid
		}
	}
	return positions[low:]
}

// anyBetween reports whether one of the sorted positions lies strictly between low and high.
func anyBetween(positions []int32, low, high int) bool {
	rest := from(positions, low+1)
	return len(rest) > 0 && int(rest[0]) < high
}
