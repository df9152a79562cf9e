package foreign

import (
	"context"
	"errors"
	"sync"
	"unsafe"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/engine"
)

// The engine has no array of bytes, so memory is counted in words of the smallest element's size.
const wordBytes = 4

func words(count int) array.Shape { return array.Shape{Count: count, Rows: 1, Cols: 1} }

// allocations maps an address that Alloc has returned to its *engine.Array.
var allocations sync.Map

// Alloc returns the address of memory on the handle's GPU, which lasts until Free.
func (h *Handle) Alloc(bytes uint64) (uint64, error) {
	const most = 1 << 50
	if bytes > most {
		return 0, engine.Errorf(engine.ErrOutOfMemory, "out of memory: cannot allocate %d bytes on %v", bytes, h.Device())
	}
	a, err := h.Device().Alloc(array.I32, words(max(int(bytes+wordBytes-1)/wordBytes, 1)))
	if err != nil {
		return 0, err
	}
	allocations.Store(a.Addr(), a)
	return a.Addr(), nil
}

// Free frees what any handle's Alloc has returned, once no work can be using it.
func (h *Handle) Free(addr uint64) error {
	if err := h.Stream().MayWait("it frees memory, and so waits for the GPU"); err != nil {
		return err
	}
	value, ok := allocations.LoadAndDelete(addr)
	if !ok {
		return engine.Errorf(ErrArgument, "%#x is not from manymat_malloc on a GPU, or was freed before", addr)
	}
	a := value.(*engine.Array)
	return errors.Join(a.GPU().Synchronize(), a.Close())
}

// CopyBytes is Copy for plain memory.
func (h *Handle) CopyBytes(ctx context.Context, dst, src unsafe.Pointer, bytes uint64) error {
	if bytes%wordBytes != 0 {
		return engine.Errorf(ErrArgument, "a copy of %d bytes is not of whole elements: it must be a multiple of %d", bytes, wordBytes)
	}
	layout := array.RowMajor(words(int(bytes / wordBytes)))
	return h.Copy(ctx, &Operand{dst, int32(array.I32), layout}, &Operand{src, int32(array.I32), layout})
}

// Copy copies in any direction, in the order of the stream. It waits for the end unless both sides are on the GPU.
func (h *Handle) Copy(ctx context.Context, dst, src *Operand) error {
	room := newRoom()
	defer room.release()
	to, err := room.operand(h, "the destination", dst)
	if err != nil {
		return err
	}
	from, err := room.operand(h, "the source", src)
	if err != nil {
		return err
	}
	if !onHost(to) && !onHost(from) {
		return h.Stream().Copy(to, from)
	}
	if err := h.WaitForHost(ctx); err != nil {
		return err
	}
	return engine.Copy(ctx, to, from)
}
