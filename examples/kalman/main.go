// Command kalman tracks many objects in a plane, each with a Kalman filter of its own. A whole step of a filter
// is one kernel, which updates its state in place.
//
//	kalman [DEVICE]
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"os"

	"github.com/manymat/manymat"
	"github.com/manymat/manymat/kernel"
)

// A state is a position and a velocity. The position is measured.
const (
	states, measured = 4, 2

	jolt  = 0.05 // the deviation of the change of a velocity in a step
	noise = 0.5  // of a measurement
)

// model returns the matrices that take a state to the next, to its measurement, and a jolt to a change of state.
func model(k *kernel.Builder) (f, h, g kernel.Value) {
	one, zero := k.Identity(measured), k.Zeros(measured, measured)
	return kernel.VStack(kernel.HStack(one, one), kernel.HStack(zero, one)), kernel.HStack(one, zero), kernel.VStack(zero, one).Scale(jolt)
}

// filter advances the estimate x and its covariance p by the measurement z, unless that is missing.
func filter(k *kernel.Builder) {
	f, h, g := model(k)
	x := k.Var(f.MatMul(k.Input("x", states, 1)))
	p := k.Var(f.MatMul(k.Input("p", states, states)).MatMul(f.T()).Add(g.MatMul(g.T())))
	z := k.Input("z", measured, 1)
	k.If(z.Equal(z).Reduce(kernel.Min), func() { // no entry is NaN
		hp := h.MatMul(p.Get())
		gain := kernel.SPDSolve(hp.MatMul(h.T()).Add(k.Identity(measured).Scale(noise*noise)), hp).T()
		x.Set(x.Get().Add(gain.MatMul(z.Sub(h.MatMul(x.Get())))))
		p.Set(p.Get().Sub(gain.MatMul(hp)))
	})
	k.Store("next x", x.Get())
	k.Store("next p", p.Get())
}

// simulate advances the truth and measures it. One measurement in ten is lost.
func simulate(k *kernel.Builder) {
	f, h, g := model(k)
	step := k.IntParam("step")
	truth := f.MatMul(k.Input("truth", states, 1)).Add(g.MatMul(kernel.Normal(measured, 1, k.Int(1), step, k.Index())))
	z := h.MatMul(truth).Add(kernel.Normal(measured, 1, k.Int(2), step, k.Index()).Scale(noise))
	lost := kernel.Uniform(1, 1, k.Int(3), step, k.Index()).Less(k.Const(0.1))
	k.Store("next truth", truth)
	k.Store("z", kernel.Select(lost, k.Const(math.NaN()), z))
}

// judge sums the squared errors of the positions, and those of the states in the units that the filters claim.
func judge(k *kernel.Builder) {
	e := k.Input("x", states, 1).Sub(k.Input("truth", states, 1))
	position := e.Slice(0, measured, 0, 1)
	k.Reduce("errors", kernel.Sum, kernel.HStack(position.Dot(position), e.Dot(kernel.SPDSolve(k.Input("p", states, states), e))))
}

// track returns the root mean square error of a coordinate, and the mean of eᵀ·P⁻¹·e, which for a filter that is
// right is the number of states. All objects are known to start at rest at the origin.
func track(ctx context.Context, device *manymat.Device, objects, steps int) (rms, normalized float64, err error) {
	newKernel := func(describe func(*kernel.Builder)) *kernel.Kernel {
		k, failure := kernel.New[float64](describe)
		err = errors.Join(err, failure)
		return k
	}
	newBatch := func(d *manymat.Device, count, rows, cols int) *manymat.Batch[float64] {
		b, failure := manymat.New[float64](d, count, rows, cols)
		err = errors.Join(err, failure)
		return b
	}
	world, filters, judgement := newKernel(simulate), newKernel(filter), newKernel(judge)
	truth, z := newBatch(device, objects, states, 1), newBatch(device, objects, measured, 1)
	x, p, sums := newBatch(device, objects, states, 1), newBatch(device, objects, states, states), newBatch(nil, 1, 1, 2)
	on := manymat.On(device)
	for step := 0; step < steps && err == nil; step++ {
		err = errors.Join(
			world.Run(ctx, objects, kernel.Args{"step": step, "truth": truth, "next truth": truth, "z": z}, on),
			filters.Run(ctx, objects, kernel.Args{"x": x, "p": p, "z": z, "next x": x, "next p": p}, on))
	}
	if err == nil {
		err = judgement.Run(ctx, objects, kernel.Args{"x": x, "p": p, "truth": truth, "errors": sums}, on)
	}
	if err != nil {
		return 0, 0, err
	}
	return math.Sqrt(sums.At(0, 0, 0) / float64(measured*objects)), sums.At(0, 0, 1) / float64(objects), nil
}

func main() {
	device, err := manymat.Open(append(os.Args[1:], "auto")[0])
	if err != nil {
		log.Fatal(err)
	}
	rms, normalized, err := track(context.Background(), device, 100000, 100)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("a measurement is off by %g and an estimate by %.3f; the normalised error is %.2f, and should be %d\n", noise, rms, normalized, states)
}
