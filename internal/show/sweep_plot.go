package show

import (
	"errors"
	"fmt"
	"image"
	"image/color"
	"io"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/palette"
	"gonum.org/v1/plot/palette/moreland"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"

	"github.com/manymat/manymat/sweep"
)

const (
	panelWidth, panelHeight = 18 * vg.Centimeter, 16 * vg.Centimeter
	scaleWidth              = 2.2 * vg.Centimeter
	dotsPerInch             = 144
)

var ink = color.NRGBA{R: 0x1f, G: 0x5f, B: 0xa8, A: 0xff}

func isDrawn(r sweep.Reduction) bool {
	return r.Kind == sweep.Hist || r.Kind == sweep.Density || r.Kind == sweep.Map
}

// CheckDrawable returns an error unless Sweep.Draw can draw the results of the job.
func CheckDrawable(job sweep.Job) error {
	if !slices.ContainsFunc(job.Reductions, isDrawn) {
		return errors.New("only a histogram, a density or a map can be drawn")
	}
	if len(job.Grid) > 2 && slices.ContainsFunc(job.Reductions, func(r sweep.Reduction) bool { return r.Kind == sweep.Map }) {
		return fmt.Errorf("a map over %d axes cannot be drawn: the most is 2", len(job.Grid))
	}
	return nil
}

// Draw writes a picture in one of the PlotFormats, with a panel for each histogram, density and map.
func (s Sweep) Draw(w io.Writer, format string) (err error) {
	drawn := slices.DeleteFunc(slices.Clone(s.Results), func(r sweep.Result) bool { return !isDrawn(r.Reduction) })
	const pad = 3 * vg.Millimeter
	tiles := draw.Tiles{Cols: int(math.Ceil(math.Sqrt(float64(len(drawn))))), PadX: pad, PadY: pad, PadTop: pad, PadBottom: pad, PadLeft: pad, PadRight: pad}
	tiles.Rows = (len(drawn) + tiles.Cols - 1) / tiles.Cols
	width, height := vg.Length(tiles.Cols)*panelWidth, vg.Length(tiles.Rows)*panelHeight
	var canvas vg.CanvasWriterTo
	if format == "png" {
		canvas = vgimg.PngCanvas{Canvas: vgimg.NewWith(vgimg.UseWH(width, height), vgimg.UseDPI(dotsPerInch))}
	} else if canvas, err = draw.NewFormattedCanvas(width, height, format); err != nil {
		return err
	}
	for i, r := range drawn {
		panel, p := tiles.At(draw.New(canvas), i%tiles.Cols, i/tiles.Cols), plot.New()
		p.Title.Text, p.Title.Padding = fmt.Sprintf("%s, over %g matrices", r.Expr, float64(s.Count-s.Failed)), pad
		if r.Outside > 0 {
			p.Title.Text += fmt.Sprintf(" (values outside: %d)", r.Outside)
		}
		switch {
		case r.Kind == sweep.Hist:
			drawHistogram(panel, p, r)
		case r.Kind == sweep.Density:
			drawDensity(panel, p, r)
		case len(r.Axes) == 1:
			err = errors.Join(err, drawCurve(panel, p, r, s.Job.Grid[0]))
		default:
			drawMap(panel, p, r, s.Job.Grid)
		}
	}
	if err == nil {
		_, err = canvas.WriteTo(w)
	}
	return err
}

func drawHistogram(panel draw.Canvas, p *plot.Plot, r sweep.Result) {
	bars := &plotter.Histogram{FillColor: ink}
	for i, count := range r.Counts {
		bin := plotter.HistogramBin{Weight: float64(count)}
		if r.Edges == nil {
			bin.Min, bin.Max = r.Values[i]-0.4, r.Values[i]+0.4
		} else {
			bin.Min, bin.Max = r.Edges[0][i], r.Edges[0][i+1]
		}
		if count > 0 || i == 0 || i == len(r.Counts)-1 {
			bars.Bins = append(bars.Bins, bin)
		}
	}
	if p.X.Label.Text, p.Y.Label.Text = r.Expr, "Count"; len(bars.Bins) > 0 {
		bars.LineStyle = draw.LineStyle{Color: ink, Width: vg.Points(0.3)} // so that the narrowest shows
		p.Add(plotter.NewGrid(), bars)
		widen(&p.X, p.X.Max-p.X.Min)
	}
	if p.Y.Max *= 1.05; p.Y.Max > 1e6 {
		p.Y.Tick.Marker = extremeTicks
	}
	if r.Edges == nil {
		p.X.Tick.Marker = wholeTicks
	}
	p.Draw(panel)
}

func drawable(x float64) bool { return math.Abs(x) < largest }

func drawCurve(panel draw.Canvas, p *plot.Plot, r sweep.Result, axis sweep.Axis) error {
	var points plotter.XYs
	for i := 0; i < len(r.Values); i += 1 + len(r.Values)/mostPoints {
		if drawable(r.Axes[0][i]) && drawable(r.Values[i]) {
			points = append(points, plotter.XY{X: r.Axes[0][i], Y: r.Values[i]})
		}
	}
	// Points, unlike a line, bridge neither jumps nor failures.
	scatter, err := plotter.NewScatter(points)
	if err != nil {
		return err
	}
	scatter.GlyphStyle = draw.GlyphStyle{Shape: draw.CircleGlyph{}, Radius: vg.Points(1.2), Color: ink}
	if p.X.Label.Text, p.Y.Label.Text = axis.Name, r.Expr; len(points) > 0 {
		p.Add(plotter.NewGrid(), scatter)
		widen(&p.X, p.X.Max-p.X.Min)
		widen(&p.Y, p.Y.Max-p.Y.Min)
	}
	p.Draw(panel)
	return nil
}

