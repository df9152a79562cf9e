// Package tile lets an algorithm speak of matrices, vectors and scalars, and turns that into IR.
//
// A Plan picks one of two homes for a matrix: registers spread over a grid of lanes (grid.go), or the
// scratch memory of one lane, with updates delayed and applied in bulk (panel.go). Both perform the
// same operations on each element in the same order, so results differ between plans only in the signs
// of zeros, and where an algorithm allows a rough choice of pivot.
//
// That Matrix suits factorizations, whose steps are whole rows and columns. Iterations have the Array
// (array.go), and loops that deal its elements among the lanes (each.go). Reflections have the Block (block.go).
package tile

import (
	"cmp"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/ir"
)

// Config holds the constants of a kernel.
type Config struct {
	Name   string
	DType  array.DType
	N      int // the order of the largest matrix
	Target Target
	Plan   Plan
	Report Report
	// Reproducible stores every zero as +0.
	Reproducible bool
	// FixedSums makes the sums over a Block the same whatever the plan: see FixedWays and FixedHeight.
	FixedSums bool
	// Indirect lists the operands that a GPU reaches through tables of pointers. None of them is Dense.
	Indirect ir.BufferSet
	Rider    *Rider
	// Listings is for the operands, and the status, whose matrices lie where a list says. None of those is Dense either.
	Listings [StatusBuffer + 1]ir.Listing
}

// Kernel builds the program for one matrix of a batch.
type Kernel struct {
	Config
	b             *ir.Builder
	real, integer ir.Type

	group        int   // lanes to a matrix
	lanes, items int   // lanes and matrices to a block
	lane         Index // in the block
	member       Index // in the group: col·Plan.Rows + row
	row, col     Index // in the grid
	// visited, if there is one, is the item on which all lanes of a CPU work together.
	visited ir.Value

	outcome outcome
	outputs []Operand

	stageBytes int
	shared     sharedMemory
	private    int      // elements of private memory in use
	panels     []*panel // the matrices that may hold delayed updates
	arrays     arrayMemory
	call       *Call // the operation that a fused kernel is in, if any
	apart      bool  // the lanes of a matrix are doing different work
	auditing   bool
	lockstep   bool // all subgroups of the block are here, and take the turns of a While together
	// betweenSteps, if set, is called outside the loops of a grid's steps, with the first step of the next.
	betweenSteps func(next int)
	// afterSteps is what is to be done when the next run of steps ends.
	afterSteps []func()
	step       int // numbers the calls of a step's body; what a step fetched is stale in the next
}

// blockLanes is the preferred size of a block when a matrix needs no more than a subgroup.
const blockLanes = 128

// Generate returns the program that write describes. It ends by reporting flagged matrices and
// replacing their outputs by NaN. It may call write more than once.
func Generate(c Config, write func(*Kernel)) (*ir.Program, error) {
	if err := c.Plan.check(c.Target); err != nil {
		return nil, err
	}
	// If shared memory is short, one more matrix goes to the workspace, a column back to the registers, or
	// staging gets less.
	stageBytes, resident, limit := 36<<10, cmp.Or(c.Plan.Resident, MaxOperands), ir.CommonSharedBytes
	if c.Plan.Memory || c.Plan.Parked > 0 {
		limit = max(limit, c.Target.SharedBytes)
	}
	var draft []int
	for {
		k := newKernel(c, stageBytes)
		k.arrays.resident, k.arrays.drafted = resident, draft
		k.carry(true)
		write(k)
		k.report()
		k.carry(false)
		switch {
		case draft == nil && k.arrays.lastUse != nil && c.Target.IsGPU():
			draft = k.arrays.lastUse
		case k.shared.bytes <= limit || stageBytes < 1<<10 || resident < 0:
			return k.b.Finish()
		case c.Plan.Memory && (c.Plan.Parked == 0 || k.arrays.resident < resident):
			resident -= 1 + max(k.arrays.resident, 0)
		case c.Plan.Parked > 0 && c.Plan.Registers > 0: // It was parked to make room for another block.
			c.Plan.Parked, c.Plan.Registers = 0, 0
		case c.Plan.Parked > 0: // The column takes the registers that staging needs.
			c.Plan.Parked, c.Plan.Stage = c.Plan.Parked-1, false
		default:
			stageBytes /= 2
		}
	}
}

