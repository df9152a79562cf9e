package engine

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/tile"
	"github.com/manymat/manymat/internal/tuned"
)

// PlanSource says why a kernel has its plan.
type PlanSource uint8

// The sources. Calls that take several kernels, or none, have NoPlan.
const (
	NoPlan PlanSource = iota
	BuiltInPlan
	ShortBatchPlan // is built in too, but unlike that for a long batch
	TunedPlan
	GivenPlan
)

// Plans returns where the plans that were tuned for d are kept.
func (d *Device) Plans() tuned.Store { return d.host().plans }

// ShareOf returns the class of a batch of the given length on d.
func (d *Device) ShareOf(length int) op.Share {
	if !d.IsGPU() {
		return 0
	}
	return op.ShareOf(length, d.gpu.Multiprocessors)
}

// SavePlan makes a plan the usual one for a cell, in this process and in later ones.
func (d *Device) SavePlan(c op.Cell, plan tile.Plan) error {
	defer d.kernels.forget(func(key kernelKey) bool {
		if key.spec.Op != c.Op || key.forced {
			return false
		}
		cell, _ := key.spec.Cell()
		return cell.DType == c.DType && cell.Order == c.Order // A short batch may follow the plan of a long one.
	})
	return d.plans.Save(c, plan)
}

// choosePlan returns the plan for a kernel that was given none. Its note is of a tuned plan that it had to ignore.
func (d *Device) choosePlan(spec op.Spec) (plan tile.Plan, source PlanSource, note error) {
	var winner *tile.Plan
	if cell, ok := spec.Cell(); ok {
		winner, note = d.plans.Load(cell)
	}
	if winner != nil {
		return spec.TunedPlan(d.Target(), *winner), TunedPlan, nil
	}
	switch plan, long := spec.Plan(d.Target()), spec.ForLongBatch(); {
	case !spec.Share.IsShort():
		return plan, BuiltInPlan, note
	case plan != long.Plan(d.Target()):
		return plan, ShortBatchPlan, note
	default:
		plan, source, longNote := d.choosePlan(long)
		return plan, source, cmp.Or(note, longNote)
	}
}

// Explanation says how a call runs, and why.
type Explanation struct {
	KernelInfo
	// Placement is the reason for the device.
	Placement string
	// Length is that of the whole batch.
	Length int
}

// Explain checks the call, compiles its kernel, and binds the call to the device that it describes.
// Unless it is empty, plan is the name of a plan to use, which must be among that kernel's choices.
func Explain(ctx context.Context, c *Call, plan string) (e Explanation, err error) {
	j := newJob()
	defer j.recycle()
	err = j.start(ctx, c)
	if err == nil && plan != "" {
		j.plan, err = j.findPlan(c, plan)
	}
	if err == nil {
		e.KernelInfo, err = j.prepare(ctx)
	}
	if err != nil && j.fallback != nil && ctx.Err() == nil { // as Run would
		j.fallBack()
		e.Placement = fmt.Sprintf("the GPU failed (%v)", err)
		e.KernelInfo, err = j.prepare(ctx)
	}
	if err != nil {
		return Explanation{}, describe(c, err)
	}
	if e.Length = j.whole; e.Placement == "" {
		e.Placement = j.placement(c)
	}
	if c.Plan = j.plan; j.fallback == nil || j.device == j.fallback {
		c.Device = j.device
	}
	return e, nil
}

func (j *job) findPlan(c *Call, name string) (*tile.Plan, error) {
	if j.isAutomatic(c) {
		return nil, errorf(ErrOption, "a plan suits one kind of device, so the call must name its device")
	}
	j.plan = new(tile.Plan) // Any plan asks for a kernel.
	if j.large = j.isBlockedOn(j.device); !j.hasOneKernel() {
		return nil, errorf(ErrOption, "no plan can be chosen for this call, since it does not run as one kernel")
	}
	choices := j.spec().AllChoices(j.device.Target())
	names := make([]string, len(choices))
	for i, choice := range choices {
		names[i] = choice.String()
	}
	if i := slices.Index(names, name); i >= 0 {
		return &choices[i], nil
	}
	return nil, errorf(ErrOption, "%q is not a plan for this call on %v: choose from %s", name, j.device, strings.Join(names, ", "))
}

