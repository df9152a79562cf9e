/*
 * manymat._native: the functions of manymat.h, with exceptions and without the GIL. _native.pyi has the contracts.
 * It keeps to Python's stable ABI, so one build serves every version from 3.11 on.
 */
#include "arrays.h"

#include <string.h>

/* The code of a call of the library, which is made without the GIL. */
#define RELEASED(call) (thread = PyEval_SaveThread(), reacquire(call))
#define RAISES(call) raised(RELEASED(call))

static __thread PyThreadState *thread;

static int reacquire(int code) {
    PyEval_RestoreThread(thread);
    return code;
}

/* Raises the exception for a code, if it has one, and returns whether any is pending. */
static int raised(int code) {
    if (PyErr_Occurred()) /* by a signal's handler */
        return 1;
    if (code >= 0)
        return 0;
    PyObject *message = PyUnicode_DecodeUTF8(manymat_last_error(), strlen(manymat_last_error()), "replace");
    PyObject *errors = message ? PyImport_ImportModule("manymat._errors") : NULL;
    if (errors)
        Py_XDECREF(PyObject_CallMethod(errors, "raise_for", "iO", code, message));
    Py_XDECREF(errors);
    Py_XDECREF(message);
    return 1;
}

/* Runs the handlers of pending signals, as only the main thread can. It skips most turns, since the GIL may be busy. */
static int interrupt(void *main_thread) {
    static unsigned turn;
    if (PyThread_get_thread_ident() != (uintptr_t)main_thread || ++turn % 5 != 0)
        return 0;
    PyGILState_STATE state = PyGILState_Ensure();
    int stop = PyErr_CheckSignals() < 0;
    PyGILState_Release(state);
    return stop;
}

/* For "O&". */
static int parse_pointer(PyObject *number, void *pointer) {
    *(void **)pointer = PyLong_AsVoidPtr(number);
    return !PyErr_Occurred();
}

typedef struct {
    int count;
    manymat_array items[MANYMAT_MAX_INPUTS];
} batches;

/* For "O&". */
static int parse_batches(PyObject *list, void *result) {
    batches *b = result;
    Py_ssize_t count = PyList_Size(list);
    if (count < 0 || count > MANYMAT_MAX_INPUTS)
        return PyErr_BadArgument();
    for (b->count = 0; b->count < count; b->count++)
        if (!parse_batch(PyList_GetItem(list, b->count), &b->items[b->count]))
            return 0;
    return 1;
}

/* For "O&": all options but the flags, from Numbers or None. */
static int parse_numbers(PyObject *numbers, void *options) {
    manymat_options *o = options;
    return numbers == Py_None ||
           PyArg_ParseTuple(numbers, "(dd)(dd)dddnnnO&O&", &o->alpha[0], &o->alpha[1], &o->beta[0], &o->beta[1], &o->loading,
                            &o->ridge, &o->cutoff, &o->ddof, &o->kl, &o->ku, parse_pointer, &o->pattern, parse_pointer, &o->orders);
}

static PyObject *version(PyObject *module, PyObject *unused) { return PyLong_FromLong(manymat_version()); }

static PyObject *create(PyObject *module, PyObject *args) {
    const char *device;
    void *stream, *main_thread;
    manymat_handle h;
    int threads, gpu;
    if (!PyArg_ParseTuple(args, "siO&O&", &device, &threads, parse_pointer, &stream, parse_pointer, &main_thread) ||
        RAISES(manymat_create(&h, device)))
        return NULL;
    if (RAISES(manymat_set_threads(h, threads)) || RAISES(manymat_set_stream(h, stream)) ||
        RAISES(manymat_set_interrupt(h, interrupt, main_thread)) || RAISES(manymat_get_gpu(h, &gpu))) {
        manymat_destroy(h);
        return NULL;
    }
    return Py_BuildValue("Ni", PyLong_FromVoidPtr(h), gpu);
}

static PyObject *synchronize(PyObject *module, PyObject *handle) {
    manymat_handle h;
    if (!parse_pointer(handle, &h) || RAISES(manymat_synchronize(h)))
        return NULL;
    Py_RETURN_NONE;
}

static PyObject *allocate(PyObject *module, PyObject *args) {
    manymat_handle h;
    Py_ssize_t bytes;
    void *address;
    if (!PyArg_ParseTuple(args, "O&n", parse_pointer, &h, &bytes) || RAISES(manymat_malloc(h, &address, bytes)))
        return NULL;
    return PyLong_FromVoidPtr(address);
}

static PyObject *release(PyObject *module, PyObject *args) {
    manymat_handle h;
    void *address;
    if (!PyArg_ParseTuple(args, "O&O&", parse_pointer, &h, parse_pointer, &address))
        return NULL;
    RELEASED(manymat_free(h, address));
    Py_RETURN_NONE;
}

