package arrayfile

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
)

// npz is an archive of .npy files.
type npz struct {
	entries map[string]*zip.File
	size    int64
}

func listNPZ(ctx context.Context, in input, _ Text) ([]member, error) {
	directory, err := zip.NewReader(in.at, in.size)
	// Names are only looked up, never used as paths.
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, fmt.Errorf("the archive is truncated or damaged (%w)", err)
	}
	archive := npz{map[string]*zip.File{}, in.size}
	var members []member
	for _, entry := range directory.File {
		name := strings.TrimSuffix(entry.Name, ".npy")
		archive.entries[name] = entry
		members = append(members, member{name: name, alias: entry.Name, open: func() (*Source, error) { return archive.open(entry) }})
	}
	switch has := func(name string) bool { return archive.entries[name] != nil }; {
	case has("xl/workbook.xml") || has("content.xml"):
		return nil, errWorkbook
	case has("format") && has("shape") && has("data"):
		for i := range members {
			members[i].minor = true
		}
		members = append(members, member{open: func() (*Source, error) { return archive.openSparse(ctx) }})
	}
	return members, nil
}

func (z npz) open(entry *zip.File) (*Source, error) {
	r, err := z.reader(entry)
	if err != nil {
		return nil, err
	}
	source, err := readNPYHeader(input{Reader: r, size: int64(entry.UncompressedSize64)})
	if err != nil {
		return nil, err
	}
	source.verify = func() error { return readToEnd(r) }
	return source, nil
}

func (z npz) reader(entry *zip.File) (io.Reader, error) {
	if err := checkEntry(entry, z.size); err != nil {
		return nil, err
	}
	opened, err := entry.Open()
	if err != nil {
		return nil, fmt.Errorf("the archive is damaged (%w)", err)
	}
	return unpacked{opened}, nil
}

// checkEntry refuses an entry that cannot be read, or that claims more than its archive can hold.
func checkEntry(entry *zip.File, archiveSize int64) error {
	const encrypted = 1
	limit := entry.CompressedSize64
	switch {
	case entry.Flags&encrypted != 0:
		return errors.New("the archive is encrypted")
	case entry.Method == zip.Deflate:
		limit *= maxDeflateRatio
	case entry.Method != zip.Store:
		return fmt.Errorf("the archive uses compression method %d: only stored and deflated arrays can be read", entry.Method)
	}
	if entry.CompressedSize64 > uint64(archiveSize) || entry.UncompressedSize64 > min(limit, math.MaxInt64) {
		return fmt.Errorf("the archive is damaged: it has %d bytes, and claims an array of %d", archiveSize, entry.UncompressedSize64)
	}
	return checkExpansion(int64(entry.CompressedSize64), int64(entry.UncompressedSize64))
}