// isAutomatic reports whether the job's device was chosen by estimates.
func (j *job) isAutomatic(c *Call) bool {
	return c.Stream == nil && c.Device.IsAuto() &&
		!slices.ContainsFunc(j.arrays[:], func(a *Array) bool { return a != nil && a.GPU() != nil })
}

func (j *job) placement(c *Call) string {
	switch {
	case j.isHosted() && j.device.IsGPU():
		return "it was chosen, but for this size and batch the operation computes on the CPU"
	case j.isHosted() && j.isAutomatic(c) && j.isHostedOnGPU():
		return "for this size and batch the operation computes only there"
	case j.isAutomatic(c) && j.orders != nil:
		return "the orders are mixed"
	case j.isAutomatic(c):
		return j.verdict.String()
	case c.Stream != nil:
		return "the stream belongs to it"
	case c.Device.IsAuto():
		return "the data is there"
	}
	return "the call names it"
}

// verdict has the seconds that automatic placement expects on each device, or 0 where it made no estimate.
type verdict struct{ cpu, gpu float64 }

func (v verdict) String() string {
	switch {
	case v.cpu == 0:
		return "the job is too light to gain from a GPU"
	case v.gpu == 0:
		return "no GPU is usable"
	}
	return fmt.Sprintf("it should finish first: about %.2g s on the CPU, and %.2g s on a GPU with start-up and transfer", v.cpu, v.gpu)
}

// reason says why the kernel has its plan.
func (k KernelInfo) reason() string {
	switch k.Source {
	case BuiltInPlan:
		return "it is the built-in choice"
	case ShortBatchPlan:
		return fmt.Sprintf("it is the built-in choice for up to %d matrices, which are too few to fill the GPU with %v",
			k.Spec.Share.Length(k.Device.gpu.Multiprocessors), k.Spec.ForLongBatch().Plan(k.Device.Target()))
	case TunedPlan:
		return "it was tuned on this model of device"
	case GivenPlan:
		return "the call names it"
	}
	return "the call runs as several kernels, or as none"
}

// InUse estimates the share of a GPU's threads that the call takes. It is 0 on a CPU.
func (e Explanation) InUse() float64 {
	if e.Length < e.Wave {
		return e.Occupancy * float64(e.Length) / float64(e.Wave)
	}
	return e.Occupancy
}

// String gives a line for each fact.
func (e Explanation) String() string {
	text := fmt.Sprintf("device: %v (%s), since %s\n", e.Device, e.Device.plans.Model, e.Placement)
	if e.Source == NoPlan {
		return text + "plan: none, since " + e.reason()
	}
	text += fmt.Sprintf("plan: %v, since %s\n", e.Plan, e.reason())
	if e.Device.IsGPU() {
		all := e.Device.gpu.Multiprocessors
		text += fmt.Sprintf("registers: %d a thread, and %d bytes of local memory\n", e.Registers, e.SpillBytes)
		text += fmt.Sprintf("occupancy: %.3g%%, which is %d matrices at a time on %d of %d multiprocessors", math.Round(1000*e.InUse())/10,
			min(e.Wave, e.Length), min(ceilDiv(e.Length, e.BlockItems), all), all)
	} else {
		threads := "one thread"
		if most := e.Device.maxThreads(); most > 1 {
			threads = fmt.Sprintf("each of up to %d threads", most)
		}
		text += fmt.Sprintf("registers: %d vectors\noccupancy: %d matrices at a time on %s", e.Device.backend.Registers(), e.Wave, threads)
	}
	if e.Note != nil {
		text += "\nnote: " + e.Note.Error()
	}
	return text
}
