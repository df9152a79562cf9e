package formula

import (
	"errors"
	"math"
	"math/cmplx"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/fuse"
)

// record calls use with a scope that has A = [2 1; 1 3], v = [3; −4], x = 1/2 and z = 3+4i.
func record(t *testing.T, use func(g *fuse.Graph, s *Scope)) *fuse.Kernel {
	k, err := fuse.Record(array.F64, func(g *fuse.Graph) {
		s := NewScope(g)
		for name, text := range map[string]string{"A": "2, 1; 1, 3", "v": "3; -4", "x": "1/2", "z": "3 + 4i"} {
			value, err := s.Evaluate(text)
			if err != nil {
				t.Fatal(err)
			}
			s.Define(name, value)
		}
		s.DefineNumber("n", 2)
		g.Store("unused", g.Constant(0))
		use(g, s)
	})
	if err != nil {
		t.Fatal(err)
	}
	return k
}

func evaluate(t *testing.T, text string) (v Value, err error) {
	record(t, func(_ *fuse.Graph, s *Scope) { v, err = s.Evaluate(text) })
	return v, err
}

func compute(t *testing.T, text string) complex128 {
	k := record(t, func(g *fuse.Graph, s *Scope) {
		v, err := s.Evaluate(text)
		if err != nil || !v.IsScalar() {
			t.Fatalf("%s is no scalar: %v", text, err)
		}
		g.Store("z", fuse.Map(fuse.Complex, fuse.Map(fuse.Real, v.Node), fuse.Map(fuse.Imag, v.Node)))
	})
	cpu, _ := engine.Open("cpu")
	one := array.Shape{Count: 1, Rows: 1, Cols: 1}
	z, _ := cpu.New(array.C128, one)
	unused, _ := cpu.New(array.F64, one)
	if err := k.Run(t.Context(), &engine.Call{Device: cpu}, 1, map[string]any{"z": z, "unused": unused}); err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	data, _ := z.Host()
	return engine.Elements[complex128](data)[0]
}

