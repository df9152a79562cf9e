//go:build linux && (amd64 || arm64) && !nocuda

package lapack

import (
	"bytes"
	"flag"
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/manymat/manymat/bindings/internal/foreign"
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/tooling"
	"github.com/manymat/manymat/internal/verify"
)

// This file compares every routine with the system's LAPACK, byte by byte of the arguments' memory.

var (
	rounds  = flag.Int("rounds", 1, "how often to draw each routine at each size")
	seed    = flag.Uint64("seed", 1, "of the draws")
	sizes   = flag.String("sizes", "0 1 2 4 7 19 36 147", "the longest sides")
	devices = flag.String("devices", "cpu simulated cuda", "of which those that are present are tested")
)

var library = sync.OnceValues(func() (uintptr, error) { return purego.Dlopen("liblapack.so.3", purego.RTLD_NOW) })

// reference runs LAPACK's routine on every member of an arena.
func (p *problem) reference(name string, arena []byte) {
	routine := must(purego.Dlsym(must(library()), string("sdcz"[p.dtype])+strings.ToLower(name)+"_"))
	var pins runtime.Pinner
	defer pins.Unpin()
	const workLength = 1 << 15
	work := [...][]complex128{make([]complex128, workLength), make([]complex128, workLength)}
	for k := range p.count {
		var words []uintptr
		pass := func(p unsafe.Pointer) {
			pins.Pin(p)
			words = append(words, uintptr(p))
		}
		number := func(x int) { pass(unsafe.Pointer(new(int32(x)))) }
		letters := 0
		for _, arg := range p.args {
			switch a := arg.(type) {
			case byte:
				pass(unsafe.Pointer(&a))
				letters++
			case int:
				number(a)
			case scalar:
				pass(unsafe.Pointer(&a[0]))
			case workspace:
				if a {
					pass(unsafe.Pointer(&work[0][0]))
					number(workLength)
				} else {
					pass(unsafe.Pointer(&work[1][0]))
				}
			case *argument:
				if pass(unsafe.Pointer(&arena[a.member(k)*a.dtype.Size()])); !a.vector {
					number(a.layout.Col)
				}
			}
		}
		for range letters { // Fortran passes the lengths of strings last.
			words = append(words, 1)
		}
		purego.SyscallN(routine, words...)
	}
}

// The members of a batch. The last two are faulty, where the routine has such a fault.
const (
	members   = 5
	singular  = 3
	nonFinite = 4
)

// A trial is a problem with what it takes to judge the outcome.
type trial struct {
	problem
	*verify.Generator
	random *rand.Rand
	size   int
	// name is LAPACK's, if that is not the method's.
	name string
	// order is the n of info.
	order int
	// poisoned says that the member nonFinite has an infinite input.
	poisoned bool
	// free has the arguments that need not be LAPACK's, and freeIfSingular those that need not be for that member.
	free, freeIfSingular []*argument
	// judge, unless nil, checks what is free, for a member that is not flagged.
	judge func(t *testing.T, got, want []byte, k int)
}

func (tr *trial) pick(letters string) byte { return letters[tr.random.IntN(len(letters))] }

// shorter returns a side that is at most the size.
func (tr *trial) shorter() int { return min(tr.size, 1+tr.random.IntN(tr.size+1)) }

func (tr *trial) sides() int { return []int{1, 1, 2, 4, 11, 0}[tr.random.IntN(6)] }

func (tr *trial) tolerance() float64 {
	return verify.Threshold * float64(tr.size+4) * verify.LimitsOf(tr.dtype).Eps()
}

func largest(m verify.Matrix) (size float64) {
	for _, z := range m.Data {
		if !cmplx.IsNaN(z) {
			size = max(size, cmplx.Abs(z))
		}
	}
	return size
}

// near fails the test unless got is want, within the tolerance. It skips the NaNs of want.
func (tr *trial) near(t *testing.T, what string, got, want verify.Matrix) {
	t.Helper()
	bound := tr.tolerance() * max(largest(want), 1)
	for e, z := range want.Data {
		if !cmplx.IsNaN(z) && !(cmplx.Abs(got.Data[e]-z) <= bound) {
			t.Fatalf("%s has %v at (%d, %d), want %v", what, got.Data[e], e/want.Cols, e%want.Cols, z)
		}
	}
}

