package arrayfile

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"
)

const (
	npyMagic = "\x93NUMPY"
	// npyAlignment divides the offset of the first element in the files that we write.
	npyAlignment = 64
	// maxHeaderBytes is far above the header of any array of numbers.
	maxHeaderBytes = 1 << 20
)

func listNPY(_ context.Context, in input, _ Text) ([]member, error) { return only(readNPYHeader(in)) }

// readNPYHeader reads up to the first element of a .npy file.
func readNPYHeader(in input) (*Source, error) {
	text, offset, err := readHeaderText(in)
	if endsEarly(err) {
		return nil, errors.New("the file is truncated: it ends inside its header")
	} else if err != nil {
		return nil, err
	}
	h, err := parseHeader(text)
	if err != nil {
		return nil, err
	}
	need, err := h.shape.bytes(h.encoding.size)
	if err != nil {
		return nil, fmt.Errorf("the header is wrong: %w", err)
	}
	if in.size != unknownSize && int64(need) > in.size-offset {
		return nil, fmt.Errorf("the file is truncated or its header is wrong: shape %v needs %d bytes of data, but there are %d",
			h.shape, need, in.size-offset)
	}
	s := newSource(h.shape, h.fortran, h.encoding)
	s.elements = newCursor(in, in.at, offset)
	return s, nil
}

// readHeaderText returns the header's dictionary and the offset of the first element.
func readHeaderText(r io.Reader) (text string, offset int64, err error) {
	var start [len(npyMagic) + 2]byte
	if _, err := io.ReadFull(r, start[:]); err != nil {
		return "", 0, err
	}
	if string(start[:len(npyMagic)]) != npyMagic {
		return "", 0, errors.New("not a .npy array")
	}
	major, minor := start[len(npyMagic)], start[len(npyMagic)+1]
	if major < 1 || major > 3 || minor != 0 {
		return "", 0, fmt.Errorf(".npy version %d.%d is unknown: versions 1.0, 2.0 and 3.0 can be read", major, minor)
	}
	var field [4]byte
	width := len(field)
	if major == 1 {
		width = 2
	}
	if _, err := io.ReadFull(r, field[:width]); err != nil {
		return "", 0, err
	}
	length := binary.LittleEndian.Uint32(field[:])
	if length > maxHeaderBytes {
		return "", 0, fmt.Errorf("the header is wrong: it claims to be %d bytes long", length)
	}
	dictionary := make([]byte, length)
	_, err = io.ReadFull(r, dictionary)
	return string(dictionary), int64(len(start) + width + len(dictionary)), err
}

// npyHeader returns all that comes before the elements, in version 1.0, which every NumPy reads.
func npyHeader(descr string, shape Shape) []byte {
	text := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': %v, }", descr, shape)
	start := []byte(npyMagic + "\x01\x00")
	unpadded := len(start) + 2 + len(text) + 1
	text += strings.Repeat(" ", -unpadded&(npyAlignment-1)) + "\n"
	return append(binary.LittleEndian.AppendUint16(start, uint16(len(text))), text...)
}

// descr returns NumPy's name for the encoding.
func (e encoding) descr() string {
	order := '<'
	if e.bigEndian {
		order = '>'
	}
	return fmt.Sprintf("%c%c%d", order, e.kind, e.size)
}

// npyWriter writes one array in order.
type npyWriter struct{ io.Writer }

func createNPY(w io.WriterAt, headers []Header) (writer, error) {
	return beginNPY(io.NewOffsetWriter(w, 0), headers[0])
}

func beginNPY(w io.Writer, h Header) (npyWriter, error) {
	_, err := w.Write(npyHeader(native(h.DType).descr(), h.Shape))
	return npyWriter{w}, err
}

func (w npyWriter) put(_, _ int, items *Array) error {
	_, err := w.Write(items.Data)
	return err
}

func (npyWriter) finish() error { return nil }
