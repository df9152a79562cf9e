/*
 * The MEX gateway to libmanymat, for the functions of the package and nothing else. It keeps no state that a clear could
 * lose. Its first two arguments are a command and the struct from manymat.internal.options, which names the device.
 *
 * A batch is a numeric array, or a struct with the address, the type code and the size of one in a GPU's memory.
 */
#include <manymat.h>
#include <mex.h>
#include <signal.h>
#include <string.h>

#if !MX_HAS_INTERLEAVED_COMPLEX
#error "Build this with -R2018a, as build_manymat does."
#endif

static const struct {
    mxClassID class;
    mxComplexity complexity;
    size_t size;
} types[] = {
    [MANYMAT_F32] = {mxSINGLE_CLASS, mxREAL, 4},    [MANYMAT_F64] = {mxDOUBLE_CLASS, mxREAL, 8},
    [MANYMAT_C64] = {mxSINGLE_CLASS, mxCOMPLEX, 8}, [MANYMAT_C128] = {mxDOUBLE_CLASS, mxCOMPLEX, 16},
    [MANYMAT_I32] = {mxINT32_CLASS, mxREAL, 4},
};

/* What the command has acquired. An error leaves by a jump, so check frees it. */
static manymat_handle handle;
static void *allocated[MANYMAT_MAX_OUTPUTS];
static int allocations;

static void release(void) {
    while (allocations > 0)
        manymat_free(handle, allocated[--allocations]);
    manymat_destroy(handle);
    handle = NULL;
}

static int check(int code) {
    if (code < 0) {
        char message[1024] = "";
        strncat(message, manymat_last_error(), sizeof message - 1);
        release();
        mexErrMsgIdAndTxt(code == MANYMAT_ERROR_NO_GPU ? "manymat:noGPU" : "manymat:failed", "%s", message);
    }
    return code;
}

/* Octave has the first, and MATLAB the second. */
extern volatile sig_atomic_t octave_interrupt_state __attribute__((weak));
extern bool utIsInterruptPending(void) __attribute__((weak));

static int interrupted(void *unused) {
    (void)unused;
    return &octave_interrupt_state ? octave_interrupt_state > 0 : utIsInterruptPending && utIsInterruptPending();
}

static const mxArray *field(const mxArray *record, const char *name) { return mxGetField(record, 0, name); }

static double number(const mxArray *record, const char *name) { return mxGetScalar(field(record, name)); }

static void *pointer(const mxArray *value) { return *(void **)mxGetData(value); }

static mxArray *from_pointer(void *p) {
    mxArray *value = mxCreateNumericMatrix(1, 1, mxUINT64_CLASS, mxREAL);
    *(void **)mxGetData(value) = p;
    return value;
}

static manymat_array describe(const mxArray *batch) {
    if (mxIsStruct(batch)) {
        const double *size = mxGetData(field(batch, "size"));
        return manymat_column_major(pointer(field(batch, "address")), number(batch, "type"), size[2], size[0], size[1]);
    }
    const mwSize *size = mxGetDimensions(batch);
    int64_t count = 1;
    for (mwSize i = 2; i < mxGetNumberOfDimensions(batch); i++)
        count *= size[i];
    for (int type = 0; type <= MANYMAT_I32; type++)
        if (mxGetClassID(batch) == types[type].class && mxIsComplex(batch) == (types[type].complexity == mxCOMPLEX))
            return manymat_column_major(mxGetData(batch), type, count, size[0], size[1]);
    return manymat_column_major(NULL, -1, 0, 0, 0); /* which the library refuses */
}