func (tr *trial) compare(t *testing.T, got, want []byte) {
	for i, arg := range tr.args {
		a, ok := arg.(*argument)
		if !ok {
			continue
		}
		if a.table > 0 {
			copy(got[a.table:][:8*tr.count], want[a.table:])
		}
		for k := range tr.count {
			what := fmt.Sprintf("argument %d of member %d", i+1, k)
			switch poisoned := k == nonFinite && tr.poisoned; {
			case poisoned && a == tr.info:
				tr.near(t, what, a.load(got, k), verify.Scalar(complex(float64(tr.order+3), 0)))
			case poisoned, slices.Contains(tr.free, a), k == singular && slices.Contains(tr.freeIfSingular, a):
			default:
				tr.near(t, what, a.load(got, k), a.load(want, k))
			}
		}
	}
	for at := 0; at < len(want); at += len(marker) {
		if bytes.HasPrefix(want[at:], marker) && !bytes.HasPrefix(got[at:], marker) {
			t.Fatalf("byte %d of the arena was overwritten, and LAPACK leaves it", at)
		}
	}
	for k := 0; k < nonFinite && tr.judge != nil && tr.size > 0; k++ {
		tr.judge(t, got, want, k)
	}
}

// expected returns the arena as LAPACK leaves it. It is spared the infinite input, on which it may hang or stop.
func (tr *trial) expected() []byte {
	arena := tr.clone()
	for _, arg := range tr.args {
		if a, ok := arg.(*argument); ok && tr.poisoned && a != tr.info {
			bytes := a.layout.Batch * a.dtype.Size()
			copy(arena[a.member(nonFinite)*a.dtype.Size():][:bytes], arena[a.member(0)*a.dtype.Size():])
		}
	}
	tr.reference(tr.name, arena)
	return arena
}

// poison makes an element of the member nonFinite infinite.
func (tr *trial) poison(a *argument, i, j int) {
	if tr.poisoned = !a.layout.IsEmpty(); tr.poisoned {
		verify.Scalar(complex(math.Inf(1), 0)).Store(tr.arena, a.dtype, a.member(nonFinite)+a.layout.Offset(0, i, j), single, 0)
	}
}

func handles() map[string]*foreign.Handle {
	all := map[string]*foreign.Handle{}
	for _, name := range strings.Fields(*devices) {
		if name == "simulated" {
			all[name] = simulated
		} else if d, err := engine.Open(name); err == nil {
			all[name] = must(foreign.NewHandle(d))
		}
	}
	return all
}

func TestRoutinesMatchLAPACK(t *testing.T) {
	_, err := library()
	tooling.Need(t, "LAPACK", err)
	longest := strings.Fields(*sizes)
	if testing.Short() {
		longest = []string{"3"}
	}
	for device, h := range handles() {
		for number, r := range routines {
			for turn := range *rounds * len(longest) {
				stream := uint64(number<<16 + turn<<4 + len(device))
				random := rand.New(rand.NewPCG(*seed, stream))
				dtype := array.Floats[(number+turn+turn/len(longest)+len(device))%4]
				tr := &trial{
					problem:   problem{method: r.method, dtype: dtype, count: members, padding: 3 * random.IntN(2), pointers: r.tables && random.IntN(2) == 0},
					Generator: verify.NewGenerator(dtype, *seed, stream), random: random, name: r.method,
				}
				tr.onHost = random.IntN(4) == 0
				must(fmt.Sscan(longest[turn%len(longest)], &tr.size))
				if tr.size > op.MaxOrder && h == simulated && *rounds == 1 { // That is slow.
					continue
				}
				t.Run(fmt.Sprintf("%s/%s/%v/%d", r.method, device, dtype, tr.size), func(t *testing.T) {
					t.Parallel()
					r.draw(tr)
					t.Logf("padding %d, pointers %v, on the host %v, arguments %v", tr.padding, tr.pointers, tr.onHost, tr.args)
					got, err := tr.run(t, h)
					check(t, err)
					tr.compare(t, got, tr.expected())
				})
			}
		}
	}
}
