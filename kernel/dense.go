package kernel

import (
	"github.com/manymat/manymat/internal/fuse"
	"github.com/manymat/manymat/internal/op"
)

// The dense operations are those of package manymat, with their limits, accuracy and failures. One of a Hermitian
// matrix reads the lower triangle. If one input is complex, all are taken as complex.

func one(o *op.Operation, inputs ...Value) Value {
	return Value{fuse.Operate(o, 0, nodes(inputs)...)[0]}
}

func two(o *op.Operation, inputs ...Value) (Value, Value) {
	out := fuse.Operate(o, 0, nodes(inputs)...)
	return Value{out[0]}, Value{out[1]}
}

func three(o *op.Operation, opts op.Options, inputs ...Value) (Value, Value, Value) {
	out := fuse.Operate(o, opts, nodes(inputs)...)
	return Value{out[0]}, Value{out[1]}, Value{out[2]}
}

// Inv returns the inverse of a, as [manymat.Inv] does.
func Inv(a Value) Value { return one(op.Inv, a) }

// RCond returns the reciprocal of the condition number of a, as [manymat.WithRCond] makes [manymat.Inv] do.
func RCond(a Value) Value { return Value{fuse.Operate(op.Inv, op.RCond, a.n)[1]} }

// Solve returns X with A·X = B, as [manymat.Solve] does.
func Solve(a, b Value) Value { return one(op.Solve, a, b) }

// LU factors a as [manymat.LU] does, except that a singular matrix loses its factors. The pivots are whole reals.
func LU(a Value) (lu, pivots Value) { return two(op.LU, a) }

// LUSolve returns X with A·X = B from the factors of A, as [manymat.LUSolve] does. A pivot that names no row
// flags the item as [manymat.NonFinite].
func LUSolve(lu, pivots, b Value) Value { return one(op.LUSolve, lu, pivots, b) }

// Det returns the determinant of a, as [manymat.Det] does.
func Det(a Value) Value { return one(op.Det, a) }

// SLogDet returns det/|det| and log|det|, as [manymat.SLogDet] does.
func SLogDet(a Value) (sign, logAbsDet Value) { return two(op.SLogDet, a) }

// Chol returns the lower triangular L with A = L·Lᴴ, as [manymat.Chol] does.
func Chol(a Value) Value { return one(op.Chol, a) }

// CholSolve returns X with L·Lᴴ·X = B, as [manymat.CholSolve] does.
func CholSolve(l, b Value) Value { return one(op.CholSolve, l, b) }

// CholInv returns the inverse of L·Lᴴ, as [manymat.CholInv] does.
func CholInv(l Value) Value { return one(op.CholInv, l) }

// SPDSolve returns X with A·X = B for a positive definite A, as [manymat.SPDSolve] does.
func SPDSolve(a, b Value) Value { return one(op.SPDSolve, a, b) }

// SPDInv returns the inverse of a positive definite matrix, as [manymat.SPDInv] does.
func SPDInv(a Value) Value { return one(op.SPDInv, a) }

// TriSolve returns X with L·X = B for the lower triangle L of a, as [manymat.TriSolve] does.
func TriSolve(a, b Value) Value { return one(op.TriSolve, a, b) }

// TriSolveUpper is [TriSolve] for the upper triangle.
func TriSolveUpper(a, b Value) Value { return Value{fuse.Operate(op.TriSolve, op.Upper, a.n, b.n)[0]} }

// Cov returns the covariance of data whose columns are samples, as [manymat.Cov] does without options.
func Cov(data Value) Value { return one(op.Cov, data) }

// CovInv returns the inverse of [Cov], as [manymat.CovInv] does without options.
func CovInv(data Value) Value { return one(op.CovInv, data) }

// QR returns the reduced factors of A = Q·R, as [manymat.QR] does.
func QR(a Value) (q, r Value) { return two(op.QR, a) }

// QRR returns the R of [QR].
func QRR(a Value) Value { return one(op.QRR, a) }

// LstSq solves A·X ≈ B by least squares, as [manymat.LstSq] does without options. The rank is a whole real.
func LstSq(a, b Value) (x, residual, rank Value) { return three(op.LstSq, 0, a, b) }

// PInv returns the pseudo-inverse of a, as [manymat.PInv] does without options.
func PInv(a Value) Value { return one(op.PInv, a) }

// Eigh returns the real eigenvalues and the eigenvectors of a Hermitian matrix, as [manymat.Eigh] does.
func Eigh(a Value) (values, vectors Value) { return two(op.Eigh, a) }

// EigValsH returns the values of [Eigh].
func EigValsH(a Value) Value { return one(op.EigValsH, a) }

// GenEigh solves A·x = λ·B·x, as [manymat.Generalized] makes [manymat.Eigh] do.
func GenEigh(a, b Value) (values, vectors Value) { return two(op.GenEigh, a, b) }

// GenEigValsH returns the values of [GenEigh].
func GenEigValsH(a, b Value) Value { return one(op.GenEigValsH, a, b) }

// Eig returns the complex eigenvalues and right eigenvectors of a, as [manymat.Eig] does.
func Eig(a Value) (values, vectors Value) { return two(op.Eig, a) }

// EigLeft is [Eig] with the left eigenvectors too, as [manymat.WithLeftVectors] gives them.
func EigLeft(a Value) (values, right, left Value) { return three(op.Eig, op.Left, a) }

// EigVals returns the values of [Eig].
func EigVals(a Value) Value { return one(op.EigVals, a) }

// Schur returns T and Z with A = Z·T·Zᴴ, as [manymat.Schur] does.
func Schur(a Value) (t, z Value) { return two(op.Schur, a) }

// SVD returns the reduced factors of A = U·diag(s)·Vᴴ, as [manymat.SVD] does.
func SVD(a Value) (u, s, vh Value) { return three(op.SVD, 0, a) }

// SVDVals returns the singular values of [SVD].
func SVDVals(a Value) Value { return one(op.SVDVals, a) }
