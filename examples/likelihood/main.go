// Command likelihood finds the length scale of a Gaussian process, by the mean log-likelihood that each of many
// candidates gives to a million sample paths. The paths are made inside the kernel, and never stored.
//
//	likelihood [DEVICE]
package main

import (
	"context"
	"fmt"
	"log"
	"math"
	"os"
	"slices"

	"github.com/manymat/manymat"
	"github.com/manymat/manymat/kernel"
)

const (
	points     = 16 // in a path, at the times 0, 1, 2, ...
	trueScale  = 3.0
	candidates = 64
	spacing    = 0.125 // of their scales
)

func scaleOf(candidate int) float64 { return spacing * float64(candidate+1) }

// covariance returns the matrix with the elements exp(−|s−t|/scale).
func covariance(k *kernel.Builder, scale kernel.Value) kernel.Value {
	t := k.Range(points)
	return kernel.Exp(kernel.Abs(t.Sub(t.T())).Div(scale).Neg())
}

// describe is the work for one candidate.
func describe(k *kernel.Builder) {
	seed, paths := k.IntParam("seed"), k.IntParam("paths")
	scale := k.Index().Add(k.Int(1)).Real().Scale(spacing)
	truth := kernel.Chol(covariance(k, k.Const(trueScale)))

	// Path j depends on j alone, so all candidates see the same ones.
	path := func(j kernel.Int) kernel.Value { return truth.MatMul(kernel.Normal(points, 1, seed, j)) }
	k.SPDSolveEach(covariance(k, scale), paths, path, func(s kernel.Solution) {
		logLikelihood := s.B.Dot(s.X).Add(s.LogAbsDet).Add(k.Const(points * math.Log(2*math.Pi))).Scale(-0.5)
		s.ReducePerItem("mean", kernel.Sum, logLikelihood.Div(paths.Real()))
	})
}

// likelihoods returns each candidate's mean log-likelihood.
func likelihoods(ctx context.Context, device *manymat.Device, paths int) ([]float64, error) {
	k, err := kernel.New[float64](describe)
	if err != nil {
		return nil, err
	}
	mean, err := manymat.New[float64](nil, candidates, 1, 1)
	if err != nil {
		return nil, err
	}
	return mean.Data(), k.Run(ctx, candidates, kernel.Args{"seed": 1, "paths": paths, "mean": mean}, manymat.On(device))
}

func main() {
	device, err := manymat.Open(append(os.Args[1:], "auto")[0])
	if err != nil {
		log.Fatal(err)
	}
	means, err := likelihoods(context.Background(), device, 1e6)
	if err != nil {
		log.Fatal(err)
	}
	best := slices.Index(means, slices.Max(means))
	fmt.Printf("the most likely scale is %g, with a mean log-likelihood of %.3f; the true one is %g\n", scaleOf(best), means[best], trueScale)
}
