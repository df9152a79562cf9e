package sweep

import (
	"errors"
	"fmt"
	"slices"

	"github.com/manymat/manymat/internal/formula"
	"github.com/manymat/manymat/internal/fuse"
)

// This file turns an index into a matrix. That map must never change.

// pattern has the free entries of a structure: those whose column less row is from lowest to highest.
type pattern struct {
	lowest, highest int
	mirrored        bool
}

const far = fuse.MaxElements

var structures = map[Structure]pattern{
	General:              {-far, far, false},
	Symmetric:            {-far, 0, true},
	Hermitian:            {-far, 0, true},
	Tridiagonal:          {-1, 1, false},
	SymmetricTridiagonal: {-1, 0, true},
	Hessenberg:           {-1, far, false},
}

// family records the matrix of the graph's index, and returns the names that formulas can use.
func (s *Sweep) family(g *fuse.Graph) (scope *formula.Scope, err error) {
	scope = formula.NewScope(g)
	s.defineOrder(g, scope, s.job.N, s.job.N)
	if generator := s.job.Generator; generator != nil {
		g.Pure(func() {
			for name, x := range fuse.Describe(g, generator.Func) {
				scope.Define(name, formula.Value{Node: x})
			}
		})
	}
	mistake := fuse.Check(func() { err = s.defineMatrix(g, scope) })
	return scope, errors.Join(mistake, err)
}

// defineOrder names the numbers of the rows and the columns, unless the job has taken those names.
func (s *Sweep) defineOrder(g *fuse.Graph, scope *formula.Scope, rows, cols int) {
	free := func(name string) bool {
		_, taken := scope.Lookup(name)
		return !taken && rows > 0
	}
	if free("n") {
		scope.DefineNumber("n", float64(rows))
	}
	if free("i") {
		scope.Define("i", formula.Value{Node: g.Range(rows), Whole: true})
	}
	if free("j") {
		scope.Define("j", formula.Value{Node: fuse.Transpose(g.Range(cols)), Whole: true})
	}
}

func (s *Sweep) defineMatrix(g *fuse.Graph, scope *formula.Scope) (err error) {
	j := &s.job
	rest, sample := g.Integer(0), g.Index()
	if len(j.Grid) > 0 {
		rest, sample = fuse.DivMod(g.Index(), s.perPoint)
	}
	for _, axis := range slices.Backward(j.Grid) {
		var step *fuse.Node
		rest, step = fuse.DivMod(rest, axis.Count)
		scope.Define(axis.Name, axis.at(g, step))
	}
	for i, p := range j.Random {
		scope.Define(p.Name, s.random[i].draw(source{g, j.Seed, int64(1 + i)}, 1))
	}

	a, made := scope.Lookup("A")
	if s.entries != nil {
		a, made = s.entryMatrix(g, sample), true
		scope.Define("X", a)
	}
	if j.Matrix != "" {
		if a, err = scope.Evaluate(j.Matrix); err != nil {
			return fmt.Errorf("matrix: %w", err)
		}
	} else if !made {
		return errors.New("the generator gives no value named A")
	}
	if s.entries == nil {
		if a.Node, err = s.complete(g, a.Node); err != nil {
			return err
		}
	}
	scope.Define("A", a)
	if s.entries == nil || j.Matrix == "" {
		s.defineOrder(g, scope, a.Rows, a.Cols)
	}
	return nil
}

// at returns a value of the axis, with the roundings of NumPy's linspace.
func (a Axis) at(g *fuse.Graph, step *fuse.Node) formula.Value {
	width := (a.Stop - a.Start) / float64(max(a.Count-1, 1))
	x := fuse.Map(fuse.Add, fuse.Map(fuse.Mul, fuse.RealOf(step), g.Constant(width)), g.Constant(a.Start))
	last := fuse.Map(fuse.Equal, fuse.RealOf(fuse.SubIntegers(step, g.Integer(a.Count-1))), g.Constant(0))
	return formula.Value{Node: fuse.Choose(last, g.Constant(a.Stop), x), Whole: formula.IsWhole(a.Start) && formula.IsWhole(width)}
}

// complete gives the value of a formula or a generator the job's order and structure.
func (s *Sweep) complete(g *fuse.Graph, a *fuse.Node) (*fuse.Node, error) {
	if n := s.job.N; n > 0 && (a.Rows != n || a.Cols != n) {
		if a.Rows != 1 && a.Rows != n || a.Cols != 1 && a.Cols != n {
			return nil, fmt.Errorf("the matrix is %d×%d, but its order should be %d", a.Rows, a.Cols, n)
		}
		a = fuse.Map(fuse.Add, a, g.Diagonal(n, n, 0))
	}
	if structures[s.job.Structure].mirrored && a.Rows != a.Cols {
		return nil, fmt.Errorf("a matrix of %d×%d cannot be %s", a.Rows, a.Cols, s.job.Structure)
	}
	return s.structured(g, a, func() *fuse.Node { return fuse.Map(fuse.Real, fuse.DiagonalOf(a)) }), nil
}

// structured keeps the free entries of x. A complex Hermitian matrix gets a real diagonal of its own.
func (s *Sweep) structured(g *fuse.Graph, x *fuse.Node, diagonal func() *fuse.Node) *fuse.Node {
	p := structures[s.job.Structure]
	switch {
	case s.job.Structure == General:
		return x
	case !p.mirrored:
		return fuse.Band(x, p.lowest, p.highest)
	}
	below := fuse.Band(x, p.lowest, -1)
	above, middle := fuse.Transpose(below), x
	if s.job.Structure == Hermitian && x.Complex {
		above, middle = fuse.Map(fuse.Conj, above), fuse.Map(fuse.Add, diagonal(), g.Diagonal(x.Rows, x.Cols, 0))
	}
	return fuse.Map(fuse.Add, fuse.Map(fuse.Add, below, above), fuse.Band(middle, 0, 0))
}

// eachFree calls f for the free entries, row by row.
func (s *Sweep) eachFree(f func(i, j int)) {
	n, p := s.job.N, structures[s.job.Structure]
	for i := range n {
		for j := max(i+p.lowest, 0); j <= min(i+p.highest, n-1); j++ {
			f(i, j)
		}
	}
}

// radices returns the number of values that each free entry can have.
func (s *Sweep) radices() (all []int) {
	s.eachFree(func(i, j int) {
		if i == j && s.job.Structure == Hermitian {
			all = append(all, len(s.entries.reals()))
		} else {
			all = append(all, len(s.entries.set))
		}
	})
	return all
}

// entryMatrix returns the matrix of the job's entries. Sample numbers it among those of its point.
func (s *Sweep) entryMatrix(g *fuse.Graph, sample *fuse.Node) formula.Value {
	n, d, from := s.job.N, s.entries, source{g, s.job.Seed, 0}
	var x formula.Value
	diagonal := func() *fuse.Node { return d.drawDiagonal(from, n) }
	if s.job.All {
		digits, elements := fuse.Digits(sample, s.radices()), slices.Repeat([]*fuse.Node{g.Constant(0)}, n*n)
		s.eachFree(func(i, j int) { elements[i*n+j], digits = digits[0], digits[1:] })
		numbers := fuse.Matrix(n, n, elements...)
		x, diagonal = pick(numbers, d.set), func() *fuse.Node { return fuse.Lookup(fuse.DiagonalOf(numbers), d.reals()) }
	} else {
		x = d.draw(from, n)
	}
	x.Node = s.structured(g, x.Node, diagonal)
	return x
}
