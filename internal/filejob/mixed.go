package filejob

import (
	"context"
	"fmt"
	"slices"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/arrayfile"
	"github.com/manymat/manymat/internal/engine"
)

// readOrders reads the orders of a mixed batch, and checks them against its places.
func (j *Job) readOrders(ctx context.Context) error {
	source, err := j.Files.Open(ctx, j.Orders)
	if err != nil {
		return err
	}
	defer source.Close()
	if shape := source.Shape; shape.Len() != j.Count() || len(shape) > 1 && !isLine(source) && !slices.Equal(shape, j.batch) {
		return fmt.Errorf("%s has shape %v, but must have one order for each matrix of the batch %v", source.Name, shape, j.batch)
	}
	all, err := source.Read(ctx, array.F64)
	if err == nil {
		all, err = all.Pack()
	}
	if err != nil {
		return err
	}
	room := j.size.M
	if j.Op.IsCovariance() {
		room = j.size.N
	}
	j.orders = make([]int, j.Count())
	for k, n := range arrayfile.Elements[float64](all) {
		if j.orders[k] = int(n); n < 1 || n > float64(room) || n != float64(j.orders[k]) {
			return fmt.Errorf("%s has %v for matrix %s, but its order must be a whole number from 1 to %d", source.Name, n, j.Label(k), room)
		}
	}
	return nil
}

// mix gives a call the orders of a part, if there are any, and clears the padding that earlier parts have written.
func (j *Job) mix(p *part, call *engine.Call) (err error) {
	if j.orders == nil {
		return nil
	}
	for _, out := range p.outputs {
		clear(out.Data)
	}
	call.Orders, err = engine.NewOrders(j.orders[p.first:][:p.shape.Len()])
	return err
}
