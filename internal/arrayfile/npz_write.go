package arrayfile

import (
	"archive/zip"
	"fmt"
	"hash"
	"hash/crc32"
	"io"
	"strings"
)

// entryHeader stores without compression, like numpy.savez: floating-point data hardly shrinks.
// The date is fixed, so that equal arrays give equal files.
func entryHeader(name string) *zip.FileHeader {
	const version, utf8Name, firstOf1980 = 45, 1 << 11, 1<<5 | 1
	return &zip.FileHeader{
		Name: name + ".npy", Method: zip.Store, CreatorVersion: version, ReaderVersion: version, Flags: utf8Name,
		ModifiedDate: firstOf1980, //nolint:staticcheck // CreateRaw ignores Modified.
	}
}

// npzWriter writes all arrays side by side, each at its final place. Stored entries have known sizes, so
// only the checksums have to wait for the end.
type npzWriter struct {
	file    io.WriterAt
	entries []npzEntry
}

type npzEntry struct {
	npyWriter
	name         string
	offset, size int64
	checksum     hash.Hash32
}

func createNPZ(w io.WriterAt, headers []Header) (writer, error) {
	z := &npzWriter{file: w}
	for _, h := range headers {
		if h.Name == "" || Plain(h.Name) != h.Name || strings.ContainsAny(h.Name, `/\`) {
			return nil, fmt.Errorf("'%s' cannot name an array in an archive", excerpt(h.Name))
		}
		size := len(npyHeader(native(h.DType).descr(), h.Shape)) + h.Shape.Len()*h.DType.Size()
		z.entries = append(z.entries, npzEntry{name: h.Name, size: int64(size), checksum: crc32.NewIEEE()})
	}
	err := z.frame(false)
	for k := 0; k < len(headers) && err == nil; k++ {
		e := &z.entries[k]
		e.npyWriter, err = beginNPY(io.MultiWriter(e.checksum, io.NewOffsetWriter(w, e.offset)), headers[k])
	}
	return z, err
}

func (z *npzWriter) put(k, first int, items *Array) error { return z.entries[k].put(0, first, items) }

func (z *npzWriter) finish() error { return z.frame(true) }

// frame finds the entries' offsets and, if asked to, writes all that lies around the entries.
func (z *npzWriter) frame(write bool) error {
	out := &stencil{file: z.file}
	archive, filler := zip.NewWriter(out), make([]byte, chunkBytes)
	for k := range z.entries {
		e := &z.entries[k]
		h := entryHeader(e.name)
		h.CRC32, h.CompressedSize64, h.UncompressedSize64 = e.checksum.Sum32(), uint64(e.size), uint64(e.size)
		out.open = write
		entry, err := archive.CreateRaw(h)
		if err == nil {
			err = archive.Flush()
		}
		e.offset, out.open = out.offset, false
		for left := e.size; left > 0 && err == nil; left -= chunkBytes {
			_, err = entry.Write(filler[:min(left, chunkBytes)])
		}
		if err == nil {
			err = archive.Flush()
		}
		if err != nil {
			return err
		}
	}
	out.open = write
	return archive.Close()
}

// stencil writes to a file in order while it is open, and otherwise skips as many bytes.
type stencil struct {
	file   io.WriterAt
	offset int64
	open   bool
}

func (s *stencil) Write(p []byte) (n int, err error) {
	if n = len(p); s.open {
		n, err = s.file.WriteAt(p, s.offset)
	}
	s.offset += int64(n)
	return n, err
}
