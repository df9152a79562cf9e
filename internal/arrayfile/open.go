package arrayfile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
)

// Options say how to read files.
type Options struct {
	Text
	// Stdin, unless nil, is the file with the path Standard.
	Stdin io.Reader
}

// File is an open file with any number of arrays.
type File struct {
	path    string
	members []member
	cleanup []func()
}

// member is something in a file.
type member struct {
	// name is empty if the format has no names. The member also answers to its alias.
	name, alias string
	// minor says that it is only taken by name: it is a part of another member, or holds no numbers.
	minor bool
	open  func() (*Source, error)
}

// only lists the array of a file that has just one.
func only(s *Source, err error) ([]member, error) {
	return []member{{open: func() (*Source, error) { return s, nil }}}, err
}

// Open opens the array named by spec, which is FILE or FILE:NAME. NAME may be left out if the file holds one
// array. The context covers the life of the Source, which the caller must close.
func (o Options) Open(ctx context.Context, spec string) (*Source, error) {
	path, name := SplitSpec(spec)
	f, err := o.OpenFile(ctx, path)
	if err != nil {
		return nil, err
	}
	s, err := f.Array(name)
	if err != nil {
		f.Close()
		return nil, err
	}
	s.file = f
	return s, nil
}

// SplitSpec splits FILE:NAME. It takes the longest part that is an existing file as the path, so that both
// paths and names may have colons in them.
func SplitSpec(spec string) (path, name string) {
	for end := len(spec); end > 0; end = strings.LastIndexByte(spec[:end], ':') {
		if _, err := os.Stat(spec[:end]); err == nil || spec[:end] == Standard {
			return spec[:end], strings.TrimPrefix(spec[end:], ":")
		}
	}
	return spec, ""
}

// OpenFile opens a file, whose first bytes, not its extension, tell the format. The caller must close it.
func (o Options) OpenFile(ctx context.Context, path string) (*File, error) {
	f, r := &File{path: "standard input"}, o.Stdin
	if path != Standard || r == nil {
		file, err := os.Open(path)
		if err != nil {
			return nil, fileError(path, err)
		}
		f.path, r = path, file
		f.onClose(func() { _ = file.Close() })
	}
	in, err := f.newInput(ctx, r)
	if err == nil {
		err = f.list(ctx, in, o.Text)
	}
	if err != nil {
		f.Close()
		return nil, fileError(f.path, err)
	}
	return f, nil
}

func (f *File) list(ctx context.Context, in input, text Text) error {
	head, err := in.head()
	if bytes.HasPrefix(head, []byte(gzipMagic)) {
		if in, err = f.gunzip(ctx, in); err == nil {
			head, err = in.head()
		}
	}
	if err != nil {
		return err
	}
	format, err := formatOf(head)
	if err == nil && format.archive && in.at == nil {
		in, err = f.spool(ctx, in)
	}
	if err == nil {
		f.members, err = format.list(ctx, in, text)
	}
	return err
}

// Names returns the names of the arrays of numbers. A file with one array may leave its name empty.
func (f *File) Names() (names []string) {
	for _, m := range f.members {
		if !m.minor {
			names = append(names, m.name)
		}
	}
	return names
}

// Array opens the array with the given name, or the only one if the name is empty. It lasts as long as the file.
func (f *File) Array(name string) (*Source, error) {
	spec := f.path
	if name != "" {
		spec += ":" + name
	}
	m, err := f.find(name)
	if err != nil {
		return nil, fileError(spec, err)
	}
	s, err := m.open()
	if err != nil {
		return nil, fileError(spec, err)
	}
	s.Name = Plain(spec)
	return s, nil
}

func (f *File) find(name string) (member, error) {
	names := f.Names()
	// Of two members with one name, NumPy and MATLAB take the later.
	for _, m := range slices.Backward(f.members) {
		if name != "" && (name == m.name || name == m.alias) ||
			name == "" && (len(f.members) == 1 || len(names) == 1 && !m.minor) {
			return m, nil
		}
	}
	switch {
	case len(names) == 0:
		return member{}, errors.New("the file holds no arrays of numbers")
	case name == "":
		return member{}, fmt.Errorf("the file holds %d arrays (%s): pick one with FILE:NAME", len(names), listNames(names))
	case len(names) == 1 && names[0] == "":
		return member{}, errors.New("the file holds one array, which has no name")
	}
	return member{}, fmt.Errorf("the file has no array of that name: it holds %s", listNames(names))
}

func listNames(names []string) string {
	const mostListed = 12
	var listed []string
	for _, name := range names[:min(len(names), mostListed)] {
		listed = append(listed, excerpt(name))
	}
	if len(names) > mostListed {
		listed = append(listed, "...")
	}
	return strings.Join(listed, ", ")
}

func (f *File) onClose(cleanup func()) { f.cleanup = append(f.cleanup, cleanup) }

// Close closes the file.
func (f *File) Close() {
	for _, cleanup := range slices.Backward(f.cleanup) {
		cleanup()
	}
	f.cleanup = nil
}

// fileError puts the user's name for a file before err, in place of the system's.
func fileError(name string, err error) error {
	if e, ok := err.(*fs.PathError); ok { //nolint:errorlint // What wraps one has more to say.
		err = e.Err
	} else if e, ok := errors.AsType[*os.LinkError](err); ok {
		err = e.Err
	}
	return fmt.Errorf("%s: %w", Plain(name), err)
}
