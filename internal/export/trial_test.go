package export

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/conformance"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/status"
	"github.com/manymat/manymat/internal/verify"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// style is how a kernel calls a function.
type style struct {
	// Near puts the operands in the thread's own arrays, or in shared memory.
	Near bool
	// Interleaved, for a thread with Near, has the pool's matrices side by side, so that its accesses coalesce.
	Interleaved bool
	// Odd takes blocks of three dimensions, and threads that call at different times.
	Odd bool
	// inPlace gives an output the memory of an input, where one may have it.
	inPlace bool
}

// trial is a kernel that calls an exported function, with its inputs. Its exported names are for part.tmpl.
type trial struct {
	*Header
	style
	// names describes the inputs, which repeat until there are Count.
	names  []string
	inputs [][]verify.Matrix
	Count  int

	got     outcome
	seconds float64
}

// outcome is what became of the inputs.
type outcome struct {
	outputs [][]byte
	words   []status.Word
}

// newTrial takes the conformance suite's good and bad inputs.
func newTrial(t testing.TB, r Request, s style) *trial {
	t.Helper()
	h, err := Generate(r)
	if err != nil {
		t.Fatalf("%s: %v", r.usualName(), err)
	}
	names, inputs := conformance.Inputs(r.Op, r.DType, r.Size, r.Options, r.Coefficients)
	return &trial{Header: h, style: s, names: names, inputs: inputs, Count: len(inputs)}
}

func (tr *trial) Pool() int { return len(tr.inputs) }

// BlockSize is, for a thread in an odd block, no whole number of warps.
func (tr *trial) BlockSize() int {
	switch {
	case !tr.Odd || tr.Team == Block:
		return tr.BlockThreads()
	case tr.Team == Warp:
		return 2 * ir.SubgroupSize
	}
	return 44
}

func (tr *trial) Block() string {
	if tr.Odd {
		return fmt.Sprintf("{%d, 2, 2}", tr.BlockSize()/4)
	}
	return fmt.Sprintf("{%d, 1, 1}", tr.BlockSize())
}

func (tr *trial) Teams() int { return tr.BlockSize() / tr.Program.Lanes }

func (*trial) Element(o Operand) string {
	if o.DType.IsComplex() {
		return o.Part() + "2"
	}
	return o.Part()
}

// SharedOffset returns where operand i lies in a team's shared memory.
func (tr *trial) SharedOffset(i int) int {
	offset := tr.Shared()
	for _, o := range tr.Operands()[:i] {
		if tr.Near && tr.Team != Thread {
			offset += (tr.Program.Items*o.Len()*o.DType.Size() + 15) &^ 15
		}
	}
	return offset
}

func (tr *trial) TeamShared() int { return tr.SharedOffset(len(tr.Operands())) }

// Same returns, for each operand, the first that has its memory.
func (tr *trial) Same() (same []int) {
	operands, free := tr.Operands(), tr.inPlace
	for i, o := range operands {
		input := slices.IndexFunc(tr.Op.Inputs, func(in op.Operand) bool { return in.Form == o.Form })
		if same = append(same, i); free && o.Output && input >= 0 {
			same[i], free = input, false
		}
	}
	return same
}

func (tr *trial) layout(o Operand) array.Layout {
	l := o.Batch(tr.Pool())
	if tr.Interleaved {
		l.Batch, l.Row, l.Col = 1, l.Row*tr.Pool(), l.Col*tr.Pool()
	}
	return l
}

// input returns the bytes of input i.
func (tr *trial) input(i int) []byte {
	o := tr.Operands()[i]
	data := make([]byte, tr.Pool()*o.Len()*o.DType.Size())
	for k, matrices := range tr.inputs {
		matrices[i].Store(data, o.DType, 0, tr.layout(o), k)
	}
	return data
}

// file returns what driver.h reads.
func (tr *trial) file() (data []byte) {
	for i := range tr.Op.Inputs {
		data = append(data, tr.input(i)...)
	}
	return data
}

