package main

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/op"
)

type cell struct {
	op, dtype string
	n         int
}

// timing is a library's nanoseconds a matrix.
type timing struct {
	library string
	ns      float64
}

// fastest holds the best timing of each cell.
type fastest map[cell]timing

func (f fastest) add(c cell, t timing) {
	if old, ok := f[c]; !ok || t.ns < old.ns {
		f[c] = t
	}
}

// machine has the timings in docs/data/NAME.tsv: the columns of "manymat bench --tsv", with other libraries'
// rows among ours.
type machine struct {
	name, title string
	headline    bool // whether the README shows it
	ours, peers fastest
}

func readMachines(root string) ([]machine, error) {
	machines := []machine{
		{name: "h100", title: "H100", headline: true},
		{name: "h200", title: "H200"},
		{name: "epyc", title: "one AVX2 core", headline: true},
		{name: "xeon", title: "one Xeon core"},
		{name: "zen5", title: "one Zen 5 core"},
	}
	for i := range machines {
		path := filepath.Join(root, "docs", "data", machines[i].name+".tsv")
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		if err := machines[i].parse(string(text)); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	return machines, nil
}

func (m *machine) parse(text string) error {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord = '\t', 6
	rows, err := reader.ReadAll()
	if err != nil || len(rows) == 0 {
		return cmp.Or(err, errors.New("it is empty"))
	}
	m.ours, m.peers = fastest{}, fastest{}
	for _, row := range rows[1:] {
		n, errOrder := strconv.Atoi(row[3])
		ns, errTime := strconv.ParseFloat(row[5], 64)
		if err := errors.Join(errOrder, errTime); err != nil {
			return err
		}
		switch c, t := (cell{row[1], row[2], n}), (timing{row[0], ns}); {
		case t.library == "manymat":
			m.ours.add(c, t)
		case c.op == "inv": // a general inverse does the job of spdinv too
			m.peers.add(cell{"spdinv", c.dtype, n}, t)
			m.peers.add(c, t)
		case c.op != "copy":
			m.peers.add(c, t)
		}
	}
	return nil
}

// orders returns those at which we timed any of the operations.
func (m machine) orders(ops ...string) []int {
	orders := map[int]bool{}
	for c := range m.ours {
		if slices.Contains(ops, c.op) {
			orders[c.n] = true
		}
	}
	return slices.Sorted(maps.Keys(orders))
}

// speedup returns the fastest peer's time over ours, or 0 unless both were timed.
func (m machine) speedup(c cell) float64 {
	if ours, ok := m.ours[c]; ok {
		return m.peers[c].ns / ours.ns
	}
	return 0
}

// floor returns the time to move a float64 call's operands at the rate of the machine's fastest copy.
func (m machine) floor(name string, n int) float64 {
	o, bytes := op.Lookup(name), 0
	for i := range o.Operands(0) {
		form := o.Operand(i).Form
		rows, cols := form.Dims(o.UsualSize(n), 0)
		bytes += rows * cols * form.DType(array.F64).Size()
	}
	rate := 0.0
	for _, k := range m.orders("copy") {
		if copied, ok := m.ours[cell{"copy", "f64", k}]; ok {
			rate = max(rate, float64(2*k*k*array.F64.Size())/copied.ns)
		}
	}
	return float64(bytes) / rate
}
