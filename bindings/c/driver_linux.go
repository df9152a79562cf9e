//go:build !simulator

package main

// #cgo LDFLAGS: -ldl
// #include <stdbool.h>
// #include <stdint.h>
// bool only_on_gpu(uintptr_t address);
import "C"

import "github.com/manymat/manymat/bindings/internal/foreign"

func init() {
	foreign.OnlyOnGPU = func(addr uintptr) bool { return bool(C.only_on_gpu(C.uintptr_t(addr))) }
}
