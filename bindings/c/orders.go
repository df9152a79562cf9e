package main

// #include "guard.h"
import "C"

import (
	"unsafe"

	"github.com/manymat/manymat/bindings/internal/foreign"
	"github.com/manymat/manymat/internal/engine"
)

var orders = foreign.Registry[engine.Orders]{Kind: "list of orders"}

//export goOrdersCreate
func goOrdersCreate(id *C.uintptr_t, count C.int64_t, each *C.int64_t) C.int {
	return answer(func() error {
		if id == nil {
			return errNull("orders")
		}
		switch *id = 0; {
		case count < 0:
			return engine.Errorf(foreign.ErrArgument, "the number of matrices is %d", count)
		case count > 0 && each == nil:
			return errNull("each")
		}
		o, err := engine.NewOrders(unsafe.Slice((*int64)(each), count))
		if err == nil {
			*id = C.uintptr_t(orders.Add(o))
		}
		return err
	})
}

//export goOrdersDestroy
func goOrdersDestroy(id C.uintptr_t) C.int {
	return answer(func() error {
		if id == 0 {
			return nil
		}
		o, err := orders.Remove(uintptr(id))
		if err != nil {
			return err
		}
		return o.Release()
	})
}
