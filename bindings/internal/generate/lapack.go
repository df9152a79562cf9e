package main

import (
	"strings"

	"github.com/manymat/manymat/internal/array"
)

// A routine is one of the LAPACK-style entry points, in several types.
type routine struct {
	// Name is LAPACK's without the letter of the type, and ComplexName that for complex types if it differs.
	Name, ComplexName string
	// Method is that of lapack.Call.
	Method string
	// Types has the letters of its types, if not all.
	Types string
	// parameters come after the handle and before the count, and are parted by spaces. See parameter.
	parameters string
	Doc        string
	// Pointers says that this is the form of cuBLAS or cuSOLVER.
	Pointers bool
}

var strided = []routine{
	{
		Name: "getrf", Method: "Getrf", parameters: "m n a:out ipiv:ints,out info:info",
		Doc: "Factors the m x n matrix A = P L U, with partial pivoting. ipiv gets min(m, n) entries. If info is i, U(i,i) is\n" +
			"zero, and the factors are complete.",
	},
	{
		Name: "getrs", Method: "Getrs", parameters: "trans:letter n nrhs a:in ipiv:ints,in b:out info:info",
		Doc: "Overwrites the n x nrhs matrix B with the X of op(A) X = B, given the factors from getrf. If info is i, U(i,i) is\n" +
			"zero, and X is NaN.",
	},
	{
		Name: "getri", Method: "Getri", parameters: "n a:out ipiv:ints,in info:info",
		Doc: "Overwrites the factors from getrf with the inverse of A. If info is i, U(i,i) is zero, and they stay as they were.",
	},
	{
		Name: "gesv", Method: "Gesv", parameters: "n nrhs a:out ipiv:ints,out b:out info:info",
		Doc: "Does getrf and getrs. If info is i, U(i,i) is zero, the factors are complete, and B stays as it was.",
	},
	{
		Name: "potrf", Method: "Potrf", parameters: "uplo:letter n a:out info:info",
		Doc: "Overwrites a triangle of the positive definite A with the L of A = L L', or the U of A = U' U. If info is i, the\n" +
			"leading block of order i is not positive definite, and that of order i - 1 is factored.",
	},
	{
		Name: "potrs", Method: "Potrs", parameters: "uplo:letter n nrhs a:in b:out info:info",
		Doc: "Overwrites the n x nrhs matrix B with the X of A X = B, given the factor from potrf. If info is i, its element\n" +
			"(i,i) is zero, and X is NaN.",
	},
	{
		Name: "potri", Method: "Potri", parameters: "uplo:letter n a:out info:info",
		Doc: "Overwrites the factor from potrf with that triangle of the inverse of A. If info is i, its element (i,i) is zero,\n" +
			"and it stays as it was.",
	},
	{
		Name: "posv", Method: "Posv", parameters: "uplo:letter n nrhs a:out b:out info:info",
		Doc: "Does potrf and potrs. If info is i, A is as potrf leaves it, and B stays as it was.",
	},
	{
		Name: "trsm", Method: "Trsm", parameters: "side:letter uplo:letter transa:letter diag:letter m n alpha:scalar a:in b:out",
		Doc: "Overwrites the m x n matrix B with the X of op(A) X = alpha B (side L) or X op(A) = alpha B (side R), for a\n" +
			"triangular A, whose diagonal is taken as ones if diag is U. If A is singular or not finite, X is NaN.",
	},
	{
		Name: "gemm", Method: "Gemm", parameters: "transa:letter transb:letter m n k alpha:scalar a:in b:in beta:scalar c:out",
		Doc: "Overwrites the m x n matrix C with alpha op(A) op(B) + beta C, where op(A) has k columns.",
	},
	{
		Name: "syrk", ComplexName: "herk", Method: "Herk", parameters: "uplo:letter trans:letter n k alpha:scalar,real a:in beta:scalar,real c:out",
		Doc: "Overwrites a triangle of C, of order n, with alpha A A' + beta C (trans N), where A has k columns, or else with\n" +
			"alpha A' A + beta C, where it has k rows.",
	},
	{
		Name: "geqrf", Method: "Geqrf", parameters: "m n a:out tau:vector,out info:info",
		Doc: "Overwrites the m x n matrix A = Q R with R and the reflections of Q. tau gets min(m, n) entries.",
	},
	{
		Name: "gels", Method: "Gels", parameters: "trans:letter m n nrhs a:out b:out info:info",
		Doc: "Solves op(A) X = B, by least squares or with the least norm, for an m x n matrix A of full rank, which gets its QR\n" +
			"or, if m < n, LQ factors. B has max(m, n) rows: X takes the first, and the squares of any others sum to the\n" +
			"residual. If info is i, element (i,i) of the triangular factor is zero, and X is NaN.",
	},
	{
		Name: "syev", ComplexName: "heev", Method: "Heev", parameters: "jobz:letter uplo:letter n a:out w:vector,real,out info:info",
		Doc: "Stores the eigenvalues of the Hermitian A in w, ascending. If jobz is V, the eigenvectors overwrite all of A.",
	},
	{
		Name: "gesvd", Method: "Gesvd", parameters: "jobu:letter jobvt:letter m n a:out s:vector,real,out u:out vt:out info:info",
		Doc: "Stores the singular values of the m x n matrix A = U S V' in s, descending. jobu asks for all columns of U (A), the\n" +
			"first min(m, n) (S), those in place of A (O) or none (N), and jobvt likewise for the rows of V'.",
	},
	{
		Name: "geev", Method: "GeevReal", Types: "sd",
		parameters: "jobvl:letter jobvr:letter n a:out wr:vector,out wi:vector,out vl:out vr:out info:info",
		Doc: "Stores the real and imaginary parts of the eigenvalues of A in wr and wi, its left eigenvectors in VL if jobvl is V,\n" +
			"and its right ones in VR if jobvr is V. A complex pair is adjacent, with the positive imaginary part first, and its\n" +
			"two columns hold the real and the imaginary part of that one's vector.",
	},
	{
		Name: "geev", Method: "Geev", Types: "cz", parameters: "jobvl:letter jobvr:letter n a:out w:vector,out vl:out vr:out info:info",
		Doc: "Stores the eigenvalues of A in w, its left eigenvectors in VL if jobvl is V, and its right ones in VR if jobvr is V.",
	},
	{
		Name: "gtsv", Method: "Gtsv", parameters: "n nrhs dl:vector,out d:vector,out du:vector,out b:out info:info",
		Doc: "Overwrites the n x nrhs matrix B with the X of A X = B for a tridiagonal A, whose dl and du have n - 1 entries. d, du\n" +
			"and dl get the three diagonals of the U of A = P L U. If info is i, U(i,i) is zero, and B stays as it was.",
	},
	{
		Name: "gbsv", Method: "Gbsv", parameters: "n kl ku nrhs ab:out ipiv:ints,out b:out info:info",
		Doc: "Does gesv for a banded A, with kl diagonals below the main one and ku above, each at most 32. AB has 2 kl + ku + 1\n" +
			"rows, and A(i,j) in row kl + ku + 1 + i - j of its column j. It gets the factors as LAPACK's gbtrs takes them.",
	},
}

