package show

import (
	"fmt"
	"math"
	"slices"

	"github.com/manymat/manymat/sweep"
)

// JSON has no NaN, infinities or complex numbers. They become null, "inf" and "-inf", and pairs. Indices are strings,
// since many readers round numbers above 2⁵³.

type object = map[string]any

// JSON returns the report in a form for encoding/json.
func (s Sweep) JSON() any {
	return struct {
		Count    int64 `json:"count"`
		Failed   int64 `json:"failed"`
		Results  []any `json:"results"`
		Failures []any `json:"failures"`
		Numerics []int `json:"numerics"`
	}{s.Count, s.Failed, each(s.Results, resultJSON), each(s.Failures, failureJSON), s.Numerics}
}

// JSON returns the values in a form for encoding/json. The first is the matrix.
func (in Inspection) JSON() any {
	values := each(in.Values, func(e Evaluation) any {
		if e.Failure != nil {
			return object{"expr": e.Expr, "failure": failureJSON(*e.Failure)}
		} else if len(e.Value.Data) == 1 {
			return object{"expr": e.Expr, "value": complexJSON(e.Value.Data[0], e.Value.Complex)}
		}
		return object{"expr": e.Expr, "value": matrixJSON(e.Value)}
	})
	return object{"index": fmt.Sprint(in.Index), "matrix": matrixJSON(in.Values[0].Value), "values": values[1:]}
}

func each[T any](list []T, f func(T) any) []any {
	all := make([]any, len(list))
	for i, x := range list {
		all[i] = f(x)
	}
	return all
}

// nested cuts a list into lists of lists, with the given lengths.
func nested(list []any, shape []int) []any {
	for _, length := range slices.Backward(shape[1:]) {
		list = each(slices.Collect(slices.Chunk(list, length)), func(part []any) any { return part })
	}
	return list
}

func realJSON(x float64) any {
	switch {
	case math.IsNaN(x):
		return nil
	case math.IsInf(x, 1):
		return "inf"
	case math.IsInf(x, -1):
		return "-inf"
	}
	return x
}

func complexJSON(z complex128, isComplex bool) any {
	if isComplex {
		return []any{realJSON(real(z)), realJSON(imag(z))}
	}
	return realJSON(real(z))
}

func matrixJSON(m sweep.Matrix) any {
	if m.Data == nil {
		return nil
	}
	return nested(each(m.Data, func(z complex128) any { return complexJSON(z, m.Complex) }), []int{m.Rows, m.Cols})
}

func failureJSON(f sweep.Failure) any {
	return object{"index": fmt.Sprint(f.Index), "op": f.Op, "status": f.Status.String()}
}

// describe adds the fields of an example to an object.
func describe(o object, e sweep.Example) object {
	o["index"], o["matrix"] = fmt.Sprint(e.Index), matrixJSON(e.Matrix)
	if e.Parameters != nil {
		parameters := object{}
		for name, z := range e.Parameters {
			parameters[name] = complexJSON(z, imag(z) != 0)
		}
		o["parameters"] = parameters
	}
	return o
}

func resultJSON(r sweep.Result) any {
	o := object{"kind": r.Kind, "expr": r.Expr}
	switch r.Kind {
	case sweep.Mean:
		o["value"], o["stderr"] = realJSON(r.Value), realJSON(r.StdErr)
	case sweep.Min, sweep.Max:
		if o["value"], o["index"] = realJSON(r.Value), nil; len(r.Examples) > 0 {
			describe(o, r.Examples[0])
		}
	case sweep.CountIf:
		o["value"] = r.Matches
	case sweep.Keep:
		o["value"], o["matches"] = r.Matches, each(r.Examples, func(e sweep.Example) any { return describe(object{}, e) })
	case sweep.Hist:
		o["counts"], o["outside"], o["below"], o["above"] = r.Counts, r.Outside, r.Below, r.Outside-r.Below
		if r.Edges == nil {
			o["values"] = r.Values
		} else {
			o["edges"] = r.Edges[0]
		}
	case sweep.Density:
		o["counts"], o["outside"] = slices.Collect(slices.Chunk(r.Counts, len(r.Edges[1])-1)), r.Outside
		o["real_edges"], o["imag_edges"] = r.Edges[0], r.Edges[1]
	case sweep.Map:
		o["values"], o["axes"] = nested(each(r.Values, realJSON), gridShape(r)), r.Axes
	}
	return o
}
