package engine

import (
	"bytes"
	"errors"
	"fmt"
	"math/cmplx"
	"slices"
	"testing"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/device/cuda"
	"github.com/manymat/manymat/internal/device/simulator"
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/status"
	"github.com/manymat/manymat/internal/tile"
	"github.com/manymat/manymat/internal/verify"
)

const (
	hungryMemory = 8 << 20
	hungryBytes  = 1200 // for each item
)

// hungry is a GPU on which every kernel asks for a workspace, and overwrites all of it when its turn comes.
type hungry struct{ *simulator.GPU }

func newHungry() (*Device, hungry) {
	_, driver := withMemory(hungryMemory)
	return NewGPU(hungry{driver}), hungry{driver}
}

func (h hungry) Compile(p *ir.Program) (*cuda.Kernel, error) {
	p.WorkBytes = hungryBytes
	return h.GPU.Compile(p)
}

func (h hungry) Launch(s cuda.Stream, k *cuda.Kernel, args *ir.Args) error {
	work := args.Buffers[tile.WorkBuffer]
	if work.Stride != hungryBytes {
		return fmt.Errorf("the workspace has a stride of %d", work.Stride)
	}
	if err := h.Zero(s, work.Addr, ceilDiv(int(args.Count), k.Items)*k.Items*hungryBytes); err != nil {
		return err
	}
	return h.GPU.Launch(s, k, args)
}

func TestWorkspacesSplitLaunches(t *testing.T) {
	const count = 3001
	singular := []int{0, 1500, count - 1}
	for _, way := range []string{"call", "stream", "pipeline"} {
		t.Run(way, func(t *testing.T) {
			d, driver := newHungry()
			c := Call{Op: op.Inv, Device: d, Inputs: inputs(diagonals(count, singular...))}
			if way != "pipeline" {
				c.Inputs[0] = must(c.Inputs[0].To(ctx, d))
			}
			if way == "stream" {
				c.Stream = must(d.NewStream())
			}
			c.Outputs[0], c.Status = must(d.New(array.F64, shape(count, 2, 2))), must(d.New(array.I32, shape(count, 1, 1)))
			run := func() {
				err := Run(ctx, &c)
				if c.Stream != nil && err == nil {
					err = c.Stream.Wait(ctx)
				}
				wantSingular(t, err, singular...)
			}
			before := driver.Stats()
			run()
			warm := driver.Stats()
			run()
			if again := driver.Stats(); again.Allocations != warm.Allocations {
				t.Errorf("a second call went from %+v to %+v", warm, again)
			}
			if taken := warm.PeakDeviceBytes - before.DeviceBytes; taken > count*hungryBytes/2 {
				t.Errorf("the call took %d bytes", taken)
			}
			wantInverses(t, c.Outputs[0], singular...)
			for k, code := range Elements[status.Code](contents(c.Status)) {
				if slices.Contains(singular, k) != (code == status.Singular) {
					t.Fatalf("matrix %d has the status %v", k, code)
				}
			}
		})
	}
}

// A real kernel, whose matrices do not fit in shared memory, must give the CPU's bits in many launches.
func TestAKernelWithAWorkspace(t *testing.T) {
	const count, flagged = 5, 3
	config := simulator.Config{Unchecked: true}
	config.Memory, config.SharedBytes = 1<<20, ir.CommonSharedBytes
	d, driver := simulated(config)
	a := must(onHost(array.C128, shape(count, op.MaxSide, 3)))
	verify.NewGenerator(a.dtype, 1, 0).Normal(count*op.MaxSide, 3).Store(a.mem.host, a.dtype, 0, array.RowMajor(shape(1, count*op.MaxSide, 3)), 0)
	Elements[complex128](a.mem.host)[flagged*op.MaxSide*3] = cmplx.Inf()

	var want []byte
	for _, c := range []Call{{Inputs: inputs(a), Device: must(Open("cpu"))}, {Inputs: inputs(a), Device: d}, {Inputs: inputs(must(a.To(ctx, d)))}} {
		launches := driver.Stats().Launches
		c.Op = op.SVDVals
		wantError(t, Run(ctx, &c), nil, "1 of 5 matrices flagged: matrix 3 (non-finite input)")
		values := must(c.Outputs[0].To(ctx, nil))
		clear(Elements[float64](values.mem.host)[3*flagged:][:3]) // NaNs may differ.
		if c.RanOn != d {
			want = values.mem.host
		} else if launches = driver.Stats().Launches - launches; launches < 2 || !bytes.Equal(values.mem.host, want) {
			t.Errorf("%d launches gave %v, want %v", launches, Elements[float64](values.mem.host), Elements[float64](want))
		}
	}
}

func TestAStreamsWorkspaceGrowsWithoutWaiting(t *testing.T) {
	d, driver := newHungry()
	a, s := must(diagonals(900).To(ctx, d)), must(d.NewStream())
	waits := driver.Stats().Waits
	for _, span := range [][2]int{{0, 2}, {2, 200}, {200, 900}} {
		part := must(a.Slice(span[0], span[1]))
		ok(t, Run(ctx, &Call{Op: op.Inv, Stream: s, Inputs: inputs(part), Outputs: outputs(part)}))
	}
	if driver.Stats().Waits != waits {
		t.Error("enqueueing waited")
	}
	ok(t, s.Close())
	wantInverses(t, a)
	ok(t, a.Close())
	if d.gpu.reclaim(); driver.Stats().DeviceBytes != 0 {
		t.Errorf("memory leaks: %+v", driver.Stats())
	}
}

func TestWorkspacesShrinkWhenMemoryIsShort(t *testing.T) {
	const count = 700
	d, driver := newHungry()
	a := diagonals(count, 600)
	onGPU := must(a.To(ctx, d))
	leave := func(bytes int) *Array {
		d.gpu.reclaim()
		return must(d.New(array.F32, shape((hungryMemory-driver.Stats().DeviceBytes-bytes)/4, 1, 1)))
	}
	invert := func(a *Array) error {
		return Run(ctx, &Call{Op: op.Inv, Device: d, Inputs: inputs(a), Outputs: outputs(a)})
	}
	full := leave(10_000)
	wantError(t, invert(a), ErrOutOfMemory, "working memory")
	wantError(t, invert(onGPU), ErrOutOfMemory, "working memory")
	ok(t, full.Close())

	nearlyFull := leave(count * hungryBytes / 2)
	for _, a := range []*Array{a, onGPU} {
		wantSingular(t, invert(a), 600)
		wantInverses(t, a, 600)
	}
	ok(t, errors.Join(nearlyFull.Close(), onGPU.Close()))
}
