package lapack

import (
	"bytes"
	"errors"
	"math"
	"math/cmplx"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/manymat/manymat/bindings/internal/foreign"
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/verify"
)

// The tests of what LAPACK cannot judge.

var both = map[string]*foreign.Handle{"cpu": cpu, "simulated": simulated}

func at[T any](s []T, ld, stride int) Batch {
	return Batch{Data: unsafe.Pointer(&s[0]), LD: ld, Stride: stride}
}

func TestWrongArgumentsAreNamedAndNothingIsWritten(t *testing.T) {
	data, pivots := slices.Repeat([]float64{1}, 64), make([]int32, 16)
	a, b, ipiv, info := at(data, 2, 4), at(data[32:], 2, 4), at(pivots, 0, 2), Info{Data: unsafe.Pointer(&pivots[8])}
	one, infinity := unsafe.Pointer(new(1.0)), unsafe.Pointer(new(math.Inf(1)))
	addr := must(simulated.Alloc(256))
	defer func() { check(t, simulated.Free(addr)) }()
	onGPU := Batch{Data: pointerTo(addr), LD: 2, Stride: 4}
	table := func(pointers ...unsafe.Pointer) Batch {
		return Batch{Data: unsafe.Pointer(&pointers[0]), LD: 2, Pointers: true}
	}
	for _, c := range []struct {
		kind    error
		text    string
		routine func(*Call)
	}{
		{engine.ErrShape, "dname: n is -1, but cannot be negative", func(c *Call) { c.Getrf(2, -1, a, ipiv, info) }},
		{engine.ErrShape, "ldb is 2, but must be at least 3", func(c *Call) { c.Gels('N', 2, 3, 1, at(data, 2, 6), b, info) }},
		{engine.ErrShape, "bandwidths are 33 and 0", func(c *Call) { c.Gbsv(2, 33, 0, 1, a, ipiv, b, info) }},
		{engine.ErrOption, "uplo is 'x', but must be one of L, U", func(c *Call) { c.Potrf('x', 2, a, info) }},
		{engine.ErrOption, "cannot both be O", func(c *Call) { c.Gesvd('O', 'o', 2, 2, a, b, b, b, info) }},
		{engine.ErrOption, "side is 2, but must be from 0 to 1", func(c *Call) { c.Trsm(c.Enum("side", 2, "LR"), 'L', 'N', 'N', 2, 2, one, a, b) }},
		{foreign.ErrArgument, "info is a null pointer", func(c *Call) { c.Potrf('L', 2, a, Info{}) }},
		{foreign.ErrArgument, "ipiv is a null pointer", func(c *Call) { c.Getri(2, a, Batch{}, info) }},
		{foreign.ErrArgument, "alpha is a null pointer", func(c *Call) { c.Trsm('L', 'L', 'N', 'N', 2, 2, nil, a, b) }},
		{foreign.ErrArgument, "beta is (+Inf+0i), but must be finite", func(c *Call) { c.Herk('L', 'N', 2, 2, one, a, infinity, b) }},
		{foreign.ErrArgument, "pointer 1 of a is null", func(c *Call) { c.Potrf('L', 2, table(a.Data, nil), info) }},
		{engine.ErrOverlap, "a is overwritten, but its members overlap", func(c *Call) { c.Potrf('L', 2, at(data, 2, 3), info) }},
		{engine.ErrOverlap, "its members overlap", func(c *Call) { c.Potrf('L', 2, table(a.Data, a.Data), info) }},
		{engine.ErrOverlap, "b overlaps a", func(c *Call) { c.Gels('N', 2, 2, 1, a, at(data[6:], 2, 4), info) }},
		{engine.ErrDevice, "info is in the host's memory, but a is in the GPU's", func(c *Call) { c.Potrf('L', 2, onGPU, info) }},
		{engine.ErrDevice, "alpha is in the GPU's memory", func(c *Call) { c.Trsm('L', 'L', 'N', 'N', 2, 2, onGPU.Data, a, b) }},
		{engine.ErrDevice, "a points to a GPU's memory", func(c *Call) { c.Potrf('L', 2, table(onGPU.Data, onGPU.Data), info) }},
		{engine.ErrDevice, "are not memory of", func(c *Call) { c.Potrf('L', 2, Batch{onGPU.Data, 2, 100, false}, info) }},
	} {
		if err := Do(t.Context(), simulated, "name", array.F64, 2, c.routine); !errors.Is(err, c.kind) || !strings.Contains(err.Error(), c.text) {
			t.Errorf("the error is %v, want %q", err, c.text)
		}
		if slices.Min(data) != 1 || slices.Max(data) != 1 || slices.Max(pivots) != 0 {
			t.Fatalf("a call wrote before it said %q", c.text)
		}
	}
}

