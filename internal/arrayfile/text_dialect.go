package arrayfile

import (
	"errors"
	"regexp"
	"slices"
	"strings"
)

// line is a line of a table, without any comment.
type line struct {
	number int
	text   string
}

var (
	// A spreadsheet's errors, such as #N/A, and a column headed # are no comments.
	notComment      = regexp.MustCompile(`^#(N/A|NV\b|[A-Z/0]+[!?]|#*[,;])`)
	trailingComment = regexp.MustCompile(`[ \t](#[ \t]|(#|%|!|//)[ \t]*\pL)`)
)

// stripComment returns the text before any comment, and whether the whole line is one.
func stripComment(text string) (rest string, whole bool) {
	if !strings.ContainsAny(text, "#%!/") {
		return text, false
	}
	start := strings.TrimLeft(text, " \t\"")
	if (strings.IndexAny(start, "#%!") == 0 || strings.HasPrefix(start, "//")) && !notComment.MatchString(start) {
		return "", true
	}
	if at := trailingComment.FindStringIndex(text); at != nil && !notComment.MatchString(text[at[0]+1:]) &&
		strings.Count(text[:at[0]], `"`)%2 == 0 {
		return text[:at[0]], false
	}
	return text, false
}

// spaces is the delimiter that stands for any run of spaces and tabs.
const spaces = ' '

// split returns the cells of a line, without quotes, outer spaces, or empty cells at the end.
// A delimiter within quotes or brackets does not count.
func split(text string, delimiter byte) (cells []string) {
	cells = make([]string, 0, min(1+strings.Count(text, string(delimiter)), 1<<10))
	start, quoted, bracketed := 0, false, false
	for i := 0; i <= len(text); i++ {
		if i < len(text) {
			c := text[i]
			quoted = quoted != (c == '"')
			bracketed = (bracketed || c == '(') && c != ')'
			if quoted || bracketed || c != delimiter && (delimiter != spaces || c != '\t') {
				continue
			}
		}
		cell := strings.TrimSpace(text[start:i])
		if start = i + 1; cell == "" && delimiter == spaces {
			continue
		}
		if len(cell) >= 2 && cell[0] == '"' && cell[len(cell)-1] == '"' {
			cell = strings.TrimSpace(cell[1 : len(cell)-1])
		}
		// MATLAB prints 1 + 2i.
		if n := len(cells); delimiter == spaces && n >= 2 && (cells[n-1] == "+" || cells[n-1] == "-") && strings.HasSuffix(cell, "i") {
			cell, cells = cells[n-2]+cells[n-1]+cell, cells[:n-2]
		}
		cells = append(cells, cell)
	}
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return cells
}

// dialect is what all rows of a table have in common.
type dialect struct {
	delimiter byte
	// A row has width cells, of which the first indent are empty. If labelled, the next is its name.
	width, indent int
	labelled      bool
}

// first returns the position of a row's first number.
func (d dialect) first() int {
	if d.labelled {
		return d.indent + 1
	}
	return d.indent
}

// dialectOf returns the dialect in which a line is a row of numbers, if there is one. Commas are rather
// delimiters than decimal marks, unless another delimiter leaves nothing but numbers.
func dialectOf(text string, mark byte) (dialect, bool) {
	for _, labelled := range []bool{false, true} {
		for _, delimiter := range []byte{';', '\t', ',', spaces} {
			if delimiter == mark && !strings.Contains(text, `"`) {
				continue
			}
			cells := split(text, delimiter)
			d := dialect{delimiter, len(cells), slices.IndexFunc(cells, func(cell string) bool { return cell != "" }), labelled}
			// One cell shows no delimiter. Taking it for a comma keeps "1,2" in another line from passing for 1.2.
			alone := d.width-d.indent == 1 && (delimiter == ';' || delimiter == '\t')
			if d.indent >= 0 && d.first() < d.width && !alone &&
				!slices.ContainsFunc(cells[d.first():], func(cell string) bool { return cell != "" && !isNumber(cell) }) {
				return d, true
			}
		}
	}
	return dialect{}, false
}

// commonDialect lets the first rows vote, each with as many votes as it has numbers.
func commonDialect(lines []line, mark byte) (best dialect, err error) {
	const enough = 2000
	votes, cast := map[dialect]int{}, 0
	for i := 0; i < len(lines) && (cast < enough || i < 20); i++ {
		if d, ok := dialectOf(lines[i].text, mark); ok {
			votes[d], cast = votes[d]+d.width-d.first(), cast+d.width-d.first()
			if votes[d] > votes[best] {
				best = d
			}
		}
	}
	if mixed := (dialect{delimiter: spaces, width: best.width}); best.delimiter == '\t' && best.first() == 0 && votes[mixed] > 0 {
		return mixed, nil
	}
	if cast > 0 {
		return best, nil
	}
	for _, l := range slices.Backward(lines) {
		if l.text == "" {
			continue
		}
		culprit := l.text
		for _, word := range strings.FieldsFunc(l.text, func(r rune) bool { return strings.ContainsRune(" \t,;\"", r) }) {
			if !isNumber(word) {
				culprit = word
			}
		}
		return best, lineError(l.number, "'%s' is not a number, and no line has only numbers after its label", excerpt(culprit))
	}
	return best, errors.New("the file has only comments, and no numbers")
}

// decimalMark returns the mark that the first telling number among the rows has. Numbers such as 1,234 tell
// nothing; if all are such, it goes by the delimiter's custom, and fails where there is none.
func decimalMark(rows []line, d dialect) (byte, error) {
	customary := byte('.')
	if d.delimiter == ';' {
		customary = ','
	}
	var doubt error
	for _, l := range rows {
		if !strings.Contains(l.text, ".") && (!strings.Contains(l.text, ",") || d.delimiter == ',' && !strings.ContainsAny(l.text, `"(`)) {
			continue
		}
		cells := split(l.text, d.delimiter)
		for _, cell := range cells[min(d.first(), len(cells)):] {
			switch point, comma := spelledWith(cell, '.'), spelledWith(cell, ','); {
			case point && !comma:
				return '.', nil
			case comma && !point:
				return ',', nil
			case doubt == nil && inDoubt(cell, customary):
				doubt = markError(l, cell)
			}
		}
	}
	return customary, doubt
}

// inDoubt reports whether a cell's only mark is not the given one, and could stand between thousands.
func inDoubt(cell string, mark byte) bool {
	return len(cell) > 4 && cell[len(cell)-4] != mark && doubtful.MatchString(cell)
}

func markError(l line, cell string) error {
	return lineError(l.number, "the mark in '%s' could be decimal or stand between thousands: add --decimal point or --decimal comma", cell)
}
