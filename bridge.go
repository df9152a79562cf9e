package manymat

import (
	"fmt"

	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/engine/bridge"
	"github.com/manymat/manymat/internal/op"
)

func init() { bridge.Run = runWith }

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
