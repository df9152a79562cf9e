package main

import "testing"

// Halving both the spacing and the time step must quarter the error.
func TestConvergesAtSecondOrder(t *testing.T) {
	device, err := open("")
	if err != nil {
		t.Fatal(err)
	}
	var errs [2]float64
	for i, n := range []int{31, 63} {
		u, err := diffuse(t.Context(), device, exact(n, 0), n, (n+1)/2)
		if err != nil {
			t.Fatal(err)
		}
		errs[i] = distance(u, exact(n, endTime))
	}
	if ratio := errs[0] / errs[1]; !(errs[1] < 1e-3 && ratio > 3.8 && ratio < 4.2) {
		t.Errorf("the errors are %.3g", errs)
	}
}
