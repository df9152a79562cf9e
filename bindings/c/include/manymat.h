/*
 * manymat: linear algebra on large batches of small matrices, on CPUs and NVIDIA GPUs.
 *
 * This header serves C99 and C++, on 64-bit systems, and needs no CUDA header. Every function may be called from any
 * thread, with one handle or several. None may be called in a process that was forked after the library was loaded.
 */
#ifndef MANYMAT_H
#define MANYMAT_H

#include <stddef.h>
#include <stdint.h>

#if defined(_WIN32) && defined(MANYMAT_BUILD)
#define MANYMAT_API __declspec(dllexport)
#else
#define MANYMAT_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Versions ---- */

/* A library serves programs that were built for its major version, and for its minor version or an earlier one. */
#define MANYMAT_VERSION_MAJOR 1
#define MANYMAT_VERSION_MINOR 0

/* Returns 1000 * major + minor, of the library that is running. */
MANYMAT_API int manymat_version(void);

/* ---- Errors ---- */

/* What functions return, unless they say otherwise. Errors are negative. A refused call has written nothing. */
enum {
    MANYMAT_OK = 0,
    MANYMAT_FLAGGED = 1,             /* some matrices were flagged; the results of the others are valid */
    MANYMAT_ERROR_ARGUMENT = -1,     /* a null or misaligned pointer, an unknown name, or a value out of range */
    MANYMAT_ERROR_SHAPE = -2,        /* sizes or strides that are wrong, too large, or do not fit each other */
    MANYMAT_ERROR_TYPE = -3,         /* an array of the wrong element type */
    MANYMAT_ERROR_OPTION = -4,       /* an option that does not apply, or a wrong value for one */
    MANYMAT_ERROR_OVERLAP = -5,      /* an output that shares memory with something, other than in place */
    MANYMAT_ERROR_DEVICE = -6,       /* memory or a stream that is not of the handle's device */
    MANYMAT_ERROR_HANDLE = -7,       /* a handle, a pattern or orders that were destroyed, or never created */
    MANYMAT_ERROR_NO_GPU = -8,       /* the GPU is absent, too old or without a driver */
    MANYMAT_ERROR_MEMORY = -9,       /* the host or the GPU is out of memory */
    MANYMAT_ERROR_INTERRUPTED = -10, /* see manymat_set_interrupt; the outputs are undefined */
    MANYMAT_ERROR_FORKED = -11,      /* the process was forked after the library was loaded */
    MANYMAT_ERROR_FAILED = -12,      /* anything else, such as an error of the driver */
    MANYMAT_ERROR_CAPTURE = -13      /* the call would wait for a stream that is being captured; the capture goes on */
};

/*
 * Returns the message, in UTF-8, of this thread's last call that did not return MANYMAT_OK. It names the cause, and is
 * valid until the thread's next such call.
 */
MANYMAT_API const char *manymat_last_error(void);

/* The status of one matrix. The floating-point outputs of a flagged matrix are NaN, but for the factors of lu. */
enum {
    MANYMAT_DONE = 0,
    MANYMAT_SINGULAR = 1,
    MANYMAT_NOT_POSITIVE_DEFINITE = 2,
    MANYMAT_NON_FINITE = 3,
    MANYMAT_OVERFLOW = 4,
    MANYMAT_NO_CONVERGENCE = 5
};

typedef struct {
    int64_t index;  /* of the matrix in its batch, from 0 */
    int32_t status; /* MANYMAT_SINGULAR, ... */
    int32_t step;   /* of the factorisation, from 0, or -1 if the failure belongs to none */
} manymat_failure;

/*
 * After MANYMAT_FLAGGED, returns the number of flagged matrices, and points *failures, unless that is NULL, to all of
 * them in order. The list is valid for as long as the message is.
 */
MANYMAT_API int64_t manymat_last_failures(const manymat_failure **failures);

/* ---- Handles ---- */

