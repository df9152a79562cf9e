package engine

import (
	"context"
	"fmt"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/tile"
)

// A group that takes several launches cannot follow lists. It is gathered into ordinary batches, a piece at a time.

// pieceSize returns the most matrices of a piece. A single one needs no copy.
func (s *selection) pieceSize() int {
	const perThread = 4
	_, bytes := s.flopsAndBytes()
	size := min(s.count, perThread*s.device.maxThreads(), int(maxWorkBytes/max(bytes, 1)))
	if s.device.IsGPU() {
		size = min(s.count, s.device.gpu.workLimit()/max(int(bytes), 1))
	}
	return max(size, 1)
}

// gatheredBytes returns the memory that a piece takes on a GPU, or on the host if that is nil.
func (s *selection) gatheredBytes(gpu *Device) (bytes int) {
	size := s.pieceSize()
	for i := range s.views {
		if a := s.views[i].matrices(0, size); size > 1 && s.isListed(i) && a.GPU() == gpu {
			bytes += ScratchBytes(a.dtype, a.Shape())
		}
	}
	return bytes
}

// runGathered runs the group to its end.
func (s *selection) runGathered(ctx context.Context) error {
	return (*Stream)(nil).WithScratch(s.gatheredBytes(nil), func(onHost Scratch) error {
		if !s.device.IsGPU() {
			return s.runPieces(ctx, nil, Scratch{}, onHost)
		}
		return s.device.gpu.onLane(func(l *lane) error {
			if err := l.reserve(&l.scratch, s.gatheredBytes(s.device), false); err != nil {
				return err
			}
			onGPU := Scratch{mem: &memory{gpu: s.device, addr: l.scratch.addr, size: l.scratch.size}}
			return s.runPieces(ctx, l, onGPU, onHost)
		})
	})
}

// runPieces runs or enqueues the group. The lane is for the copies on a GPU.
func (s *selection) runPieces(ctx context.Context, l *lane, onGPU, onHost Scratch) error {
	for first, size := 0, s.pieceSize(); first < s.count; first += size {
		count := min(size, s.count-first)
		if err := s.runPiece(ctx, l, onGPU, onHost, first, count); err != nil {
			return err
		}
		if s.stream != nil {
			s.stream.matrices += int64(count)
		}
	}
	return nil
}

func (s *selection) runPiece(ctx context.Context, l *lane, onGPU, onHost Scratch, first, count int) error {
	piece := newJob()
	defer piece.recycle()
	piece.task = s.task
	piece.selection, piece.count = nil, count
	for i := range piece.views {
		switch a := &piece.views[i]; {
		case !s.isListed(i):
			a.layout.Count = count
		case count == 1:
			*a = a.matrices(int(s.list(i)[first]), 1)
			a.layout = a.layout.Canonical()
		default:
			scratch := &onHost
			if a.layout.Count = count; a.GPU() != nil {
				scratch = &onGPU
			}
			layout := stagedLayout(a.layout)
			*a = *scratch.New(a.dtype, a.Shape())
			a.layout = layout
		}
	}
	// exchange gathers the inputs from one operand up to another, and scatters the outputs.
	exchange := func(from, to int) (err error) {
		for i := from; i < to && err == nil && count > 1; i++ {
			if s.isListed(i) && !piece.views[i].layout.IsEmpty() {
				err = s.exchange(ctx, l, i, piece.views[i], first)
			}
		}
		if err == nil && l != nil && s.stream == nil {
			err = l.gpu.driver.Synchronize(l.stream)
		}
		return err
	}
	if err := exchange(0, s.inputs); err != nil {
		return err
	}
	if err := piece.run(ctx); err != nil {
		return err
	}
	for _, f := range piece.failures {
		f.Index += first
		s.failures = append(s.failures, f)
	}
	return exchange(s.inputs, len(s.views))
}

