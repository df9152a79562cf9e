//go:build !darwin

package cpu

import "os"

func brand() string {
	register, _ := os.ReadFile("/sys/devices/system/cpu/cpu0/regs/identification/midr_el1") // empty if it fails
	return armBrand(string(register))
}
