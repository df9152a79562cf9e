package kernel_test

import (
	"math"
	"testing"

	"github.com/manymat/manymat"
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/kernel"
)

func philox(c [4]uint32, key [2]uint32) [4]uint32 {
	for range 10 {
		p, q := 0xD2511F53*uint64(c[0]), 0xCD9E8D57*uint64(c[2])
		c = [4]uint32{uint32(q>>32) ^ c[1] ^ key[0], uint32(q), uint32(p>>32) ^ c[3] ^ key[1], uint32(p)}
		key = [2]uint32{key[0] + 0x9E3779B9, key[1] + 0xBB67AE85}
	}
	return c
}

// documented returns the first numbers that the documentation promises. The stream is 0 for Uniform and 1 for Normal.
func documented(dtype array.DType, stream uint32, count int, seed uint64, indices ...uint64) (xs []complex128) {
	block := func(number, stream uint32, index uint64) [4]uint32 {
		return philox([4]uint32{number, stream, uint32(index), uint32(index >> 32)}, [2]uint32{uint32(seed), uint32(seed >> 32)})
	}
	for ; len(indices) > 1; indices = indices[1:] {
		w := block(0, 2, indices[0])
		seed = uint64(w[1])<<32 | uint64(w[0])
	}
	for number := uint32(0); len(xs) < count; number++ {
		w := block(number, stream, indices[0])
		draws, bits, kept := []uint64{uint64(w[0])<<32 | uint64(w[1]), uint64(w[2])<<32 | uint64(w[3])}, 64, 53
		if dtype == array.F32 {
			draws, bits, kept = []uint64{uint64(w[0]), uint64(w[1]), uint64(w[2]), uint64(w[3])}, 32, 24
		}
		uniform := func(i int) float64 { return math.Ldexp(float64(draws[i]>>(bits-kept)), -kept) }
		for i := 0; i < len(draws); i += 2 {
			x, y := uniform(i), uniform(i+1)
			if stream == 1 {
				radius := math.Sqrt(-2 * math.Log(rounded(dtype, math.Ldexp(float64(draws[i])+0.5, -bits))))
				x, y = radius*math.Cos(2*math.Pi*y), radius*math.Sin(2*math.Pi*y)
			}
			xs = append(xs, complex(x, 0), complex(y, 0))
		}
	}
	return xs[:count]
}

func TestRandomNumbersAreAsDocumented(t *testing.T) {
	const count, seed, far = 20, 0xfedc_ba98_7654_3210, 1e15 - 3
	for _, dtype := range precisions {
		for _, shape := range [][2]int{{1, 1}, {3, 3}, {13, 7}} {
			rows, cols := shape[0], shape[1]
			k := build(t, dtype, func(k *kernel.Builder) {
				seed, i := k.IntParam("seed"), k.Index().Add(k.Int(far))
				k.Store("zero", kernel.Uniform(rows, cols, k.Int(0)))
				k.Store("uniform", kernel.Uniform(rows, cols, seed, i, k.Int(-1), i))
				k.Store("normal", kernel.Normal(rows, cols, seed, i))
			})
			var first []complex128
			for _, d := range devices {
				zero, uniform, normal := newBatch(dtype, count, rows, cols), newBatch(dtype, count, rows, cols), newBatch(dtype, count, rows, cols)
				ok(t, k.Run(ctx, count, kernel.Args{"seed": uint64(seed), "zero": zero.arg(), "uniform": uniform.arg(), "normal": normal.arg()}, manymat.On(d.Device)))
				wantBits(t, "the numbers of seed 0", zero.matrices()[1].Data, documented(dtype, 0, rows*cols, 0, 0))
				for item := range uint64(count) {
					i := far + item
					wantBits(t, "the uniform numbers", uniform.matrices()[item].Data, documented(dtype, 0, rows*cols, seed, i, math.MaxUint64, i))
					wantNear(t, "the normal numbers", normal.matrices()[item].Data, documented(dtype, 1, rows*cols, seed, i), 16*epsilon(dtype))
				}
				if first == nil {
					first = normal.elements()
				}
				wantBits(t, "the normal numbers on "+d.name, normal.elements(), first)
			}
		}
	}
}

// TestRealSpectra checks the probability that a normal 3×3 matrix has only real eigenvalues, which is 2^(−3/2)
// (Edelman, 1997), to four standard errors.
func TestRealSpectra(t *testing.T) {
	inBothPrecisions(t, func(t *testing.T, d device, dtype array.DType) {
		count := map[string]int{"interp": 2000, "simulated": 1000, "cuda": 1e8}[d.name]
		if count == 0 {
			count = 200000
		}
		k := build(t, dtype, func(k *kernel.Builder) {
			values := kernel.EigVals(kernel.Normal(3, 3, k.Int(1), k.Index()))
			k.Reduce("real", kernel.Sum, values.Imag().Not().Reduce(kernel.Min))
		})
		found := newBatch(dtype, 1, 1, 1)
		ok(t, k.Run(ctx, count, kernel.Args{"real": found.arg()}, manymat.On(d.Device)))
		p, n := math.Pow(2, -1.5), float64(count)
		if got := real(found.elements()[0]) / n; math.Abs(got-p) > 4*math.Sqrt(p*(1-p)/n) {
			t.Errorf("the share among %d is %v, not %v", count, got, p)
		}
	})
}
