// Package bridge lets package kernel take the root package's options, whose fields are private.
package bridge

import (
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/op"
)

// Run is set by the root package. It applies a []manymat.Option to a call that has no operation, runs that,
// and returns the error as users see it. Errors of options begin with the name.
var Run func(name string, options any, run func(*engine.Call) error) error

// Plain is set by the root package. It reads a []manymat.Option, none of which may hold a batch or a device.
var Plain func(options any) (op.Options, op.Coefficients, error)
