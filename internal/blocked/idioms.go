package blocked

import "github.com/manymat/manymat/internal/tile"

// What the kernels of several algorithms share.

// divisors has what divides by each pivot of a panel.
type divisors struct{ scales, reciprocals tile.Scratch }

func newDivisors(c *tile.Crew, count int) divisors {
	return divisors{c.Scratch(c.DType.Real(), count), c.Scratch(c.DType, count)}
}

func (d divisors) set(j tile.Int, pivot tile.Scalar, where tile.Mask) {
	scale, reciprocal := pivot.Divisor()
	d.scales.Set(j, scale, where)
	d.reciprocals.Set(j, reciprocal, where)
}

func (d divisors) divide(x tile.Scalar, j tile.Int) tile.Scalar {
	return x.Mul(d.scales.Get(j)).Mul(d.reciprocals.Get(j))
}

// inSegments calls step for each j below count, which is at most width. It passes a bound on the steps that are left,
// for code that shifts its registers by one in each.
func inSegments(c *tile.Crew, count tile.Int, width, segment int, step func(j tile.Int, left int)) {
	for done := 0; done < width; done += segment {
		c.For(c.Int(done), count.Min(c.Int(done+segment)), 1, func(j tile.Int) { step(j, width-done) })
	}
}

func newVariables(c *tile.Crew, xs []tile.Scalar) []tile.Variable {
	variables := make([]tile.Variable, len(xs))
	for i, x := range xs {
		variables[i] = c.NewVariable(x)
	}
	return variables
}

func valuesOf(variables []tile.Variable) []tile.Scalar {
	xs := make([]tile.Scalar, len(variables))
	for i, v := range variables {
		xs[i] = v.Get()
	}
	return xs
}

// runAll lets a kernel start many loads before the stores that wait for them.
func runAll(steps []func()) {
	for _, step := range steps {
		step()
	}
}
