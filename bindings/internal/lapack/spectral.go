package lapack

import (
	"slices"

	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/tile"
)

// Heev finds the eigenvalues of a Hermitian matrix, and on request overwrites it with its eigenvectors.
func (c *Call) Heev(jobz, uplo byte, n int, a, w Batch, info Info) {
	vectors := c.letter("jobz", jobz, "NV") == 'V'
	opts := c.uplo(uplo)
	c.sizes("n", n)
	matrix, values := c.matrices("a", a, n, n, usage{writes: vectors}), c.vectors("w", c.dtype.Real(), w, n, written)
	switch c.report(info, n); {
	case c.doNothing(n):
	case vectors:
		c.do(func() { c.run(op.Eigh, opts, matrix.Array, values.Array, matrix.Array) })
	default:
		c.do(func() { c.run(op.EigValsH, opts, matrix.Array, values.Array) })
	}
}

// Geev finds the eigenvalues of a complex matrix, and on request its left and right eigenvectors.
func (c *Call) Geev(jobvl, jobvr byte, n int, a, w, vl, vr Batch, info Info) {
	p := c.eigenproblem(jobvl, jobvr, n, a, vl, vr)
	values := c.vectors("w", c.dtype, w, n, written)
	if c.report(info, n); c.doNothing(n) {
		return
	}
	if p.left != nil && p.right == nil {
		p.right = c.temporary(c.dtype, n, n)
	}
	c.do(func() { c.eig(p, values) })
}

// GeevReal is Geev for a real matrix. The vectors of a complex pair take two columns: the real and the imaginary part
// of the first.
func (c *Call) GeevReal(jobvl, jobvr byte, n int, a, wr, wi, vl, vr Batch, info Info) {
	packed := c.eigenproblem(jobvl, jobvr, n, a, vl, vr)
	re, im := c.vectors("wr", c.dtype, wr, n, written), c.vectors("wi", c.dtype, wi, n, written)
	if c.report(info, n); c.doNothing(n) {
		return
	}
	p, t := eigenproblem{a: packed.a}, c.dtype.Complex()
	values := c.temporary(t, n, 1)
	if packed.left != nil {
		p.left = c.temporary(t, n, n)
	}
	if packed.left != nil || packed.right != nil {
		p.right = c.temporary(t, n, n)
	}
	c.do(func() {
		arrays := append(make([]*engine.Array, 0, tile.MaxDirectOperands), values.Array, re.Array, im.Array)
		for _, pair := range [...][2]*operand{{packed.left, p.left}, {packed.right, p.right}} {
			if to, from := pair[0], pair[1]; to != nil {
				arrays = append(arrays, from.Array, to.Array)
			}
		}
		c.launch(after, packer{}, over(p.a.Array, 0), arrays...)
		c.eig(p, values)
	})
}

// eigenproblem has the vectors that are wanted, and nil for the others.
type eigenproblem struct{ a, left, right *operand }

func (c *Call) eigenproblem(jobvl, jobvr byte, n int, a, vl, vr Batch) (p eigenproblem) {
	left, right := c.letter("jobvl", jobvl, "NV") == 'V', c.letter("jobvr", jobvr, "NV") == 'V'
	c.sizes("n", n)
	if p.a = c.matrices("a", a, n, n, read); left {
		p.left = c.matrices("vl", vl, n, n, written)
	}
	if right {
		p.right = c.matrices("vr", vr, n, n, written)
	}
	return p
}

// eig gives left vectors only beside right ones.
func (c *Call) eig(p eigenproblem, values *operand) {
	switch {
	case p.left != nil:
		c.run(op.Eig, op.Left, p.a.Array, values.Array, p.right.Array, p.left.Array)
	case p.right != nil:
		c.run(op.Eig, 0, p.a.Array, values.Array, p.right.Array)
	default:
		c.run(op.EigVals, 0, p.a.Array, values.Array)
	}
}

// packer splits complex eigenvalues into its next two operands, and then packs each further one into the one after it.
type packer struct{}

func (packer) write(k *tile.Kernel, o []tile.Operand) {
	value := o[0].Columns()(tile.At(0))
	eachOf(k, below(k.Length(0)), tile.At(1), func(i, j tile.Index) {
		z := value(i)
		o[1].Set(i, j, z.Real())
		o[2].Set(i, j, z.Imag())
	})
	for pair := range slices.Chunk(o[3:], 2) {
		eachElement(k, func(i, j tile.Index) {
			z, isSecond := pair[0].At(i, j), value(j).Imag().Less(k.Real(0))
			pair[1].Set(i, j, isSecond.Pick(z.Imag().Neg(), z.Real()))
		})
	}
}

