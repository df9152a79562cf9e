package sweep

import (
	"errors"
	"fmt"
	"math"
	"math/cmplx"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/manymat/manymat/internal/formula"
	"github.com/manymat/manymat/internal/fuse"
)

// maxSet is the most members of a set.
const maxSet = 256

// distribution is a set whose members are equally likely, or else offset + scale·x for a standard x.
type distribution struct {
	set           []complex128
	standard      fuse.Distribution
	complex       bool
	offset, scale float64
}

var distributions = map[string]distribution{
	"normal":          {standard: fuse.Normal, scale: 1},
	"complex":         {standard: fuse.Normal, scale: 1, complex: true},
	"uniform":         {standard: fuse.Uniform, offset: -1, scale: 2},
	"complex-uniform": {standard: fuse.Uniform, offset: -1, scale: 2, complex: true},
}

func parseDistribution(text string) (*distribution, error) {
	parts := strings.Split(text, ":")
	d, named := distributions[strings.TrimSpace(parts[0])]
	if !named {
		return parseSet(text)
	} else if len(parts) == 1 {
		return &d, nil
	} else if len(parts) != 3 {
		return nil, fmt.Errorf("%s takes two numbers or none, as in normal:MEAN:SD and uniform:LOW:HIGH", parts[0])
	}
	var errs [2]error
	d.offset, errs[0] = formula.Constant(parts[1])
	d.scale, errs[1] = formula.Constant(parts[2])
	if err := errors.Join(errs[:]...); err != nil {
		return nil, err
	}
	if d.standard == fuse.Uniform {
		d.scale -= d.offset
	}
	if !(d.scale > 0 && math.Abs(d.offset)+d.scale <= math.MaxFloat64) {
		return nil, fmt.Errorf("%s must have a finite, positive spread", text)
	}
	return &d, nil
}

var bareUnit = regexp.MustCompile(`(^|[-+])i$`)

func parseSet(text string) (*distribution, error) {
	members := strings.Split(text, ",")
	if len(members) > maxSet {
		return nil, fmt.Errorf("a set can have %d members, not %d", maxSet, len(members))
	}
	d := &distribution{}
	for _, member := range members {
		z, err := strconv.ParseComplex(bareUnit.ReplaceAllString(strings.NewReplacer(" ", "", "j", "i").Replace(member), "${1}1i"), 128)
		if x, notConstant := formula.Constant(member); notConstant == nil {
			z, err = complex(x, 0), nil
		}
		switch {
		case err != nil || cmplx.IsNaN(z) || cmplx.IsInf(z):
			return nil, fmt.Errorf("%q is no finite number: give a set such as -1,0,1 or 1,i,-1,-i, or one of %s", member, names(distributions))
		case slices.Contains(d.set, z):
			return nil, fmt.Errorf("the set has %s twice", member)
		}
		d.set = append(d.set, z)
	}
	return d, nil
}

// reals returns the real members of the set.
func (d *distribution) reals() []complex128 {
	return slices.DeleteFunc(slices.Clone(d.set), func(z complex128) bool { return imag(z) != 0 })
}

// pick returns the members of a set that have the given numbers.
func pick(numbers *fuse.Node, set []complex128) formula.Value {
	fractional := func(z complex128) bool { return !formula.IsWhole(real(z)) || !formula.IsWhole(imag(z)) }
	return formula.Value{Node: fuse.Lookup(numbers, set), Whole: !slices.ContainsFunc(set, fractional)}
}

// source is where a draw gets its random bits. What it gives is fixed for good: docs/sweeps.md spells it out.
type source struct {
	*fuse.Graph
	seed uint64
	// place is 0 for the entries, and counts the random parameters from 1.
	place int64
}

// arguments returns the seed and the indices for the first or the second part of a draw.
func (s source) arguments(part int64) (seed *fuse.Node, indices []*fuse.Node) {
	if stream := 2*s.place + part; stream > 0 {
		indices = append(indices, s.Integer(stream))
	}
	return s.Integer(int64(s.seed)), append(indices, s.Index())
}

func (s source) choose(set []complex128, rows, cols int, part int64) formula.Value {
	seed, indices := s.arguments(part)
	return pick(fuse.Choice(len(set), rows, cols, seed, indices...), set)
}

// part returns the real or the imaginary parts of a draw, with the given spread about the offset.
func (d *distribution) part(s source, n int, part int64, scale float64) *fuse.Node {
	seed, indices := s.arguments(part)
	x := fuse.Random(d.standard, n, n, seed, indices...)
	if scale != 1 {
		x = fuse.Map(fuse.Mul, x, s.Constant(scale))
	}
	if d.offset != 0 && (part == 0 || d.standard == fuse.Uniform) {
		x = fuse.Map(fuse.Add, x, s.Constant(d.offset))
	}
	return x
}

// draw returns an n×n matrix of independent numbers.
func (d *distribution) draw(s source, n int) formula.Value {
	scale := d.scale
	switch {
	case d.set != nil:
		return s.choose(d.set, n, n, 0)
	case !d.complex:
		return formula.Value{Node: d.part(s, n, 0, scale)}
	case d.standard == fuse.Normal:
		scale /= math.Sqrt2
	}
	return formula.Value{Node: fuse.Map(fuse.Complex, d.part(s, n, 0, scale), d.part(s, n, 1, scale))}
}

// drawDiagonal returns n real numbers for the diagonal of a Hermitian matrix. Normal ones have the variance of
// the complex entries.
func (d *distribution) drawDiagonal(s source, n int) *fuse.Node {
	if d.set != nil {
		return s.choose(d.reals(), n, 1, 1).Node
	}
	return fuse.DiagonalOf(d.part(s, n, 0, d.scale))
}
