package tile

import (
	"fmt"

	"github.com/manymat/manymat/internal/ir"
)

// Target is what a kernel must know about the processor that will run it.
type Target struct {
	// VectorBytes is the width of a CPU's vectors. It is 0 for a GPU.
	VectorBytes int
	// Registers is the number of vector registers of a CPU.
	Registers int
	// SharedBytes is the most shared memory that a GPU gives a block. Zero stands for what every GPU gives.
	SharedBytes int
	// TensorCores says that a GPU has ir.TileProduct.
	TensorCores bool
	// Lanes, unless 0, is the size of a GPU's block wherever a matrix needs no more: 1, or whole subgroups.
	Lanes int
}

// IsGPU reports whether lanes are threads that can cooperate on a matrix.
func (t Target) IsGPU() bool { return t.VectorBytes == 0 }

// Plan says how a matrix is laid over lanes. Plans are data: they change speed, not algorithms.
type Plan struct {
	// Rows×Cols lanes hold a matrix in registers, cyclically. Both are powers of two, and
	// Cols ≤ Rows ≤ 32. A CPU has 1×1.
	Rows, Cols int
	// Panel, unless 0, keeps the matrix of a single lane in scratch memory instead, and applies that
	// many rank-one updates in one pass, to Strip rows at a time.
	Panel, Strip int
	// Parked keeps that many of a lane's columns in shared memory, or as many as fit, to spare its registers.
	Parked int
	// Memory keeps Arrays in memory, where Rows·Cols lanes work on them, and unrolls their short loops
	// Strip times. Without it they need a grid of 1×1.
	Memory bool
	// Resident, unless 0, is the most matrices that Memory puts in a GPU's shared memory. The others, and
	// any that do not fit, go to the workspace.
	Resident int
	// Tiled keeps a Block in the registers of the grid although there is Memory. The grid may then have more
	// columns than rows.
	Tiled bool
	// Height, unless 0, is how many rows of a tall operand are taken at a time.
	Height int
	// Unroll writes out every step, in place of loops.
	Unroll bool
	// Stage passes a GPU's loads and stores through shared memory, so that they coalesce.
	Stage bool
	// Shared sends rows to other lanes through shared memory, in place of shuffles.
	Shared bool
	// Depth is how many columns of a Series a sum copies at a time: to private memory for a panel, and to shared memory
	// for a grid. Without it, a grid reads them where they lie.
	Depth int
	// Parts, unless 0, makes a product in that many bands of rows, one after another, to spare registers.
	Parts int
	// Along has a CPU multiply one real matrix after another, with its vectors along their lines, in tiles of Strip lines
	// by Panel vectors. It is ignored where the operands do not allow that.
	Along bool
	// Tensor has a grid sum products on tensor cores.
	Tensor bool
	// Pair lets a CPU work on two vectors of matrices at once, which hides latency in tiny kernels.
	Pair bool
	// Block, unless 0, is the lanes of a GPU's block, where a matrix needs no more. Small blocks spread a short batch
	// over more multiprocessors.
	Block int
	// Lockstep has the subgroups of a GPU's block iterate in step, so that they share the fetches of code that is too
	// long for the cache.
	Lockstep bool
	// Registers, unless 0, caps the registers of a GPU lane, so that more blocks run at once.
	Registers int
}

// check returns an error unless the plan can run on the target.
func (p Plan) check(t Target) error {
	powerOfTwo := func(x int) bool { return x > 0 && x&(x-1) == 0 }
	var fault string
	switch {
	case !powerOfTwo(p.Rows) || !powerOfTwo(p.Cols) || p.Cols > p.Rows && !p.Tiled || p.Rows > ir.SubgroupSize:
		fault = "rows and cols must be powers of two, with cols ≤ rows ≤ 32"
	case p.Panel < 0 || (p.Panel > 0 || p.Memory) && p.Strip < 1:
		fault = "a panel, or memory, needs a strip of at least one"
	case p.Memory && (p.Panel > 0 || p.Stage && !p.Tiled || p.Shared) || p.Resident < 0:
		fault = "memory goes with neither panels, staging nor shared rows, and needs a count of residents that is not negative"
	case (p.Panel > 0 || !t.IsGPU()) && (p.Rows > 1 || p.Stage):
		fault = "a CPU or a panel takes one lane to a matrix, without staging"
	case p.Parked < 0 || p.Parked > 0 && p.Rows*p.Cols <= ir.SubgroupSize:
		fault = "only a grid of several subgroups can park columns"
	case p.Height < 0 || p.Tiled && (!p.Memory || !t.IsGPU()):
		fault = "a height cannot be negative, and tiled needs memory and a GPU"
	case p.Shared && p.Rows == 1:
		fault = "one lane has nothing to share"
	case p.Depth < 0 || p.Depth%tileCols != 0 || p.Depth > 0 && p.Panel == 0 && !t.IsGPU():
		fault = "the depth must be a multiple of 4, and on a CPU needs a panel"
	case p.Along && p.Panel == 0:
		fault = "along needs a panel"
	case p.Block != 0 && (!t.IsGPU() || !powerOfTwo(p.Block) || p.Block < ir.SubgroupSize || p.Block > blockLanes):
		fault = "only a GPU has blocks, of 32, 64 or 128 lanes"
	case p.Lockstep && (p.Rows > 1 || p.Memory || !t.IsGPU()):
		fault = "lockstep needs a GPU, and a grid of 1x1 without memory"
	case p.Parts < 0:
		fault = "the parts cannot be negative"
	case p.Tensor && (!t.TensorCores || p.Depth == 0 || p.Rows < tileRows || p.Cols < tileCols):
		fault = "tensor needs a GPU with float64 tensor cores, a depth, and a grid of at least 8x4"
	default:
		return nil
	}
	return fmt.Errorf("invalid plan %v: %s", p, fault)
}
