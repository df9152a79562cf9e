package engine

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/device/simulator"
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/tile"
	"github.com/manymat/manymat/internal/verify"
)

// A mixedCase is a call, and the rows and columns of each of its operands: n for the order, or a digit.
type mixedCase struct {
	op         *op.Operation
	dtype      array.DType
	options    op.Options
	dims       string
	onlyPacked bool
}

var mixedCases = []mixedCase{
	{op: op.Inv, dtype: array.F64, options: op.RCond, dims: "nn nn 11"},
	{op: op.Solve, dtype: array.F32, dims: "nn n1 n1"},
	{op: op.LU, dtype: array.C64, dims: "nn nn n1"},
	{op: op.LUSolve, dtype: array.F64, dims: "nn n1 n6 n6"},
	{op: op.Chol, dtype: array.C128, options: op.Upper, dims: "nn nn"},
	{op: op.TriSolve, dtype: array.F64, options: op.Right, dims: "nn 2n 2n"},
	{op: op.MatMulAdd, dtype: array.F32, options: op.TransposeB, dims: "nn 2n n2 n2"},
	{op: op.MatMul, dtype: array.F64, dims: "nn nn nn", onlyPacked: true},
	{op: op.Cov, dtype: array.F64, options: op.DDoF, dims: "3n 33"},
	{op: op.QR, dtype: array.F32, dims: "nn nn nn"},
	{op: op.WLstSq, dtype: array.F64, dims: "n2 n1 n1 21 11 11"},
	{op: op.Eigh, dtype: array.F64, dims: "nn n1 nn"},
	{op: op.EigVals, dtype: array.F32, dims: "nn n1"},
	{op: op.EigValsH, dtype: array.C64, options: op.Upper, dims: "nn n1"},
}

// A mixedOperand is in host memory, between guards.
type mixedOperand struct {
	view, whole *Array
	matrices    []*Array
}

func sides(dims string, n int) (rows, cols int) {
	side := func(c byte) int {
		if c == 'n' {
			return n
		}
		return int(c - '0')
	}
	return side(dims[0]), side(dims[1])
}

func newMixedOperand(t array.DType, dims string, orders []int, packed, byColumns bool) (m mixedOperand) {
	rows, cols := sides(dims, slices.Max(orders))
	s, varying := shape(len(orders), rows, cols), strings.Count(dims, "n")
	lengths := make([]int, len(orders)+1)
	for k, n := range orders {
		lengths[k+1] = lengths[k] + int(math.Pow(float64(n), float64(varying)))
	}
	if rows, cols = sides(dims, lengths[len(orders)]); packed && varying > 0 {
		s = shape(1, rows, cols)
	}
	square := packed && varying == 2
	if square && byColumns {
		s.Cols = 1
	} else if square {
		s.Rows = 1
	}
	all := array.RowMajor(s)
	if byColumns {
		all = array.ColumnMajor(s)
	}
	m.view, m.whole = guarded(onHost, t, all)
	for k, n := range orders {
		l, at := all, k*all.Batch
		l.Count = 1
		switch l.Rows, l.Cols = sides(dims, n); {
		case square && byColumns:
			l, at = array.ColumnMajor(l.Shape), lengths[k]
		case square:
			l, at = array.RowMajor(l.Shape), lengths[k]
		case packed && dims[0] == 'n':
			at = lengths[k] * l.Row
		case packed && dims[1] == 'n':
			at = lengths[k] * l.Col
		}
		m.matrices = append(m.matrices, must(m.view.View(at, l)))
	}
	return m
}

// fill stores matrices that suit any operation, but for one in seven of the first input, which are not finite.
func (m mixedOperand) fill(input int) {
	r := rand.New(rand.NewPCG(1, uint64(input)))
	for k, a := range m.matrices {
		rows := a.layout.Rows
		verify.Build(rows, a.layout.Cols, func(i, j int) complex128 {
			switch {
			case a.dtype == array.I32:
				return complex(float64(i+r.IntN(rows-i)), 0)
			case i == j && input == 0 && k%7 == 5:
				return complex(math.Inf(1), 0)
			case i == j:
				return complex(float64(2*rows), 0)
			}
			return complex(r.Float64(), r.Float64())
		}).Store(a.mem.host, a.dtype, a.start/a.dtype.Size(), a.layout, 0)
	}
}

// A mixedRun is one way to make a mixed call.
type mixedRun struct {
	device, home      *Device
	stream            *Stream
	packed, byColumns bool
}

func (r mixedRun) operands(c mixedCase, orders []int) (operands []mixedOperand) {
	for i, dims := range strings.Fields(c.dims) {
		operands = append(operands, newMixedOperand(c.op.Operand(i).Form.DType(c.dtype), dims, orders, r.packed, r.byColumns))
		if i < len(c.op.Inputs) {
			operands[i].fill(i)
		}
	}
	return append(operands, newMixedOperand(array.I32, "11", orders, false, false))
}

func (c mixedCase) call(d *Device, operands []*Array) *Call {
	in, last := len(c.op.Inputs), len(operands)-1
	return &Call{Op: c.op, Options: c.options, Device: d, Inputs: inputs(operands[:in]...), Outputs: outputs(operands[in:last]...), Status: operands[last]}
}

