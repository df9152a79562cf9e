package cpu

import (
	"encoding/binary"

	"github.com/manymat/manymat/internal/backend/simd"
)

// call runs the machine code at entry, as package amd64 says. It returns 0, or where to resume.
//
//go:noescape
func call(entry uintptr, header *simd.Header) (resume uintptr)

// stackGuard returns the address of the word with which the goroutine's functions compare their stack pointer. Go's
// runtime cannot stop a goroutine that is in generated code, but it makes that word negative when it wants to.
func stackGuard() uintptr

// publish has nothing to do: the fetching of instructions sees what was written.
func publish(uintptr, int) {}

func cpuid(leaf uint32) [4]uint32

func brand() string {
	const extended, first, last = 0x80000000, 0x80000002, 0x80000004
	if cpuid(extended)[0] < last {
		return ""
	}
	var name []byte
	for leaf := uint32(first); leaf <= last; leaf++ {
		for _, word := range cpuid(leaf) {
			name = binary.LittleEndian.AppendUint32(name, word)
		}
	}
	return string(name)
}