func newProblem(method string, t array.DType, count int) (*problem, *verify.Generator) {
	return &problem{method: method, dtype: t, count: count, padding: 1}, verify.NewGenerator(t, 1, 1)
}

// TestPiecesChangeNothing lets the scratch memory hold two of five members.
func TestPiecesChangeNothing(t *testing.T) {
	p, g := newProblem("Gels", array.C64, 5)
	p.pointers = true
	p.add(byte('N'), 4, 3, 2)
	p.matrices(4, 3, func(int) verify.Matrix { return g.Normal(4, 3) })
	p.matrices(4, 2, func(int) verify.Matrix { return g.Normal(4, 2) })
	p.addInfo()
	usual := pieceBytes
	defer func() { pieceBytes = usual }()
	for name, h := range both {
		var arenas [2][]byte
		for i, limit := range [...]limits{usual, {400, 400}} {
			pieceBytes = limit
			arenas[i] = must(p.run(t, h))
			p.setTables(arenas[i], nil)
		}
		if !bytes.Equal(arenas[0], arenas[1]) || p.infoOf(arenas[1], 4) != 0 {
			t.Errorf("%s gives other results in pieces", name)
		}
	}
}

func wantNear(t *testing.T, what string, got, want verify.Matrix, bound float64) {
	t.Helper()
	for e, z := range want.Data {
		if !(cmplx.Abs(got.Data[e]-z) <= bound) {
			t.Fatalf("%s has %v at (%d, %d), want %v", what, got.Data[e], e/want.Cols, e%want.Cols, z)
		}
	}
}

func TestFactorsWithoutPivots(t *testing.T) {
	for name, h := range both {
		for _, n := range map[string][]int{"cpu": {3, 20, 147}, "simulated": {3, 20}}[name] {
			p, g := newProblem("GetrfBatched", array.C128, 3)
			p.pointers = true
			p.add(n)
			a := p.matrices(n, n, func(k int) verify.Matrix {
				m := g.Uniform(n, n).WithDiagonal(complex(float64(2*n), 0))
				m.Set(0, 0, complex(float64(k), 0)/2) // Pivoting would choose another.
				m.Set(1, 0, 2)
				return m
			})
			p.add(Batch{})
			p.addInfo()
			got := must(p.run(t, h))
			lu := a.load(got, 2)
			wantNear(t, name+": L·U", lu.Triangle(false).WithDiagonal(1).Mul(lu.Triangle(true)), a.load(p.arena, 2), 1e-11)
			wantNear(t, name+": A·X", a.load(p.arena, 2).Mul(invertUnpivoted(t, h, lu)), verify.Identity(n), 1e-11)
			if p.infoOf(got, 0) != 1 || p.infoOf(got, 1) != 0 {
				t.Errorf("%s: order %d has info %d and %d, want 1 and 0", name, n, p.infoOf(got, 0), p.infoOf(got, 1))
			}
		}
	}
}

func invertUnpivoted(t *testing.T, h *foreign.Handle, lu verify.Matrix) verify.Matrix {
	p, _ := newProblem("GetriBatched", array.C128, 3)
	p.pointers = true
	p.add(lu.Rows)
	p.matrices(lu.Rows, lu.Rows, func(int) verify.Matrix { return lu })
	p.add(Batch{})
	inverse := p.matrices(lu.Rows, lu.Rows, nil)
	p.addInfo()
	return inverse.load(must(p.run(t, h)), 2)
}

func TestTheSingleInfoOfPotrsBecomesZero(t *testing.T) {
	for name, h := range both {
		for _, c := range []struct{ n, count int }{{0, 2}, {2, 0}, {2, 37}, {20, 3}} {
			p, g := newProblem("PotrsBatched", array.F32, c.count)
			p.pointers = true
			p.add(byte('L'), c.n, 1)
			p.matrices(c.n, c.n, func(k int) verify.Matrix { return verify.Identity(c.n).WithDiagonal(complex(float64(k), 0)) })
			b := p.matrices(c.n, 1, func(int) verify.Matrix { return g.Uniform(c.n, 1) })
			info := address(p.reserve(4))
			p.add(info)
			got := must(p.run(t, h))
			if !bytes.Equal(got[info:][:8], slices.Concat(make([]byte, 4), marker)) {
				t.Errorf("%s: %+v leaves % x in info and after it", name, c, got[info:][:8])
			}
			if c.count > 2 {
				wantNear(t, name+": x", b.load(got, 2).Scaled(2), b.load(p.arena, 2), 0)
			}
		}
	}
}

