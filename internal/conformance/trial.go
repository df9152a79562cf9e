package conformance

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/manymat/manymat/internal/device/cpu"
	"github.com/manymat/manymat/internal/device/simulator"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/op"
)

// The interpreter defines what a plan computes, so other back ends are held to its bits.
var (
	interpretedCPU = sync.OnceValue(func() *engine.Device { return engine.NewCPU(cpu.Interp, 1) })
	interpretedGPU = sync.OnceValue(func() *engine.Device { return engine.NewGPU(simulator.New(simulator.Config{})) })
)

func isInterpreted(d *engine.Device) bool {
	return d.Info().Backend == cpu.Interp.String() || d.Info().GPU.Name == interpretedGPU().Info().GPU.Name
}

// largeCount is past the 16 bits that index a GPU's grid in two of its dimensions, and ends in a tail.
const largeCount = 1<<16 + 67

// longLength is that of a batch which fills any device.
const longLength = 1 << 20

// maxFaults is the number of faults listed for a case.
const maxFaults = 8

// trial is a case being run on a device.
type trial struct {
	ctx context.Context
	// first is the call whose answers are judged. Every later one is compared with it.
	first   call
	kernel  engine.KernelInfo // of the first call
	samples []*sample
	answers map[*sample]answer
	result  Result
	faults  []error
}

func (c testCase) run(ctx context.Context, d *engine.Device) Result {
	t := &trial{ctx: ctx, first: call{problem: c.problem, storage: c.storage, device: d, whole: longLength}, answers: map[*sample]answer{}}
	t.result = Result{Op: c.op, DType: c.dtype, N: c.order(), Name: c.String()}
	if ctx.Err() != nil {
		return t.result
	}
	t.samples = t.first.affordable(c.thin(familyOf(c.op).samples(c.problem)))
	otherLength := c.otherShare.Length(max(d.Info().GPU.Multiprocessors, 1))
	if c.order() > op.MaxOrder { // Such batches are seldom long.
		t.first.whole, otherLength = len(t.samples), longLength
	}
	if answers, kernel := t.judge("", t.first); answers != nil {
		t.kernel = kernel
		for i, s := range t.samples {
			t.answers[s] = answers[i]
		}
		t.varyBatch(c)
		if c.otherShare.IsShort() {
			t.varyLength(otherLength, kernel, c.everyPlan)
		}
		t.varyStorage(c)
		t.interpret(c, kernel)
		if c.everyPlan && !t.isLarge() {
			t.varyPlan(t.first, kernel)
		}
		familyOf(c.op).vary(t)
	}
	if more := len(t.faults) - maxFaults; more > 0 {
		t.faults = append(t.faults[:maxFaults], fmt.Errorf("and %d more", more))
	}
	t.result.Err = errors.Join(t.faults...)
	return t.result
}

func (t *trial) failf(format string, args ...any) {
	t.faults = append(t.faults, fmt.Errorf(format, args...))
}

// judge makes a call and judges each answer on its own. It returns no answers if the call fails.
func (t *trial) judge(prefix string, c call) ([]answer, engine.KernelInfo) {
	answers, kernel, err := c.run(t.ctx, t.samples)
	if err != nil {
		t.failf("%s%w", prefix, err)
		return nil, kernel
	}
	c.blocked = !isKernel(kernel)
	for i, s := range t.samples {
		residual, err := c.judge(s, answers[i])
		if err != nil {
			t.failf("%smatrix %d (%s): %w", prefix, i, s.name, err)
		}
		t.result.Residual = max(t.result.Residual, residual)
	}
	t.result.Matrices += len(answers)
	return answers, kernel
}

// repeat makes another call, whose answers must have the bits that the same samples had before.
func (t *trial) repeat(how string, c call, samples []*sample) {
	t.compare(how, c, samples, t.firstAnswer)
}

func (t *trial) firstAnswer(s *sample) answer { return t.answers[s] }

// compare makes a call whose answers must have the bits that want gives.
func (t *trial) compare(how string, c call, samples []*sample, want func(*sample) answer) {
	samples = c.affordable(samples)
	answers, _, err := c.run(t.ctx, samples)
	if err != nil {
		t.failf("%s: %w", how, err)
		return
	}
	t.result.Matrices += len(answers)
	t.match(how, c, samples, answers, want)
}

// match requires the answers of a call to have the bits that want gives.
func (t *trial) match(how string, c call, samples []*sample, answers []answer, want func(*sample) answer) {
	for i, s := range samples {
		if err := c.compare(answers[i], want(s)); err != nil {
			t.failf("%s, matrix %d (%s) changes: %w", how, i, s.name, err)
			return
		}
	}
}

// cycle returns count samples, going round from the given one.
func (t *trial) cycle(from, count int) []*sample {
	samples := make([]*sample, count)
	for i := range samples {
		samples[i] = t.samples[(from+i)%len(t.samples)]
	}
	return samples
}

