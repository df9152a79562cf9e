package foreign

import (
	"sync"
	"sync/atomic"

	"github.com/manymat/manymat/internal/engine"
)

// Registry keeps values for C, which knows them by numbers. No number is 0 or is given twice, even by two registries,
// so a stale or mixed-up one is an error and not a crash.
type Registry[T any] struct {
	// Kind names the values in errors.
	Kind   string
	values sync.Map
}

var lastID atomic.Uintptr

// Add returns the number of a new value.
func (r *Registry[T]) Add(value *T) uintptr {
	id := lastID.Add(1)
	r.values.Store(id, value)
	return id
}

// Find returns the value with the given number.
func (r *Registry[T]) Find(id uintptr) (*T, error) { return r.result(r.values.Load(id)) }

// Remove is Find, and forgets the value.
func (r *Registry[T]) Remove(id uintptr) (*T, error) { return r.result(r.values.LoadAndDelete(id)) }

func (r *Registry[T]) result(value any, found bool) (*T, error) {
	if !found {
		return nil, engine.Errorf(engine.ErrClosed, "the %s was destroyed, or never created", r.Kind)
	}
	return value.(*T), nil
}
