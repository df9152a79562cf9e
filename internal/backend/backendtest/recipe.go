package backendtest

import (
	"math/rand/v2"

	"github.com/manymat/manymat/internal/ir"
)

// recipe makes one case.
type recipe struct {
	name       string
	write      func(*kit)
	gpu, tiles bool
	// edges starts the items with all triples of edge values. Other inputs are random.
	edges bool
	// listed has all buffers follow one list, which shuffles the items.
	listed bool
	// items, unless nil, gives the items of a block. Otherwise each lane has one.
	items func(lanes int) int
	// launch, unless nil, alters the arguments.
	launch func(args *ir.Args, items int64)
}

var recipes = []recipe{
	{name: "float arithmetic", write: floatArithmetic, edges: true},
	{name: "float constants", write: floatConstants, edges: true},
	{name: "comparisons", write: comparisons, edges: true},
	{name: "integer arithmetic", write: integerArithmetic, edges: true},
	{name: "integer division", write: integerDivision, edges: true},
	{name: "bits", write: bitPatterns, edges: true},
	{name: "masks", write: masks},
	{name: "uniforms", write: uniforms},
	{name: "positions", write: positions},
	{name: "one item", write: positions, launch: func(a *ir.Args, _ int64) { a.Count = 1 }},
	{name: "full blocks", write: positions, launch: func(a *ir.Args, items int64) { a.Count = 2 * items }},
	{name: "many live values", write: manyLiveValues},
	{name: "branches", write: branches},
	{name: "counted loops", write: countedLoops},
	{name: "while loops", write: whileLoops},
	{name: "greatest", write: greatest},
	{name: "rotating variables", write: rotatingVariables},
	{name: "runs", write: runs},
	{name: "runs in one item", write: runs, launch: func(a *ir.Args, _ int64) { a.Count = 1 }},
	{name: "reversed batch", write: runs, launch: reverseInputs},
	{name: "broadcast input", write: runs, launch: broadcastInputs},
	{name: "listed runs", write: runs, listed: true},
	{name: "masked accesses", write: maskedAccesses},
	{name: "listed masked accesses", write: maskedAccesses, listed: true},
	{name: "in place", write: inPlace},
	{name: "private memory", write: privateMemory},
	{name: "terms that cancel", write: termsThatCancel},
	{name: "scattered stores", write: scatteredStores},
	{name: "lanes along a row", write: alongARow, launch: func(a *ir.Args, items int64) { a.Count = 2 * items }},

	{name: "mixed widths", write: mixedWidths, gpu: true, edges: true},
	{name: "aligned runs", write: alignedRuns, gpu: true},
	{name: "global gathers", write: globalGathers, gpu: true},
	{name: "shuffles", write: shuffles, gpu: true},
	{name: "tile products", write: tileProducts, gpu: true, tiles: true},
	{name: "shared memory", write: sharedMemory, gpu: true},
	{name: "large shared memory", write: largeSharedMemory, gpu: true},
	{name: "deferred copies", write: deferredCopies, gpu: true},
	{name: "subgroups apart", write: subgroupsApart, gpu: true},
	{name: "atomics", write: atomics, gpu: true},
	{name: "several lanes an item", write: teams, gpu: true, items: func(int) int { return ir.SubgroupSize / 4 }},
	{name: "a block an item", write: teams, gpu: true, items: func(int) int { return 1 }},
}

// There is an input buffer and an output buffer for each type of number.
func inputBuffer(t ir.Type) int       { return int(t - ir.F32) }
func outputBuffer(t ir.Type) int      { return inputBuffer(t) + ir.MaxBuffers/2 }
func typeOfBuffer(buffer int) ir.Type { return min(ir.F32+ir.Type(buffer%(ir.MaxBuffers/2)), ir.I64) }

const (
	listBuffer  = ir.MaxBuffers - 1
	inputLength = 24 // the elements of an input item
	margin      = 64 // the bytes before and after the items of a buffer, which must not change
)

// The parameters of every launch.
const (
	zeroParam = iota
	threeParam
	minusSevenParam
	hugeParam = ir.MaxParams - 1
)

var params = [ir.MaxParams]int64{threeParam: 3, minusSevenParam: -7, hugeParam: 0x1234_5678_9abc_def0}

func (r recipe) build(c Config) (Case, error) {
	items := c.Lanes
	if r.items != nil {
		items = r.items(c.Lanes)
	}
	k := &kit{Builder: ir.NewBuilder(r.name, c.Lanes, items), Config: c, Integer: c.Real.Bits(), items: items}
	k.item = k.Position(ir.OwnItem, k.Integer)
	r.write(k)
	p, err := k.Finish()
	if err != nil {
		return Case{}, err
	}

	count := 5*items + items/2 + 1
	if r.edges {
		count = edgeCount*edgeCount*edgeCount + 1001
	}
	built := Case{Program: p, args: ir.Args{Count: int64(count), Params: params}}
	for i, length := range k.lengths {
		if length == 0 {
			continue
		}
		t := typeOfBuffer(i)
		length = (length + 3) &^ 3 // so that every item is aligned
		stride := length * t.Size()
		memory := make([]byte, margin+count*stride+margin)
		fillRandom(t, memory, uint64(i))
		if r.edges && i == inputBuffer(t) {
			fillEdges(t, memory[margin:], count, stride)
		}
		built.memory[i], built.args.Buffers[i] = memory, ir.Buffer{Addr: margin, Stride: int64(stride)}
	}
	if r.listed {
		built.shuffle()
	}
	if r.launch != nil {
		r.launch(&built.args, int64(items))
	}
	return built, nil
}

