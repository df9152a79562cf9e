package tile

// Columns describes a matrix: it returns the function that gives the entries of column j.
type Columns func(j Index) func(i Index) Scalar

// Columns returns the array's own columns.
func (a Array) Columns() Columns { return func(j Index) func(Index) Scalar { return a.Column(j).At } }

// Columns returns the operand's columns, which are read one element at a time.
func (o Operand) Columns() Columns {
	return func(j Index) func(Index) Scalar {
		return func(i Index) Scalar { return o.k.loadOne(o.dtype, o.place(i, j, o.k.Bool(true))) }
	}
}

// Load fills the array with all of an operand of its shape.
func (a Array) Load(from Operand) {
	k := a.k
	load := func(elements []element) {
		for n, x := range k.loadElements(from, elements, Both) {
			a.Set(elements[n].i, elements[n].j, x)
		}
	}
	switch lines, length := from.lines(); {
	case !k.Plan.Memory:
		k.Alone(func() { load(from.elements()) })
	case k.Target.IsGPU():
		k.Pass(Below(lines), Below(length), func(line Index) func(Index) {
			return func(t Index) {
				i, j := from.orient(line, t)
				load([]element{{i, j, k.Bool(true)}})
			}
		})
	default:
		k.Alone(func() {
			k.settle()
			k.eachGlobalRun(from, Both, func(elements []element) {
				load(elements)
				k.settle()
			})
		})
	}
}

// elements lists all of an operand, column by column.
func (o Operand) elements() (all []element) {
	for j := range o.cols {
		for i := range o.rows {
			all = append(all, element{At(i), At(j), o.k.Bool(true)})
		}
	}
	return all
}

// StoreColumns writes an output.
func (k *Kernel) StoreColumns(to Operand, x Columns) {
	rows, cols := Below(to.rows), Below(to.cols)
	storeColumn := func(j Index) func(Index) {
		column := x(j)
		return func(i Index) { k.storeElements(to, []element{{i, j, k.Bool(true)}}, []Scalar{column(i)}) }
	}
	switch {
	case !k.Plan.Memory:
		var xs []Scalar
		for j := range to.cols {
			column := x(At(j))
			for i := range to.rows {
				xs = append(xs, column(At(i)))
			}
		}
		k.storeElements(to, to.elements(), xs)
	case !k.Target.IsGPU():
		k.storeByTiles(to, Below(to.rows), x)
	case to.storage.ColumnMajor: // lanes run along the operand's lines
		k.Pass(cols, rows, storeColumn)
	default:
		k.ForAll(cols, func(j Index) { k.Scan(rows, storeColumn(j)) })
	}
}

// StoreVector writes an output that is one column.
func (k *Kernel) StoreVector(to Operand, x func(i Index) Scalar) {
	k.StoreColumns(to, func(Index) func(Index) Scalar { return x })
}

// storeByTiles goes down a band of rows a few columns at a time, so that a CPU stores runs of adjacent elements and
// looks each column up once.
func (k *Kernel) storeByTiles(to Operand, band Span, x Columns) {
	width, height := max(4*k.real.Size()/to.dtype.Size(), 2), 1
	if to.storage.ColumnMajor {
		width, height = height, width
	}
	k.settle()
	k.eachRun(Below(to.cols), width, func(left Index, cols int) {
		columns := make([]func(Index) Scalar, cols)
		for c := range columns {
			columns[c] = x(left.Plus(c))
		}
		k.eachRun(band, height, func(top Index, rows int) {
			var elements []element
			var xs []Scalar
			for r := range rows {
				for c, column := range columns {
					elements = append(elements, element{top.Plus(r), left.Plus(c), k.Bool(true)})
					xs = append(xs, column(top.Plus(r)))
				}
			}
			k.storeElements(to, elements, xs)
			k.forgetRecent()
		})
	})
}
