package tile

import (
	"cmp"
	"slices"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/ir"
)

// vectorBytes is the widest access of a GPU lane.
const vectorBytes = 16

// prefetchBytes is a line of a CPU's caches.
const prefetchBytes = 64

// place is where one element lies. Unlike in the IR, the address counts whole elements.
type place struct {
	ir.Address
	where Mask
	// aligned promises that the address, less its Const, is a multiple of vectorBytes.
	aligned bool
	final   bool  // as in ir.Access
	cell    *cell // see local.go
}

// placeAt returns the place in shared or private memory with the given element number.
func placeAt(space ir.Space, i Index, where Mask) place {
	return place{Address: ir.Address{Space: space, Index: i.base, Const: i.off}, where: where}
}

// load reads elements of type t, neighbours together. Those that are masked off are zero, and an
// integer arrives as the bits of a real.
func (k *Kernel) load(t array.DType, places []place) []Scalar {
	if len(places) > 0 && places[0].cell != nil {
		return k.loadCells(t, places)
	}
	xs := make([]Scalar, len(places))
	parts, register := t.Size()/t.Real().Size(), k.real
	if t == array.I32 {
		register = k.integer
	}
	for i := range xs {
		if xs[i] = k.Real(0); t.IsComplex() {
			xs[i] = k.Element(0)
		}
	}
	k.eachAccess(t, places, func(m ir.Access, run []int) {
		values := k.b.Load(m, register, parts*len(run))
		for n, i := range run {
			switch xs[i].re = values[n*parts]; {
			case t == array.I32:
				xs[i] = Int{k, values[n]}.asBits()
			case t.IsComplex():
				xs[i].im = values[n*parts+1]
			}
		}
	})
	return xs
}

// store is the reverse of load.
func (k *Kernel) store(t array.DType, places []place, xs []Scalar) {
	if len(places) > 0 && places[0].cell != nil {
		k.storeCells(t, places, xs)
		return
	}
	k.eachAccess(t, places, func(m ir.Access, run []int) {
		var values []ir.Value
		for _, i := range run {
			switch x := xs[i]; {
			case t == array.I32:
				values = append(values, x.bits().as(k.integer).v)
			case t.IsComplex():
				values = append(values, x.re, x.Imag().re)
			default:
				values = append(values, x.re)
			}
		}
		k.b.Store(m, values...)
	})
}

func (k *Kernel) loadOne(t array.DType, at place) Scalar { return k.load(t, []place{at})[0] }

func (k *Kernel) storeOne(t array.DType, at place, x Scalar) { k.store(t, []place{at}, []Scalar{x}) }

// eachAccess gathers the places into runs that one instruction can reach, and calls f with each
// instruction's operand and the positions of its places.
func (k *Kernel) eachAccess(t array.DType, places []place, f func(m ir.Access, run []int)) {
	var order []int
	for i, p := range places {
		if !p.where.never() {
			order = append(order, i)
		}
	}
	slices.SortStableFunc(order, func(i, j int) int {
		p, q := &places[i], &places[j]
		return cmp.Or(cmp.Compare(p.Index, q.Index), cmp.Compare(p.Offset, q.Offset), cmp.Compare(p.Const, q.Const))
	})
	for len(order) > 0 {
		first := places[order[0]]
		length := 1
		for next := first; length < min(len(order), k.longestRun(t, first)); length++ {
			if next.Const++; places[order[length]] != next {
				break
			}
		}
		if k.Target.IsGPU() && length == 3 {
			length = 2
		}
		f(k.access(t, first, length), order[:length])
		order = order[length:]
	}
}

// longestRun returns how many elements from p on one instruction may reach.
func (k *Kernel) longestRun(t array.DType, p place) int {
	if !k.Target.IsGPU() && p.Space == ir.Global {
		return All.to.hi
	}
	length := 1
	for p.aligned && 2*length*t.Size() <= vectorBytes && p.Const%(2*length) == 0 {
		length *= 2
	}
	return length
}

func (k *Kernel) access(t array.DType, p place, length int) ir.Access {
	m := ir.Access{Address: p.Address, Elem: k.real, Mask: p.where.v, Final: p.final}
	if t == array.I32 {
		m.Elem = ir.I32
	}
	if t.IsComplex() {
		for _, term := range []*ir.Value{&m.Index, &m.Offset} {
			if *term != ir.None {
				*term = Int{k, *term}.with(ir.Mul, 2).v
			}
		}
		m.Const *= 2
	}
	m.Aligned = k.Target.IsGPU() && p.Space != ir.Private && (length > 1 || t.IsComplex())
	return m
}
