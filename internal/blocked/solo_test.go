package blocked

import (
	"testing"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/device/cuda"
	"github.com/manymat/manymat/internal/tile"
)

// TestSoloKernelsFitSharedMemory takes the greediest kernel at the greatest height that each kind of GPU gives it.
func TestSoloKernelsFitSharedMemory(t *testing.T) {
	for _, sm := range []int{70, 75, 80, 86, 90} {
		gpu := cuda.Architecture(sm)
		m := &Machine{Config: Config{Target: tile.Target{SharedBytes: gpu.SharedBytes}}}
		for _, dtype := range []array.DType{array.F32, array.F64, array.C128} {
			for _, cols := range []int{64, 256, 288} {
				var tallest solo
				for rows := 1; rows <= 1024; rows++ {
					if s, fits := m.soloFor(View{Layout: array.RowMajor(array.Shape{Rows: rows, Cols: cols}), DType: dtype}, leafCols); fits {
						tallest = s
					}
				}
				p, err := soloReflector{tallest}.Generate(m.Target)
				if err == nil {
					err = gpu.Check(p)
				}
				if err != nil {
					t.Errorf("%+v: %v", tallest, err)
				}
			}
		}
	}
}
