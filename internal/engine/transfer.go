package engine

import (
	"context"
	"fmt"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/ir"
)

type direction bool

const (
	upload   direction = true
	download direction = false
)

// transfer copies between an array on the GPU and one on the host, and waits.
func (d *Device) transfer(ctx context.Context, device, host Array, way direction) error {
	device.layout, host.layout = array.Simplify(device.layout, host.layout)
	g := d.gpu
	if device.matrixBytes() > max(g.chunkBytes(maxChunkBytes), device.dtype.Size()) {
		for k := range device.layout.Count {
			if err := d.transfer(ctx, device.matrices(k, 1), host.matrices(k, 1), way); err != nil {
				return err
			}
		}
		return nil
	}
	// Chunks cross the bus without gaps. The host packs its side, and a kernel packs the GPU's.
	p := pipeline{
		count: device.layout.Count, itemBytes: device.matrixBytes(), maxChunk: maxLaunch,
		staging: host.mem.gpu != d || !host.layout.IsRowMajor(),
		scratch: !device.layout.IsRowMajor(),
	}
	if err := p.open(d); err != nil {
		return err
	}
	return p.run(ctx, func(l *lane, first, count int) error {
		onHost, onDevice := host.matrices(first, count), device.matrices(first, count)
		packed := array.RowMajor(onHost.layout.Shape)
		image := array.Host{Layout: packed, Memory: l.staging.host}
		route := make([]place, 0, 3)
		if p.staging {
			route = append(route, place{l.staging.addr, packed})
		} else {
			route = append(route, onHost.place())
		}
		if p.scratch {
			route = append(route, place{l.scratch.addr, packed})
		}
		route = append(route, onDevice.place())

		if way == upload && p.staging {
			array.Copy(host.dtype, image, onHost.host())
		}
		for i := range len(route) - 1 {
			dst, src := route[i+1], route[i]
			if way == download {
				dst, src = route[len(route)-2-i], route[len(route)-1-i]
			}
			if err := d.enqueueCopy(l, host.dtype, dst, src); err != nil {
				return err
			}
		}
		if err := g.driver.Synchronize(l.stream); err != nil {
			return fmt.Errorf("copy failed on %v: %w", d, err)
		}
		if way == download && p.staging {
			array.Copy(host.dtype, onHost.host(), image)
		}
		return nil
	})
}

// copyWithin copies between two arrays on the GPU, and waits.
func (d *Device) copyWithin(dst, src *Array) error {
	return d.gpu.onLane(func(l *lane) error { return d.enqueueCopy(l, dst.dtype, dst.place(), src.place()) })
}

// place is a batch as a GPU sees it, in its own memory or in pinned memory.
type place struct {
	addr uint64
	array.Layout
}

func (a *Array) place() place { return place{a.addr(), a.layout} }

// enqueueCopy copies a batch that is not empty: by the driver if it is one block, and else by a kernel.
func (d *Device) enqueueCopy(l *lane, t array.DType, dst, src place) error {
	to, from := array.Simplify(dst.Layout, src.Layout)
	size := t.Size()
	if to.IsRowMajor() && from.IsRowMajor() {
		return d.gpu.driver.Copy(l.stream, dst.addr, src.addr, to.Len()*size)
	}
	k, err := d.copier(size)
	if err != nil {
		return err
	}
	// The kernel's lanes run along the longest axis.
	if to.Rows < to.Cols {
		to, from = to.Transposed(), from.Transposed()
	}
	if to.Count < to.Rows {
		to, from = swapBatchAndRows(to), swapBatchAndRows(from)
	}
	words := size / copyWord.Size()
	l.args = ir.Args{}
	for i, side := range [...]array.Layout{to, from} {
		l.args.Buffers[i].Stride = int64(side.Batch * size)
		l.args.Params[2*i], l.args.Params[2*i+1] = int64(side.Row*words), int64(side.Col*words)
	}
	l.args.Params[copyRowsParam], l.args.Params[copyColsParam] = int64(to.Rows), int64(to.Cols)
	for first := 0; first < to.Count; first += maxLaunch {
		l.args.Count = int64(min(maxLaunch, to.Count-first))
		l.args.Buffers[0].Addr = dst.addr + uint64(first*to.Batch*size)
		l.args.Buffers[1].Addr = src.addr + uint64(first*from.Batch*size)
		if err := d.gpu.driver.Launch(l.stream, k.gpu, &l.args); err != nil {
			return fmt.Errorf("launch failed on %v: %w", d, err)
		}
	}
	return nil
}

func swapBatchAndRows(l array.Layout) array.Layout {
	l.Count, l.Rows, l.Batch, l.Row = l.Rows, l.Count, l.Row, l.Batch
	return l
}

// The copying kernel's buffer i, 0 for the destination and 1 for the source, has its row and column
// strides in Params[2i] and Params[2i+1], counted in words.
const (
	copyRowsParam, copyColsParam = 4, 5
	copyWord                     = ir.I32
)

// copier returns the kernel that copies strided elements of the given size. It is never unloaded.
func (d *Device) copier(size int) (*kernel, error) {
	g := d.gpu
	g.mu.Lock()
	defer g.mu.Unlock()
	if k := g.copiers[size]; k != nil {
		return k, nil
	}
	program, err := copyProgram(size)
	if err != nil {
		return nil, err
	}
	k, err := d.compile(program)
	if err != nil {
		return nil, err
	}
	g.copiers[size] = k
	return k, nil
}

func copyProgram(size int) (*ir.Program, error) {
	const lanes = 64
	b := ir.NewBuilder(fmt.Sprintf("copy%d", size), lanes, lanes)
	item, zero := b.Position(ir.OwnItem, ir.I32), b.Int(ir.I64, 0)
	live := b.Do(ir.Lt, b.Position(ir.Lane, ir.I32), b.Position(ir.Live, ir.I32))
	b.For(zero, b.Param(copyRowsParam), 1, func(i ir.Value) {
		b.For(zero, b.Param(copyColsParam), 1, func(j ir.Value) {
			element := func(buffer int) ir.Access {
				offset := b.Do(ir.Add, b.Do(ir.Mul, i, b.Param(2*buffer)), b.Do(ir.Mul, j, b.Param(2*buffer+1)))
				return ir.Access{Address: ir.Address{Buffer: buffer, Item: item, Offset: offset}, Elem: copyWord, Mask: live}
			}
			b.Store(element(0), b.Load(element(1), copyWord, size/copyWord.Size())...)
		})
	})
	return b.Finish()
}
