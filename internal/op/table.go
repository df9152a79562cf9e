package op

import "slices"

var (
	inA      = Operand{"a", Square}
	inB      = Operand{"b", Sides}
	factorL  = Operand{"l", Square}
	factorLU = Operand{"lu", Square}
	pivots   = Operand{"pivots", Pivots}
	inverse  = Operand{"x", Square}
	solution = Operand{"x", Sides}

	factorA = Operand{"a", LeftFactor}
	factorB = Operand{"b", RightFactor}
	product = Operand{"c", Product}
	samples = Operand{"data", LeftFactor}

	factorR  = Operand{"r", Wide}
	observed = Operand{"b", Product}
	fitted   = []Operand{{"x", RightFactor}, {"residual", Residuals}, {"rank", Count}}

	inRectangle    = Operand{"a", Rectangle}
	metric         = Operand{"b", Square}
	realValues     = Operand{"values", RealValues}
	complexValues  = Operand{"values", ComplexValues}
	vectors        = Operand{"vectors", Square}
	singularValues = Operand{"s", RealValues}
)

// The options of all products, and of all covariances.
const (
	productOptions    = Transpose | Conjugate | TransposeB | ConjugateB | Alpha
	covarianceOptions = Transpose | Conjugate | Uncentered | DDoF | Loading
)