// Gesvd finds the singular values of A, and on request its singular vectors.
func (c *Call) Gesvd(jobu, jobvt byte, m, n int, a, s, u, vt Batch, info Info) {
	jobu, jobvt = c.letter("jobu", jobu, "ASON"), c.letter("jobvt", jobvt, "ASON")
	if jobu == 'O' && jobvt == 'O' {
		c.refuse("jobvt", engine.ErrOption, "and jobu cannot both be O")
	}
	c.sizes("m n", m, n)
	k := min(m, n)
	matrix, values := c.matrices("a", a, m, n, usage{writes: jobu == 'O' || jobvt == 'O'}), c.vectors("s", c.dtype.Real(), s, k, written)
	switch c.report(info, n); {
	case c.doNothing(k):
	case jobu == 'N' && jobvt == 'N':
		c.do(func() { c.run(op.SVDVals, 0, matrix.Array, values.Array) })
	default:
		left, right := c.singularVectors("u", jobu, u, m, k, false), c.singularVectors("vt", jobvt, vt, n, k, true)
		c.do(func() {
			// Only the longer side can be short of vectors.
			long, copies := left, jobu == 'O' || jobvt == 'O'
			if m < n {
				long = right
			}
			for _, v := range [...]singularVectors{left, right} {
				if s := v.Shape(); v.job == 'O' {
					c.copy(after, c.block(matrix.Array, 0, 0, s.Rows, s.Cols), v.Array, tile.Both)
				}
			}
			rides := !copies && c.completesDirectly(long)
			if rides {
				c.complete(after, long)
			}
			c.run(op.SVD, 0, matrix.Array, c.block(left.Array, 0, 0, m, k), values.Array, c.block(right.Array, 0, 0, k, n))
			if !rides {
				c.complete(now, long)
			}
		})
	}
}

// singularVectors is U, or Vᴴ, as far as the job wants it, or a temporary with k vectors.
type singularVectors struct {
	*operand
	job       byte
	inRows    bool
	length, k int
	// factors and tau, unless nil, are for the QR factorization that completes the basis.
	factors, tau *operand
}

func (c *Call) singularVectors(name string, job byte, b Batch, length, k int, inRows bool) singularVectors {
	v, rows, cols := singularVectors{job: job, inRows: inRows, length: length, k: k}, length, k
	if job == 'A' && length > k {
		cols, v.factors, v.tau = length, c.temporary(c.dtype, length, k), c.temporary(c.dtype, k, 1)
	}
	if inRows {
		rows, cols = cols, rows
	}
	if job == 'A' || job == 'S' {
		v.operand = c.matrices(name, b, rows, cols, written)
	} else {
		v.operand = c.temporary(c.dtype, rows, cols)
	}
	return v
}

func (c *Call) completesDirectly(v singularVectors) bool { return c.isTiny(v.k*v.length, shortBatch) }

// complete adds the vectors after the first k, if they are wanted. The moment must be now unless it does so directly.
func (c *Call) complete(when moment, v singularVectors) {
	if v.factors == nil {
		return
	}
	basis := v.Array
	if v.inRows {
		basis = c.transposed(basis)
	}
	rest := c.block(basis, 0, v.k, v.length, v.length-v.k)
	if c.completesDirectly(v) {
		c.launch(when, completer{}, reflecting(rest, v.k), rest, v.factors.Array, v.tau.Array, basis)
		return
	}
	c.runQuietly(op.Geqrf, 0, c.block(basis, 0, 0, v.length, v.k), v.factors.Array, v.tau.Array)
	c.launch(now, lastColumns{}, over(rest, v.k), rest)
	c.reflect(reflector{}, rest, v.factors.Array, v.tau.Array)
}

// lastColumns fills its operand with the columns of the identity from its third length on.
type lastColumns struct{}

func (lastColumns) write(k *tile.Kernel, o []tile.Operand) {
	eachElement(k, func(i, j tile.Index) {
		o[0].Set(i, j, k.Equal(i, k.Sum(j, k.Length(2))).Pick(k.Element(1), k.Element(0)))
	})
}

// A completer takes what a reflector does, and the first vectors of a basis. It factors a copy of those, and fills B with
// the rest of their Q.
type completer struct{}

func (completer) write(k *tile.Kernel, o []tile.Operand) {
	eachOf(k, below(k.Length(0)), k.Length(2), func(i, j tile.Index) { o[1].Set(i, j, o[3].At(i, j)) })
	reflector{}.reflections(k, o).Find(k)
	lastColumns{}.write(k, o)
	reflector{}.write(k, o)
}
