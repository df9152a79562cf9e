package main

import (
	"os"
	"path/filepath"
	"testing"
)

func TestPagesFollowTheTimings(t *testing.T) {
	const root = "../../../.."
	machines, err := readMachines(root)
	if err != nil {
		t.Fatal(err)
	}
	for _, page := range pages {
		text, err := os.ReadFile(filepath.Join(root, page))
		if err != nil {
			t.Fatal(err)
		}
		if fresh, err := refresh(string(text), machines); err != nil || fresh != string(text) || !marked.Match(text) {
			t.Errorf("%s is out of date; run go run ./internal/bench/cmd/chart (error: %v)", page, err)
		}
	}
}

func TestTables(t *testing.T) {
	m := machine{name: "m", title: "here"}
	err := m.parse("peer\top\tdtype\tn\tbatch\tns\n" +
		"manymat\tcopy\tf64\t2\t1\t8\n" +
		"manymat\tinv\tf64\t2\t1\t10\n" + "slow\tinv\tf64\t2\t1\t90\n" + "quick\tinv\tf64\t2\t1\t5\n" +
		"manymat\tspdinv\tf64\t2\t1\t2.5\n" + "manymat\tspdinv\tf64\t3\t1\t12345\n")
	if err != nil {
		t.Fatal(err)
	}
	got, err := refresh("<!-- chart: times m f32,f64 inv,spdinv -->\n| old |\n\n<!-- chart: losses -->\n", []machine{m})
	want := `<!-- chart: times m f32,f64 inv,spdinv -->
| n | 2 | 3 |
|---|--:|--:|
| f64 inv | 10 (0.5×) |  |
| f64 spdinv | 2.5 (2×) | 12300 |

<!-- chart: losses -->
| on | operation | order and type | the faster peer |
|---|---|---|---|
| here | ` + "`inv`" + ` | 2 f64 | quick |
`
	if got != want || err != nil {
		t.Errorf("got\n%s\nand %v; want\n%s", got, err, want)
	}
	if _, err := refresh("<!-- chart: times elsewhere f64 inv -->\n", []machine{m}); err == nil {
		t.Error("an unknown machine was accepted")
	}
	if got := m.floor("solve", 4); got != 16+4+4 { // the copy moves an element a nanosecond
		t.Errorf("the floor of a solve is %v ns", got)
	}
}
