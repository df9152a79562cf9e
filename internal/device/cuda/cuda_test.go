//go:build linux && !android && (amd64 || arm64) && !nocuda

package cuda

import (
	"encoding/binary"
	"errors"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/race"
	"github.com/manymat/manymat/internal/tooling"
)

// fakeDriver builds testdata/fakedriver.c, and returns the library's path.
func fakeDriver(t *testing.T, flags ...string) string {
	t.Setenv("MANYMAT_PTXAS", "") // The fake takes only PTX.
	cc := tooling.Path(t, "cc")
	path := filepath.Join(t.TempDir(), "libfake.so")
	if out, err := exec.Command(cc, append(flags, "-shared", "-fPIC", "-o", path, "testdata/fakedriver.c")...).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return path
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func wantText(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want one with %q", err, text)
	}
}

func program() *ir.Program {
	b := ir.NewBuilder("test", 64, 16)
	b.Store(ir.Access{Address: ir.Address{Item: b.Position(ir.OwnItem, ir.I32)}, Elem: ir.I64}, b.Param(0))
	return must(b.Finish())
}

func TestReasons(t *testing.T) {
	_, err := load(filepath.Join(t.TempDir(), "absent.so"))
	wantText(t, err, "no NVIDIA driver")
	_, err = load(fakeDriver(t, "-DcuLaunchKernel=renamed"))
	wantText(t, err, "too old: it lacks cuLaunchKernel")

	l := must(load(fakeDriver(t)))
	_, err = l.open(1)
	wantText(t, err, "Fake 11 is sm_61, older than the sm_70")
	_, err = l.open(2)
	wantText(t, err, "there is no cuda:2")
}

func TestBinding(t *testing.T) {
	g := must(must(load(fakeDriver(t))).open(0))
	want := Properties{
		Name: "Fake 10", SM: 90, Memory: 80 << 30, SharedBytes: 99 << 10,
		Multiprocessors: 132, ClockHz: 1.98e9, Float64Ratio: 2, DriverVersion: 12040,
	}
	if got := g.Properties(); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if _, err := g.Alloc(1 << 40); !errors.Is(err, ErrOutOfMemory) || err.Error() != "cuMemAlloc_v2: fake text (FAKE_ERROR)" {
		t.Errorf("a huge allocation gives %v", err)
	}
	wantText(t, g.CheckRange(16, 8), "does not know address 0x10")
	wantText(t, g.CheckRange(5000, 8), "belongs to cuda:1")
	if a, found := g.Locate(5000); !found || a != (Allocation{1, 4096, 8192}) {
		t.Errorf("an address of cuda:1 lies in %v, %v", a, found)
	}
	if _, found := g.Locate(16); found {
		t.Error("a host address lies in a GPU's allocation")
	}

	k, s, e, addr := must(g.Compile(program())), must(g.NewStream()), must(g.NewEvent()), must(g.Alloc(32))
	if k.Registers != 40 || k.LocalBytes != 16 {
		t.Errorf("the kernel is %+v", k)
	}
	host, pinned, err := g.AllocPinned(32)
	args := &ir.Args{Count: 1<<33 + 1}
	args.Buffers[0] = ir.Buffer{Addr: addr, Stride: 2*ir.MaxBuffers + ir.MaxParams}
	args.Params[ir.MaxParams-1] = 1<<40 | 7
	err = errors.Join(err, g.CheckRange(addr, 32), g.Launch(s, k, args), g.Zero(s, addr+24, 1), g.Copy(s, pinned, addr, 32), g.Record(s, e), g.Synchronize(s))
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range []uint64{1<<29 + 1, 64, uint64(s), 1 << 40} {
		if got := binary.LittleEndian.Uint64(host[8*i:]); got != want {
			t.Errorf("word %d is %#x, want %#x", i, got, want)
		}
	}
	if must(g.Capturing(s)) || !must(g.Capturing(s+1)) || !must(g.Capturing(0)) {
		t.Error("captures go unnoticed")
	}
	if !must(g.Idle(s)) || must(g.Idle(0)) || g.SynchronizeAll() != nil {
		t.Error("streams give wrong answers")
	}
	if must(g.Reached(e)) || !must(g.Reached(e)) || must(g.Elapsed(e, e)) != 1500*time.Microsecond {
		t.Error("events give wrong answers")
	}
	if n := testing.AllocsPerRun(200, func() { err = g.Launch(s, k, args) }); n > 0 && !race.Enabled || err != nil {
		t.Errorf("a launch allocates %v times (error: %v)", n, err)
	}

	// The fake keeps contexts by thread, so it notices a goroutine that moves in the middle of a call.
	var group sync.WaitGroup
	for range 16 {
		group.Go(func() {
			for range 2000 {
				if err := g.Synchronize(s); err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	group.Wait()
	if err := errors.Join(g.Unload(k), g.DestroyEvent(e), g.DestroyStream(s), g.Free(addr), g.FreePinned(pinned)); err != nil {
		t.Error(err)
	}
}

// The fake refuses to compile on a second thread.
func TestOneThreadCompiles(t *testing.T) {
	g := must(must(load(fakeDriver(t))).open(0))
	const callers = 8
	var compiled, ended sync.WaitGroup
	compiled.Add(callers)
	for range callers {
		ended.Go(func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			if k, err := g.Compile(program()); err != nil || k.Registers != 40 {
				t.Errorf("got %+v, and error %v", k, err)
			}
			compiled.Done()
			compiled.Wait() // so that no two callers have the same thread
		})
	}
	ended.Wait()
}

func TestLargeSharedMemory(t *testing.T) {
	g := must(must(load(fakeDriver(t))).open(0))
	p, args := program(), &ir.Args{Count: 1}
	args.Buffers[0].Addr = must(g.Alloc(32))
	for _, p.SharedBytes = range []int{ir.CommonSharedBytes, ir.CommonSharedBytes + 16, 99 << 10} {
		if err := g.Launch(0, must(g.Compile(p)), args); err != nil {
			t.Errorf("%d bytes: %v", p.SharedBytes, err)
		}
	}
	p.SharedBytes += 16
	_, err := g.Compile(p)
	wantText(t, err, "needs 101392 bytes of shared memory, and Fake 10 gives a block 101376")
}

func TestDriverFailures(t *testing.T) {
	_, err := load(fakeDriver(t, "-DINIT_RESULT=100"))
	wantText(t, err, "finds no GPU")
	_, err = load(fakeDriver(t, "-DINIT_RESULT=803"))
	wantText(t, err, "does not start: cuInit: unknown error (code 803)")
	_, err = must(must(load(fakeDriver(t, `-DJIT_LOG="line 7: bad"`))).open(0)).Compile(program())
	wantText(t, err, "(FAKE_ERROR): line 7: bad")
}
