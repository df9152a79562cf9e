package simd

// spillSlots hands out places below the Header. Values whose spans are disjoint share one.
type spillSlots struct {
	vectorBytes    int
	spans          []span
	vectors, words []slot
	bytes          int
}

type slot struct {
	offset    int
	busyUntil int32
}

// assign returns the offset in the frame of a slot for v.
func (s *spillSlots) assign(v vreg, c class) int {
	slots, size := &s.words, 8
	if c == vectorClass {
		slots, size = &s.vectors, s.vectorBytes
	}
	var best *slot
	for best == nil {
		// The slot freed last leaves the others for values that began earlier.
		for i := range *slots {
			if t := &(*slots)[i]; t.busyUntil < s.spans[v].first && (best == nil || t.busyUntil > best.busyUntil) {
				best = t
			}
		}
		if best == nil {
			for range s.vectorBytes / size {
				s.bytes += size
				*slots = append(*slots, slot{offset: -s.bytes, busyUntil: -1})
			}
		}
	}
	best.busyUntil = s.spans[v].last
	return best.offset
}
