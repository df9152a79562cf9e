package main

import (
	"fmt"
	"testing"
)

func TestSteady(t *testing.T) {
	for name, c := range map[string]struct {
		after  func(round float64) usage
		rounds float64
		err    string
	}{
		"a CPU":                 {func(float64) usage { return usage{50} }, 10, "<nil>"},
		"a leak on a CPU":       {func(n float64) usage { return usage{10 * n} }, 10, "50 MiB resident grew to 100"},
		"a quick compiler":      {func(n float64) usage { return usage{300, 5, 250, min(200*n, 480)} }, 10, "<nil>"},
		"a slow compiler":       {func(n float64) usage { return usage{300, 5, min(20*n, 240), min(40*n, 480)} }, 18, "<nil>"},
		"a leak beside it":      {func(n float64) usage { return usage{100 * n, 5, 250, min(40*n, 480)} }, 18, "1300 MiB resident grew to 1800"},
		"a cache with no bound": {func(n float64) usage { return usage{300, 5, 250, 40 * n} }, 18, "520 kernels on the GPU grew to 720"},
	} {
		var n float64
		err := steady(func() (usage, error) {
			n++
			return c.after(n), nil
		})
		if n != c.rounds || fmt.Sprint(err) != c.err {
			t.Errorf("%s: got %v after %v rounds, want %s after %v", name, err, n, c.err, c.rounds)
		}
	}
}
