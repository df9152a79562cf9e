//go:build !amd64 && !arm64

package cpu

import "github.com/manymat/manymat/internal/backend/simd"

// call is never reached: only Interp is available.
func call(uintptr, *simd.Header) uintptr { panic("cpu: no machine code on this architecture") }

func stackGuard() uintptr { return 0 }

func publish(uintptr, int) {}

func brand() string { return "" }