/*
 * A device, with the settings below. Wherever a handle is used, NULL stands for a built-in one of the device "auto",
 * whose settings cannot be changed.
 *
 * The handle of a GPU takes pointers to that GPU's memory (managed memory too) and to the host's, in any mix. All other
 * handles take host pointers only. A call with device pointers alone is enqueued on the handle's stream and returns at once.
 * After a first call with the same sizes, count, options and layout, it can be captured in a CUDA graph.
 *
 * These calls instead wait for the stream, and return when their results are there. While the stream is being captured they
 * return MANYMAT_ERROR_CAPTURE, and leave the capture intact.
 *
 * - Any with a host pointer to an array or with the flag MANYMAT_WAIT, manymat_synchronize, and manymat_free.
 * - manymat_run on matrices without rows or columns.
 * - lstsq with more than 144 columns, or more than 128 and more than 1024 rows. pinv with a shorter side above 128 or a longer
 *   one above 1024. The routine gels never waits.
 * - Eigenvalues, Schur forms and singular values (syev, heev, geev and gesvd too) of an order or a shorter side above 256, or
 *   above 144 in a reproducible call, or with a longer side above 1024.
 */
typedef struct manymat_handle_ *manymat_handle;

/*
 * Opens a device: "cpu", "cuda" for the first usable GPU, "cuda:N", or "auto", which runs each call wherever it should
 * end first. GPUs work in their primary context, as CUDA's runtime does. After an error, *handle is NULL.
 */
MANYMAT_API int manymat_create(manymat_handle *handle, const char *device);

/*
 * Destroys a handle, unless it is NULL. If it has enqueued work, this waits for its GPU and frees its workspaces, so graphs
 * that captured its calls must not be launched again. Memory from manymat_malloc stays.
 */
MANYMAT_API int manymat_destroy(manymat_handle handle);

/* Stores the N of "cuda:N" in *gpu, or -1 if the device is no GPU. */
MANYMAT_API int manymat_get_gpu(manymat_handle handle, int *gpu);

/*
 * Sets the cudaStream_t or CUstream of later calls; NULL, as at first, is the legacy default stream. It never waits. Threads
 * that use different streams, or cudaStreamPerThread, each need a handle of their own.
 */
MANYMAT_API int manymat_set_stream(manymat_handle handle, void *stream);

/* Waits for the handle's stream, and returns any error of its work. Flagged matrices show only in their status arrays. */
MANYMAT_API int manymat_synchronize(manymat_handle handle);

/* Lets a call use at most that many threads of the CPU; 0, as at first, is all. */
MANYMAT_API int manymat_set_threads(manymat_handle handle, int threads);

/*
 * Makes long calls ask interrupt(data) whether to stop, about every 10 ms, on the thread that made the call. If it returns
 * other than 0, the call ends with MANYMAT_ERROR_INTERRUPTED. It must return, and not throw. NULL removes it.
 */
MANYMAT_API int manymat_set_interrupt(manymat_handle handle, int (*interrupt)(void *data), void *data);

/* ---- Memory ---- */

/* Allocates uninitialised memory on the handle's GPU, or else on the host. After an error, *pointer is NULL. */
MANYMAT_API int manymat_malloc(manymat_handle handle, void **pointer, size_t bytes);

/* Frees what manymat_malloc gave for a handle of the same device, unless it is NULL. A GPU first finishes all its work. */
MANYMAT_API int manymat_free(manymat_handle handle, void *pointer);

/* Copies between any two pointers that the handle takes. Both of them and the size are multiples of 4. */
MANYMAT_API int manymat_memcpy(manymat_handle handle, void *destination, const void *source, size_t bytes);

/* ---- Any operation, on strided arrays ---- */

/* Element types. A complex number is two reals, and on a GPU its address is a multiple of its size. */
enum { MANYMAT_F32 = 0, MANYMAT_F64 = 1, MANYMAT_C64 = 2, MANYMAT_C128 = 3, MANYMAT_I32 = 4 };

/* As the type of an output of manymat_run, other than the first, this discards it. Not for mixed orders. */
enum { MANYMAT_UNWANTED = -2 };

enum { MANYMAT_MAX_INPUTS = 4, MANYMAT_MAX_OUTPUTS = 3 };

/*
 * A batch of count matrices. Element (i, j) of matrix k is element k * batch_stride + i * row_stride + j * col_stride of
 * data. Strides may be negative, and in an input zero. A vector is a matrix of one column, and a number one of 1 x 1.
 */
typedef struct {
    void *data;
    int32_t type;
    int64_t count, rows, cols;
    int64_t batch_stride, row_stride, col_stride;
} manymat_array;

