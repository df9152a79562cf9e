package cpu

import (
	"encoding/binary"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/manymat/manymat/internal/ir"
)

var programs = flag.Int("programs", 140, "how many random programs to try on each target")

// A random program reads floats from buffer 0, and writes floats to buffer 1 and integers to buffer 2.
const (
	inputLength   = 40
	privateLength = 32
)

// scene is what a random program can use at one place. Floats stay finite, so that errors show.
type scene struct {
	floats, ints, masks []ir.Value
	uniforms            []ir.Value // small and not negative
	variables           []variable
}

type variable struct {
	ir.Var
	t ir.Type
}

type author struct {
	*ir.Builder
	*rand.Rand
	scene
	real, integer ir.Type
	factors       []ir.Value // floats below 1
	reach         int        // how far back operands are taken from, which sets the register pressure
	outputs       int
}

func (a *author) pick(values []ir.Value) ir.Value {
	if a.IntN(8) == 0 {
		return values[a.IntN(len(values))]
	}
	return values[len(values)-1-a.IntN(min(a.reach, len(values)))]
}

func (a *author) oneOf(ops ...ir.Op) ir.Op { return ops[a.IntN(len(ops))] }

func (a *author) number(x int) ir.Value { return a.Builder.Int(a.integer, int64(x)) }

func (a *author) pool(t ir.Type) *[]ir.Value {
	switch t {
	case a.real:
		return &a.floats
	case ir.Mask:
		return &a.masks
	}
	return &a.ints
}

func (a *author) keep(values ...ir.Value) {
	for _, v := range values {
		pool := a.pool(a.Type(v))
		*pool = append(*pool, v)
	}
}

func (a *author) anyType() ir.Type {
	return []ir.Type{a.real, a.real, a.real, a.integer, ir.Mask}[a.IntN(5)]
}

func (a *author) own(buffer int, elem ir.Type) ir.Access {
	return ir.Access{Address: ir.Address{Buffer: buffer, Item: a.Position(ir.OwnItem, a.integer)}, Elem: elem}
}

func (a *author) sometimesMasked(m ir.Access) ir.Access {
	if a.IntN(6) == 0 {
		m.Mask = a.pick(a.masks)
	}
	return m
}

// output stores a run of values where nothing else goes.
func (a *author) output(values ...ir.Value) {
	m := a.own(1, a.real)
	if a.Type(values[0]) == ir.Mask {
		values = []ir.Value{a.Do(ir.Select, values[0], a.number(1), a.number(2))}
	}
	if a.Type(values[0]) != a.real {
		m = a.own(2, a.integer)
	}
	m.Const = a.outputs
	a.outputs += len(values)
	a.Store(a.sometimesMasked(m), values...)
}

func (a *author) several(pool []ir.Value, most int) []ir.Value {
	values := make([]ir.Value, 1+a.IntN(most))
	for i := range values {
		values[i] = a.pick(pool)
	}
	return values
}

func (a *author) below(limit int, pool []ir.Value) ir.Value {
	return a.Do(ir.And, a.pick(pool), a.number(limit-1))
}

func (a *author) private() ir.Access {
	m := ir.Access{Address: ir.Address{Space: ir.Private, Const: a.IntN(4)}, Elem: a.real}
	if kind := a.IntN(4); kind > 0 {
		m.Index = a.below(4, [][]ir.Value{a.ints, a.uniforms, a.uniforms}[kind-1])
		switch a.IntN(4) {
		case 0:
			m.Index = a.DoImm(ir.Shl, 2, a.Do(ir.Sub, a.number(4), m.Index))
		case 1:
			m.Index = a.Cast(ir.I32, a.Do(ir.Add, m.Index, a.below(8, a.uniforms)))
		default:
			m.Index = a.Do(ir.Mul, a.Do(ir.Add, m.Index, a.number(a.IntN(2))), a.number(1+a.IntN(5)))
		}
	}
	if a.IntN(2) == 0 {
		m.Offset = a.below(4, a.uniforms)
	}
	return a.sometimesMasked(m)
}

