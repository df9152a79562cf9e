package sweep

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math/big"
	"strings"

	"github.com/manymat/manymat"
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/arrayfile"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/formula"
	"github.com/manymat/manymat/internal/fuse"
	"github.com/manymat/manymat/internal/op"
)

// probe computes one formula for a few matrices, on the CPU.
type probe struct {
	kernel     *fuse.Kernel
	dtype      array.DType
	rows, cols int
}

func (s *Sweep) newProbe(expr string) (*probe, error) {
	p := &probe{dtype: s.real}
	var wrong, err error
	p.kernel, err = fuse.Record(s.real, func(g *fuse.Graph) {
		g.Renumber(fuse.AddIntegers(g.IntParam("first"), fuse.MulIntegers(g.IntParam("stride"), g.Index())))
		var scope *formula.Scope
		var x formula.Value
		if scope, wrong = s.family(g); wrong == nil {
			x, wrong = scope.Evaluate(expr)
		}
		if wrong != nil {
			return
		}
		if p.rows, p.cols = x.Rows, x.Cols; x.Complex {
			p.dtype = s.real.Complex()
		}
		g.Store("value", x.Node)
	})
	if wrong != nil {
		return nil, wrong
	}
	return p, err
}

// values returns the elements for matrices at even distances. If some fail, theirs are NaN and the error is the
// first Failure.
func (p *probe) values(ctx context.Context, first, stride int64, count int) ([]complex128, error) {
	cpu, err := engine.Open("cpu")
	if err != nil {
		return nil, err
	}
	batch, err := cpu.New(p.dtype, array.Shape{Count: count, Rows: p.rows, Cols: p.cols})
	if err != nil {
		return nil, err
	}
	err = p.kernel.Run(ctx, &engine.Call{Device: cpu, Options: op.Reproducible}, count, map[string]any{"first": first, "stride": stride, "value": batch})
	if flagged, ok := errors.AsType[*engine.BatchError](err); ok {
		f := flagged.Failures[0]
		err = Failure{first + stride*int64(f.Index), manymat.Status(f.Code), f.Op.PublicName()}
	} else if err != nil {
		return nil, err
	}
	data, _ := batch.Host()
	elements, zs := arrayfile.Array{DType: p.dtype, Data: data}, make([]complex128, batch.Shape().Len())
	for i := range zs {
		zs[i] = elements.At(i) + 0 // without negative zeros
	}
	return zs, err
}

func (p *probe) at(ctx context.Context, index int64) (Matrix, error) {
	zs, err := p.values(ctx, index, 0, 1)
	if err != nil {
		return Matrix{}, err
	}
	return Matrix{p.rows, p.cols, p.dtype.IsComplex(), zs}, nil
}

// sample returns the elements of a formula for up to count matrices from all over the family.
func (s *Sweep) sample(ctx context.Context, expr string, count int) ([]complex128, error) {
	p, err := s.newProbe(expr)
	if err != nil {
		return nil, err
	}
	// A prime distance keeps the sample from falling in step with the axes of a grid, or the digits of an index.
	stride := (s.Count() + int64(count) - 1) / int64(count)
	for stride > 1 && (!big.NewInt(stride).ProbablyPrime(0) || s.Count()%stride == 0) {
		stride++
	}
	zs, err := p.values(ctx, 0, stride, int((s.Count()+stride-1)/stride))
	if _, failed := errors.AsType[Failure](err); failed {
		return zs, nil
	}
	return zs, err
}

// fingerprint returns a digest of some of what a generator makes, whose code a state cannot hold.
func (s *Sweep) fingerprint(ctx context.Context) (string, error) {
	if s.job.Generator == nil {
		return "", nil
	}
	exprs, digest := []string{"A"}, sha256.New()
	for _, r := range s.job.Reductions {
		exprs = append(exprs, r.Expr)
	}
	for _, expr := range exprs {
		zs, err := s.sample(ctx, expr, 16)
		if err != nil {
			return "", err
		}
		digest.Write(fmt.Append(nil, zs))
	}
	return fmt.Sprintf("%x", digest.Sum(nil)), nil
}

// illustrator fills in the examples that reductions have chosen.
type illustrator struct {
	names              []string
	matrix, parameters *probe
}

func (s *Sweep) newIllustrator() (il illustrator, err error) {
	il.names = s.job.parameters()
	if il.matrix, err = s.newProbe("A"); err == nil && len(il.names) > 0 {
		il.parameters, err = s.newProbe(strings.Join(il.names, ";"))
	}
	return il, err
}

func (il illustrator) fill(ctx context.Context, examples []Example) (err error) {
	for i := range examples {
		e := &examples[i]
		if e.Matrix.Data != nil {
			continue
		}
		if e.Matrix, err = il.matrix.at(ctx, e.Index); err != nil {
			return err
		}
		if il.parameters == nil {
			continue
		}
		values, err := il.parameters.at(ctx, e.Index)
		if err != nil {
			return err
		}
		e.Parameters = map[string]complex128{}
		for t, name := range il.names {
			e.Parameters[name] = values.Data[t]
		}
	}
	return nil
}
