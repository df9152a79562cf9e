// Command beamformer finds two sources with an array of antennas, by Capon's minimum-variance method, and
// plots the result. See docs/beamformer.md.
//
//	beamformer PLOT.png
package main

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"os"
	"slices"

	"github.com/manymat/manymat"
)

const (
	antennas   = 16 // in a line, half a wavelength apart
	samples    = 64 // in a frame
	frames     = 1000
	directions = 121 // that are searched, from -30° to 30°
)

// The sources are closer together than the array's beam is wide, and stronger than the noise.
var sources = []source{{8, 4}, {12, 2.5}}

type source struct{ degrees, amplitude float64 }

type batch = manymat.Batch[complex64]

func degrees(direction int) float64 { return float64(direction-directions/2) / 2 }

// steering returns the phase at which a wave from the given angle reaches an antenna.
func steering(antenna int, degrees float64) complex64 {
	return complex64(cmplx.Rect(1, math.Pi*float64(antenna)*math.Sin(degrees*math.Pi/180)))
}

// record simulates the frames: a matrix for each, with a row for each antenna.
func record() (*batch, error) {
	random := rand.New(rand.NewPCG(1, 2))
	gaussian := func(amplitude float64) complex64 {
		return complex64(complex(random.NormFloat64(), random.NormFloat64()) * complex(amplitude/math.Sqrt2, 0))
	}
	data := make([]complex64, frames*antennas*samples)
	for i := range data {
		data[i] = gaussian(1)
	}
	for frame := range slices.Chunk(data, antennas*samples) {
		for _, source := range sources {
			for t := range samples {
				signal := gaussian(source.amplitude)
				for antenna := range antennas {
					frame[antenna*samples+t] += signal * steering(antenna, source.degrees)
				}
			}
		}
	}
	return manymat.FromSlice(data, frames, antennas, samples)
}

// scan returns f(aᴴ·M·a) in decibels, for each frame's matrix M and each direction's steering vector a.
func scan(ctx context.Context, m *batch, f func(float64) float64) ([][]float64, error) {
	vectors := make([]complex64, antennas*directions)
	for i := range vectors {
		vectors[i] = steering(i/directions, degrees(i%directions))
	}
	a, err := manymat.FromSlice(vectors, 1, antennas, directions)
	if err != nil {
		return nil, err
	}
	ma, err := manymat.MatMul(ctx, m, a) // the one matrix of vectors is broadcast
	if err != nil {
		return nil, err
	}
	spectra := make([][]float64, frames)
	for frame := range spectra {
		for j := range directions {
			var sum complex128
			for i := range antennas {
				sum += cmplx.Conj(complex128(a.At(0, i, j))) * complex128(ma.At(frame, i, j))
			}
			spectra[frame] = append(spectra[frame], 10*math.Log10(f(real(sum))))
		}
	}
	return spectra, nil
}

// beamform returns the power that each frame has from each direction, by both methods.
func beamform(ctx context.Context, data *batch) (conventional, capon [][]float64, err error) {
	estimate := []manymat.Option{manymat.Uncentered(), manymat.DDoF(0), manymat.Loading(0.01)}
	r, err := manymat.Cov(ctx, data, estimate...)
	if err != nil {
		return nil, nil, err
	}
	if conventional, err = scan(ctx, r, func(x float64) float64 { return x / (antennas * antennas) }); err != nil {
		return nil, nil, err
	}
	inverse, err := manymat.CovInv(ctx, data, estimate...)
	if err != nil {
		return nil, nil, err
	}
	capon, err = scan(ctx, inverse, func(x float64) float64 { return 1 / x })
	return conventional, capon, err
}

// resolved counts the frames whose highest peaks lie within half a degree of the sources.
func resolved(spectra [][]float64) (count int) {
	for _, power := range spectra {
		var peaks []int
		for j := 1; j < directions-1; j++ {
			if power[j] > max(power[j-1], power[j+1]) {
				peaks = append(peaks, j)
			}
		}
		slices.SortFunc(peaks, func(i, j int) int { return cmp.Compare(power[j], power[i]) })
		peaks = slices.Sorted(slices.Values(peaks[:min(len(peaks), len(sources))]))
		if slices.EqualFunc(peaks, sources, func(j int, s source) bool { return math.Abs(degrees(j)-s.degrees) <= 0.5 }) {
			count++
		}
	}
	return count
}

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: beamformer PLOT.png")
	}
	data, err := record()
	if err != nil {
		log.Fatal(err)
	}
	conventional, capon, err := beamform(context.Background(), data)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("of %d frames, both sources are found in %d by delay and sum, and in %d by minimum variance\n",
		frames, resolved(conventional), resolved(capon))
	if err := draw(os.Args[1], conventional[0], capon[0]); err != nil {
		log.Fatal(err)
	}
}
