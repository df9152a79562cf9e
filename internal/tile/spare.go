package tile

// Sparing updates a square matrix in steps that spare its trailing part: the elements whose row and column both
// come after the step's. That part holds what it did before the steps.
type Sparing interface {
	// Begin must come first in step j.
	Begin(j Index)
	// SubOuter is that of a Matrix for a whole column and a whole row, in step j.
	SubOuter(l, u Vector, j Index)
}

type sparingGrid struct{ g *grid }

func (g *grid) Spare() Sparing { return sparingGrid{g} }

func (sparingGrid) Begin(Index) {}

func (s sparingGrid) SubOuter(l, u Vector, j Index) {
	s.g.SubOuter(l.Only(j.Before()), u.Only(j.After()))
	s.g.SubOuter(l, u.Only(j.Through()))
}

// sparingPanel updates everything, since only updates of one shape can be delayed together. Each step gets its row
// and its column back from a copy.
type sparingPanel struct{ p, original *panel }

func (p *panel) Spare() Sparing {
	original := p.k.newPanel(p.rows, p.cols, Both)
	p.eachRow(func(i Index, row line, held Span) { original.row(i).fill(held, row.at) })
	return sparingPanel{p, original}
}

func (s sparingPanel) Begin(j Index) {
	s.p.SetRow(j, s.original.Row(j, j.From()))
	s.p.SetColumn(j, s.original.Column(j, j.After()))
}

func (s sparingPanel) SubOuter(l, u Vector, _ Index) { s.p.SubOuter(l, u) }
