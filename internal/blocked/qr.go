package blocked

import "github.com/manymat/manymat/internal/array"

func qr(m *Machine, c *Call) {
	r := c.Out[len(c.Out)-1]
	f, units := m.factorQR(c.In[0], r)
	m.Fill(r.RowRange(f.steps, r.Rows), 0, 0)
	m.rescale(r.RowRange(0, f.steps), f.a.RowRange(0, f.steps), scaling{part: upper, up: units, times: 1, result: true})
	if len(c.Out) > 1 {
		m.Fill(c.Out[0], 0, 1)
		f.apply(c.Out[0], true)
	}
}

// factorQR returns the reflections in the workspace, and the units of R's columns. It may overwrite spare once it has
// read a.
func (m *Machine) factorQR(a, spare View) (f reflections, units View) {
	units = m.reduce(a, greatestExponent, View{})
	f = m.newReflections(a.DType, a.Count, a.Rows, a.Cols, min(a.Rows, a.Cols))
	m.rescale(f.a, a, scaling{down: units})
	f.factor(func(int) View { return spare })
	return f, units
}

// reflections is a QR factorization by Householder's method, with LAPACK's signs and storage.
type reflections struct {
	*Machine
	// a holds the matrix at first, and then R, with the vectors of the reflections below its diagonal.
	a, tau       View
	steps, width int
}

// newReflections makes room to clear the first columns of a matrix, as many as there are steps. The caller fills
// a, with columns whose squares are in range.
func (m *Machine) newReflections(t array.DType, count, rows, cols, steps int) reflections {
	f := reflections{m, m.New(t, count, rows, cols), m.New(t, count, steps, 1), steps, 64}
	if m.isFreeGPU() && steps > 512 {
		f.width = 128
	}
	for f.width > leafCols && 64*f.width*f.width > rows*steps {
		f.width /= 2
	}
	return f
}

// factor finds the reflections (LAPACK's geqrf), and applies their adjoints to the other columns. Spare returns
// memory that the panel at column k may overwrite.
func (f reflections) factor(spare func(k int) View) {
	if f.reflectSolo(f.a, f.tau) {
		return
	}
	for k := 0; k < f.steps && !f.Stopped(); k += f.width {
		end := min(k+f.width, f.a.Cols)
		for j := k; j < min(end, f.steps); j += leafCols {
			next := min(j+leafCols, end)
			f.factorLeaf(f.a.Block(j, j, f.a.Rows-j, next-j), f.tau.RowRange(j, min(next, f.steps)))
			f.reflect(j, leafCols, f.a.Block(j, next, f.a.Rows-j, end-next), true, View{})
		}
		f.reflect(k, f.width, f.a.Block(k, end, f.a.Rows-k, f.a.Cols-end), true, spare(k))
	}
}

// spent returns the vectors before column k, as spare memory for a factorization whose Q is not needed.
func (f reflections) spent(k int) View { return f.a.Block(k, 0, f.a.Rows-k, k) }

// reflect multiplies c by the product of up to width reflections from number k on, or by its adjoint (LAPACK's larfb).
// That is I − V·T·Vᴴ, where T⁻¹ is the strict upper triangle of Vᴴ·V with the reciprocals of tau on its diagonal.
func (f reflections) reflect(k, width int, c View, adjoint bool, spare View) {
	if c.IsEmpty() {
		return
	}
	defer f.Release(f.Mark())
	width = min(width, f.steps-k)
	v, block := f.a.Block(k, k, c.Rows, width), f.New(c.DType, c.Count, width, width+1)
	f.uncover(v.RowRange(0, width), block, f.tau.RowRange(k, k+width))
	f.MultiplyTriangle(block.Block(1, 0, width-1, width-1), false, 1, v.ColRange(1, width).H(), v.ColRange(0, width-1), 0)
	t := Triangle{View: block.ColRange(0, width)}
	if !adjoint {
		t = Triangle{View: t.H(), Upper: true}
	}
	shares := f.roomFor(width, c.Cols, spare)
	for j := 0; j < c.Cols; j += shares.Cols {
		cols := min(shares.Cols, c.Cols-j)
		f.reflectColumns(c.ColRange(j, j+cols), v, t, shares.ColRange(0, cols))
	}
	f.Copy(v.RowRange(0, width), block.ColRange(1, width+1), Move{Part: upper, Exactly: true})
}

// roomFor returns matrices of the given rows and up to the given columns, in spare or in the workspace.
func (f reflections) roomFor(rows, cols int, spare View) View {
	const leastCols = 32
	if spare.Rows < rows || spare.Cols >= rows && spare.Rows > spare.Cols && spare.Cols < cols {
		spare = spare.T()
	}
	if own := min(max(f.allowance/rows/leastCols, 1)*leastCols, cols); spare.Rows < rows || spare.Cols <= own {
		return f.New(f.a.DType, f.a.Count, rows, own)
	}
	return spare.Block(0, 0, rows, min(spare.Cols, cols))
}

// reflectColumns gives each of a CPU's threads its columns for all three steps, if there are enough.
func (m *Machine) reflectColumns(c, v View, t Triangle, shares View) {
	const unit = 32
	parts := 1
	if c.Cols >= unit*m.Threads {
		parts = max(m.Threads, 1)
	}
	m.Parallel(parts, func(m *Machine, i int) {
		first, count := share(ceilDiv(c.Cols, unit), i, parts)
		from, to := first*unit, min((first+count)*unit, c.Cols)
		c, shares := c.ColRange(from, to), shares.ColRange(from, to)
		m.Multiply(shares, 1, v.H(), c, 0)
		m.SolveTriangular(t, shares)
		m.Multiply(c, -1, v, shares, 1)
	})
}

// apply overwrites C with Q·C (LAPACK's unmqr). It keeps R, but destroys the reflections. Triangular promises that C
// is zero below its diagonal.
func (f reflections) apply(c View, triangular bool) {
	if f.applySolo(c, triangular) {
		return
	}
	for k := roundUp(f.steps, f.width) - f.width; k >= 0 && !f.Stopped(); k -= f.width {
		target, end := c.RowRange(k, c.Rows), min(k+f.width, f.steps)
		if triangular {
			target = target.ColRange(k, c.Cols)
		}
		middle := min(max((end+f.steps)/2, end+f.width), f.steps)
		f.reflect(k, f.width, target, false, f.a.Block(middle, end, f.a.Rows-middle, middle-end))
	}
}
