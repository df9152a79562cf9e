package cpu

import (
	"runtime"

	"github.com/manymat/manymat/internal/backend/simd"
)

// call runs the machine code at entry, as package arm64 says. It returns 0, or where to resume.
//
//go:noescape
func call(entry uintptr, header *simd.Header) (resume uintptr)

// stackGuard is as on amd64.
func stackGuard() uintptr

// cacheType returns the register CTR_EL0.
func cacheType() uint64

// flush writes the addresses from start to end back from the data cache, and drops them from every core's
// instruction cache. It steps by line bytes, of which start must be a multiple.
func flush(start, end, line uintptr)

// publish makes newly written pages visible to the fetching of instructions, which does not watch the data cache.
func publish(pages uintptr, size int) {
	line := uintptr(64) // as on all of Apple's processors, whose systems may not let a program ask
	if runtime.GOOS == "linux" {
		ctr := cacheType()
		line = 4 << min(ctr&15, ctr>>16&15)
	}
	flush(pages, pages+uintptr(size), line)
}
