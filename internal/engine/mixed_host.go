package engine

import (
	"slices"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/parallel"
)

// A CPU's thread takes as many matrices as stay in its cache, and a GPU enough to pay for a call.
const cachedChunkBytes, gpuChunkBytes = 256 << 10, 64 << 20

// runOnHostData gathers chunks of each group into gapless batches, and scatters their results.
func (m *mixed) runOnHostData() error {
	j := m.job
	d, threads, chunkBytes := j.device.WithThreads(1), j.device.maxThreads(), cachedChunkBytes
	if d.IsGPU() {
		chunkBytes = gpuChunkBytes / threads
	}
	for _, g := range m.orders.groups {
		t, members := j.leading(g.order), m.orders.members(g)
		if !t.isSmall() {
			if err := m.runSingly(j.device, &t, members); err != nil {
				return err
			}
			continue
		}
		const wholeVectors = 32
		_, bytes := t.flopsAndBytes()
		size := min(max(chunkBytes/int(bytes), 1), ceilDiv(g.count, threads))
		chunks := slices.Collect(slices.Chunk(members, ceilDiv(size, wholeVectors)*wholeVectors))
		threads := min(threads, len(chunks))
		if err := parallel.For(m.ctx, threads, func(thread int) (err error) {
			var gapless [statusSlot + 1]Array
			for c := thread; c < len(chunks) && err == nil; c += threads {
				err = m.runChunk(d, &t, &gapless, chunks[c])
			}
			return err
		}); err != nil {
			return err
		}
	}
	return nil
}

// runChunk allocates the gapless batches for its first chunk, which no later one exceeds.
func (m *mixed) runChunk(d *Device, t *task, gapless *[statusSlot + 1]Array, members []int32) error {
	for i := range t.operands {
		shape := t.views[i].Shape()
		if shape.Count = len(members); gapless[i].mem == nil {
			a, err := (*Device)(nil).alloc(t.views[i].dtype, shape)
			if err != nil {
				return err
			}
			gapless[i] = *a
		}
		if gapless[i].layout.Count = shape.Count; i < t.inputs {
			array.Gather(gapless[i].dtype, gapless[i].host(), t.views[i].host(), members)
		}
	}
	if err := m.run(d, gapless, members); err != nil {
		return err
	}
	for i := t.inputs; i < t.operands; i++ {
		array.Scatter(gapless[i].dtype, t.views[i].host(), gapless[i].host(), members)
	}
	return nil
}
