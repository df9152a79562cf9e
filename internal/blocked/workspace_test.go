package blocked

import (
	"context"
	"fmt"
	"testing"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/device/cpu"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/tile"
)

// gauge is a device that measures workspace, and runs no kernels but a CPU's products.
type gauge struct{ peak int }

func (*gauge) Compile(Kernel) (*cpu.Kernel, error) { return nil, nil }
func (*gauge) Allocate(bytes int) ([]byte, error)  { return make([]byte, bytes), nil }
func (*gauge) Enqueue(Kernel, *Args) error         { return nil }
func (*gauge) Transfer(_, _ View) error            { return nil }
func (*gauge) Config() (Config, error)             { return Config{}, nil }

func (g *gauge) Reserve(offset, bytes int) uint64 {
	g.peak = max(g.peak, offset+bytes)
	return uint64(offset)
}

// workspace returns the bytes that a GPU reserves for the call, or that a CPU holds after it.
func workspace(config Config, c *Call) int {
	g := new(gauge)
	if config.Target.IsGPU() {
		config.GPU, config.Host = g, g
	} else {
		config.CPU = g
	}
	m := &Machine{Config: config, halt: &halt{ctx: context.Background()}}
	m.Run(c)
	for _, b := range m.buffers {
		g.peak += len(b)
	}
	return g.peak
}

var layouts = []func(array.Shape) array.Layout{array.RowMajor, array.ColumnMajor, func(s array.Shape) array.Layout {
	return array.Layout{Shape: s, Strides: array.Strides{Row: 2 * s.Cols, Col: 2}}
}}

// A trial is a call whose operands all have one of the layouts.
type trial struct {
	op      *op.Operation
	options op.Options
	dtype   array.DType
	size    op.Size
	layout  int
	inPlace bool
}

func (t trial) String() string {
	return fmt.Sprintf("%s of %v %+v, options %#x, layout %d, in place %v", t.op.Name, t.dtype, t.size, t.options, t.layout, t.inPlace)
}

// call puts the operands in zeros, or on a GPU if that is nil.
func (t trial) call(zeros []byte) *Call {
	c := &Call{Op: t.op, Options: t.options, Size: t.size, Coefficients: op.Coefficients{Alpha: 1, Loading: 1}}
	if t.options.Has(op.Ridge) {
		c.Coefficients.Ridge = 1
	}
	for i := range t.op.Operands(t.options) {
		form := t.op.Operand(i).Form
		rows, cols := form.Dims(t.size, t.options)
		v := View{Layout: layouts[t.layout](array.Shape{Count: 1, Rows: rows, Cols: cols}), DType: form.DType(t.dtype), Host: zeros}
		if i < len(t.op.Inputs) {
			c.In = append(c.In, v)
			continue
		}
		if !t.inPlace {
			v.Addr = alignment
		}
		c.Out = append(c.Out, v)
	}
	return c
}

// mostBytes is what docs/large.md promises.
func (t trial) mostBytes() int {
	const perRow, vectors, blocks, fixed = 128, 8, 3, 16 << 10
	rows, cols, sides := t.size.M, t.size.N, t.size.Sides
	if t.options.Has(op.Ridge) {
		rows += cols
	}
	elements := rows*cols + vectors*(rows+cols)
	switch {
	case t.op.IsProduct():
		elements = max(elements, cols*sides, rows*rows)
	case t.op.Reflects():
		elements += blocks * min(rows*cols/32, 16*(rows+cols))
	case t.op == op.Solve && t.options.Has(op.RCond):
		elements += 16 * rows
	}
	if t.op.IsFit() || t.op == op.Gesv || t.op == op.Posv || t.inPlace && t.op.SidesInput() >= 0 {
		elements += (max(rows, cols) + vectors) * sides
		rows *= 2
	}
	return elements*t.dtype.Size() + perRow*max(rows, cols) + fixed
}

// trials returns the calls of an operation at an order. Layouts and types take turns.
func trials(o *op.Operation, n int) (all []trial) {
	sizes := []op.Size{op.Order(n, 0)}
	if o.Inputs[0].Form != op.Square {
		sizes = append(sizes, op.Size{M: 2*n + 1, N: n}, op.Size{M: n, N: 5 * n})
	}
	for _, size := range sizes {
		sides := []int{0}
		if o.IsCovariance() || o == op.Herk {
			sides[0] = size.M
		} else if o.IsProduct() || o.SidesInput() >= 0 {
			sides = []int{1, n}
		}
		for _, size.Sides = range sides {
			for _, options := range []op.Options{0, op.RCond, op.Ridge, op.Complete, op.Uncentered, op.Reproducible} {
				for variant := range 2 * len(layouts) {
					if (o.Accepts | op.Universal).Has(options) {
						dtype := array.Floats[(len(all)+n)%len(array.Floats)]
						all = append(all, trial{o, options, dtype, size, variant / 2, variant%2 == 1})
					}
				}
			}
		}
	}
	return all
}

func TestWorkspaceIsOneCopy(t *testing.T) {
	backend, err := cpu.Select()
	if err != nil {
		t.Fatal(err)
	}
	host := Config{Backend: backend, Threads: 1, Target: tile.Target{VectorBytes: backend.VectorBytes(), Registers: backend.Registers()}}
	gpu := Config{Multiprocessors: 132, Target: tile.Target{SharedBytes: 227 << 10, TensorCores: true}}
	for _, machine := range []struct {
		name   string
		config Config
		orders []int
	}{{"CPU", host, []int{33, 70}}, {"GPU", gpu, []int{129, 145, 256, 257, 513, 1024, 2049}}} {
		if testing.Short() || machine.config.Backend == cpu.Interp && !machine.config.Target.IsGPU() {
			machine.orders = machine.orders[:1]
		}
		for _, n := range machine.orders {
			var zeros []byte
			if !machine.config.Target.IsGPU() {
				zeros = make([]byte, 2*25*n*n*array.C128.Size())
			}
			for o := range table {
				if o.Iterative() {
					continue
				}
				for _, c := range trials(o, n) {
					machine.config.Reproducible = c.options.Has(op.Reproducible)
					if got := workspace(machine.config, c.call(zeros)); got > c.mostBytes() {
						t.Errorf("%v: a %s takes %d bytes, want at most %d", c, machine.name, got, c.mostBytes())
					}
				}
			}
		}
	}
}