func TestOneFactorServesAllMembers(t *testing.T) {
	l, b, info := []float64{2, 1, math.NaN(), 3}, []float64{6, 12, 12, 24}, []int32{7, 7}
	check(t, Do(t.Context(), cpu, "potrs", array.F64, 2, func(c *Call) {
		c.Potrs('L', 2, 1, at(l, 2, 0), at(b, 2, 2), Info{Data: unsafe.Pointer(&info[0])})
	}))
	if !slices.Equal(b, []float64{1, 1, 2, 2}) || slices.Max(info) != 0 {
		t.Errorf("the solutions are %v, with info %v", b, info)
	}
}

// TestTrsmFailsOnlyForItsMatrix has a singular A in member 0, and a NaN in one column of member 1.
func TestTrsmFailsOnlyForItsMatrix(t *testing.T) {
	for name, h := range both {
		p, _ := newProblem("Trsm", array.F64, 2)
		p.add(byte('L'), byte('L'), byte('N'), byte('N'), 2, 2, p.scalar(array.F64, 6))
		p.matrices(2, 2, func(k int) verify.Matrix { return verify.Identity(2).WithDiagonal(complex(float64(2*k), 0)) })
		b := p.matrices(2, 2, func(int) verify.Matrix { return verify.Matrix{Rows: 2, Cols: 1, Data: []complex128{1, 0}} })
		got := must(p.run(t, h))
		if x := b.load(got, 1); !cmplx.IsNaN(b.load(got, 0).At(0, 0)) || x.At(0, 0) != 3 || !cmplx.IsNaN(x.At(0, 1)) {
			t.Errorf("%s gives %v and %v", name, b.load(got, 0), x)
		}
	}
}

func TestEndsOfTheRange(t *testing.T) {
	for name, h := range both {
		const n = 5
		exponents := []int{-1040, 1020}
		p, g := newProblem("Posv", array.C128, len(exponents))
		p.add(byte('U'), n, 1)
		scaled := func(m verify.Matrix) func(int) verify.Matrix {
			return func(k int) verify.Matrix { return m.Scaled(exponents[k]) }
		}
		matrix, x := g.Definite(n, 4), g.Uniform(n, 1)
		a, b := p.matrices(n, n, scaled(matrix)), p.matrices(n, 1, scaled(matrix.Mul(x)))
		p.addInfo()
		got := must(p.run(t, h))
		for k, e := range exponents {
			u := a.load(got, k).Triangle(true).Scaled(-e / 2)
			wantNear(t, name+": Uᴴ·U", u.Adjoint().Mul(u), matrix, 1e-9)
			wantNear(t, name+": x", b.load(got, k), x, 1e-8)
		}

		p, _ = newProblem("Potri", array.F32, 1)
		p.add(byte('L'), n)
		a = p.matrices(n, n, func(int) verify.Matrix { return verify.Identity(n).Scaled(-100) })
		p.addInfo()
		got = must(p.run(t, h))
		if x := a.load(got, 0); p.infoOf(got, 0) != n+4 || !cmplx.IsNaN(x.At(1, 0)) || x.At(0, 1) != 0 {
			t.Errorf("%s: an overflow gives info %d and %v", name, p.infoOf(got, 0), x)
		}
	}
}

func TestInfoNamesALateStepOfABand(t *testing.T) {
	const n, zero = 20000, 15000
	d, sides, info := slices.Repeat([]float64{1}, n), make([]float64, 3*n), int32(0)
	d[zero] = 0
	check(t, Do(t.Context(), cpu, "gtsv", array.F64, 1, func(c *Call) {
		c.Gtsv(n, 1, at(sides, 0, 0), at(d, 0, 0), at(sides[n:], 0, 0), at(sides[2*n:], n, 0), Info{Data: unsafe.Pointer(&info)})
	}))
	if info != zero+1 || sides[2*n] != 0 {
		t.Errorf("info is %d, and B starts with %v", info, sides[2*n])
	}
}
