/* Exchanging arrays with other libraries, by DLPack and the buffer protocol. _native.pyi has the contracts. */
#ifndef ARRAYS_H
#define ARRAYS_H

#include <Python.h>
#include <manymat.h>

/* Converts between a manymat_array and the tuple of its fields. The first is for "O&". */
int parse_batch(PyObject *tuple, void *array);
PyObject *build_batch(const manymat_array *array);

PyObject *describe(PyObject *module, PyObject *args);
PyObject *to_dlpack(PyObject *module, PyObject *args);

#endif
