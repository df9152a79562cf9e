package arrayfile

import (
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"
)

var (
	halves    = []complex128{1.5, -2, 3000, 0.25}
	counted   = []complex128{1, 2, 3, 4, 5, 6, 7, 8}
	imaginary = []complex128{1, 1 + 2i, -3i, 100 - 0.5i}
	square    = Shape{2, 2}
)

var tables = []struct {
	text    string
	options Text
	shape   Shape
	want    []complex128
}{
	{"1.5,-2\n3000,.25", Text{}, square, halves},
	{"\n 1.5 , -2,\n+3e3 , 0.25,\n,,\n\n", Text{}, square, halves},
	{"sep=;\n1,5;-2\n3000;0,25\n", Text{}, square, halves},
	{"1.5;-2\n3000;0.25\n", Text{}, square, halves},
	{"1,5\t−2\n3.000,0\t0,25\n", Text{}, square, halves},
	{"1,5 -2\n3000 0,25\n", Text{}, square, halves},
	{"  0.15D+01 \t-2.\n  3.0d3   25E-2\n", Text{}, square, halves},
	{`"1,5","-2"` + "\n" + `"3000","0,25"`, Text{}, square, halves},
	{`1.5,-2` + "\n" + `"3,000.00",0.25`, Text{}, square, halves},
	{"# made 2024\n% by hand\n1.5 -2 # first\n// between\n3000 0.25  ! last\n", Text{}, square, halves},
	{"Run 3 of the test\n2024-01-31\n\nx,y\n1.5,-2\n3000,0.25\n\nPage 1\n", Text{}, square, halves},
	{"Gain,,\n,,\n,left,right\n,1.5,-2\n,3000,0.25\n", Text{}, square, halves},
	{"row 1,1.5,-2\nrow 2,3000,0.25\n", Text{}, square, halves},
	{"   a  b\nx 1.5 -2\ny 3000 0.25\n", Text{}, square, halves},
	{"day;a;b\n2024-01-01;1,5;-2\n2024-01-02;3000;0,25\n", Text{}, square, halves},
	{",0,1\n0,1.5,-2.0\n1,3000.0,0.25\n", Text{}, square, halves},
	{"ID,a,b\n17,1.5,-2\n4,3000,0.25\n", Text{}, square, halves},
	{"#,a,b\n1,1.5,-2\n2,3000,0.25\n", Text{}, square, halves},
	{`"","V1","V2"` + "\n" + `"1",1.5,-2` + "\n" + `"2",3000,0.25`, Text{}, square, halves},
	{`"V1" "V2"` + "\n" + `"1" 1.5 -2` + "\n" + `"2" 3000 0.25`, Text{}, square, halves},
	{"1.5,-2\n\n3000,0.25\n\n", Text{}, square, halves},
	{"2 2\n1.5 -2\n3000 0.25\n", Text{Header: Yes}, square, halves},
	{"7,1.5,-2\n9,3000,0.25\n", Text{Labels: Yes}, square, halves},
	{"1,5\n-2\n3.000\n0,25\n", Text{Decimal: ','}, Shape{4, 1}, halves},
	{"b\n1.5\n-2\n3000\n0.25\n", Text{}, Shape{4, 1}, halves},
	{"1.234 2.000\n", Text{}, Shape{1, 2}, []complex128{1.234, 2}},
	{"1,234;2,000\n", Text{}, Shape{1, 2}, []complex128{1.234, 2}},
	{"0,1\n2,3\n4,5\n", Text{}, Shape{3, 2}, []complex128{0, 1, 2, 3, 4, 5}},
	{"1,1+2i\n-3j,1e+2-.5J\n", Text{}, square, imaginary},
	{" (1+0j)  (1+2j)\n -3j  (1e2+-0.5j)\n", Text{}, square, imaginary},
	{"1 + 0i   1 + 2i\n0 - 3i   100 - 0.5i\n", Text{}, square, imaginary},
	{"(1.0,0.0) (1.0, 2.0)\n(0,-3) (1D2,-0.5)\n", Text{}, square, imaginary},
	{"1;1+2i\n-3i;100-0,5i\n", Text{}, square, imaginary},
	{"1,2\n3,4\n\n\n5,6\n7,8\n", Text{}, Shape{2, 2, 2}, counted},
	{"Matrix 1\na,b\n1,2\n3,4\n,\nMatrix 2\na,b\n5,6\n7,8\n", Text{}, Shape{2, 2, 2}, counted},
	{"a11,a12,a21,a22\n1,2,3,4\n5,6,7,8\n", Text{Shape: square}, Shape{2, 2, 2}, counted},
	{"1 2\n\n3 4\n5 6\n7 8\n", Text{Shape: Shape{4, 2}}, Shape{1, 4, 2}, counted},
	{"1 2\n3 4\n# next\n5 6\n7 8\n", Text{Shape: square}, Shape{2, 2, 2}, counted},
	{"1 2\n3 4\n5 6\n7 8\n", Text{Shape: square, Lenient: true}, Shape{4, 2}, counted},
}

