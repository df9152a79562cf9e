// Package matfile reads and writes batches of matrices in the files that people keep them in:
// NumPy's .npy and .npz, SciPy's sparse archives, MATLAB's .mat up to version 7, Matrix Market, and text.
//
// A file's first bytes tell its format, also through gzip; the extension tells that of a file to be written.
// A file that is damaged or ambiguous is an error that names the cause, and a file that is written appears
// whole or not at all. The manual is docs/files.md.
package matfile

import (
	"context"
	"errors"
	"fmt"

	"github.com/manymat/manymat"
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/arrayfile"
)

// Read returns the matrices of an array, in host memory. The name is a path, or PATH:NAME for one of several
// arrays in an .npz or .mat file.
//
// The batch is the array's leading axes or, in a .mat file, its trailing ones. Several are joined into one, with
// the last fastest. An array of one axis is one column. The zeros of a sparse matrix are filled in, if that
// gives at most 2²⁴ elements.
//
// Elements are converted to T. Complex to real is an error, and so is a number that int32 cannot hold exactly.
func Read[T manymat.Element](ctx context.Context, name string, options ...Option) (*manymat.Batch[T], error) {
	source, err := open(ctx, name, options)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	a, err := source.Read(ctx, dtypeOf[T]())
	if err == nil {
		a, err = a.Pack()
	}
	if err != nil {
		return nil, err
	}
	shape := a.Shape
	for len(shape) < 2 {
		shape = append(shape[:len(shape):len(shape)], 1)
	}
	last := len(shape) - 1
	return manymat.FromSlice(arrayfile.Elements[T](a)[:shape.Len()], shape[:last-1].Len(), shape[last-1], shape[last])
}

func open(ctx context.Context, name string, options []Option) (*arrayfile.Source, error) {
	o, err := resolve(options)
	if err != nil {
		return nil, err
	}
	return o.Open(ctx, name)
}

func dtypeOf[T manymat.Element]() array.DType {
	switch any(*new(T)).(type) {
	case float32:
		return array.F32
	case float64:
		return array.F64
	case complex64:
		return array.C64
	case complex128:
		return array.C128
	}
	return array.I32
}

// Info describes an array in a file.
type Info struct {
	// Name is empty in a format without names. It is as the file has it, so quote it before printing it.
	Name string
	// Type is that of the elements in the file: bool, or i, u, f or c and the number of bits, such as f64.
	Type string
	// Shape has the batch axes first, also for a .mat file.
	Shape  []int
	Sparse bool
}

// List describes the arrays of numbers in a file.
func List(ctx context.Context, path string, options ...Option) ([]Info, error) {
	o, err := resolve(options)
	if err != nil {
		return nil, err
	}
	file, err := o.OpenFile(ctx, path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var list []Info
	for _, name := range file.Names() {
		source, err := file.Array(name)
		if err != nil {
			return nil, err
		}
		list = append(list, Info{name, source.Type(), source.Shape, source.Sparse != nil})
	}
	return list, nil
}

// Option settles what a table of text leaves open. Other formats ignore it. Errors name the options by the
// flags that the command has for them.
type Option struct{ apply func(*arrayfile.Text) error }

func resolve(options []Option) (o arrayfile.Options, err error) {
	for _, option := range options {
		if option.apply != nil {
			err = errors.Join(err, option.apply(&o.Text))
		}
	}
	return o, err
}

// Shape says that each line has one matrix of rows×cols, row by row (--shape).
func Shape(rows, cols int) Option {
	return Option{func(t *arrayfile.Text) error {
		if t.Shape = (arrayfile.Shape{rows, cols}); min(rows, cols) < 1 || t.Shape.Check() != nil {
			return fmt.Errorf("%w: a line of text cannot hold a matrix of %d×%d", manymat.ErrShape, rows, cols)
		}
		return nil
	}}
}

// Decimal sets the decimal mark, which is '.' or ',' (--decimal).
func Decimal(mark rune) Option {
	return Option{func(t *arrayfile.Text) error {
		if t.Decimal = byte(mark); mark != '.' && mark != ',' {
			return fmt.Errorf("%q is not a decimal mark", mark)
		}
		return nil
	}}
}

// Header says whether the first line that looks like numbers is a header (--header).
func Header(present bool) Option {
	return Option{func(t *arrayfile.Text) error {
		t.Header = answer(present)
		return nil
	}}
}

// Labels says whether the first column names the rows (--labels).
func Labels(present bool) Option {
	return Option{func(t *arrayfile.Text) error {
		t.Labels = answer(present)
		return nil
	}}
}

func answer(yes bool) arrayfile.Answer {
	if yes {
		return arrayfile.Yes
	}
	return arrayfile.No
}