func failuresOf(t *testing.T, err error) []Failure {
	t.Helper()
	if flagged, is := errors.AsType[*BatchError](err); is {
		return flagged.Failures
	}
	ok(t, err)
	return nil
}

// presorted fills the outputs by an ordinary call for each order.
func (r mixedRun) presorted(t *testing.T, c mixedCase, orders []int, operands []mixedOperand) (failures []Failure) {
	groups := map[int][]int{}
	for k, n := range orders {
		groups[n] = append(groups[n], k)
	}
	for _, members := range groups {
		var batches []*Array
		for _, o := range operands {
			one := o.matrices[members[0]]
			batch := must(onHost(one.dtype, shape(len(members), one.layout.Rows, one.layout.Cols)))
			for at, k := range members {
				ok(t, Copy(ctx, must(batch.Slice(at, at+1)), o.matrices[k]))
			}
			batches = append(batches, batch)
		}
		for _, f := range failuresOf(t, Run(ctx, c.call(r.device, batches))) {
			f.Index = members[f.Index]
			failures = append(failures, f)
		}
		for i, o := range operands {
			for at, k := range members {
				ok(t, Copy(ctx, o.matrices[k], must(batches[i].Slice(at, at+1))))
			}
		}
	}
	slices.SortFunc(failures, func(a, b Failure) int { return a.Index - b.Index })
	return failures
}

// check compares all the memory of a mixed call, guards and padding included, with what presorted calls leave.
func (r mixedRun) check(t *testing.T, c mixedCase, orders []int) {
	operands := r.operands(c, orders)
	var wholes, views []*Array
	for _, o := range operands {
		whole := must(o.whole.To(ctx, r.home))
		defer func() { ok(t, whole.Close()) }()
		wholes, views = append(wholes, whole), append(views, must(whole.View(o.view.start/o.view.dtype.Size(), o.view.layout)))
	}
	want := r.presorted(t, c, orders, operands)

	call := c.call(r.device, views)
	call.Orders, call.Packed, call.Stream = must(NewOrders(orders)), r.packed, r.stream
	err := Run(ctx, call)
	if r.stream != nil {
		ok(t, errors.Join(err, call.Orders.Release()))
		err = r.stream.Wait(ctx)
	}
	if got := failuresOf(t, err); !slices.Equal(got, want) || len(got) == 0 && !c.op.IsProduct() {
		t.Errorf("%+v: the failures are %v, want %v", r, got, want)
	}
	for i, o := range operands {
		if !bytes.Equal(contents(wholes[i]), o.whole.mem.host) {
			t.Errorf("%+v: operand %d differs", r, i)
		}
	}
}

func shuffled(counts map[int]int) (orders []int) {
	for n, count := range counts {
		orders = append(orders, slices.Repeat([]int{n}, count)...)
	}
	slices.Sort(orders)
	rand.New(rand.NewPCG(3, 4)).Shuffle(len(orders), func(i, j int) { orders[i], orders[j] = orders[j], orders[i] })
	return orders
}

// checkMixed tries a case in both forms, with and without a stream, and with its data wherever the device takes it.
func checkMixed(t *testing.T, d *Device, c mixedCase, byColumns bool, orders []int) {
	t.Run(fmt.Sprint(c.op.Name, " ", c.dtype), func(t *testing.T) {
		if scale(d, 0, 1) == 1 {
			t.Parallel()
		}
		stream := must(d.NewStream())
		defer func() { ok(t, stream.Close()) }()
		runs := []mixedRun{{d, d, nil, true, byColumns}, {d, d, stream, c.onlyPacked, !byColumns}}
		if d.IsGPU() {
			runs = append(runs, mixedRun{d, nil, nil, byColumns || c.onlyPacked, byColumns})
		}
		for _, r := range runs {
			r.check(t, c, orders)
		}
	})
}

func TestMixedCallsEqualPresortedOnes(t *testing.T) {
	onDevices(t, func(t *testing.T, d *Device) {
		many := scale(d, 5, 500)
		for i, c := range mixedCases {
			if testing.Short() && i%4 != 1 {
				continue
			}
			checkMixed(t, d, c, i%2 == 1, shuffled(map[int]int{1: 2, 3: 7 * many, 4: 1, 17: many/5 + 1}))
			if !d.IsGPU() && i < 2 { // A CPU does not sweep this one.
				checkMixed(t, d, c, false, shuffled(map[int]int{3: 7, 17: many / 2, 40: 1}))
			}
		}
	})
}

