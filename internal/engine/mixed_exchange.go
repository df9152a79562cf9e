package engine

import (
	"context"
	"fmt"

	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/tile"
)

// exchanger is the kernel that gathers or scatters large matrices, whose elements have the given size. Its items are blocks,
// and 2^exchangeShift of them share the rows of a matrix.
type exchanger struct {
	size   int
	gather bool
}

// A block has exchangeLanes lanes, and each has exchangeDepth loads in flight.
const exchangeShift, exchangeLanes, exchangeDepth = 4, 128, 4

// The buffers of an exchanger.
const gaplessBuffer, spreadBuffer, entriesBuffer = 0, 1, 2

// Its parameters. The last row of a matrix may be short, and strides count words.
const (
	elementsParam = iota
	rowsParam
	colsParam
	unitParam
	rowStrideParam
	colStrideParam
)

// exchangeOnGPU enqueues an exchange.
func (s *selection) exchangeOnGPU(ctx context.Context, l *lane, i int, gapless Array, first int) error {
	spread := s.views[i]
	step := exchanger{spread.dtype.Size(), i < s.inputs}
	k, err := s.device.step(ctx, step)
	if err != nil {
		return err
	}
	if s.stream != nil {
		s.stream.kernels[k] = true
	}
	from := spread.layout
	if !gapless.layout.IsRowMajor() || from.Cols == 1 {
		from = from.Transposed()
	}
	elements, words := from.Rows*from.Cols, step.size/step.word().Size()
	if from.Rows == 1 || from.Row == from.Cols*from.Col { // Any length of row will do.
		from.Cols = exchangeLanes * exchangeDepth
		from.Rows, from.Row = ceilDiv(elements, from.Cols), from.Cols*from.Col
	}
	l.args = ir.Args{Count: int64(gapless.layout.Count) << exchangeShift}
	l.args.Buffers[gaplessBuffer].Addr, l.args.Buffers[spreadBuffer].Addr = gapless.addr(), spread.addr()
	l.args.Buffers[entriesBuffer].Addr = s.listOnGPU(i, first).Addr
	l.args.Params = [ir.MaxParams]int64{
		elementsParam: int64(elements), rowsParam: int64(from.Rows), colsParam: int64(from.Cols),
		unitParam: int64(from.Batch * words), rowStrideParam: int64(from.Row * words), colStrideParam: int64(from.Col * words),
	}
	return l.enqueue(k, &l.args)
}

func (e exchanger) word() ir.Type {
	if e.size == ir.I32.Size() {
		return ir.I32
	}
	return ir.I64
}

func (e exchanger) Generate(tile.Target) (*ir.Program, error) {
	b := ir.NewBuilder(fmt.Sprintf("exchange%d", e.size), exchangeLanes, 1)
	words := e.size / e.word().Size()
	number := func(x int) ir.Value { return b.Int(ir.I64, int64(x)) }
	plus := func(sum, x ir.Value, param int) ir.Value { return b.Do(ir.Add, sum, b.Do(ir.Mul, x, b.Param(param))) }
	block := b.Position(ir.First, ir.I64)
	matrix := b.DoImm(ir.Shr, exchangeShift, block)
	entry := b.Load(ir.Access{Address: ir.Address{Buffer: entriesBuffer, Offset: matrix}, Elem: ir.I64}, ir.I64, 1)[0]

	// ends returns the destination and the source of element (i, j).
	ends := func(i, j ir.Value) (to, from ir.Access) {
		position := plus(j, i, colsParam)
		to = ir.Access{Elem: e.word(), Mask: b.Do(ir.And, b.Do(ir.Lt, j, b.Param(colsParam)), b.Do(ir.Lt, position, b.Param(elementsParam)))}
		from = to
		to.Buffer, to.Index = gaplessBuffer, b.Do(ir.Mul, plus(position, matrix, elementsParam), number(words))
		from.Buffer, from.Index = spreadBuffer, plus(plus(plus(number(0), entry, unitParam), i, rowStrideParam), j, colStrideParam)
		if e.gather {
			return to, from
		}
		return from, to
	}
	b.For(b.Do(ir.And, block, number(1<<exchangeShift-1)), b.Param(rowsParam), 1<<exchangeShift, func(i ir.Value) {
		b.For(number(0), b.Param(colsParam), exchangeLanes*exchangeDepth, func(first ir.Value) {
			var stores []func()
			for turn := range exchangeDepth {
				to, from := ends(i, b.Do(ir.Add, b.Do(ir.Add, first, number(turn*exchangeLanes)), b.Position(ir.Lane, ir.I64)))
				values := b.Load(from, e.word(), words)
				stores = append(stores, func() { b.Store(to, values...) })
			}
			for _, store := range stores {
				store()
			}
		})
	})
	return b.Finish()
}
