package arrayfile

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
)

// input is a file at its first byte.
type input struct {
	io.Reader
	// at is nil if the file can only be read in order, like a pipe or a compressed entry.
	at io.ReaderAt
	// size is proven if there is an at. Otherwise it is a claim, or unknownSize.
	size int64
}

const unknownSize = -1

func section(at io.ReaderAt, offset, size int64) input {
	r := io.NewSectionReader(at, offset, size)
	return input{r, r, size}
}

// newInput returns the rest of r.
func (f *File) newInput(ctx context.Context, r io.Reader) (input, error) {
	if file, ok := r.(*os.File); ok {
		info, err := file.Stat()
		switch {
		case err != nil:
			return input{}, err
		case info.IsDir():
			return input{}, errors.New("is a directory")
		case info.Mode().IsRegular():
			offset, err := file.Seek(0, io.SeekCurrent)
			return section(file, offset, info.Size()-offset), err
		}
	}
	// A read from a pipe or a terminal may wait for ever, so another goroutine does the waiting.
	out, in := io.Pipe()
	go func() {
		_, err := io.Copy(in, r)
		in.CloseWithError(err)
	}()
	stop := context.AfterFunc(ctx, func() { in.CloseWithError(ctx.Err()) })
	f.onClose(func() { stop(); _ = out.Close() })
	return input{Reader: out, size: unknownSize}, nil
}

// head returns the first bytes, and leaves them to be read.
func (in *input) head() ([]byte, error) {
	head := make([]byte, headBytes)
	n, err := io.ReadFull(in, head)
	if n == 0 && endsEarly(err) {
		return nil, errors.New("the file is empty")
	} else if err != nil && !endsEarly(err) {
		return nil, err
	}
	in.Reader = io.MultiReader(bytes.NewReader(head[:n]), in.Reader)
	return head[:n], nil
}

func endsEarly(err error) bool { return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) }

// spool copies r to a temporary file, which can be read in any order.
func (f *File) spool(ctx context.Context, r io.Reader) (input, error) {
	file, err := newScratch()
	if err != nil {
		return input{}, err
	}
	f.onClose(file.Close)
	size, err := io.Copy(cancellable{ctx, file}, r)
	return section(file.file, 0, size), err
}

const gzipMagic = "\x1f\x8b"

// gunzip unpacks to a temporary file. Nothing reliable tells the size beforehand, so the limit is
// held against what has been read so far.
func (f *File) gunzip(ctx context.Context, in input) (input, error) {
	packed := &meter{r: in}
	r, err := gzip.NewReader(packed)
	if err != nil {
		return input{}, fmt.Errorf("the file is truncated or damaged (%w)", err)
	}
	return f.spool(ctx, &meter{r: unpacked{r}, check: func(size int64) error { return checkExpansion(packed.count, size) }})
}

// meter counts the bytes that are read, and may refuse to go on.
type meter struct {
	r     io.Reader
	count int64
	check func(count int64) error
}

func (m *meter) Read(p []byte) (int, error) {
	n, err := m.r.Read(p)
	if m.count += int64(n); err == nil && m.check != nil {
		err = m.check(m.count)
	}
	return n, err
}

const (
	// maxDeflateRatio is the most that deflate can shrink anything: a run of 258 bytes to two bits.
	maxDeflateRatio = 1032
	// Compressed data may expand to freeExpansion bytes, or to maxExpansion times its size if that is more.
	freeExpansion = 128 << 20
	maxExpansion  = 100
)

func checkExpansion(packed, size int64) error {
	if size > freeExpansion && size/maxExpansion > packed {
		return fmt.Errorf("%d compressed bytes expand to %d, which is past the limit of %d MiB or %d times their size: "+
			"if you trust the file, unpack it or save it without compression", packed, size, freeExpansion>>20, maxExpansion)
	}
	return nil
}

// unpacked reads from a decompressor, and says in plain words that a failure is the file's.
type unpacked struct{ r io.Reader }

func (u unpacked) Read(p []byte) (int, error) {
	n, err := u.r.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = errors.New("the file is truncated or damaged (" + err.Error() + ")")
	}
	return n, err
}

// readToEnd reads what follows an array in a compressed stream, since a checksum is compared at the end.
func readToEnd(r io.Reader) error {
	switch _, err := io.CopyN(io.Discard, r, chunkBytes); {
	case err == nil:
		return errors.New("the file is damaged: the array is much longer than its shape")
	case errors.Is(err, io.EOF):
		return nil
	default:
		return err
	}
}

// cursor reads an array's bytes. Its buffer serves short reads that lie close together.
type cursor struct {
	buffer *bufio.Reader
	// at is nil if the cursor can only go forward.
	at             io.ReaderAt
	base, position int64
}

// newCursor takes r at the first element, which is at offset base in at.
func newCursor(r io.Reader, at io.ReaderAt, base int64) *cursor {
	return &cursor{buffer: bufio.NewReader(r), at: at, base: base}
}

// read fills p from the given offset among the elements' bytes.
func (c *cursor) read(p []byte, offset int64) error {
	switch skip := offset - c.position; {
	case c.at != nil && (skip < 0 || skip > int64(c.buffer.Buffered())):
		c.buffer.Reset(io.NewSectionReader(c.at, c.base+offset, 1<<62))
	case skip < 0:
		return errors.New("the file can only be read in order")
	default:
		if _, err := c.buffer.Discard(int(skip)); err != nil {
			return err
		}
	}
	c.position = offset + int64(len(p))
	_, err := io.ReadFull(c.buffer, p)
	return err
}
