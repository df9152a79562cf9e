package op

import (
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/tile"
)

// Bind returns the kernel for a call and fills in its strides and sizes in args. The layouts are those
// of the inputs and the outputs; the caller has checked their shapes, none is
// empty but perhaps in its number of right-hand sides, and a broadcast input has a batch stride of 0.
// The caller sets args.Count, every buffer's Addr, and what the report needs. Bind does not allocate.
//
// An output may be the very memory of an input of its form, in the same layout.
func (o *Operation) Bind(t array.DType, opts Options, report tile.Report, layouts []array.Layout, args *ir.Args) Spec {
	if o.IsProduct() {
		return o.bindProduct(t, opts, report, layouts, args)
	}
	if o.Reflects() {
		return o.bindReflections(t, opts, report, layouts, args)
	}
	opts, transposeSquare, transposeSides := o.canonical(t, opts)
	spec := Spec{Op: o, DType: t, Size: Size{M: layouts[0].Rows, N: layouts[0].Cols}, Options: opts, Report: report}
	for i, l := range layouts {
		form := o.Operand(i).Form
		if o.transposes(i, transposeSquare, transposeSides) {
			l = l.Transposed()
		}
		if form == Sides {
			args.Params[tile.ColumnsParam] = int64(l.Cols)
			if spec.Sides = l.Cols; l.Cols > fewSides || l.Cols == 0 {
				spec.Sides = ManySides
			}
		}
		spec.bindOperand(i, l, args)
	}
	return spec
}

func (s *Spec) bindOperand(i int, l array.Layout, args *ir.Args) {
	s.Storage[i] = tile.StorageOf(l)
	args.Buffers[i].Stride = int64(l.Batch) * int64(s.Op.Operand(i).Form.DType(s.DType).Size())
	args.Params[2*i], args.Params[2*i+1] = int64(l.Row), int64(l.Col)
}

// canonical turns the options that only rename elements into transposed views, so that one kernel
// serves them all.
func (o *Operation) canonical(t array.DType, opts Options) (rest Options, transposeSquare, transposeSides bool) {
	if o.Definite || o.Hermitian {
		// The transpose of an upper triangle is the lower triangle of conj(A). Factors and inverses
		// of that come out right when they are transposed back; a solution or an eigenvector needs A itself.
		transposeSquare = opts.Has(Upper)
		if transposeSquare && (len(o.Inputs) > 1 || o.Hermitian) {
			opts |= Conjugate
		}
		opts &^= Upper
	} else {
		// X·A = B is Aᵀ·Xᵀ = Bᵀ.
		transposeSides = opts.Has(Right)
		if transposeSquare = opts.Has(Transpose) != transposeSides; transposeSquare {
			opts ^= Upper
		}
	}
	if !t.IsComplex() {
		opts &^= Conjugate
	}
	return opts &^ (Right | Transpose), transposeSquare, transposeSides
}

// transposes reports whether operand i is one of those that canonical has said to transpose.
func (o *Operation) transposes(i int, square, sides bool) bool {
	form := o.Operand(i).Form
	return form == Square && square && (i < len(o.Inputs) || !o.Hermitian) || form == Sides && sides
}
