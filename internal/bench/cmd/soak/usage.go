package main

import (
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"sync/atomic"
	"time"

	"github.com/manymat/manymat/internal/device/cuda"
	"github.com/manymat/manymat/internal/ir"
)

// metered is a driver that counts what it has handed out.
type metered struct {
	cuda.Driver
	sizes          sync.Map // by address
	bytes, kernels atomic.Int64
}

func (m *metered) Alloc(bytes int) (uint64, error) {
	addr, err := m.Driver.Alloc(bytes)
	if err == nil {
		m.sizes.Store(addr, bytes)
		m.bytes.Add(int64(bytes))
	}
	return addr, err
}

func (m *metered) Free(addr uint64) error {
	if bytes, ok := m.sizes.LoadAndDelete(addr); ok {
		m.bytes.Add(-int64(bytes.(int)))
	}
	return m.Driver.Free(addr)
}

func (m *metered) Compile(p *ir.Program) (*cuda.Kernel, error) {
	k, err := m.Driver.Compile(p)
	if err == nil {
		m.kernels.Add(1)
	}
	return k, err
}

func (m *metered) Unload(k *cuda.Kernel) error {
	m.kernels.Add(-1)
	return m.Driver.Unload(k)
}

// usage is what the process holds while no call runs.
type usage [len(resources)]float64

var resources = [...]string{"MiB resident", "goroutines", "MiB on the GPU", "kernels on the GPU"}

func (u usage) kernels() float64 { return u[len(u)-1] }

func measure(driver *metered) usage {
	const cleanups, mebibyte = 3, 1 << 20
	for range cleanups { // Pools and cleanups each take a cycle.
		runtime.GC()
		time.Sleep(10 * time.Millisecond)
	}
	debug.FreeOSMemory()
	var size, resident int // pages, where there is such a file
	if text, err := os.ReadFile("/proc/self/statm"); err == nil {
		_, _ = fmt.Sscan(string(text), &size, &resident)
	}
	return usage{
		float64(resident*os.Getpagesize()) / mebibyte, float64(runtime.NumGoroutine()),
		float64(driver.bytes.Load()) / mebibyte, float64(driver.kernels.Load()),
	}
}

func (u usage) String() (text string) {
	for i, name := range resources {
		text += fmt.Sprintf(", %.0f %s", u[i], name)
	}
	return text[2:]
}

func (u usage) max(other usage) usage {
	for i := range u {
		u[i] = max(u[i], other[i])
	}
	return u
}

func (u usage) within(factor float64, earlier usage) error {
	for i, name := range resources {
		if u[i] > factor*earlier[i] {
			return fmt.Errorf("%.0f %s grew to %.0f", earlier[i], name, u[i])
		}
	}
	return nil
}

// collectorWaits describes the times that the collector has waited for goroutines to stop.
func collectorWaits(limit time.Duration) (longest time.Duration, long, all uint64) {
	sample := []metrics.Sample{{Name: "/sched/pauses/stopping/gc:seconds"}}
	metrics.Read(sample)
	waits := sample[0].Value.Float64Histogram()
	for i, count := range waits.Counts {
		if all += count; count > 0 {
			longest = time.Duration(waits.Buckets[i+1] * float64(time.Second))
		}
		if waits.Buckets[i] >= limit.Seconds() {
			long += count
		}
	}
	return longest, long, all
}
