package arrayfile

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// This file tells a table's numbers from its titles, headers and labels. The danger is on both sides: a row
// with a typing error must not be dropped as a header, and a count of rows or columns must not pass for data.

var (
	// numberLike is a cell that may have been meant as a number.
	numberLike = regexp.MustCompile(`^[-+−–(\["'$€£]*[.,]?\d|^(?i:#.+|##+|n/?a|null|none|nan|[-+]?inf|[-?*]+)$`)
	// corner is a heading that only a column of labels has.
	corner = regexp.MustCompile(`^(?i:|#|id|idx|index|row|label|name|unnamed: 0)$`)
	// summary labels a last row that is no part of the matrix.
	summary = regexp.MustCompile(`^(?i:(grand )?totals?|summ?e?|mean|average):?$`)
	// wrapped heads a part of a matrix that was printed on too narrow a screen.
	wrapped = regexp.MustCompile(`^\s*Columns \d+ (through|and) \d+`)
)

// findRows sorts the lines. Titles and headers may stand above the table, and after any blank line.
func (t *table) findRows(all []line) error {
	inside, skip := false, t.Header == Yes
	for _, l := range all {
		if inside = inside && l.text != ""; l.text == "" {
			continue
		}
		if !inside {
			if wrapped.MatchString(l.text) {
				return lineError(l.number, "the matrix was printed in parts, which cannot be read: save it to a file instead")
			}
			cells := split(l.text, t.delimiter)
			heading := t.isHeading(l, cells)
			// The header that the user speaks of is the first line that is as wide as a row, or looks like one.
			if skip && (!heading || len(cells) == t.width) {
				heading, skip = true, false
			}
			if heading {
				if len(t.rows) == 0 {
					t.header = cells
				}
				continue
			}
			inside, t.starts = true, append(t.starts, len(t.rows))
		}
		t.rows = append(t.rows, l)
	}
	if len(t.rows) == 0 {
		return errors.New("the file has a header, but no rows of numbers")
	}
	if first := t.rows[0]; len(t.header) > t.width && t.delimiter != spaces && strings.Count(first.text, string(t.delimiter)) == len(t.header)-1 &&
		len(split(first.text, t.delimiter)) == t.width {
		return emptyCell(first, t.width)
	}
	return nil
}

// isHeading reports whether a line is surely no row, not even a damaged one.
func (t *table) isHeading(l line, cells []string) bool {
	if len(cells) == t.width && t.width-t.indent > 1 && t.Header != No && t.isCornered(cells) {
		return true
	}
	var filled []string
	numbers := 0
	for _, cell := range cells {
		if cell != "" {
			filled = append(filled, cell)
		}
		if numberLike.MatchString(cell) || isNumber(cell) {
			numbers++
		}
	}
	if d, ok := dialectOf(l.text, t.Decimal); ok && (!d.labelled || t.labelled && d.width-d.first() > 1) {
		return false
	}
	switch {
	case numbers == 0:
		return true
	case len(cells) == t.width:
		// Only the words of a title can fill the columns by chance.
		return t.delimiter == spaces && !t.labelled && 2*numbers < len(filled) && !isNumber(filled[0])
	}
	return 2*numbers < len(filled) || numbers == 1 && !isNumber(filled[0])
}

// isCornered reports whether cells are the header of a labelled table. If their own names are numbers, and
// the corner is empty, they must count, as those of pandas do; else this is a row that lacks a number.
func (t *table) isCornered(cells []string) bool {
	first, names := cells[t.indent], cells[t.indent+1:]
	if !corner.MatchString(first) {
		return false
	}
	start, counts := counting(names)
	return first != "" || !slices.ContainsFunc(names, isNumber) || counts && (start <= 1 || t.labelled)
}

// counting reports whether the cells are successive integers, and from which.
func counting(cells []string) (start int, ok bool) {
	start, _ = strconv.Atoi(cells[0])
	for i, cell := range cells {
		if cell != strconv.Itoa(start+i) {
			return 0, false
		}
	}
	return start, true
}

// findLabels decides whether the first column names the rows.
func (t *table) findLabels() error {
	if t.Labels != Unsaid {
		if t.labelled = t.Labels == Yes; t.first() == t.width {
			return errors.New("the table has only its column of labels")
		}
		return nil
	}
	if t.width-t.indent == 1 {
		return nil
	}
	column := make([]string, len(t.rows))
	for i, row := range t.rows {
		cells, err := t.cells(row)
		if err != nil {
			return err
		}
		column[i] = cells[t.indent]
	}
	if last := len(column) - 1; summary.MatchString(column[last]) {
		return lineError(t.rows[last].number, "'%s' seems to sum up the other rows: remove it, or add --labels yes to keep it", column[last])
	}
	headed := len(t.header) == t.width
	doubt := func(i int) error {
		return lineError(t.rows[i].number, "'%s' could be a row's label or its first number: add --labels yes or --labels no", excerpt(column[i]))
	}
	if headed && corner.MatchString(t.header[t.indent]) {
		// The rows under an empty corner have names or count. If not, the header was a row that lacks a number.
		start, counts := counting(column[:append(t.starts, len(column))[1]])
		if t.header[t.indent] == "" && !t.labelled && isNumber(t.header[t.width-1]) && (!counts || start > 1) {
			return doubt(0)
		}
		t.labelled = true
		return nil
	}
	if t.labelled {
		// A label that begins with a digit, such as a date, needs a header to vouch for it.
		if i := slices.IndexFunc(column, func(cell string) bool { return isNumber(cell) || !headed && numberLike.MatchString(cell) }); i >= 0 {
			return doubt(i)
		}
		return nil
	}
	start, counts := counting(column)
	switch short := len(t.header) == t.width-1; {
	case !counts || start > 1 || len(t.rows) < 2:
	case short && strings.HasPrefix(t.rows[0].text, `"`): // as R writes it
		t.labelled = true
	case short && len(t.header) > 1, headed && len(t.rows) == t.width-t.indent-1:
		return doubt(0)
	}
	return nil
}

// checkFirstRow refuses a first row that counts the columns of a table that otherwise has no integers.
func (t *table) checkFirstRow() error {
	cols := t.width - t.first()
	if t.Header != Unsaid || len(t.header) == t.width || len(t.rows) < 2 || cols < 2 || cols == 2 && len(t.rows) == 2 {
		return nil
	}
	if start, counts := counting(split(t.rows[0].text, t.delimiter)[t.first():]); !counts || start != 0 && !t.labelled {
		return nil
	}
	for _, row := range t.rows[1:] {
		if slices.ContainsFunc(split(row.text, t.delimiter)[t.first():], isInteger) {
			return nil
		}
	}
	return lineError(t.rows[0].number, "'%s' could be a header or the first row: add --header yes or --header no", excerpt(t.rows[0].text))
}