func TestValues(t *testing.T) {
	of := func(x float64) complex128 { return complex(x, 0) }
	root := math.Sqrt(5)
	for text, want := range map[string]complex128{
		"1 + 3^2": 10, "-3^2": -9, "2^3^2": 512, "2^-1": 0.5, "(-2)^3": -8, "pow(4, x)": 2, "z^2": -7 + 24i, "2^0": 1, "1 - 2 - 3": -4,
		"12 / 2 / 3": 2, "1 + 2 * 3": 7, "1--1": 2, "+1": 1, "x<-1": 0, "010": 10, ".5e1 + 1.": 6, "2j * 1i": -2, "-7 % 3": 2,
		"not 1 < 0": 1, "1 or 1 and 0": 1, "!0 && (0 || 2)": 1, "1 < 2 & 2 >= 2": 1, "1 > 2 | 1 <= 0": 0, "z != 3": 1, "z == 3 + 4i": 1,
		"A[0,1] + A[-1,-1]": 4, "A[n-1,:][1]": 3, "sum(A[:,0])": 3, "sum(A[1:,:1])": 1, "v[1]": -4, "[A, v; 7, 8, 9][1,2]": -4,
		"(A * A)[0,0]": 4, "(A @ A)[0,0]": 5, "(A^2)[1,1]": 9, "matpow(A, 3)[0,1]": 20, "trace(matpow(A, 0))": 2, "v' @ A @ v": 42,
		"z'": 3 - 4i, "transpose(z)": 3 + 4i, "dot(z * v, v)": 75 - 100i, "(A + v')[0,1]": -3, "diag(A)[1]": 3, "det(diag(v))": -12,
		"sum(tril([1, 2; 4, 8]))": 13, "sum(triu([1, 2; 4, 8]))": 11, "trace(eye(n + 1))": 3,
		"min(A)": 1, "max(v)": 3, "sum(max(v, 0))": 3, "min(x, 2)": 0.5, "mean(A)": 1.75, "prod(A)": 6, "count(A > 1)": 2,
		"all(A)": 1, "all(A > 1)": 0, "any(v < 0)": 1, "any(v > 3)": 0, "sum(where(v < 0, 10, v))": 13,
		"abs(z)": 5, "arg(z)": of(math.Atan2(4, 3)), "real(z) - imag(z)": -1, "conj(complex(1, 2))": 1 - 2i, "sum(sign([v; 0; 9]))": 1,
		"floor(-x)": -1, "ceil(x)": 1, "round(2.5 + 3.5i)": 2 + 4i, "sqrt(z)": 2 + 1i, "exp(pi * 1i)": -1, "log(e)": 1, "log2(8)": 3, "log10(1e5)": 5,
		"sin(x)": of(math.Sin(0.5)), "cos(x)": of(math.Cos(0.5)), "tan(x)": of(math.Tan(0.5)), "expm1(x)": of(math.Expm1(0.5)),
		"asin(x)": of(math.Asin(0.5)), "acos(x)": of(math.Acos(0.5)), "atan(x)": of(math.Atan(0.5)), "log1p(x)": of(math.Log1p(0.5)),
		"sinh(x)": of(math.Sinh(0.5)), "cosh(x)": of(math.Cosh(0.5)), "tanh(x)": of(math.Tanh(0.5)), "atan2(1, 0)": math.Pi / 2,
		"norm(v)": 5, "norm(v * 1e300)": 5e300, "norm(0 * v)": 0, "norm([inf, 1]) == inf": 1,
		"cond(A)": of((5 + root) / (5 - root)), "cond(0 * A) == inf": 1, "rcond(A)": 5.0 / 16, "rank(A)": 2, "rank(v @ v')": 1,
		"inv(A)[0,0]": 0.6, "solve(A, v)[1]": -2.2, "slogdet(-A).logabsdet": of(math.Log(5)), "chol(A)[0,0]^2": 2, "lstsq(A, v).rank": 2,
		"eigvalsh(A)[0]": of((5 - root) / 2), "eigvalsh(A, A)[0]": 1, "prod(eig(A).values)": 5, "svd(v).s": 5, "abs(qr(v).r)": 5,
	} {
		if got := compute(t, text); !(cmplx.Abs(got-want) <= 1e-15*max(cmplx.Abs(want), 1)) {
			t.Errorf("%s is %v, not %v", text, got, want)
		}
	}
}

func TestWhole(t *testing.T) {
	for want, texts := range map[bool][]string{
		true:  {"det(A)", "A @ v - 3", "count(x)", "x < 1", "floor(x)", "abs(v)", "trace(A^3)", "rank(x * A)", "slogdet(x).sign", "z * z", "max(A)"},
		false: {"x", "det(x * A)", "A / 1", "abs(z)", "2^v", "mean(A)", "where(1, 1, x)", "inv(A)", "[1, x]", "slogdet(z).sign", "pi"},
	} {
		for _, text := range texts {
			if v, err := evaluate(t, text); err != nil || v.Whole != want {
				t.Errorf("%s is whole: %v; error: %v", text, v.Whole, err)
			}
		}
	}
}

func TestSharedCalls(t *testing.T) {
	record(t, func(_ *fuse.Graph, s *Scope) {
		for _, text := range []string{"max(abs(eig(A @ A').values))", "eig( matmul(A, adjoint(A)) ).vectors[0,0]", "cond(A) + rank(A) + svdvals(A)[0]"} {
			if _, err := s.Evaluate(text); err != nil {
				t.Fatal(err)
			}
		}
		if len(s.outputs) != 2 {
			t.Errorf("the dense operations are %v", s.outputs)
		}
	})
}

