package cpu

import (
	"fmt"
	"runtime"
	"strconv"
	"strings"
)

// Model returns the processor's name or, where that is unknown, its architecture.
func Model() string {
	if name := strings.Trim(brand(), " \x00"); name != "" {
		return name
	}
	return runtime.GOARCH
}

// armBrand describes a core by its register MIDR_EL1, as Linux prints that. Arm's cores carry no name.
func armBrand(register string) string {
	id, err := strconv.ParseUint(strings.TrimSpace(register), 0, 64)
	if err != nil {
		return ""
	}
	return fmt.Sprintf("Arm part %#x of implementer %#x", id>>4&0xfff, id>>24&0xff)
}
