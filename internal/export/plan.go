package export

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/tile"
)

// MaxThreads is the most threads that can be asked to share a matrix. More would have too few registers.
const MaxThreads = 256

const (
	// smallBytes is the size of the largest operand that a thread gets unless it asks for more.
	smallBytes = 512
	// registerBytes is the size of a thread's registers.
	registerBytes = 1 << 10
	// fitRows is how many rows of a least-squares problem a thread takes at a time, if its registers cannot hold all.
	fitRows = 8
	// mostLocalBytes bounds the scratch memory of a thread, which the driver sets aside for all that a GPU can run.
	mostLocalBytes = 16 << 10
)

// someCPU has the plans for a lane that has a matrix to itself.
var someCPU = tile.Target{VectorBytes: 64, Registers: 32}

func threadsOf(p tile.Plan) int { return p.Rows * p.Cols }

func inRegisters(p tile.Plan) bool { return !p.Memory && p.Panel == 0 }

// compile chooses the team and the plan, and writes the program.
func (h *Header) compile(spec op.Spec) (err error) {
	if err := h.checkThreads(); err != nil {
		return err
	}
	// Where a GPU lacks tensor cores, the header does without them.
	target := tile.Target{SharedBytes: cmp.Or(h.SharedBytes, ir.CommonSharedBytes), TensorCores: true, Lanes: ir.SubgroupSize}
	plans, alone := append([]tile.Plan{spec.Plan(target)}, spec.Candidates(target)...), h.threadPlan(spec)
	if h.Team == "" {
		h.Team = h.usualTeam(plans[0], alone)
	}
	if h.Team == Thread {
		h.Plan, target.Lanes, target.SharedBytes = alone, 1, ir.MaxSharedBytes
	} else if h.Plan, err = h.teamPlan(plans, alone, spec.Candidates(someCPU)); err != nil {
		return err
	}
	h.Threads = threadsOf(h.Plan)
	if h.Program, err = spec.Generate(target, h.Plan); err != nil {
		return err
	}
	switch {
	case h.Local() > mostLocalBytes:
		return fmt.Errorf("it is too large for one thread, which would need %d KiB of local memory and may have %d: export it per warp or per block",
			kibibytes(h.Local()), kibibytes(mostLocalBytes))
	case h.Shared() > target.SharedBytes:
		return fmt.Errorf("a %s would need %d KiB of shared memory, and may have %d: allow more, or give a matrix more threads",
			h.Team, kibibytes(h.Shared()), kibibytes(target.SharedBytes))
	}
	return nil
}

func kibibytes(bytes int) int { return (bytes + 1023) / 1024 }

func (r Request) checkThreads() error {
	least, most := 1, MaxThreads
	switch r.Team {
	case Thread:
		most = 1
	case Warp:
		most = ir.SubgroupSize
	case Block:
		least = 2 * ir.SubgroupSize
	}
	switch n := r.Threads; {
	case n&(n-1) != 0:
		return fmt.Errorf("the threads for a matrix must be a power of two, not %d", n)
	case n > most:
		return fmt.Errorf("%d threads for a matrix are too many: a %s gives it at most %d", n, cmp.Or(r.Team, Block), most)
	case n != 0 && n < least:
		return fmt.Errorf("%d threads for a matrix are too few: a %s gives it at least %d", n, r.Team, least)
	}
	return nil
}

// usualTeam returns a thread for what is small, and otherwise what the library's plan needs.
func (r Request) usualTeam(library, alone tile.Plan) Team {
	small := !slices.ContainsFunc(r.Operands(), func(o Operand) bool { return o.Len()*o.DType.Size() > smallBytes })
	switch {
	case r.Threads == 1, r.Threads == 0 && small && inRegisters(alone):
		return Thread
	case cmp.Or(r.Threads, threadsOf(library)) <= ir.SubgroupSize:
		return Warp
	}
	return Block
}

// threadPlan keeps the matrix in registers if it fits them.
func (r Request) threadPlan(spec op.Spec) tile.Plan {
	plans, order := spec.Candidates(someCPU), min(r.M, r.N)
	if short := spec; spec.Op.IsFit() && r.M > fitRows && r.N <= fitRows && !slices.ContainsFunc(plans, inRegisters) {
		short.M = fitRows
		if p := short.Candidates(someCPU)[0]; inRegisters(p) {
			p.Height = fitRows
			return p
		}
	}
	fits := order*order*r.DType.Size() <= registerBytes
	p := plans[max(slices.IndexFunc(plans, func(p tile.Plan) bool { return inRegisters(p) == fits }), 0)]
	p.Pair = false
	return p
}

// teamPlan returns the first of a GPU's plans that has the wanted threads, or else spreads a plan over as many.
func (r Request) teamPlan(gpu []tile.Plan, alone tile.Plan, cpu []tile.Plan) (tile.Plan, error) {
	threads := r.Threads
	if usual := threadsOf(gpu[0]); threads == 0 && r.Team == Warp {
		threads = min(usual, ir.SubgroupSize)
	} else if threads == 0 {
		threads = max(usual, 2*ir.SubgroupSize)
	}
	if alone.Stage = alone.Height == 0; inRegisters(alone) {
		gpu = append(gpu, alone)
	}
	if i := slices.IndexFunc(gpu, func(p tile.Plan) bool { return threadsOf(p) == threads }); i >= 0 {
		return gpu[i], nil
	}
	// A grid can be spread further. A tile.Array can be shared only in memory, but there by any threads.
	all := slices.Concat(gpu, cpu)
	inMemory := slices.IndexFunc(all, func(p tile.Plan) bool { return p.Memory && !p.Tiled })
	narrower := slices.IndexFunc(gpu, func(p tile.Plan) bool { return threadsOf(p) < threads && (inMemory < 0 || p.Tiled) })
	switch {
	case narrower >= 0:
		return spread(gpu[narrower], threads), nil
	case inMemory >= 0:
		p := all[inMemory]
		p.Rows, p.Cols, p.Pair = min(threads, ir.SubgroupSize), max(threads/ir.SubgroupSize, 1), false
		return p, nil
	}
	fewest := slices.MinFunc(gpu, func(p, q tile.Plan) int { return threadsOf(p) - threadsOf(q) })
	return tile.Plan{}, fmt.Errorf("a matrix needs the registers of at least %d threads, and would have %d", threadsOf(fewest), threads)
}

// spread widens a grid. A Tiled one keeps its rows, which decide the order of its sums.
func spread(p tile.Plan, threads int) tile.Plan {
	for p.Registers = 0; threadsOf(p) < threads; {
		if p.Cols < p.Rows || p.Tiled {
			p.Cols *= 2
		} else {
			p.Rows *= 2
		}
	}
	return p
}
