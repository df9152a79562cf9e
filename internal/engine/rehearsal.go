package engine

import (
	"slices"
	"sync"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/op"
)

// A GPU idles during the rehearsal of a large job, which has thousands of launches. So it remembers the latest ones.

const mostRehearsals = 64

// A script is all that the launches of a large job depend on.
type script struct {
	largeKind
	options      op.Options
	coefficients op.Coefficients
	size         op.Size
	whole        int
	operands     [statusSlot + 1]role
}

type role struct {
	array.Layout
	onGPU     bool
	alignment uint64
	// twin is the first operand with the same address.
	twin int
}

func (t *task) script() script {
	s := script{largeKind: t.largeKind(), options: t.options, coefficients: t.coefficients, size: t.size, whole: t.whole}
	for i := range t.views {
		a := &t.views[i]
		if s.operands[i].Layout = a.layout; a.GPU() != nil {
			twin := slices.IndexFunc(t.views[:], func(b Array) bool { return b.GPU() != nil && b.addr() == a.addr() })
			s.operands[i] = role{a.layout, true, a.addr() % chunkAlignment, twin}
		}
	}
	return s
}

// A rehearsal is what sequence.rehearse finds.
type rehearsal struct {
	size, peak int
	kernels    []*kernel
	waits      bool
}

type rehearsals struct {
	mu     sync.Mutex
	latest map[script]rehearsal
	kinds  map[largeKind]bool // of all there were
}

func (r *rehearsals) recall(s *script) (rehearsal, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	found, ok := r.latest[*s]
	return found, ok
}

func (r *rehearsals) remember(s *script, found rehearsal) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.kinds == nil {
		r.latest, r.kinds = map[script]rehearsal{}, map[largeKind]bool{}
	}
	if len(r.latest) >= mostRehearsals {
		clear(r.latest)
	}
	r.latest[*s], r.kinds[s.largeKind] = found, true
}

// hasCompiled reports whether the kernels for a kind of call have been compiled.
func (r *rehearsals) hasCompiled(kind largeKind) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.kinds[kind]
}

// plan is rehearse, unless the GPU remembers the job.
func (q *sequence) plan() (size int, err error) {
	if !q.job.large {
		return q.rehearse()
	}
	memory, s := &q.job.device.gpu.rehearsals, q.job.script()
	if r, ok := memory.recall(&s); ok {
		q.peak, q.kernels, q.waits = r.peak, append(q.kernels[:0], r.kernels...), r.waits
		return r.size, nil
	}
	if size, err = q.rehearse(); err == nil {
		memory.remember(&s, rehearsal{size, q.peak, slices.Clone(q.kernels), q.waits})
	}
	return size, err
}
