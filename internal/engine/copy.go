package engine

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/manymat/manymat/internal/array"
)

// Copy copies src to dst and waits for the end. They have one type and one shape, any strides and any
// devices, and they do not overlap unless they are the same elements.
func Copy(ctx context.Context, dst, src *Array) error {
	if err := CheckContext(ctx); err != nil {
		return err
	}
	same, err := acquireForCopy(dst, src)
	if err != nil {
		return err
	}
	defer dst.mem.release()
	defer src.mem.release()
	if same {
		return nil
	}
	return copyArray(ctx, dst, src)
}

// To returns a row-major copy of a in the memory of d, which is the host's if d is nil or no GPU.
func (a *Array) To(ctx context.Context, d *Device) (*Array, error) {
	if err := a.Check(); err != nil {
		return nil, err
	}
	result, err := d.alloc(a.dtype, a.layout.Shape)
	if err != nil {
		return nil, err
	}
	if err := Copy(ctx, result, a); err != nil {
		return nil, errors.Join(err, result.Close())
	}
	return result, nil
}

// acquireForCopy checks a copy and, unless it fails, acquires both arrays.
func acquireForCopy(dst, src *Array) (same bool, err error) {
	if err := dst.acquire(); err != nil {
		return false, fmt.Errorf("copy: destination: %w", err)
	}
	if err := src.acquire(); err != nil {
		dst.mem.release()
		return false, fmt.Errorf("copy: source: %w", err)
	}
	switch overlap, same := dst.overlaps(src); {
	case dst.dtype != src.dtype:
		err = errorf(ErrType, "copy: the source has type %v and the destination %v", src.dtype, dst.dtype)
	case dst.layout.Shape != src.layout.Shape:
		err = errorf(ErrShape, "copy: the source has shape %v and the destination %v", src.layout.Shape, dst.layout.Shape)
	case dst.layout.OverlapsItself():
		err = errorf(ErrOverlap, "copy: the destination overlaps itself: its shape is %v", dst.layout)
	case overlap && !same:
		err = errorf(ErrOverlap, "copy: the destination overlaps the source")
	default:
		return same, nil
	}
	dst.mem.release()
	src.mem.release()
	return false, err
}

// copyArray is Copy for arrays that were checked and acquired.
func copyArray(ctx context.Context, dst, src *Array) error {
	switch to, from := dst.GPU(), src.GPU(); {
	case dst.layout.IsEmpty():
		return nil
	case to == nil && from == nil:
		copyOnHost(dst, src)
		return nil
	case to == from:
		return to.copyWithin(dst, src)
	case from == nil:
		return to.transfer(ctx, *dst, *src, upload)
	case to == nil:
		return from.transfer(ctx, *src, *dst, download)
	}
	between, err := (*Device)(nil).alloc(src.dtype, src.layout.Shape)
	if err == nil {
		err = copyArray(ctx, between, src)
	}
	if err == nil {
		err = copyArray(ctx, dst, between)
	}
	return err
}

func copyOnHost(dst, src *Array) {
	if dst.bytes() < 2*parallelBytes {
		array.Copy(dst.dtype, dst.host(), src.host())
		return
	}
	to, from := *dst, *src
	to.layout, from.layout = array.Simplify(to.layout, from.layout)
	inParallel(to.layout.Count, to.matrixBytes(), func(first, count int) {
		a, b := to.matrices(first, count), from.matrices(first, count)
		array.Copy(a.dtype, a.host(), b.host())
	})
}

// zeros backs every constant array of zeros.
var zeros = &memory{host: Bytes(make([]complex128, 1)), size: 16}

// constant returns a host array whose elements all equal value, which is 0 for integers. A complex
// NaN is NaN in both parts.
func constant(t array.DType, s array.Shape, value float64) Array {
	a := Array{dtype: t, layout: array.Layout{Shape: s}, mem: zeros}
	if value == 0 {
		return a
	}
	parts := []float64{value, 0}
	if math.IsNaN(value) {
		parts[1] = value
	}
	data := Bytes(parts)
	if t.Real() == array.F32 {
		data = Bytes([]float32{float32(parts[0]), float32(parts[1])})
	}
	a.mem = &memory{host: data, size: len(data)}
	return a
}

// fill sets every element of a host array, as constant does.
func fill(a *Array, value float64) {
	if value == 0 && a.layout.IsRowMajor() {
		if all := a.mem.host[a.start : a.start+a.bytes()]; len(all) < 2*parallelBytes {
			clear(all)
		} else {
			inParallel(len(all), 1, func(first, count int) { clear(all[first:][:count]) })
		}
		return
	}
	source := constant(a.dtype, a.layout.Shape, value)
	copyOnHost(a, &source)
}
