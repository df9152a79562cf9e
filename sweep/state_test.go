package sweep

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/manymat/manymat"
	"github.com/manymat/manymat/internal/checkpoint"
	"github.com/manymat/manymat/internal/device/simulator"
)

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// storedJob is that of the states in testdata.
func storedJob() Job {
	job := everyKind(3, 0)
	job.Grid, job.Random = []Axis{{"s", 0, 1, 20}, {"t", -1, 1, 15}}, []Parameter{{"z", "complex"}}
	job.Reductions = append(job.Reductions, reductions("map s + t * abs(z)")...)
	return job
}

func TestShardsAndDevicesMix(t *testing.T) {
	job := storedJob()
	want := run(t, job, Options{})
	small := Job{N: 2, Entries: "0,1", All: true, Reductions: reductions("max det(A)", "keep det(A) == 0")}
	crews := [][]*manymat.Device{nil, {simulated(simulator.Config{}), simulated(simulator.Config{}), must(manymat.Open("cpu"))}, {devices["simulated"]}}
	o := Options{State: t.TempDir(), Shards: len(crews)}
	for o.Shard, o.Devices = range slices.Backward(crews) {
		wantSame(t, "the pending shards", len(must(must(New(job)).Prepare(t.Context(), o))), o.Shard+1)
		wantSame(t, "the count of a shard", run(t, job, o).Count, 100)
	}
	wantSame(t, "the merged report", must(Merge(t.Context(), o.State)), want)

	o = Options{State: t.TempDir(), Shards: 19} // Some have no matrix.
	for o.Shard = range o.Shards {
		run(t, small, o)
	}
	wantSame(t, "the merged report", must(Merge(t.Context(), o.State)), run(t, small, Options{}))
}

// TestDevicesWorkAtOnce has GPUs that launch nothing until all want to.
func TestDevicesWorkAtOnce(t *testing.T) {
	var o Options
	var ready sync.WaitGroup
	for range 3 {
		ready.Add(1)
		o.Devices = append(o.Devices, simulated(simulator.Config{Unchecked: true, OnLaunch: sync.OnceValue(func() error {
			ready.Done()
			ready.Wait()
			return nil
		})}))
	}
	job := Job{N: 1, Entries: "0,1", Count: 100_000, Reductions: reductions("count-if A", "keep A")}
	wantSame(t, "the report", run(t, job, o), run(t, job, Options{}))
}

// interrupt runs a job until it has done something.
func interrupt(t *testing.T, s *Sweep, o Options) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	o.Progress = func(int64, int64) { cancel() }
	if _, err := s.Run(ctx, o); !errors.Is(err, context.Canceled) {
		t.Fatalf("the run ended with %v", err)
	}
}

func TestResume(t *testing.T) {
	job := storedJob()
	s, o := must(New(job)), Options{State: filepath.Join(t.TempDir(), "new", "state"), Devices: []*manymat.Device{must(manymat.Open("cpu")).WithThreads(2)}}
	var done int64
	for range 2 {
		interrupt(t, s, o)
		partial, err := Merge(t.Context(), o.State)
		if wantError(t, err, "shard 0/1 is unfinished"); !errors.Is(err, ErrIncomplete) || partial.Count <= done {
			t.Fatalf("after %d matrices, a run got to %d", done, partial.Count)
		}
		done = partial.Count
		checkByHand(t, job, 0, partial)
	}
	var told []int64
	o.Checkpoint, o.Progress = time.Nanosecond, func(done, _ int64) { told = append(told, done) }
	job.Reductions[0].Expr = " " + job.Reductions[0].Expr
	wantSame(t, "the report", run(t, job, o), run(t, storedJob(), Options{}))
	wantSame(t, "the progress", []any{told[0], told[len(told)-1], slices.IsSorted(told)}, []any{done, 300, true})
}

