package main

import (
	"bytes"
	"encoding/json"
	"image/png"
	"os"
	"strings"
	"testing"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/engine"
)

const zeroOne = "sweep --n 3 --entries 0,1 --all "

func TestSweepPrints(t *testing.T) {
	out, _ := command(t, exitDone, zeroOne+"--count-if abs(det(A))<0.5 --max det(A) --hist det(A) --mean trace(A) --keep det(A)==-2 --first 1")
	mustContain(t, out, "matrices: 512\nfailed: 0\n", "count-if abs(det(A))<0.5: 338, or 0.66015625 of all",
		"max det(A): 2\nmatrix 238:\n  0  1  1\n  1  0  1\n  1  1  0\n", "      0    338   0.66015625\n", "mean trace(A): 1.5 ± 0.038", "keep det(A)==-2: 3,")

	out, _ = command(t, exitDone, zeroOne+"--json --max det(A) --hist det(A) --count-if det(A)==0 --min log(A[0,0]) --keep det(A)==2 --first 1")
	want := `{"count":512,"failed":0,"results":[` +
		`{"expr":"det(A)","index":"238","kind":"max","matrix":[[0,1,1],[1,0,1],[1,1,0]],"value":2},` +
		`{"above":0,"below":0,"counts":[3,84,338,84,3],"expr":"det(A)","kind":"hist","outside":0,"values":[-2,-1,0,1,2]},` +
		`{"expr":"det(A)==0","kind":"count-if","value":338},` +
		`{"expr":"log(A[0,0])","index":"0","kind":"min","matrix":[[0,0,0],[0,0,0],[0,0,0]],"value":"-inf"},` +
		`{"expr":"det(A)==2","kind":"keep","matches":[{"index":"238","matrix":[[0,1,1],[1,0,1],[1,1,0]]}],"value":3}],"failures":[],"numerics":[`
	mustContain(t, out, want)

	out, errs := command(t, exitFlagged, "sweep --matrix t --grid t=-1:1:3 --map inv(A) --max t --json")
	mustContain(t, out, `"failed":1`, `"values":[-1,null,1]`, `"parameters":{"t":1}`, `"failures":[{"index":"1","op":"inv","status":"singular"}]`)
	mustContain(t, errs, "1 of 3 matrices failed", "matrix 1: inv: singular")
}

func TestSweepAt(t *testing.T) {
	inNewDirectory(t)
	out, _ := command(t, exitFlagged, "sweep --matrix k,1i;0,0 --grid k=0:2*pi:5 --max abs(trace(A)) --mean norm(inv(A)) --at 2 -o a.npy")
	mustContain(t, out, "k = 3.141592654\n", "abs(trace(A)) = 3.141592654\n", "norm(inv(A)) failed in inv: singular")
	expect(t, "a.npy", array.C128, shape{2, 2}, 3.141592653589793, 1i, 0, 0)
	out, _ = command(t, exitDone, "sweep --n 4 --entries 0,1,2,3,4,5,6,7,8,9 --all --at 9007199254740993 --json")
	mustContain(t, out, `{"index":"9007199254740993","matrix":[[9,0,0,7],[1,9,9,2],[5,4,7,4],[0,9,9,3]]`)
	command(t, exitDone, "sweep --n 3 --dtype c64 --at 1e15 -o c.npy")
	if a := load(t, "c.npy"); a.DType != array.C64 || imag(a.At(0)) == 0 {
		t.Errorf("--dtype c64 gives %v, and starts with %v", a.DType, a.At(0))
	}
}

func TestSweepFiles(t *testing.T) {
	inNewDirectory(t)
	const grid = "sweep --matrix x,y;-y,x --grid x=0:1:2 --grid y=1:3:3 "
	command(t, exitDone, grid+"--map det(A) --mean x -o map.npy")
	expect(t, "map.npy", array.F64, shape{2, 3}, 1, 4, 9, 2, 5, 10)
	command(t, exitDone, grid+"--bins 2 --density eigvals(A) --range -0.5:1.5,0:2.5 --hist y/2 --range 0:2 --keep y>2 -o all.npz")
	expect(t, "all.npz:counts_0", array.F64, shape{2, 2}, 1)
	expect(t, "all.npz:imag_edges_0", array.F64, shape{3}, 0, 1.25, 2.5)
	expect(t, "all.npz:outside_0", array.F64, shape{1}, 8)
	expect(t, "all.npz:counts_1", array.F64, shape{2}, 2, 4)
	expect(t, "all.npz:edges_1", array.F64, shape{3}, 0, 1, 2)
	expect(t, "all.npz:indices", array.F64, shape{2}, 2, 5)
	expect(t, "all.npz:matrices", array.F64, shape{2, 2, 2}, 0, 3, -3, 0, 1, 3, -3, 1)
	for _, file := range []string{"h.npy", "h.csv", "h.mat:counts"} {
		command(t, exitDone, zeroOne+"--hist det(A) -o "+strings.TrimSuffix(file, ":counts"))
		if a := load(t, file); a.Shape.Len() != 5 || a.At(2) != 338 {
			t.Errorf("%s has the shape %v", file, a.Shape)
		}
	}
	data := read(t, "h.npy")
	if mustContain(t, string(data), "'<i8'"); engine.Elements[int64](data[len(data)-40:])[2] != 338 {
		t.Errorf("the counts are %v", data[len(data)-40:])
	}
	command(t, exitFlagged, grid+"--mean 1/(y-2) -o failed.npz")
	expect(t, "failed.npz:failures", array.F64, shape{2}, 1, 4)
	if out, _ := command(t, exitDone, grid+"--map x+y --format csv"); out != "1.0,2.0,3.0\n2.0,3.0,4.0\n" {
		t.Errorf("the map as text is %q", out)
	}
	command(t, exitDone, grid+"--keep y>9 -o none.npz")
	expect(t, "none.npz:count", array.F64, shape{1}, 0)
}

