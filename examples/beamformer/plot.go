package main

import (
	"errors"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/plotutil"
	"gonum.org/v1/plot/vg"
)

// draw plots one frame's spectra, and where the sources are.
func draw(path string, conventional, capon []float64) error {
	curve := func(power []float64) (points plotter.XYs) {
		for j, p := range power {
			points = append(points, plotter.XY{X: degrees(j), Y: p})
		}
		return points
	}
	var truth plotter.XYs
	for _, s := range sources {
		truth = append(truth, plotter.XY{X: s.degrees, Y: 20 * math.Log10(s.amplitude)})
	}
	p := plot.New()
	p.X.Label.Text, p.Y.Label.Text = "direction (degrees)", "power over one antenna's noise (dB)"
	p.Legend.Top, p.Legend.Left = true, true
	if err := errors.Join(
		plotutil.AddLines(p, "delay and sum", curve(conventional), "minimum variance", curve(capon)),
		plotutil.AddScatters(p, "sources", truth),
	); err != nil {
		return err
	}
	return p.Save(7*vg.Inch, 3.5*vg.Inch, path)
}
