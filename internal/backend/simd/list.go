package simd

import (
	"slices"
	"unsafe"

	"github.com/manymat/manymat/internal/ir"
)

const entryBytes = 8

func (l *lowerer) isList(buffer int) bool {
	return buffer != 0 && slices.ContainsFunc(l.p.Listings[:], func(x ir.Listing) bool { return int(x.List) == buffer })
}

func (l *lowerer) isListed(buffer int) bool { return l.p.Listings[buffer].List != 0 }

// listed returns the bytes from the Addr of a listed buffer to an item, which counts from the block's first.
func (l *lowerer) listed(buffer int, item vreg) vreg {
	entries, _ := l.buffer(int(l.p.Listings[buffer].List))
	entry := l.once(expression{op: Load, x: entries, y: item}, func() vreg {
		if known, ok := l.small(item); ok {
			return l.readInteger(address{base: entries}.plus(known*entryBytes), entryBytes)
		}
		return l.readInteger(l.indexed(entries, term{item, 1}, entryBytes), entryBytes)
	})
	_, stride := l.bufferFields(buffer)
	return l.pure(Mul, entry, stride, 0)
}

// findListedStreams notes what the listing of a buffer asks to prefetch.
func (l *lowerer) findListedStreams(buffer int) {
	addr, _ := l.bufferFields(buffer)
	add := func(offset vreg, bytes int) { l.addStream(address{base: addr, index: offset}, bytes) }
	switch bytes := int(l.p.Listings[buffer].Fetch); {
	case bytes == 0 || bytes*l.lanes() > largestStream:
	case l.p.Listings[buffer].Sweep:
		start := l.field(unsafe.Offsetof(Header{}.Args.Params) + 8*uintptr(ir.SweepParam+buffer))
		add(l.pure(Add, l.pure(MulImm, none, l.first, bytes), start, 0), bytes*l.lanes())
	default:
		blocks := min((leastAhead-1)/(bytes*l.lanes())+1, ir.ListSlack/l.lanes()-1)
		for lane := range l.lanes() {
			// An item seldom starts a line, and so reaches into one more.
			add(l.listed(buffer, l.integer(int64(blocks*l.lanes()+lane))), bytes+lineBytes-l.laneBytes())
		}
	}
}