func (a *author) arithmetic() {
	x, y, factor := a.pick(a.floats), a.pick(a.floats), a.factors[a.IntN(len(a.factors))]
	i, j := a.pick(a.ints), a.pick(a.ints)
	switch a.IntN(16) {
	case 0, 1:
		a.keep(a.Do(a.oneOf(ir.FMA, ir.FNMA), x, factor, y))
	case 2, 3:
		a.keep(a.Do(a.oneOf(ir.FMA, ir.FNMA), factor, x, y))
	case 4:
		a.keep(a.Do(ir.Div, x, a.Do(ir.Sqrt, a.Do(ir.FMA, y, y, a.Float(a.real, 1)))))
	case 5:
		a.keep(a.Do(ir.Mul, x, factor), a.Do(a.oneOf(ir.Neg, ir.Abs), y))
	case 6, 7:
		a.keep(a.Do(a.oneOf(ir.Add, ir.Sub, ir.Min, ir.Max), x, y))
	case 8:
		a.keep(a.Do(a.oneOf(ir.Eq, ir.Ne, ir.Lt, ir.Le), x, y), a.Do(a.oneOf(ir.Eq, ir.Ne, ir.Lt, ir.Le), i, j))
	case 9:
		a.keep(a.Do(ir.Select, a.pick(a.masks), x, y), a.Do(ir.Select, a.pick(a.masks), i, j))
	case 10:
		a.keep(a.Do(a.oneOf(ir.And, ir.Or, ir.Xor), a.pick(a.masks), a.pick(a.masks)), a.Do(ir.Not, a.pick(a.masks)))
	case 11:
		a.keep(a.Do(a.oneOf(ir.Add, ir.Sub, ir.Mul, ir.MulWords, ir.Min, ir.Max, ir.And, ir.Or, ir.Xor), i, j))
	case 12:
		a.keep(a.DoImm(a.oneOf(ir.Shl, ir.Shr), a.IntN(32), i), a.Do(ir.Not, j))
	case 13:
		a.keep(a.Do(ir.Div, a.below(1<<31, a.ints), a.number(1+a.IntN(1<<a.IntN(31)))))
	case 14:
		a.keep(a.Cast(a.integer, a.Do(ir.Select, a.Do(ir.Eq, x, x), x, factor)))
	default:
		u := a.Do(a.oneOf(ir.Add, ir.Sub, ir.Mul, ir.MulWords, ir.Min, ir.Max, ir.Xor), a.pick(a.uniforms), a.pick(a.uniforms))
		a.uniforms = append(a.uniforms, a.Do(ir.And, u, a.number(15)))
		a.keep(u, a.Do(a.oneOf(ir.Eq, ir.Ne, ir.Lt, ir.Le), u, a.pick(a.uniforms)))
	}
}

func (a *author) statement(depth int) {
	x := a.variables[a.IntN(len(a.variables))]
	switch kind := a.IntN(40); {
	case kind < 20:
		a.arithmetic()
	case kind < 24:
		a.keep(a.Get(x.Var))
	case kind < 27:
		a.Set(x.Var, a.pick(*a.pool(x.t)))
	case kind < 30 && x.t == a.real:
		a.Set(x.Var, a.Do(ir.FNMA, a.pick(a.factors), a.pick(a.floats), a.Get(x.Var)))
	case kind < 31:
		a.declare()
	case kind < 33:
		a.keep(a.Load(a.private(), a.real, 1+a.IntN(3))...)
	case kind < 35:
		a.Store(a.private(), a.several(a.floats, 3)...)
	case kind < 36:
		m := a.sometimesMasked(a.own(0, a.real))
		m.Offset, m.Const = a.below(16, a.uniforms), a.IntN(8)
		if a.IntN(8) == 0 {
			m.Index, m.Const = a.below(8, a.ints), 0
		}
		a.keep(a.Load(m, a.real, 1+a.IntN(16))...)
	case kind < 37:
		a.output(a.several(a.floats, 9)...)
	case a.IntN(12) == 0:
		a.unrolled()
	case a.IntN(8) == 0:
		a.Yield()
	case depth < 3:
		a.region(depth + 1)
	}
}

// unrolled writes long straight-line code, with global loads and stores that overlap.
func (a *author) unrolled() {
	m := a.own(0, a.real)
	for range 100 {
		a.arithmetic()
		if m.Const = a.IntN(8); a.IntN(10) == 0 {
			a.keep(a.Load(m, a.real, 1+a.IntN(4))...)
		} else if a.IntN(10) == 0 {
			a.Store(m, a.several(a.floats, 4)...)
		}
	}
}

