package filejob

import (
	"math"

	"github.com/manymat/manymat/internal/status"
	"github.com/manymat/manymat/internal/verify"
)

// Summary is what a finished job tells a script. Its JSON is described in docs/files.md.
type Summary struct {
	Operation      string         `json:"operation"`
	DType          string         `json:"dtype"`
	Device         string         `json:"device"`
	Count          int            `json:"count"`
	Batch          []int          `json:"batch"`
	Outputs        []arraySummary `json:"outputs"`
	Flagged        int            `json:"flagged"`
	Failures       []failures     `json:"failures"`
	NearlySingular int            `json:"nearly_singular"`
	Check          *checkSummary  `json:"check,omitempty"`
	Seconds        float64        `json:"seconds"`
}

type arraySummary struct {
	Name  string `json:"name"`
	DType string `json:"dtype"`
	Shape []int  `json:"shape"`
}

type failures struct {
	Status int    `json:"status"`
	Reason string `json:"reason"`
	Count  int    `json:"count"`
	First  []int  `json:"first"`
}

type checkSummary struct {
	Passed   bool    `json:"passed"`
	Residual float64 `json:"residual"`
	Matrix   int     `json:"matrix"`
}

// Summary describes the job and the results with the given names. It leaves Seconds to the caller.
func (j *Job) Summary(names []string) Summary {
	s := Summary{
		Operation: j.Op.PublicName(), DType: j.dtype.String(), Device: j.ranOn.String(),
		Count: j.Count(), Batch: append([]int{}, j.batch...), Failures: []failures{}, NearlySingular: j.doubtful.count,
	}
	for _, h := range pick(j, j.results, names) {
		s.Outputs = append(s.Outputs, arraySummary{h.Name, h.DType.String(), append([]int{}, h.Shape...)})
	}
	for code, t := range j.flagged {
		f := failures{Status: code, Count: t.count}
		for _, first := range t.first {
			f.First = append(f.First, first.matrix)
		}
		if s.Flagged += t.count; t.count > 0 {
			f.Reason = status.Code(code).String()
			s.Failures = append(s.Failures, f)
		}
	}
	if w := j.worst; w != nil { // JSON has no infinity.
		s.Check = &checkSummary{w.Residual < verify.Threshold, min(w.Residual, math.MaxFloat64), w.Matrix}
	}
	return s
}
