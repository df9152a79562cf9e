package spectrum_test

import (
	"runtime"
	"testing"
	"weak"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/blocked"
	"github.com/manymat/manymat/internal/device/cpu"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/verify"
)

// countingCPU notes the workspace that a machine allocates.
type countingCPU struct {
	blocked.Config
	buffers map[weak.Pointer[byte]]int // with their sizes
}

func (c *countingCPU) Allocate(bytes int) ([]byte, error) {
	buffer := make([]byte, bytes)
	c.buffers[weak.Make(&buffer[0])] = bytes
	return buffer, nil
}

func (c *countingCPU) Compile(k blocked.Kernel) (*cpu.Kernel, error) {
	return cpu.Compile(must(k.Generate(c.Target)), c.Backend)
}

// workspaceOf returns the bytes of workspace for one matrix of normal elements.
func workspaceOf(t *testing.T, o *op.Operation, dtype array.DType, size op.Size) (bytes int) {
	d, g := native(1), verify.NewGenerator(dtype, 1, 1)
	call := blocked.Call{Op: o, Options: o.Accepts, Size: size}
	for i := range o.Operands(call.Options) {
		form := o.Operand(i).Form
		rows, cols := form.Dims(size, 0)
		a := must(d.New(form.DType(dtype), array.Shape{Count: 1, Rows: rows, Cols: cols}))
		view := blocked.View{Layout: a.Layout(), DType: a.DType(), Host: memoryOf(a)}
		if i >= len(o.Inputs) {
			call.Out = append(call.Out, view)
			continue
		}
		x := g.Normal(rows, cols)
		if i > 0 {
			x = x.WithDiagonal(complex(float64(rows), 0))
		}
		x.Store(view.Host, dtype, 0, view.Layout, 0)
		call.In = append(call.In, view)
	}

	// Idle machines keep their workspace for two collections.
	runtime.GC()
	runtime.GC()
	counter := &countingCPU{Config: blocked.Config{Target: d.Target(), Backend: cpu.Available()[0], Threads: 1}}
	counter.CPU, counter.buffers = counter, map[weak.Pointer[byte]]int{}
	m := blocked.NewMachine(t.Context(), counter.Config)
	outcome := blocked.Elements[int32](m.Run(&call))[0]
	runtime.GC()
	for buffer, size := range counter.buffers {
		if buffer.Value() != nil {
			bytes += size
		}
	}
	if err := m.Close(); outcome != 0 || err != nil {
		t.Fatalf("%s has the outcome %d, and the error %v", o.Name, outcome, err)
	}
	return bytes
}

func TestWorkspaceIsOneCopyAndPanels(t *testing.T) {
	if testing.Short() || cpu.Available()[0] == cpu.Interp {
		t.Skip("the orders are large")
	}
	const order, panels = 400, 300 // in columns
	for i, o := range op.Spectral {
		sizes, dtype := []op.Size{op.Order(order, 0)}, array.Floats[i%len(array.Floats)]
		if o.Inputs[0].Form == op.Rectangle {
			sizes = append(sizes, op.Size{M: order, N: 2 * order})
		}
		for _, size := range sizes {
			columns := workspaceOf(t, o, dtype, size) / (size.N * dtype.Size())
			if most := len(o.Inputs)*order + panels; columns > most {
				t.Errorf("%s of %v, %d×%d: the workspace is %d columns, want at most %d", o.Name, dtype, size.M, size.N, columns, most)
			}
		}
	}
}
