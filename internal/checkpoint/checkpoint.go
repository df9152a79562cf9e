// Package checkpoint stores a value in a file that is replaced whole or not at all, and is known to be intact when
// it is read.
//
// The first line is "manymat state VERSION DIGEST", where DIGEST is the SHA-256 of the rest, in hexadecimal.
package checkpoint

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/manymat/manymat/internal/arrayfile"
)

const header = "manymat state %d %x\n"

// ErrDamaged is for a file that is not as Write left it.
var ErrDamaged = errors.New("is damaged")

// Encoding is the form of what follows the first line.
type Encoding struct {
	encode func(w io.Writer, value any) error
	decode func(data []byte, value any) error
}

// The encodings. JSON is for people to read too, and Gob holds any number exactly.
var (
	JSON = Encoding{
		func(w io.Writer, value any) error {
			encoder := json.NewEncoder(w)
			encoder.SetIndent("", "  ")
			encoder.SetEscapeHTML(false)
			return encoder.Encode(value)
		},
		json.Unmarshal,
	}
	Gob = Encoding{
		func(w io.Writer, value any) error { return gob.NewEncoder(w).Encode(value) },
		func(data []byte, value any) error { return gob.NewDecoder(bytes.NewReader(data)).Decode(value) },
	}
)

// Write stores a value, in a format that the caller numbers.
func Write(path string, version int, e Encoding, value any) error {
	file, err := arrayfile.NewPending(path, nil)
	if err != nil {
		return err
	}
	defer file.Close()
	var body bytes.Buffer
	if err := e.encode(&body, value); err != nil {
		return file.Failure(err)
	}
	if _, err := fmt.Fprintf(file, header, version, sha256.Sum256(body.Bytes())); err != nil {
		return file.Failure(err)
	}
	if _, err := body.WriteTo(file); err != nil {
		return file.Failure(err)
	}
	file.Durable()
	return file.Commit(context.Background())
}

// Read fills in a value from a file whose version is at most the given one. Its errors name the file.
func Read(path string, newest int, e Encoding, value any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	line, body, _ := bytes.Cut(data, []byte("\n"))
	var version int
	var digest []byte
	if _, err := fmt.Sscanf(string(line)+"\n", header, &version, &digest); err != nil || version < 1 {
		return fmt.Errorf("%s %w, or is no state of manymat", path, ErrDamaged)
	}
	if version > newest {
		return fmt.Errorf("%s has version %d of the format, and this release reads up to %d: use a newer one", path, version, newest)
	}
	if sum := sha256.Sum256(body); !bytes.Equal(sum[:], digest) {
		return fmt.Errorf("%s %w (its checksum is wrong)", path, ErrDamaged)
	}
	if err := e.decode(body, value); err != nil {
		return fmt.Errorf("%s %w (%w)", path, ErrDamaged, err)
	}
	return nil
}
