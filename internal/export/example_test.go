package export

import (
	"path/filepath"
	"testing"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/op"
)

func TestTracks(t *testing.T) {
	t.Parallel()
	c, f := nvcc(t), newFolder(t)
	r := Request{Op: op.LstSq, DType: array.F32, Size: op.Size{M: 8, N: 3, Sides: 1}, Team: Thread, Name: "fit8x3"}
	f.write("fit8x3.cuh", []byte(must(Generate(r)).Text))
	f.run(c, "-I.", "-Xptxas=--warn-on-local-memory-usage,--warning-as-error", "-Wno-deprecated-gpu-targets",
		must(filepath.Abs("../../examples/tracks/tracks.cu")), "-o", "tracks")
	t.Run("on a GPU", func(t *testing.T) {
		realGPU(t)
		const want = "track 0: rank 2, so it is straight\ntrack 1: status 3\n1048574 of 1048576 radii are within 2% of the truth\n"
		if got := (folder{t, f.path}).run(compiler{"./tracks"}); got != want {
			t.Errorf("the example prints\n%s\nwant\n%s", got, want)
		}
	})
}
