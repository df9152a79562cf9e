package engine

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/status"
	"github.com/manymat/manymat/internal/tile"
)

const (
	// chunkTime is the estimated length of one call of a kernel, in seconds. The garbage collector and
	// cancellation both wait for it, and threads finish within it of each other.
	chunkTime = 200e-6
	// threadTime is the least work that pays for waking a thread.
	threadTime = 25e-6
	maxChunk   = 1 << 14
	// chunksPerThread evens out the threads of a short call.
	chunksPerThread = 4
)

// spread is the state that the threads of one job share. They take chunks until none is left.
type spread struct {
	ctx    context.Context
	kernel *kernel
	chunk  int
	next   atomic.Int64

	helpers sync.WaitGroup
	help    func() // bound once for each pooled job, so that starting a goroutine does not allocate
	mu      sync.Mutex
	err     error
}

// A worker is one thread's arguments and marks. Between chunks, all marks and the flag are zero.
type worker struct {
	args    ir.Args
	memory  [ir.MaxBuffers][]byte
	scratch *memory // of walks
	flag    [2]int32
	marks   [maxChunk]status.Word
}

var workers = sync.Pool{New: func() any { return new(worker) }}

// runOnCPU spreads the job over the calling goroutine and as many helpers as pay.
// Go's scheduler is the pool: it reuses the goroutines and their threads.
func (j *job) runOnCPU(ctx context.Context, k *kernel) error {
	s, threads := &j.spread, 1
	s.ctx, s.kernel, s.chunk = ctx, k, k.Wave
	s.next.Store(0)
	if j.count > k.Wave {
		s.chunk, threads = j.device.share(k, j.count, j.coreTime(j.device))
	}
	if threads > 1 && s.help == nil {
		s.help = func() {
			defer s.helpers.Done()
			j.work()
		}
	}
	for range threads - 1 {
		s.helpers.Add(1)
		go s.help()
	}
	j.work()
	s.helpers.Wait()
	err := s.err
	s.ctx, s.kernel, s.err = nil, nil, nil
	return err
}

// share returns the size of a chunk and the number of threads, for items that each take the given time.
func (d *Device) share(k *kernel, count int, each float64) (chunk, threads int) {
	threads, waves := 1, ceilDiv(count, k.Wave)
	if useful := each * float64(count) / threadTime; useful >= 2 {
		threads = int(min(useful, float64(waves), float64(d.maxThreads())))
	}
	size := int(min(chunkTime/each, maxChunk)) / k.Wave
	if threads > 1 {
		size = min(size, waves/(chunksPerThread*threads))
	}
	return max(size, 1) * k.Wave, threads
}

func (w *worker) attachMarks() {
	w.memory[tile.StatusBuffer], w.args.Buffers[tile.StatusBuffer] = Bytes(w.marks[:]), ir.Buffer{Stride: 4}
	w.memory[tile.LogBuffer], w.args.Buffers[tile.LogBuffer] = Bytes(w.flag[:]), ir.Buffer{}
}

// run runs a chunk, and passes its flagged items to visit under the lock.
func (w *worker) run(k *kernel, count int, mu *sync.Mutex, visit func(i int, word status.Word)) error {
	w.args.Count = int64(count)
	if err := k.cpu.Run(&w.args, &w.memory); err != nil || w.flag[0] == 0 {
		return err
	}
	mu.Lock()
	defer mu.Unlock()
	for i, word := range w.marks[:count] {
		if word != 0 {
			visit(i, word)
		}
	}
	clear(w.marks[:count])
	w.flag[0] = 0
	return nil
}

func (j *job) work() {
	s, w := &j.spread, workers.Get().(*worker)
	w.args = j.args
	for i := range j.operands {
		w.memory[i] = j.views[i].mem.host
	}
	w.attachMarks()
	for {
		first := int(s.next.Add(int64(s.chunk))) - s.chunk
		if first >= j.count {
			break
		}
		if err := j.runChunk(w, first, min(s.chunk, j.count-first)); err != nil {
			s.next.Store(int64(j.count))
			s.mu.Lock()
			s.err = err
			s.mu.Unlock()
			return // The worker may hold marks, so it is dropped.
		}
	}
	w.recycle()
}

func (j *job) runChunk(w *worker, first, count int) error {
	s := &j.spread
	if err := s.ctx.Err(); err != nil {
		return err
	}
	for i := range j.operands {
		buffer := &w.args.Buffers[i]
		buffer.Addr = uint64(int64(j.views[i].start) + int64(first)*buffer.Stride)
	}
	if j.op.IsBanded() {
		if err := j.aimWalk(w, first, count); err != nil {
			return err
		}
	}
	return w.run(s.kernel, count, &s.mu, func(i int, word status.Word) {
		j.failures = append(j.failures, newFailure(j.op, first+i, word))
	})
}

// parallelBytes is the least memory traffic that is worth a thread. It is also about the most for one copy or clear,
// since the garbage collector waits for those.
const parallelBytes = 1 << 20

// inParallel calls f on ranges that cover count items of the given size, on all cores if they are many.
func inParallel(count, itemBytes int, f func(first, count int)) {
	size := max(parallelBytes/max(itemBytes, 1), 1)
	var next atomic.Int64
	work := func() {
		for first := int(next.Add(int64(size))) - size; first < count; first = int(next.Add(int64(size))) - size {
			f(first, min(size, count-first))
		}
	}
	var helpers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), count/size) - 1 {
		helpers.Go(work)
	}
	work()
	helpers.Wait()
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
