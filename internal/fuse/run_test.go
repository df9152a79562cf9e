package fuse

import (
	"errors"
	"slices"
	"testing"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/device/cpu"
	"github.com/manymat/manymat/internal/device/simulator"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/tile"
)

// Package kernel has most tests. These need what it does not offer.

func must[T any](x T, err error) T {
	if err != nil {
		panic(err)
	}
	return x
}

func devices() []*engine.Device {
	list := []*engine.Device{engine.NewGPU(simulator.New(simulator.Config{}))}
	for _, b := range cpu.Available() {
		list = append(list, engine.NewCPU(b, 0))
	}
	if gpu, err := engine.Open("cuda"); err == nil {
		list = append(list, gpu)
	}
	return list
}

func column[T float32 | float64](t array.DType, xs []T) *engine.Array {
	return must(engine.FromBytes(t, engine.Bytes(xs), 0, array.RowMajor(array.Shape{Count: len(xs), Rows: 1, Cols: 1})))
}

// TestTiles cuts a run into tiles of parts of an item, of one, of several and of all. Item 3 fails.
func TestTiles(t *testing.T) {
	const count, sides, bad = 7, 45, 3
	k := must(Record(array.F64, func(g *Graph) {
		a := g.Input("a", 1, 1, false)
		g.Reduce("items", Sum, RealOf(g.Index()))
		g.SolveEach(false, a, g.Integer(sides), func(j *Node) *Node {
			return Map(Mul, a, Map(Add, g.Input("b", 1, 1, false), RealOf(MulIntegers(g.Index(), j))))
		}, func(s Solution) {
			g.Store("x", s.X)
			g.Reduce("total", Sum, s.X)
			g.ReducePerItem("per item", Sum, s.X)
			g.ReducePerSide("per side", Sum, s.X)
		})
	}))
	lengths := map[string]int{"items": 1, "x": count * sides, "total": 1, "per item": count, "per side": sides}
	want, a, b := map[string][]float64{}, make([]float64, count), make([]float64, sides)
	for name, length := range lengths {
		want[name] = make([]float64, length)
	}
	for i := range count {
		if i == bad {
			continue
		}
		a[i] = float64(int(1) << i)
		want["items"][0] += float64(i)
		for j := range sides {
			b[j] = float64(j * j)
			x := b[j] + float64(i*j)
			want["x"][i*sides+j] = x
			want["total"][0] += x
			want["per item"][i] += x
			want["per side"][j] += x
		}
	}
	for _, d := range devices() {
		for _, k.maxTile = range []int{20, 40, sides, 100, maxTile} {
			got, args := map[string][]float64{}, map[string]any{"a": column(array.F64, a), "b": column(array.F64, b)}
			for name, length := range lengths {
				got[name] = make([]float64, length)
				args[name] = column(array.F64, got[name])
			}
			flagged, _ := errors.AsType[*engine.BatchError](k.Run(t.Context(), &engine.Call{Device: d}, count, args))
			if flagged == nil || !slices.Equal(flagged.Failures, []engine.Failure{{Index: bad, Code: 1, Op: op.LU}}) {
				t.Fatalf("%v, tiles of %d: the error is %v", d, k.maxTile, flagged)
			}
			for _, spoiled := range [][]float64{got["x"][bad*sides:][:sides], got["per item"][bad:][:1]} {
				if slices.ContainsFunc(spoiled, func(x float64) bool { return x == x }) {
					t.Errorf("%v, tiles of %d: the item that failed has %v", d, k.maxTile, spoiled)
				}
				clear(spoiled)
			}
			for name := range lengths {
				if !slices.Equal(got[name], want[name]) {
					t.Errorf("%v, tiles of %d: %s is %v, not %v", d, k.maxTile, name, got[name], want[name])
				}
			}
		}
	}
}

// TestPhilox runs the known answers that come with Random123 through the generated code.
func TestPhilox(t *testing.T) {
	const ones = 1<<32 - 1
	for _, c := range [][10]int64{ // a counter, a key and the block
		{0, 0, 0, 0, 0, 0, 0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8},
		{ones, ones, ones, ones, ones, ones, 0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd},
		{0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344, 0xa4093822, 0x299f31d0, 0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1},
	} {
		for _, real := range []array.DType{array.F32, array.F64} {
			k := must(Record(real, func(g *Graph) {
				matches := g.Constant(0)
				for i, want := range c[6:] {
					got := integerOf(func(e *emitter, index ...tile.Long) tile.Long {
						var w [6]tile.Word
						for i := range w {
							_, w[i] = index[0].Add(e.Long(c[i])).Words()
						}
						return tile.LongOf(e.Int(0).Word(), philox([4]tile.Word(w[:4]), [2]tile.Word(w[4:]))[i])
					}, g.Index())
					matches = Map(Add, matches, CompareIntegers(tile.Long.Equals, got, g.Integer(want)))
				}
				g.Store("matches", matches)
			}))
			for _, d := range devices() {
				single, double := make([]float32, 1), make([]float64, 1)
				matches := map[array.DType]any{array.F32: column(array.F32, single), array.F64: column(array.F64, double)}[real]
				if err := k.Run(t.Context(), &engine.Call{Device: d}, 1, map[string]any{"matches": matches}); err != nil || single[0] != 4 && double[0] != 4 {
					t.Errorf("%v, %v: the block for %x is wrong: %v", d, real, c[:6], err)
				}
			}
		}
	}
}
