package export

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/device/simulator"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/op"
)

var seed = flag.Uint64("seed", 1, "deal other types, sizes and options to the operations")

func simulatedGPU() *engine.Device { return engine.NewGPU(simulator.New(simulator.Config{})) }

// deal returns a trial for each operation, at one of the orders, with everything else at random.
func deal(t testing.TB, operations []*op.Operation, team Team, orders ...int) (trials []*trial) {
	for _, o := range operations {
		random := rand.New(rand.NewPCG(*seed, uint64(slices.Index(op.All, o)<<16+orders[0]<<8+len(team))))
		coin := func() bool { return random.IntN(2) == 0 }
		r := request(o, array.Floats[random.IntN(len(array.Floats))], orders[random.IntN(len(orders))], team)
		if o.Inputs[0].Form != op.Square && !o.IsCovariance() {
			r.N = max(r.N+random.IntN(5)-2, 1)
		}
		if HasSides(o) {
			r.Sides = []int{1, 2, 5}[random.IntN(3)]
		}
		r.Options = op.Options(random.Uint64()) & (o.Accepts | op.Reproducible)
		r.Coefficients, r.ColumnMajor = op.Coefficients{Alpha: -1.5, Beta: 0.75, DDoF: 2, Loading: 0.125, Ridge: 0.25, Cutoff: 0x1p-8}, coin()
		r.Name = fmt.Sprint(r.usualName(), "_", orders[0])
		s := style{Near: r.M <= 24 && coin(), Odd: r.M <= 24 && coin(), inPlace: coin()}
		trials = append(trials, newTrial(t, r, s))
	}
	return trials
}

// some returns every nth operation, from one that depends on the seed.
func some(first, n int) (operations []*op.Operation) {
	for i := (first + int(*seed)) % n; i < len(op.All); i += n {
		operations = append(operations, op.All[i])
	}
	return operations
}

// grow adds rows until the header has a feature, so that it does not matter where the tuning has it start.
func grow(r Request, has func(*Header) bool) Request {
	for !has(must(Generate(r))) {
		if r.M += r.M / 2; r.Op.Inputs[0].Form == op.Square {
			r.N = r.M
		}
	}
	return r
}

// onTensorCores returns a product that a warp computes on them.
func onTensorCores() Request {
	r := Request{Op: op.MatMul, DType: array.F64, Size: op.Size{M: 4, N: 5, Sides: 4}, Threads: 32}
	return grow(r, func(h *Header) bool { return h.Plan.Tensor })
}

// special returns trials for what the dealt ones may miss.
func special(t testing.TB) []*trial {
	panels := grow(request(op.Chol, array.F64, 8, Thread), func(h *Header) bool { return h.Plan.Panel > 0 })
	memory := grow(request(op.EigValsH, array.F32, 9, Thread), func(h *Header) bool { return h.Plan.Memory })
	work := grow(Request{Op: op.SVDVals, DType: array.C128, Size: op.Size{M: 200, N: 5}, Threads: 8}, func(h *Header) bool { return h.Work() > 0 })
	return []*trial{
		newTrial(t, panels, style{inPlace: true}), newTrial(t, memory, style{Near: true}),
		newTrial(t, onTensorCores(), style{}), newTrial(t, work, style{}),
		newTrial(t, Request{Op: op.Solve, Size: op.Order(5, 1), Threads: 32}, style{Odd: true}),
		newTrial(t, Request{Op: op.LstSq, Size: op.Size{M: 21, N: 2, Sides: 1}}, style{Near: true}),
		newTrial(t, Request{Op: op.Cov, Size: op.Size{M: 3, N: 300, Sides: 3}, Team: Thread}, style{}),
	}
}

func TestThreadsOnTheHost(t *testing.T) {
	checkTrials(t, hostCompiler(t, "-O0"), simulatedGPU(), deal(t, op.All, Thread, 2, 3))
}

func TestTeamsInTheEmulator(t *testing.T) {
	trials := slices.Concat(deal(t, some(0, 3), Warp, 3, 6, 9), deal(t, some(1, 6), Block, 5, 9), special(t))
	checkTrials(t, hostCompiler(t, "-O0", "-U_FORTIFY_SOURCE"), simulatedGPU(), trials)
}

// TestContraction is a test only where the processor has FMA, and the compiler knows it.
func TestContraction(t *testing.T) {
	trials := deal(t, []*op.Operation{op.Solve, op.SLogDet, op.EigValsH}, Thread, 2)
	checkTrials(t, hostCompiler(t, "-O2", "-march=native", "-ffp-contract=fast", "-U_FORTIFY_SOURCE"), simulatedGPU(), trials)
}

// TestOnGPU tells the compiler to be as careless with arithmetic as it can.
func TestOnGPU(t *testing.T) {
	gpu, c := realGPU(t), nvcc(t, "-arch=native", "--use_fast_math")
	for name, trials := range map[string][]*trial{
		"thread": deal(t, op.All, Thread, 3, 4, 5), "warp": deal(t, op.All, Warp, 4, 7, 12, 17),
		"block": deal(t, op.All, Block, 12, 20, 33), "special": special(t),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			checkTrials(t, c, gpu, trials)
		})
	}
}
