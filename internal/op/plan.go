package op

import (
	_ "embed" // for the table of plans
	"fmt"
	"strconv"
	"strings"

	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/tile"
)

// family groups the operations that like the same plans. Its value names the one that was timed.
type family string

const (
	gaussJordan       family = "inv"
	eliminateAndSolve family = "solve"
	eliminate         family = "lu"
	cholesky          family = "chol"
	sweep             family = "spdinv"
	multiply          family = "matmul"
	gram              family = "cov"
	gramAndSweep      family = "covinv"
	reflect           family = "qrr"
	reflectAndSolve   family = "lstsq"

	hermitianVectors   family = "eigh"
	hermitianValues    family = "eigvalsh"
	generalVectors     family = "eig"
	generalValues      family = "eigvals"
	singularVectors    family = "svd"
	singularValuesOnly family = "svdvals"
)

// planTable comes from the tuner's timings, and for NEON from counts of instructions: see docs/performance.md.
// A line has a kind of processor, a family or an operation, an element type, and then ORDER:PLAN for rising
// orders. A plan serves all orders up to its own, and all rectangles with no more elements. That of MaxOrder also serves the few orders above it.
//
//go:embed plans.txt
var planTable string

type planRow struct {
	order int
	plan  tile.Plan
}

// planRows returns the cells of the table's line that starts with the given three words.
func planRows(key string) (rows []planRow) {
	for line := range strings.Lines(planTable) {
		cells, found := strings.CutPrefix(line, key+" ")
		if !found {
			continue
		}
		for _, cell := range strings.Fields(cells) {
			order, text, _ := strings.Cut(cell, ":")
			n, errOrder := strconv.Atoi(order)
			plan, errPlan := tile.ParsePlan(text)
			if errOrder != nil || errPlan != nil {
				panic(fmt.Sprintf("plans.txt has the bad cell %q", cell))
			}
			rows = append(rows, planRow{n, plan})
		}
	}
	return rows
}

// Processor names the kind of target in the table of plans.
func Processor(t tile.Target) string {
	switch {
	case t.IsGPU():
		return "gpu"
	case t.VectorBytes == 16:
		return "neon"
	case t.Registers >= 32:
		return "avx512"
	}
	return "avx2"
}

// tableRows returns the built-in plans of the operation if it has its own and is as it was timed, and otherwise
// those of its family. The family's do not suit a pseudo-inverse.
func (s Spec) tableRows(t tile.Target) []planRow {
	line := func(name string) []planRow { return planRows(fmt.Sprint(Processor(t), " ", name, " ", s.DType)) }
	own := line(s.Op.Name)
	cell, _ := s.Cell()
	asTimed := (s.Op.SidesInput() < 0 || s.Sides == 1) && !s.Options.Has(RCond) && cell.Order <= MaxOrder
	if s.Op == PInv || own != nil && asTimed {
		return own
	}
	return line(string(s.Op.family))
}

// Plan returns the plan to use on the target.
func (s Spec) Plan(t tile.Target) tile.Plan {
	plan := s.planFrom(t, s.tableRows(t))
	if s.Share.IsShort() {
		return s.shortPlan(t, plan)
	}
	return plan
}

// planFrom adapts the first of the rows that serves the kernel.
func (s Spec) planFrom(t tile.Target, rows []planRow) tile.Plan {
	if s.Op.IsBanded() {
		return tile.Plan{Rows: 1, Cols: 1}
	}
	if s.Op.IsProduct() {
		return s.productPlan(t, rows)
	}
	if s.Op.Reflects() {
		return s.blockPlan(t, rows)
	}
	if t.IsGPU() && s.N > stretchedOrder && s.isTriangular() {
		return stretchedGrid
	}
	if s.Op == Getrf {
		s.Size = Order(s.order(), 0)
	}
	if s.Op.Iterative() && min(s.M, s.N) > MaxOrder {
		return s.largeArrayPlan(t, rows)
	}
	for _, row := range rows {
		switch plan := row.plan; {
		case row.order*row.order < s.M*s.N && (row.order < MaxOrder || s.Op.Iterative()):
		case s.Op.Iterative() && !plan.Memory && !s.fitsRegisters():
		case s.N > MaxOrder && plan.Parked > 0 && plan.Registers > 0: // A second block no longer fits.
			return s.planFrom(t, []planRow{{row.order, s.unparked(plan)}})
		case s.Op.Iterative() || s.weight(plan) == 1:
			return plan
		case t.IsGPU():
			return s.lightened(plan)
		case plan.Panel > 0 || s.N <= 8:
			plan.Pair = false
			return plan
		}
	}
	return s.ForLongBatch().Candidates(t)[0]
}

// weight returns how much longer the kernel is than the plain one that the table was made for.
func (s Spec) weight(p tile.Plan) float64 {
	weight := 1.0
	if s.Sides == ManySides {
		weight++
	} else if s.Sides > p.Cols {
		weight += 0.3
	}
	if s.Options.Has(RCond) && s.Sides != 0 {
		weight += 1.7 // a whole inversion
	} else if s.Options.Has(RCond) {
		weight += 0.5
	}
	return weight
}

// lightened spreads the matrix over more lanes until a heavy kernel compiles quickly and has
// registers for its right-hand sides.
func (s Spec) lightened(p tile.Plan) tile.Plan {
	const fewWords = 110
	p = s.unparked(p)
	p.Unroll, p.Registers = false, 0
	for lanes := p.Rows * p.Cols; lanes < ir.MaxLanes; lanes *= 2 {
		roomy := lanes >= mostLanes || s.words(p.Rows, p.Cols) <= fewWords
		if roomy && s.weight(p)*float64(s.codeSize(p)) <= 0.75*mostCode {
			break
		}
		p = widened(p)
	}
	return p
}

// unparked returns a plan with all its columns in registers, and without what needed those to be free.
func (s Spec) unparked(p tile.Plan) tile.Plan {
	if p.Parked > 0 {
		p.Parked, p.Registers, p.Stage = 0, 0, p.Stage && s.words(p.Rows, p.Cols) <= mostWords
	}
	return p
}
