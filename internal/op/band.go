package op

import (
	"math/bits"

	"github.com/manymat/manymat/internal/algo"
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/tile"
)

const (
	// MaxBandwidth is the most diagonals that a banded matrix can have on either side of the main one.
	MaxBandwidth = 32
	// MaxLength is the largest order of a tridiagonal, banded or sparse matrix.
	MaxLength = tile.MaxLength
)

// The operations whose order is a run-time parameter. They are not in All, whose members have one kernel for each
// size: the engine makes each call of these from several BandKernels.
var (
	Tridiag = &Operation{
		Name: "tridiag", Summary: "Solve A·X = B for tridiagonal A", LAPACK: "gtsv",
		Inputs:  []Operand{{"dl", Entries}, {"d", Diagonal}, {"du", Entries}, inB},
		Outputs: []Operand{solution}, square: 4,
	}
	BandSolve = &Operation{
		Name: "bandsolve", Summary: "Solve A·X = B for banded A", LAPACK: "gbsv",
		Inputs: []Operand{{"ab", Rectangle}, inB}, Outputs: []Operand{solution}, square: 4,
	}
	SparseSolve = &Operation{
		Name: "sparsesolve", Summary: "Solve A·X = B for sparse matrices with one pattern",
		Inputs: []Operand{{"a", Entries}, inB}, Outputs: []Operand{solution},
	}
	Banded = []*Operation{Tridiag, BandSolve, SparseSolve}
)

// IsBanded reports whether the operation is in Banded.
func (o *Operation) IsBanded() bool { return o == Tridiag || o == BandSolve || o == SparseSolve }

// Band says where the matrices of Tridiag or BandSolve have entries.
type Band struct {
	Lower, Upper int  // the bandwidths, for BandSolve
	Periodic     bool // the corners, for Tridiag
}

// Stage is the job of a BandKernel.
type Stage uint8

// The stages. Package algo explains those for rings, and package tile the last two, which only GPUs have.
const (
	Eliminate Stage = iota + 1
	SolveRing
	Condense
	Expand
	Judge
	Gather
)

// HasParts reports whether the items of the stage are parts of systems.
func (s Stage) HasParts() bool { return s == Condense || s == Expand || s == Gather }

// BandKernel holds the further constants of a kernel for Tridiag or BandSolve. In its Spec, M and N are the
// bandwidths, Sides is at most BandSides, Long says that an item has more than ShortLength rows, and an
// operand's Packing is Lines if its rows are adjacent.
type BandKernel struct {
	Stage     Stage
	Condensed bool // the matrix is an algo.CondensedRing
	Shared    bool // as in tile.Pace
	// Lone is as in tile.Pace. A long and narrow system then keeps all its factors, which fill no other lanes.
	Lone bool
}

// The operands of a BandKernel. Each has a row for each unknown, so ab is transposed. A tridiagonal matrix is
// three operands. Gather takes BandB to BandX, with BandMatrix as its table.
const (
	BandB = iota
	BandX
	BandMatrix
)

const (
	// CornerParam is 1 if the corners of a tridiagonal matrix do not count, and else 0.
	CornerParam = tile.OwnParam
	// LowerShiftParam is −1 if dl lacks its corner, and else 0.
	LowerShiftParam = tile.OwnParam + 1

	// BandSides is the most right-hand sides that share one elimination.
	BandSides = fewSides
	// ShortLength bounds the items that take a small buffer on a CPU.
	ShortLength = 512
	// RingColumns counts the columns of a condensed ring, with its right-hand side.
	RingColumns = algo.RingColumns
)

func (s *Spec) band() algo.Band {
	switch {
	case s.Band.Condensed:
		return algo.CondensedRing
	case s.Band.Stage != Eliminate:
		return algo.Ring
	}
	return algo.Band{Carried: s.M, Width: s.M + s.N}
}

func powerOfTwoIn(x int) int { return 1 << (bits.Len(uint(max(x, 1))) - 1) }

