package cuda

import (
	"bytes"
	"errors"
	"fmt"
	"runtime"
	"sync"

	"github.com/manymat/manymat/internal/ir"
)

var system = sync.OnceValues(func() (*library, error) { return load(libraryName) })

// Count starts the driver and returns the number of GPUs, or the reason why there is none.
func Count() (int, error) {
	l, err := system()
	if err != nil {
		return 0, err
	}
	return l.count()
}

// Describe returns what is known of a GPU, and the reason if it cannot be used. It creates no context.
func Describe(ordinal int) (Properties, error) {
	l, err := system()
	if err != nil {
		return Properties{Ordinal: ordinal}, err
	}
	p, _, err := l.describe(ordinal)
	return p, err
}

// Open returns a GPU, or the reason why it cannot be used. It works in the primary context, which
// CUDA's runtime shares, and keeps that for the life of the process.
func Open(ordinal int) (Driver, error) {
	l, err := system()
	if err != nil {
		return nil, err
	}
	return l.open(ordinal)
}

var errNoDevice = errors.New("the NVIDIA driver finds no GPU")

func load(name string) (*library, error) {
	lookup, err := openLibrary(name)
	if err != nil {
		return nil, err
	}
	l := new(library)
	for fn, symbol := range symbols {
		if l.functions[fn], err = lookup(symbol); err != nil {
			return nil, fmt.Errorf("the NVIDIA driver is too old: it lacks %s", symbol)
		}
	}
	f := l.frame()
	defer f.release()
	if code := f.try(cuInit, 0); code == errorNoDevice {
		return nil, errNoDevice
	} else if code != 0 {
		return nil, fmt.Errorf("the NVIDIA driver does not start: %w", f.check(cuInit, code))
	}
	if err := f.call(cuDriverGetVersion, address(&f.number)); err != nil {
		return nil, err
	}
	l.version = int(f.number)
	return l, nil
}

func (l *library) count() (int, error) {
	f := l.frame()
	defer f.release()
	if err := f.call(cuDeviceGetCount, address(&f.number)); err != nil {
		return 0, err
	}
	if f.number == 0 {
		return 0, errNoDevice
	}
	return int(f.number), nil
}

// describe also returns the CUdevice.
func (l *library) describe(ordinal int) (p Properties, device uintptr, err error) {
	p = Properties{Ordinal: ordinal, DriverVersion: l.version}
	count, err := l.count()
	if err != nil {
		return p, 0, err
	}
	if ordinal < 0 || ordinal >= count {
		return p, 0, fmt.Errorf("there is no cuda:%d: the NVIDIA driver finds %d, counted from 0", ordinal, count)
	}
	f := l.frame()
	defer f.release()
	if err := f.call(cuDeviceGet, address(&f.number), uintptr(ordinal)); err != nil {
		return p, 0, err
	}
	device = uintptr(f.number)

	name := newText(256)
	defer runtime.KeepAlive(name)
	err = f.call(cuDeviceGetName, address(&name[0]), uintptr(len(name)), device)
	p.Name = goString(name)
	if err == nil {
		err = f.call(cuDeviceTotalMem, address(&f.handle), device)
		p.Memory = int(f.handle)
	}
	attribute := func(which uintptr) int {
		if err == nil {
			err = f.call(cuDeviceGetAttribute, address(&f.number), which, device)
		}
		if err != nil {
			return 0
		}
		return int(f.number)
	}
	// Speeds only feed estimates, so a driver may refuse to tell them.
	speed := func(which uintptr, usual int) int {
		if f.try(cuDeviceGetAttribute, address(&f.number), which, device) != 0 || f.number <= 0 {
			return usual
		}
		return int(f.number)
	}
	p.SM = 10*attribute(deviceCapabilityMajor) + attribute(deviceCapabilityMinor)
	p.SharedBytes = min(attribute(deviceOptInSharedBytes), ir.MaxSharedBytes)
	p.Multiprocessors = attribute(deviceMultiprocessorCount)
	p.ClockHz = 1e3 * float64(speed(deviceClockRate, 1500e3))
	p.Float64Ratio = speed(deviceSingleToDoubleRatio, 32)
	switch unified := attribute(deviceUnifiedAddressing); {
	case err != nil:
	case p.SM < MinSM:
		err = fmt.Errorf("%s is sm_%d, older than the sm_%d that is needed", p.Name, p.SM, MinSM)
	case unified == 0:
		err = fmt.Errorf("%s has no unified addressing", p.Name)
	}
	return p, device, err
}

func (l *library) open(ordinal int) (Driver, error) {
	p, device, err := l.describe(ordinal)
	if err != nil {
		return nil, err
	}
	f := l.frame()
	defer f.release()
	if err := f.call(cuDevicePrimaryCtxRetain, address(&f.handle), device); err != nil {
		return nil, fmt.Errorf("cannot create a context on %s: %w", p.Name, err)
	}
	return &gpu{library: l, context: f.handle, properties: p, compiler: newThread()}, nil
}

// newText returns zeros on the heap, where the driver can reach them by an address that is only an
// integer to Go. Were it inlined, they might be on the stack, which moves. Callers keep them alive.
//
//go:noinline
func newText(size int) []byte { return make([]byte, size) }

func cString(s string) []byte {
	text := newText(len(s) + 1)
	copy(text, s)
	return text
}

func goString(text []byte) string {
	text, _, _ = bytes.Cut(text, []byte{0})
	return string(bytes.TrimSpace(text))
}