// read takes what driver.h has appended to the file.
func (tr *trial) read(file []byte) {
	rest := bytes.NewBuffer(file[len(tr.file()):])
	tr.got = outcome{}
	for _, o := range tr.Operands()[len(tr.Op.Inputs):] {
		tr.got.outputs = append(tr.got.outputs, rest.Next(tr.Pool()*o.Len()*o.DType.Size()))
	}
	for range tr.inputs {
		code, step := binary.NativeEndian.Uint32(rest.Next(4)), binary.NativeEndian.Uint32(rest.Next(4))
		tr.got.words = append(tr.got.words, status.Word(code|step<<status.CodeBits))
	}
	tr.seconds = math.Float64frombits(binary.NativeEndian.Uint64(rest.Next(8)))
}

// library runs the inputs through the engine. Where all devices and plans must give the same bits it takes
// the CPU, and otherwise the header's plan on the given GPU.
func (tr *trial) library(t testing.TB, gpu *engine.Device) outcome {
	call := engine.Call{Op: tr.Op, Options: tr.Options, Coefficients: tr.Coefficients, Device: gpu, Plan: &tr.Plan}
	if tr.Options.Has(op.Reproducible) || tr.Op.Iterative() {
		call.Device, call.Plan, call.Options = must(engine.Open("cpu")), nil, tr.Options|op.Reproducible
	}
	want := outcome{words: make([]status.Word, tr.Pool())}
	for i, o := range tr.Operands() {
		if !o.Output {
			call.Inputs[i] = must(engine.FromBytes(o.DType, tr.input(i), 0, tr.layout(o)))
			continue
		}
		data := make([]byte, tr.Pool()*o.Len()*o.DType.Size())
		call.Outputs[len(want.outputs)] = must(engine.FromBytes(o.DType, data, 0, tr.layout(o)))
		want.outputs = append(want.outputs, data)
	}
	flagged := new(engine.BatchError)
	if err := engine.Run(t.Context(), &call); err != nil && !errors.As(err, &flagged) {
		t.Errorf("%s: %v", tr.Name, err)
	}
	for _, f := range flagged.Failures {
		want.words[f.Index] = status.Word(int(f.Code) | (f.Step+1)<<status.CodeBits)
	}
	return want
}

// check reports the first matrix that did not get the library's status, step and bits. All NaNs count as one.
func (tr *trial) check(t testing.TB, gpu *engine.Device) {
	want, about := tr.library(t, gpu), fmt.Sprintf("%s (plan %v, %+v)", tr.Name, tr.Plan, tr.style)
	for k, name := range tr.names {
		if got, want := tr.got.words[k], want.words[k]; got != want {
			t.Errorf("%s: matrix %d (%s) is %q at step %d, want %q at step %d", about, k, name, got.Code(), got.Step(), want.Code(), want.Step())
			return
		}
		for i, o := range tr.Operands()[len(tr.Op.Inputs):] {
			load := func(data []byte) []complex128 { return verify.Load(data, o.DType, 0, tr.layout(o), k).Data }
			if got, want := load(tr.got.outputs[i]), load(want.outputs[i]); !slices.EqualFunc(got, want, sameBits) {
				t.Errorf("%s: matrix %d (%s) has %s\n%.300s, want\n%.300s", about, k, name, o.Name, fmt.Sprint(got), fmt.Sprint(want))
				return
			}
		}
	}
}

func sameBits(x, y complex128) bool {
	same := func(x, y float64) bool {
		return math.Float64bits(x) == math.Float64bits(y) || math.IsNaN(x) && math.IsNaN(y)
	}
	return same(real(x), real(y)) && same(imag(x), imag(y))
}

// request returns a request for the usual size of an order.
func request(o *op.Operation, t array.DType, n int, team Team) Request {
	return Request{Op: o, DType: t, Size: o.UsualSize(n), Team: team}
}
