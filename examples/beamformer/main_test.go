package main

import (
	"path/filepath"
	"testing"
)

func TestOnlyMinimumVarianceResolvesTheSources(t *testing.T) {
	data, err := record()
	if err != nil {
		t.Fatal(err)
	}
	conventional, capon, err := beamform(t.Context(), data)
	if err != nil {
		t.Fatal(err)
	}
	if few, most := resolved(conventional), resolved(capon); few > frames/100 || most < frames*99/100 {
		t.Errorf("delay and sum resolves %d frames of %d, and minimum variance %d", few, frames, most)
	}
	if err := draw(filepath.Join(t.TempDir(), "plot.png"), conventional[0], capon[0]); err != nil {
		t.Error(err)
	}
}
