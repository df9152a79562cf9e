package main

import (
	"errors"
	"image/color"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/plotutil"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
)

// drawAll writes speed.png, which has the speedups of the README's machines, and NAME.png with the times of each.
func drawAll(folder string, machines []machine) error {
	var speedups []*plot.Plot
	for _, m := range machines {
		if !m.headline {
			continue
		}
		var times []*plot.Plot
		for i, name := range []string{"inv", "solve", "chol", "matmul", "lstsq", "eigh", "svd", "eigvals"} {
			times = append(times, m.plotTimes(name, i == 0))
		}
		if err := save(filepath.Join(folder, m.name+".png"), 4, 2.8*vg.Inch, times); err != nil {
			return err
		}
		speedups = append(speedups, m.plotSpeedups("inv", "solve", "chol", "matmul", "lstsq", "eigh"))
	}
	return save(filepath.Join(folder, "speed.png"), len(speedups), 4.6*vg.Inch, speedups)
}

func (m machine) plotSpeedups(ops ...string) *plot.Plot {
	p := logPlot(m.title+", float64", "times faster than the fastest peer")
	for i, name := range ops {
		p.Legend.Add(name, m.curve(p, name, plotutil.Color(i), plotutil.Shape(i), m.speedup)...)
	}
	p.Y.Min, p.Y.Max, p.Y.Tick.Marker = 0.5, 200, ticks(1, 2, 5, 10, 20, 50, 100, 200)
	return p
}

// plotTimes sets an operation's times in float64 beside the fastest peer's and the floor that memory sets.
func (m machine) plotTimes(name string, legend bool) *plot.Plot {
	p := logPlot(name, "ns a matrix")
	peer := m.curve(p, name, plotutil.Color(0), draw.SquareGlyph{}, func(c cell) float64 { return m.peers[c].ns })
	ours := m.curve(p, name, plotutil.Color(2), draw.CircleGlyph{}, func(c cell) float64 { return m.ours[c].ns })
	floor := m.curve(p, name, color.Gray{Y: 110}, nil, func(c cell) float64 { return m.floor(name, c.n) })
	if p.Legend.Left = true; legend {
		p.Legend.Add("fastest peer", peer...)
		p.Legend.Add("manymat", ours...)
		p.Legend.Add("memory floor", floor...)
	}
	var decades plot.ConstantTicks
	for power := math.Ceil(math.Log10(p.Y.Min)); power <= math.Log10(p.Y.Max); power++ {
		decades = append(decades, plot.Tick{Value: math.Pow(10, power), Label: "1e" + strconv.Itoa(int(power))})
	}
	p.Y.Tick.Marker = decades
	return p
}

func logPlot(title, up string) *plot.Plot {
	p := plot.New()
	p.Title.Text, p.X.Label.Text, p.Y.Label.Text = title, "order", up
	p.X.Scale, p.Y.Scale, p.Legend.Top = plot.LogScale{}, plot.LogScale{}, true
	p.X.Tick.Marker = ticks(4, 16, 64, 256, 1024, 4000)
	p.Add(plotter.NewGrid())
	return p
}

// curve adds a line through an operation's float64 cells, with marks if it has a shape, and returns what a legend shows
// of it. Cells whose height is 0 are left out.
func (m machine) curve(p *plot.Plot, name string, c color.Color, shape draw.GlyphDrawer, height func(cell) float64) []plot.Thumbnailer {
	var points plotter.XYs
	for _, n := range m.orders(name) {
		if y := height(cell{name, "f64", n}); y > 0 {
			points = append(points, plotter.XY{X: float64(n), Y: y})
		}
	}
	line := &plotter.Line{XYs: points, LineStyle: draw.LineStyle{Color: c, Width: vg.Points(1.5)}}
	if p.Add(line); shape == nil {
		return []plot.Thumbnailer{line}
	}
	marks := &plotter.Scatter{XYs: points, GlyphStyle: draw.GlyphStyle{Color: c, Radius: vg.Points(2.5), Shape: shape}}
	p.Add(marks)
	return []plot.Thumbnailer{line, marks}
}

func ticks(values ...int) (marks plot.ConstantTicks) {
	for _, v := range values {
		marks = append(marks, plot.Tick{Value: float64(v), Label: strconv.Itoa(v)})
	}
	return marks
}

// save writes square panels of the given side, in rows.
func save(path string, across int, side vg.Length, panels []*plot.Plot) error {
	rows := slices.Collect(slices.Chunk(panels, across))
	image := vgimg.New(vg.Length(across)*side, vg.Length(len(rows))*side)
	tiles := draw.Tiles{Rows: len(rows), Cols: across, PadX: vg.Inch / 8, PadY: vg.Inch / 8, PadRight: vg.Inch / 8}
	for i, canvases := range plot.Align(rows, tiles, draw.New(image)) {
		for j, canvas := range canvases {
			rows[i][j].Draw(canvas)
		}
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = vgimg.PngCanvas{Canvas: image}.WriteTo(file)
	return errors.Join(err, file.Close())
}
