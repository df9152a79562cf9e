package engine

import "github.com/manymat/manymat/internal/blocked"

// largeHost is the blocked.Host of a GPU's sequence.
type largeHost struct{ *sequence }

func (h largeHost) Config() (blocked.Config, error) {
	cpu, err := defaultCPU()
	if err != nil {
		return blocked.Config{}, err
	}
	return h.configFor(cpu), nil
}

func (h largeHost) Transfer(dst, src blocked.View) error {
	if h.rehearsing { // Otherwise several threads may call it.
		h.waits = true
		return nil
	}
	if err := h.lane.gpu.driver.Synchronize(h.lane.stream); err != nil {
		return err
	}
	return copyStaged(h.ctx, h.arrayOf(dst), h.arrayOf(src))
}

func (h largeHost) arrayOf(v blocked.View) Array {
	a := Array{dtype: v.DType, layout: v.Canonical(), mem: &memory{host: v.Host, size: len(v.Host)}, start: int(v.Addr)}
	if v.Host == nil {
		low, high := v.Span()
		a.start = -low * v.DType.Size()
		a.mem = &memory{gpu: h.job.device, addr: v.Addr - uint64(a.start), size: (high - low) * v.DType.Size()}
	}
	return a
}