func TestSweepPlots(t *testing.T) {
	inNewDirectory(t)
	// The one eigenvalue lies in the upper left quarter.
	command(t, exitDone, "sweep --matrix -1+1i --density A --range -2:2 --bins 2 --plot d.png")
	picture, err := png.Decode(bytes.NewReader(read(t, "d.png")))
	must(t, err)
	for quarter := range 4 {
		size := picture.Bounds().Max
		if r, g, b, _ := picture.At(size.X*(1+quarter%2)/3, size.Y*(1+quarter/2)/3).RGBA(); (r+g+b > 0) != (quarter == 0) {
			t.Errorf("quarter %d has the colour %d %d %d", quarter, r, g, b)
		}
	}
	command(t, exitFlagged, "sweep --matrix x/y --grid x=1:-1:5 --grid y=0:1e-9:3 --map A --hist A --hist x>0 --plot m.svg")
	mustContain(t, string(read(t, "m.svg")), "<svg", ">x</text>", ">y</text>", ">Count</text>", "A, over 14 matrices")
	command(t, exitDone, "sweep --matrix 1 --grid t=0:1:9 --map t^2 --map 1 --plot c.svg")
	command(t, exitFlagged, "sweep --matrix log(-1) --grid s=0:0:1 --grid t=0:1:2 --map A --hist round(A) --density A --plot nothing.svg")
}

func TestSweepShards(t *testing.T) {
	inNewDirectory(t)
	const job = "sweep --n 3 --count 1001 --seed 5 --mean det(A) --hist real(eigvals(A)) --min A --json"
	whole, _ := command(t, exitDone, job)
	command(t, exitDone, job+" --state s --shard 2/3")
	command(t, exitDone, job+" --state s --shard 0/3 --device cpu --threads 1")
	_, errs := command(t, exitError, "merge s -o r.npz")
	mustContain(t, errs, "shard 1/3 is missing", "--partial")
	if _, err := os.Stat("r.npz"); err == nil {
		t.Error("an incomplete merge wrote its output")
	}
	out, _ := command(t, exitDone, "merge s --partial")
	mustContain(t, out, "matrices: 667\n")
	_, errs = command(t, exitError, job+" --state s --shard 1/3 --seed 6")
	mustContain(t, errs, "s holds a different job")
	command(t, exitDone, job+" --state s --shard 1/3")
	if merged, _ := command(t, exitDone, "merge s --json --plot h.svg"); merged != whole {
		t.Errorf("the shards give\n%s\nand the whole\n%s", merged, whole)
	}
}

func TestSweepEstimate(t *testing.T) {
	if testing.Short() {
		t.Skip("takes a second")
	}
	inNewDirectory(t)
	out, _ := command(t, exitDone, "sweep --n 2 --count 1e15 --mean det(A) --estimate --json --state s --slurm 10 --device cpu --threads 1")
	var got struct{ Count, Rate, Seconds, Shards float64 }
	must(t, json.Unmarshal([]byte(out), &got))
	if got.Count != 1e15 || got.Rate <= 0 || got.Seconds != got.Count/got.Rate || got.Shards != 10 || files(t) != nil {
		t.Errorf("the estimate is %s, and leaves %v", out, files(t))
	}
	for seconds, want := range map[float64]string{0.5: "0.5 seconds", 150: "2.5 minutes", 4e5: "4.63 days", 1e10: "317 years"} {
		mustContain(t, formatSeconds(seconds), want)
	}
}

func TestSweepUsage(t *testing.T) {
	inNewDirectory(t)
	const job = "sweep --n 2 --count 10 "
	for line, want := range map[string]string{
		job:                                    "say what to find",
		"sweep --n 2 --mean A":                 "needs --count",
		"sweep --n 2 --count 1.5 --mean A":     "not a whole number",
		"sweep --n 2 --count 1e30 --mean A":    "not a whole number",
		job + "--mean dett(A)":                 "column 1: unknown function \"dett\"; did you mean det?",
		job + "--mean det(A) + 1":              "quote each formula",
		job + "--mean A --bins 5":              "need a --hist or a --density",
		job + "--mean A --first 5":             "needs a --keep",
		job + "--mean A --plot p.png":          "only a histogram, a density or a map",
		job + "--hist A --density A -o r.npy":  "write .npz or .mat",
		job + "--hist A --json -o -":           "cannot share standard output",
		job + "--mean A --shard 3/3":           "write I/N",
		job + "--mean A --grid k=0:1":          "name=start:stop:count",
		job + "--mean A --random k":            "name=distribution",
		job + "--mean A --device cpu,tpu":      "choose from auto",
		job + "--mean A --checkpoint 5":        "not a time",
		job + "--mean A --slurm 2":             "--slurm needs --state",
		job + "--mean A --at 1 --plot p.png":   "--at draws nothing",
		job + "--mean A --slurm 2 --shard 0/2": "none of the others",
		"merge":                                "merge takes DIR",
		"sweep --matrix 1 --map A --plot p.png --grid a=0:1:2 --grid b=0:1:2 --grid c=0:1:2": "3 axes cannot be drawn",
	} {
		_, errs := command(t, exitUsage, line)
		mustContain(t, errs, want)
	}
	_, errs := command(t, exitError, "sweep --n 2 --count 1e18 --hist A -o nowhere/r.npz")
	if mustContain(t, errs, "cannot write"); files(t) != nil {
		t.Errorf("there are files: %v", files(t))
	}
}