// field is a rectangle of cells, each in the colour of its value. One that is not drawable is blank.
type field struct {
	// values goes through y for each x.
	values []float64
	// ends has those of x and of y, in the order of the cells.
	ends      [2][2]float64
	cells     [2]int
	low, high float64
	colors    palette.ColorMap
	blank     color.Color
	label     string
}

func drawDensity(panel draw.Canvas, p *plot.Plot, r sweep.Result) {
	f := field{colors: moreland.ExtendedBlackBody(), blank: color.Black, label: "log10 of the count"}
	var filled []float64
	for _, count := range r.Counts {
		if f.values = append(f.values, math.Log10(float64(count))); count > 0 {
			filled = append(filled, f.values[len(f.values)-1])
		}
	}
	// A few cells, as on the real axis, can hold far more than the rest, and a few far less. They get the end colours.
	if slices.Sort(filled); filled != nil {
		f.low, f.high = filled[len(filled)/10]-0.3, filled[len(filled)-1-len(filled)/100]+0.3
	}
	for i, edges := range r.Edges {
		f.ends[i], f.cells[i] = [2]float64{edges[0], edges[len(edges)-1]}, len(edges)-1
	}
	p.X.Label.Text, p.Y.Label.Text = "Real part", "Imaginary part"
	f.draw(panel, p)
}

func drawMap(panel draw.Canvas, p *plot.Plot, r sweep.Result, grid []sweep.Axis) {
	f := field{values: r.Values, colors: moreland.Kindlmann(), blank: color.Gray{Y: 0x80}}
	f.low, f.high = extent(slices.DeleteFunc(slices.Clone(r.Values), func(x float64) bool { return !drawable(x) }))
	if f.low < 0 && f.high > 0 { // The sign is then what matters most.
		f.high = max(f.high, -f.low)
		f.low, f.colors = -f.high, moreland.SmoothBlueRed()
	}
	for i, axis := range grid {
		half := (axis.Stop - axis.Start) / float64(max(axis.Count-1, 1)) / 2
		if half == 0 {
			half = max(math.Abs(axis.Start), 1) / 2
		}
		f.ends[i], f.cells[i] = [2]float64{axis.Start - half, axis.Stop + half}, int(axis.Count)
	}
	p.X.Label.Text, p.Y.Label.Text = grid[0].Name, grid[1].Name
	f.draw(panel, p)
}

// draw draws the field, and the scale of its colours beside it.
func (f field) draw(panel draw.Canvas, p *plot.Plot) {
	if math.IsNaN(f.low) {
		f.low, f.high = 0, 0
	}
	if least := max(1e-9*math.Abs(f.low), 1/largest); f.high-f.low < least {
		f.low, f.high = f.low-max(least, 0.5), f.high+max(least, 0.5)
	}
	f.colors.SetMin(0)
	f.colors.SetMax(1)
	const steps = 256
	scale := f
	scale.values, scale.cells, scale.ends = nil, [2]int{1, steps}, [2][2]float64{{0, 1}, {f.low, f.high}}
	for i := range steps {
		scale.values = append(scale.values, f.low+(f.high-f.low)*float64(i)/(steps-1))
	}
	bar := plot.New()
	bar.HideX()
	bar.Y.Label.Text = f.label
	f.addTo(p)
	scale.addTo(bar)

	left := draw.Crop(panel, 0, -scaleWidth, 0, 0)
	p.Draw(left)
	beside := panel
	beside.Rectangle = vg.Rectangle{
		Min: vg.Point{X: left.Max.X + 3*vg.Millimeter, Y: p.DataCanvas(left).Min.Y},
		Max: vg.Point{X: panel.Max.X, Y: p.DataCanvas(left).Max.Y},
	}
	bar.Draw(beside)
}

func (f field) addTo(p *plot.Plot) {
	// Viewers blur an image that they enlarge, so few cells get several pixels each.
	const leastPixels = 512
	var pixels [2]int
	for i, axis := range []*plot.Axis{&p.X, &p.Y} {
		pixels[i], axis.Padding = min((leastPixels+f.cells[i]-1)/f.cells[i]*f.cells[i], 8*leastPixels), 0
		if span := math.Abs(f.ends[i][1] - f.ends[i][0]); span < 1e-4 || span > 1e6 {
			axis.Tick.Marker = extremeTicks
		}
	}
	cell := func(axis, pixel int) int {
		if f.ends[axis][1] < f.ends[axis][0] {
			pixel = pixels[axis] - 1 - pixel
		}
		return pixel * f.cells[axis] / pixels[axis]
	}
	shades := f.colors.Palette(256).Colors()
	picture := image.NewNRGBA(image.Rect(0, 0, pixels[0], pixels[1]))
	for x := range pixels[0] {
		for y := range pixels[1] {
			shade := f.blank
			if value := f.values[cell(0, x)*f.cells[1]+cell(1, y)]; drawable(value) {
				shade = shades[int(math.Round(float64(len(shades)-1)*min(max((value-f.low)/(f.high-f.low), 0), 1)))]
			}
			picture.Set(x, pixels[1]-1-y, shade)
		}
	}
	p.Add(plotter.NewImage(picture, slices.Min(f.ends[0][:]), slices.Min(f.ends[1][:]), slices.Max(f.ends[0][:]), slices.Max(f.ends[1][:])))
}
