package sweep

import (
	"cmp"
	"slices"
	"strings"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/kernel"
)

// The limits of a job.
const (
	MaxOrder      = 128
	MaxCount      = 1 << 62
	MaxParameters = 64
	MaxReductions = 32
	// MaxSelections is the most reductions of the kinds Min, Max and Keep, together.
	MaxSelections = 15
	// MaxBins is for one axis, and MaxCells for the two of a density.
	MaxBins  = 1 << 20
	MaxCells = 1 << 22
	// MaxMapped is the most values of all maps together.
	MaxMapped = 1 << 25
	// MaxKept is the most matrices of a Keep, and MaxKeptElements bounds their elements together.
	MaxKept         = 100_000
	MaxKeptElements = 1 << 22
	// MaxFailures is the most failures that a report lists.
	MaxFailures = 1000
	MaxShards   = 100_000
)

// Job is a family of matrices, and what to find out about it. Formulas call the matrix A.
//
// A comes from Entries, from Matrix or from Generator. If Matrix is given, it can use the others, and then the
// matrix of Entries is called X.
type Job struct {
	// N is the order of the matrix of Entries, or else that of a Matrix that is a formula in i and j.
	N int `json:"n,omitzero"`
	// Entries is a distribution: normal[:MEAN:SD], uniform[:LOW:HIGH], complex[:MEAN:SD],
	// complex-uniform[:LOW:HIGH], or a set such as -1,0,1. It is normal if nothing else gives A.
	Entries string `json:"entries,omitzero"`
	// All goes through every matrix with entries from the set, in place of random ones.
	All bool `json:"all,omitzero"`
	// Structure applies to the matrix of Entries if there is one, and otherwise to A.
	Structure Structure `json:"structure,omitzero"`
	// Matrix is a formula for A, such as "0, 1; -k, -c".
	Matrix    string     `json:"matrix,omitzero"`
	Generator *Generator `json:"generator,omitzero"`
	// Grid and Random are parameters for the formulas. The last axis of the grid varies fastest.
	Grid   []Axis      `json:"grid,omitzero"`
	Random []Parameter `json:"random,omitzero"`
	// Count is the number of random matrices. With a grid it is that for each point, and 1 by default.
	Count int64  `json:"count,omitzero"`
	Seed  uint64 `json:"seed,omitzero"`
	// Float32 computes in single precision.
	Float32    bool        `json:"float32,omitzero"`
	Reductions []Reduction `json:"reductions"`
}

// Axis is a parameter that takes Count values at even distances, the first being Start and the last Stop.
type Axis struct {
	Name  string  `json:"name"`
	Start float64 `json:"start"`
	Stop  float64 `json:"stop"`
	Count int64   `json:"count"`
}

// Parameter is drawn anew for each matrix. Its distribution is written as for [Job.Entries].
type Parameter struct {
	Name         string `json:"name"`
	Distribution string `json:"distribution"`
}

// Generator makes matrices with Go code.
type Generator struct {
	// Name tells this generator's state from another's. Change it when the function changes.
	Name string `json:"name"`
	// Func returns values for the formulas to use, A among them unless [Job.Matrix] is given. It is called several
	// times, and must describe the same each time: a function of k.Index(), without batches or parameters.
	Func func(k *kernel.Builder) map[string]kernel.Value `json:"-"`
}

// Structure says which entries of a matrix are free. Those of a symmetric one are on and below its diagonal.
type Structure string

// The structures. The empty one is General.
const (
	General              Structure = "general"
	Symmetric            Structure = "symmetric"
	Hermitian            Structure = "hermitian"
	Tridiagonal          Structure = "tridiagonal"
	SymmetricTridiagonal Structure = "symmetric-tridiagonal"
	Hessenberg           Structure = "hessenberg" // upper
)

// Kind is a way to reduce the values of a formula.
type Kind string

// The kinds. The first three take the mean, the least or the greatest element of a value that is not a scalar.
const (
	Mean    Kind = "mean"     // with its standard error
	Min     Kind = "min"      // with the first matrix that has it
	Max     Kind = "max"      // likewise
	CountIf Kind = "count-if" // how many matrices meet a condition
	Keep    Kind = "keep"     // that, and the first that do
	Hist    Kind = "hist"     // a histogram of all elements
	Density Kind = "density"  // the same in the complex plane
	Map     Kind = "map"      // the value at each point of the grid
)

// Reduction is one result that a job asks for.
type Reduction struct {
	Kind Kind   `json:"kind"`
	Expr string `json:"expr"`
	// Range has the two ends of a Hist. For a Density it has those of the real and then of the imaginary axis, or
	// two for both. By default it comes from a fixed sample of the family.
	Range []float64 `json:"range,omitzero"`
	// Bins has their number for each axis, or one for both. By default a Hist of whole numbers has one for each,
	// any other 100, and a Density 512.
	Bins []int `json:"bins,omitzero"`
	// First is how many matrices a Keep keeps. The default is 10.
	First int `json:"first,omitzero"`
}

// withDefaults returns a copy that shares no memory with the job.
func (j Job) withDefaults() Job {
	j.Structure = cmp.Or(j.Structure, General)
	if j.Matrix == "" && j.Generator == nil {
		j.Entries = cmp.Or(j.Entries, "normal")
	}
	if j.Generator != nil {
		j.Generator = new(*j.Generator)
	}
	j.Grid, j.Random, j.Reductions = clone(j.Grid), clone(j.Random), clone(j.Reductions)
	for i := range j.Reductions {
		r := &j.Reductions[i]
		if r.Range, r.Bins = clone(r.Range), clone(r.Bins); r.Kind == Keep {
			r.First = cmp.Or(r.First, 10)
		}
	}
	return j
}

func (j Job) precision() array.DType {
	if j.Float32 {
		return array.F32
	}
	return array.F64
}

// clone makes an empty slice nil.
func clone[T any](s []T) []T { return append([]T(nil), s...) }

// parameters returns the names of those of the grid, and then of the random ones.
func (j Job) parameters() (names []string) {
	for _, a := range j.Grid {
		names = append(names, a.Name)
	}
	for _, p := range j.Random {
		names = append(names, p.Name)
	}
	return names
}

// names lists the keys of a table, for a message.
func names[K ~string, V any](table map[K]V) string {
	var all []string
	for key := range table {
		all = append(all, string(key))
	}
	slices.Sort(all)
	return strings.Join(all, ", ")
}
