package arrayfile

import (
	"compress/gzip"
	"context"
	"fmt"
	"io"
)

// Output is a file of arrays that is being made. Until Commit succeeds, whatever was at its path is untouched.
// It is a Sink.
type Output struct {
	Target
	file *Pending
	// draft is where the arrays are written: the file, or a scratch file if they are yet to be compressed.
	draft   *Pending
	writer  writer
	headers []Header
	// written counts each array's items.
	written []int
}

// Create starts an output. It is best called before the work, so that a bad path costs no time.
// Stdout, unless nil, is the file with the path Standard. The caller must call Close.
func Create(t Target, stdout io.Writer) (*Output, error) {
	file, err := NewPending(t.path, stdout)
	if err != nil {
		return nil, err
	}
	o := &Output{Target: t, file: file, draft: file}
	if t.gzip {
		if o.draft, err = newScratch(); err != nil {
			file.Close()
			return nil, file.Failure(err)
		}
	}
	return o, nil
}

// Save writes a file of arrays that are in memory.
func Save(ctx context.Context, t Target, headers []Header, arrays ...*Array) error {
	return saveWith(ctx, t, func(o *Output) error {
		if err := o.Begin(headers...); err != nil {
			return err
		}
		return o.Append(ctx, arrays...)
	})
}

// SaveSparse writes a file of one sparse matrix.
func SaveSparse(ctx context.Context, t Target, name string, s *Sparse) error {
	return saveWith(ctx, t, func(o *Output) error {
		err := s.Check()
		if o.format.writeSparse == nil {
			err = fmt.Errorf("a .%s file cannot hold a sparse matrix: write .mtx, .npz or .mat", o.format.name)
		}
		if err == nil {
			err = o.format.writeSparse(cancellable{ctx, o.draft}, name, s)
		}
		return o.file.Failure(err)
	})
}

func saveWith(ctx context.Context, t Target, fill func(*Output) error) error {
	o, err := Create(t, nil)
	if err != nil {
		return err
	}
	defer o.Close()
	if err := fill(o); err != nil {
		return err
	}
	return o.Commit(ctx)
}

// Begin announces the arrays. A format that is no archive takes one.
func (o *Output) Begin(headers ...Header) (err error) {
	if !o.format.archive && len(headers) != 1 {
		return o.file.Failure(fmt.Errorf("a .%s file holds one array, not %d", o.format.name, len(headers)))
	}
	for _, h := range headers {
		if _, err := h.Shape.bytes(h.DType.Size()); err != nil {
			return o.file.Failure(err)
		}
	}
	o.headers, o.written = headers, make([]int, len(headers))
	o.writer, err = o.format.create(o.draft, headers)
	return o.file.Failure(err)
}

// Append writes the next items of each array.
func (o *Output) Append(ctx context.Context, parts ...*Array) error {
	for k, part := range parts {
		if err := o.append(ctx, k, part); err != nil {
			return o.file.Failure(err)
		}
	}
	return nil
}

func (o *Output) append(ctx context.Context, k int, part *Array) error {
	part, err := part.Pack()
	if err != nil || part.Shape.Len() == 0 {
		return err
	}
	item := o.headers[k].Item()
	itemBytes := item.Len() * part.DType.Size()
	count, step := part.Shape.Len()/item.Len(), max(1, chunkBytes/itemBytes)
	for done := 0; done < count; done += step {
		if err := ctx.Err(); err != nil {
			return err
		}
		rest := Array{DType: part.DType, Data: part.Data[done*itemBytes:]}
		if err := o.writer.put(k, o.written[k]+done, rest.Reshaped(append(Shape{min(step, count-done)}, item...))); err != nil {
			return err
		}
	}
	o.written[k] += count
	return nil
}

// Commit puts the file in its place. All items must have been written.
func (o *Output) Commit(ctx context.Context) error {
	if err := o.finish(ctx); err != nil {
		return o.file.Failure(err)
	}
	return o.file.Commit(ctx)
}

func (o *Output) finish(ctx context.Context) error {
	for k, h := range o.headers {
		if o.written[k]*h.Item().Len() != h.Shape.Len() {
			return fmt.Errorf("%s has %d of its %d items", h.Name, o.written[k], h.Batch().Len())
		}
	}
	if o.writer != nil {
		if err := o.writer.finish(); err != nil {
			return err
		}
	}
	if !o.gzip {
		return nil
	}
	packer := gzip.NewWriter(o.file)
	if err := o.draft.copyTo(ctx, packer); err != nil {
		return err
	}
	return packer.Close()
}

// Close removes every trace of an output that was not committed.
func (o *Output) Close() {
	o.file.Close()
	o.draft.Close()
}

// cancellable writes in chunks, and stops when its context is done.
type cancellable struct {
	ctx context.Context
	w   io.Writer
}

func (c cancellable) Write(p []byte) (written int, err error) {
	for written < len(p) && err == nil {
		if err := c.ctx.Err(); err != nil {
			return written, err
		}
		var n int
		n, err = c.w.Write(p[written:min(written+chunkBytes, len(p))])
		written += n
	}
	return written, err
}
