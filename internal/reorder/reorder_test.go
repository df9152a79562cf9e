package reorder

import (
	"math/rand/v2"
	"strings"
	"testing"
)

// grids returns the five-point stencils of several separate grids, with all their points shuffled.
func grids(count, width, height int) (n int, entries []Entry) {
	n = count * width * height
	place := rand.New(rand.NewPCG(1, 2)).Perm(n)
	join := func(i, j int) {
		entries = append(entries, Entry{int32(len(entries)), int32(place[i]), int32(place[j])})
	}
	for i := range n {
		if join(i, i); i%width > 0 {
			join(i, i-1)
			join(i-1, i)
		}
		if i/width%height > 0 {
			join(i, i-width)
			join(i-width, i)
		}
	}
	return n, entries
}

func TestChoosesTheCheapestSolver(t *testing.T) {
	for _, c := range []struct {
		count, width, height int
		want                 Method
		widest               int
	}{
		{1, 1, 5000, Tridiagonal, 1}, {7, 30, 1, Tridiagonal, 1}, {9, 1, 1, Tridiagonal, 1},
		{1, 3, 3, Dense, 3}, {1, 3, 40, Banded, 4}, {3, 400, 20, Banded, 21}, {1, 32, 32, Banded, 32}, {1, 34, 34, Dense, 34},
	} {
		n, entries := grids(c.count, c.width, c.height)
		a, err := Analyze(n, len(entries), entries)
		if err != nil {
			t.Errorf("%v: %v", c, err)
		} else if a.Method != c.want || max(a.Lower, a.Upper) > c.widest {
			t.Errorf("%v: got method %d with bandwidths %d and %d", c, a.Method, a.Lower, a.Upper)
		}
	}
}

func TestKeepsAnOrderThatIsBetter(t *testing.T) {
	var entries []Entry
	for i := range int32(500) {
		for j := i; j < min(i+20, 500); j++ {
			entries = append(entries, Entry{int32(len(entries)), i, j})
		}
	}
	if a, err := Analyze(500, len(entries), entries); err != nil || a.Reordered || a.Lower != 0 || a.Upper != 19 {
		t.Errorf("an upper band was not kept: %v", err)
	}
}

func TestRefusesWhatIsLargeAndWide(t *testing.T) {
	n, entries := grids(1, 70, 70)
	if _, err := Analyze(n, len(entries), entries); err == nil || !strings.Contains(err.Error(), "bandwidths 70 and 70") {
		t.Errorf("got %v", err)
	}
}
