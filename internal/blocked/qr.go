package blocked

import "github.com/manymat/manymat/internal/array"

func qr(m *Machine, c *Call) {
	if f := m.factorQR(c.In[0], c.Out[len(c.Out)-1]); len(c.Out) > 1 {
		f.form(c.Out[0])
	}
}

// factorQR sets r, and returns the reflections in the workspace.
func (m *Machine) factorQR(a, r View) reflections {
	units := m.reduce(a, greatestExponent, View{})
	f := m.newReflections(a.DType, a.Count, a.Rows, a.Cols, min(a.Rows, a.Cols))
	m.rescale(f.v, a, scaling{down: units})
	f.factor(r)
	m.rescale(r, r, scaling{up: units, times: 1, result: true})
	return f
}

// reflections is a QR factorization by Householder's method, with LAPACK's signs. Q is a product of block
// reflections I − V·T·Vᴴ, one for each panel of columns.
type reflections struct {
	*Machine
	// v holds the matrix at first. Then its first columns hold the Vs, with their ones and zeros.
	v            View
	steps, width int
	// t has the Ts side by side.
	t View
}

// newReflections makes room to clear the first columns of a matrix, as many as there are steps. The caller fills
// v, with columns whose squares are in range.
func (m *Machine) newReflections(t array.DType, count, rows, cols, steps int) reflections {
	f := reflections{Machine: m, steps: steps, width: 64}
	if m.Target.IsGPU() && !m.Reproducible && steps > 512 {
		f.width = 128
	}
	f.v = m.New(t, count, rows, roundUp(cols, leafCols)).ColRange(0, cols)
	f.t = m.New(t, count, roundUp(steps, leafCols), f.width).T()
	return f
}

// panel returns the V and the T of the panel that starts at column k.
func (f reflections) panel(k int) (v, t View) {
	width := min(f.width, f.steps-k)
	return f.v.Block(k, k, f.v.Rows-k, width), f.t.Block(0, k, width, width)
}

// factor finds the reflections (LAPACK's geqrt), and sets r to the first rows of Qᴴ times the matrix. Further
// columns of v keep the other rows of that.
func (f reflections) factor(r View) {
	f.Fill(r, 0, 0)
	f.Fill(f.t, 0, 0)
	for k := 0; k < f.steps && !f.Stopped(); k += f.width {
		end := min(k+f.width, f.v.Cols)
		for j := k; j < min(end, f.steps); j += leafCols {
			f.extend(r, k, j, end)
		}
		v, t := f.panel(k)
		rest := f.v.Block(k, end, v.Rows, f.v.Cols-end)
		f.reflect(rest, v, t.H())
		f.Copy(r.Block(k, end, v.Cols, rest.Cols), rest.RowRange(0, v.Cols), Move{})
	}
}

// extend adds the leaf of columns that starts at j to the panel that reaches from k to end.
func (f reflections) extend(r View, k, j, end int) {
	defer f.Release(f.Mark())
	steps, next := min(leafCols, f.steps-j), min(j+leafCols, end)
	panel, t := f.v.Block(j, k, f.v.Rows-j, end-k), f.t.Block(j-k, j, steps, steps)
	f.factorLeaf(panel.ColRange(j-k, next-k), r.Block(j, j, steps, next-j), t)

	// One product serves the earlier columns, which need it for T, and the later ones, which are reflected.
	v, later := panel.ColRange(j-k, j-k+steps), panel.ColRange(next-k, end-k)
	shares := f.shares(panel, v, t.H())
	f.Multiply(f.t.Block(0, j, j-k, steps), -1, f.t.Block(0, k, j-k, j-k), shares.ColRange(0, j-k).H(), 0)
	f.Multiply(later, -1, v, shares.ColRange(next-k, end-k), 1)
	f.Copy(r.Block(j, next, steps, later.Cols), later.RowRange(0, steps), Move{})
	f.Fill(later.RowRange(0, steps), 0, 0)
}

// shares returns T·Vᴴ·C, in the workspace.
func (m *Machine) shares(c, v, t View) View {
	shares := m.New(c.DType, c.Count, v.Cols, c.Cols)
	defer m.Release(m.Mark())
	products := m.New(c.DType, c.Count, v.Cols, c.Cols)
	m.Multiply(products, 1, v.H(), c, 0)
	m.Multiply(shares, 1, t, products, 0)
	return shares
}

// reflect overwrites C with (I − V·T·Vᴴ)·C (LAPACK's larfb). Each of a CPU's threads takes its columns through
// all three products, if there are enough.
func (m *Machine) reflect(c, v, t View) {
	const unit = 32
	parts := 1
	if c.Cols >= unit*m.Threads {
		parts = max(m.Threads, 1)
	}
	m.Parallel(parts, func(m *Machine, i int) {
		defer m.Release(m.Mark())
		first, count := share(ceilDiv(c.Cols, unit), i, parts)
		own := c.ColRange(first*unit, min((first+count)*unit, c.Cols))
		m.Multiply(own, -1, v, m.shares(own, v, t), 1)
	})
}

// eachPanelBack calls body for the panels, from the last to the first.
func (f reflections) eachPanelBack(body func(k int, v, t View)) {
	for k := roundUp(f.steps, f.width) - f.width; k >= 0 && !f.Stopped(); k -= f.width {
		v, t := f.panel(k)
		body(k, v, t)
	}
}

// apply overwrites C with Q·C (LAPACK's gemqrt).
func (f reflections) apply(c View) {
	f.eachPanelBack(func(k int, v, t View) { f.reflect(c.RowRange(k, c.Rows), v, t) })
}

// form sets q to the first columns of Q (LAPACK's ungqr).
func (f reflections) form(q View) {
	f.Fill(q, 0, 1)
	f.eachPanelBack(func(k int, v, t View) { f.reflect(q.Block(k, k, q.Rows-k, q.Cols-k), v, t) })
}
