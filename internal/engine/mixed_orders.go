package engine

import (
	"context"
	"errors"
	"sync"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/ir"
)

// A mixed batch has matrices of different orders. Those of one order are a group, whose kernel finds them through lists.

// MaxMixedOrder bounds the orders of a mixed batch.
const MaxMixedOrder = 1 << 24

// Orders has the orders of a mixed batch's matrices.
type Orders struct {
	groups []group // by rising order
	// lists[p] has an entry for each matrix, group by group: the sum of the p-th powers of the orders before it
	// in the batch. So the first has its index, the second its place in a stack of rows, and the third its place
	// among packed squares. The totals are the same sums over the whole batch.
	lists  [powers][]int64
	totals [powers]int

	mu    sync.Mutex
	onGPU map[listKey]*Array
}

const (
	powers     = 3
	entryBytes = 8
)

type listKey struct {
	gpu   *Device
	power int
}

// group is count entries of each list, from first on.
type group struct{ order, first, count int }

// NewOrders sorts the matrices into groups.
func NewOrders[Int int | int64](orders []Int) (*Orders, error) {
	o, largest := &Orders{onGPU: map[listKey]*Array{}}, 0
	for k, n := range orders {
		if n < 1 || n > MaxMixedOrder {
			return nil, errorf(ErrShape, "the order of matrix %d is %d, and must be from 1 to %d", k, n, MaxMixedOrder)
		}
		largest = max(largest, int(n))
	}
	if err := (array.Shape{Count: len(orders), Rows: largest, Cols: largest}).Check(); err != nil {
		return nil, errorf(ErrShape, "too many matrices for order %d: %v", largest, err)
	}
	next := make([]int, largest+1)
	for _, n := range orders {
		next[n]++
	}
	first := 0
	for n, count := range next {
		if count > 0 {
			o.groups = append(o.groups, group{n, first, count})
			next[n], first = first, first+count
		}
	}
	for p := range o.lists {
		o.lists[p] = make([]int64, len(orders)+ir.ListSlack)
	}
	for _, n := range orders {
		for p, term := range [powers]int{1, int(n), int(n * n)} {
			o.lists[p][next[n]] = int64(o.totals[p])
			o.totals[p] += term
		}
		next[n]++
	}
	return o, nil
}

// Count returns the number of matrices.
func (o *Orders) Count() int { return o.totals[0] }

// largest returns the group of the highest order, or an empty one of order 1.
func (o *Orders) largest() group {
	if len(o.groups) == 0 {
		return group{order: 1}
	}
	return o.groups[len(o.groups)-1]
}

// index returns the number in the batch of the matrix that has the given entry of the lists.
func (o *Orders) index(entry int) int { return int(o.lists[0][entry]) }

// listOn returns a copy of a list on a GPU, which lasts as long as o. The caller must release its memory.
func (o *Orders) listOn(ctx context.Context, d *Device, power int) (*memory, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	key := listKey{d, power}
	if o.onGPU[key] == nil {
		onHost, err := FromBytes(PointerType, Bytes(o.lists[power]), 0, array.RowMajor(array.Shape{Count: o.Count(), Rows: 1, Cols: 1}))
		if err == nil {
			o.onGPU[key], err = onHost.To(ctx, d)
		}
		if err != nil {
			return nil, err
		}
	}
	o.onGPU[key].mem.retain()
	return o.onGPU[key].mem, nil
}

// Release frees what o keeps on GPUs. It waits for those, since a borrowed stream holds nothing.
func (o *Orders) Release() (err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for key, list := range o.onGPU {
		err = errors.Join(err, key.gpu.Synchronize(), list.Close())
	}
	clear(o.onGPU)
	return err
}
