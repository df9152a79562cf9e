package tile

// Matrix is one matrix of the batch, inside the kernel.
type Matrix struct {
	home
	k          *Kernel
	Rows, Cols int
	// The matrix was loaded from this part of this operand.
	source Operand
	part   Part
}

// home is the part of a Matrix that depends on where it lives.
//
// A matrix that was loaded as a lower triangle holds only that. Its updates stay there, and the part
// of a column above the diagonal stands for the conjugate of the matching row.
type home interface {
	// Column returns part of column j. It must be used before that column is next written.
	Column(j Index, rows Span) Vector
	// Row returns part of row i. It must be used before that row is next written.
	Row(i Index, cols Span) Vector
	// SetColumn overwrites the part of column j that v spans.
	SetColumn(j Index, v Vector)
	// SetRow overwrites the part of row i that v spans.
	SetRow(i Index, v Vector)
	// Diagonal returns the diagonal of a square matrix, as a column.
	Diagonal() Vector
	// At returns one element.
	At(i, j Index) Scalar
	// Set overwrites one element.
	Set(i, j Index, x Scalar)
	// SubOuter subtracts the product of the column l and the row u from the part that they span.
	SubOuter(l, u Vector)
	// Map replaces every element x by f(x).
	Map(f func(Scalar) Scalar)
	// ScaleRows multiplies each row by its entry of the column v.
	ScaleRows(v Vector)
	// Constant returns a column whose entries are all x.
	Constant(x Scalar) Vector
	// NewList returns a list with an entry for each row.
	NewList() List
	// Pivoting prepares for row exchanges. Call it before the steps. Each of those may then write its own column,
	// and subtract one outer product, whose row is the pivot row in all other columns.
	Pivoting(rule PivotRule) Pivots
	// LoadPivots reads the row exchanges that an earlier factorization made.
	LoadPivots(from Operand) Exchanges
	// Spare prepares for steps that leave the rows and columns after their own alone.
	Spare() Sparing
	// Store writes the matrix. A lower triangle is completed as the part says: Hermitian, or with zeros.
	Store(to Operand, part Part)

	// upper returns a view of the upper triangle.
	upper() home
	// fold combines f(x) over the elements that this lane holds, and zeros, in any order.
	fold(f func(Scalar) Scalar, combine func(x, y Scalar) Scalar) Scalar
}

// Part says which elements of an operand matter.
type Part struct {
	Triangle Triangle
	Diagonal Diagonal
}

// Triangle is a side of the diagonal, or both.
type Triangle uint8

// The triangles. Lower and Upper include the diagonal.
const (
	Both Triangle = iota
	Lower
	Upper
)

// Diagonal says how much of the diagonal is read.
type Diagonal uint8

// The kinds of diagonal.
const (
	AnyDiagonal  Diagonal = iota
	RealDiagonal          // imaginary parts are taken as zero
	UnitDiagonal          // entries are taken as one
)

// The common parts.
var (
	General    = Part{}
	Triangular = Part{Triangle: Lower}
	Hermitian  = Part{Lower, RealDiagonal}
)

// holds reports whether element (i, j) is in the triangle.
func (k *Kernel) holds(t Triangle, i, j Index) Mask {
	switch t {
	case Lower:
		return k.Less(j, i.Plus(1))
	case Upper:
		return k.Less(i, j.Plus(1))
	default:
		return k.Bool(true)
	}
}

// apply returns what a diagonal entry that is stored as x stands for.
func (d Diagonal) apply(x Scalar) Scalar {
	switch d {
	case RealDiagonal:
		return x.Real().widened()
	case UnitDiagonal:
		return x.k.Element(1)
	default:
		return x
	}
}

// Load reads a part of an operand.
func (k *Kernel) Load(from Operand, part Part) Matrix {
	if k.Plan.Panel > 0 {
		return k.matrix(k.loadPanel(from, part), from, part)
	}
	return k.matrix(k.loadGrid(from, part, nil), from, part)
}

func (k *Kernel) matrix(h home, source Operand, part Part) Matrix {
	return Matrix{h, k, source.rows, source.cols, source, part}
}

// EachStep calls body for each index of the diagonal. See Kernel.EachStep.
func (a Matrix) EachStep(body func(j Index)) { a.k.EachStep(min(a.Rows, a.Cols), body) }

// EachStepBack is EachStep in reverse.
func (a Matrix) EachStepBack(body func(j Index)) { a.k.EachStepBack(min(a.Rows, a.Cols), body) }

// Upper returns a view of the upper triangle, to be mapped or reduced.
func (a Matrix) Upper() Matrix {
	a.home, a.part.Triangle = a.upper(), Upper
	return a
}

// Unit returns column j of the identity.
func (a Matrix) Unit(j Index) Vector { return a.Constant(a.k.Element(0)).With(j, a.k.Element(1)) }

// Scale multiplies every element by x.
func (a Matrix) Scale(x Scalar) { a.Map(func(y Scalar) Scalar { return y.Mul(x) }) }

// List keeps one scalar from each step.
type List interface {
	// Set records x for step j, whose pivot row has been chosen.
	Set(j Index, x Scalar)
	// Vector returns the entries as a column, after the last step.
	Vector() Vector
}

// PivotRule says how the pivot of a column is chosen.
type PivotRule uint8

// The rules.
const (
	// FirstLargest is LAPACK's rule: the first entry with the largest |re| + |im|.
	FirstLargest PivotRule = iota
	// NearlyLargest allows any entry within 0.1% of the largest, which is quicker on a GPU. It keeps no
	// record of the exchanges that could be stored.
	NearlyLargest
	// NearlyLargestIfNormal is quicker still, and may take any entry of a column that is all subnormal.
	NearlyLargestIfNormal
)

// Pivots is the sequence of row exchanges of a factorization.
type Pivots interface {
	// Choose exchanges row j with the pivot row of column j, at least in the given columns, and returns
	// the pivot. Under the rule FirstLargest it also tells whether they were different rows.
	Choose(j Index, cols Span) (pivot Scalar, moved Mask)
	// UndoOnColumns applies the exchanges to the columns, last first. The matrix can then only be
	// mapped, reduced and stored.
	UndoOnColumns()
	// Carry makes the exchanges apply to the rows of b too. Call it before the steps.
	Carry(b Matrix)
	// Load reads another matrix after the steps, and exchanges its rows likewise.
	Load(from Operand) Matrix
	// Store writes the exchanges as LAPACK does, counting from 0.
	Store(to Operand)
}

// Exchanges is a sequence of row exchanges that was loaded.
type Exchanges interface {
	// Load reads another matrix, and exchanges its rows.
	Load(from Operand) Matrix
	// UndoOnColumns is that of Pivots. The operand must be FromOne.
	UndoOnColumns()
	// UndoOnRows applies the exchanges to the rows of b, last first. It can then only be mapped, reduced and stored.
	UndoOnRows(b Matrix)
}
