package engine

import (
	"cmp"
	"context"
)

// The hosted solver, package spectrum, finds eigenvalues and singular values on the host's cores, wherever the data lies.

func (t *task) isHosted() bool { return t.large && t.op.Iterative() }

// hostedBytes bounds the copies of a GPU's matrices, unless the threads need more to have one each.
var hostedBytes = 256 << 20

// runHosted runs a GPU's job on the CPU, a piece at a time. The operands on the GPU pass through host memory.
func (j *job) runHosted(ctx context.Context) error {
	cpu, err := defaultCPU()
	if err != nil {
		return err
	}
	_, bytes := j.flopsAndBytes()
	size := min(j.count, max(1, hostedBytes/int(bytes)/cpu.maxThreads())*cpu.maxThreads())
	var copies [statusSlot + 1]*Array
	for i := range j.views {
		if a := j.views[i].matrices(0, size); a.GPU() != nil {
			if a.layout.Batch == 0 {
				a.layout.Count = 1
			}
			if copies[i], err = cpu.alloc(a.dtype, a.layout.Shape); err != nil {
				return err
			}
		}
	}
	for first := 0; first < j.count && err == nil; first += size {
		err = j.runHostedPiece(ctx, cpu, &copies, first, min(size, j.count-first))
	}
	return err
}

func (j *job) runHostedPiece(ctx context.Context, cpu *Device, copies *[statusSlot + 1]*Array, first, count int) error {
	piece := newJob()
	defer piece.recycle()
	piece.task = j.task
	piece.device, piece.stream, piece.count = cpu, nil, count
	for i, onHost := range copies {
		if piece.views[i] = j.views[i].matrices(first, count); onHost == nil {
			continue
		}
		distinct := min(count, onHost.layout.Count)
		if i < j.inputs {
			if err := copyStaged(ctx, onHost.matrices(0, distinct), piece.views[i].matrices(0, distinct)); err != nil {
				return err
			}
		}
		if piece.views[i] = onHost.matrices(0, count); distinct < count {
			piece.views[i].layout.Batch = 0
		}
	}
	err := piece.runNow(ctx)
	for _, f := range piece.failures {
		f.Index += first
		j.failures = append(j.failures, f)
	}
	for i := j.inputs; i <= statusSlot && err == nil; i++ {
		if copies[i] != nil {
			err = copyStaged(ctx, j.views[i].matrices(first, count), piece.views[i])
		}
	}
	return err
}

// drain waits for all that is enqueued on a GPU's stream, without the report of a Wait.
func (s *Stream) drain(ctx context.Context) error {
	event, err := s.device.gpu.driver.NewEvent()
	if err != nil {
		return err
	}
	return cmp.Or(s.await(ctx, event), s.device.gpu.driver.DestroyEvent(event))
}
