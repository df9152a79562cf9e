package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/manymat/manymat/internal/tuned"
)

func TestTuneAndExplain(t *testing.T) {
	inNewDirectory(t)
	t.Setenv(tuned.Variable, "cache")
	command(t, exitDone, "gen spd --n 7 --dtype c64 --batch 3 -o a.npy")
	const invert = "spdinv a.npy --check -o x.npy --device cpu"
	_, stderr := command(t, exitDone, invert+" --explain")
	mustContain(t, stderr, "device: cpu", "the call names it", "built-in", "registers:", "occupancy:")

	table, _ := command(t, exitDone, "tune --device cpu --ops spdinv --dtypes c64 --sizes 7 --verbose")
	mustContain(t, table, "spdinv c64 n=7", "1.00×")
	_, stderr = command(t, exitDone, invert+" --explain")
	mustContain(t, stderr, "it was tuned")

	words := strings.Fields(table)
	last := words[len(words)-1]
	_, stderr = command(t, exitDone, invert+" --explain --plan "+last)
	mustContain(t, stderr, "plan: "+last+", since the call names it")
	_, stderr = command(t, exitError, invert+" --plan 8x8")
	mustContain(t, stderr, "choose from", last)
	command(t, exitUsage, "spdinv a.npy --plan "+last)

	// Another option needs another kernel, for which the file is read again.
	saved, err := filepath.Glob("cache/plans/*/*.json")
	if err != nil || len(saved) != 1 {
		t.Fatalf("the cache has %v (error: %v)", saved, err)
	}
	must(t, os.Truncate(saved[0], 20))
	_, stderr = command(t, exitDone, invert+" --upper")
	mustContain(t, stderr, "note: the tuned plan in "+saved[0]+" is ignored", "check passed")

	command(t, exitDone, "tune --device cpu --clear")
	if _, err := os.Stat(saved[0]); !os.IsNotExist(err) {
		t.Errorf("the plan is still there (error: %v)", err)
	}
}