// The operations.
var (
	Inv = &Operation{
		Name: "inv", Summary: "Invert matrices", LAPACK: "getrf+getri",
		Inputs: []Operand{inA}, Outputs: []Operand{inverse}, Accepts: RCond,
		cubic: 2, family: gaussJordan, build: inv,
	}
	Solve = &Operation{
		Name: "solve", Summary: "Solve A·X = B", LAPACK: "gesv",
		Inputs: []Operand{inA, inB}, Outputs: []Operand{solution}, Accepts: RCond,
		cubic: 2.0 / 3, square: 2, family: eliminateAndSolve, build: solve,
	}
	LU = &Operation{
		Name: "lu", Summary: "Factor P·A = L·U with partial pivoting", LAPACK: "getrf",
		Inputs: []Operand{inA}, Outputs: []Operand{factorLU, pivots},
		cubic: 2.0 / 3, family: eliminate, build: lu,
	}
	LUSolve = &Operation{
		Name: "lusolve", Summary: "Solve A·X = B from the LU factors of A", LAPACK: "getrs",
		Inputs: []Operand{factorLU, pivots, inB}, Outputs: []Operand{solution},
		square: 2, family: eliminateAndSolve, build: luSolve,
	}
	Det = &Operation{
		Name: "det", Summary: "Compute determinants",
		Inputs: []Operand{inA}, Outputs: []Operand{{"det", Number}},
		cubic: 2.0 / 3, family: eliminate, build: det,
	}
	SLogDet = &Operation{
		Name: "slogdet", Summary: "Compute the sign and the logarithm of determinants",
		Inputs: []Operand{inA}, Outputs: []Operand{{"sign", Number}, {"logabsdet", RealNumber}},
		cubic: 2.0 / 3, family: eliminate, build: sLogDet,
	}
	Chol = &Operation{
		Name: "chol", Summary: "Factor positive definite A = L·Lᴴ", LAPACK: "potrf",
		Inputs: []Operand{inA}, Outputs: []Operand{factorL}, Accepts: Upper, Definite: true,
		cubic: 1.0 / 3, family: cholesky, build: chol,
	}
	CholSolve = &Operation{
		Name: "cholsolve", Summary: "Solve A·X = B from the Cholesky factor of A", LAPACK: "potrs",
		Inputs: []Operand{factorL, inB}, Outputs: []Operand{solution}, Accepts: Upper, Definite: true,
		square: 2, family: cholesky, build: cholSolve,
	}
	CholInv = &Operation{
		Name: "cholinv", Summary: "Invert A from its Cholesky factor", LAPACK: "potri",
		Inputs: []Operand{factorL}, Outputs: []Operand{inverse}, Accepts: Upper, Definite: true,
		cubic: 2.0 / 3, family: sweep, build: cholInv,
	}
	SPDSolve = &Operation{
		Name: "spdsolve", Summary: "Solve A·X = B for positive definite A", LAPACK: "posv",
		Inputs: []Operand{inA, inB}, Outputs: []Operand{solution}, Accepts: Upper | RCond, Definite: true,
		cubic: 1.0 / 3, square: 2, family: cholesky, build: spdSolve,
	}
	SPDInv = &Operation{
		Name: "spdinv", Summary: "Invert positive definite matrices", LAPACK: "potrf+potri",
		Inputs: []Operand{inA}, Outputs: []Operand{inverse}, Accepts: Upper | RCond, Definite: true,
		cubic: 1, family: sweep, build: spdInv,
	}
	TriSolve = &Operation{
		Name: "trisolve", Summary: "Solve A·X = B or X·A = B for triangular A", LAPACK: "trsm",
		Inputs: []Operand{inA, inB}, Outputs: []Operand{solution},
		Accepts: Upper | Right | Transpose | Conjugate | UnitDiagonal,
		square:  1, family: cholesky, build: triSolve,
	}
	MatMul = &Operation{
		Name: "matmul", Summary: "Multiply matrices", LAPACK: "gemm",
		Inputs: []Operand{factorA, factorB}, Outputs: []Operand{product}, Accepts: productOptions,
		Generalized: MatMulAdd, square: 2, family: multiply, build: matMul,
	}
	MatMulAdd = &Operation{
		Name: "matmuladd", Summary: "Compute α·A·B + β·C", LAPACK: "gemm",
		Inputs: []Operand{factorA, factorB, product}, Outputs: []Operand{product}, Accepts: productOptions | Beta,
		square: 2, family: multiply, build: matMul,
	}
	Cov = &Operation{
		Name: "cov", Summary: "Estimate covariance matrices from samples", LAPACK: "herk",
		Inputs: []Operand{samples}, Outputs: []Operand{product}, Accepts: covarianceOptions,
		square: 1, family: gram, build: cov,
	}
	CovInv = &Operation{
		Name: "covinv", Summary: "Estimate covariance matrices and invert them", LAPACK: "herk+potrf+potri",
		Inputs: []Operand{samples}, Outputs: []Operand{{"x", Product}}, Accepts: covarianceOptions | RCond,
		cubic: 1, square: 1, family: gramAndSweep, build: covInv,
	}
	QR = &Operation{
		Name: "qr", Summary: "Factor A = Q·R with orthonormal Q and triangular R", LAPACK: "geqrf+orgqr",
		Inputs: []Operand{inRectangle}, Outputs: []Operand{{"q", Tall}, factorR}, Accepts: Complete,
		cubic: -4.0 / 3, square: 4, family: reflect, build: qr,
	}
	QRR = &Operation{
		Name: "qrr", Summary: "Compute the R of A = Q·R", LAPACK: "geqrf",
		Inputs: []Operand{inRectangle}, Outputs: []Operand{factorR},
		cubic: -2.0 / 3, square: 2, family: reflect, build: qr,
	}
	LstSq = &Operation{
		Name: "lstsq", Summary: "Solve A·X ≈ B by least squares", LAPACK: "gelsd",
		Inputs: []Operand{inRectangle, observed}, Outputs: fitted, Accepts: Ridge | Cutoff,
		Generalized: WLstSq, cubic: -2.0 / 3, square: 2, family: reflectAndSolve, build: lstSq,
	}
	WLstSq = &Operation{
		Name: "wlstsq", Summary: "Solve A·X ≈ B by weighted least squares", LAPACK: "gelsd",
		Inputs: []Operand{inRectangle, observed, {"weights", Weights}}, Outputs: fitted, Accepts: Ridge | Cutoff,
		cubic: -2.0 / 3, square: 2, family: reflectAndSolve, build: lstSq,
	}
	PInv = &Operation{
		Name: "pinv", Summary: "Compute pseudo-inverses",
		Inputs: []Operand{inRectangle}, Outputs: []Operand{{"x", Transposed}}, Accepts: Cutoff,
		cubic: -4.0 / 3, square: 5, family: reflect, build: pInv,
	}
	Eigh = &Operation{
		Name: "eigh", Summary: "Compute eigenvalues and eigenvectors of Hermitian matrices", LAPACK: "heev",
		Inputs: []Operand{inA}, Outputs: []Operand{realValues, vectors}, Accepts: Upper, Hermitian: true,
		Generalized: GenEigh, cubic: 9, family: hermitianVectors, build: eigh,
	}
	EigValsH = &Operation{
		Name: "eigvalsh", Summary: "Compute eigenvalues of Hermitian matrices", LAPACK: "heev",
		Inputs: []Operand{inA}, Outputs: []Operand{realValues}, Accepts: Upper, Hermitian: true,
		Generalized: GenEigValsH, cubic: 4.0 / 3, family: hermitianValues, build: eigh,
	}
	GenEigh = &Operation{
		Name: "geneigh", Summary: "Solve A·x = λ·B·x for Hermitian A and positive definite B", LAPACK: "hegv",
		Inputs: []Operand{inA, metric}, Outputs: []Operand{realValues, vectors}, Accepts: Upper, Hermitian: true,
		cubic: 9 + 7.0/3, family: hermitianVectors, build: eigh,
	}
	GenEigValsH = &Operation{
		Name: "geneigvalsh", Summary: "Compute the λ of A·x = λ·B·x for Hermitian A and positive definite B", LAPACK: "hegv",
		Inputs: []Operand{inA, metric}, Outputs: []Operand{realValues}, Accepts: Upper, Hermitian: true,
		cubic: 8.0 / 3, family: hermitianValues, build: eigh,
	}
	Eig = &Operation{
		Name: "eig", Summary: "Compute eigenvalues and eigenvectors of general matrices", LAPACK: "geev",
		Inputs: []Operand{inA}, Outputs: []Operand{complexValues, {"vectors", ComplexSquare}}, Accepts: Left,
		cubic: 26, family: generalVectors, build: eig,
	}
	EigVals = &Operation{
		Name: "eigvals", Summary: "Compute eigenvalues of general matrices", LAPACK: "geev",
		Inputs: []Operand{inA}, Outputs: []Operand{complexValues},
		cubic: 10, family: generalValues, build: eigVals,
	}
	Schur = &Operation{
		Name: "schur", Summary: "Factor A = Z·T·Zᴴ with unitary Z and (block) triangular T", LAPACK: "gees",
		Inputs: []Operand{inA}, Outputs: []Operand{{"t", Square}, {"z", Square}},
		cubic: 25, family: generalVectors, build: schur,
	}
	SVD = &Operation{
		Name: "svd", Summary: "Factor A = U·S·Vᴴ, the singular value decomposition", LAPACK: "gesvd",
		Inputs: []Operand{inRectangle}, Outputs: []Operand{{"u", Tall}, singularValues, {"vh", Wide}},
		cubic: 8, square: 14, family: singularVectors, build: svd,
	}
	SVDVals = &Operation{
		Name: "svdvals", Summary: "Compute singular values", LAPACK: "gesvd",
		Inputs: []Operand{inRectangle}, Outputs: []Operand{singularValues},
		cubic: -4.0 / 3, square: 4, family: singularValuesOnly, build: svdVals,
	}
)

// All lists the operations in the order of the documentation.
var All = slices.Concat([]*Operation{
	Inv, Solve, LU, LUSolve, Det, SLogDet, Chol, CholSolve, CholInv, SPDSolve, SPDInv, TriSolve,
	MatMul, MatMulAdd, Cov, CovInv, QR, QRR, LstSq, WLstSq, PInv,
}, Spectral)

// Spectral lists the operations that find eigenvalues or singular values.
var Spectral = []*Operation{Eigh, EigValsH, GenEigh, GenEigValsH, Eig, EigVals, Schur, SVD, SVDVals}

// Lookup returns the operation with the given name, or nil.
func Lookup(name string) *Operation {
	for _, o := range All {
		if o.Name == name {
			return o
		}
	}
	return nil
}

// Iterative reports whether the operation iterates until it converges, so that its time depends on the data.
func (o *Operation) Iterative() bool { return slices.Contains(Spectral, o) }

// PublicName returns the name that users know: a generalised operation goes by that of its plain form, and
// R alone is a mode of qr.
func (o *Operation) PublicName() string {
	if o == QRR {
		return QR.Name
	}
	for _, plain := range All {
		if plain.Generalized == o {
			return plain.Name
		}
	}
	return o.Name
}
