package algo

import "github.com/manymat/manymat/internal/tile"

// Fit is a least-squares problem: for each column b of B, the x of least norm that minimises
// Σ wᵢ·|A·x − b|ᵢ² + ridge·‖x‖² (LAPACK's gelsd).
type Fit struct {
	A, B tile.Operand
	// Weights, unless nil, is the column of the wᵢ.
	Weights *tile.Operand
	// Singular values up to Cutoff times the largest count as zero.
	Ridge, Cutoff tile.Scalar
	// Long says that there are rows enough for rounding errors to pile up.
	Long bool
}

// Solution is the answer to a Fit. Using it flags the matrix if a number overflows.
type Solution struct {
	X tile.Columns
	// Residual gives the minimum for a column.
	Residual func(j tile.Index) tile.Scalar
	Rank     tile.Int
}

// Solve reads the operands in its own way, and flags them unless they are finite and no weight is negative.
func (p Fit) Solve(k *tile.Kernel) Solution {
	if m, n := p.A.Dims(); m != tile.ManyRows && m < n && p.Ridge.IsZero() {
		return p.solveWide(k)
	}
	return p.solveTall(k)
}

// solveTall never holds all the rows. It starts from the triangle of the ridge term, and reflects one block of
// rows after another into it. Only then is their size known, so those of an extreme size are read again, scaled.
func (p Fit) solveTall(k *tile.Kernel) Solution {
	m, n := p.A.Dims()
	_, sides := p.B.Dims()
	reduced := newStack(k, n, n+sides, p.Long)
	top, residuals, u := reduced.top(), k.NewSlice(k.DType.Real(), sides), p.newUnits(k)
	squares := k.NewVariable(k.Real(0))
	k.Retry(func(first tile.Mask) (again tile.Mask) {
		reduced.reset(u.ridgeRoot())
		assign(k, residuals, tile.Below(sides), constant(k.Real(0)))
		k.EachRows(p.A, func(rows tile.Rows) {
			block := k.LoadBlock(rows, top.Cols, p.A, p.B)
			u.apply(block, rows, first.Not())
			reduced.absorb(block)
			block.Measure(tile.At(n).From(), tile.Scalar.AddSquare, tile.Scalar.Add, func(j tile.Index, sum tile.Scalar) {
				side := k.Clamp(j.Plus(-n), 0, sides-1)
				residuals.Set(side, residuals.At(side).Add(sum))
			})
		})

		columns := columnSquares(k, top)
		squares.Set(sumOf(k, columns, n))
		alarm := k.Fold(tile.Below(sides), unusual(k, squares.Get()), func(j tile.Index, alarm tile.Scalar) tile.Scalar {
			return alarm.Add(unusual(k, columns.At(j.Plus(n)).Add(residuals.At(j))))
		})
		again = first.And(alarm.Positive())
		k.Seldom(again, func() { u.survey(again) })
		return again
	})

	x := top.Part(0, n, n, sides)
	rank := triangle{k, top.Part(0, 0, n, n), squares.Get(), p.Cutoff}.solve(x, &residuals)
	exact := k.Bool(m == n && p.Ridge.IsZero()).And(rank.Equals(k.Int(n)))
	return u.solution(x, func(j tile.Index) tile.Scalar { return exact.Pick(k.Real(0), residuals.At(j)) }, rank)
}

// unusual returns 0 if a sum of squares is moderate with room to spare, and 1 otherwise.
func unusual(k *tile.Kernel, squares tile.Scalar) tile.Scalar {
	least, most := k.PowerOfTwo(-k.ModerateExponent()/4), k.PowerOfTwo(k.ModerateExponent()-10)
	return least.Less(squares).And(squares.Less(most)).Pick(k.Real(0), k.Real(1))
}

// solveWide factors Aᵀ = Q·R, and takes conj(Q)·(Rᵀ)⁺·B (LAPACK's gels). With its rows and columns reversed,
// Rᵀ is an upper triangle.
func (p Fit) solveWide(k *tile.Kernel) Solution {
	m, n := p.A.Dims()
	_, sides := p.B.Dims()
	u := p.newUnits(k)
	u.survey(k.Bool(true))
	roots := u.weightRoots(p.A.AllRows())
	r, c, q := k.NewArray(m, m), k.NewArray(m, sides), k.NewArray(n, m)

	a := k.LoadBlock(p.A.T().AllRows(), m, p.A.T())
	a.Map(func(_, j tile.Index, x tile.Scalar) tile.Scalar { return u.scaled(x, roots(j), tile.At(0)) })
	f := FactorQR(k, a, m, true)
	a.CopyTo(r, f.R(k.Real(1)))
	f.FormQ(m)
	a.CopyTo(q, func(_, _ tile.Index, x tile.Scalar) tile.Scalar { return x.Conj() })
	c.Load(p.B)
	transform(k, c, func(i, j tile.Index, x tile.Scalar) tile.Scalar { return u.scaled(x, roots(i), j.Plus(1)) })

	residuals := k.NewSlice(k.DType.Real(), sides)
	assign(k, residuals, tile.Below(sides), constant(k.Real(0)))
	upper := triangle{k, r.Reversed().T().Reversed(), sumOf(k, columnSquares(k, r), m), p.Cutoff}
	rank := upper.solve(c.T().Reversed().T(), &residuals)
	x := k.NewArray(n, sides)
	k.Each(tile.Below(sides), func(j tile.Index) { multiply(k, x.Column(j), q, tile.Below(n), tile.Below(m), c.Column(j).At) })
	return u.solution(x, residuals.At, rank)
}
