package arrayfile

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/manymat/manymat/internal/engine"
)

// maxLineBytes has room for a row of two million numbers.
const maxLineBytes = 64 << 20

// lines reads text in UTF-8 or, after a byte-order mark, UTF-16.
type lines struct {
	ctx     context.Context
	scanner *bufio.Scanner
	// number counts from 1, and text is that line without its end.
	number int
	text   string
	err    error
}

func newLines(ctx context.Context, r io.Reader) *lines {
	scanner := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	scanner.Buffer(nil, maxLineBytes)
	searched := 0 // A long line arrives in many reads.
	scanner.Split(func(data []byte, atEOF bool) (advance int, line []byte, err error) {
		end := len(data)
		if i := bytes.IndexAny(data[searched:], "\r\n\x00"); i >= 0 {
			end = searched + i
		}
		if searched = end; !atEOF && len(data)-end < len(lineEnds[0]) || len(data) == 0 {
			return 0, nil, nil
		}
		searched = 0
		for _, ending := range lineEnds {
			if bytes.HasPrefix(data[end:], []byte(ending)) {
				return end + len(ending), data[:end], nil
			}
		}
		if end < len(data) {
			return 0, nil, errUnknown
		}
		return end, data, nil
	})
	return &lines{ctx: ctx, scanner: scanner}
}

// lineEnds has the longest first, which is what Python's csv module writes to a text file on Windows.
var lineEnds = []string{"\r\r\n", "\r\n", "\n", "\r"}

// next moves to the next line. If there is none, err tells whether that is the end.
func (l *lines) next() bool {
	if l.err = l.ctx.Err(); l.err != nil {
		return false
	}
	if !l.scanner.Scan() {
		if l.err = l.scanner.Err(); errors.Is(l.err, bufio.ErrTooLong) {
			l.err = lineError(l.number+1, "it is longer than %d MiB", maxLineBytes>>20)
		}
		return false
	}
	l.number, l.text = l.number+1, l.scanner.Text()
	return true
}

func lineError(number int, format string, args ...any) error {
	return fmt.Errorf("line %d: %w", number, fmt.Errorf(format, args...))
}

// listText reads a Matrix Market file or a table.
func listText(ctx context.Context, in input, options Text) ([]member, error) {
	l := newLines(ctx, in)
	for l.next() {
		if text := strings.TrimSpace(l.text); isBanner(text) {
			return only(readMTX(l, in))
		} else if text != "" {
			return only(readTable(l, options))
		}
	}
	if l.err != nil {
		return nil, l.err
	}
	return nil, errors.New("the file is empty")
}

// push is append that asks first whether there is memory for a larger slice.
func push[T any](list []T, x T) ([]T, error) {
	if len(list) == cap(list) {
		if err := engine.CheckHostMemory(2 * len(engine.Bytes(list))); err != nil {
			return list, err
		}
	}
	return append(list, x), nil
}
