package show

import (
	"context"
	"fmt"
	"image/color"
	"io"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/manymat/manymat/internal/arrayfile"
)

// PlotFormats lists the extensions of the pictures that can be written.
var PlotFormats = []string{"png", "svg", "pdf"}

const (
	// mostPoints is about as many as a picture can tell apart.
	mostPoints = 20_000
	// Beyond largest, the arithmetic of a picture's axes could overflow.
	largest = 1e300
)

// Plot draws a batch of eigenvalues or singular values: complex ones in their plane, and real ones against their
// position. Of a large batch it takes matrices at even distances. It is a arrayfile.Sink for one array.
type Plot struct {
	// Singular says that the values are singular values, which get a logarithmic axis if they differ widely.
	Singular bool

	header arrayfile.Header
	// One in every matrices is taken. Of those seen so far, drawn are in the points.
	every, seen, drawn int
	points             plotter.XYs
}

// Begin announces the values.
func (p *Plot) Begin(headers ...arrayfile.Header) error {
	p.header = headers[0]
	p.every = 1 + max(0, p.header.Shape.Len()-1)/mostPoints
	return nil
}

// Append takes the values of the next matrices.
func (p *Plot) Append(_ context.Context, parts ...*arrayfile.Array) error {
	part, n := parts[0], p.header.Item().Len()
	count := part.Shape.Len() / n
	for k := (p.every - p.seen%p.every) % p.every; k < count; k += p.every {
		before := len(p.points)
		for i := range n {
			z := part.At(part.Offset(k*n + i))
			point := plotter.XY{X: float64(i), Y: real(z)}
			if part.DType.IsComplex() {
				point = plotter.XY{X: real(z), Y: imag(z)}
			}
			if math.Abs(point.X) < largest && math.Abs(point.Y) < largest { // A flagged matrix has NaNs.
				p.points = append(p.points, point)
			}
		}
		if len(p.points) > before {
			p.drawn++
		}
	}
	p.seen += count
	return nil
}

// Draw writes the picture in one of the PlotFormats.
func (p *Plot) Draw(w io.Writer, format string) error {
	picture, what := plot.New(), "Eigenvalue"
	if p.Singular {
		what = "Singular value"
	}
	picture.X.Label.Text, picture.Y.Label.Text = "Position, from 0", what
	if picture.Title.Text = what + "s"; p.seen != 1 {
		picture.Title.Text += fmt.Sprintf(" of %d of %d matrices", p.drawn, p.seen)
	}
	scatter, err := plotter.NewScatter(p.points)
	if err != nil {
		return err
	}
	// The more points there are, the smaller and paler is each.
	weight := min(1, 20/math.Sqrt(float64(len(p.points))))
	scatter.GlyphStyle = draw.GlyphStyle{
		Shape: draw.CircleGlyph{}, Radius: vg.Points(0.8 + 2*weight), Color: color.NRGBA{R: 0x1f, G: 0x5f, B: 0xa8, A: uint8(55 + 200*weight)},
	}
	picture.Add(plotter.NewGrid(), scatter)
	x, y := &picture.X, &picture.Y
	switch {
	case len(p.points) == 0:
	case p.header.DType.IsComplex():
		x.Label.Text, y.Label.Text = "Real part", "Imaginary part"
		span := max(x.Max-x.Min, y.Max-y.Min)
		widen(x, span)
		widen(y, span)
	case p.Singular && y.Min > 1/largest && y.Max > 100*y.Min:
		y.Scale, y.Tick.Marker, x.Tick.Marker = plot.LogScale{}, plot.LogTicks{Prec: 3}, wholeTicks
	default:
		x.Tick.Marker = wholeTicks
		widen(y, y.Max-y.Min)
	}
	const side = 16 * vg.Centimeter
	image, err := picture.WriterTo(side, side, format)
	if err == nil {
		_, err = image.WriteTo(w)
	}
	return err
}

// widen gives an axis the span about its middle, or more if its ticks could not be told apart.
func widen(axis *plot.Axis, span float64) {
	middle := (axis.Min + axis.Max) / 2
	if span = 1.05 * max(span, 1e-3*math.Abs(middle)); span < 1/largest {
		span = 2
	}
	axis.Min, axis.Max = middle-span/2, middle+span/2
	if span < 1e-4 || span > 1e6 {
		axis.Tick.Marker = extremeTicks
	}
}

var (
	wholeTicks = plot.TickerFunc(func(low, high float64) (ticks []plot.Tick) {
		for x := math.Ceil(low); x <= high; x += math.Ceil((high - low) / 16) {
			ticks = append(ticks, plot.Tick{Value: x, Label: fmt.Sprint(x + 0)})
		}
		return ticks
	})
	// extremeTicks finds the ticks at a moderate scale, since the usual search fails at others.
	extremeTicks = plot.TickerFunc(func(low, high float64) []plot.Tick {
		scale := math.Pow10(int(math.Floor(math.Log10(high - low))))
		ticks := slices.DeleteFunc(plot.DefaultTicks{}.Ticks(low/scale, high/scale), plot.Tick.IsMinor)
		for i, t := range ticks {
			ticks[i] = plot.Tick{Value: t.Value * scale, Label: fmt.Sprintf("%.6g", t.Value*scale)}
		}
		return ticks
	})
)
