package main

import (
	"bytes"
	"math/cmplx"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/arrayfile"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// inNewDirectory gives the test a working directory of its own.
func inNewDirectory(t *testing.T) { t.Chdir(t.TempDir()) }

// command runs a command line, expects the exit code, and returns what was printed.
func command(t *testing.T, code int, line string) (stdout, stderr string) {
	t.Helper()
	var out, errs bytes.Buffer
	if got := run(t.Context(), strings.Fields(line), &out, &errs); got != code {
		t.Fatalf("manymat %s: exit %d, want %d\n%s%s", line, got, code, &out, &errs)
	}
	return out.String(), errs.String()
}

func mustContain(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

type shape = arrayfile.Shape

// save writes an array that repeats the given values.
func save(t *testing.T, path string, dtype array.DType, s shape, values ...complex128) {
	t.Helper()
	a, err := arrayfile.New(dtype, s)
	must(t, err)
	for i := range s.Len() {
		a.Set(i, values[i%len(values)])
	}
	target, err := arrayfile.NewTarget(path, "")
	must(t, err)
	must(t, arrayfile.Save(t.Context(), target, []arrayfile.Header{a.Header("a", min(2, len(s)))}, a))
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return data
}

// markFortran changes the header of a .npy file to say that the first axis is the fastest.
func markFortran(t *testing.T, path string) {
	t.Helper()
	must(t, os.WriteFile(path, bytes.Replace(read(t, path), []byte("False"), []byte("True "), 1), 0o644))
}

// load reads an array. Integers come back as f64.
func load(t *testing.T, spec string) *arrayfile.Array {
	t.Helper()
	source, err := arrayfile.Options{}.Open(t.Context(), spec)
	must(t, err)
	defer source.Close()
	a, err := source.Read(t.Context(), source.DType())
	must(t, err)
	a, err = a.Pack()
	must(t, err)
	return a
}

// expect checks an array against values that it repeats, and that are exact in every type.
func expect(t *testing.T, spec string, dtype array.DType, s shape, values ...complex128) {
	t.Helper()
	a := load(t, spec)
	if a.DType != dtype || !slices.Equal(a.Shape, s) {
		t.Fatalf("%s: got %v %v, want %v %v", spec, a.DType, a.Shape, dtype, s)
	}
	for i := range s.Len() {
		if got, want := a.At(i), values[i%len(values)]; got != want && (!cmplx.IsNaN(got) || !cmplx.IsNaN(want)) {
			t.Errorf("%s: element %d is %v, want %v", spec, i, got, want)
		}
	}
}

func files(t *testing.T) (names []string) {
	t.Helper()
	entries, err := os.ReadDir(".")
	must(t, err)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}
