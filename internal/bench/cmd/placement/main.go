// Placement prints a table for docs/banded.md: the time of Tridiag on host data with automatic placement, beside
// that of a plain serial loop. It fails if a shape takes longer than 1.2 times the loop and 2 µs.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"time"

	"github.com/manymat/manymat"
)

func main() {
	most := flag.Int("unknowns", 512_000_000, "skip the shapes with more unknowns than this; each takes 40 bytes")
	flag.Parse()
	shapes := [][2]int{
		{1, 4}, {1, 64}, {1, 512}, {1, 10_000}, {1, 100_000}, {1, 10_000_000}, {3, 512}, {5, 100_000}, {10, 4}, {10, 512},
		{1000, 4}, {1000, 64}, {1000, 512}, {1_000_000, 4}, {1_000_000, 64}, {1_000_000, 512},
	}
	fmt.Println("| systems | order | loop, µs | manymat, µs | ratio |\n|--:|--:|--:|--:|--:|")
	slow := 0
	for _, shape := range shapes {
		count, n := shape[0], shape[1]
		if count*n > *most {
			continue
		}
		loop, ours, err := race(count, n)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("| %d | %d | %.2f | %.2f | %.2f |\n", count, n, loop, ours, ours/loop)
		if ours > 1.2*loop+2 {
			slow++
		}
	}
	if slow > 0 {
		log.Fatalf("%d shapes are too slow", slow)
	}
}

// race returns the best of several alternating rounds, in microseconds. The matrices are diagonally dominant, so
// the loop's branch is always predicted.
func race(count, n int) (loop, ours float64, err error) {
	var data [5][]float64 // dl, d, du, b, x
	var batches [5]*manymat.Batch[float64]
	for i, mean := range [...]float64{0, 4, 0, 0, 0} {
		data[i] = filled(count*n, mean)
		if batches[i], err = manymat.FromSlice(data[i], count, n, 1); err != nil {
			return 0, 0, err
		}
	}
	factors, into := make([][3]float64, n), manymat.Into(batches[4])
	serial := func() {
		for at := 0; at < count*n; at += n {
			solve(data[0][at:at+n], data[1][at:at+n], data[2][at:at+n], data[3][at:at+n], data[4][at:at+n], factors)
		}
	}
	library := func() {
		_, failure := manymat.Tridiag(context.Background(), batches[0], batches[1], batches[2], batches[3], into)
		err = errors.Join(err, failure)
	}
	calls := max(1, 100_000/(count*n+100))
	timed := func(f func()) float64 {
		start := time.Now()
		for range calls {
			f()
		}
		return 1e6 * time.Since(start).Seconds() / float64(calls)
	}
	library()
	loop, ours = math.Inf(1), math.Inf(1)
	for round, start := 0, time.Now(); round == 0 || round < 50 && time.Since(start) < time.Second/2; round++ {
		loop, ours = min(loop, timed(serial)), min(ours, timed(library))
	}
	return loop, ours, err
}

// filled returns numbers within 1 of the mean. Long slices repeat them.
func filled(length int, mean float64) []float64 {
	s := make([]float64, length)
	done := min(length, 1<<16+1)
	for i := range done {
		s[i] = mean + 2*rand.Float64() - 1
	}
	for done < length {
		done += copy(s[done:], s[:done])
	}
	return s
}

// solve is Gaussian elimination with partial pivoting. It keeps its inputs, and checks nothing.
func solve(dl, d, du, b, x []float64, factors [][3]float64) {
	n := len(d)
	pivot, next, side := d[0], du[0], b[0]
	for i := 1; i < n; i++ {
		if math.Abs(pivot) >= math.Abs(dl[i]) {
			l := dl[i] / pivot
			factors[i-1], x[i-1] = [3]float64{pivot, next, 0}, side
			pivot, next, side = d[i]-l*next, du[i], b[i]-l*side
		} else {
			l := pivot / dl[i]
			factors[i-1], x[i-1] = [3]float64{dl[i], d[i], du[i]}, b[i]
			pivot, next, side = next-l*d[i], -l*du[i], side-l*b[i]
		}
	}
	near, far := side/pivot, 0.0
	x[n-1] = near
	for i := n - 2; i >= 0; i-- {
		u := &factors[i]
		near, far = (x[i]-u[2]*far-u[1]*near)/u[0], near
		x[i] = near
	}
}
