package cpu

import "golang.org/x/sys/windows"

// mapCode copies code to pages that can be run but not written.
func mapCode(code []byte) (entry uintptr, unmap func(), err error) {
	size := uintptr(len(code))
	pages, err := windows.VirtualAlloc(0, size, windows.MEM_COMMIT|windows.MEM_RESERVE, windows.PAGE_READWRITE)
	if err != nil {
		return 0, nil, err
	}
	unmap = func() { _ = windows.VirtualFree(pages, 0, windows.MEM_RELEASE) } // it fails only for pages that are not mapped
	if err = windows.WriteProcessMemory(windows.CurrentProcess(), pages, &code[0], size, nil); err == nil {
		var old uint32
		err = windows.VirtualProtect(pages, size, windows.PAGE_EXECUTE_READ, &old)
	}
	if err != nil {
		unmap()
		return 0, nil, err
	}
	publish(pages, len(code))
	return pages, unmap, nil
}
