package engine

import (
	"context"
	"errors"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/tile"
)

// runOnGPUData moves no matrix: the kernels reach each group through tables of pointers.
func (m *mixed) runOnGPUData() (err error) {
	j := m.job
	// The tables of all operands lie in one array, since a GPU's allocations are slow.
	tables, err := j.device.alloc(PointerType, array.Shape{Count: j.operands * j.count, Rows: 1, Cols: 1})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, tables.Close()) }()
	for i := range j.operands {
		if err := m.point(tables.matrices(i*j.count, j.count), &j.views[i]); err != nil {
			return err
		}
	}
	for _, g := range m.orders.groups {
		t, members := j.leading(g.order), m.orders.members(g)
		if !t.isSmall() {
			err = m.runSingly(j.device, &t, members)
		} else {
			for i := range t.operands {
				table, l := tables.matrices(i*j.count+g.first, g.count), t.views[i].layout
				l.Count = g.count
				t.views[i] = *table.Indirect(t.views[i].dtype, l)
			}
			err = m.run(j.device, &t.views, members)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// The operands of the program pointers.
const (
	indexBuffer, pointerBuffer = 0, 1
	addressParam, strideParam  = 0, 1
)

// pointers turns the numbers of matrices into their addresses.
var pointers = Program{Op: op.Operation{Name: "pointers"}, Generate: func(tile.Target, tile.Report) (*ir.Program, error) {
	const lanes = 256
	b := ir.NewBuilder("pointers", lanes, lanes)
	item := b.Position(ir.OwnItem, ir.I32)
	live := b.Do(ir.Lt, b.Position(ir.Lane, ir.I32), b.Position(ir.Live, ir.I32))
	index := b.Load(ir.Access{Address: ir.Address{Buffer: indexBuffer, Item: item}, Elem: ir.I32, Mask: live}, ir.I32, 1)[0]
	address := b.Do(ir.Add, b.Param(addressParam), b.Do(ir.Mul, b.Cast(ir.I64, index), b.Param(strideParam)))
	b.Store(ir.Access{Address: ir.Address{Buffer: pointerBuffer, Item: item}, Elem: ir.I64, Mask: live}, address)
	return b.Finish()
}}

// point fills a table with the addresses of a's matrices, group by group.
func (m *mixed) point(table Array, a *Array) error {
	d := m.job.device
	indices, err := m.orders.indicesOn(m.ctx, d)
	if err != nil {
		return err
	}
	l := Launch{Program: &pointers, Count: table.layout.Count, Work: Work{Real: array.F32, Bytes: float64(array.I32.Size() + PointerType.Size())}}
	l.Buffers[indexBuffer], l.Buffers[pointerBuffer] = Buffer{indices, array.I32.Size()}, Buffer{&table, PointerType.Size()}
	l.Params[addressParam], l.Params[strideParam] = int64(a.addr()), int64(a.BatchBytes())
	return d.Launch(m.ctx, &l, nil)
}

// indicesOn returns a copy of the indices on a GPU, which lasts as long as o.
func (o *Orders) indicesOn(ctx context.Context, d *Device) (*Array, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.onGPU[d] == nil {
		onHost, err := FromBytes(array.I32, Bytes(o.indices), 0, array.RowMajor(array.Shape{Count: len(o.indices), Rows: 1, Cols: 1}))
		if err == nil {
			o.onGPU[d], err = onHost.To(ctx, d)
		}
		if err != nil {
			return nil, err
		}
	}
	return o.onGPU[d], nil
}
