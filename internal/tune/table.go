package tune

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Row is a Timing as a line of text.
type Row struct {
	Processor, Op, DType string
	M, N                 int
	Plan                 string
	Nanoseconds          float64
	Registers, Spills    int
	CompileSeconds       float64
}

func (r Row) String() string {
	size := strconv.Itoa(r.N)
	if r.M != r.N {
		size = fmt.Sprintf("%dx%d", r.M, r.N)
	}
	return fmt.Sprintf("%s\t%s\t%s\t%s\t%s\t%.4g\t%d\t%d\t%.3f",
		r.Processor, r.Op, r.DType, size, r.Plan, r.Nanoseconds, r.Registers, r.Spills, r.CompileSeconds)
}

// Table reads rows and returns the fastest plan of each kernel, in the form of package op's plans.txt.
// That has orders only, so a row for another shape is an error.
func Table(rows io.Reader) (string, error) {
	winners := map[string]map[int]Row{}
	lines := bufio.NewScanner(rows)
	for number := 1; lines.Scan(); number++ {
		var r Row
		_, err := fmt.Sscan(lines.Text(), &r.Processor, &r.Op, &r.DType, &r.N, &r.Plan, &r.Nanoseconds)
		if err != nil {
			return "", fmt.Errorf("line %d is not a timing: %w", number, err)
		}
		key := r.Processor + " " + r.Op + " " + r.DType
		if winners[key] == nil {
			winners[key] = map[int]Row{}
		}
		if best, ok := winners[key][r.N]; !ok || r.Nanoseconds < best.Nanoseconds {
			winners[key][r.N] = r
		}
	}
	var table strings.Builder
	for _, key := range slices.Sorted(maps.Keys(winners)) {
		table.WriteString(key)
		cells := slices.SortedFunc(maps.Values(winners[key]), func(a, b Row) int { return cmp.Compare(a.N, b.N) })
		for i, r := range cells {
			if i == len(cells)-1 || cells[i+1].Plan != r.Plan {
				fmt.Fprintf(&table, " %d:%s", r.N, r.Plan)
			}
		}
		table.WriteString("\n")
	}
	return table.String(), lines.Err()
}