// pace chooses how the kernel walks. A GPU keeps the factors of one run in registers or of two in shared
// memory, and a CPU as many as its caches hold.
func (s *Spec) pace(t tile.Target) tile.Pace {
	const frontWords, runWords, cacheBytes = 96, 128, 4 << 20
	b := s.band()
	columns := b.Width + 1 + s.Sides
	rowWords := columns * s.DType.Size() / 4
	p := tile.Pace{
		Run: 1, Unroll: (b.Carried+1)*rowWords <= frontWords, Shared: s.Band.Shared, Lone: s.Band.Lone,
		Parts: s.Band.Stage.HasParts(),
	}
	switch {
	case !t.IsGPU():
		if p.Unroll {
			p.Run, p.Prefetch = max(4, 32/s.DType.Size()), !s.Long && !p.Lone
		}
		p.Segment = powerOfTwoIn(cacheBytes / (columns * t.VectorBytes * s.DType.Size() / s.DType.Real().Size()))
		if !s.Long {
			p.Segment = min(p.Segment, ShortLength)
		} else if s.Band.Lone && p.Unroll {
			p.Segment = tile.MaxLength
		}
	case !p.Unroll:
		p.Segment = tile.MaxLength
	case b.Unitary: // The code for a row is four times as long.
		p.Run = max(powerOfTwoIn(runWords/2/rowWords), b.Carried)
		p.Segment = p.Run
	default:
		p.Run = min(powerOfTwoIn(runWords/rowWords), ir.SubgroupSize)
		if p.Segment = p.Run; s.Storage[BandB].Packing != tile.Lines {
			p.Segment *= 2 // Registers are short there, and staging leaves the shared memory free.
		}
	}
	return p
}

// ScratchBytes returns the stride of tile.ScratchBuffer for a BandKernel whose items have the given length.
func (s *Spec) ScratchBytes(t tile.Target, length int) int {
	if s.Band.Stage == Condense || s.Band.Stage >= Judge {
		return 0
	}
	return s.band().Scratch(t, s.pace(t), s.Sides, length) * s.DType.Size()
}

// generateBand is Generate for a BandKernel, which has no choice of plans.
func (s Spec) generateBand(t tile.Target) (*ir.Program, error) {
	c := tile.Config{
		Name: s.Op.Name + "_" + s.DType.String(), DType: s.DType, N: 1, Target: t,
		Plan: tile.Plan{Rows: 1, Cols: 1}, Report: s.Report, Reproducible: s.Options.Has(Reproducible),
	}
	if t.IsGPU() {
		c.Target.Lanes = ir.SubgroupSize
	}
	if s.Band.Stage == Judge {
		c.Plan.Rows = ir.SubgroupSize
	}
	return tile.Generate(c, func(k *tile.Kernel) {
		w := k.NewWalk(s.pace(t))
		solveWith := func(solve func(*tile.Walk, algo.BandSystem)) {
			w.EachSides(s.Sides, func(columns []tile.Int) { solve(w, s.system(w, columns)) })
			w.Conclude(BandX)
		}
		switch s.Band.Stage {
		case Eliminate:
			solveWith(algo.SolveBand)
		case SolveRing:
			solveWith(algo.SolveRing)
		case Condense:
			algo.Condense(w, s.system(w, []tile.Int{k.Int(0)}))
		case Expand:
			solveWith(algo.Expand)
		case Judge:
			w.Judge(BandX)
		case Gather:
			w.Gather(BandX, BandB, BandMatrix)
		}
	})
}

// system describes the operands, for the given right-hand sides.
func (s Spec) system(w *tile.Walk, sides []tile.Int) algo.BandSystem {
	k, n := w.Kernel(), w.Param(tile.LengthParam)
	column := func(operand int, j tile.Int) tile.Track {
		return w.Column(operand, s.Storage[operand].Packing == tile.Lines, j)
	}
	system := algo.BandSystem{Band: s.band(), Derived: s.Band.Condensed}
	for side, j := range sides {
		system.Sides = append(system.Sides, column(BandB, j))
		system.Outputs = append(system.Outputs, algo.BandOutput{Track: column(BandX, j), Position: s.M, Side: side})
	}
	switch {
	case s.Band.Condensed:
		system.Diagonal = func(j tile.Int) tile.Track { return column(BandMatrix, j) }
		system.Outputs = algo.CondensedOutputs(func(j int) tile.Track { return system.Diagonal(k.Int(j)) })
	case s.Op == Tridiag:
		dl, d, du := column(BandMatrix, k.Int(0)), column(BandMatrix+1, k.Int(0)), column(BandMatrix+2, k.Int(0))
		dl.Shift, dl.From, du.To = w.Param(LowerShiftParam), w.Param(CornerParam), n.Sub(w.Param(CornerParam))
		if !system.Unitary {
			d.Fill = k.Real(1)
		}
		system.Diagonal = func(j tile.Int) tile.Track { return []tile.Track{dl, d, du}[j.Constant()] }
	default:
		system.Diagonal = func(j tile.Int) tile.Track {
			l, zero := column(BandMatrix, k.Int(system.Width).Sub(j)), k.Int(0)
			l.Shift = j.Plus(-s.M)
			l.From, l.To = zero.Sub(l.Shift).Max(zero), n.Sub(l.Shift).Min(n)
			l.Fill = l.Shift.Equals(zero).Pick(k.Real(1), k.Real(0))
			return l
		}
	}
	return system
}
