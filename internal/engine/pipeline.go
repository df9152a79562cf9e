package engine

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/status"
	"github.com/manymat/manymat/internal/tile"
)

// A pipeline takes host data through a GPU in chunks. Each of its lanes has a goroutine that packs a
// chunk into pinned memory, sends it, runs the kernel, fetches the result and unpacks it. The lanes
// drift apart, so that host copies on many cores, both directions of the bus and kernels all overlap.
type pipeline struct {
	count                 int // items in all
	itemBytes, fixedBytes int // what a chunk needs for each item, and besides
	minChunk, maxChunk    int // items; the least is a wish, and the most a limit
	// These say which buffers the lanes need.
	staging, scratch bool
	// kernel, unless nil, needs a log and its workspace.
	kernel *kernel

	chunk int
	lanes []*lane
}

const (
	minChunkBytes, maxChunkBytes       = 512 << 10, 4 << 20
	minPipelineLanes, maxPipelineLanes = 8, 16
	// slowChunkBytes is the limit for a kernel that needs larger chunks to fill the GPU.
	slowChunkBytes = 16 << 20
	// chunkAlignment separates the operands within a chunk.
	chunkAlignment = 256
)

// chunkBytes lowers a limit until a whole pipeline's chunks are within a quarter of the GPU's memory.
func (g *gpu) chunkBytes(limit int) int { return min(limit, g.Memory/(4*maxPipelineLanes)) }

// open chooses the chunk size and takes the lanes. If memory is short it settles for fewer lanes, and
// then for smaller chunks.
func (p *pipeline) open(d *Device) error {
	g, lanes := d.gpu, minPipelineLanes
	if p.staging {
		lanes = min(max(lanes, d.maxThreads()), maxPipelineLanes)
	}
	bytes := min(max(p.count*p.itemBytes/(2*lanes), minChunkBytes), g.chunkBytes(maxChunkBytes))
	bytes = max(bytes, min(p.minChunk*p.itemBytes, g.chunkBytes(slowChunkBytes)))
	p.chunk = max(1, min((bytes-p.fixedBytes)/max(p.itemBytes, 1), p.maxChunk, p.count))
	for reclaimed := false; len(p.lanes) < min(lanes, ceilDiv(p.count, p.chunk)); {
		switch err := p.addLane(g); {
		case err == nil:
		case !errors.Is(err, ErrOutOfMemory):
			p.close(g, nil)
			return err
		case len(p.lanes) > 0:
			return nil
		case !reclaimed:
			g.reclaim()
			reclaimed = true
		case p.chunk > 1:
			p.chunk /= 2
		default:
			return err
		}
	}
	return nil
}

func (p *pipeline) addLane(g *gpu) error {
	l, err := g.pipelineLanes.get(g)
	if err != nil {
		return err
	}
	bytes := p.fixedBytes + p.chunk*p.itemBytes
	if bytes < maxChunkBytes {
		bytes = nextPowerOfTwo(bytes)
	}
	if p.scratch {
		err = l.reserve(&l.scratch, bytes, false)
	}
	if p.kernel != nil && err == nil {
		err = l.reserveLog(p.chunk)
	}
	if p.kernel != nil && err == nil {
		err = l.reserve(&l.work, p.kernel.workFor(p.chunk), false)
	}
	if p.staging && err == nil {
		err = l.reserve(&l.staging, bytes, true)
	}
	if err != nil {
		g.pipelineLanes.put(l, err)
		return err
	}
	p.lanes = append(p.lanes, l)
	return nil
}

// close returns the lanes so that the next pipeline gets them in the same order.
func (p *pipeline) close(g *gpu, err error) {
	for _, l := range slices.Backward(p.lanes) {
		g.pipelineLanes.put(l, err)
	}
}

// run calls step for each chunk, and closes the pipeline. A step that succeeds leaves its lane idle.
func (p *pipeline) run(ctx context.Context, step func(l *lane, first, count int) error) error {
	var next atomic.Int64
	errs := make([]error, len(p.lanes))
	work := func(i int) {
		for {
			first := int(next.Add(int64(p.chunk))) - p.chunk
			if first >= p.count {
				return
			}
			if errs[i] = ctx.Err(); errs[i] == nil {
				errs[i] = step(p.lanes[i], first, min(p.chunk, p.count-first))
			}
			if errs[i] != nil {
				next.Store(int64(p.count))
				return
			}
		}
	}
	var group sync.WaitGroup
	for i := 1; i < len(p.lanes); i++ {
		group.Go(func() { work(i) })
	}
	work(0)
	group.Wait()
	var worst error
	for _, err := range errs {
		if err != nil && (worst == nil || isCancellation(worst)) {
			worst = err
		}
	}
	p.close(p.lanes[0].gpu, worst)
	return worst
}

