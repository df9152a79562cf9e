package bench

import (
	"fmt"
)

// TSVHeader names the columns of TSV.
const TSVHeader = "peer\top\tdtype\tn\tbatch\tns_per_matrix"

// TSV returns a row for scripts. Its peer is manymat only for Resident, the mode that other libraries
// are compared in. For Compile, the time is that of the kernel, with a batch of 1.
func (m Mode) TSV(r Result) string {
	peer := "manymat"
	if m != Resident {
		peer += ":" + string(m)
	}
	if m == Compile {
		r.Batch = 1
	}
	return fmt.Sprintf("%s\t%s\t%v\t%d\t%d\t%s", peer, r.name, r.DType, r.N, r.Batch, figure(1e9*r.Seconds/float64(r.Batch)))
}

// Header names the columns of Row.
func (m Mode) Header() string {
	switch m {
	case Compile:
		return line("op", "dtype", "n", "plan", "ms/kernel", "registers", "spill bytes")
	case Latency:
		return line("op", "dtype", "n", "plan", "batch", "µs/call")
	case Resident:
		return line("op", "dtype", "n", "plan", "batch", "ns/matrix", "GFLOP/s", "GB/s")
	}
	return line("op", "dtype", "n", "plan", "batch", "ns/matrix", "GB/s in", "GB/s out")
}

// Row returns a line of the table for people.
func (m Mode) Row(r Result) string {
	plan := "-"
	if r.isLarge() {
		plan = "blocked"
	} else if r.Op != Copy && !r.Op.IsBanded() {
		plan = r.Kernel.Plan.String()
	}
	row := func(figures ...any) string { return line(r.name, r.DType, r.N, plan, figures...) }
	giga := func(amount float64) string { return figure(amount / r.Seconds / 1e9) }
	in, out := float64(r.bytes(r.Op.Inputs)), float64(r.bytes(r.Op.Outputs))
	each := figure(1e9 * r.Seconds / float64(r.Batch))
	switch m {
	case Compile:
		return row(figure(1e3*r.Seconds), r.Kernel.Registers, r.Kernel.SpillBytes)
	case Latency:
		return row(r.Batch, figure(1e6*r.Seconds))
	case Resident:
		return row(r.Batch, each, giga(r.Op.Flops(r.DType, r.size)*float64(r.Batch)), giga(in+out))
	}
	return row(r.Batch, each, giga(in), giga(out))
}

// line has columns of fixed width, so that each row can be printed as soon as it is measured.
func line(name string, dtype, n any, plan string, figures ...any) string {
	text := fmt.Sprintf("%-12s%-5v%4v", name, dtype, n)
	for _, f := range figures {
		text += fmt.Sprintf("%12v", f)
	}
	return text + "  " + plan
}

// figure keeps four digits, and writes no exponent for a large number.
func figure(x float64) string {
	if x >= 1000 {
		return fmt.Sprintf("%.0f", x)
	}
	return fmt.Sprintf("%.4g", x)
}
