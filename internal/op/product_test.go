package op_test

import (
	"slices"
	"testing"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/tile"
)

// TestProductsFitEveryGPU generates the kernels with the largest slabs, at every order where a plan ends.
func TestProductsFitEveryGPU(t *testing.T) {
	target := tile.Target{TensorCores: true}
	for _, o := range []*op.Operation{op.MatMulAdd, op.Cov, op.CovInv} {
		for _, dtype := range array.Floats {
			spec := func(n int) op.Spec {
				s := op.Spec{Op: o, DType: dtype, Size: op.Size{M: n, N: tile.ManyColumns, Sides: n}, Report: tile.Log}
				s.Options = o.Accepts & (op.TransposeB | op.RCond)
				return s
			}
			hasKernel := func(n int) bool {
				return n <= op.MaxOrder || o.BeatsBlocked(dtype, spec(n).Options, op.Size{M: n, N: n, Sides: n})
			}
			for n := 1; hasKernel(n) && (n <= 8 || !testing.Short()); n++ {
				plan := spec(n).Plan(target)
				if hasKernel(n+1) && spec(n+1).Plan(target) == plan {
					continue
				}
				if p, err := spec(n).Generate(target, plan); err != nil {
					t.Errorf("%s %v n=%d %v: %v", o.Name, dtype, n, plan, err)
				} else if p.SharedBytes > ir.CommonSharedBytes {
					t.Errorf("%s %v n=%d %v needs %d bytes of shared memory", o.Name, dtype, n, plan, p.SharedBytes)
				}
			}
		}
	}
}

func TestTensorCoresAreRefusedWhereTheyCannotServe(t *testing.T) {
	plan, hopper := tile.Plan{Rows: 8, Cols: 4, Depth: 16, Tensor: true}, tile.Target{TensorCores: true}
	spec := func(o *op.Operation, dtype array.DType, opts op.Options) op.Spec {
		return op.Spec{Op: o, DType: dtype, Size: o.UsualSize(64), Options: opts}
	}
	for _, c := range []struct {
		op.Spec
		target tile.Target
	}{
		{spec(op.MatMul, array.F64, 0), gpu},
		{spec(op.MatMul, array.F64, op.Reproducible), hopper},
		{spec(op.MatMul, array.F32, 0), hopper},
		{spec(op.CovInv, array.F64, 0), hopper},
		{spec(op.Inv, array.F64, 0), hopper},
	} {
		if _, err := c.Generate(c.target, plan); err == nil || c.Plan(c.target).Tensor {
			t.Errorf("%s %v with options %b may use tensor cores on %+v", c.Op.Name, c.DType, c.Options, c.target)
		}
	}
}

// TestProductsAlongLinesKeepTheirBits has whole and partial tiles, and every mix of layouts, most of which cannot run along lines.
func TestProductsAlongLinesKeepTheirBits(t *testing.T) {
	along := tile.Plan{Rows: 1, Cols: 1, Panel: 2, Strip: 3, Depth: 16, Along: true}
	for mix := range 32 {
		p := sizedProblem(op.MatMulAdd, []array.DType{array.F32, array.F64}[mix/16], 0, op.Size{M: 10, N: 7, Sides: 19}, false)
		for i, l := range p.layouts {
			if mix>>i&1 != 0 {
				p.layouts[i] = array.RowMajor(l.Transposed().Shape).Transposed()
			}
		}
		want, errPlain := p.run(avx2, tile.Plan{Rows: 1, Cols: 1, Panel: 2, Strip: 2})
		if got, err := p.run(avx2, along); err != nil || errPlain != nil || !slices.Equal(got, want) {
			t.Errorf("%v with the layouts %v differs along lines (errors: %v, %v)", p.dtype, p.layouts, err, errPlain)
		}
	}
}