func newKernel(c Config, stageBytes int) *Kernel {
	k := &Kernel{Config: c, stageBytes: stageBytes, real: ir.F32, integer: ir.I32, group: c.Plan.Rows * c.Plan.Cols}
	if c.DType.Real() == array.F64 {
		k.real = ir.F64
	}
	switch {
	case !c.Target.IsGPU():
		k.lanes, k.integer = c.Target.VectorBytes/k.real.Size(), k.real.Bits()
	case c.Target.Lanes > 0 || c.Plan.Block > 0:
		k.lanes = max(k.group, cmp.Or(c.Target.Lanes, c.Plan.Block))
	case k.group > ir.SubgroupSize || c.Plan.Memory:
		k.lanes = max(k.group, ir.SubgroupSize)
	case c.Plan.Lockstep:
		k.lanes, k.lockstep = blockLanes, true
	default:
		k.lanes = blockLanes
		for c.Plan.Stage && k.lanes > ir.SubgroupSize && k.lanes/k.group*c.N*(c.N+1)*c.DType.Size() > stageBytes {
			k.lanes /= 2
		}
	}
	k.items = k.lanes / k.group
	k.widenStage()
	k.b = ir.NewBuilder(c.Name, k.lanes, k.items)
	k.b.LimitRegisters(k.registerLimit())
	if c.Rider != nil {
		c.Indirect |= c.Rider.Indirect
	}
	k.b.FollowPointers(c.Indirect)
	k.b.FollowLists(c.Listings[:])
	if c.Plan.Pair {
		k.b.AllowPairs()
	}
	k.lane = Int{k, k.b.Position(ir.Lane, k.integer)}.Index(0, k.lanes-1)
	k.member = k.modulo(k.lane, k.group)
	k.row, k.col = k.modulo(k.member, c.Plan.Rows), k.divide(k.member, c.Plan.Rows)
	k.outcome = k.newOutcome()
	return k
}

// registerLimit returns the plan's limit, or else all the registers there are if they may not suffice.
// Left alone, NVIDIA's compiler then gives up on them and spills nearly everything, to fit more blocks.
func (k *Kernel) registerLimit() int {
	const fileWords = 1 << 16 // of a multiprocessor
	crowded := k.lanes >= 512 || k.Target.IsGPU() && k.N*k.N*k.DType.Size()/4 > fileWords/2
	if k.Plan.Registers == 0 && crowded && !k.Plan.Memory {
		return fileWords / k.lanes
	}
	return k.Plan.Registers
}

// team is the narrowest scope that holds whole matrices.
func (k *Kernel) team() ir.Scope {
	if k.group > ir.SubgroupSize {
		return ir.Block
	}
	return ir.Subgroup
}

// If runs body when cond holds for this matrix, and perhaps also when it does not: matrices run side by
// side. So body must leave a matrix as it is unless cond holds.
func (k *Kernel) If(cond Mask, body func()) {
	k.branch(k.b.If, cond, body)
}

// IfRarely is If for a condition that seldom holds.
func (k *Kernel) IfRarely(cond Mask, body func()) {
	k.branch(k.b.IfRarely, cond, body)
}

func (k *Kernel) branch(open func(ir.Scope, ir.Value, func()), cond Mask, body func()) {
	defer func(outer bool) { k.lockstep = outer }(k.lockstep)
	k.lockstep = false
	switch {
	case cond.Not().never():
		body()
	case k.apart && k.group > 1:
		open(ir.PerLane, cond.v, k.region(body))
	default:
		open(k.team(), cond.v, k.region(body))
	}
}

// While repeats body until cond fails for this matrix and those beside it. As with If, body must leave
// a matrix as it is unless cond holds.
func (k *Kernel) While(cond func() Mask, body func()) {
	scope := k.team()
	if k.lockstep {
		scope = ir.Block
	}
	k.b.While(scope, func() ir.Value {
		defer k.settle()
		return cond().v
	}, k.region(body))
}

// region prepares body to be a region of the program: nothing delayed or fetched crosses its edges.
func (k *Kernel) region(body func()) func() {
	k.settle()
	return func() {
		k.fence()
		body()
		k.settle()
	}
}

// settle applies all delayed updates and forgets what was fetched.
func (k *Kernel) settle() {
	for _, p := range k.panels {
		p.flush()
	}
	k.forgetRecent()
	k.step++
}