var mistakes = map[string]string{
	"":                    "column 1: expected a number, a name or a bracket, but the formula ends",
	"max(eigval(A))":      "column 5: unknown function \"eigval\"; did you mean eigvals?\n  max(eigval(A))\n      ^",
	"determinant(A)":      "did you mean det?",
	"sqtr(x)":             "did you mean sqrt?",
	"1 + a":               `column 5: unknown name "a"; did you mean A?`,
	"π + λλλ":             `column 1: unknown name "π"`,
	"x + lambda":          `unknown name "lambda"; the names are A, v, x, z, e, inf, n, pi`,
	"λ $":                 `column 3: expected an operator, but found "$"`,
	"det":                 "det is a function: write det(...)",
	"det(A":               `column 6: expected ")", but the formula ends`,
	"2 x":                 "column 3: expected an operator",
	"x = 1":               "equality is ==",
	"x ** 2":              "power is ^",
	"0 < x < 1":           "column 7: comparisons cannot be chained",
	"1e999":               "the number is too large",
	"\xff":                "not UTF-8",
	"det(A, A)":           "det takes 1 argument, not 2",
	"max()":               "max takes 1 or 2 arguments, not 0",
	"eig(A)":              "eig has several outputs: follow it with one of .values, .vectors",
	"eig(A).vector":       "column 8: eig has no output \"vector\"; did you mean vectors?",
	"A.T":                 "a transpose is transpose(A)",
	"A[2,0]":              "column 3: the index must be a whole number from -2 to 1, not 2",
	"A[x,0]":              "the index must be a constant",
	"A[1:1,0]":            "empty or out of range",
	"A[0]":                "takes two indices",
	"1 + inv(v)":          "column 5: inv: a ",
	"v @ v":               "column 3: matmul: a is 2×1",
	"A + eye(3)":          "column 3: Add of 2×2 and 3×3",
	"1, 2; 3":             "equally many columns",
	"matpow(v, 2)":        "needs a square matrix",
	"max(eigvals(A))":     "max takes real values, but gets complex ones",
	"z > 0":               "column 3: > takes real values",
	"prod(eye(128))":      "more than 20000 steps",
	repeat("(", 65) + "1": "nested 64 deep",
	repeat("-", 70) + "1": "nested 64 deep",
	repeat("2^", 70):      "nested 64 deep",
	repeat("1+", 5001):    "can have 10000 bytes",
}

var repeat = strings.Repeat

func TestMistakes(t *testing.T) {
	for text, want := range mistakes {
		if _, err := evaluate(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q gives %v\nin place of %s", text, err, want)
		}
	}
}

func TestLimitsCanBeReached(t *testing.T) {
	if got := compute(t, repeat("(", MaxDepth)+"1"+repeat(")", MaxDepth)+repeat("+1", (MaxLength-2*MaxDepth)/2-1)); got != 4936 {
		t.Errorf("the sum is %v", got)
	}
}

func TestConstant(t *testing.T) {
	if x, err := Constant("-(1 + 2) * pi / 4"); err != nil || x != -3*math.Pi/4 {
		t.Errorf("got %v, %v", x, err)
	}
	for _, text := range []string{"k", "2i", "sin(1)", "1,2", "1 <"} {
		if _, err := Constant(text); err == nil {
			t.Errorf("%s is a constant", text)
		}
	}
}

// FuzzEvaluate requires a value, or an error that points into the text.
func FuzzEvaluate(f *testing.F) {
	for text := range mistakes {
		if len(text) < 200 && !strings.Contains(text, "128") {
			f.Add(text)
		}
	}
	f.Add("where(not x < 1 or z != 2i, [A, v; v', 1][0:-1, :], eig(A @ A').vectors^2 % 3)")
	f.Fuzz(func(t *testing.T, text string) {
		v, err := evaluate(t, text)
		if err == nil {
			v.Check()
		} else if e, ok := errors.AsType[*Error](err); !ok || e.Column < 1 || e.Column > utf8.RuneCountInString(text)+1 || e.Error() == "" {
			t.Fatalf("the error is %#v", err)
		}
	})
}