// exchange copies between operand i, from matrix first on, and a gapless batch: to it for an input, and otherwise from it.
func (s *selection) exchange(ctx context.Context, l *lane, i int, gapless Array, first int) error {
	spread, gather := s.views[i], i < s.inputs
	if spread.GPU() == nil {
		list := s.list(i)[first:]
		inParallel(gapless.layout.Count, gapless.matrixBytes(), func(first, count int) {
			if part := gapless.matrices(first, count); gather {
				array.Gather(part.dtype, part.host(), spread.host(), list[first:])
			} else {
				array.Scatter(part.dtype, spread.host(), part.host(), list[first:])
			}
		})
		return nil
	}
	step := exchanger{spread.dtype.Size(), gather}
	k, err := s.device.generated(ctx, kernelKey{step: step}, func() (*ir.Program, error) { return step.Generate(s.device.Target()) })
	if err != nil {
		return err
	}
	if s.stream != nil {
		s.stream.kernels[k] = true
	}
	if !gapless.layout.IsRowMajor() || gapless.layout.Cols == 1 {
		spread.layout = spread.layout.Transposed()
	}
	from, words := spread.layout, int64(step.size/step.word().Size())
	l.args = ir.Args{Count: int64(gapless.layout.Count) << exchangeShift}
	l.args.Buffers[gaplessBuffer].Addr, l.args.Buffers[spreadBuffer].Addr = gapless.addr(), spread.addr()
	l.args.Buffers[entriesBuffer].Addr = s.listOnGPU(i, first).Addr
	l.args.Params = [ir.MaxParams]int64{
		rowsParam: int64(from.Rows), colsParam: int64(from.Cols),
		unitParam: int64(from.Batch) * words, rowStrideParam: int64(from.Row) * words, colStrideParam: int64(from.Col) * words,
	}
	return l.enqueue(k, &l.args)
}

// exchanger is the kernel for exchange, on elements of the given size. Its items are blocks, and 2^exchangeShift of
// them share the rows of a matrix.
type exchanger struct {
	size   int
	gather bool
}

const exchangeShift = 5

// The buffers and the parameters of an exchanger. Strides count words.
const (
	gaplessBuffer, spreadBuffer, entriesBuffer                      = 0, 1, 2
	rowsParam, colsParam, unitParam, rowStrideParam, colStrideParam = 0, 1, 2, 3, 4
)

func (e exchanger) word() ir.Type {
	if e.size == ir.I32.Size() {
		return ir.I32
	}
	return ir.I64
}

func (e exchanger) Generate(tile.Target) (*ir.Program, error) {
	const lanes = 128
	b := ir.NewBuilder(fmt.Sprintf("exchange%d", e.size), lanes, 1)
	words := e.size / e.word().Size()
	plus := func(sum, x, y ir.Value) ir.Value { return b.Do(ir.Add, sum, b.Do(ir.Mul, x, y)) }
	block, zero := b.Position(ir.First, ir.I64), b.Int(ir.I64, 0)
	matrix := b.DoImm(ir.Shr, exchangeShift, block)
	entry := b.Load(ir.Access{Address: ir.Address{Buffer: entriesBuffer, Offset: matrix}, Elem: ir.I64}, ir.I64, 1)[0]
	b.For(b.Do(ir.And, block, b.Int(ir.I64, 1<<exchangeShift-1)), b.Param(rowsParam), 1<<exchangeShift, func(i ir.Value) {
		b.For(zero, b.Param(colsParam), lanes, func(first ir.Value) {
			j := b.Do(ir.Add, first, b.Position(ir.Lane, ir.I64))
			element := func(buffer int, index ir.Value) ir.Access {
				return ir.Access{Address: ir.Address{Buffer: buffer, Index: index}, Elem: e.word(), Mask: b.Do(ir.Lt, j, b.Param(colsParam))}
			}
			position := plus(j, plus(i, matrix, b.Param(rowsParam)), b.Param(colsParam))
			to := element(gaplessBuffer, plus(zero, position, b.Int(ir.I64, int64(words))))
			from := element(spreadBuffer, plus(plus(plus(zero, entry, b.Param(unitParam)), i, b.Param(rowStrideParam)), j, b.Param(colStrideParam)))
			if !e.gather {
				to, from = from, to
			}
			b.Store(to, b.Load(from, e.word(), words)...)
		})
	})
	return b.Finish()
}
