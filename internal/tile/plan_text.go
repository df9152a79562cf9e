package tile

import (
	"fmt"
	"strconv"
	"strings"
)

// String returns the text that ParsePlan reads, such as 8x4+stage+shared or 1x1+panel4+strip2.
func (p Plan) String() string {
	text := fmt.Sprintf("%dx%d", p.Rows, p.Cols)
	for _, f := range p.features() {
		if f.flag != nil && *f.flag {
			text += "+" + f.name
		} else if f.number != nil && *f.number != 0 {
			text += "+" + f.name + strconv.Itoa(*f.number)
		}
	}
	return text
}

// ParsePlan is the reverse of Plan.String.
func ParsePlan(text string) (Plan, error) {
	var p Plan
	words := strings.Split(text, "+")
	_, _ = fmt.Sscanf(words[0], "%dx%d", &p.Rows, &p.Cols) // anything amiss shows in the comparison below
	used := 1
	for _, word := range words[1:] {
		for _, f := range p.features() {
			rest, found := strings.CutPrefix(word, f.name)
			if n, err := strconv.Atoi(rest); found && f.number != nil && err == nil {
				*f.number, used = n, used+1
			} else if found && f.flag != nil && rest == "" {
				*f.flag, used = true, used+1
			}
		}
	}
	if used != len(words) || words[0] != fmt.Sprintf("%dx%d", p.Rows, p.Cols) {
		return Plan{}, fmt.Errorf("%q is not a plan: write ROWSxCOLS, then any of +stage, +shared, +unroll, +pair, +memory, +tiled, +heightN, +residentN, +parkedN, +panelN, +stripN, +depthN, +along, +partsN, +tensor, +blockN, +lockstep and +registersN", text)
	}
	return p, nil
}

// feature is a field of a Plan, other than its grid.
type feature struct {
	name   string
	flag   *bool
	number *int
}

func (p *Plan) features() []feature {
	return []feature{
		{name: "memory", flag: &p.Memory}, {name: "resident", number: &p.Resident},
		{name: "tiled", flag: &p.Tiled}, {name: "height", number: &p.Height},
		{name: "panel", number: &p.Panel}, {name: "strip", number: &p.Strip}, {name: "stage", flag: &p.Stage},
		{name: "shared", flag: &p.Shared}, {name: "unroll", flag: &p.Unroll}, {name: "pair", flag: &p.Pair},
		{name: "depth", number: &p.Depth}, {name: "along", flag: &p.Along},
		{name: "parts", number: &p.Parts}, {name: "tensor", flag: &p.Tensor},
		{name: "parked", number: &p.Parked}, {name: "block", number: &p.Block}, {name: "lockstep", flag: &p.Lockstep},
		{name: "registers", number: &p.Registers},
	}
}
