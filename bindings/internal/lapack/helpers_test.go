package lapack

import (
	"bytes"
	"encoding/binary"
	"math/cmplx"
	"reflect"
	"testing"
	"unsafe"

	"github.com/manymat/manymat/bindings/internal/foreign"
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/device/simulator"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/verify"
)

func must[T any](x T, err error) T {
	if err != nil {
		panic(err)
	}
	return x
}

var (
	cpu       = must(foreign.NewHandle(must(engine.Open("cpu"))))
	simulated = must(foreign.NewHandle(engine.NewGPU(simulator.New(simulator.Config{}))))
)

// marker is a NaN in both precisions that no arithmetic makes. It fills all that a routine must not touch.
var marker = []byte{0x5a, 0x5a, 0xfa, 0x7f}

// A problem is the arguments of a routine, in LAPACK's order. Their matrices lie in one arena.
type problem struct {
	method string
	dtype  array.DType
	count  int
	// padding lengthens every column, and parts the members.
	padding int
	// pointers passes matrices as tables. The members then lie out of order.
	pointers bool
	// onHost keeps the arena there also for the handle of a GPU.
	onHost bool

	args  []any // a scalar, an address, an *argument, a workspace, or else passed as it is
	arena []byte
	info  *argument
}

// scalar is the memory of α or β.
type scalar []byte

// address is a pointer to that byte of the arena.
type address int

// workspace is an argument that only LAPACK has: an array, and if true its length after it.
type workspace bool

// argument is a matrix or a vector for each member.
type argument struct {
	dtype  array.DType
	layout array.Layout
	start  int // in the arena, in elements
	vector bool
	table  int // the byte of the arena at which its pointers start, or 0
}

func (p *problem) add(args ...any) { p.args = append(p.args, args...) }

func (p *problem) scalar(t array.DType, z complex128) scalar {
	s := engine.Bytes(make([]complex128, 1))
	verify.Scalar(z).Store(s, t, 0, single, 0)
	return s
}

// reserve returns the first byte of more room, which has a margin on either side.
func (p *problem) reserve(size int) int {
	const margin = 64
	start := len(p.arena) + margin
	p.arena = append(p.arena, bytes.Repeat(marker, (size+3*margin-1)/margin*margin/len(marker))...)
	return start
}

func (p *problem) newArgument(t array.DType, rows, cols, ld, stride int) *argument {
	shape := array.Shape{Count: p.count, Rows: rows, Cols: cols}
	return &argument{dtype: t, layout: array.Layout{Shape: shape, Strides: array.Strides{Batch: stride, Row: 1, Col: ld}}, start: p.reserve(p.count*stride*t.Size()) / t.Size()}
}

// matrices adds an argument. Member k holds what fill returns, unless that is nil; NaNs there stay markers.
func (p *problem) matrices(rows, cols int, fill func(k int) verify.Matrix) *argument {
	ld := max(rows, 1) + p.padding
	a := p.newArgument(p.dtype, rows, cols, ld, ld*cols+p.padding)
	if p.pointers {
		a.table = p.reserve(8 * p.count)
	}
	return p.fill(a, fill)
}

func (p *problem) vectors(t array.DType, length int, fill func(k int) verify.Matrix) *argument {
	a := p.newArgument(t, length, 1, length, length+p.padding)
	if p.pointers { // as cuBLAS has its pivots
		a.layout.Batch = length
	}
	a.vector = true
	return p.fill(a, fill)
}

func (p *problem) fill(a *argument, fill func(k int) verify.Matrix) *argument {
	for k := 0; k < p.count && fill != nil; k++ {
		fill(k).Map(func(i, j int, z complex128) complex128 {
			if !cmplx.IsNaN(z) {
				verify.Scalar(z).Store(p.arena, a.dtype, a.member(k)+a.layout.Offset(0, i, j), single, 0)
			}
			return z
		})
	}
	p.add(a)
	return a
}

func (p *problem) addInfo() {
	p.info = p.newArgument(array.I32, 1, 1, 1, 1)
	p.info.vector = true
	p.add(p.info)
}

// member returns the element of the arena at which member k starts. In a table, the first two have changed places.
func (a *argument) member(k int) int {
	if a.table > 0 && k < 2 && a.layout.Count > 1 {
		k = 1 - k
	}
	return a.start + k*a.layout.Batch
}

func (a *argument) load(arena []byte, k int) verify.Matrix {
	return verify.Load(arena, a.dtype, a.member(k), a.layout, 0)
}

func (p *problem) infoOf(arena []byte, k int) int { return int(real(p.info.load(arena, k).At(0, 0))) }

func pointerTo(addr uint64) unsafe.Pointer { return *(*unsafe.Pointer)(unsafe.Pointer(&addr)) }

// clone returns a copy of the arena that is aligned for any element.
func (p *problem) clone() []byte {
	arena := engine.Bytes(make([]complex128, len(p.arena)/16))
	copy(arena, p.arena)
	return arena
}

// run calls the routine on a copy of the arena, which is on the handle's device if that is a GPU, and returns the copy.
func (p *problem) run(t *testing.T, h *foreign.Handle) ([]byte, error) {
	arena := p.clone()
	onHost := unsafe.Pointer(&arena[0])
	if !h.Device().IsGPU() || p.onHost {
		p.setTables(arena, onHost)
		return arena, p.call(t, h, onHost)
	}
	size := uint64(len(arena))
	addr := must(h.Alloc(size))
	p.setTables(arena, pointerTo(addr))
	check(t, h.CopyBytes(t.Context(), pointerTo(addr), onHost, size))
	err := p.call(t, h, pointerTo(addr))
	check(t, h.CopyBytes(t.Context(), onHost, pointerTo(addr), size))
	check(t, h.Free(addr))
	return arena, err
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (p *problem) setTables(arena []byte, base unsafe.Pointer) {
	for _, arg := range p.args {
		if a, ok := arg.(*argument); ok && a.table > 0 {
			for k := range p.count {
				binary.NativeEndian.PutUint64(arena[a.table+8*k:], uint64(uintptr(base))+uint64(a.member(k)*a.dtype.Size()))
			}
		}
	}
}

// call calls the routine on the arena at base.
func (p *problem) call(t *testing.T, h *foreign.Handle, base unsafe.Pointer) error {
	var values []reflect.Value
	for _, arg := range p.args {
		switch a := arg.(type) {
		case workspace:
			continue
		case address:
			arg = unsafe.Add(base, a)
		case scalar:
			arg = unsafe.Pointer(&a[0])
		case *argument:
			switch data := unsafe.Add(base, a.start*a.dtype.Size()); {
			case a == p.info:
				arg = Info{Data: data}
			case a.table > 0:
				arg = Batch{Data: unsafe.Add(base, a.table), LD: a.layout.Col, Pointers: true}
			default:
				arg = Batch{Data: data, LD: a.layout.Col, Stride: a.layout.Batch}
			}
		}
		values = append(values, reflect.ValueOf(arg))
	}
	return Do(t.Context(), h, p.method, p.dtype, p.count, func(c *Call) { reflect.ValueOf(c).MethodByName(p.method).Call(values) })
}
