package manymat

import (
	"context"
	"fmt"
	"math"

	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/tune"
)

// Tuning is what [Tune] found for one order.
type Tuning struct {
	Order int
	// Plan names the way in which the fastest kernel lays a matrix over threads and registers.
	Plan string
	// Nanoseconds is the time for a matrix with that plan, and Untuned the time with the built-in one.
	Nanoseconds, Untuned float64
}

// Tune times every plan for a dense operation at the given orders, from 1 to 128, on the CPU or a GPU. It checks
// each plan's results, and saves the fastest in the user's cache directory. From then on, this process and later
// ones use it on that model of device. The operation is named as in the command, such as "inv".
//
// An order takes a second or a few. Other work on the device spoils the timings, but no results.
func Tune[T Scalar](ctx context.Context, d *Device, operation string, orders ...int) (found []Tuning, err error) {
	return TuneForLength[T](ctx, d, operation, math.MaxInt, orders...)
}

// TuneForLength is [Tune] for batches of about the given number of matrices. On a GPU, those of up to 1, 3, 8 and 24
// matrices for each multiprocessor have plans of their own. Longer ones, and all on a CPU, have those of [Tune].
func TuneForLength[T Scalar](ctx context.Context, d *Device, operation string, length int, orders ...int) (found []Tuning, err error) {
	o := op.Lookup(operation)
	if o == nil {
		return nil, fmt.Errorf("tune: %w: no operation is named %q", ErrOption, operation)
	}
	cells := make([]op.Cell, len(orders))
	for i, n := range orders {
		cells[i] = op.Cell{Op: o, DType: dtypeOf[T](), Order: n}
	}
	err = tune.Run(ctx, d.engine(), cells, length, func(r tune.Result) {
		found = append(found, Tuning{r.Order, r.Winner.Plan.String(), r.Winner.Nanoseconds, r.Timings[0].Nanoseconds})
	})
	return found, err
}

// Explanation says how a call runs. Its String method gives the reasons too.
type Explanation struct {
	Device *Device
	// Plan is empty if the call runs as several kernels, as large and banded matrices do.
	Plan string
	// Tuned says that the plan comes from [Tune].
	Tuned bool
	// Registers counts those of a GPU's thread, and Occupancy estimates the share of its threads that are in
	// use. Both are 0 on a CPU.
	Registers int
	Occupancy float64
	// Note, unless nil, says why a tuned plan was ignored: it is damaged, or another version made it.
	Note error

	text string
}

// String describes the call in a few lines, whose wording may change.
func (e Explanation) String() string { return e.text }

// Explain makes the call store in *e how it runs. That allocates, and takes some microseconds.
func Explain(e *Explanation) Option { return Option{kind: explainOption, explanation: e} }

// WithPlan runs the call with the plan of the given name, in place of the built-in or tuned one. The call must
// have its device from [On] or from its batches. An unknown name is an error that lists the plans for this call;
// they differ between releases. Like [Explain], it allocates.
func WithPlan(name string) Option { return Option{kind: planOption, plan: name} }

// steer applies Explain and WithPlan, once the call is otherwise complete.
func steer(ctx context.Context, call *engine.Call, options []Option) error {
	var explanation *Explanation
	var plan string
	for i := range options {
		switch o := &options[i]; o.kind {
		case explainOption:
			explanation = o.explanation
		case planOption:
			plan = o.plan
		}
	}
	if explanation == nil && plan == "" {
		return nil
	}
	e, err := engine.Explain(ctx, call, plan)
	if err != nil || explanation == nil {
		return err
	}
	*explanation = Explanation{
		Device: (*Device)(e.Device), Tuned: e.Source == engine.TunedPlan, Registers: e.Registers, Occupancy: e.InUse(),
		Note: e.Note, text: e.String(),
	}
	if e.Source != engine.NoPlan {
		explanation.Plan = e.Plan.String()
	}
	return nil
}
