package engine

import (
	"errors"
	"testing"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/device/simulator"
	"github.com/manymat/manymat/internal/op"
)

func TestPlacement(t *testing.T) {
	var fast simulator.Config
	fast.Properties = typicalGPU
	gpu, _ := simulated(fast)
	openings := 0
	auto := newAuto(must(Open("cpu")).WithThreads(1), func() (*Device, error) {
		openings++
		return gpu, nil
	})
	// place needs no data, since it runs nothing.
	place := func(d *Device, count, n int) *Device {
		a := must(must(onHost(array.F64, shape(1, n, n))).View(0, layout(shape(count, n, n), 0, n, 1)))
		j := newJob()
		defer j.recycle()
		ok(t, j.start(ctx, &Call{Op: op.Det, Device: d, Inputs: inputs(a)}))
		return j.device
	}
	if !anyGPUOpen() && (place(auto, 1, 4).IsGPU() || place(auto, 10_000, 4).IsGPU() || openings != 0) {
		t.Error("a small job starts the driver")
	}
	if place(auto, 1_000_000, 128) != gpu || place(auto, 1, 4).IsGPU() || openings != 1 {
		t.Error("a large job stays on the CPU, or a tiny one leaves it")
	}

	// A middling job moves to the GPU once its kernel is there.
	if place(auto, 2000, 8).IsGPU() {
		t.Error("compilation is not counted")
	}
	one := must(onHost(array.F64, shape(1, 8, 8)))
	must(Prepare(ctx, &Call{Op: op.Det, Device: gpu, Whole: 2000, Inputs: inputs(must(one.View(0, layout(shape(2, 8, 8), 0, 8, 1))))}))
	if place(auto, 2000, 8) != gpu {
		t.Error("a cached kernel is counted")
	}

	without := newAuto(auto.auto.cpu, func() (*Device, error) { return nil, ErrNoGPU })
	if place(without, 1_000_000, 128) != auto.auto.cpu {
		t.Error("there is no fallback")
	}
}

func TestAutomaticCallsSurviveABadGPU(t *testing.T) {
	full := simulator.Config{}
	full.Memory = 16
	for _, config := range []simulator.Config{full, {OnCompile: func() error { return errors.New("injected fault") }}} {
		gpu, _ := simulated(config)
		host, a := must(Open("cpu")), diagonals(50)
		j := newJob()
		ok(t, j.start(ctx, &Call{Op: op.Inv, Device: gpu, Inputs: inputs(a), Outputs: outputs(a)}))
		j.fallback = host // as if the GPU had been chosen automatically
		if ok(t, j.run(ctx)); j.device != host {
			t.Errorf("the call ran on %v", j.device)
		}
		j.recycle()
		wantInverses(t, a)
	}
}
