//go:build unix

package cpu

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// mapCode copies code to pages that can be run but not written. They are never both, so macOS on arm64
// asks for no MAP_JIT, whose switch between the two only C can reach.
func mapCode(code []byte) (entry uintptr, unmap func(), err error) {
	pages, err := unix.Mmap(-1, 0, len(code), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return 0, nil, err
	}
	unmap = func() { _ = unix.Munmap(pages) } // it fails only for pages that are not mapped
	copy(pages, code)
	if err := unix.Mprotect(pages, unix.PROT_READ|unix.PROT_EXEC); err != nil {
		unmap()
		return 0, nil, err
	}
	entry = uintptr(unsafe.Pointer(&pages[0]))
	publish(entry, len(code))
	return entry, unmap, nil
}
