package manymat

import (
	"errors"
	"fmt"
	"slices"

	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/engine/bridge"
	"github.com/manymat/manymat/internal/op"
)

func init() { bridge.Run, bridge.Plain = runWith, readPlain }

func readPlain(options any) (op.Options, op.Coefficients, error) {
	call, all := engine.Call{Op: &op.Operation{}}, options.([]Option)
	if slices.ContainsFunc(all, func(o Option) bool { return o.kind != flagOption }) {
		return 0, op.Coefficients{}, errors.New("in a kernel, an option cannot hold a batch or a device")
	}
	_, err := apply(&call, all)
	return call.Options, call.Coefficients, err
}

func runWith(name string, options any, run func(*engine.Call) error) error {
	call := engine.Call{Op: &op.Operation{Name: name}}
	ranOn, err := apply(&call, options.([]Option))
	if err == nil && call.Options&^op.Reproducible != 0 {
		err = fmt.Errorf("%w: only On, RanOn, WithStatus and Reproducible apply", ErrOption)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	err = run(&call)
	if ranOn != nil && call.RanOn != nil {
		*ranOn = (*Device)(call.RanOn)
	}
	return publish(err)
}
