package op

import (
	"fmt"
	"slices"
	"testing"

	"github.com/manymat/manymat/internal/array"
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
