package ir

import "slices"

// Pair returns a program that does the work of two blocks of p, instruction by instruction in turn, so
// that one's arithmetic fills the other's waits. Where the first block uses buffer i, the second uses
// buffer twins[i], with the same item numbers, and its private memory follows the first's. It returns
// nil unless p is Pairable, keeps to its own items in global memory, and leaves enough buffers free.
func Pair(p *Program) (paired *Program, twins map[int]int) {
	if twins = twinBuffers(p); twins == nil {
		return nil, nil
	}
	q := *p
	q.Pairable, q.Values, q.Code = false, slices.Clone(p.Values), nil
	secondPrivate := (p.PrivateBytes + 15) &^ 15 // which keeps aligned runs aligned
	q.PrivateBytes += secondPrivate
	for buffer, twin := range twins {
		if l := p.Listings[buffer]; l.Sweep { // One sweep serves both.
			q.Listings[buffer].Fetch, q.Listings[twin] = 2*l.Fetch, Listing{List: uint8(twins[int(l.List)])}
		} else if l.List != 0 {
			q.Listings[twin] = Listing{List: uint8(twins[int(l.List)]), Fetch: l.Fetch}
		}
	}
	newValue := func(info Info) Value {
		q.Values = append(q.Values, info)
		return Value(len(q.Values) - 1)
	}
	twinOf := make([]Value, len(p.Values))
	twin := func(v Value) Value { return twinOf[v] }
	for _, in := range p.Code {
		common := in.Op == OwnItem || in.Dst != None && p.Values[in.Dst].Uniform
		in.EachDef(func(v Value) {
			if common {
				twinOf[v] = v
			} else if twinOf[v] == None {
				twinOf[v] = newValue(p.Values[v])
			}
		})
		merge, votes := merges[in.Op]
		switch a := in.Args[0]; {
		case votes && twin(a) != a:
			in.Args[0] = newValue(p.Values[a])
			q.Code = append(q.Code, Instr{Op: merge, Dst: in.Args[0], Args: [3]Value{a, twin(a)}}, in)
		case common || in.Op > AtomicAdd:
			q.Code = append(q.Code, in)
		default:
			q.Code = append(q.Code, in, in.renamed(twin, twins, secondPrivate))
		}
	}
	return &q, twins
}

// merges has the operations that consult all lanes, and how the two blocks' operands become one.
var merges = map[Op]Op{If: Or, While: Or, Greatest: Max}

// twinBuffers gives each buffer that p uses a free one, or returns nil if p cannot be paired.
func twinBuffers(p *Program) map[int]int {
	if !p.Pairable || p.SharedBytes > 0 {
		return nil
	}
	var used [MaxBuffers]bool
	for _, in := range p.Code {
		if in.Op == Lane || in.Op == First || in.Op.CrossesLanes() {
			return nil
		}
		if in.Mem != nil && in.Mem.Space == Global {
			used[in.Mem.Buffer] = true
			if list := p.Listings[in.Mem.Buffer].List; list != 0 {
				used[list] = true
			}
		}
	}
	twins, taken := map[int]int{}, used
	for i := range used {
		if free := slices.Index(taken[:], false); used[i] && free < 0 {
			return nil
		} else if used[i] {
			twins[i], taken[free] = free, true
		}
	}
	return twins
}

// renamed returns a copy of the instruction with other values and buffers, and private memory
// further on by the given bytes.
func (in Instr) renamed(value func(Value) Value, buffers map[int]int, privateBytes int) Instr {
	if in.Mem != nil {
		m := *in.Mem
		m.Values = slices.Clone(m.Values)
		if m.Space == Private {
			m.Const += privateBytes / m.Elem.Size()
		} else {
			m.Buffer = buffers[m.Buffer]
		}
		in.Mem = &m
	}
	in.rename(value)
	return in
}
