package tile

import (
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/ir"
)

// Track is a column of one of a Walk's operands.
type Track struct {
	w        *Walk
	operand  int
	adjacent bool // its rows are
	column   Int
	// Row t of the system is row t+Shift of the operand.
	Shift Int
	// Only the system's rows From ≤ t < To are in memory. The others read as Fill.
	From, To Int
	Fill     Scalar
	// Final says that the rows will not be read again.
	Final bool
}

// MaxAdjacentStride bounds the stride between the items of a track whose rows count as adjacent.
const MaxAdjacentStride = 1 << 24

// Column returns a track that has all the system's rows.
func (w *Walk) Column(operand int, adjacent bool, column Int) Track {
	k := w.k
	return Track{w, operand, adjacent, column, k.Int(0), k.Int(0), w.Param(LengthParam), k.Real(0), false}
}

// place returns where row t+r of an item of the block lies.
func (l Track) place(item, t Int, r int, where Mask) place {
	w, k := l.w, l.w.k
	p, columnParam := place{Address: ir.Address{Buffer: l.operand}, where: where, final: l.Final}, 2*l.operand+1
	if l.operand == LinkOperand {
		p.Buffer, columnParam = LinkBuffer, LinkColumnParam
	}
	rows := t.Add(l.Shift).as(ir.I64)
	if l.adjacent {
		p.Const = r
	} else {
		rows = rows.Plus(r).do(ir.Mul, k.param(2*l.operand))
	}
	offset := l.column.as(ir.I64).do(ir.Mul, k.param(columnParam))
	if !k.Target.IsGPU() {
		p.Item, p.Offset = w.address(item), offset.Add(rows).v
		return p
	}
	stride := k.param(ItemStrideParam + l.operand)
	offset = offset.Add(w.system.do(ir.Mul, k.param(SystemStrideParam+l.operand))).Add(w.firstItem.do(ir.Mul, stride))
	if p.Index = stride.do(ir.Mul, item).Add(offset).v; k.b.Uniform(rows.v) {
		p.Offset = rows.v
	} else {
		p.Index = Int{k, p.Index}.Add(rows).v
	}
	return p
}

func (l Track) has(item, t Int) Mask {
	row := l.w.row(item, t)
	if l.w.k.isZero(l.From.v) {
		return row.Less(l.To)
	}
	return row.Less(l.From).Not().And(row.Less(l.To))
}

// ownRun returns the places of the lane's own run at t. Unless whole, the rows that the track lacks are masked.
func (l Track) ownRun(t Int, whole bool) []place {
	w := l.w
	places := make([]place, w.Run)
	for r := range places {
		where := w.exists(w.item())
		if !whole {
			where = where.And(l.has(w.item(), t.Plus(r)))
		}
		if places[r] = l.place(w.item(), t, r, where); r > 0 && !l.adjacent { // a sum is cheaper than a product
			places[r].Offset = w.k.param(2 * l.operand).Add(Int{w.k, places[r-1].Offset}).v
		}
	}
	return places
}

// isStaged reports whether runs pass through shared memory, so that neighbouring lanes touch neighbouring rows.
func (l Track) isStaged() bool { return l.w.k.Target.IsGPU() && l.adjacent && l.w.Run > 1 }

// stage returns a lane's share of the block's runs at t, in global and in shared memory, and where its own run
// lies in the latter.
func (l Track) stage(t Int) (global, shared, own []place) {
	w, k := l.w, l.w.k
	pitch, together := w.Run+1, k.lanes/w.Run
	buffer := k.buffer("run", 0, k.DType, k.lanes*pitch)
	item, r := k.divide(k.lane, w.Run), k.modulo(k.lane, w.Run)
	t = t.Add(k.IntOf(r))
	at := l.place(k.IntOf(item), t, 0, k.Bool(true))
	// The lane's items from its first on that have the row, as far as whole systems go.
	left := w.live.Sub(k.IntOf(item))
	if !w.Parts {
		left = l.has(k.Int(0), t).PickInt(left, k.Int(0))
	}
	for turn := range w.Run {
		further := k.Int(turn * together)
		if at.where = further.Less(left); w.Parts {
			at.where = at.where.And(l.has(k.IntOf(item).Add(further), t))
		}
		at.Offset = w.Param(ItemStrideParam+l.operand).do(ir.Mul, further).v
		global = append(global, at)
		shared = append(shared, placeAt(ir.Shared, k.add(buffer, k.add(k.times(item, pitch), r)).Plus(turn*together*pitch), k.Bool(true)))
		own = append(own, placeAt(ir.Shared, k.add(buffer, k.times(k.lane, pitch)).Plus(turn), k.Bool(true)))
	}
	return global, shared, own
}

