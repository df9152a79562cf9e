package engine

import (
	"sync"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/device/cpu"
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/tile"
)

// walk launches the kernel of s.Stage. Its items are the systems or, if the stage has parts, stretches of the
// given number of rows, which have two rows each in the link.
func (q *sequence) walk(s *systems, rows int, link *Array) error {
	j, shape := q.job, s.views[op.BandX].layout.Shape
	spec := op.Spec{
		Op: s.op, DType: j.dtype, Size: op.Size{M: s.Lower, N: s.Upper, Sides: min(shape.Cols, op.BandSides)},
		Options: j.options, Band: s.BandKernel,
	}
	if s.Periodic || s.Stage != op.Eliminate {
		spec.Sides = 1
	}
	// The size is for the estimate of a CPU's time.
	part := q.nextPart(s.op, shape.Count, op.Size{M: s.Lower + s.Upper, N: rows})
	s.bind(part, &spec, rows)
	if link != nil {
		part.link = *link
		part.args.Params[tile.LinkColumnParam] = int64(link.layout.Col)
	}
	if j.device.IsGPU() {
		used := q.used
		defer func() { q.used = used }()
		q.bindOnGPU(s, part, &spec, rows)
		return q.launch(part, spec)
	}

	s.bindOnCPU(part, &spec, rows)
	err := q.launch(part, spec)
	for _, f := range part.failures {
		if s.Stage.HasParts() {
			f.Index = 0
		}
		f.Index, f.Op = q.first+s.owner+f.Index*s.ownerStep, j.op
		j.failures = append(j.failures, f)
	}
	return err
}

// bind sets the arguments that all devices have.
func (s *systems) bind(part *job, spec *op.Spec, rows int) {
	shape, params := s.views[op.BandX].layout.Shape, &part.args.Params
	for i := range s.views {
		a := &s.views[i]
		if a.mem == nil {
			break
		}
		part.views[i], part.operands = *a, i+1
		params[2*i], params[2*i+1] = int64(a.layout.Row), int64(a.layout.Col)
		stride := s.itemStride(a, rows)
		params[tile.ItemStrideParam+i], params[tile.SystemStrideParam+i] = int64(stride), int64(a.layout.Batch)
		if a.layout.Row == 1 && s.Stage < op.Judge && max(stride, -stride) <= tile.MaxAdjacentStride {
			spec.Storage[i].Packing = tile.Lines
		}
	}
	params[tile.ColumnsParam], params[tile.LengthParam] = int64(shape.Cols), int64(shape.Rows)
	params[tile.PartLengthParam], params[tile.PartsParam] = int64(rows), int64(ceilDiv(shape.Rows, rows))
	params[op.LowerShiftParam] = int64(s.views[op.BandMatrix].layout.Rows - shape.Rows)
	if !s.Periodic {
		params[op.CornerParam] = 1
	}
}

// itemStride returns the elements from one item of an operand to the next.
func (s *systems) itemStride(a *Array, rows int) int {
	if s.Stage.HasParts() {
		return rows * a.layout.Row
	}
	return a.layout.Batch
}

// narrowCPU takes the systems that fit half a vector. Each row waits for a division, and narrower ones are quicker.
var narrowCPU = sync.OnceValue(func() *Device { return NewCPU(cpu.AVX2, 1) })

func (s *systems) bindOnCPU(part *job, spec *op.Spec, rows int) {
	spec.Long, spec.Band.Lone = rows > op.ShortLength, part.count == 1 && !s.Stage.HasParts()
	if s.Stage.HasParts() {
		part.count = int(part.args.Params[tile.PartsParam])
	}
	if part.device.backend == cpu.AVX512 && part.count*part.dtype.Real().Size() <= cpu.AVX2.VectorBytes() {
		part.device = narrowCPU()
	}
	for i := range part.operands {
		a := &part.views[i]
		part.args.Buffers[i].Stride = int64(s.itemStride(a, rows) * a.dtype.Size())
		a.layout.Rows = rows
	}
	part.args.Buffers[tile.LinkBuffer].Stride = int64(2 * part.dtype.Size())
	part.args.Buffers[tile.ScratchBuffer].Stride = int64(spec.ScratchBytes(part.device.Target(), rows))
}

// aimWalk gives a CPU's thread the further buffers of a walk, for a chunk.
func (j *job) aimWalk(w *worker, first, count int) (err error) {
	w.args.Params[tile.TagParam] = int64(first)
	if link := &w.args.Buffers[tile.LinkBuffer]; j.link.mem != nil {
		w.memory[tile.LinkBuffer], link.Addr = j.link.mem.host, uint64(int64(j.link.start)+int64(first)*link.Stride)
	}
	bytes := count * int(w.args.Buffers[tile.ScratchBuffer].Stride)
	if bytes == 0 {
		return nil
	}
	if w.scratch == nil || w.scratch.size < bytes {
		if w.scratch, err = allocHost(bytes); err != nil {
			return err
		}
	}
	w.memory[tile.ScratchBuffer] = w.scratch.host
	return nil
}

func (q *sequence) bindOnGPU(s *systems, part *job, spec *op.Spec, rows int) {
	args, params := &part.args, &part.args.Params
	if s.Stage.HasParts() {
		blocks := ceilDiv(int(params[tile.PartsParam]), ir.SubgroupSize)
		params[tile.BlocksParam], params[tile.InverseParam] = int64(blocks), (1<<tile.InverseBits-1)/int64(blocks)+1
		part.count *= blocks * ir.SubgroupSize
	}
	if link := &part.link; link.mem != nil {
		args.Buffers[tile.LinkBuffer].Addr = link.addr()
		params[tile.ItemStrideParam+tile.LinkOperand], params[tile.SystemStrideParam+tile.LinkOperand] = 2, int64(link.layout.Batch)
	}
	if s.flags.mem != nil {
		flags := s.flags.matrices(s.owner, 1)
		args.Buffers[tile.FlagBuffer].Addr, params[tile.FlagStrideParam] = flags.addr(), int64(s.ownerStep*tile.FlagWords)
	}
	if bytes := spec.ScratchBytes(part.device.Target(), rows); bytes > 0 {
		scratch, _ := q.reserve(array.I32, array.RowMajor(array.Shape{Count: part.count, Rows: 1, Cols: bytes / 4}))
		args.Buffers[tile.ScratchBuffer] = ir.Buffer{Addr: scratch.addr(), Stride: int64(bytes)}
	}
	if spec.Report = tile.Log; !s.Shared && s.status.GPU() != nil {
		spec.Report, part.views[statusSlot] = q.job.bindStatus(&s.status, args), s.status
	}
}