func TestTinyOrdersShareAKernel(t *testing.T) {
	defer func(least int) { leastMerged = least }(leastMerged)
	leastMerged = 1
	onGPUs(t, func(t *testing.T, d *Device) {
		// On a real GPU, some rounds of this kernel have two blocks of an order.
		checkMixed(t, d, mixedCases[1], true, shuffled(map[int]int{1: 2, 2: scale(d, 140, 140_000), 5: 40, 9: 3}))
		for i := 0; i < len(mixedCases) && !testing.Short(); i++ {
			checkMixed(t, d, mixedCases[i], i%2 == 0, shuffled(map[int]int{1: 2, 3: 70, 4: 1, 17: 2}))
			// Padded, the highest order fills its places, and the others do not.
			checkMixed(t, d, mixedCases[i], i%2 == 1, shuffled(map[int]int{1: 2, 2: 9, 4: 3}))
		}
	})

	d, driver := simulated(simulator.Config{})
	packed := must(must(FromBytes(array.F64, Bytes([]float64{2, 1, 0, 0, 1}), 0, array.RowMajor(shape(1, 1, 5)))).To(ctx, d))
	for _, call := range []Call{
		{Op: op.Inv, Inputs: inputs(packed), Packed: true},
		{Op: op.Eigh, Inputs: inputs(packed), Packed: true},
		{Op: op.Inv, Inputs: inputs(must(diagonals(2).To(ctx, d)))},
	} {
		before := driver.Stats().Launches
		call.Orders = must(NewOrders([]int{1, 2}))
		ok(t, Run(ctx, &call))
		if launches := driver.Stats().Launches - before; launches != 1 {
			t.Errorf("%s, packed %v: two orders took %d launches", call.Op.Name, call.Packed, launches)
		}
	}
}

// TestEveryTunedPlanMerges covers the iterations, whose plans differ the most.
func TestEveryTunedPlanMerges(t *testing.T) {
	target := tile.Target{Lanes: mergedLanes}
	for _, o := range []*op.Operation{op.Eigh, op.EigValsH} {
		for _, dtype := range array.Floats {
			spec := op.Cell{Op: o, DType: dtype, Order: int(math.Sqrt(float64(mergedIterationBytes / dtype.Size())))}.Spec()
			spec.Report = tile.Log
			for _, plan := range spec.Choices(target) {
				if _, err := ir.Merge(o.Name, []*ir.Program{must(spec.Generate(target, plan))}); err != nil {
					t.Errorf("%v with the plan %v: %v", dtype, plan, err)
				}
			}
		}
	}
}

func TestMixedCallsGatherLargeMatrices(t *testing.T) {
	onDevices(t, func(t *testing.T, d *Device) {
		orders := shuffled(map[int]int{3: 4, 150: scale(d, 3, 20), 161: scale(d, 0, 1)})
		checkMixed(t, d, mixedCase{op: op.TriSolve, dtype: array.F32, dims: "nn n2 n2"}, false, orders)
		checkMixed(t, d, mixedCase{op: op.EigValsH, dtype: array.F64, options: op.Reproducible, dims: "nn n1"}, true, orders)
		if scale(d, 0, 1) == 1 {
			checkMixed(t, d, mixedCase{op: op.LU, dtype: array.C128, dims: "nn nn n1"}, true, orders)
		}
	})
}

func TestMixedCallsOnAStream(t *testing.T) {
	onGPUs(t, func(t *testing.T, d *Device) {
		stream := must(d.NewStream())
		defer func() { ok(t, stream.Close()) }()
		// The leading elements of these matrices are regular.
		a := must(diagonals(5, 1, 4).To(ctx, d))
		x := must(d.New(array.F64, a.Shape()))
		call := Call{Op: op.Inv, Inputs: inputs(a), Outputs: outputs(x), Stream: stream}
		for _, orders := range []*Orders{must(NewOrders([]int{2, 2, 1, 2, 1})), nil, must(NewOrders([]int{2, 1, 1, 1, 2}))} {
			call.Orders = orders
			ok(t, Run(ctx, &call))
		}
		var got [][2]int
		for _, f := range failuresOf(t, stream.Wait(ctx)) {
			got = append(got, [2]int{f.Call, f.Index})
		}
		if want := [][2]int{{0, 1}, {1, 1}, {1, 4}, {2, 4}}; !slices.Equal(got, want) {
			t.Errorf("the flagged calls and matrices are %v, want %v", got, want)
		}
		ok(t, Copy(ctx, a, diagonals(5)))
		wantNoAllocation(t, func() error { return cmp.Or(Run(ctx, &call), stream.Wait(ctx)) })
	})
}

func TestAMixedCallMayUseScratch(t *testing.T) {
	const n = 150
	d, _ := simulated(simulator.Config{})
	stream, orders := must(d.NewStream()), must(NewOrders([]int{n, n}))
	ones := constant(array.F32, shape(2, n, n), 1)
	a, b := must(ones.To(ctx, d)), must(must(ones.View(0, layout(shape(2, n, 1), 0, 0, 0))).To(ctx, d))
	ok(t, stream.WithScratch(ScratchBytes(b.dtype, b.Shape()), func(s Scratch) error {
		x := s.New(b.dtype, b.Shape())
		return cmp.Or(Run(ctx, &Call{Op: op.TriSolve, Inputs: inputs(a, b), Outputs: outputs(x), Orders: orders, Stream: stream}), stream.Copy(b, x))
	}))
	ok(t, stream.Close())
	want := make([]float32, 2*n)
	if want[0], want[n] = 1, 1; !slices.Equal(Elements[float32](contents(b)), want) {
		t.Error("the solutions are wrong")
	}
}
