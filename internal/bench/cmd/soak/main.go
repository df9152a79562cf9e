// Command soak has many goroutines run random calls on one device, and cancel some. It fails on a wrong result,
// on memory that grows, and on a kernel that could keep the garbage collector waiting long. Build it with -race to look
// for races too.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"time"

	"github.com/manymat/manymat/internal/device/cpu"
	"github.com/manymat/manymat/internal/device/cuda"
	"github.com/manymat/manymat/internal/engine"
)

var (
	gpu        = flag.Int("gpu", -1, "the `number` of the GPU to run on, in place of the CPU")
	length     = flag.Duration("for", 10*time.Minute, "how long to run, or longer if a GPU's cache of kernels is still filling halfway")
	goroutines = flag.Int("goroutines", 64, "how many callers there are")
	order      = flag.Int("order", 160, "the largest order")
	seed       = flag.Uint64("seed", 1, "the seed of the calls")
)

const longestWait = 5 * time.Millisecond

func main() {
	log.SetFlags(0)
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	device, err := engine.Open("cpu")
	driver := new(metered)
	if *gpu >= 0 {
		if driver.Driver, err = cuda.Open(*gpu); err == nil {
			device = engine.NewGPU(driver)
		}
	}
	if err != nil {
		return err
	}
	s := soak{device: device, order: *order, seed: *seed}
	kernels := new(stopwatch)
	cpu.Watch = kernels.watch
	err = steady(func() (usage, error) {
		if err := s.round(context.Background(), *goroutines, *length/rounds); err != nil {
			return usage{}, err
		}
		u := measure(driver)
		fmt.Printf("%d calls checked, %d cancelled; %v\n", s.checked.Load(), s.cancelled.Load(), u)
		return u, nil
	})
	longest, long, all := collectorWaits(longestWait)
	fmt.Printf("the collector stopped the world %d times, and waited at most %v; %d waits were longer than %v\n", all, longest, long, longestWait)
	fmt.Printf("a sample of kernels ran for at most %v of a thread's time between chances to pause\n", kernels.longest)
	if kernels.longest > longestWait {
		err = errors.Join(err, fmt.Errorf("a kernel ran for more than %v with no chance to pause", longestWait))
	}
	return err
}
