package export

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/tooling"
)

// userFolder has the headers that user.cu includes.
func userFolder(t *testing.T) folder {
	f := newFolder(t)
	for _, r := range []Request{
		{Op: op.Solve, DType: array.F32, Size: op.Order(3, 5), Options: op.RCond},
		{Op: op.Eigh, DType: array.C128, Size: op.Order(2, 1)},
		{Op: op.Cov, DType: array.F32, Size: op.Size{M: 3, N: 21, Sides: 3}},
		request(op.Inv, array.F64, 6, Warp),
		onTensorCores(),
		request(op.SVDVals, array.F32, 3, Block),
	} {
		r.Name = r.Op.Name
		f.write(r.Name+".cuh", []byte(must(Generate(r)).Text))
	}
	return f
}

func TestHostCompiler(t *testing.T) {
	t.Parallel()
	c, f := hostCompiler(t, "-x", "c++", "-std=c++11"), userFolder(t)
	f.run(c, "-pedantic", "-Wall", "-Wextra", "-Wshadow", "-Wconversion", "-Werror", "user.cu", "-o", "user")
	if got, want := f.run(compiler{"./user"}), "0 1 3\n1 1 nan\n"; got != want {
		t.Errorf("the program prints %q, want %q", got, want)
	}

	if _, err := f.try(c, "-ffast-math", "-E", "solve.cuh"); err == nil || !strings.Contains(err.Error(), "needs IEEE arithmetic") {
		t.Errorf("-ffast-math gives the error %v", err)
	}

	other := Request{Op: op.Solve, DType: array.F32, Size: op.Order(3, 5), Options: op.RCond, ColumnMajor: true, Name: "solve"}
	f.write("other.cuh", []byte(must(Generate(other)).Text))
	if _, err := f.try(c, "-fsyntax-only", "-include", "other.cuh", "solve.cuh"); err == nil || !strings.Contains(err.Error(), "redefinition") {
		t.Errorf("two functions of one name give the error %v", err)
	}
}

// TestNVCC takes a GPU without tensor cores, and TestNVRTC one with them.
func TestNVCC(t *testing.T) {
	t.Parallel()
	c, f := nvcc(t), userFolder(t)
	report := f.run(c, "-arch=sm_75", "--use_fast_math", "-Werror=all-warnings", "-Xptxas=-v", "-keep", "-cubin", "user.cu")
	if frames := strings.Count(report, " 0 bytes stack frame"); frames != 3 {
		t.Errorf("only %d of 3 kernels keep everything in registers:\n%s", frames, report)
	}
	// Only the first estimates of reciprocals and roots, and the user's own arithmetic, may be careless.
	allowed := regexp.MustCompile(`^(rcp|rsqrt)\.approx|^add\.ftz|^cvt\.`)
	for _, instruction := range regexp.MustCompile(`\w+[.\w]*\.(ftz|approx)[.\w]*`).FindAllString(f.read("user.ptx"), -1) {
		if !allowed.MatchString(instruction) {
			t.Fatalf("--use_fast_math gives %s", instruction)
		}
	}
}

func TestNVRTC(t *testing.T) {
	t.Parallel()
	c, f := nvcc(t), userFolder(t)
	toolkit := filepath.Dir(filepath.Dir(must(filepath.EvalSymlinks(must(exec.LookPath("nvcc"))))))
	_, err := f.try(c, "nvrtc.cpp", "-cudart=none", "-lnvrtc", "-Xlinker=-rpath="+toolkit+"/lib:"+toolkit+"/lib64", "-o", "nvrtc")
	tooling.Need(t, "NVRTC", err)
	if log := f.run(compiler{"./nvrtc"}, "user.cu", "-I.", "-arch=sm_80", "-std=c++14", "-ftz=true"); log != "" {
		t.Errorf("NVRTC says:\n%s", log)
	}
}
