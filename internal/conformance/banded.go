package conformance

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/device/cpu"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/reorder"
	"github.com/manymat/manymat/internal/status"
	"github.com/manymat/manymat/internal/verify"
)

// bandCase is a case of an operation in op.Banded. A sparse one is a band whose unknowns are shuffled.
type bandCase struct {
	op    *op.Operation
	dtype array.DType
	op.Band
	n, sides int
	// alone gives each system a call of its own, so that it is shared among lanes.
	alone bool
	// These are dealt.
	short, interleaved, inPlace, onHost, reproducible bool
}

// bandShapes lists what the suite tries, by rising cost, without element types or storage.
func bandShapes(o *op.Operation) (shapes []bandCase) {
	add := func(lower, upper, n, sides int, alone, periodic bool) {
		shapes = append(shapes, bandCase{op: o, Band: op.Band{Lower: lower, Upper: upper, Periodic: periodic}, n: n, sides: sides, alone: alone})
	}
	switch o {
	case op.Tridiag:
		for _, s := range []struct{ n, sides int }{{1, 1}, {2, 3}, {3, 1}, {33, 6}, {64, 1}, {7, 70}, {515, 1}, {1025, 2}, {2200, 1}, {1030, 5}, {33001, 1}} {
			alone := s.sides == 70 || s.n == 1030 || s.n > 5000
			add(1, 1, s.n, s.sides, alone, false)
			add(1, 1, s.n, s.sides, alone, true)
		}
	case op.BandSolve:
		for _, s := range [][4]int{
			{0, 0, 5, 1}, {1, 1, 1, 1}, {1, 1, 40, 2}, {0, 3, 9, 1}, {2, 0, 21, 5}, {2, 2, 50, 1}, {3, 5, 2, 1}, {4, 1, 70, 3},
			{7, 7, 45, 2}, {0, 32, 40, 1}, {32, 3, 35, 1}, {32, 32, 70, 1}, {2, 2, 17000, 1}, {9, 9, 4200, 1},
		} {
			add(s[0], s[1], s[2], s[3], false, false)
		}
		add(2, 2, 12, 40, true, false)
	case op.SparseSolve:
		for _, s := range [][4]int{{0, 0, 1, 1}, {1, 1, 50, 2}, {3, 3, 8, 1}, {2, 2, 90, 1}, {5, 5, 12, 6}, {1, 1, 1100, 1}} {
			add(s[0], s[1], s[2], s[3], false, false)
		}
		add(1, 1, 150, 1, false, true)
		add(40, 40, 150, 2, false, false)
	}
	return shapes
}

// bandCases lists what the configuration selects among op.Banded. Named sizes replace the orders of the short shapes.
func (c Config) bandCases() (cases []bandCase) {
	for _, o := range op.Banded {
		for i, shape := range bandShapes(o) {
			orders := []int{shape.n}
			switch {
			case len(c.Ops) > 0 && !slices.Contains(c.Ops, o), c.Depth == Quick && len(c.Sizes) == 0 && (i%3 != 1 || shape.n > op.MaxOrder):
				continue
			case len(c.Sizes) > 0 && shape.n > op.MaxOrder:
				continue
			case len(c.Sizes) > 0:
				orders = slices.DeleteFunc(slices.Clone(c.Sizes), func(n int) bool { return n > op.MaxOrder })
			}
			for k, t := range array.Floats {
				everyType := c.Depth == Full || len(c.Sizes) > 0 || len(c.DTypes) > 0
				if len(c.DTypes) > 0 && !slices.Contains(c.DTypes, t) || !everyType && k != (i+i/4)%len(array.Floats) {
					continue
				}
				for _, shape.n = range orders {
					d := &dealer{turn: i + 7*k}
					shape.dtype, shape.short = t, d.draw(2) == 0 && !shape.Periodic
					shape.interleaved, shape.inPlace, shape.onHost, shape.reproducible = d.draw(3) == 0, d.draw(2) == 0, d.draw(4) == 0, d.draw(3) == 0
					cases = append(cases, shape)
				}
			}
		}
	}
	return cases
}

func (c bandCase) String() string {
	text := fmt.Sprintf("%s %v n=%d bands=%d,%d rhs=%d", c.op.Name, c.dtype, c.n, c.Lower, c.Upper, c.sides)
	for i, on := range []bool{c.Periodic, c.alone, c.short && c.op == op.Tridiag, c.interleaved, c.inPlace, c.onHost, c.reproducible} {
		if on {
			text += " " + [...]string{"periodic", "alone", "no-corners", "interleaved", "in-place", "on-host", "reproducible"}[i]
		}
	}
	return text
}

// bandAnswer is what a call gave for one system.
type bandAnswer struct {
	x    matrix
	code status.Code
}

func (c bandCase) run(ctx context.Context, d *engine.Device) Result {
	result := Result{Op: c.op, DType: c.dtype, N: c.n, Name: c.String()}
	g := verify.NewGenerator(c.dtype, uint64(c.n), uint64(c.Lower<<8+c.Upper))
	samples, places := c.samples(g), g.Perm(c.n)
	systems := make([][]matrix, len(samples))
	for k, s := range samples {
		systems[k] = c.inputs(s, places)
	}
	pattern, err := c.pattern(places)
	var answers []bandAnswer
	if err == nil {
		answers, err = c.solve(ctx, d, pattern, systems)
	}
	faults := []error{err}
	for k, got := range answers {
		if c.op == op.SparseSolve {
			got.x = got.x.Map(func(i, j int, _ complex128) complex128 { return got.x.At(places[i], j) })
		}
		residual, err := c.judge(samples[k], got)
		if result.Matrices, result.Residual = k+1, max(result.Residual, residual); err != nil {
			faults = append(faults, fmt.Errorf("%s: %w", samples[k].name, err))
		}
	}
	if result.Err = errors.Join(faults...); result.Err == nil {
		result.Err = c.repeat(ctx, d, pattern, systems, answers)
	}
	return result
}

