// Heat solves u_t = u_xx + u_yy on the unit square, with u = 0 on its edges, by the alternating-direction method of
// Peaceman and Rachford. The grid goes to the device once, and comes back at the end.
//
//	go run ./examples/heat -n 2048 -steps 200 -device cuda
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"math"
	"slices"
	"time"

	"github.com/manymat/manymat"
)

const endTime = 0.02

func main() {
	n := flag.Int("n", 512, "the interior points along each side")
	steps := flag.Int("steps", 100, "the number of time steps")
	name := flag.String("device", "", "cpu, cuda or cuda:N (default a GPU if there is one)")
	flag.Parse()
	if *n < 1 || *steps < 1 {
		log.Fatal("n and steps must be positive")
	}
	device, err := open(*name)
	if err != nil {
		log.Fatal(err)
	}
	start := time.Now()
	u, err := diffuse(context.Background(), device, exact(*n, 0), *n, *steps)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d steps on a %d×%[2]d grid on %v took %v, compilation included\n", *steps, *n, device, time.Since(start).Round(time.Millisecond))
	fmt.Printf("the largest error at t = %g is %.2g\n", endTime, distance(u, exact(*n, endTime)))
}

func open(name string) (*manymat.Device, error) {
	if name != "" {
		return manymat.Open(name)
	}
	if gpu, err := manymat.Open("cuda"); err == nil {
		return gpu, nil
	}
	return manymat.Open("cpu")
}

type batch = manymat.Batch[float64]

// diffuse advances a grid to endTime. With T the second difference times half a time step, each step multiplies
// by (I + T)·(I − T)⁻¹ along both axes. That is 2·(I − T)⁻¹ − I: one solve and one subtraction.
func diffuse(ctx context.Context, device *manymat.Device, grid []float64, n, steps int) (_ []float64, err error) {
	var owned []*batch
	defer func() {
		for _, b := range owned {
			err = errors.Join(err, b.Close())
		}
	}()
	// upload and numbers do nothing after an error.
	upload := func(data []float64, rows, cols int) (b *batch) {
		if err == nil {
			b, err = manymat.FromSlice(data, 1, rows, cols)
		}
		if err == nil {
			b, err = b.To(device)
			owned = append(owned, b)
		}
		return b
	}
	numbers := func(b *batch) (view *batch) {
		if err == nil {
			view, err = b.Reshape(n*n, 1, 1)
		}
		return view
	}
	r := endTime / float64(steps) / 2 * float64((n+1)*(n+1))
	diagonal, beside := upload(slices.Repeat([]float64{1 + 2*r}, n), n, 1), upload(slices.Repeat([]float64{-r}, n), n, 1)
	u, w, two := upload(grid, n, n), upload(grid, n, n), upload([]float64{2}, 1, 1)
	uNumbers, wNumbers := numbers(u), numbers(w)
	if err != nil {
		return nil, err
	}
	stream, err := device.NewStream()
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, stream.Close()) }()

	// The grid's columns are the right-hand sides of one matrix, and so are those of its transposed view.
	on, axes := manymat.On(stream), [2][2]*batch{{u, w}, {u.Transpose(), w.Transpose()}}
	for half := range 2 * steps {
		from, to := axes[half%2][0], axes[half%2][1]
		if _, err := manymat.Tridiag(ctx, beside, diagonal, beside, from, manymat.Into(to), on); err != nil {
			return nil, err
		}
		if _, err := manymat.MatMul(ctx, two, wNumbers, manymat.Plus(-1, uNumbers), manymat.Into(uNumbers), on); err != nil {
			return nil, err
		}
	}
	if err := stream.Wait(ctx); err != nil {
		return nil, err
	}
	result, err := u.To(nil)
	if err != nil {
		return nil, err
	}
	return result.Data(), nil
}

// exact returns a solution at time t: two waves, each of which decays at its own rate.
func exact(n int, t float64) []float64 {
	u := make([]float64, n*n)
	for k := range u {
		x, y := math.Pi*float64(k%n+1)/float64(n+1), math.Pi*float64(k/n+1)/float64(n+1)
		wave := func(p, q float64) float64 {
			return math.Exp(-(p*p+q*q)*math.Pi*math.Pi*t) * math.Sin(p*x) * math.Sin(q*y)
		}
		u[k] = wave(1, 1) + wave(3, 1)/2
	}
	return u
}

func distance(a, b []float64) (largest float64) {
	for i := range a {
		largest = max(largest, math.Abs(a[i]-b[i]))
	}
	return largest
}
