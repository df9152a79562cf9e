package main

import (
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/manymat/manymat"
)

// expected returns the mean and the variance of a path's log-likelihood, or a bound of the variance. The process is
// Markov: each point is ρ times the one before it, plus noise.
func expected(scale float64) (mean, variance float64) {
	rho, truth := math.Exp(-1/scale), math.Exp(-1/trueScale)
	quadratic := 1 + (points-1)*(1-2*rho*truth+rho*rho)/(1-rho*rho)
	return -(quadratic + (points-1)*math.Log(1-rho*rho) + points*math.Log(2*math.Pi)) / 2, quadratic * quadratic / 2
}

func TestLikelihoodsAgreeWithTheory(t *testing.T) {
	for name, paths := range map[string]int{"cpu": 5000, "cuda": 1e7} {
		t.Run(name, func(t *testing.T) {
			device, err := manymat.Open(name)
			if errors.Is(err, manymat.ErrNoGPU) {
				t.Skip(err)
			}
			means, err := likelihoods(t.Context(), device, paths)
			if err != nil {
				t.Fatal(err)
			}
			for i, got := range means {
				if want, variance := expected(scaleOf(i)); !(math.Abs(got-want) < 3*math.Sqrt(variance/float64(paths))) {
					t.Errorf("scale %g has %v, not %v", scaleOf(i), got, want)
				}
			}
			if best := scaleOf(slices.Index(means, slices.Max(means))); best != trueScale {
				t.Errorf("the most likely scale is %g", best)
			}
		})
	}
}
