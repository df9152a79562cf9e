package blocked

import "github.com/manymat/manymat/internal/op"

// oriented applies a factor's two options.
func (c *Call) oriented(v View, transpose, conjugate op.Options) View {
	if c.Options.Has(transpose) {
		v = v.T()
	}
	if c.Options.Has(conjugate) {
		v = v.Conjugate()
	}
	return v
}

func matMul(m *Machine, c *Call) {
	out, beta := c.Out[0], complex128(0)
	if len(c.In) > 2 {
		if beta = c.Coefficients.Beta; beta != 0 && (c.In[2].address() != out.address() || c.In[2].Canonical() != out.Canonical()) {
			m.Copy(out, c.In[2], Move{})
		}
	}
	m.allowance = c.Size.N * max(c.Size.M, c.Size.Sides)
	m.Multiply(out, c.Coefficients.Alpha, c.oriented(c.In[0], op.Transpose, op.Conjugate), c.oriented(c.In[1], op.TransposeB, op.ConjugateB), beta)
}
