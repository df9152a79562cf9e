package simd

import "slices"

// visit is a region that the allocator is inside. Its end restores the registers of its start, so
// skipping it costs nothing, and a loop's turns all start alike.
type visit struct {
	*region
	entry, exit        state
	before, head, past *Chunk
}

func (a *allocator) startChunk(c *Chunk) {
	a.chunks, a.out = append(a.chunks, c), c
}

func (a *allocator) enter(r *region) {
	if r.isLoop() {
		a.prepareLoop(r)
	}
	v := &visit{
		region: r, entry: a.state,
		before: a.out, head: &Chunk{cold: a.out.cold || r.rare}, past: &Chunk{cold: a.out.cold},
	}
	if v.head.cold != v.before.cold {
		a.out.when, a.out.jump = r.begin, v.head
	} else {
		a.out.when, a.out.jump = r.begin.Not(), v.past
	}
	a.open = append(a.open, v)
	a.startChunk(v.head)
	a.adopt(a.state, r.inside)
}

func (a *allocator) exit() {
	v := a.open[len(a.open)-1]
	v.exit = a.state
	a.out.when, a.out.jump = Equal, v.past
	a.startChunk(&Chunk{cold: a.out.cold})
	a.adopt(a.state, v.staying)
}

func (a *allocator) leave() {
	v := a.open[len(a.open)-1]
	if !v.isLoop() && !v.rare {
		// Leave changed variables unsaved, for the code after the region to save if it must.
		for s := a.dirty; s != 0; s &= s - 1 {
			if r := v.entry.find(a.holds[s.first()]); r != NoRegister && a.assigns(v.region, v.entry.holds[r]) {
				v.entry.dirty |= r.Set()
			}
		}
	}
	a.restore(&v.entry, func(x vreg) bool {
		return v.isLoop() && v.inside.has(x) || !v.isEndless() && v.after.has(x)
	})
	if v.isLoop() {
		a.out.when, a.out.jump = v.again, v.head
	} else if v.head.cold != v.past.cold {
		a.out.when, a.out.jump = Always, v.past
	}
	a.open = a.open[:len(a.open)-1]
	a.startChunk(v.past)
	if v.isEndless() {
		a.adopt(v.exit, v.after)
	} else {
		a.adopt(v.entry, v.after)
	}
}

func (a *allocator) assigns(r *region, v vreg) bool { return anyBetween(a.writes[v], r.start, r.end) }

// find returns the register that holds v, or NoRegister.
func (s *state) find(v vreg) Register { return Register(slices.Index(s.holds[:], v)) }

// adopt makes s the current state, less what is not live. It emits nothing.
func (a *allocator) adopt(s state, live bitset) {
	for a.used != 0 {
		a.release(a.used.first())
	}
	for rest := s.used; rest != 0; rest &= rest - 1 {
		if r := rest.first(); live.has(s.holds[r]) {
			a.bind(s.holds[r], r)
			a.dirty |= s.dirty & r.Set()
		}
	}
}

// restore emits the stores, moves and loads that put the live values where want has them.
func (a *allocator) restore(want *state, live func(vreg) bool) {
	for s := a.used; s != 0; s &= s - 1 {
		r := s.first()
		switch to := want.find(a.holds[r]); {
		case !live(a.holds[r]):
			a.release(r)
		case to == NoRegister:
			a.evictAll(r.Set())
		case !want.dirty.has(to):
			a.save(r)
		}
	}

	for {
		blocked, moved := NoRegister, false
		for s := a.used; s != 0; s &= s - 1 {
			r := s.first()
			if to := want.find(a.holds[r]); !a.used.has(to) {
				a.relocate(r, to)
				moved = true
			} else if to != r {
				blocked = r
			}
		}
		if blocked == NoRegister {
			break
		}
		if moved {
			continue
		}
		// Only cycles are left. Break one through a free register, or else through memory.
		if free := a.usable[a.classOf(blocked)] &^ a.used; free != 0 {
			a.relocate(blocked, free.first())
		} else {
			a.evictAll(blocked.Set())
		}
	}

	for s := want.used &^ a.used; s != 0; s &= s - 1 {
		if r := s.first(); live(want.holds[r]) {
			a.copy(r, a.home(want.holds[r]))
		}
	}
}

func (a *allocator) relocate(r, to Register) {
	v, dirty := a.holds[r], a.dirty.has(r)
	a.copy(to, Direct(r))
	a.release(r)
	a.bind(v, to)
	if dirty {
		a.dirty |= to.Set()
	}
}

// save makes sure that the value in r is also at its home. The store goes before as many of the
// loops around as leave the value alone, but never out of a rare region.
func (a *allocator) save(r Register) {
	if !a.dirty.has(r) {
		return
	}
	a.dirty &^= r.Set()
	v, outermost := a.holds[r], -1
	for i := len(a.open) - 1; i >= 0 && !a.open[i].rare && !a.assigns(a.open[i].region, v); i-- {
		if a.open[i].isLoop() {
			outermost = i
		}
	}
	if outermost < 0 {
		a.spill(a.out, r, v)
		return
	}
	loop := a.open[outermost]
	a.spill(loop.before, loop.entry.find(v), v)
	for _, inner := range a.open[outermost:] {
		for _, s := range []*state{&inner.entry, &inner.exit} {
			if r := s.find(v); r != NoRegister {
				s.dirty &^= r.Set()
			}
		}
	}
}

// prepareLoop fills the registers with what the loop reads most, leaving room for its temporaries.
func (a *allocator) prepareLoop(loop *region) {
	wanted := a.busiest(loop)
	for c, usable := range a.usable {
		room := usable.Len() - loop.growth[c]
		var missing []vreg
		a.pinned = 0
		for _, v := range wanted {
			if a.virtuals[v].class != class(c) || room <= 0 {
				continue
			}
			if room--; a.resident(v) {
				a.pinned |= a.where[v].Set()
			} else {
				missing = append(missing, v)
			}
		}
		// Values that only pass through may have the room that is left.
		free := usable &^ a.used
		for (usable & a.used &^ a.pinned).Len() > max(room, 0) {
			a.pinned |= free
			r := a.victim(class(c))
			a.evictAll(r.Set())
			free |= r.Set()
		}
		a.pinned &^= free
		for _, v := range missing {
			a.fetch(v)
		}
	}
	for s := a.used; s != 0; s &= s - 1 {
		if r := s.first(); a.assigns(loop, a.holds[r]) {
			a.dirty |= r.Set()
		}
	}
}

// busiest returns the values that the loop carries or reads from outside, most used first.
func (a *allocator) busiest(loop *region) []vreg {
	const turns = 4 // a guess at those of an inner loop
	var values []vreg
	uses, weight := map[vreg]float64{}, 1.0
	count := func(v vreg) {
		if v > frame && (loop.inside.has(v) || !loop.isEndless() && loop.after.has(v)) {
			if uses[v] == 0 {
				values = append(values, v)
			}
			uses[v] += weight
		}
	}
	for pos := loop.start + 1; pos < loop.end; pos++ {
		switch in := &a.code[pos]; {
		case in.op == enter && a.regions[in.imm].rare:
			pos = a.regions[in.imm].end
		case in.op == enter && a.regions[in.imm].isLoop():
			weight *= turns
		case in.op == leave && a.regions[in.imm].isLoop():
			weight /= turns
		default:
			count(in.dst)
			for _, v := range in.reads() {
				count(v)
			}
		}
	}
	slices.SortStableFunc(values, func(x, y vreg) int {
		return int(bit(uses[x] < uses[y])) - int(bit(uses[x] > uses[y]))
	})
	return values
}
