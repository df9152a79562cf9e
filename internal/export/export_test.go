package export

import (
	"strings"
	"testing"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/op"
)

func TestUsualTeamsAndNames(t *testing.T) {
	for _, c := range []struct {
		Request
		team Team
		name string
	}{
		{request(op.Inv, array.F64, 4, ""), Thread, "inv_f64_4"},
		{request(op.Inv, array.F64, 16, ""), Warp, "inv_f64_16"},
		{request(op.Inv, array.F64, 64, ""), Block, "inv_f64_64"},
		{request(op.Inv, array.F64, 4, Warp), Warp, "inv_f64_4_warp"},
		{Request{Op: op.Chol, Size: op.Order(4, 1), Threads: 64, ColumnMajor: true}, Block, "chol_f32_4_column_major_by64"},
		{Request{Op: op.TriSolve, Size: op.Order(3, 2), Options: op.Right | op.UnitDiagonal}, Thread, "trisolve_f32_3x2_right_unit_diagonal"},
		{Request{Op: op.MatMul, Size: op.Size{M: 2, N: 3, Sides: 1}}, Thread, "matmul_f32_2x3x1"},
		{Request{Op: op.Cov, Size: op.Size{M: 2, N: 5000, Sides: 2}}, Warp, "cov_f32_2x5000"},
	} {
		h := must(Generate(c.Request))
		if h.Team != c.team || h.Name != c.name {
			t.Errorf("got %s per %s, want %s per %s", h.Name, h.Team, c.name, c.team)
		}
		if strings.Contains(h.Text, "#include") {
			t.Errorf("%s includes a file", h.Name)
		}
		for _, word := range []string{"_sync", "threadIdx", "__shared__"} {
			if h.Team == Thread && strings.Contains(h.Text, word) {
				t.Errorf("%s is for one thread, but has %s", h.Name, word)
			}
		}
		if again := must(Generate(c.Request)); again.Text != h.Text {
			t.Errorf("%s differs from one time to the next", h.Name)
		}
	}
}

func TestRefusals(t *testing.T) {
	small := func(team Team, threads int, name string) Request {
		return Request{Op: op.Inv, Size: op.Order(2, 1), Team: team, Threads: threads, Name: name}
	}
	for reason, r := range map[string]Request{
		"too large for one thread":              request(op.Inv, array.F64, 48, Thread),
		"needs the registers of at least":       request(op.Inv, array.F64, 128, Warp),
		"at most 16777216":                      {Op: op.Cov, Size: op.Size{M: 2, N: 1 << 24, Sides: 2}},
		"a power of two, not 12":                small("", 12, ""),
		"too many: a thread gives it at most 1": small(Thread, 2, ""),
		"too many: a warp gives it at most 32":  small(Warp, 64, ""),
		"too few: a block gives it at least 64": small(Block, 32, ""),
		"is not a letter followed by":           small("", 0, "a-b"),
		"is a keyword":                          small("", 0, "switch"),
		"has another use":                       small("", 0, "run"),
	} {
		if _, err := Generate(r); err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("got the error %v, want one with %q", err, reason)
		}
	}
}
