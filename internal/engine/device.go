package engine

import (
	"errors"
	"fmt"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/manymat/manymat/internal/device/cpu"
	"github.com/manymat/manymat/internal/device/cuda"
	"github.com/manymat/manymat/internal/tile"
	"github.com/manymat/manymat/internal/tuned"
)

// Device is a place to run calls: the CPU, a GPU, or an automatic choice between the two.
// It lasts as long as the process.
type Device struct {
	name    string
	threads int // the host threads that a call may use; 0 is GOMAXPROCS
	kernels *cache
	plans   tuned.Store

	backend cpu.Backend
	gpu     *gpu
	auto    *placer
}

// Open returns the device with the given name: auto, cpu, cuda or cuda:N. The error for a GPU that
// cannot be used matches ErrNoGPU and gives the reason. Only a GPU's name starts the driver.
func Open(name string) (*Device, error) {
	switch name {
	case "auto":
		return autoDevice()
	case "cpu":
		return defaultCPU()
	case "cuda":
		return firstGPU()
	}
	if digits, ok := strings.CutPrefix(name, "cuda:"); ok {
		if ordinal, err := strconv.ParseUint(digits, 10, 16); err == nil {
			return openGPU(int(ordinal))
		}
	}
	return nil, fmt.Errorf("unknown device %q: use auto, cpu, cuda or cuda:N", name)
}

var defaultCPU = sync.OnceValues(func() (*Device, error) {
	backend, err := cpu.Select()
	if err != nil {
		return nil, err
	}
	return NewCPU(backend, 0), nil
})

var autoDevice = sync.OnceValues(func() (*Device, error) {
	host, err := defaultCPU()
	if err != nil {
		return nil, err
	}
	return newAuto(host, firstGPU), nil
})

// cpuKernels maps a cpu.Backend to its *cache.
var cpuKernels sync.Map

var cpuModel = sync.OnceValue(cpu.Model)

// NewCPU returns a CPU device that uses the given back end, which must be among cpu.Available, and at
// most that many threads for a call; 0 is all. Devices with the same back end share their kernels.
func NewCPU(backend cpu.Backend, threads int) *Device {
	kernels, _ := cpuKernels.LoadOrStore(backend, newCache(CacheSize))
	d := &Device{name: "cpu", threads: max(threads, 0), kernels: kernels.(*cache), backend: backend}
	d.plans = tuned.Store{Model: cpuModel() + ", " + backend.String(), Target: d.Target()}
	return d
}

// NewGPU returns a device on the driver, such as a simulator.GPU.
func NewGPU(driver cuda.Driver) *Device {
	g := &gpu{driver: driver, Properties: driver.Properties(), copiers: map[int]*kernel{}, streams: map[*Stream]bool{}}
	g.name = gpuName(g.Ordinal)
	d := &Device{name: g.name, kernels: newCache(CacheSize), gpu: g}
	d.plans = tuned.Store{Model: fmt.Sprintf("%s, sm_%d", g.Name, g.SM), Target: d.Target()}
	return d
}

func gpuName(ordinal int) string { return "cuda:" + strconv.Itoa(ordinal) }

var opened struct {
	sync.Mutex
	gpus map[int]*Device
	any  atomic.Bool
}

// anyGPUOpen reports whether the driver's start has been paid for.
func anyGPUOpen() bool { return opened.any.Load() }

func openGPU(ordinal int) (*Device, error) {
	opened.Lock()
	defer opened.Unlock()
	if d := opened.gpus[ordinal]; d != nil {
		return d, nil
	}
	driver, err := cuda.Open(ordinal)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoGPU, err)
	}
	if opened.gpus == nil {
		opened.gpus = map[int]*Device{}
	}
	opened.gpus[ordinal] = NewGPU(driver)
	opened.any.Store(true)
	return opened.gpus[ordinal], nil
}

