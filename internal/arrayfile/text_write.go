package arrayfile

import "io"

// textWriter writes a line for each row, vector or number, and a blank line between matrices.
type textWriter struct {
	file      io.Writer
	delimiter byte
	// rows is 0 unless the items are matrices.
	rows, cols int
	buffer     []byte
}

func createText(delimiter byte) func(io.WriterAt, []Header) (writer, error) {
	return func(w io.WriterAt, headers []Header) (writer, error) {
		t := &textWriter{file: io.NewOffsetWriter(w, 0), delimiter: delimiter, cols: 1}
		switch item := headers[0].Item(); {
		case len(item) == 2:
			t.rows, t.cols = item[0], item[1]
		case len(headers[0].Batch()) > 0: // A lone vector is a column.
			t.cols = item.Len()
		}
		return t, nil
	}
}

func (t *textWriter) put(_, first int, items *Array) error {
	b := t.buffer[:0]
	for row := range items.Shape.Len() / t.cols {
		if t.rows > 0 && row%t.rows == 0 && first+row > 0 {
			b = append(b, '\n')
		}
		for col := range t.cols {
			b = append(appendNumber(b, items.At(row*t.cols+col), items.DType), t.delimiter)
		}
		b[len(b)-1] = '\n'
	}
	t.buffer = b
	_, err := t.file.Write(b)
	return err
}

func (*textWriter) finish() error { return nil }
