package main

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/manymat/manymat/internal/op"
)

// marked matches a comment that orders a table, and the table below it. The orders are:
//
//	times MACHINE TYPES OPERATIONS    every order up to 128, from lists with commas
//	headline OPERATIONS               a few orders in float64
//	losses                            the cells where a peer is faster
var marked = regexp.MustCompile(`(?m)^<!-- chart: (.*) -->\n(\|.*\n)*`)

// refresh returns a page with all its marked tables written anew.
func refresh(page string, machines []machine) (text string, err error) {
	text = marked.ReplaceAllStringFunc(page, func(old string) string {
		mark, _, _ := strings.Cut(old, "\n")
		table := ordered(strings.Fields(marked.FindStringSubmatch(old)[1]), machines)
		if table == "" {
			err = fmt.Errorf("%s is not understood", mark)
		}
		return mark + "\n" + table
	})
	return text, err
}

func ordered(words []string, machines []machine) string {
	list := func(i int) []string { return strings.Split(words[i], ",") }
	switch {
	case len(words) == 1 && words[0] == "losses":
		return losses(machines)
	case len(words) == 2 && words[0] == "headline":
		return headline(machines, list(1))
	case len(words) == 4 && words[0] == "times":
		if i := slices.IndexFunc(machines, func(m machine) bool { return m.name == words[1] }); i >= 0 {
			return machines[i].times(list(2), list(3))
		}
	}
	return ""
}

func (m machine) times(dtypes, ops []string) string {
	orders := slices.DeleteFunc(m.orders(ops...), func(n int) bool { return n > op.MaxOrder })
	text := heading(orders, "n")
	for _, dtype := range dtypes {
		for _, name := range ops {
			if figures := m.figures(name, dtype, orders); slices.Max(figures) != "" {
				text += row(dtype+" "+name, figures...)
			}
		}
	}
	return text
}

func headline(machines []machine, ops []string) string {
	orders := []int{4, 8, 16, 32, 64}
	text := heading(orders, "order", "on")
	for _, name := range ops {
		for _, m := range machines {
			if m.headline {
				text += row("`"+name+"` | "+m.title, m.figures(name, "f64", orders)...)
			}
		}
	}
	return text
}

func losses(machines []machine) string {
	text := heading(nil, "on", "operation", "order and type", "the faster peer")
	for _, m := range machines {
		cells, peers := map[string][]string{}, map[string][]string{}
		for _, c := range slices.SortedFunc(maps.Keys(m.ours), func(a, b cell) int {
			return cmp.Or(cmp.Compare(a.n, b.n), cmp.Compare(a.dtype, b.dtype))
		}) {
			if speedup := m.speedup(c); speedup > 0 && speedup < 1 {
				cells[c.op] = append(cells[c.op], fmt.Sprintf("%d %s", c.n, c.dtype))
				peers[c.op] = append(peers[c.op], m.peers[c].library)
			}
		}
		for _, name := range slices.Sorted(maps.Keys(cells)) {
			slices.Sort(peers[name])
			text += row(m.title, "`"+name+"`", strings.Join(cells[name], ", "), strings.Join(slices.Compact(peers[name]), ", "))
		}
	}
	return text
}

// figures returns our time at each order, followed by how many times faster that is than the fastest peer.
func (m machine) figures(name, dtype string, orders []int) []string {
	figures := make([]string, len(orders))
	for i, n := range orders {
		c := cell{name, dtype, n}
		if ours, ok := m.ours[c]; ok {
			figures[i] = rounded(ours.ns, 3)
		}
		if speedup := m.speedup(c); speedup > 0 {
			figures[i] += " (" + rounded(speedup, 2) + "×)"
		}
	}
	return figures
}

// heading starts a table that has columns of words, and then one of numbers for each order.
func heading(orders []int, words ...string) string {
	rule := "|" + strings.Repeat("---|", len(words)) + strings.Repeat("--:|", len(orders)) + "\n"
	for _, n := range orders {
		words = append(words, strconv.Itoa(n))
	}
	return row(words[0], words[1:]...) + rule
}

func row(first string, rest ...string) string {
	return "| " + first + " | " + strings.Join(rest, " | ") + " |\n"
}

// rounded writes x with the given number of significant digits, and no exponent.
func rounded(x float64, digits int) string {
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', digits, 64), 64) // it parses what was just formatted
	return strconv.FormatFloat(x, 'f', -1, 64)
}