var withPointers = []routine{
	{
		Name: "getrf", Method: "GetrfBatched", parameters: "n a:out ipiv:ints,out info:info",
		Doc: "As in cuBLAS. If ipiv is NULL, no rows are exchanged, and info may be NULL.",
	},
	{
		Name: "getrs", Method: "GetrsBatched", parameters: "trans:operation n nrhs a:in ipiv:ints,in b:out info:blame",
		Doc: "As in cuBLAS. ipiv may be NULL.",
	},
	{
		Name: "getri", Method: "GetriBatched", parameters: "n a:in ipiv:ints,in c:out info:info",
		Doc: "As in cuBLAS: the inverses go to C. ipiv may be NULL.",
	},
	{
		Name: "matinv", Method: "MatinvBatched", parameters: "n a:in c:out info:info",
		Doc: "As in cuBLAS: inverts A into C, in one step.",
	},
	{Name: "potrf", Method: "Potrf", parameters: "uplo:fill n a:out info:info", Doc: "As in cuSOLVER."},
	{
		Name: "potrs", Method: "PotrsBatched", parameters: "uplo:fill n nrhs a:factor b:out info:zero",
		Doc: "As in cuSOLVER, but for any nrhs. info is a single number, which lies where the matrices do, and becomes 0.",
	},
	{Name: "potri", Method: "Potri", parameters: "uplo:fill n a:out info:info", Doc: "cuSOLVER lacks this one. It takes what potrf does."},
	{
		Name: "trsm", Method: "Trsm", parameters: "side:side uplo:fill transa:operation diag:diagonal m n alpha:scalar a:in b:out",
		Doc: "As in cuBLAS.",
	},
	{
		Name: "gemm", Method: "Gemm", parameters: "transa:operation transb:operation m n k alpha:scalar a:in b:in beta:scalar c:out",
		Doc: "As in cuBLAS.",
	},
	{Name: "geqrf", Method: "GeqrfBatched", parameters: "m n a:out tau:vector,out info:blame", Doc: "As in cuBLAS."},
	{
		Name: "gels", Method: "Gels", parameters: "trans:operation m n nrhs a:out b:out info:blame infos:info,optional",
		Doc: "As in cuBLAS, but for any shape and trans. infos has a number for each matrix, and may be NULL.",
	},
}

// lapack returns what the templates for the routines need.
func lapack() any {
	all := struct{ Strided, Pointers, All []routine }{Strided: strided}
	for _, r := range withPointers {
		r.Pointers = true
		all.Pointers = append(all.Pointers, r)
	}
	all.All = append(append(all.All, all.Strided...), all.Pointers...)
	return all
}

// Export returns the name of the Go function that serves all the routine's types.
func (r routine) Export() string {
	if r.Pointers {
		return "go" + strings.TrimSuffix(r.Method, "Batched") + "Batched"
	}
	return "go" + r.Method
}

// An entry is a routine in one type.
type entry struct {
	routine
	DType array.DType
}

// Entries returns the routine in each of its types.
func (r routine) Entries() (entries []entry) {
	for _, t := range array.Floats {
		if e := (entry{r, t}); r.Types == "" || strings.Contains(r.Types, e.letter()) {
			entries = append(entries, e)
		}
	}
	return entries
}

func (e entry) letter() string { return "sdcz"[e.DType:][:1] }

// Symbol returns the entry's name in C.
func (e entry) Symbol() string {
	name := e.Name
	if e.DType.IsComplex() && e.ComplexName != "" {
		name = e.ComplexName
	}
	if e.Pointers {
		return "manymat" + strings.ToUpper(e.letter()) + name + "Batched"
	}
	return "manymat_" + e.letter() + name + "_batched"
}