// stagedLayout returns the gapless layout in which a host operand crosses the bus. It keeps the order
// of rows and columns, so that packing copies whole lines, and it keeps a broadcast.
func stagedLayout(l array.Layout) array.Layout {
	staged := array.RowMajor(l.Shape)
	if tile.StorageOf(l).ColumnMajor {
		staged = array.ColumnMajor(l.Shape)
	}
	if l.Batch == 0 {
		staged.Batch = 0
	}
	return staged.Canonical()
}

// isDirect reports whether d can copy a host operand as it lies.
func (a *Array) isDirect(d *Device) bool {
	return a.IsPinned() && a.mem.gpu == d && a.layout == stagedLayout(a.layout)
}

// A leg is the way of one host operand through a chunk's buffers.
type leg struct {
	operand int
	array   *Array
	staged  array.Layout
	direct  bool
	list    []int64 // in a group of a mixed batch
	offset  int     // in staging and in scratch
}

func (g *leg) isBroadcast() bool { return g.staged.Batch == 0 }

// chunk returns the operand's part of a chunk, its image in the lane's staging buffer, and the pinned
// address that the bus copies it from or to.
func (g *leg) chunk(l *lane, first, count int) (part Array, image array.Host, pinned uint64) {
	if g.isBroadcast() {
		count = 1
	}
	part = g.array.matrices(first, count)
	if g.direct {
		return part, image, part.addr()
	}
	image = array.Host{Layout: g.staged, Memory: l.staging.host, Start: g.offset}
	image.Count = count
	return part, image, l.staging.addr + uint64(g.offset)
}

// pack copies a chunk to its image, and unpack does the reverse.
func (g *leg) pack(part *Array, image array.Host, first int) {
	if g.list != nil {
		array.Gather(part.dtype, image, g.array.host(), g.list[first:])
	} else {
		array.Copy(part.dtype, image, part.host())
	}
}

func (g *leg) unpack(part *Array, image array.Host, first int) {
	if g.list != nil {
		array.Scatter(part.dtype, g.array.host(), image, g.list[first:])
	} else {
		array.Copy(part.dtype, part.host(), image)
	}
}

func (j *job) runPipelined(ctx context.Context, k *kernel) (untouched bool, err error) {
	d := j.device
	p := pipeline{count: j.count, scratch: true, kernel: k, fixedBytes: j.operands * chunkAlignment}
	p.maxChunk = k.fitting(j.launchSize(k), d.gpu.workLimit()/maxPipelineLanes)
	if j.op.Iterative() {
		// The kernel takes longer than the bus, so the lanes together should fill the GPU twice.
		p.minChunk = min(2*k.Wave, j.count) / minPipelineLanes
	}
	var legs []leg
	for i := range j.operands {
		a := &j.views[i]
		if !j.isStaged(i, d) || a.layout.IsEmpty() {
			continue
		}
		g := leg{operand: i, array: a, staged: stagedLayout(a.layout), list: j.list(i)}
		g.direct = g.list == nil && a.isDirect(d)
		if g.isBroadcast() {
			p.fixedBytes += a.matrixBytes()
		} else {
			p.itemBytes += a.matrixBytes()
		}
		p.staging = p.staging || !g.direct
		legs = append(legs, g)
	}
	if err := p.open(d); err != nil {
		return true, err
	}
	offset := 0
	for i := range legs {
		g := &legs[i]
		bytes := g.array.matrixBytes()
		if !g.isBroadcast() {
			bytes *= p.chunk
		}
		g.offset = offset
		offset += ceilDiv(bytes, chunkAlignment) * chunkAlignment
	}
	return false, p.run(ctx, func(l *lane, first, count int) error {
		return j.runPipelineChunk(l, k, legs, first, count)
	})
}

func (j *job) runPipelineChunk(l *lane, k *kernel, legs []leg, first, count int) error {
	driver := l.gpu.driver
	l.args = j.args
	j.aim(&l.args, first)
	split := 0
	for _, g := range legs {
		l.args.Buffers[g.operand].Addr = l.scratch.addr + uint64(g.offset)
		if g.operand < j.inputs {
			split++
		}
	}
	inputs, outputs := legs[:split], legs[split:]
	for _, g := range inputs {
		part, image, pinned := g.chunk(l, first, count)
		if !g.direct {
			g.pack(&part, image, first)
		}
		if err := driver.Copy(l.stream, l.scratch.addr+uint64(g.offset), pinned, part.bytes()); err != nil {
			return err
		}
	}
	if err := l.launch(k, &l.args, count, 0); err != nil {
		return err
	}
	for _, g := range outputs {
		part, _, pinned := g.chunk(l, first, count)
		if err := driver.Copy(l.stream, pinned, l.scratch.addr+uint64(g.offset), part.bytes()); err != nil {
			return err
		}
	}
	_, err := l.collect(func(r status.Record) {
		j.spread.mu.Lock()
		defer j.spread.mu.Unlock()
		j.failures = append(j.failures, newFailure(j.op, first+int(r.Matrix()), r.Word()))
	})
	if err != nil {
		return err
	}
	for _, g := range outputs {
		if part, image, _ := g.chunk(l, first, count); !g.direct {
			g.unpack(&part, image, first)
		}
	}
	return nil
}
