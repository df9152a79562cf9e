package manymat_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/manymat/manymat"
)

// The principal axes of a covariance matrix are the columns of v.
func ExampleEigh() {
	a, err := manymat.FromSlice([]float64{34, 12, 12, 41}, 1, 2, 2)
	if err != nil {
		log.Fatal(err)
	}
	w, v, err := manymat.Eigh[float64](context.Background(), a)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.4g %.4g\n", w.Data(), v.Data())
	// Output: [25 50] [0.8 0.6 -0.6 0.8]
}

// The squared frequencies of two masses on springs. One stiffness matrix serves two choices of the masses.
func ExampleGeneralized() {
	stiffness, errK := manymat.FromSlice([]float64{2, -1, -1, 2}, 1, 2, 2)
	masses, errM := manymat.FromSlice([]float64{1, 0, 0, 1, 1, 0, 0, 4}, 2, 2, 2)
	if err := errors.Join(errK, errM); err != nil {
		log.Fatal(err)
	}
	w, err := manymat.EigValsH[float64](context.Background(), stiffness, manymat.Generalized(masses))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.4g\n", w.Data())
	// Output: [1 3 0.3486 2.151]
}

// A damped oscillator has a complex pair of eigenvalues.
func ExampleEig() {
	a, err := manymat.FromSlice([]float64{0, 1, -5, -2}, 1, 2, 2)
	if err != nil {
		log.Fatal(err)
	}
	w, v, err := manymat.Eig[complex128](context.Background(), a)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.3g\n%.3g %.3g\n", w.Data(), v.At(0, 0, 0), v.At(0, 1, 0))
	// Output:
	// [(-1+2i) (-1-2i)]
	// (-0.183-0.365i) (0.913+0i)
}

// The steady state of a Markov chain is its left eigenvector for the eigenvalue 1, which comes last.
func ExampleWithLeftVectors() {
	chain, errA := manymat.FromSlice([]float64{0.9, 0.1, 0.3, 0.7}, 1, 2, 2)
	left, errL := manymat.New[complex128](nil, 1, 2, 2)
	if err := errors.Join(errA, errL); err != nil {
		log.Fatal(err)
	}
	if _, _, err := manymat.Eig[complex128](context.Background(), chain, manymat.WithLeftVectors(left)); err != nil {
		log.Fatal(err)
	}
	p, q := real(left.At(0, 0, 1)), real(left.At(0, 1, 1))
	fmt.Printf("%.3g %.3g\n", p/(p+q), q/(p+q))
	// Output: 0.75 0.25
}

// A real matrix keeps a complex pair, here -1 ± 2i, in a 2×2 block.
func ExampleSchur() {
	a, err := manymat.FromSlice([]float64{0, 1, -5, -2}, 1, 2, 2)
	if err != nil {
		log.Fatal(err)
	}
	t, _, err := manymat.Schur(context.Background(), a)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.3g ± √(%.3g)\n", t.At(0, 0, 0), t.At(0, 0, 1)*t.At(0, 1, 0))
	// Output: -1 ± √(-4)
}

// Three points lie nearly on a line through the origin, whose direction is the first row of vh.
func ExampleSVD() {
	points, err := manymat.FromSlice([]float32{3, 4, 6, 8.1, -3, -3.9}, 1, 3, 2)
	if err != nil {
		log.Fatal(err)
	}
	u, s, vh, err := manymat.SVD[float32](context.Background(), points)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%v\n%.2f %.2f\n", u, s.Data(), vh.Data()[:2])
	// Output:
	// 1×3×2 batch of float32 on the host
	// [12.28 0.08] [0.60 0.80]
}