// varyBatch gives each matrix other neighbours and other places, in parts of a batch of the same length.
func (t *trial) varyBatch(c testCase) {
	// Kernels have a fast path for when no matrix nearby needs care, so the plain ones also run alone.
	plain := slices.DeleteFunc(slices.Clone(t.samples), func(s *sample) bool { return s.want != done || s.extreme })
	t.repeat("without the bad and the badly scaled", t.first, plain)
	t.repeat("in an empty batch", t.first, nil)
	// A lone matrix has no batch stride, so in most layouts it takes another kernel.
	if c.layout.name == rowMajor.name || c.otherStorage {
		t.repeat("in a batch of one", t.first, t.cycle(c.n, 1))
	}
	if c.m*c.n <= 81 && t.first.affords(259) {
		t.repeat("in a batch of 259", t.first, t.cycle(1, 259))
	}
	if c.largeBatch && t.first.affords(largeCount) {
		t.repeat(fmt.Sprintf("in a batch of %d", largeCount), t.first, t.cycle(2, largeCount))
	}
}

// varyLength runs the samples as a part of a batch of another length. They keep their bits if the call is reproducible,
// or has the same plan.
func (t *trial) varyLength(length int, usual engine.KernelInfo, everyPlan bool) {
	other, how := t.first, fmt.Sprintf("with the plan for a batch of %d", length)
	other.whole = length
	answers, kernel := t.judge(how+", ", other)
	if answers != nil && other.keepsBits(kernel, usual) {
		t.match(how, other, t.samples, answers, t.firstAnswer)
	}
	if everyPlan && kernel.Spec.Share.IsShort() {
		t.varyPlan(other, kernel)
	}
}

func (t *trial) varyStorage(c testCase) {
	aliases := c.aliases()
	for _, a := range aliases {
		inPlace := t.first
		inPlace.inPlace = &a
		t.repeat(fmt.Sprintf("with %s in place of %s", c.output(a.output).Name, c.op.Inputs[a.input].Name), inPlace, t.samples)
	}
	if c.otherStorage {
		other := t.first
		other.withStatus = false
		if other.layout = rowMajor; c.layout.name == rowMajor.name {
			other.layout = layouts[len(layouts)-1]
		}
		t.repeat("stored as "+other.layout.name, other, t.samples)
		if other = t.first; other.device.IsGPU() {
			if other.onHost = true; c.n%2 == 0 && len(aliases) > 0 {
				other.inPlace = &aliases[0]
			}
			t.repeat("from host memory", other, t.samples)
		}
	}
	if c.broadcast {
		t.broadcast(c)
	}
}

// broadcast shares the last input, or all the others, and compares with copies of them.
func (t *trial) broadcast(c testCase) {
	shared := t.first
	if shared.shared = 1; len(c.op.Inputs) > 1 {
		if shared.shared = 1 << (len(c.op.Inputs) - 1); c.n%3 != 0 {
			shared.shared--
		}
	}
	copies := make([]*sample, len(t.samples))
	for k, s := range t.samples {
		copies[k] = &sample{name: s.name, inputs: slices.Clone(s.inputs)}
		for i := range s.inputs {
			if shared.shared>>i&1 != 0 {
				copies[k].inputs[i] = t.samples[0].inputs[i]
			}
		}
	}
	answers, _, err := t.first.run(t.ctx, copies)
	if err != nil {
		t.failf("with copies of an input: %w", err)
		return
	}
	for k, s := range copies {
		t.answers[s] = answers[k]
	}
	t.repeat("with an input broadcast", shared, copies)
}

// interpret runs the same plan in the interpreter and, for a reproducible call, the CPU's plan too.
func (t *trial) interpret(c testCase, kernel engine.KernelInfo) {
	if t.isLarge() {
		t.interpretLarge()
		return
	}
	device, reference, samples := t.first.device, t.first, t.samples
	if c.order() > 32 && !slices.Contains(familyOf(c.op).orders(), c.order()) {
		// The interpreter would take most of the time of a full run.
		samples = samples[:min(8, len(samples))]
	}
	if reference.device, reference.plan = interpretedCPU(), &kernel.Plan; device.IsGPU() {
		reference.device = interpretedGPU()
	}
	if !isInterpreted(device) {
		t.repeat("in the interpreter", reference, samples)
	}
	reference = t.onCPU(interpretedCPU())
	if c.reproducible() && (device.IsGPU() || kernel.Spec.Plan(reference.device.Target()) != kernel.Plan) {
		t.repeat("with the CPU interpreter's own plan", reference, samples)
	}
}

// varyPlan runs the other candidate plans. Only a reproducible call promises the same bits from them.
func (t *trial) varyPlan(other call, kernel engine.KernelInfo) {
	for _, plan := range kernel.Spec.Candidates(other.device.Target()) {
		other.plan = &plan
		switch how := fmt.Sprint("with the plan ", plan); {
		case plan == kernel.Plan:
		case other.reproducible():
			t.repeat(how, other, t.samples)
		default:
			t.judge(how+", ", other)
		}
	}
}
