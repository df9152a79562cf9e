package cudacpp_test

import (
	"bytes"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/manymat/manymat/internal/backend/backendtest"
	"github.com/manymat/manymat/internal/backend/cudacpp"
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/tooling"
)

// TestCorpus holds the functions of one thread to the interpreter. Package export tests warps and blocks.
func TestCorpus(t *testing.T) {
	tooling.Path(t, "c++")
	for _, precision := range []ir.Type{ir.F32, ir.F64} {
		for _, each := range backendtest.Corpus(t, backendtest.Config{Lanes: 1, Real: precision}) {
			// A function does not know its place in a batch.
			if each.Program.Listings != ([ir.MaxBuffers]ir.Listing{}) || slices.ContainsFunc(each.Program.Code, func(in ir.Instr) bool { return in.Op == ir.First }) {
				continue
			}
			t.Run(fmt.Sprint(precision, "/", each.Program.Name), func(t *testing.T) {
				t.Parallel()
				if err := each.Check(onHost(t.TempDir())); err != nil {
					t.Error(err)
				}
			})
		}
	}
}

const hostMain = `%s struct F {
%s};
#include <stdio.h>
char memory[%d];
int main() {
  fread(memory, 1, sizeof memory, stdin);
  for (long long i = 0; i < %d; i++) F::compute(%s);
  fwrite(memory, 1, sizeof memory, stdout);
}`

// onHost calls the function once for each item.
func onHost(dir string) backendtest.Executor {
	return func(p *ir.Program, args *ir.Args, memory *[ir.MaxBuffers][]byte) error {
		f := cudacpp.Function{Program: p, Params: args.Params, Work: -1, Result: -1, Arrays: make([]cudacpp.Array, ir.MaxBuffers)}
		var pointers []string
		start := 0
		for i, b := range args.Buffers {
			const tooLongToHold = 1 << 20 // so that it may be both read and written
			a := cudacpp.Array{Name: fmt.Sprintf("buffer_%c", 'a'+i), Elem: ir.F32 + ir.Type(i%(ir.MaxBuffers/2)%4), Length: tooLongToHold, Output: true}
			pointers = append(pointers, fmt.Sprintf("(%s*)(memory + %d + i * %d)", cudacpp.TypeName(a.Elem), start+int(b.Addr), b.Stride))
			f.Arrays[i], start = a, start+len(memory[i])
		}
		members, err := cudacpp.Generate(f)
		if err != nil {
			return err
		}
		macros, _ := f.Macros()
		program := filepath.Join(dir, "program")
		compile := exec.Command("c++", "-x", "c++", "-o", program, "-")
		compile.Stdin = strings.NewReader(fmt.Sprintf(hostMain, macros, members, start, args.Count, strings.Join(pointers, ", ")))
		if output, err := compile.CombinedOutput(); err != nil {
			return fmt.Errorf("%w: %.2000s", err, output)
		}
		run := exec.Command(program)
		run.Stdin = bytes.NewReader(slices.Concat(memory[:]...))
		output, err := run.Output()
		for _, data := range memory {
			output = output[copy(data, output):]
		}
		return err
	}
}

func TestRefusals(t *testing.T) {
	for reason, lanes := range map[string]int{"neither a thread nor whole warps": 8, "atomicadd has no C++": 32} {
		b := ir.NewBuilder("counter", lanes, 1)
		b.AtomicAdd(ir.Access{Elem: ir.I64}, b.Int(ir.I64, 1))
		p, err := b.Finish()
		if err == nil {
			_, err = cudacpp.Generate(cudacpp.Function{Program: p})
		}
		if err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("got the error %v, want one with %q", err, reason)
		}
	}
}
