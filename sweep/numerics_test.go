package sweep

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/manymat/manymat/internal/formula"
)

// digests has what each version of Numerics computes. If this test fails because the arithmetic has changed, raise
// Numerics and add a row: never edit one.
var digests = map[int]map[string]string{
	1: {
		"3 normal f64":   "26b42c4e821246b7",
		"3 normal f32":   "3dada1d10420185b",
		"3 complex f64":  "27338db5567613d0",
		"3 complex f32":  "cb7829def6ddab1d",
		"8 -1,0,1 f64":   "102a47359ae99f6d",
		"17 complex f64": "e9873ce72fc52d0c",
		"40 normal f32":  "4d547bcc0bbd9059",
	},
}

// probes has formulas that reach every function. S is positive definite, and B has other sides than A.
var probes = strings.NewReplacer("S", "(A @ A' + eye(n))", "B", "A[:,:2]").Replace(`
	inv(A); solve(A, B)'; lusolve(lu(A).lu, lu(A).pivots, B)'; trisolve(A, B)'; chol(S); cholsolve(A, B)'; cholinv(A); spdinv(S); spdsolve(S, B)'
	det(A), slogdet(A).sign, slogdet(A).logabsdet, rcond(A), cond(A), rank(A), norm(A), trace(A), sum(A), mean(A), prod(diag(A))
	cov(A); covinv([A, A * A]); qr(A).q; qr(A).r; pinv(B); lstsq(A[1:,:], B[1:,:]).x'; matmul(A, matpow(A, 2))
	eigh(A).values'; eigh(A).vectors; eigvalsh(A)'; eigvalsh(A, S)'; svd(A).u; svd(A).s'; svdvals(A)'
	eig(A).values'; eig(A).vectors; eigvals(A)'; schur(A).t`)

// elementary has the functions that the order makes no difference to.
const elementary = `
	sqrt(A); exp(A); log(abs(A)); log2(A + 9); log10(A + 9); sin(A * 1e5); cos(A); (A + 9)^A; A^3; 1 / A; arg(A); round(A * 9); conj(A)
	expm1(real(A)); log1p(abs(A)); tan(real(A)); asin(real(A) / 9); acos(real(A) / 9); atan(real(A)); atan2(real(A), 2)
	sinh(real(A)); cosh(real(A)); tanh(imag(A) + real(A)); mod(real(A), 0.3); floor(real(A)); ceil(real(A)); sign(real(A))
	complex(min(real(A)), max(real(A), 0)); tril(A) - triu(transpose(A)); dot(A, adjoint(A)); where(real(A) > 0, count(A), any(A) + all(A))`

func TestNumericsVersion(t *testing.T) {
	for _, name := range formula.Functions() {
		if !regexp.MustCompile(`\b` + name + `\(`).MatchString(probes + elementary) {
			t.Errorf("no formula here calls %s", name)
		}
	}
	for i, job := range []Job{
		{N: 3}, {N: 3, Float32: true}, {N: 3, Entries: "complex"}, {N: 3, Entries: "complex", Float32: true},
		{N: 8, Entries: "-1,0,1"}, {N: 17, Entries: "complex"}, {N: 40, Float32: true},
	} {
		if testing.Short() && i > 0 {
			break
		}
		s, digest, lines := must(New(job)), sha256.New(), probes
		if job.N == 3 {
			lines += elementary
		}
		for line := range strings.Lines(strings.TrimSpace(lines)) {
			digest.Write(fmt.Append(nil, valuesOf(t, s, line, 0, 8)))
		}
		name := fmt.Sprint(job.N, " ", s.job.Entries, " ", s.real)
		if got, want := fmt.Sprintf("%.8x", digest.Sum(nil)), digests[Numerics][name]; got != want {
			t.Errorf("%q: %q, but version %d of the numerics gave %q", name, got, Numerics, want)
		}
	}
}
