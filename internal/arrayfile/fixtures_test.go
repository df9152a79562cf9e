package arrayfile

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// npyFile returns a .npy file of the given major version.
func npyFile(version byte, dictionary string, data []byte) []byte {
	file := append([]byte(npyMagic), version, 0)
	if dictionary += "\n"; version == 1 {
		file = binary.LittleEndian.AppendUint16(file, uint16(len(dictionary)))
	} else {
		file = binary.LittleEndian.AppendUint32(file, uint32(len(dictionary)))
	}
	return append(append(file, dictionary...), data...)
}

func dictionary(descr, shape string) string {
	return fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': %s, }", descr, shape)
}

func encode(order binary.ByteOrder, values any) []byte {
	data, err := binary.Append(nil, order, values)
	if err != nil {
		panic(err)
	}
	return data
}

// vectorFile returns a .npy file that holds values.
func vectorFile(values ...float64) []byte {
	return npyFile(1, dictionary("<f8", Shape{len(values)}.String()), encode(binary.LittleEndian, values))
}

type entry struct {
	name string
	data []byte
}

func zipFile(t testing.TB, method uint16, entries ...entry) []byte {
	t.Helper()
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for _, e := range entries {
		w, err := archive.CreateHeader(&zip.FileHeader{Name: e.name, Method: method})
		must(t, err)
		_, err = w.Write(e.data)
		must(t, err)
	}
	must(t, archive.Close())
	return file.Bytes()
}

// save writes a file into a new directory and returns its path.
func save(t testing.TB, name string, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, data, 0o644))
	return path
}

// load reads an array in its natural type.
func load(spec string) (*Array, error) {
	source, err := Options{}.Open(context.Background(), spec)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	return source.Read(context.Background(), source.DType())
}

// values returns the elements of a with the last axis fastest.
func values(a *Array) []complex128 {
	all := make([]complex128, a.Shape.Len())
	for i := range all {
		all[i] = a.At(a.Offset(i))
	}
	return all
}

// inBytes opens a file that is in memory.
func inBytes(t interface {
	Context() context.Context
	Cleanup(func())
}, file []byte, text Text) (*File, error) {
	f := &File{path: "file"}
	t.Cleanup(f.Close)
	return f, f.list(t.Context(), section(bytes.NewReader(file), 0, int64(len(file))), text)
}

func gzipped(t testing.TB, parts ...[]byte) []byte {
	var file bytes.Buffer
	w, err := gzip.NewWriterLevel(&file, gzip.BestSpeed)
	must(t, err)
	for _, part := range parts {
		_, err = w.Write(part)
		must(t, err)
	}
	must(t, w.Close())
	return file.Bytes()
}

// write saves arrays of matrices under the names a, b and so on.
func write(ctx context.Context, path string, arrays ...*Array) error {
	target, err := NewTarget(path, "")
	if err != nil {
		return err
	}
	var headers []Header
	for i, a := range arrays {
		headers = append(headers, a.Header(string(rune('a'+i)), min(2, len(a.Shape))))
	}
	return Save(ctx, target, headers, arrays...)
}

func writeSparse(ctx context.Context, path string, s *Sparse) error {
	target, err := NewTarget(path, "")
	if err != nil {
		return err
	}
	return SaveSparse(ctx, target, "a", s)
}

func contents(t testing.TB, path string) []byte {
	data, err := os.ReadFile(path)
	must(t, err)
	return data
}

func must(t interface {
	Helper()
	Fatal(...any)
}, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
