package foreign

import "github.com/manymat/manymat/internal/op"

// Flags is a set of options, as C gives them. Unlike op.Options, its bits never change.
type Flags uint32

// The flags that are not options of the table.
const (
	Wait Flags = 1 << iota
	PivotsFromZero
	Periodic
	Packed Flags = 1 << 21
	Padded Flags = 1 << 22
)

// Flag describes one bit of Flags.
type Flag struct {
	Name    string // in lower case, with underscores
	Option  op.Options
	Meaning string
}

// AllFlags lists the flags by bit. New ones go at the end.
var AllFlags = []Flag{
	{"wait", 0, "wait for the end and report flagged matrices, also if all arrays are on the GPU"},
	{"pivots_from_zero", 0, "pivots count from 0, not from 1"},
	{"periodic", 0, "the first entry of dl and the last of du are the corners of A"},
	{"reproducible", op.Reproducible, "give the same bits on every device"},
	{"upper", op.Upper, "the matrix is given by its upper triangle, and Cholesky factors are upper"},
	{"right", op.Right, "solve X A = B"},
	{"transpose", op.Transpose, "use the transpose of the first input"},
	{"conjugate", op.Conjugate, "use the complex conjugate of the first input"},
	{"unit_diagonal", op.UnitDiagonal, "take the diagonal of A as ones"},
	{"rcond", op.RCond, "add an output: the reciprocal condition number in the 1-norm"},
	{"left", op.Left, "add an output: the left eigenvectors"},
	{"transpose_b", op.TransposeB, "use the transpose of B"},
	{"conjugate_b", op.ConjugateB, "use the complex conjugate of B"},
	{"alpha", op.Alpha, "multiply the product by alpha"},
	{"beta", op.Beta, "multiply the C that is added by beta"},
	{"uncentered", op.Uncentered, "leave the mean in the samples"},
	{"ddof", op.DDoF, "divide by the samples less ddof, in place of less 1"},
	{"loading", op.Loading, "add loading to the diagonal of the covariance"},
	{"complete", op.Complete, "give a square Q"},
	{"ridge", op.Ridge, "add ridge times the squared norm of x to what is minimised"},
	{"cutoff", op.Cutoff, "take singular values up to cutoff times the largest as zero"},
	{"packed", 0, "the matrices have the given orders, and lie back to back"},
	{"padded", 0, "the matrices have the given orders, and each is the leading block of its place"},
}

// FlagsOf returns the flags that an operation takes, besides wait and reproducible, which all do.
func FlagsOf(o *op.Operation) (flags []Flag) {
	accepts := o.Accepts
	if o.Generalized != nil {
		accepts |= o.Generalized.Accepts
	}
	for bit, f := range AllFlags {
		switch flag := Flags(1) << bit; {
		case accepts&f.Option != 0, flag == Periodic && o == op.Tridiag, flag == PivotsFromZero && hasPivots(o):
			flags = append(flags, f)
		}
	}
	return flags
}

func hasPivots(o *op.Operation) bool { return o == op.LU || o == op.LUSolve }