/* Describes adjacent matrices that are stored row by row. */
static inline manymat_array manymat_row_major(const void *data, int32_t type, int64_t count, int64_t rows, int64_t cols) {
    manymat_array a = {(void *)(uintptr_t)data, type, count, rows, cols, rows * cols, cols, 1};
    return a;
}

/* Describes adjacent matrices that are stored column by column. */
static inline manymat_array manymat_column_major(const void *data, int32_t type, int64_t count, int64_t rows, int64_t cols) {
    manymat_array a = {(void *)(uintptr_t)data, type, count, rows, cols, rows * cols, 1, rows};
    return a;
}

/* Copies between arrays of one type and shape that do not overlap, with any strides. It waits as manymat_run does. */
MANYMAT_API int manymat_copy(manymat_handle handle, const manymat_array *destination, const manymat_array *source);

/* Where the sparse matrices of a batch have their entries. It serves every handle. */
typedef struct manymat_pattern_ *manymat_pattern;

/*
 * Analyses matrices of order n whose value k lies in row rows[k] and column cols[k], counted from base, which is 0 or 1.
 * Values at the same position add up. Both arrays are in host memory, and are not needed afterwards.
 */
MANYMAT_API int manymat_pattern_create(manymat_pattern *pattern, int64_t n, int64_t values, const int64_t *rows,
                                       const int64_t *cols, int base);

/* Destroys a pattern, unless it is NULL. */
MANYMAT_API int manymat_pattern_destroy(manymat_pattern pattern);

/*
 * The orders of a batch's matrices, where they differ. They serve any handle and thread, and any operation but the banded
 * and sparse ones. For lstsq they count rows, and for cov and covinv samples.
 *
 * With MANYMAT_PADDED, each matrix is the leading block of its place in an ordinary array. With MANYMAT_PACKED, an array has
 * a count of 1 and holds them back to back: square matrices as one column, column by column, or as one row, row by row;
 * and right-hand sides, pivots and values stacked. Results of one size for all, such as determinants, are ordinary arrays.
 */
typedef struct manymat_orders_ *manymat_orders;

/* Sorts count matrices by their orders. The array is in host memory, and is not needed afterwards. */
MANYMAT_API int manymat_orders_create(manymat_orders *orders, int64_t count, const int64_t *each);

/* Destroys orders, unless they are NULL. It waits for enqueued calls that use them; no captured graph may any more. */
MANYMAT_API int manymat_orders_destroy(manymat_orders orders);

/* All zeros give the defaults. Fields of later minor versions will be read only if a new flag asks for them. */
typedef struct {
    uint32_t flags; /* from manymat_operations.h */
    /* Each of these counts only with the flag of its name. */
    double alpha[2], beta[2]; /* real and imaginary part */
    double loading, ridge, cutoff;
    int64_t ddof;
    int64_t kl, ku;          /* for bandsolve: the diagonals below and above the main one */
    manymat_pattern pattern; /* for sparsesolve */
    manymat_orders orders;   /* with MANYMAT_PACKED or MANYMAT_PADDED */
} manymat_options;

/*
 * Runs one of the operations that manymat_operations.h lists, by name. The options may be NULL. An input with one matrix is
 * broadcast. An output may be the very elements of an input of its role, which works in place; nothing else may overlap.
 *
 * Unless status is NULL, it receives a number for each matrix. A call that was only enqueued reports flagged matrices in no
 * other way. Any other, such as one with the flag MANYMAT_WAIT, returns MANYMAT_FLAGGED if there are some.
 */
MANYMAT_API int manymat_run(manymat_handle handle, const char *operation, const manymat_options *options,
                            const manymat_array *inputs, int input_count, const manymat_array *outputs, int output_count,
                            int32_t *status);

/*
 * Checks the operation, the options, and the types and shapes of the inputs, and describes the outputs that manymat_run
 * then needs. They are column-major, and their data is NULL.
 */
MANYMAT_API int manymat_outputs(const char *operation, const manymat_options *options, const manymat_array *inputs,
                                int input_count, manymat_array outputs[MANYMAT_MAX_OUTPUTS], int *output_count);

#ifdef __cplusplus
}
#endif

#include "manymat_lapack.h"
#include "manymat_operations.h"

#endif
