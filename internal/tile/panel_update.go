package tile

import "slices"

// delayed is the rank-one updates that a panel has yet to apply. They all cover the same part of it.
type delayed struct {
	ls, us     []line
	rows, cols Span
	// The row and the column, if any, that were brought up to date since the last update came.
	settledRow, settledColumn *Index
}

func (p *panel) SubOuter(l, u Vector) {
	k, d := p.k, &p.delayed
	rows, cols := k.intersect(l.span, Below(p.rows)), k.intersect(u.span, Below(p.cols))
	if rows.isEmpty() || cols.isEmpty() {
		return
	}
	if !rows.same(d.rows) || !cols.same(d.cols) {
		p.flush()
	}
	// A vector that lies in the part to be updated would change under the update.
	column, row := l.entries.(line), u.entries.(line)
	if p.overlaps(column, rows, cols) {
		column = column.copied(rows)
	}
	if p.overlaps(row, rows, cols) {
		row = row.copied(cols)
	}
	*d = delayed{ls: append(d.ls, column), us: append(d.us, row), rows: rows, cols: cols}
}

// overlaps reports whether l may be one of the given rows or columns of the matrix.
func (p *panel) overlaps(l line, rows, cols Span) bool {
	return l.of == p && (l.isRow && !rows.excludes(l.index) || !l.isRow && !cols.excludes(l.index))
}

// release applies the updates that read l, which is about to be overwritten.
func (p *panel) release(l line) {
	reads := func(m line) bool { return m.of == p && m.isRow == l.isRow && m.index.same(l.index) }
	for _, q := range p.k.panels {
		if slices.ContainsFunc(q.delayed.ls, reads) || slices.ContainsFunc(q.delayed.us, reads) {
			q.flush()
		}
	}
}

// settleColumn brings column j up to date and takes it out of the delayed updates. In a lower triangle
// it does the same for row j, which is the top of that column.
func (p *panel) settleColumn(j Index) { p.settle(j, p.triangle == Lower, true) }

func (p *panel) settleRow(i Index) { p.settle(i, true, p.triangle == Lower) }

func (p *panel) settle(j Index, row, column bool) {
	k, d := p.k, &p.delayed
	row = row && !d.rows.excludes(j) && (d.settledRow == nil || !d.settledRow.same(j))
	column = column && !d.cols.excludes(j) && (d.settledColumn == nil || !d.settledColumn.same(j))
	if len(d.ls) == 0 {
		return
	}
	if row && !canDrop(d.rows, j, p.rows, d.ls) || column && !canDrop(d.cols, j, p.cols, d.us) {
		p.flush()
		return
	}
	rows, cols := d.rows, d.cols
	if p.triangle == Lower {
		rows, cols = k.intersect(rows, j.From()), k.intersect(cols, j.Before())
	}
	if column {
		us := entriesAt(d.us, j)
		p.column(j).fill(rows, func(i Index) Scalar { return subProducts(p.column(j).at(i), entriesAt(d.ls, i), us) })
	}
	if row {
		ls := entriesAt(d.ls, j)
		p.row(j).fill(cols, func(c Index) Scalar { return subProducts(p.row(j).at(c), ls, entriesAt(d.us, c)) })
		d.rows, d.settledRow = drop(d.rows, j, p.rows, d.ls), &j
	}
	if column {
		d.cols, d.settledColumn = drop(d.cols, j, p.cols, d.us), &j
	}
}

// canDrop reports whether drop applies.
func canDrop(s Span, j Index, length int, vectors []line) bool {
	inside := s.from.atMost(j) && j.Plus(1).atMost(s.to)
	spares := !slices.ContainsFunc(vectors, func(l line) bool { return l.of != nil })
	return !shrunk(s, j, length).same(s) || inside && spares
}

// shrunk returns s without j if j is at an end of it that moves with the steps, and otherwise s.
func shrunk(s Span, j Index, length int) Span {
	switch {
	case s.same(Below(length)):
		return s
	case s.from.same(j):
		return Span{j.Plus(1), s.to}
	case s.to.same(j.Plus(1)):
		return Span{s.from, j}
	}
	return s
}

// drop takes index j out of an update's span: off an end, or else by zeroing the vectors there.
func drop(s Span, j Index, length int, vectors []line) Span {
	rest := shrunk(s, j, length)
	if rest.same(s) {
		for _, l := range vectors {
			l.set(j, l.k.Element(0))
		}
	}
	return rest
}

func entriesAt(vectors []line, i Index) []Scalar {
	xs := make([]Scalar, len(vectors))
	for s, l := range vectors {
		xs[s] = l.at(i)
	}
	return xs
}

func subProducts(x Scalar, ls, us []Scalar) Scalar {
	for s := range ls {
		x = x.SubMul(ls[s], us[s])
	}
	return x
}

// flush applies the delayed updates. A strip of rows keeps its multipliers in registers while it runs
// along the columns.
func (p *panel) flush() {
	k, d := p.k, p.delayed
	p.delayed = delayed{}
	if len(d.ls) == 0 || d.cols.isEmpty() {
		return
	}
	k.eachRun(d.rows, k.Plan.Strip, func(top Index, height int) {
		ls := make([][]Scalar, height)
		for t := range ls {
			ls[t] = entriesAt(d.ls, top.Plus(t))
		}
		update := func(j Index, from int) {
			xs := make([]Scalar, height)
			for t := from; t < height; t++ {
				xs[t] = p.row(top.Plus(t)).at(j)
			}
			for s, row := range d.us {
				u := row.at(j)
				for t := from; t < height; t++ {
					xs[t] = xs[t].SubMul(ls[t][s], u)
				}
			}
			for t := from; t < height; t++ {
				p.row(top.Plus(t)).set(j, xs[t])
			}
		}
		cols := d.cols
		if p.triangle == Lower { // such updates are square, so the strip ends in a corner
			cols.to = top
		}
		width := 1
		if cols.from.base == cols.to.base {
			width = 2
		}
		k.eachRun(cols, width, func(first Index, count int) {
			for t := range count {
				update(first.Plus(t), 0)
			}
		})
		for t := 0; p.triangle == Lower && t < height; t++ {
			update(top.Plus(t), t)
		}
	})
}
