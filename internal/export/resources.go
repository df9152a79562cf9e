package export

import "github.com/manymat/manymat/internal/ir"

// Local returns the scratch memory that each thread has for itself, in bytes.
func (h *Header) Local() int {
	if h.Team == Thread {
		return h.Program.PrivateBytes + h.Program.SharedBytes + h.Program.WorkBytes
	}
	return h.Program.PrivateBytes
}

// Shared returns the shared memory that a call needs.
func (h *Header) Shared() int {
	if h.Team == Thread {
		return 0
	}
	return h.Program.SharedBytes
}

// Work returns the workspace that a call needs.
func (h *Header) Work() int {
	if h.Team == Thread {
		return 0
	}
	return h.Program.WorkBytes * h.Program.Items
}

// BlockThreads returns a good size for a kernel's blocks. Teams that iterate take different times, so
// each gets a block, and its shared memory is free as soon as it is done.
func (h *Header) BlockThreads() int {
	const usual = 128
	if h.Team == Block || h.Team == Warp && h.Plan.Memory {
		return h.Program.Lanes
	}
	threads := usual
	for threads > h.Program.Lanes && threads/h.Program.Lanes*h.Shared() > ir.CommonSharedBytes {
		threads /= 2
	}
	return threads
}

// MinBlocks returns how many such blocks a multiprocessor should have registers for, or 0 to leave that to the compiler.
func (h *Header) MinBlocks() int {
	const registerFile = 64 << 10
	if h.Program.Registers == 0 {
		return 0
	}
	return max(registerFile/h.Program.Registers/h.BlockThreads(), 1)
}
