package op

import (
	"fmt"
	"slices"
	"testing"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/tile"
)

// TestTableIsComplete guards speed: where the table is silent, a kernel gets an untimed plan.
func TestTableIsComplete(t *testing.T) {
	for _, processor := range []string{"gpu", "avx2", "avx512", "neon"} {
		for _, o := range All {
			for _, dtype := range array.Floats {
				key := fmt.Sprint(processor, " ", o.family, " ", dtype)
				rows := planRows(key)
				rising := slices.IsSortedFunc(rows, func(a, b planRow) int { return a.order - b.order })
				if len(rows) == 0 || !rising || rows[len(rows)-1].order != MaxOrder {
					t.Errorf("%s does not rise to order %d: %v", key, MaxOrder, rows)
				}
			}
		}
	}
}

// TestEveryOperationGetsItsOwnPlans checks that nothing keeps a GPU's plan from the kernel that it was timed on.
func TestEveryOperationGetsItsOwnPlans(t *testing.T) {
	for _, o := range All {
		for _, dtype := range array.Floats {
			rows := planRows(fmt.Sprint("gpu ", o.Name, " ", dtype))
			if len(rows) == 0 {
				t.Errorf("%s %v has no plans", o.Name, dtype)
			}
			for _, row := range rows {
				cell := Cell{Op: o, DType: dtype, Order: row.order}
				if got := cell.Spec().Plan(tile.Target{TensorCores: true}); got != row.plan {
					t.Errorf("%v gets the plan %v, and the table has %v", cell, got, row.plan)
				}
			}
		}
	}
}
