package kernel

import "github.com/manymat/manymat/internal/op"

// The dense operations are those of package manymat, with their limits, accuracy and failures. One of a Hermitian
// matrix reads the lower triangle. If one input is complex, all are taken as complex. [With] gives them options.

// plain has no options.
var plain Variant

// Inv returns the inverse of a, as [manymat.Inv] does.
func Inv(a Value) Value { return plain.one(op.Inv, a) }

// RCond returns the reciprocal of the condition number of a, as [manymat.WithRCond] makes [manymat.Inv] do.
func RCond(a Value) Value { return plain.and(op.RCond).all(op.Inv, a)[1] }

// Solve returns X with A·X = B, as [manymat.Solve] does.
func Solve(a, b Value) Value { return plain.one(op.Solve, a, b) }

// LU factors a as [manymat.LU] does, except that a singular matrix loses its factors. The pivots are whole reals.
func LU(a Value) (lu, pivots Value) { return plain.two(op.LU, a) }

// LUSolve returns X with A·X = B from the factors of A, as [manymat.LUSolve] does. A pivot that names no row
// flags the item as [manymat.NonFinite].
func LUSolve(lu, pivots, b Value) Value { return plain.one(op.LUSolve, lu, pivots, b) }

// Det returns the determinant of a, as [manymat.Det] does.
func Det(a Value) Value { return plain.one(op.Det, a) }

// SLogDet returns det/|det| and log|det|, as [manymat.SLogDet] does.
func SLogDet(a Value) (sign, logAbsDet Value) { return plain.two(op.SLogDet, a) }

// Chol returns the lower triangular L with A = L·Lᴴ, as [manymat.Chol] does.
func Chol(a Value) Value { return plain.one(op.Chol, a) }

// CholSolve returns X with L·Lᴴ·X = B, as [manymat.CholSolve] does.
func CholSolve(l, b Value) Value { return plain.one(op.CholSolve, l, b) }

// CholInv returns the inverse of L·Lᴴ, as [manymat.CholInv] does.
func CholInv(l Value) Value { return plain.one(op.CholInv, l) }

// SPDSolve returns X with A·X = B for a positive definite A, as [manymat.SPDSolve] does.
func SPDSolve(a, b Value) Value { return plain.one(op.SPDSolve, a, b) }

// SPDInv returns the inverse of a positive definite matrix, as [manymat.SPDInv] does.
func SPDInv(a Value) Value { return plain.one(op.SPDInv, a) }

// SPDRCond is [RCond] for a positive definite matrix.
func SPDRCond(a Value) Value { return plain.SPDRCond(a) }

// TriSolve returns X with L·X = B for the lower triangle L of a, as [manymat.TriSolve] does.
func TriSolve(a, b Value) Value { return plain.one(op.TriSolve, a, b) }

// TriSolveUpper is [TriSolve] for the upper triangle.
func TriSolveUpper(a, b Value) Value { return plain.and(op.Upper).TriSolve(a, b) }

// Cov returns the covariance of data whose columns are samples, as [manymat.Cov] does.
func Cov(data Value) Value { return plain.one(op.Cov, data) }

// CovInv returns the inverse of [Cov], as [manymat.CovInv] does.
func CovInv(data Value) Value { return plain.one(op.CovInv, data) }

// CovRCond is [RCond] for the matrix of [Cov].
func CovRCond(data Value) Value { return plain.CovRCond(data) }

// QR returns the reduced factors of A = Q·R, as [manymat.QR] does.
func QR(a Value) (q, r Value) { return plain.two(op.QR, a) }

// QRR returns the R of [QR].
func QRR(a Value) Value { return plain.one(op.QRR, a) }

// LstSq solves A·X ≈ B by least squares, as [manymat.LstSq] does. The rank is a whole real.
func LstSq(a, b Value) (x, residual, rank Value) { return plain.three(op.LstSq, a, b) }

// WeightedLstSq is [LstSq] with a real column of weights, as [manymat.Weights] gives them.
func WeightedLstSq(a, b, weights Value) (x, residual, rank Value) {
	return plain.WeightedLstSq(a, b, weights)
}

// PInv returns the pseudo-inverse of a, as [manymat.PInv] does.
func PInv(a Value) Value { return plain.one(op.PInv, a) }

// Eigh returns the real eigenvalues and the eigenvectors of a Hermitian matrix, as [manymat.Eigh] does.
func Eigh(a Value) (values, vectors Value) { return plain.two(op.Eigh, a) }

// EigValsH returns the values of [Eigh].
func EigValsH(a Value) Value { return plain.one(op.EigValsH, a) }

// GenEigh solves A·x = λ·B·x, as [manymat.Generalized] makes [manymat.Eigh] do.
func GenEigh(a, b Value) (values, vectors Value) { return plain.two(op.GenEigh, a, b) }

// GenEigValsH returns the values of [GenEigh].
func GenEigValsH(a, b Value) Value { return plain.one(op.GenEigValsH, a, b) }

// Eig returns the complex eigenvalues and right eigenvectors of a, as [manymat.Eig] does.
func Eig(a Value) (values, vectors Value) { return plain.two(op.Eig, a) }

// EigLeft is [Eig] with the left eigenvectors too, as [manymat.WithLeftVectors] gives them.
func EigLeft(a Value) (values, right, left Value) { return plain.and(op.Left).three(op.Eig, a) }

// EigVals returns the values of [Eig].
func EigVals(a Value) Value { return plain.one(op.EigVals, a) }

// Schur returns T and Z with A = Z·T·Zᴴ, as [manymat.Schur] does.
func Schur(a Value) (t, z Value) { return plain.two(op.Schur, a) }

// SVD returns the reduced factors of A = U·diag(s)·Vᴴ, as [manymat.SVD] does.
func SVD(a Value) (u, s, vh Value) { return plain.three(op.SVD, a) }

// SVDVals returns the singular values of [SVD].
func SVDVals(a Value) Value { return plain.one(op.SVDVals, a) }
