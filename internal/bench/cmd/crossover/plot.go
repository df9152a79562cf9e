package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/plotutil"
	"gonum.org/v1/plot/vg"
	glyphs "gonum.org/v1/plot/vg/draw"
)

func read(path string) (timings []timing, err error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(strings.TrimPrefix(string(text), header+"\n")) {
		var t timing
		if _, err := fmt.Sscan(line, &t.op, &t.n, &t.batch, &t.cpu, &t.gpu, &t.chosen); err != nil {
			return nil, fmt.Errorf("%s: %q: %w", path, line, err)
		}
		timings = append(timings, t)
	}
	return timings, nil
}

// draw plots the ratio of the two times for single matrices.
func draw(from, to string) error {
	timings, err := read(from)
	if err != nil {
		return err
	}
	p := plot.New()
	p.Title.Text = "One float64 matrix in host memory; a filled mark is where automatic placement takes the GPU"
	p.X.Label.Text, p.Y.Label.Text = "order", "CPU's time / GPU's time"
	p.X.Scale, p.Y.Scale, p.Legend.Top, p.Legend.Left = plot.LogScale{}, plot.LogScale{}, true, true
	var across, up plot.ConstantTicks
	for _, n := range orders {
		across = append(across, plot.Tick{Value: float64(n), Label: strconv.Itoa(n)})
	}
	for _, ratio := range []float64{0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10} {
		up = append(up, plot.Tick{Value: ratio, Label: fmt.Sprint(ratio)})
	}
	p.X.Tick.Marker, p.Y.Tick.Marker = across, up
	p.Add(plotter.NewGrid(), plotter.NewFunction(func(float64) float64 { return 1 }))
	for i, o := range operations {
		var points plotter.XYs
		var shapes []glyphs.GlyphDrawer
		for _, t := range timings {
			if t.op == o.Name && t.batch == 1 {
				points = append(points, plotter.XY{X: float64(t.n), Y: t.cpu / t.gpu})
				if shapes = append(shapes, glyphs.CircleGlyph{}); t.chosen == "cpu" {
					shapes[len(shapes)-1] = glyphs.RingGlyph{}
				}
			}
		}
		line, marks, err := plotter.NewLinePoints(points)
		if err != nil {
			return err
		}
		line.Color, line.Width = plotutil.Color(i), vg.Points(1.5)
		marks.GlyphStyleFunc = func(k int) glyphs.GlyphStyle {
			return glyphs.GlyphStyle{Color: line.Color, Radius: vg.Points(3.5), Shape: shapes[k]}
		}
		p.Add(line, marks)
		p.Legend.Add(o.Name, line)
	}
	return p.Save(7.5*vg.Inch, 4*vg.Inch, to)
}
