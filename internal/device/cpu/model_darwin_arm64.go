package cpu

import "golang.org/x/sys/unix"

func brand() string {
	name, _ := unix.Sysctl("machdep.cpu.brand_string") // empty if it fails
	return name
}
