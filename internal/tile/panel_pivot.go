package tile

import "slices"

func (p *panel) Pivoting(PivotRule) Pivots {
	return &swapping{k: p.k, a: p, n: p.rows, exchanges: p.NewList()}
}

func (p *panel) LoadPivots(from Operand) Exchanges { return p.k.loadSwaps(p, from, p.NewList()) }

func (p *panel) largest(j Index) (Scalar, Int) {
	k, column := p.k, p.Column(j, j.From())
	first := k.newContest(j, column.At(j))
	size, entry, row := k.NewVariable(first.size), k.NewVariable(first.entry), k.NewIntVariable(first.row)
	p.column(j).each(j.After(), func(i Index) {
		best := contest{size.Get(), entry.Get(), row.Get()}.against(k.newContest(i, column.At(i)))
		size.Set(best.size)
		entry.Set(best.entry)
		row.Set(best.row)
	})
	return entry.Get(), row.Get()
}

func (p *panel) swapRows(j Index, partner Int, among, cols Span) {
	k := p.k
	if k.intersect(among, Below(p.rows)).isEmpty() {
		return
	}
	here, there := p.row(j), p.row(Index{base: partner.v, hi: p.rows - 1})
	k.eachRun(k.intersect(cols, Below(p.cols)), 1, func(c Index, _ int) { exchange(here, c, there, c) })
}

// undoOnColumns exchanges only the columns' numbers. Store then gathers each from where it lies.
func (p *panel) undoOnColumns(s *swapping) {
	k, sources := p.k, p.k.newLine(p.cols)
	sources.fill(All, func(j Index) Scalar { return k.IntOf(j).asBits() })
	s.each(-1, func(j Index) { exchange(sources, j, sources, Index{base: s.partner(j).v, hi: p.cols - 1}) })
	p.sources = &sources
}

// swapMultipliers makes the columns of delayed updates follow an exchange of rows.
func (k *Kernel) swapMultipliers(j Index, partner Int) {
	var done []Index
	for _, p := range k.panels {
		for _, l := range p.delayed.ls {
			if l.of == nil && !slices.Contains(done, l.first) && j.lo < l.length-1 {
				exchange(l, j, l, Index{base: partner.v, hi: l.length - 1})
				done = append(done, l.first)
			}
		}
	}
}

func exchange(a line, i Index, b line, j Index) {
	x, y := a.at(i), b.at(j)
	b.set(j, x)
	a.set(i, y)
}
