package engine

import "errors"

// A GPU kernel may need a workspace in global memory for each item of a launch. That memory is bounded,
// so it bounds the launch.

const maxWorkBytes = 256 << 20

// workLimit returns the most workspace that a call takes, unless a single block needs more.
func (g *gpu) workLimit() int { return min(maxWorkBytes, g.Memory/8) }

// workFor returns the bytes of workspace for a launch, whose last block counts in full.
func (k *kernel) workFor(count int) int {
	return ceilDiv(count, k.gpu.Items) * k.gpu.Items * k.workBytes
}

// fitting returns count if the workspace for that many items is within the given size. Otherwise it
// returns the whole waves that fit, or the whole blocks, or one block.
func (k *kernel) fitting(count, bytes int) int {
	if k.workFor(count) <= bytes {
		return count
	}
	room, unit := bytes/k.workBytes, k.Wave
	if room < unit {
		unit = k.gpu.Items
	}
	return min(count, max(room/unit, 1)*unit)
}

// reserveWork provides the workspace for launches of up to count items, and returns how many they can
// have. If memory is short it settles for less. It does not wait for a Stream's work.
func (l *lane) reserveWork(k *kernel, count int) (int, error) {
	block, limit := k.workFor(1), l.gpu.workLimit()
	if k.workFor(k.fitting(count, limit)) <= l.work.size {
		return k.fitting(count, l.work.size), nil
	}
	bytes := max(min(nextPowerOfTwo(k.workFor(count)), limit), block)
	addr, err := l.gpu.driver.Alloc(bytes)
	if errors.Is(err, ErrOutOfMemory) && l.work.size < block {
		l.gpu.reclaim()
		addr, err = l.gpu.driver.Alloc(bytes)
	}
	for errors.Is(err, ErrOutOfMemory) && bytes > block && max(bytes/2, block) > l.work.size {
		bytes = max(bytes/2, block)
		addr, err = l.gpu.driver.Alloc(bytes)
	}
	switch {
	case err == nil:
		err = l.replaceWork(buffer{addr: addr, size: bytes})
	case errors.Is(err, ErrOutOfMemory) && l.work.size >= block:
		err = nil
	default:
		err = l.noMemory(bytes, err)
	}
	return k.fitting(count, l.work.size), err
}

func (l *lane) replaceWork(larger buffer) error {
	old := l.work
	if l.work = larger; l.ofStream {
		l.outgrown = append(l.outgrown, old)
		return nil
	}
	return l.free(&old)
}
