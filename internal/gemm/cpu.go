package gemm

import (
	"sync"
	"unsafe"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/device/cpu"
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/tile"
)

// A CPU packs a block of B that stays in the second cache, and passes all rows of A over it, a band at a time.
const (
	// bandRows bounds one call of a kernel, for which the garbage collector waits.
	bandRows = 16 * stripRows
	// blockVectors sizes the block, since processors with wider vectors have larger caches.
	blockVectors = 8 << 10
)

// Kernel is the description of a program. It is comparable, so it can be the key of a cache.
type Kernel interface {
	Generate(tile.Target) (*ir.Program, error)
}

// A core is what one thread needs for products: buffers, and the kernels that it has used.
type core struct {
	backend cpu.Backend
	target  tile.Target
	args    ir.Args
	memory  [ir.MaxBuffers][]byte
	err     error

	packedA, packedB []byte
	strips           map[stripKernel]*cpu.Kernel
	packs            map[packKernel]*cpu.Kernel
}

var cores = sync.Pool{New: func() any { return new(core) }}

// compiled holds a func() (*cpu.Kernel, error) for each compiledKey. There are few, so they stay.
var compiled sync.Map

type compiledKey struct {
	Kernel
	cpu.Backend
}

func targetOf(b cpu.Backend) tile.Target {
	return tile.Target{VectorBytes: b.VectorBytes(), Registers: b.Registers()}
}

// OnCPU computes the product on the calling goroutine.
func (p *Product) OnCPU(backend cpu.Backend) error {
	return p.OnCPUUntil(backend, func() bool { return false })
}

// OnCPUUntil is OnCPU, but leaves the product unfinished once stopped returns true.
func (p *Product) OnCPUUntil(backend cpu.Backend, stopped func() bool) error {
	if p.isEmpty() {
		return nil
	}
	c := cores.Get().(*core)
	if c.strips == nil || c.backend != backend {
		*c = core{backend: backend, target: targetOf(backend), strips: map[stripKernel]*cpu.Kernel{}, packs: map[packKernel]*cpu.Kernel{}}
	}
	q := p.orientedFor(c.target)
	run, width := shortRun(q.DType), q.blockColumns(c.target)
	for n := range q.C.Count {
		one := q.matrices(n, 1)
		for j := 0; j < q.C.Cols; j += width {
			block := one.block(0, j, q.C.Rows, width)
			for first := 0; first < max(q.A.Cols, 1) && !block.isEmpty() && !stopped(); first += run {
				c.multiply(block.terms(first, run), q.arithmetic())
			}
		}
	}
	err := c.err
	c.err = nil
	clear(c.memory[:buffers])
	cores.Put(c)
	return err
}

// blockColumns returns the width of a block of B, which is a multiple of that of a panel.
func (p *Product) blockColumns(t tile.Target) int {
	const leastTerms = 32
	terms := min(max(p.A.Cols, leastTerms), shortRun(p.DType))
	return max(t.VectorBytes, 32) * blockVectors / (terms * p.DType.Size()) &^ (panelWidth(t, p.DType) - 1)
}

// orientedFor returns the product or its transpose, whichever is cheaper.
func (p *Product) orientedFor(t tile.Target) Product {
	q := *p
	if q.transpose(); q.cycles(t) < p.cycles(t) {
		return q
	}
	return *p
}

// cycles estimates the time for one matrix.
func (p *Product) cycles(t tile.Target) float64 {
	m, n, k := float64(p.C.Rows), float64(p.C.Cols), float64(p.A.Cols)
	lanes, parts := lanesOf(t, p.DType), float64(partsOf(p.DType))
	copying := func(x *Matrix) float64 { // an element
		if x.order() == alongRows {
			return 2 * parts / float64(lanes)
		}
		return 1
	}
	cycles := m*float64(ceilDiv(p.C.Cols, lanes))*k*parts*parts/2 + k*n*copying(&p.B)
	if !p.A.adjacent() {
		cycles += m * k * copying(&p.A) * float64(ceilDiv(p.C.Cols, p.blockColumns(t)))
	}
	if !p.C.adjacent() {
		cycles += 3 * m * n * float64(ceilDiv(p.A.Cols, shortRun(p.DType)))
	}
	return cycles
}

// multiply does a product with one run of terms, and a B that fits the cache.
func (c *core) multiply(p Product, a arithmetic) {
	width := panelWidth(c.target, p.DType)
	c.pack(&p.B, &c.packedB, packKernel{DType: p.DType, Width: width, Split: true}, p.conjugatesB())
	p.B.Strides = array.Strides{Col: p.B.Rows} // which is right for the first column of each panel
	for i := 0; i < p.C.Rows; i += bandRows {
		band := p.block(i, 0, bandRows, p.C.Cols)
		if band.isEmpty() {
			continue
		}
		if !band.A.adjacent() {
			run := shortRun(p.DType)
			c.pack(&band.A, &c.packedA, packKernel{DType: p.DType, Width: run}, false)
			band.A.Strides = array.Strides{Row: run, Col: 1}
		}
		// The strips and panels that are left over take smaller tiles.
		rows, cols := band.C.Rows/stripRows*stripRows, band.C.Cols/width*width
		for _, down := range [...][2]int{{0, rows}, {rows, band.C.Rows - rows}} {
			for _, across := range [...][2]int{{0, cols}, {cols, band.C.Cols - cols}} {
				if down[1] > 0 && across[1] > 0 {
					c.tiles(band.block(down[0], across[0], down[1], across[1]), a)
				}
			}
		}
	}
}

