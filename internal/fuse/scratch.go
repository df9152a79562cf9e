package fuse

import (
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/engine"
)

// scratch is the working memory of a run. A kernel keeps it for its next, until the garbage collector drops it.
type scratch struct {
	gpu    *engine.Device // nil for the host
	arrays map[any]*engine.Array
}

func (k *Kernel) takeScratch(d *engine.Device) *scratch {
	if !d.IsGPU() {
		d = nil
	}
	s, _ := k.idle.Get().(*scratch)
	if s != nil && s.gpu == d {
		return s
	}
	if s != nil {
		for _, a := range s.arrays {
			_ = a.Close() // An error of that GPU is no concern of this run.
		}
	}
	return &scratch{d, map[any]*engine.Array{}}
}

// get returns a row-major array for a purpose, which always has the same type. Its contents are those of the
// last, unless it is larger.
func (s *scratch) get(purpose any, t array.DType, shape array.Shape) (a *engine.Array, err error) {
	if a = s.arrays[purpose]; a == nil || a.Shape().Len() < shape.Len() {
		delete(s.arrays, purpose)
		if err := a.Close(); err != nil {
			return nil, err
		}
		if a, err = s.gpu.New(t, shape); err != nil {
			return nil, err
		}
		s.arrays[purpose] = a
	}
	return a.View(0, array.RowMajor(shape))
}
