#include "arrays.h"

#include <stdbool.h>
#include <stdlib.h>

/* What a DLPack capsule named "dltensor" points to. Strides count elements, and NULL means row-major. */
typedef struct tensor {
    char *data;
    int32_t device_kind, device_number;
    int32_t ndim;
    uint8_t type_kind, bits;
    uint16_t lanes;
    int64_t *shape, *strides;
    uint64_t byte_offset;
    void *owner;
    void (*deleter)(struct tensor *);
} tensor;

static const char *const CAPSULE = "dltensor";
enum { DEVICE_CUDA = 2 };
enum { KIND_INT = 0, KIND_FLOAT = 2, KIND_COMPLEX = 5 };

static const struct {
    uint8_t kind, size, alignment;
} types[] = {
    [MANYMAT_F32] = {KIND_FLOAT, 4, 4},   [MANYMAT_F64] = {KIND_FLOAT, 8, 8}, [MANYMAT_C64] = {KIND_COMPLEX, 8, 4},
    [MANYMAT_C128] = {KIND_COMPLEX, 16, 8}, [MANYMAT_I32] = {KIND_INT, 4, 4},
};

/* As in _operand.py. */
enum { ROWS = 1, COLS = 2, TRANSPOSED = 4 };

enum { MAX_AXES = 64 };

/* An array of any number of axes. */
typedef struct {
    char *data;
    int ndim;
    int64_t shape[MAX_AXES], strides[MAX_AXES]; /* in bytes */
} view;

int parse_batch(PyObject *tuple, void *array) {
    long long n[8];
    for (int i = 0; i < 8; i++) {
        PyObject *item = PyTuple_GetItem(tuple, i);
        if (!item || ((n[i] = PyLong_AsLongLong(item)) == -1 && PyErr_Occurred()))
            return 0;
    }
    *(manymat_array *)array = (manymat_array){(void *)n[0], (int32_t)n[1], n[2], n[3], n[4], n[5], n[6], n[7]};
    return 1;
}

PyObject *build_batch(const manymat_array *a) {
    return Py_BuildValue("nnnnnnnn", (Py_ssize_t)a->data, (Py_ssize_t)a->type, a->count, a->rows, a->cols, a->batch_stride,
                         a->row_stride, a->col_stride);
}

static bool view_capsule(PyObject *capsule, int size, view *v) {
    const tensor *t = PyCapsule_GetPointer(capsule, CAPSULE);
    if (!t)
        return false;
    if (t->ndim > MAX_AXES || t->bits * t->lanes != 8 * size) {
        PyErr_SetString(PyExc_BufferError, "an array's DLPack capsule has too many axes, or not the array's type");
        return false;
    }
    v->data = t->data + t->byte_offset, v->ndim = t->ndim;
    int64_t packed = 1;
    for (int i = t->ndim - 1; i >= 0; packed *= t->shape[i--])
        v->shape[i] = t->shape[i], v->strides[i] = size * (t->strides ? t->strides[i] : packed);
    return true;
}

static bool view_buffer(PyObject *source, view *v) {
    Py_buffer buffer;
    if (PyObject_GetBuffer(source, &buffer, PyBUF_STRIDES) < 0)
        return false;
    v->data = buffer.buf, v->ndim = buffer.ndim;
    for (int i = 0; i < buffer.ndim; i++)
        v->shape[i] = buffer.shape[i], v->strides[i] = buffer.strides[i];
    PyBuffer_Release(&buffer);
    return true;
}

/* Turns the view's last axis into one of a batch. Returns false if its stride is no whole number of elements. */
static bool take_axis(view *v, int size, int64_t *length, int64_t *stride) {
    int last = --v->ndim;
    *length = v->shape[last], *stride = v->strides[last] / size;
    return *length < 2 || v->strides[last] % size == 0;
}

/* Joins all of the view's axes into the batch's first. Returns false if no one stride reaches their items in order. */
static bool take_leading_axes(view *v, int size, manymat_array *a) {
    bool regular = true;
    while (v->ndim > 0) {
        int64_t length, stride;
        regular &= take_axis(v, size, &length, &stride);
        if (a->count == 1)
            a->batch_stride = stride;
        else if (length > 1)
            regular &= stride == a->count * a->batch_stride;
        a->count *= length;
    }
    return regular;
}

PyObject *describe(PyObject *module, PyObject *args) {
    PyObject *source;
    int type, axes;
    view v;
    if (!PyArg_ParseTuple(args, "Oii", &source, &type, &axes))
        return NULL;
    int size = types[type].size;
    if (!(PyCapsule_CheckExact(source) ? view_capsule(source, size, &v) : view_buffer(source, &v)))
        return NULL;
    if (v.ndim < !!(axes & ROWS) + !!(axes & COLS))
        return PyErr_Format(PyExc_BufferError, "an array has too few axes: %d", v.ndim);

    manymat_array a = {v.data, type, 1, 1, 1, 0, 0, 0};
    bool regular = (uintptr_t)v.data % types[type].alignment == 0;
    if (axes & TRANSPOSED)
        regular &= take_axis(&v, size, &a.rows, &a.row_stride);
    if (axes & COLS)
        regular &= take_axis(&v, size, &a.cols, &a.col_stride);
    if (axes & ROWS && !(axes & TRANSPOSED))
        regular &= take_axis(&v, size, &a.rows, &a.row_stride);
    regular &= take_leading_axes(&v, size, &a);
    if (regular || a.count == 0 || a.rows == 0 || a.cols == 0)
        return build_batch(&a);
    Py_RETURN_NONE;
}

/* A consumer may call this on any thread. */
static void delete_tensor(tensor *t) {
    if (Py_IsInitialized()) {
        PyGILState_STATE state = PyGILState_Ensure();
        Py_DECREF((PyObject *)t->owner);
        PyGILState_Release(state);
    }
    free(t);
}

/* A consumer renames the capsule, and with that takes over the tensor. */
static void delete_capsule(PyObject *capsule) {
    if (PyCapsule_IsValid(capsule, CAPSULE))
        delete_tensor(PyCapsule_GetPointer(capsule, CAPSULE));
}

PyObject *to_dlpack(PyObject *module, PyObject *args) {
    PyObject *owner, *shape;
    Py_ssize_t address;
    int type, gpu;
    if (!PyArg_ParseTuple(args, "OniO!i", &owner, &address, &type, &PyTuple_Type, &shape, &gpu))
        return NULL;
    int ndim = (int)PyTuple_Size(shape);
    tensor *t = malloc(sizeof *t + 2 * ndim * sizeof(int64_t));
    if (!t)
        return PyErr_NoMemory();
    int64_t *lengths = (int64_t *)(t + 1), *strides = lengths + ndim, packed = 1;
    for (int i = ndim - 1; i >= 0; packed *= lengths[i--])
        lengths[i] = PyLong_AsLongLong(PyTuple_GetItem(shape, i)), strides[i] = packed;
    *t = (tensor){
        .data = (char *)address, .device_kind = DEVICE_CUDA, .device_number = gpu, .ndim = ndim,
        .type_kind = types[type].kind, .bits = 8 * types[type].size, .lanes = 1,
        .shape = lengths, .strides = strides, .owner = Py_NewRef(owner), .deleter = delete_tensor,
    };
    PyObject *capsule = PyErr_Occurred() ? NULL : PyCapsule_New(t, CAPSULE, delete_capsule);
    if (!capsule)
        delete_tensor(t);
    return capsule;
}