/* Returns a batch with the type and the shape of *a, and makes that describe it. On the host it holds zeros. */
static mxArray *create(manymat_array *a, bool on_gpu) {
    *a = manymat_column_major(NULL, a->type, a->count, a->rows, a->cols);
    size_t elements = a->count * a->batch_stride;
    if (!on_gpu) {
        /* Octave 7 gives a complex array only half of its memory, so it gets that apart. */
        mxArray *batch = mxCreateNumericMatrix(0, 0, types[a->type].class, types[a->type].complexity);
        a->data = mxCalloc(elements > 0 ? elements : 1, types[a->type].size);
        mxFree(mxGetData(batch));
        mxSetData(batch, a->data);
        mxSetDimensions(batch, (mwSize[]){a->rows, a->cols, a->count}, 3);
        return batch;
    }
    check(manymat_malloc(handle, &a->data, elements * types[a->type].size));
    allocated[allocations++] = a->data;
    mxArray *batch = mxCreateStructMatrix(1, 1, 3, (const char *[]){"address", "type", "size"});
    mxArray *size = mxCreateDoubleMatrix(1, 3, mxREAL);
    memcpy(mxGetData(size), (double[]){a->rows, a->cols, a->count}, 3 * sizeof(double));
    mxSetField(batch, 0, "address", from_pointer(a->data));
    mxSetField(batch, 0, "type", mxCreateDoubleScalar(a->type));
    mxSetField(batch, 0, "size", size);
    return batch;
}

/* Clears a new batch on a GPU, from its first element. */
static void clear(const manymat_array *a) {
    static const double zero[2];
    size_t size = types[a->type].size;
    int64_t others = a->count * a->batch_stride - 1;
    if (others < 0)
        return;
    manymat_array first = {a->data, a->type, others, 1, 1, 0, 0, 0};
    manymat_array rest = manymat_column_major((char *)a->data + size, a->type, others, 1, 1);
    check(manymat_memcpy(handle, a->data, zero, size));
    check(manymat_copy(handle, &rest, &first));
}

/* As create, for output i. The options may ask for it to be transposed, or to be the diagonal of larger pages. */
static mxArray *create_output(manymat_array *a, int i, const mxArray *options) {
    manymat_array pages = *a;
    bool on_gpu = number(options, "resident");
    bool transposed = number(options, "transposed") == i + 1, diagonal = number(options, "diagonal") == i + 1;
    if (transposed)
        pages.rows = a->cols, pages.cols = a->rows;
    if (diagonal)
        pages.rows = number(options, "rows"), pages.cols = number(options, "cols");
    mxArray *batch = create(&pages, on_gpu);
    if (diagonal && on_gpu)
        clear(&pages);
    a->data = pages.data, a->batch_stride = pages.batch_stride;
    a->row_stride = diagonal ? pages.rows + 1 : transposed ? pages.rows : 1;
    a->col_stride = transposed ? 1 : pages.rows;
    return batch;
}

static manymat_options parse(const mxArray *options) {
    manymat_options o = {
        .flags = (uint32_t)number(options, "flags") | MANYMAT_WAIT,
        .loading = number(options, "loading"), .ridge = number(options, "ridge"), .cutoff = number(options, "cutoff"),
        .ddof = number(options, "ddof"), .kl = number(options, "kl"), .ku = number(options, "ku"),
        .pattern = pointer(field(options, "pattern")),
    };
    const mxArray *alpha = field(options, "alpha"), *beta = field(options, "beta");
    memcpy(o.alpha, mxGetData(alpha), sizeof(double) * (1 + mxIsComplex(alpha)));
    memcpy(o.beta, mxGetData(beta), sizeof(double) * (1 + mxIsComplex(beta)));
    return o;
}

/* Returns a row for each flagged page: its number, its status and its step, both from 1. */
static mxArray *list_failures(bool flagged) {
    const manymat_failure *failures = NULL;
    int64_t count = flagged ? manymat_last_failures(&failures) : 0;
    mxArray *list = mxCreateDoubleMatrix(count, 3, mxREAL);
    double *cells = mxGetData(list);
    for (int64_t i = 0; i < count; i++)
        cells[i] = failures[i].index + 1, cells[count + i] = failures[i].status, cells[2 * count + i] = failures[i].step + 1;
    return list;
}

