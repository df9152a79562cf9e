package cuda_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/manymat/manymat/internal/backend/backendtest"
	"github.com/manymat/manymat/internal/device/cuda"
	"github.com/manymat/manymat/internal/ir"
)

// TestCorpus compares a real GPU with the interpreter, bit for bit.
func TestCorpus(t *testing.T) {
	gpu, err := cuda.Open(0)
	if err != nil {
		t.Skipf("no GPU: %v", err)
	}
	for _, lanes := range []int{32, 96, 256} {
		for _, precision := range []ir.Type{ir.F32, ir.F64} {
			t.Run(fmt.Sprintf("%v/%d", precision, lanes), func(t *testing.T) {
				c := backendtest.Config{Lanes: lanes, Real: precision, GPU: true, Tiles: gpu.Properties().HasTensorCores()}
				backendtest.Run(t, c, executeOn(gpu))
			})
		}
	}
}

// executeOn packs a program's buffers into one allocation on the GPU, runs it, and fetches them.
func executeOn(gpu cuda.Driver) backendtest.Executor {
	return func(p *ir.Program, args *ir.Args, memory *[ir.MaxBuffers][]byte) (err error) {
		kernel, err := gpu.Compile(p)
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, gpu.Unload(kernel)) }()

		packed := slices.Concat(memory[:]...) // the corpus's buffers are multiples of 16 bytes
		host, pinned, err := gpu.AllocPinned(len(packed))
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, gpu.FreePinned(pinned)) }()
		device, err := gpu.Alloc(len(packed))
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, gpu.Free(device)) }()

		copy(host, packed)
		next := device
		for i, data := range memory {
			args.Buffers[i].Addr += next
			next += uint64(len(data))
		}
		err = errors.Join(gpu.Copy(0, device, pinned, len(packed)), gpu.Launch(0, kernel, args),
			gpu.Copy(0, pinned, device, len(packed)), gpu.Synchronize(0))
		for _, data := range memory {
			host = host[copy(data, host):]
		}
		return err
	}
}
