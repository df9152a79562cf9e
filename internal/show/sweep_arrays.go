package show

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/arrayfile"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/sweep"
)

// named is an array for a file.
type named struct {
	name string
	*arrayfile.Array
}

func arrayOf[T int64 | float64](name string, values []T, shape ...int) named {
	a := arrayfile.Array{DType: array.F64, Data: engine.Bytes(values)}
	if _, whole := any(values).([]int64); whole {
		a.DType = array.I64
	}
	if shape == nil {
		shape = []int{len(values)}
	}
	return named{name, a.Reshaped(shape)}
}

func gridShape(r sweep.Result) (shape arrayfile.Shape) {
	for _, axis := range r.Axes {
		shape = append(shape, len(axis))
	}
	return shape
}

// arrays returns those of a result, the chief one first.
func (s Sweep) arrays(r sweep.Result) ([]named, error) {
	switch r.Kind {
	case sweep.Mean:
		return []named{arrayOf("mean", []float64{r.Value}), arrayOf("stderr", []float64{r.StdErr})}, nil
	case sweep.CountIf:
		return []named{arrayOf("count", []int64{r.Matches})}, nil
	case sweep.Hist:
		bins := arrayOf("values", r.Values)
		if r.Edges != nil {
			bins = arrayOf("edges", r.Edges[0])
		}
		return []named{arrayOf("counts", r.Counts), bins, arrayOf("outside", []int64{r.Below, r.Outside - r.Below})}, nil
	case sweep.Density:
		return []named{
			arrayOf("counts", r.Counts, len(r.Edges[0])-1, len(r.Edges[1])-1),
			arrayOf("real_edges", r.Edges[0]), arrayOf("imag_edges", r.Edges[1]), arrayOf("outside", []int64{r.Outside}),
		}, nil
	case sweep.Map:
		all := []named{arrayOf("map", r.Values, gridShape(r)...)}
		for i, axis := range r.Axes {
			all = append(all, arrayOf(fmt.Sprint("axis", i), axis))
		}
		return all, nil
	}
	var indices []int64
	var matrices []sweep.Matrix
	for _, e := range r.Examples {
		indices, matrices = append(indices, e.Index), append(matrices, e.Matrix)
	}
	batch, err := batchOf(s.Job, matrices...)
	value := arrayOf(string(r.Kind), []float64{r.Value})
	if r.Kind == sweep.Keep {
		value = arrayOf("count", []int64{r.Matches})
	}
	return []named{{"matrices", batch}, arrayOf("indices", indices), value}, err
}

func batchOf(job sweep.Job, matrices ...sweep.Matrix) (*arrayfile.Array, error) {
	like := sweep.Matrix{Rows: max(job.N, 1), Cols: max(job.N, 1)}
	if len(matrices) > 0 {
		like = matrices[0]
	}
	batch, err := arrayfile.New(dtypeOf(job, like.Complex), arrayfile.Shape{len(matrices), like.Rows, like.Cols})
	if err != nil {
		return nil, err
	}
	for k, m := range matrices {
		for i, z := range m.Data {
			batch.Set(k*len(m.Data)+i, z)
		}
	}
	return batch, nil
}

// Chief returns the number of the reduction that goes to a file of one array.
func Chief(reductions []sweep.Reduction) (int, error) {
	var large []int
	for i, r := range reductions {
		if isDrawn(r) || r.Kind == sweep.Keep || len(reductions) == 1 {
			large = append(large, i)
		}
	}
	if len(large) != 1 {
		return 0, errors.New("this file holds one array, and the job gives several: write .npz or .mat")
	}
	return large[0], nil
}

// Save writes the arrays of all results to an archive, or else the chief one. If results share a name, all arrays
// of those results have its number after theirs.
func (s Sweep) Save(ctx context.Context, to *arrayfile.Output) (err error) {
	results, uses := make([][]named, len(s.Results)), map[string]int{}
	for i, r := range s.Results {
		if results[i], err = s.arrays(r); err != nil {
			return err
		}
		for _, a := range results[i] {
			uses[a.name]++
		}
	}
	if !to.IsArchive() {
		i, err := Chief(s.Job.Reductions)
		if err != nil {
			return err
		}
		if !to.IsBinary() && slices.ContainsFunc(s.Results[i].Counts, func(count int64) bool { return count > 1<<53 }) {
			return errors.New("a count is too large to be exact in text: write .npy, .npz or .mat")
		}
		return save(ctx, to, results[i][0])
	}
	for i, arrays := range results {
		if slices.ContainsFunc(arrays, func(a named) bool { return uses[a.name] > 1 }) {
			for k := range arrays {
				arrays[k].name += fmt.Sprint("_", i)
			}
		}
	}
	if s.Failed > 0 {
		indices := make([]int64, len(s.Failures))
		for i, f := range s.Failures {
			indices[i] = f.Index
		}
		results = append(results, []named{arrayOf("failures", indices)})
	}
	return save(ctx, to, slices.Concat(results...)...)
}

// Save writes the matrix.
func (in Inspection) Save(ctx context.Context, to *arrayfile.Output) error {
	if failure := in.Values[0].Failure; failure != nil {
		return failure
	}
	a, err := batchOf(in.Job, in.Values[0].Value)
	if err != nil {
		return err
	}
	return save(ctx, to, named{"a", a.Reshaped(a.Shape[1:])})
}

func save(ctx context.Context, to *arrayfile.Output, all ...named) error {
	var headers []arrayfile.Header
	var arrays []*arrayfile.Array
	for _, a := range all {
		itemAxes := min(len(a.Shape), 2)
		if a.name == "map" && to.IsBinary() { // so that .mat keeps the order of the axes
			itemAxes = len(a.Shape)
		}
		headers, arrays = append(headers, a.Header(a.name, itemAxes)), append(arrays, a.Array)
	}
	if err := to.Begin(headers...); err != nil {
		return err
	}
	return to.Append(ctx, arrays...)
}
