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

// slack is how many times slower than the fastest a plan may be, to serve an order together with its neighbours.
const slack = 1.05

// orderTimes has the time of each plan at one order.
type orderTimes map[string]float64

// nearBest returns the plans within slack, the fastest first.
func (times orderTimes) nearBest() []string {
	plans := slices.SortedFunc(maps.Keys(times), func(a, b string) int { return cmp.Or(cmp.Compare(times[a], times[b]), cmp.Compare(a, b)) })
	limit := slack * times[plans[0]]
	return slices.DeleteFunc(plans, func(plan string) bool { return times[plan] > limit })
}

// Table reads rows and returns lines for package op's plans.txt, with as few plans as keep every order near its fastest.
// Those lines have orders only, so a row for another shape is an error.
func Table(rows io.Reader) (string, error) {
	timed := map[string]map[int]orderTimes{}
	lines := bufio.NewScanner(rows)
	for number := 1; lines.Scan(); number++ {
		var r Row
		_, err := fmt.Sscan(lines.Text(), &r.Processor, &r.Op, &r.DType, &r.N, &r.Plan, &r.Nanoseconds)
		if err != nil {
			return "", fmt.Errorf("line %d is not a timing: %w", number, err)
		}
		key := r.Processor + " " + r.Op + " " + r.DType
		if timed[key] == nil {
			timed[key] = map[int]orderTimes{}
		}
		if timed[key][r.N] == nil {
			timed[key][r.N] = orderTimes{}
		}
		times := timed[key][r.N]
		times[r.Plan] = min(cmp.Or(times[r.Plan], r.Nanoseconds), r.Nanoseconds)
	}
	var table strings.Builder
	for _, key := range slices.Sorted(maps.Keys(timed)) {
		fmt.Fprintln(&table, key, strings.Join(cover(timed[key]), " "))
	}
	return table.String(), lines.Err()
}

// cover returns the cells of a line. Each serves the longest run of orders that one plan can, from the highest order down.
func cover(timed map[int]orderTimes) (cells []string) {
	for orders := slices.Sorted(maps.Keys(timed)); len(orders) > 0; {
		top := orders[len(orders)-1]
		plans := timed[top].nearBest()
		for ; len(orders) > 0; orders = orders[:len(orders)-1] {
			near := timed[orders[len(orders)-1]].nearBest()
			common := slices.DeleteFunc(slices.Clone(plans), func(plan string) bool { return !slices.Contains(near, plan) })
			if len(common) == 0 {
				break
			}
			plans = common
		}
		cells = slices.Insert(cells, 0, fmt.Sprintf("%d:%s", top, plans[0]))
	}
	return cells
}
