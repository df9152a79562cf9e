package manymat

import "github.com/manymat/manymat/internal/engine"

// Device is a place to run calls and keep batches: the CPU, a GPU, or the automatic choice between
// them. It lasts as long as the process, and needs no closing.
type Device engine.Device

func (d *Device) engine() *engine.Device { return (*engine.Device)(d) }

// Open returns the device with the given name:
//
//	auto    whichever should finish a call first; the default
//	cpu     all cores of the processor
//	cuda    the first usable NVIDIA GPU
//	cuda:N  GPU number N, from 0
//
// If the GPU cannot be used, the error matches [ErrNoGPU] and gives the reason. Opening a name again
// returns the same device. GPUs work in their primary context, which CUDA's runtime, PyTorch and CuPy use too.
func Open(name string) (*Device, error) {
	d, err := engine.Open(name)
	return (*Device)(d), err
}

// String returns the name that [Open] takes.
func (d *Device) String() string { return d.engine().String() }

// IsGPU reports whether the device is a GPU.
func (d *Device) IsGPU() bool { return d.engine().IsGPU() }

// WithThreads returns a device like d whose calls on the CPU use at most n threads. If n is 0 or less, they
// use up to GOMAXPROCS, as is the default. A GPU is returned as it is.
func (d *Device) WithThreads(n int) *Device {
	if d.engine().Check() != nil {
		return d
	}
	return (*Device)(d.engine().WithThreads(n))
}

// DeviceInfo describes a device.
type DeviceInfo struct {
	// Name is what [Open] takes.
	Name string
	// Arch is the instruction set of the kernels: avx512, avx2, neon or interp, or a GPU's, such as sm_90.
	Arch string
	// Threads is the most that a call on the CPU uses.
	Threads int

	// These describe a GPU.
	Model           string
	Memory          int // bytes
	Multiprocessors int
	DriverVersion   int // the CUDA version that the driver supports: 12040 is 12.4

	// Err is the reason why the device cannot be used, or nil.
	Err error
}

// Info describes the device. The automatic device describes its CPU.
func (d *Device) Info() DeviceInfo {
	if err := d.engine().Check(); err != nil {
		return DeviceInfo{Err: err}
	}
	return deviceInfo(d.engine().Info())
}

// Devices lists the CPU and then every NVIDIA GPU, usable or not. If there is no driver, or it finds no
// GPU, an entry named cuda says so in its Err.
func Devices() []DeviceInfo {
	var list []DeviceInfo
	for _, info := range engine.Devices() {
		list = append(list, deviceInfo(info))
	}
	return list
}

func deviceInfo(i engine.Info) DeviceInfo {
	return DeviceInfo{
		Name: i.Name, Arch: i.Backend, Threads: i.Threads, Err: i.Err,
		Model: i.GPU.Name, Memory: i.GPU.Memory, Multiprocessors: i.GPU.Multiprocessors, DriverVersion: i.GPU.DriverVersion,
	}
}
