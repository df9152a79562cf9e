package main

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
)

func TestFilesAreCurrent(t *testing.T) {
	for _, f := range files() {
		want, err := f.content()
		if err != nil {
			t.Fatal(err)
		}
		if got, err := os.ReadFile(filepath.Join("../../..", f.path)); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s is stale or missing: go run ./bindings/internal/generate", f.path)
		}
	}
}
