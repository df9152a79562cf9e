// Package listing gives any stage of a kernel's generation, for any target.
package listing

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/backend/ptx"
	"github.com/manymat/manymat/internal/backend/simd"
	"github.com/manymat/manymat/internal/device/cpu"
	"github.com/manymat/manymat/internal/device/cuda"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/tile"
)

// Target is a GPU if SM is not 0, and otherwise a CPU.
type Target struct {
	SM      int
	Backend cpu.Backend
}

// ParseTarget parses the name of a CPU back end, or a GPU architecture such as sm_90.
func ParseTarget(name string) (Target, error) {
	const oldest = 70
	for _, b := range []cpu.Backend{cpu.AVX2, cpu.AVX512, cpu.NEON} {
		if b.String() == name {
			return Target{Backend: b}, nil
		}
	}
	digits, isGPU := strings.CutPrefix(name, "sm_")
	if sm, err := strconv.Atoi(digits); isGPU && err == nil && sm >= oldest {
		return Target{SM: sm}, nil
	}
	return Target{}, fmt.Errorf("choose from avx2, avx512, neon, and sm_%d or later", oldest)
}

// Request describes the kernel of a call on gapless batches.
type Request struct {
	Op      *op.Operation
	Options op.Options
	DType   array.DType
	op.Size
	ColumnMajor bool
	Target      Target
	// Plan, unless nil, replaces the usual plan.
	Plan *tile.Plan
}

// Stages lists the names that Stage takes, in the order of generation.
var Stages = []string{"plans", "ir", "ptx", "code"}

// Stage returns one stage of the kernel. All but the machine code are text.
func (r Request) Stage(name string) ([]byte, error) {
	spec, target := r.bind()
	plan := spec.Plan(target)
	if r.Plan != nil {
		plan = *r.Plan
	}
	switch {
	case name == "plans":
		return listPlans(spec.Choices(target)), nil
	case name == "ptx" && !target.IsGPU():
		return nil, errors.New("PTX is for GPUs: choose a target such as sm_90")
	case name == "code" && target.IsGPU():
		return nil, errors.New("a GPU's machine code is made by NVIDIA's driver or by ptxas, from the stage ptx")
	}
	program, err := spec.Generate(target, plan)
	if err != nil {
		return nil, err
	}
	switch name {
	case "ptx":
		text, err := ptx.Generate(program, r.Target.SM)
		return []byte(text), err
	case "code":
		return machineCode(program, r.Target.Backend)
	}
	return []byte(program.String()), nil
}

func (r Request) bind() (op.Spec, tile.Target) {
	layouts := make([]array.Layout, r.Op.Operands(r.Options))
	for i := range layouts {
		const several = 2
		rows, cols := r.Op.Operand(i).Form.Dims(r.Size, r.Options)
		layouts[i] = array.RowMajor(array.Shape{Count: several, Rows: rows, Cols: cols})
		if r.ColumnMajor {
			layouts[i].Row, layouts[i].Col = 1, rows
		}
	}
	target, report := engine.GPUTarget(cuda.Architecture(r.Target.SM)), tile.Log
	if b := r.Target.Backend; r.Target.SM == 0 {
		target, report = tile.Target{VectorBytes: b.VectorBytes(), Registers: b.Registers()}, tile.Mark
	}
	return r.Op.Bind(r.DType, r.Options, report, layouts, &ir.Args{}), target
}

func listPlans(plans []tile.Plan) (text []byte) {
	for _, plan := range plans {
		text = fmt.Appendln(text, plan)
	}
	return text
}

// machineCode leaves out the constants, which a disassembler would take for instructions.
func machineCode(program *ir.Program, b cpu.Backend) ([]byte, error) {
	code, err := simd.Compile(program, b.Machine())
	if err != nil {
		return nil, err
	}
	return code.Bytes[:code.Text], nil
}