func TestRefusedStates(t *testing.T) {
	job := Job{N: 2, Count: 90, Reductions: reductions("mean det(A)")}
	fill := func(job Job) string {
		o := Options{State: t.TempDir(), Shards: 3}
		for o.Shard = range o.Shards {
			run(t, job, o)
		}
		return o.State
	}
	other := job
	other.Seed = 1
	good, foreign := fill(job), fill(other)
	read := func(dir, name string) string { return string(must(os.ReadFile(filepath.Join(dir, name)))) }
	intact := read(good, "shard-1-of-3")
	for _, c := range []struct{ name, content, want string }{
		{"shard-1-of-3", intact[:len(intact)-1], "shard-1-of-3 is damaged"},
		{"shard-1-of-3", intact[:200] + string([]byte{intact[200] ^ 1}) + intact[201:], "shard-1-of-3 is damaged"},
		{"shard-1-of-3", "", "shard-1-of-3 is damaged"},
		{"shard-1-of-3", strings.Replace(intact, "state 1", "state 99", 1), "shard-1-of-3 has version 99"},
		{"shard-1-of-3", read(foreign, "shard-1-of-3"), "shard-1-of-3 belongs to a different job"},
		{"shard-2-of-3", intact, "shard-2-of-3 is a double of shard-1-of-3"},
		{"shard-1-of-3 (copy)", intact, "(copy) is a double of shard-1-of-3"},
		{"job", strings.Replace(read(good, "job"), "90", "91", 1), "job is damaged"},
	} {
		o := Options{State: t.TempDir(), Shards: 3}
		ok(t, os.CopyFS(o.State, os.DirFS(good)))
		ok(t, os.WriteFile(filepath.Join(o.State, c.name), []byte(c.content), 0o666))
		_, err := Merge(t.Context(), o.State)
		wantError(t, err, c.want)
		_, err = must(New(job)).Prepare(t.Context(), o)
		wantError(t, err, c.want)
		wantSame(t, "the refused file", read(o.State, c.name), c.content)
	}

	_, err := must(New(other)).Run(t.Context(), Options{State: good, Shards: 3})
	wantError(t, err, good, "a different job: it has seed 0, and this has 1")
	_, err = must(New(job)).Run(t.Context(), Options{State: good})
	wantError(t, err, "the number of shards is 3 there, and 1 here")
	ok(t, errors.Join(os.Remove(filepath.Join(good, "shard-1-of-3")), os.Remove(filepath.Join(foreign, "job"))))
	_, err = Merge(t.Context(), good)
	wantError(t, err, "60 of 90 matrices done; shard 1/3 is missing")
	_, err = Merge(t.Context(), foreign)
	wantError(t, err, "is not the state of a sweep")
	_, err = must(New(job)).Run(t.Context(), Options{State: foreign, Shards: 3})
	wantError(t, err, "shard-0-of-3 belongs to a different job")
}

func TestOtherNumerics(t *testing.T) {
	job, o := Job{N: 2, Count: 1e4, Reductions: reductions("mean det(A)")}, Options{State: t.TempDir()}
	s := must(New(job))
	interrupt(t, s, o)
	st := must(readState(o.State))
	sh := must(st.load(0))
	st.Numerics, sh.Numerics = Numerics-1, []int{Numerics - 1}
	ok(t, errors.Join(st.save(sh), checkpoint.Write(filepath.Join(o.State, manifestName), formatVersion, checkpoint.JSON, st.manifest)))

	old, _ := Merge(t.Context(), o.State)
	wantSame(t, "the old report", []any{old.Count, old.Numerics}, []any{sh.Next, sh.Numerics})
	if _, err := s.Run(t.Context(), o); !errors.Is(err, ErrNumerics) {
		t.Fatalf("going on gave %v", err)
	}
	for _, o.MixNumerics = range []bool{true, false} { // Once it is complete, it only reports.
		wantSame(t, "the versions", run(t, job, o).Numerics, []int{Numerics - 1, Numerics})
	}
}

// TestStoredState opens a state that version 1 of the format left with one shard complete, one begun and one missing.
// Neither those files nor these figures may change: a new format gets a folder of its own.
func TestStoredState(t *testing.T) {
	o := Options{State: t.TempDir(), Shards: 3, MixNumerics: true}
	ok(t, os.CopyFS(o.State, os.DirFS("testdata/format1")))
	r, err := Merge(t.Context(), o.State)
	wantError(t, err, "shard 2/3 is missing; shard 1/3 is unfinished")
	var figures []any
	for _, x := range r.Results {
		figures = append(figures, x.Value, x.StdErr, x.Matches, x.Examples, x.Counts, x.Edges, x.Outside, x.Below, x.Values, x.Axes)
	}
	digest := sha256.Sum256(fmt.Append(nil, r.Failures, figures))
	wantSame(t, "the stored report", fmt.Sprintf("%d %d %v %v %x", r.Count, r.Failed, r.Numerics, r.Results[0].Value, digest[:8]), "132 66 [1] 0.05808080808080808 8de7a76dc621bcfb")

	for o.Shard = range o.Shards {
		run(t, storedJob(), o)
	}
	if finished := must(Merge(t.Context(), o.State)); len(finished.Numerics) == 1 {
		wantSame(t, "the finished report", finished, run(t, storedJob(), Options{}))
	}
}
