package arrayfile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
)

// format is a kind of file.
type format struct {
	// name is also the extension.
	name string
	// archive says that a file holds any number of arrays, by name. It cannot be read in order.
	archive bool
	binary  bool
	// list finds a file's arrays.
	list func(ctx context.Context, in input, text Text) ([]member, error)
	// create begins a file of dense arrays.
	create func(w io.WriterAt, headers []Header) (writer, error)
	// writeSparse is nil if the format has no sparse form.
	writeSparse func(w io.Writer, name string, s *Sparse) error
}

// writer stores the arrays of one file.
type writer interface {
	// put stores items of array k from number first on. They are packed and have one batch axis.
	// Each array's items come in order.
	put(k, first int, items *Array) error
	finish() error
}

var (
	npyFormat  = &format{"npy", false, true, listNPY, createNPY, nil}
	npzFormat  = &format{"npz", true, true, listNPZ, createNPZ, writeSparseNPZ}
	matFormat  = &format{"mat", true, true, listMAT, createMAT, writeSparseMAT}
	mtxFormat  = &format{"mtx", false, false, listText, createMTX, writeSparseMTX}
	csvFormat  = &format{"csv", false, false, listText, createText(','), nil}
	tsvFormat  = &format{"tsv", false, false, listText, createText('\t'), nil}
	textFormat = &format{"txt", false, false, listText, createText(' '), nil}

	formats = []*format{npyFormat, npzFormat, matFormat, mtxFormat, csvFormat, tsvFormat, textFormat}
)

// Formats returns the names of the formats that can be written, which are also their extensions.
func Formats() (names []string) {
	for _, f := range formats {
		names = append(names, f.name)
	}
	return names
}

// headBytes is enough of a file to tell its format.
const headBytes = 128

var (
	errWorkbook = errors.New("a spreadsheet's workbook cannot be read: save the sheet as CSV")
	errHDF5     = errors.New("a v7.3 .mat file, or any other HDF5 file, cannot be read: in MATLAB or Octave, load it and then save('name.mat', '-v7')")
	errOctave   = errors.New("the file is in Octave's own format: in Octave, load it and then save('-v7', 'name.mat')")
	errUnknown  = errors.New("not a .npy, .npz, .mat or Matrix Market file, nor text in UTF-8 or in UTF-16 with a byte-order mark")
)

// formatOf returns the format of the file that begins with head, which is not empty.
func formatOf(head []byte) (*format, error) {
	begins := func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) }
	// A file that ends within its magic number is truncated, which its format's reader will say.
	claims := func(magic string) bool { return begins(magic) || strings.HasPrefix(magic, string(head)) }
	switch {
	case claims(npyMagic):
		return npyFormat, nil
	case claims("PK\x03\x04") || begins("PK\x05\x06"):
		return npzFormat, nil
	case begins("\x89HDF") || begins("MATLAB 7.3 MAT-file"):
		return nil, errHDF5
	case claims(mat5Magic) || isMAT5(head) || isMAT4(head):
		return matFormat, nil
	case begins("Octave-1-"):
		return nil, errOctave
	case begins("\xd0\xcf\x11\xe0"):
		return nil, errWorkbook
	case begins("\x80"):
		return nil, errors.New("a Python pickle is never loaded: save the array with numpy.save")
	}
	return textFormat, nil
}

// Target is where an output goes, and in which format.
type Target struct {
	path   string
	format *format
	gzip   bool
}

// Standard is the path of standard input or output.
const Standard = "-"

// NewTarget returns the target for a path. Unless a format is named, the extension tells it, and that of
// standard output is npy. A further .gz asks for compression.
func NewTarget(path, formatName string) (Target, error) {
	stem, gzip := strings.CutSuffix(strings.ToLower(path), ".gz")
	if formatName == "" {
		if formatName = strings.TrimPrefix(filepath.Ext(stem), "."); path == Standard {
			formatName = npyFormat.name
		}
	}
	for _, f := range formats {
		if f.name == formatName {
			return Target{path, f, gzip}, nil
		}
	}
	return Target{}, fmt.Errorf("%s: the name of an output must end in one of .%s", Plain(path), strings.Join(Formats(), ", ."))
}

// IsArchive reports whether the output holds any number of named arrays, and not just one.
func (t Target) IsArchive() bool { return t.format.archive }

// IsBinary reports whether the output is unfit for a terminal.
func (t Target) IsBinary() bool { return t.format.binary }