// firstGPU opens the first GPU that is usable, or says why GPU 0 is not.
func firstGPU() (*Device, error) {
	d, reason := openGPU(0)
	if reason == nil {
		return d, nil
	}
	count, _ := cuda.Count() // Its error is the reason above.
	for ordinal := 1; ordinal < count; ordinal++ {
		if d, err := openGPU(ordinal); err == nil {
			return d, nil
		}
	}
	return nil, reason
}

// WithThreads returns a CPU or automatic device like d that uses at most n threads for a call; 0 is all.
// A GPU is returned as it is.
func (d *Device) WithThreads(n int) *Device {
	switch {
	case d.IsGPU():
		return d
	case d.auto != nil:
		return &Device{name: d.name, auto: &placer{cpu: d.auto.cpu.WithThreads(n), gpu: d.auto.gpu}}
	}
	return NewCPU(d.backend, n)
}

// String returns the name that Open takes.
func (d *Device) String() string {
	if d == nil {
		return "the host"
	}
	return d.name
}

// IsGPU reports whether d is a GPU. A nil device is not.
func (d *Device) IsGPU() bool { return d != nil && d.gpu != nil }

var errNilDevice = errors.New("the device is nil or was never opened")

// Check returns an error if the device is nil or a zero value.
func (d *Device) Check() error {
	if d == nil || d.name == "" {
		return errNilDevice
	}
	return nil
}

// host returns the CPU of an automatic device, and any other device itself.
func (d *Device) host() *Device {
	if d.auto != nil {
		return d.auto.cpu
	}
	return d
}

// Host returns the CPU of an automatic device or a GPU, and a CPU itself.
func (d *Device) Host() (*Device, error) {
	if d.IsGPU() {
		return defaultCPU()
	}
	return d.host(), nil
}

// Target returns what kernels know of the device. That of an automatic device is its CPU's.
func (d *Device) Target() tile.Target {
	if d.IsGPU() {
		return GPUTarget(d.gpu.Properties)
	}
	backend := d.host().backend
	return tile.Target{VectorBytes: backend.VectorBytes(), Registers: backend.Registers()}
}

// GPUTarget returns what kernels know of a GPU.
func GPUTarget(p cuda.Properties) tile.Target {
	return tile.Target{SharedBytes: p.SharedBytes, TensorCores: p.HasTensorCores()}
}

func (d *Device) maxThreads() int {
	if d.threads > 0 {
		return d.threads
	}
	return runtime.GOMAXPROCS(0)
}

// Info describes a device.
type Info struct {
	Name string // as Open takes it
	// Backend is the instruction set: avx512, avx2, neon or interp, or a GPU's, such as sm_90.
	Backend string
	Threads int             // of a CPU
	GPU     cuda.Properties // zero for a CPU
	Err     error           // why the device cannot be used, or nil
}

// Info describes the device. An automatic device describes its CPU, under its own name.
func (d *Device) Info() Info {
	if d.IsGPU() {
		return gpuInfo(d.gpu.Properties)
	}
	return Info{Name: d.name, Backend: d.host().backend.String(), Threads: d.host().maxThreads()}
}

func gpuInfo(p cuda.Properties) Info {
	info := Info{Name: gpuName(p.Ordinal), GPU: p}
	if p.SM > 0 {
		info.Backend = "sm_" + strconv.Itoa(p.SM)
	}
	return info
}

// Devices lists the CPU and then every GPU. If the driver finds none, one entry named cuda says why.
// It starts the driver, but creates no context.
func Devices() []Info {
	host, err := defaultCPU()
	list := []Info{{Name: "cpu", Err: err}}
	if err == nil {
		list[0] = host.Info()
	}
	count, err := cuda.Count()
	if err != nil {
		return append(list, Info{Name: "cuda", Err: err})
	}
	for ordinal := range count {
		properties, err := cuda.Describe(ordinal)
		info := gpuInfo(properties)
		info.Err = err
		list = append(list, info)
	}
	return list
}
