package engine

import (
	"fmt"
	"sync"

	"github.com/manymat/manymat/internal/array"
)

// Scratch is memory in which a caller keeps arrays between several operations. It is apart from the workspace, which
// each of those may overwrite.
type Scratch struct {
	mem  *memory
	used int
}

// scratch is what a GPU's stream has lent so far.
type scratch struct {
	sync.Mutex
	mem *memory
}

// hostScratch holds idle *memory.
var hostScratch sync.Pool

// ScratchBytes returns how much of a Scratch an array takes.
func ScratchBytes(t array.DType, s array.Shape) int {
	return ceilDiv(s.Len()*t.Size(), chunkAlignment) * chunkAlignment
}

// New returns a column-major array with undefined contents. There must be room for it.
func (s *Scratch) New(t array.DType, shape array.Shape) *Array {
	a := &Array{dtype: t, layout: array.ColumnMajor(shape), mem: s.mem, start: s.used}
	s.used += ScratchBytes(t, shape)
	return a
}

// WithScratch lends use that many bytes: of the GPU, for work that it enqueues on the stream, or of the host if the
// stream is nil. A stream keeps all that it has lent until Close, since a captured graph may use it.
func (s *Stream) WithScratch(bytes int, use func(Scratch) error) (err error) {
	if s == nil {
		m, _ := hostScratch.Get().(*memory)
		if m == nil || m.size < bytes {
			if m, err = allocHost(bytes); err != nil {
				return err
			}
		}
		defer hostScratch.Put(m)
		return use(Scratch{mem: m})
	}
	return s.lend(&s.scratch, bytes, use)
}

func (s *Stream) lend(from *scratch, bytes int, use func(Scratch) error) error {
	from.Lock()
	defer from.Unlock()
	if m := from.mem; m == nil || m.size < bytes {
		if err := s.growScratch(from, bytes); err != nil {
			return fmt.Errorf("no room for the workspace: %w", err)
		}
	}
	return use(Scratch{mem: from.mem})
}

func (s *Stream) growScratch(lent *scratch, bytes int) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.Check(); err != nil {
		return err
	}
	g := s.device.gpu
	if old := lent.mem; old != nil {
		bytes = max(bytes, min(2*old.size, g.workLimit()))
	}
	addr, err := g.alloc(bytes)
	if err == nil {
		s.lane.outgrown = append(s.lane.outgrown, buffer{addr: addr, size: bytes})
		lent.mem = &memory{gpu: s.device, addr: addr, size: bytes}
	}
	return err
}