func (c bandCase) judge(s bandSample, got bandAnswer) (residual float64, err error) {
	switch {
	case got.code != s.want:
		return 0, fmt.Errorf("the status is %q, not %q", got.code, s.want)
	case got.code == status.Done:
		if residual = c.sparse(s.rows).Residual(c.dtype, s.b, got.x); residual >= verify.Threshold {
			err = fmt.Errorf("the scaled residual is %.3g", residual)
		}
	case slices.ContainsFunc(got.x.Data, func(z complex128) bool { return !math.IsNaN(real(z)) || c.dtype.IsComplex() && !math.IsNaN(imag(z)) }):
		err = errors.New("it is flagged, but x is not all NaN")
	}
	return residual, err
}

// repeat requires the same bits in another layout: on another device if the case is reproducible, and else, for
// short systems, in a larger batch.
func (c bandCase) repeat(ctx context.Context, d *engine.Device, pattern *engine.Pattern, systems [][]matrix, want []bandAnswer) error {
	switch short := c.n <= op.MaxOrder && !c.alone; {
	case c.reproducible && short:
		d = engine.NewCPU(cpu.Interp, 0)
	case c.reproducible:
		d, c.alone = engine.NewCPU(cpu.Available()[0], 0), false
	case short:
		systems = slices.Repeat(systems, 3)
	default:
		return nil
	}
	c.interleaved = !c.interleaved
	answers, err := c.solve(ctx, d, pattern, systems)
	for k, got := range answers {
		first := want[k%len(want)]
		if got.code != first.code || got.code == status.Done && !slices.Equal(got.x.Data, first.x.Data) {
			return fmt.Errorf("system %d has another answer on %v in another layout", k, d)
		}
	}
	return err
}

func (c bandCase) pattern(places []int) (*engine.Pattern, error) {
	if c.op != op.SparseSolve {
		return nil, nil
	}
	var entries []reorder.Entry
	width := c.Lower + c.Upper + 1
	for k := range 2 * c.n * width {
		i := k / width % c.n
		if j, inside := c.column(i, k%width); inside {
			entries = append(entries, reorder.Entry{Value: int32(k), Row: int32(places[i]), Col: int32(places[j])})
		}
	}
	analysis, err := reorder.Analyze(c.n, 2*c.n*width, entries)
	return engine.NewPattern(analysis), err
}

func (c bandCase) solve(ctx context.Context, d *engine.Device, pattern *engine.Pattern, systems [][]matrix) (answers []bandAnswer, err error) {
	size := len(systems)
	if c.alone {
		size = 1
	}
	for batch := range slices.Chunk(systems, size) {
		more, err := c.call(ctx, d, pattern, batch)
		if err != nil {
			return nil, err
		}
		answers = append(answers, more...)
	}
	return answers, nil
}

// call solves a batch amid guards.
func (c bandCase) call(ctx context.Context, d *engine.Device, pattern *engine.Pattern, systems [][]matrix) (answers []bandAnswer, err error) {
	const margin = 40
	count, inputs := len(systems), len(c.op.Inputs)
	var buffers []*buffer
	add := func(name string, t array.DType, rows, cols int) *buffer {
		l := array.RowMajor(array.Shape{Count: count, Rows: rows, Cols: cols})
		if c.interleaved {
			l.Strides = array.Strides{Batch: 1, Row: count + 1, Col: rows * (count + 1)}
		}
		buffers = append(buffers, newBuffer(name, t, l, margin))
		return buffers[len(buffers)-1]
	}
	for i, m := range systems[0] {
		in := add(c.op.Inputs[i].Name, c.dtype, m.Rows, m.Cols)
		for k, system := range systems {
			in.store(k, system[i])
		}
	}
	x := buffers[inputs-1]
	if !c.inPlace {
		x = add("x", c.dtype, c.n, c.sides)
		x.clear()
	}
	codes := add("status", array.I32, 1, 1)
	x.output, codes.output = true, true

	var holder *engine.Device
	if d.IsGPU() && !c.onHost {
		holder = d
	}
	arrays := make([]*engine.Array, len(buffers))
	for i, b := range buffers {
		defer func() { err = errors.Join(err, b.close()) }()
		if arrays[i], err = b.open(ctx, holder); err != nil {
			return nil, err
		}
	}
	call := engine.Call{Op: c.op, Band: c.Band, Pattern: pattern, Device: d, Status: arrays[len(arrays)-1]}
	copy(call.Inputs[:], arrays[:inputs])
	if call.Outputs[0] = arrays[len(arrays)-2]; c.reproducible {
		call.Options = op.Reproducible
	}
	listed := make([]status.Code, count)
	err = engine.Run(ctx, &call)
	if flagged, ok := errors.AsType[*engine.BatchError](err); ok {
		for _, f := range flagged.Failures {
			listed[f.Index] += f.Code // A system that is listed twice gets a wrong code.
		}
	} else if err != nil {
		return nil, err
	}
	for _, b := range buffers {
		if err := errors.Join(b.fetch(ctx), b.checkUntouched()); err != nil {
			return nil, err
		}
	}
	for k, code := range listed {
		if stored := status.Code(real(codes.load(k).Data[0])); stored != code {
			return nil, fmt.Errorf("system %d has the status %q, but the error says %q", k, stored, code)
		}
		answers = append(answers, bandAnswer{x.load(k), code})
	}
	return answers, nil
}