func parseTable(t *testing.T, text string, options Text) (*Array, error) {
	source, err := Options{options, iotest.OneByteReader(strings.NewReader(text))}.Open(t.Context(), Standard)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	return source.Read(t.Context(), source.DType())
}

func TestTextAsPeopleSaveIt(t *testing.T) {
	for _, c := range tables {
		texts := []string{"\ufeff" + c.text}
		for _, end := range lineEnds {
			texts = append(texts, strings.ReplaceAll(c.text, "\n", end))
		}
		for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
			text, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(c.text)
			must(t, err)
			texts = append(texts, text)
		}
		for _, text := range texts {
			a, err := parseTable(t, text, c.options)
			if err != nil {
				t.Errorf("%q: %v", text, err)
				break
			} else if !slices.Equal(a.Shape, c.shape) || !slices.Equal(values(a), c.want) {
				t.Errorf("%q: got %v %v, want %v %v", text, a.Shape, values(a), c.shape, c.want)
				break
			}
		}
	}
}

var doubtfulTables = map[string]string{
	"1,2,3\n4,5\n7,8,9\n":                   "line 2: '4,5' has a length of 2",
	"1,2\n3\n":                              "line 2",
	"1,5\n2\n3,25\n":                        "--decimal comma",
	"1,05\n2,5\n":                           "line 1: '1,05' could be one number or two",
	"1,2,3\n4,,6\n7,8,9\n":                  "line 2: cell 2 is empty",
	",2,3\n4,5,6\n7,8,9\n":                  "line 1",
	",1,2\n4,5,6\n7,8,9\n":                  "--labels",
	"1,2,x\n4,5,6\n7,8,9\n":                 "line 1: 'x' in cell 3 is not a number",
	"1 x y\n4 5 6\n7 8 9\n":                 "line 1",
	"l,2,3\n4,5,6\n7,8,9\n":                 "line 1: 'l' in cell 1",
	"NA,NA\n1,2\n3,4\n":                     "line 1: 'NA'",
	"1,2\n#N/A,4\n5,6\n":                    "line 2: '#N/A'",
	"1O\n2\n3\n":                            "line 1",
	"a,1,2\nb,3,4\n5,6,7\n":                 "line 3: '5' could be a row's label",
	"5%,1,2\n6%,3,4\n":                      "--labels",
	"1;2\n3,4\n5,6\n7,8\n":                  "line 1",
	"3\n1 2 3\n4 5 6\n7 8 9\n":              "line 1",
	"1,2\n3,4\nend\n":                       "line 3",
	"1,2;\n3,4;\n":                          "line 2",
	"[[1. 2.]\n [3. 4.]]\n":                 "line 2",
	"1.234;2.000\n3.000;4.000\n":            "line 1: the mark in '1.234'",
	"1,234\t2\n3\t4\n":                      "line 1: the mark in '1,234'",
	"1,5;2\n3.000;4\n":                      "line 2: the mark in '3.000'",
	"1,5;2\n3.5;4\n":                        "line 2: '3.5' is not a number if the decimal mark is ','",
	"0,1,2\n1.5,2.5,3.5\n4.5,5.5,6.5\n":     "line 1: '0,1,2' could be a header",
	"step,a,b\n1,1.5,2.5\n2,3.5,4.5\n":      "line 2: '1' could be a row's label",
	"1,2\n3,4\n\n5,6\n":                     "line 4: the matrix that starts here is 1×2",
	"1,1e999\n":                             "too large",
	"1,2\n3,(4)\n5,6\n":                     "line 2: '(4)'",
	"1,2\n3,0x10\n5,6\n":                    "line 2: '0x10'",
	"1,2\n3,\x1b[2J\n5,6\n":                 `'\x1b[2J'`,
	"1.0e+03 *\n\n1 2\n3 4\n":               "line 1",
	"Columns 1 through 2:\n\n1 2\n3 4\n":    "printed in parts",
	"# name: a\n# type: diagonal matrix\n1": "Octave's own format",
	"1\x00,\x002\x00":                       "byte-order mark",
	"name,a,b\nx,about 1,2\ny,3,4\nz,5,6\n": "line 2: 'about 1'",
	"x,1,2\ny,3,4\nTotal,4,6\n":             "line 3: 'Total' seems to sum up",
	"a,b,c\n1,2,\n3,4,\n":                   "line 2: cell 3 is empty",
	"1,2,ok\n3,4,ok\n":                      "line 2: 'ok' is not a number",
	"%\n" + banner + "\n2 2 1\n1 1 5\n":     "line 2: a Matrix Market file must begin",
	"# nothing\n":                           "no numbers",
	"a,b\nc,d\n":                            "line 2",
}

func TestDoubtfulTextIsRefused(t *testing.T) {
	for text, want := range doubtfulTables {
		if a, err := parseTable(t, text, Text{}); err == nil {
			t.Errorf("%q: got %v %v, want %q", text, a.Shape, values(a), want)
		} else if !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
	if _, err := parseTable(t, "1,2,3\n", Text{Shape: square}); err == nil || !strings.Contains(err.Error(), "needs 4 numbers") {
		t.Errorf("a wrong shape: got %v", err)
	}
}
