package arrayfile

import (
	"strings"
	"testing"
)

const banner = "%%MatrixMarket matrix "

func TestMatrixMarket(t *testing.T) {
	for text, want := range map[string][]complex128{
		"array real general\n% note\n\n2 2\n1\n2\n3.0D+00\n 4e0":        {1, 3, 2, 4},
		"array integer symmetric\r\n2 2\r\n1\r\n2\r\n3\r\n":             {1, 2, 2, 3},
		"array real skew-symmetric\r2 2\r5\r":                           {0, -5, 5, 0},
		"array complex hermitian\n2 2\n1 0\n2 3\n4 0\n":                 {1, 2 - 3i, 2 + 3i, 4},
		"Coordinate Real General\n2 2 3\n1 2 1\n2\t2 5\n1 2 0.5\n\n":    {0, 1.5, 0, 5},
		"coordinate pattern symmetric\n2 2 2\n2 1\n2 2\n":               {0, 1, 1, 1},
		"coordinate complex hermitian\n2 2 1\n1 2 1 1\n":                {0, 1 + 1i, 1 - 1i, 0},
		"coordinate complex skew-symmetric\n2 2 1\n2 1 1 1\n":           {0, -1 - 1i, 1 + 1i, 0},
		"coordinate unsigned-integer general\n2 2 0\n% nothing here\n ": {0, 0, 0, 0},
	} {
		expect(t, text, save(t, "a", []byte(banner+text)), Shape{2, 2}, want...)
		expect(t, text, save(t, "a", gzipped(t, []byte("\ufeff"+banner+text))), Shape{2, 2}, want...)
	}
}

func TestBadMatrixMarket(t *testing.T) {
	for text, want := range map[string]string{
		"array pattern general\n1 1\n":                     "line 1: '%%MatrixMarket matrix array pattern general' is not a banner",
		"array real general\n":                             "truncated",
		"array real general\n1 2\n1\n":                     "has 1 of its 2 entries",
		"array real general\n1 1\n1\n2\n":                  "line 4: there are more than the 1",
		"array real general\n1 1 1\n1\n":                   "line 2: '1 1 1' does not give the rows and columns",
		"array real symmetric\n1 2\n1\n2\n":                "cannot be 1×2",
		"array real general\n1 1\n1,5\n":                   "line 3: '1,5' is not a number",
		"coordinate real general\n2 2 1\n0 1 5\n":          "line 3: (0, 1) is no place",
		"coordinate real general\n2 2 1\n1 1 5 6\n":        "line 3: an entry has 4 numbers",
		"coordinate real skew-symmetric\n2 2 1\n1 1 5\n":   "only zeros",
		"coordinate real symmetric\n2 2 2\n1 2 5\n2 1 5\n": "both (2, 1) and (1, 2)",
	} {
		if _, err := load(save(t, "a", []byte(banner+text))); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}
