// Command chart turns timings into the tables and the plot of docs/performance.md.
//
//	chart PLOT.png TITLE=TIMINGS.tsv...
//
// The files have the columns of "manymat bench --tsv", and other libraries' rows among ours.
package main

import (
	"encoding/csv"
	"errors"
	"fmt"
	"log"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/plotutil"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
)

var (
	// tables lists the operations of each table. The plot has those of the first.
	tables = [][]string{
		{"copy", "inv", "solve", "lu", "chol", "spdinv"},
		{"eigh", "svd", "eigvals", "eig"},
		{"matmul", "cov", "covinv", "qr", "lstsq"},
	}
	dtypes = []string{"f64", "f32", "c128", "c64"}
)

type cell struct {
	op, dtype string
	n         int
}

// timings holds the fastest nanoseconds a matrix, of ours and of any peer.
type timings struct {
	ours, peers map[cell]float64
}

func main() {
	log.SetFlags(0)
	if len(os.Args) < 3 {
		log.Fatal("usage: chart PLOT.png TITLE=TIMINGS.tsv...")
	}
	var panels []*plot.Plot
	for _, argument := range os.Args[2:] {
		title, path, _ := strings.Cut(argument, "=")
		t, err := read(path)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s\n\n", title)
		for _, ops := range tables {
			fmt.Println(t.table(ops))
		}
		panel, err := t.plot(title)
		if err != nil {
			log.Fatal(err)
		}
		panels = append(panels, panel)
	}
	if err := save(os.Args[1], panels); err != nil {
		log.Fatal(err)
	}
}

func read(path string) (timings, error) {
	t := timings{ours: map[cell]float64{}, peers: map[cell]float64{}}
	text, err := os.ReadFile(path)
	if err != nil {
		return t, err
	}
	reader := csv.NewReader(strings.NewReader(string(text)))
	reader.Comma, reader.FieldsPerRecord = '\t', 6
	rows, err := reader.ReadAll()
	if err != nil || len(rows) == 0 {
		return t, errors.Join(fmt.Errorf("%s has no timings", path), err)
	}
	for _, row := range rows[1:] {
		n, errOrder := strconv.Atoi(row[3])
		ns, errTime := strconv.ParseFloat(row[5], 64)
		if err := errors.Join(errOrder, errTime); err != nil {
			return t, fmt.Errorf("%s: %w", path, err)
		}
		c := cell{row[1], row[2], n}
		switch {
		case row[0] == "manymat":
			keepFastest(t.ours, c, ns)
		case c.op == "inv": // a general inverse does the job of spdinv too
			keepFastest(t.peers, cell{"spdinv", c.dtype, n}, ns)
			fallthrough
		default:
			keepFastest(t.peers, c, ns)
		}
	}
	return t, nil
}

// orders returns those at which we timed any of the operations.
func (t timings) orders(ops []string) []int {
	orders := map[int]bool{}
	for c := range t.ours {
		if slices.Contains(ops, c.op) {
			orders[c.n] = true
		}
	}
	return slices.Sorted(maps.Keys(orders))
}

func keepFastest(times map[cell]float64, c cell, ns float64) {
	if old, ok := times[c]; !ok || ns < old {
		times[c] = ns
	}
}

// rounded writes x with the given number of significant digits, and no exponent.
func rounded(x float64, digits int) string {
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', digits, 64), 64) // it parses what was just formatted
	return strconv.FormatFloat(x, 'f', -1, 64)
}

// table returns Markdown, with each time followed by the ratio to the fastest peer's.
func (t timings) table(ops []string) string {
	text, orders := "| n |", t.orders(ops)
	for _, n := range orders {
		text += fmt.Sprintf(" %d |", n)
	}
	text += "\n|---|" + strings.Repeat("--:|", len(orders)) + "\n"
	for _, dtype := range dtypes {
		for _, op := range ops {
			line, empty := fmt.Sprintf("| %s %s |", dtype, op), true
			for _, n := range orders {
				c := cell{op, dtype, n}
				if ns, ok := t.ours[c]; ok {
					line, empty = line+" "+rounded(ns, 3), false
					if peer, ok := t.peers[c]; ok && op != "copy" {
						line += " (" + rounded(peer/ns, 2) + "×)"
					}
				}
				line += " |"
			}
			if !empty {
				text += line + "\n"
			}
		}
	}
	return text
}

// plot draws the float64 ratios.
func (t timings) plot(title string) (*plot.Plot, error) {
	p, ops := plot.New(), tables[0][1:]
	orders := t.orders(ops)
	p.Title.Text, p.X.Label.Text, p.Y.Label.Text = title+", float64", "order", "times faster than the fastest peer"
	p.X.Scale, p.Y.Scale, p.Legend.Top = plot.LogScale{}, plot.LogScale{}, true
	p.X.Tick.Marker, p.Y.Tick.Marker = ticks(orders...), ticks(1, 2, 3, 5, 10, 20, 30, 50)
	p.Add(plotter.NewGrid())
	for i, op := range ops {
		var points plotter.XYs
		for _, n := range orders {
			if c := (cell{op, "f64", n}); t.ours[c] > 0 && t.peers[c] > 0 {
				points = append(points, plotter.XY{X: float64(n), Y: t.peers[c] / t.ours[c]})
			}
		}
		if len(points) == 0 {
			continue
		}
		line, marks, err := plotter.NewLinePoints(points)
		if err != nil {
			return nil, err
		}
		line.Color, line.Width = plotutil.Color(i), vg.Points(1.5)
		marks.Color, marks.Shape = plotutil.Color(i), plotutil.Shape(i)
		p.Add(line, marks)
		p.Legend.Add(op, line, marks)
	}
	p.Y.Min, p.Y.Max = 0.6, 50
	return p, nil
}

func ticks(values ...int) (marks plot.ConstantTicks) {
	for _, v := range values {
		marks = append(marks, plot.Tick{Value: float64(v), Label: strconv.Itoa(v)})
	}
	return marks
}

func save(path string, panels []*plot.Plot) error {
	image := vgimg.New(vg.Length(len(panels))*5*vg.Inch, 4*vg.Inch)
	tiles := draw.Tiles{Rows: 1, Cols: len(panels), PadX: vg.Inch / 4, PadRight: vg.Inch / 8}
	for i, canvas := range plot.Align([][]*plot.Plot{panels}, tiles, draw.New(image))[0] {
		panels[i].Draw(canvas)
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = vgimg.PngCanvas{Canvas: image}.WriteTo(file)
	return errors.Join(err, file.Close())
}
