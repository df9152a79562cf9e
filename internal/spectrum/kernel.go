package spectrum

import (
	"fmt"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/tile"
)

type kernelKind uint8

const (
	timesOnly kernelKind = iota
	dotsOnly
	timesAndDots
	timesHermitian
	reflectNoted
	copyAdjoint
	// These three are for eigenvalues, and the next three are the same for singular values.
	findRoots
	fitWeights
	measureVectors
	findRootsOfSquares
	fitWeightsOfSquares
	measureVectorsOfSquares
	kernelKinds
)

var kernelWriters = [kernelKinds]func(writer){
	timesOnly:               timesKernel{addsColumns}.write,
	dotsOnly:                timesKernel{takesDots}.write,
	timesAndDots:            timesKernel{addsColumns | takesDots}.write,
	timesHermitian:          timesKernel{addsColumns | takesDots | lowerOnly}.write,
	reflectNoted:            writeReflect,
	copyAdjoint:             writeAdjoint,
	findRoots:               func(w writer) { secularWriter{w, false}.findRoots() },
	fitWeights:              func(w writer) { secularWriter{w, false}.fitWeights() },
	measureVectors:          func(w writer) { secularWriter{w, false}.measureVectors() },
	findRootsOfSquares:      func(w writer) { secularWriter{w, true}.findRoots() },
	fitWeightsOfSquares:     func(w writer) { secularWriter{w, true}.fitWeights() },
	measureVectorsOfSquares: func(w writer) { secularWriter{w, true}.measureVectors() },
}

// Kernel describes a program for a CPU. It is comparable, so it can be the key of a cache.
type Kernel struct {
	kind  kernelKind
	dtype array.DType
}

func newKernel(kind kernelKind, t array.DType) Kernel {
	if kind >= findRoots {
		t = array.F64
	}
	return Kernel{kind, t}
}

// Generate writes the program.
func (k Kernel) Generate(t tile.Target) (*ir.Program, error) {
	w := writer{float: ir.F64, lanes: t.VectorBytes / k.dtype.Real().Size(), isComplex: k.dtype.IsComplex()}
	if k.dtype.Real() == array.F32 {
		w.float = ir.F32
	}
	w.Builder = ir.NewBuilder(fmt.Sprintf("spectrum%d_%v", k.kind, k.dtype), w.lanes, w.lanes)
	kernelWriters[k.kind](w)
	return w.Finish()
}