func (c *core) tiles(p Product, a arithmetic) {
	lanes := lanesOf(c.target, p.DType)
	k := stripKernel{
		arithmetic: a, Rows: min(p.C.Rows, stripRows), Vectors: ceilDiv(min(p.C.Cols, panelWidth(c.target, p.DType)), lanes),
		Adds: p.Beta != 0, Strided: !p.C.adjacent(),
	}
	p.bind(&c.args)
	c.args.Count, c.args.Buffers[bufferC].Stride = int64(lanes), int64(p.C.Col*p.DType.Size())
	c.memory[bufferC], c.memory[bufferA], c.memory[bufferB] = p.C.Host, p.A.Host, p.B.Host
	run(c, c.strips, k)
}

// pack copies m to a buffer, and points it there.
func (c *core) pack(m *Matrix, buffer *[]byte, k packKernel, conjugate bool) {
	if bytes := m.Rows * roundUp(m.Cols, k.Width) * k.DType.Size(); len(*buffer) < bytes {
		*buffer = alignedBytes(max(bytes, 2*len(*buffer)))
	}
	m.bind(k.DType, bufferA, &c.args)
	setParams(&c.args, paramRows, m.Rows, m.Cols)
	c.args.Params[paramSign] = realBits(k.DType, sign(conjugate))
	c.args.Buffers[bufferC], c.args.Count = ir.Buffer{}, 1
	if k.Order = m.order(); k.Order != alongRows {
		c.args.Buffers[bufferA].Stride, c.args.Count = int64(m.Col*k.DType.Size()), int64(m.Cols)
	}
	c.memory[bufferC], c.memory[bufferA] = *buffer, m.Host
	run(c, c.packs, k)
	m.Host, m.Addr = *buffer, 0
}

func alignedBytes(n int) []byte {
	b := make([]byte, n+lineBytes)
	return b[-uintptr(unsafe.Pointer(&b[0]))%lineBytes:][:n]
}

// run runs a kernel on the core's arguments, unless the product has failed.
func run[K interface {
	Kernel
	comparable
}](c *core, used map[K]*cpu.Kernel, k K) {
	code := used[k]
	if code == nil && c.err == nil {
		code, c.err = compile(k, c.backend)
		used[k] = code
	}
	if c.err == nil {
		c.err = code.Run(&c.args, &c.memory)
	}
}

func compile(k Kernel, b cpu.Backend) (*cpu.Kernel, error) {
	once, _ := compiled.LoadOrStore(compiledKey{k, b}, sync.OnceValues(func() (*cpu.Kernel, error) {
		p, err := k.Generate(targetOf(b))
		if err != nil {
			return nil, err
		}
		return cpu.Compile(p, b)
	}))
	return once.(func() (*cpu.Kernel, error))()
}

// Pieces is a product that has been cut into independent ones for the threads of a CPU.
type Pieces struct {
	whole        Product
	rows, cols   int // of a piece
	down, across int // the pieces in a matrix
}

// Cut returns enough pieces to keep the threads busy, if the work pays for waking them.
func (p *Product) Cut(backend cpu.Backend, threads int) Pieces {
	const (
		leastCycles = 100e3
		mostRows    = 16 * bandRows
	)
	t := targetOf(backend)
	s := Pieces{whole: p.orientedFor(t)}
	c, width := &s.whole.C, panelWidth(t, p.DType)
	if p.isEmpty() {
		return s
	}
	wanted := 1
	if threads > 1 {
		wanted = int(min(s.whole.cycles(t)*float64(c.Count)/leastCycles, float64(2*threads)))
	}
	// Each piece packs its own B and reads its own A, so square pieces waste least.
	s.down, s.across = ceilDiv(c.Rows, mostRows), ceilDiv(c.Cols, p.blockColumns(t))
	for {
		s.rows, s.cols = roundUp(ceilDiv(c.Rows, s.down), stripRows), roundUp(ceilDiv(c.Cols, s.across), width)
		switch {
		case s.Len() >= wanted || s.rows == stripRows && s.cols == width:
			s.down, s.across = ceilDiv(c.Rows, s.rows), ceilDiv(c.Cols, s.cols)
			return s
		case s.cols > width && 2*s.cols > s.rows:
			s.across *= 2
		default:
			s.down *= 2
		}
	}
}

// Len returns the number of pieces.
func (s *Pieces) Len() int { return s.whole.C.Count * s.down * s.across }

// At returns piece n.
func (s *Pieces) At(n int) Product {
	matrix, n := n/(s.down*s.across), n%(s.down*s.across)
	return s.whole.matrices(matrix, 1).block(n/s.across*s.rows, n%s.across*s.cols, s.rows, s.cols)
}