static PyObject *copy(PyObject *module, PyObject *args) {
    manymat_handle h;
    manymat_array to, from;
    if (!PyArg_ParseTuple(args, "O&O&O&", parse_pointer, &h, parse_batch, &to, parse_batch, &from) ||
        RAISES(manymat_copy(h, &to, &from)))
        return NULL;
    Py_RETURN_NONE;
}

static PyObject *create_pattern(PyObject *module, PyObject *args) {
    Py_ssize_t n;
    Py_buffer rows, cols;
    manymat_pattern pattern;
    if (!PyArg_ParseTuple(args, "ny*y*", &n, &rows, &cols))
        return NULL;
    int failed = RAISES(manymat_pattern_create(&pattern, n, rows.len / sizeof(int64_t), rows.buf, cols.buf, 0));
    PyBuffer_Release(&rows);
    PyBuffer_Release(&cols);
    return failed ? NULL : PyLong_FromVoidPtr(pattern);
}

static PyObject *destroy_pattern(PyObject *module, PyObject *number) {
    manymat_pattern pattern;
    if (!parse_pointer(number, &pattern))
        return NULL;
    manymat_pattern_destroy(pattern);
    Py_RETURN_NONE;
}

static PyObject *create_orders(PyObject *module, PyObject *args) {
    Py_buffer each;
    manymat_orders orders;
    if (!PyArg_ParseTuple(args, "y*", &each))
        return NULL;
    int failed = RAISES(manymat_orders_create(&orders, each.len / sizeof(int64_t), each.buf));
    PyBuffer_Release(&each);
    return failed ? NULL : PyLong_FromVoidPtr(orders);
}

static PyObject *destroy_orders(PyObject *module, PyObject *number) {
    manymat_orders orders;
    if (!parse_pointer(number, &orders))
        return NULL;
    RELEASED(manymat_orders_destroy(orders));
    Py_RETURN_NONE;
}

static PyObject *outputs(PyObject *module, PyObject *args) {
    const char *operation;
    manymat_options o = {0};
    batches in, out;
    if (!PyArg_ParseTuple(args, "sIO&O&", &operation, &o.flags, parse_numbers, &o, parse_batches, &in) ||
        raised(manymat_outputs(operation, &o, in.items, in.count, out.items, &out.count)))
        return NULL;
    PyObject *list = PyList_New(out.count);
    for (int i = 0; list && i < out.count; i++) {
        PyObject *item = build_batch(&out.items[i]);
        if (!item || PyList_SetItem(list, i, item) < 0)
            Py_CLEAR(list);
    }
    return list;
}

static PyObject *run(PyObject *module, PyObject *args) {
    manymat_handle h;
    const char *operation;
    manymat_options o = {0};
    batches in, out;
    int32_t *status;
    if (!PyArg_ParseTuple(args, "O&sIO&O&O&O&", parse_pointer, &h, &operation, &o.flags, parse_numbers, &o, parse_batches, &in,
                          parse_batches, &out, parse_pointer, &status))
        return NULL;
    int code = RELEASED(manymat_run(h, operation, &o, in.items, in.count, out.items, out.count, status));
    if (raised(code))
        return NULL;
    if (code == MANYMAT_OK || status)
        Py_RETURN_NONE;
    const manymat_failure *failures;
    int64_t count = manymat_last_failures(&failures);
    return Py_BuildValue("sN", manymat_last_error(), PyBytes_FromStringAndSize((const char *)failures, count * sizeof *failures));
}

static PyMethodDef methods[] = {
    {"version", version, METH_NOARGS, NULL},
    {"create", create, METH_VARARGS, NULL},
    {"synchronize", synchronize, METH_O, NULL},
    {"allocate", allocate, METH_VARARGS, NULL},
    {"release", release, METH_VARARGS, NULL},
    {"copy", copy, METH_VARARGS, NULL},
    {"create_pattern", create_pattern, METH_VARARGS, NULL},
    {"destroy_pattern", destroy_pattern, METH_O, NULL},
    {"create_orders", create_orders, METH_VARARGS, NULL},
    {"destroy_orders", destroy_orders, METH_O, NULL},
    {"outputs", outputs, METH_VARARGS, NULL},
    {"run", run, METH_VARARGS, NULL},
    {"describe", describe, METH_VARARGS, NULL},
    {"to_dlpack", to_dlpack, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};

PyMODINIT_FUNC PyInit__native(void) {
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "manymat._native", .m_methods = methods};
    return PyModuleDef_Init(&definition);
}
