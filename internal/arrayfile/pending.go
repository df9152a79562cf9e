package arrayfile

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Pending is a file that appears whole or not at all. Its bytes gather in a temporary file, which Commit
// renames or, if the destination is a pipe or a device, copies there.
type Pending struct {
	name string // as the user gave it
	file *os.File
	// temporary is the path of the file, or empty while it has none.
	temporary string
	// target is where Commit moves the file, and replaces says that something is there already.
	target   string
	replaces bool
	// stream takes the place of a target. It is also device, if that was opened here.
	stream io.Writer
	device *os.File
}

// NewPending starts the file at path. Stdout, unless nil, is the file with the path Standard.
// The caller must call Close.
func NewPending(path string, stdout io.Writer) (*Pending, error) {
	p := &Pending{name: path}
	var err error
	if path == Standard && stdout != nil {
		p.name, p.stream = "standard output", stdout
		err = p.openScratch()
	} else {
		err = p.open()
	}
	if err != nil {
		p.Close()
		return nil, p.Failure(err)
	}
	return p, nil
}

// newScratch returns a temporary file that is never committed.
func newScratch() (*Pending, error) {
	p := &Pending{}
	return p, p.openScratch()
}

func (p *Pending) openScratch() error {
	if err := p.openTemporary(os.TempDir(), 0o600); err != nil {
		return fmt.Errorf("no temporary file can be made in %w", fileError(os.TempDir(), err))
	}
	return nil
}

func (p *Pending) open() error {
	old, err := os.Stat(p.name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if p.replaces = old != nil; p.replaces {
		// A rename would also replace a file that is write-protected.
		file, err := os.OpenFile(p.name, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		if !old.Mode().IsRegular() {
			p.stream, p.device = file, file
			return p.openScratch()
		}
		_ = file.Close()
	}
	if p.target, err = filepath.EvalSymlinks(p.name); err != nil {
		p.target = p.name
	}
	if err := p.openTemporary(filepath.Dir(p.target), 0o666); err != nil {
		return err
	}
	if p.replaces {
		_ = p.file.Chmod(old.Mode().Perm()) // Some file systems have no permissions.
	}
	return nil
}

// openTemporary prefers a file without a name, of which even a killed process leaves nothing.
func (p *Pending) openTemporary(dir string, mode fs.FileMode) (err error) {
	if p.file = openUnnamed(dir, mode); p.file != nil {
		return nil
	}
	path := temporaryPath(dir)
	if p.file, err = os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, mode); err == nil {
		p.temporary = path
	}
	return err
}

func temporaryPath(dir string) string { return filepath.Join(dir, ".manymat-"+rand.Text()[:12]+".tmp") }

// Write appends to the file.
func (p *Pending) Write(b []byte) (int, error) { return p.file.Write(b) }

// WriteAt writes anywhere in the file.
func (p *Pending) WriteAt(b []byte, offset int64) (int, error) {
	const large = 128 << 10
	if len(b) >= large {
		reserve(p.file, offset, len(b))
	}
	n, err := p.file.WriteAt(b, offset)
	if n >= large && p.replaces && p.stream == nil {
		startFlush(p.file, offset, n) // Commit has less to wait for.
	}
	return n, err
}

func (p *Pending) copyTo(ctx context.Context, w io.Writer) error {
	_, err := io.CopyBuffer(cancellable{ctx, w}, io.NewSectionReader(p.file, 0, 1<<62), make([]byte, chunkBytes))
	return err
}

// Durable makes Commit wait for the disk even if the file is new, so that no power cut leaves a part of it.
func (p *Pending) Durable() { p.replaces = true }

// Commit puts the file in its place.
func (p *Pending) Commit(ctx context.Context) error {
	if p.stream != nil {
		return p.Failure(p.copyTo(ctx, p.stream))
	}
	return p.Failure(p.rename(ctx))
}

func (p *Pending) rename(ctx context.Context) error {
	// The data must reach the disk before the name does, or a power cut could leave neither version.
	if p.replaces {
		if err := p.file.Sync(); err != nil && !errors.Is(err, errors.ErrUnsupported) {
			return err
		}
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	if p.temporary == "" {
		path := temporaryPath(filepath.Dir(p.target))
		if err := giveName(p.file, path); err != nil {
			return err
		}
		p.temporary = path
	}
	if err := p.file.Close(); err != nil {
		return err
	}
	if err := os.Rename(p.temporary, p.target); err != nil {
		return err
	}
	p.temporary = ""
	return nil
}

// Close removes every trace of a file that was not committed.
func (p *Pending) Close() {
	_, _ = p.file.Close(), p.device.Close()
	if p.temporary != "" {
		_ = os.Remove(p.temporary)
		p.temporary = ""
	}
}

// Failure says of any error that it kept the file from being written.
func (p *Pending) Failure(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot write %w", fileError(p.name, err))
}