// Load returns each track's run at t.
func (w *Walk) Load(t Int, tracks ...Track) [][]Scalar {
	k, runs := w.k, make([][]Scalar, len(tracks))
	if !k.Target.IsGPU() {
		for i, l := range tracks {
			runs[i] = l.loadOnCPU(t)
		}
		return runs
	}
	// All loads from global memory are under way before any is waited for.
	shared, own := make([][]place, len(tracks)), make([][]place, len(tracks))
	for i, l := range tracks {
		global := l.ownRun(t, false)
		if l.isStaged() {
			global, shared[i], own[i] = l.stage(t)
		}
		runs[i] = k.load(k.DType, global)
	}
	for i, l := range tracks {
		if l.isStaged() {
			runs[i] = w.transpose(runs[i], shared[i], own[i])
		}
		for r := 0; r < w.Run && !l.Fill.IsZero(); r++ {
			runs[i][r] = l.has(w.item(), t.Plus(r)).Pick(runs[i][r], l.Fill)
		}
	}
	return runs
}

// transpose passes elements through shared memory.
func (w *Walk) transpose(xs []Scalar, to, from []place) []Scalar {
	k := w.k
	k.b.Barrier(ir.Subgroup)
	k.store(k.DType, to, xs)
	k.b.Barrier(ir.Subgroup)
	return k.load(k.DType, from)
}

// Store writes the track's run at t.
func (l Track) Store(t Int, run []Scalar) {
	k, xs := l.w.k, make([]Scalar, len(run))
	for r, x := range run {
		xs[r] = k.canonical(x)
	}
	switch {
	case !k.Target.IsGPU():
		l.onCPU(t, func(first int, places []place) { k.store(k.DType, places, xs[first:]) })
	case l.isStaged():
		global, shared, own := l.stage(t)
		k.store(k.DType, global, l.w.transpose(xs, own, shared))
	default:
		k.store(k.DType, l.ownRun(t, false), xs)
	}
}

func (l Track) loadOnCPU(t Int) []Scalar {
	k := l.w.k
	cells, run := make([]Variable, l.w.Run), make([]Scalar, l.w.Run)
	for r := range cells {
		cells[r] = k.NewVariable(l.Fill.widened())
	}
	l.onCPU(t, func(first int, places []place) {
		for r, x := range k.load(k.DType, places) {
			cells[first+r].Set(places[r].where.Pick(x, l.Fill))
		}
	})
	for r := range run {
		run[r] = cells[r].Get()
	}
	return run
}

// onCPU calls access for the rows of a run that the track has. Masks are slow there, so they serve only
// where the lanes differ.
func (l Track) onCPU(t Int, access func(first int, places []place)) {
	w, k := l.w, l.w.k
	if w.Prefetch && l.adjacent {
		rowBytes := k.lanes * k.DType.Size()
		ahead := k.param(ItemStrideParam+l.operand).Add(t).with(ir.Mul, int64(rowBytes))
		for bytes := 0; bytes < w.Run*rowBytes; bytes += prefetchBytes {
			k.b.Prefetch(l.operand, ahead.Plus(bytes).v)
		}
	}
	whole := l.has(k.Int(0), t).And(l.has(w.live.Plus(-1), t.Plus(w.Run-1)))
	k.If(whole, func() { access(0, l.ownRun(t, true)) })
	switch {
	case w.Parts:
		k.IfRarely(whole.Not(), func() { access(0, l.ownRun(t, false)) })
	case w.Run > 1:
		k.IfRarely(whole.Not(), func() {
			for r, p := range l.ownRun(t, true) {
				k.If(l.has(w.item(), t.Plus(r)), func() { access(r, []place{p}) })
			}
		})
	}
}

func (w *Walk) link(row, column int) place {
	return w.Column(LinkOperand, true, w.k.Int(column)).place(w.item(), w.k.Int(0), row, w.exists(w.item()))
}

// Link returns an element of the item's part of LinkOperand.
func (w *Walk) Link(row, column int) Scalar { return w.k.loadOne(w.k.DType, w.link(row, column)) }

// SetLink assigns what Link returns.
func (w *Walk) SetLink(row, column int, x Scalar) { w.k.storeOne(w.k.DType, w.link(row, column), x) }

// Gather is a whole kernel for a GPU, whose parts are single rows. It makes row i of one operand the sum of
// the rows of another that table[table[i]:table[i+1]] lists, for an operand of int32s.
func (w *Walk) Gather(to, from, table int) {
	k, own := w.k, w.exists(w.item())
	entry := func(i Int, where Mask) Int {
		return k.loadOne(array.I32, place{Address: ir.Address{Buffer: table, Index: i.v}, where: where}).bits().as(ir.I32)
	}
	row := w.row(w.item(), k.Int(0))
	first, end := entry(row, own), entry(row.Plus(1), own)
	w.EachSides(1, func(columns []Int) {
		next, sum := k.NewIntVariable(first), k.NewVariable(k.Element(0))
		more := func() Mask { return next.Get().Less(end) }
		k.While(more, func() {
			// The table counts rows from the system's start, and not from the block's.
			at := w.Column(from, false, columns[0]).place(k.Int(0), entry(next.Get(), more()).Sub(w.firstItem), 0, more())
			sum.Set(sum.Get().Add(k.loadOne(k.DType, at)))
			next.Set(next.Get().Plus(1))
		})
		k.storeOne(k.DType, w.Column(to, false, columns[0]).place(w.item(), k.Int(0), 0, own), sum.Get())
	})
}
