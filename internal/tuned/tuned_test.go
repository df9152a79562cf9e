package tuned_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/tuned"
)

var (
	store   = tuned.Store{Model: "Some GPU/2, sm_90"}
	cell    = op.Cell{Op: op.Inv, DType: array.F64, Order: 16}
	choices = cell.Spec().Choices(store.Target)
)

func TestPlansAreKeptByModelAndCell(t *testing.T) {
	t.Setenv(tuned.Variable, t.TempDir())
	if err := store.Save(cell, choices[1]); err != nil {
		t.Fatal(err)
	}
	if plan, err := store.Load(cell); err != nil || plan == nil || *plan != choices[1] {
		t.Errorf("loaded %v (error: %v), want %v", plan, err, choices[1])
	}
	absent := func(s tuned.Store, c op.Cell) {
		t.Helper()
		if plan, err := s.Load(c); plan != nil || err != nil {
			t.Errorf("%s has the plan %v for %v (error: %v)", s.Model, plan, c, err)
		}
	}
	absent(tuned.Store{Model: "Some GPU/3, sm_90"}, cell)
	absent(store, op.Cell{Op: op.LU, DType: array.F64, Order: 16})
	absent(store, op.Cell{Op: op.Inv, DType: array.F32, Order: 16})
	absent(store, op.Cell{Op: op.Inv, DType: array.F64, Order: 15})
	absent(store, op.Cell{Op: op.Inv, DType: array.F64, Order: 16, Share: 3})
	if err := store.Clear(); err != nil {
		t.Fatal(err)
	}
	absent(store, cell)

	t.Setenv(tuned.Variable, "off")
	if err := store.Save(cell, choices[1]); err == nil || !strings.Contains(err.Error(), "MANYMAT_CACHE is off") {
		t.Errorf("saving gave the error %v", err)
	}
	absent(store, cell)
}

func TestBadFilesAreIgnoredWithANote(t *testing.T) {
	t.Setenv(tuned.Variable, t.TempDir())
	dir, err := store.Prepare()
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(dir, "inv-f64-16.json")
	whole := `{"generator":"` + op.Generator + `","plan":"` + choices[0].String() + `"}`
	bad := map[string]string{
		strings.Replace(whole, op.Generator, "older", 1):           "another version",
		strings.Replace(whole, choices[0].String(), "32x32", 1):    "damaged",
		strings.Replace(whole, `"`+op.Generator+`"`, "7", 1):       "damaged",
		strings.Repeat(" ", 1<<20) + whole:                         "damaged",
		strings.Replace(whole, choices[0].String(), "\x00\xff", 1): "damaged",
	}
	for length := range whole {
		bad[whole[:length]] = "damaged"
	}
	for content, want := range bad {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if plan, err := store.Load(cell); plan != nil || err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), path) {
			t.Errorf("%.80q gave %v and the note %v", content, plan, err)
		}
	}
	if err := errors.Join(os.Remove(path), os.Mkdir(path, 0o700)); err != nil {
		t.Fatal(err)
	}
	if plan, err := store.Load(cell); plan != nil || err == nil || !strings.Contains(err.Error(), "not a file") {
		t.Errorf("a folder gave %v and the note %v", plan, err)
	}
}

func TestReadersSeeWholePlansWhileOthersWrite(t *testing.T) {
	t.Setenv(tuned.Variable, t.TempDir())
	var writers sync.WaitGroup
	for _, mine := range choices {
		writers.Go(func() {
			for range 20 {
				if err := store.Save(cell, mine); err != nil {
					t.Error(err)
				}
				if plan, err := store.Load(cell); err != nil || plan == nil || !slices.Contains(choices, *plan) {
					t.Errorf("loaded %v (error: %v)", plan, err)
				}
			}
		})
	}
	writers.Wait()
	dir, _ := store.Dir()
	if files, err := os.ReadDir(dir); err != nil || len(files) != 1 {
		t.Errorf("the folder has %v (error: %v)", files, err)
	}
}