/* [outputs, failures] = run(operation, inputs). */
static void run(mxArray *results[], const mxArray *options, const mxArray *name, const mxArray *inputs) {
    char *operation = mxArrayToString(name);
    manymat_options o = parse(options);
    manymat_array in[MANYMAT_MAX_INPUTS], out[MANYMAT_MAX_OUTPUTS];
    int input_count = mxGetNumberOfElements(inputs), output_count;
    for (int i = 0; i < input_count && i < MANYMAT_MAX_INPUTS; i++) /* The library refuses more. */
        in[i] = describe(mxGetCell(inputs, i));
    check(manymat_outputs(operation, &o, in, input_count, out, &output_count));
    results[0] = mxCreateCellMatrix(1, output_count);
    for (int i = 0; i < output_count; i++)
        mxSetCell(results[0], i, create_output(&out[i], i, options));
    results[1] = list_failures(check(manymat_run(handle, operation, &o, in, input_count, out, output_count, NULL)));
    mxFree(operation);
}

/* Returns a copy of a batch on the other side of the bus. */
static mxArray *move(const mxArray *batch) {
    manymat_array from = describe(batch), to = from;
    mxArray *copy = create(&to, !mxIsStruct(batch));
    check(manymat_copy(handle, &to, &from));
    return copy;
}

/* Returns the conjugate of a complex batch on a GPU: the product of each element, as a matrix, with 1. */
static mxArray *conjugate(const mxArray *batch) {
    static const float single_one[] = {1, 0};
    static const double double_one[] = {1, 0};
    manymat_array from = describe(batch), to = from;
    mxArray *result = create(&to, true);
    int64_t elements = to.count * to.batch_stride;
    manymat_array factors[] = {
        manymat_column_major(from.data, to.type, elements, 1, 1),
        manymat_column_major(to.type == MANYMAT_C64 ? (const void *)single_one : double_one, to.type, 1, 1, 1),
    };
    to = manymat_column_major(to.data, to.type, elements, 1, 1);
    check(manymat_run(handle, "matmul", &(manymat_options){.flags = MANYMAT_CONJUGATE}, factors, 2, &to, 1, NULL));
    return result;
}

/* pattern = analyze(n, rows, cols), with int64 indices. */
static mxArray *analyze(const mxArray *n, const mxArray *rows, const mxArray *cols) {
    manymat_pattern pattern;
    check(manymat_pattern_create(&pattern, mxGetScalar(n), mxGetNumberOfElements(rows), mxGetData(rows), mxGetData(cols), 1));
    return from_pointer(pattern);
}

static mxArray *which_gpu(void) {
    int gpu;
    check(manymat_get_gpu(handle, &gpu));
    return mxCreateDoubleScalar(gpu);
}

void mexFunction(int result_count, mxArray *results[], int count, const mxArray *arguments[]) {
    char command[8], device[64];
    if (count < 2 || !mxIsStruct(arguments[1]) || mxGetString(arguments[0], command, sizeof command) ||
        mxGetString(field(arguments[1], "device"), device, sizeof device))
        mexErrMsgIdAndTxt("manymat:usage", "the gateway needs a command, and options with the name of a device");
    release(); /* in case the last command ran out of MATLAB's memory */
    check(manymat_create(&handle, device));
    check(manymat_set_threads(handle, number(arguments[1], "threads")));
    check(manymat_set_interrupt(handle, interrupted, NULL));

    if (strcmp(command, "run") == 0 && count == 4 && result_count == 2)
        run(results, arguments[1], arguments[2], arguments[3]);
    else if (strcmp(command, "gpu") == 0)
        results[0] = which_gpu();
    else if (strcmp(command, "move") == 0 && count == 3)
        results[0] = move(arguments[2]);
    else if (strcmp(command, "conj") == 0 && count == 3)
        results[0] = conjugate(arguments[2]);
    else if (strcmp(command, "free") == 0 && count == 3)
        check(manymat_free(handle, pointer(field(arguments[2], "address"))));
    else if (strcmp(command, "analyze") == 0 && count == 5)
        results[0] = analyze(arguments[2], arguments[3], arguments[4]);
    else if (strcmp(command, "forget") == 0 && count == 3)
        check(manymat_pattern_destroy(pointer(arguments[2])));
    else
        mexErrMsgIdAndTxt("manymat:usage", "the gateway has no command %s with these arguments", command);
    allocations = 0; /* They are the caller's now. */
    release();
}