// shuffle gives a list to all buffers of the case.
func (c *Case) shuffle() {
	for i, memory := range c.memory {
		if memory != nil {
			c.Program.Listings[i] = ir.Listing{List: listBuffer, Fetch: inputLength, Sweep: i%2 == 0}
		}
	}
	count := int(c.args.Count)
	c.memory[listBuffer], c.args.Buffers[listBuffer].Stride = make([]byte, 8*(count+ir.ListSlack)), 8
	for item, place := range rand.New(rand.NewPCG(1, 2)).Perm(count) {
		put(ir.I64, c.memory[listBuffer][8*item:], uint64(place))
	}
}

func reverseInputs(a *ir.Args, _ int64) {
	for i := range outputBuffer(ir.F32) {
		b := &a.Buffers[i]
		b.Addr, b.Stride = b.Addr+uint64((a.Count-1)*b.Stride), -b.Stride
	}
}

func broadcastInputs(a *ir.Args, _ int64) {
	for i := range outputBuffer(ir.F32) {
		a.Buffers[i].Stride = 0
	}
}

// kit is a Builder that knows where inputs and outputs are.
type kit struct {
	*ir.Builder
	Config
	Integer ir.Type // as wide as Real
	items   int
	item    ir.Value
	lengths [ir.MaxBuffers]int // of each buffer's items, so far
}

// input returns the access to element i of the lane's input of type t.
func (k *kit) input(t ir.Type, i int) ir.Access {
	k.lengths[inputBuffer(t)] = inputLength
	return ir.Access{Address: ir.Address{Buffer: inputBuffer(t), Item: k.item, Const: i}, Elem: t}
}

// output sets aside n more elements of the lane's output of type t.
func (k *kit) output(t ir.Type, n int) ir.Access {
	length := &k.lengths[outputBuffer(t)]
	*length += n
	return ir.Access{Address: ir.Address{Buffer: outputBuffer(t), Item: k.item, Const: *length - n}, Elem: t}
}

func (k *kit) load(m ir.Access) ir.Value { return k.Load(m, m.Elem, 1)[0] }

// three returns the first inputs, which are the edge values if there are any.
func (k *kit) three(t ir.Type) (a, b, c ir.Value) {
	return k.load(k.input(t, 0)), k.load(k.input(t, 1)), k.load(k.input(t, 2))
}

// emit stores results that depend only on the item. Masks become 0 or 1.
func (k *kit) emit(results ...ir.Value) { k.emitWhere(ir.None, results...) }

// emitLive stores results that depend on the lane, from the lanes that have an item.
func (k *kit) emitLive(results ...ir.Value) { k.emitWhere(k.isLive(), results...) }

func (k *kit) emitWhere(mask ir.Value, results ...ir.Value) {
	for _, v := range results {
		if k.Type(v) == ir.Mask {
			v = k.Do(ir.Select, v, k.integer(1), k.integer(0))
		}
		m := k.output(k.Type(v), 1)
		m.Mask = mask
		k.Store(m, v)
	}
}

func (k *kit) integer(x int64) ir.Value { return k.Int(k.Integer, x) }
func (k *kit) float(x float64) ir.Value { return k.Float(k.Real, x) }
func (k *kit) lane() ir.Value           { return k.Position(ir.Lane, k.Integer) }
func (k *kit) isLive() ir.Value         { return k.Do(ir.Lt, k.lane(), k.Position(ir.Live, k.Integer)) }

// param returns a parameter as an Integer.
func (k *kit) param(i int) ir.Value { return k.Cast(k.Integer, k.Param(i)) }

// with applies an operation to an integer and a constant.
func (k *kit) with(op ir.Op, v ir.Value, x int64) ir.Value { return k.Do(op, v, k.Int(k.Type(v), x)) }

// below returns a random integer below n, a power of two, made from input i.
func (k *kit) below(n, i int) ir.Value {
	return k.with(ir.And, k.load(k.input(k.Integer, i)), int64(n-1))
}

// oneIn returns a mask that holds for about one item in n.
func (k *kit) oneIn(n, i int) ir.Value { return k.with(ir.Eq, k.below(n, i), 0) }

// update replaces x with op(x, v).
func (k *kit) update(x ir.Var, op ir.Op, v ir.Value) { k.Set(x, k.Do(op, k.Get(x), v)) }
