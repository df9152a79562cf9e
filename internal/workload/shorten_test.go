package workload

import (
	"math"
	"runtime"
	"testing"
	"time"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/device/simulator"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/op"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestShortenKeepsTheDeviceBusy(t *testing.T) {
	const batch, wave = 1000, 8
	cpu, gpu := must(engine.Open("cpu")).WithThreads(3), engine.NewGPU(simulator.New(simulator.Config{}))
	for _, test := range []struct {
		op     *op.Operation
		device *engine.Device
		length time.Duration
		wave   int
		want   int
	}{
		{op.SVDVals, cpu, 0, wave, 4 * wave},
		{op.SVDVals, cpu.WithThreads(5), 0, wave, 5 * wave},
		{op.SVDVals, cpu, 0, 0, 3},
		{op.SVDVals, gpu, 0, 0, runtime.GOMAXPROCS(0)},
		{op.EigValsH, gpu, 0, wave, 4 * wave},
		{op.SVDVals, cpu, math.MaxInt64, wave, batch},
		{op.Inv, cpu, 0, wave, batch},
	} {
		var operands []*engine.Array
		for i := range test.op.Operands(0) {
			rows, cols := test.op.Operand(i).Form.Dims(op.Order(2, 1), 0)
			operands = append(operands, must(test.device.New(array.F32, array.Shape{Count: batch, Rows: rows, Cols: cols})))
		}
		whole := must(New(t.Context(), test.op, operands))
		w := must(whole.Shorten(t.Context(), test.device, engine.KernelInfo{Wave: test.wave}, test.length, func(*Workload) error { return nil }))
		if in, out := w.Inputs[0].Shape().Count, w.Outputs[0].Shape().Count; in != test.want || out != test.want {
			t.Errorf("%s on %v for %v: %d inputs and %d outputs, want %d", test.op.Name, test.device, test.length, in, out, test.want)
		}
	}
}