func (a *author) declare() {
	t := a.anyType()
	a.variables = append(a.variables, variable{a.NewVar(a.pick(*a.pool(t))), t})
}

func (a *author) block(depth, length int) {
	for range length {
		a.statement(depth)
	}
	for range a.IntN(a.reach) {
		a.output(a.pick(*a.pool(a.anyType())))
	}
}

func (a *author) region(depth int) {
	outer := a.scene
	body := func() { a.block(depth, a.IntN(30)) }
	counted := func(i ir.Value) {
		a.uniforms = append(a.uniforms, i)
		a.keep(i)
		body()
	}
	switch a.IntN(5) {
	case 0:
		a.If(ir.Block, a.pick(a.masks), body)
	case 1:
		a.IfRarely(ir.Block, a.pick(a.masks), body)
	case 2:
		a.For(a.below(2, a.uniforms), a.below(4, a.uniforms), 1+a.IntN(2), counted)
	case 3:
		a.For(a.number(a.IntN(4)), a.number(0), -1, counted)
	default:
		left := a.NewVar(a.below(4, a.ints))
		a.While(ir.Block, func() ir.Value {
			body()
			return a.Do(ir.Lt, a.number(0), a.Get(left))
		}, func() {
			body()
			a.Set(left, a.Do(ir.Sub, a.Get(left), a.number(1)))
		})
	}
	a.scene = outer
}

// randomProgram returns a program, and the elements that it writes for an item.
func randomProgram(seed int, real ir.Type, lanes int) (*ir.Program, int, error) {
	a := &author{
		Builder: ir.NewBuilder(fmt.Sprint("seed", seed), lanes, lanes), Rand: rand.New(rand.NewPCG(uint64(seed), 1)),
		real: real, integer: real.Bits(),
	}
	a.reach = 2 << a.IntN(6)
	a.Reserve(ir.Private, privateLength*real.Size())
	inputs := a.Load(a.own(0, real), real, privateLength)
	whole := ir.Access{Address: ir.Address{Space: ir.Private}, Elem: real}
	a.Store(whole, inputs...)
	a.factors = append(inputs[:a.reach/2:a.reach/2], a.Float(real, 0.75))
	a.uniforms = []ir.Value{a.number(3), a.Position(ir.Live, a.integer), a.Cast(a.integer, a.Param(0))}
	a.keep(a.Float(real, 0), a.Bool(true), a.number(0), a.Position(ir.OwnItem, a.integer), a.Cast(a.integer, inputs[1]))
	a.keep(a.Do(ir.Lt, inputs[0], a.Float(real, -0.8)))
	a.keep(a.factors...)
	for range 1 + a.IntN(a.reach) {
		a.declare()
	}
	a.block(0, 10+a.IntN(120))
	for _, x := range a.variables {
		a.output(a.Get(x.Var))
	}
	a.output(a.Load(whole, real, privateLength)...)
	p, err := a.Finish()
	return p, a.outputs, err
}

func randomFloats(random *rand.Rand, real ir.Type, count int) (memory []byte) {
	for range count {
		if x := 2*random.Float64() - 1; real == ir.F32 {
			memory = binary.LittleEndian.AppendUint32(memory, math.Float32bits(float32(x)))
		} else {
			memory = binary.LittleEndian.AppendUint64(memory, math.Float64bits(x))
		}
	}
	return memory
}

func TestRandomPrograms(t *testing.T) {
	eachTarget(t, func(t *testing.T, on target) {
		real, lanes, seeds := on.real, on.lanes, *programs
		if on.isEmulated() {
			seeds /= 20
		}
		for seed := range seeds {
			p, outputs, err := randomProgram(seed, real, lanes)
			if err != nil {
				t.Fatal(err)
			}
			random := rand.New(rand.NewPCG(uint64(seed), 2))
			count, size := 1+random.IntN(3*lanes), real.Size()
			args := ir.Args{Count: int64(count), Params: [ir.MaxParams]int64{random.Int64N(4)}}
			var memory [ir.MaxBuffers][]byte
			for i, length := range []int{inputLength, outputs, outputs} {
				args.Buffers[i].Stride = int64(length * size)
				memory[i] = randomFloats(random, real, count*length)
			}
			agree(t, p, on.runner(t, p), &args, memory)
		}
	})
}
