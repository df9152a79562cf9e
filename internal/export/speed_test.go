package export

import (
	"fmt"
	"testing"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/bench"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/verify"
	"github.com/manymat/manymat/internal/workload"
)

// timed lists the runs of manymat bench that exported functions are compared with.
var timed = []bench.Config{
	{Ops: []*op.Operation{op.Inv, op.Solve, op.Chol, op.MatMul, op.LstSq, op.Eigh}, DTypes: []array.DType{array.F64}, Sizes: []int{3, 4, 6, 8, 16, 32, 64}},
	{Ops: []*op.Operation{op.Inv, op.QR, op.SVD}, DTypes: []array.DType{array.F32}, Sizes: []int{3, 16, 100}},
	{Ops: []*op.Operation{op.SPDInv, op.EigVals}, DTypes: []array.DType{array.C128}, Sizes: []int{4, 48}},
	{Ops: []*op.Operation{op.Det, op.SPDSolve, op.Cov}, DTypes: []array.DType{array.C64}, Sizes: []int{6, 24, 128}},
}

// BenchmarkPlainKernels prints the table of docs/export.md. Run it with -benchtime 1x.
func BenchmarkPlainKernels(b *testing.B) {
	gpu, c := realGPU(b), nvcc(b, "-arch=native")
	var trials []*trial
	library := map[*trial]float64{}
	for _, config := range timed {
		config.Device, config.Mode = gpu, bench.Resident
		if err := bench.Run(b.Context(), config, func(r bench.Result) {
			if r.Err != nil {
				b.Fatalf("%v: %v", r.Cell, r.Err)
			}
			for _, tr := range timedTrials(b, gpu, r.Cell) {
				trials, library[tr] = append(trials, tr), r.Seconds/float64(r.Batch)
			}
		}); err != nil {
			b.Fatal(err)
		}
	}
	checkTrials(b, c, gpu, trials)
	fmt.Println("\nfunction\tplan\tlibrary ns\texported ns\tratio")
	for _, tr := range trials {
		exported := tr.seconds / float64(tr.Count)
		fmt.Printf("%s\t%v\t%.3g\t%.3g\t%.2f\n", tr.Name, tr.Plan, 1e9*library[tr], 1e9*exported, exported/library[tr])
	}
}

// timedTrials returns the usual function for a cell. If that is per thread, it also returns it on the thread's
// own arrays, and the one per warp.
func timedTrials(b *testing.B, gpu *engine.Device, c bench.Cell) []*trial {
	r, pool := request(c.Op, c.DType, c.N, ""), 64
	for pool < 4096 && pool*c.N*c.N < 1<<16 {
		pool *= 2
	}
	r.SharedBytes = max(gpu.Target().SharedBytes, ir.CommonSharedBytes)
	inputs := benchInputs(b, gpu, r, pool)
	timed := func(team Team, suffix string, s style) *trial {
		r.Team, r.Name = team, ""
		r.Name = r.usualName() + suffix
		return &trial{Header: must(Generate(r)), style: s, names: make([]string, pool), inputs: inputs, Count: max(c.Batch/pool, 2) * pool}
	}
	if team := must(Generate(r)).Team; team != Thread {
		return []*trial{timed(team, "", style{})}
	}
	return []*trial{timed(Thread, "_registers", style{Near: true, Interleaved: true}), timed(Thread, "_global", style{}), timed(Warp, "", style{})}
}

// benchInputs returns the first inputs that manymat bench would make.
func benchInputs(b *testing.B, gpu *engine.Device, r Request, count int) [][]verify.Matrix {
	var operands []*engine.Array
	for _, o := range r.Operands() {
		a := must(gpu.New(o.DType, o.Batch(count).Shape))
		defer func() { _ = a.Close() }()
		operands = append(operands, a)
	}
	inputs := make([][]verify.Matrix, count)
	for _, in := range must(workload.New(b.Context(), r.Op, operands)).Inputs {
		fetched := must(in.To(b.Context(), nil))
		data, start := fetched.Host()
		for k := range inputs {
			inputs[k] = append(inputs[k], verify.Load(data[start:], in.DType(), 0, fetched.Layout(), k))
		}
	}
	return inputs
}
