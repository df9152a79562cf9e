package simd

// foldLoads turns a vector load whose result is read once into a memory operand of its reader, if
// no store and no marker lies between them.
func foldLoads(f *function) {
	readers := f.readers()
	loadedAt, barrier := make([]int, len(f.virtuals)), 0
	for pos := range f.code {
		in := &f.code[pos]
		for _, i := range f.foldable(in) {
			if v := in.src[i]; v > frame && readers[v] == 1 && loadedAt[v] > barrier {
				source := &f.code[loadedAt[v]]
				in.src[i], in.at, *source = memory, source.at, inst{}
				if i == 0 {
					in.src[0], in.src[1] = in.src[1], in.src[0]
				}
				break
			}
		}
		switch {
		case in.op == VLoad:
			loadedAt[in.dst] = pos
		case in.isMarker() || in.hasEffect():
			barrier = pos
		}
	}
}

var foldOrder = []int{1, 0, 2}

// foldable returns the sources of in that a whole vector in memory could replace, best first.
func (f *function) foldable(in *inst) []int {
	switch form := f.forms[in.op]; {
	case in.at != address{} || !form.is(FromMemory) || form.is(Partial):
		return nil
	case in.isFused():
		return foldOrder
	case in.op.commutes():
		return foldOrder[:2]
	}
	return foldOrder[:1]
}

// coalesce gives the two sides of a move one name wherever they never hold different values that
// are both needed. A variable then stays in its register or its spill slot as it is read and updated.
func coalesce(f *function) {
	spans := f.spans()
	_, writes := f.accesses()
	names := make([]vreg, len(f.virtuals))
	name := func(v vreg) vreg {
		for v > frame && names[v] != none {
			v = names[v]
		}
		return v
	}
	merge := func(v, into vreg) {
		names[v] = into
		spans[into].last = max(spans[into].last, spans[v].last)
	}
	// unchanged reports whether x is not assigned after pos while v is needed.
	unchanged := func(x, v vreg, pos int) bool { return !anyBetween(writes[x], pos, int(spans[v].last)) }

	touched := make([]int, len(f.virtuals)) // where each was last read or written
	stretch := make([]int, len(f.code))     // equal for instructions that always run together
	open := []int{0}
	for pos := range f.code {
		in := &f.code[pos]
		switch in.op {
		case enter:
			open = append(open, pos)
		case exit:
			open[len(open)-1] = pos
		case leave:
			open = open[:len(open)-1]
		}
		stretch[pos] = open[len(open)-1]

		if dst, src := name(in.dst), name(in.src[0]); in.op == move && dst != src && src > frame {
			switch def := int(spans[src].first); {
			case len(writes[dst]) == 1 && unchanged(src, dst, pos):
				merge(dst, src)
			case f.virtuals[src].fixed:
			case int(spans[dst].first) == pos && int(spans[src].last) == pos:
				merge(dst, src)
				writes[src] = append(writes[src][:len(writes[src]):len(writes[src])], writes[dst]...)
			case len(writes[src]) == 1 && stretch[def] == stretch[pos] && touched[dst] <= def && unchanged(dst, src, pos):
				merge(src, dst)
				spans[dst].first = min(spans[dst].first, int32(def))
			}
		}
		for _, v := range in.reads() {
			if v > frame {
				touched[name(v)] = pos
			}
		}
		touched[name(in.dst)] = pos
	}

	for pos := range f.code {
		in := &f.code[pos]
		for _, v := range [...]*vreg{&in.dst, &in.src[0], &in.src[1], &in.src[2], &in.at.base, &in.at.index} {
			*v = name(*v)
		}
		if in.op == move && in.dst == in.src[0] {
			*in = inst{}
		}
	}
}
