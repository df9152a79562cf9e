/* The entry points of manymat.h. Go has no const, hence the casts. */
#include "guard.h"

#include "_cgo_export.h"

int manymat_version(void) { return 1000 * MANYMAT_VERSION_MAJOR + MANYMAT_VERSION_MINOR; }

int manymat_create(manymat_handle *handle, const char *device) { GUARDED(goCreate((uintptr_t *)handle, (char *)device)); }

int manymat_destroy(manymat_handle handle) { GUARDED(goDestroy(ID(handle))); }

int manymat_get_gpu(manymat_handle handle, int *gpu) { GUARDED(goGetGPU(ID(handle), gpu)); }

int manymat_set_stream(manymat_handle handle, void *stream) { GUARDED(goSetStream(ID(handle), ID(stream))); }

int manymat_synchronize(manymat_handle handle) { GUARDED(goSynchronize(ID(handle))); }

int manymat_set_threads(manymat_handle handle, int threads) { GUARDED(goSetThreads(ID(handle), threads)); }

int manymat_set_interrupt(manymat_handle handle, int (*interrupt)(void *), void *data) {
    GUARDED(goSetInterrupt(ID(handle), interrupt, ID(data)));
}

int manymat_malloc(manymat_handle handle, void **pointer, size_t bytes) {
    GUARDED(goMalloc(ID(handle), (uintptr_t *)pointer, bytes));
}

int manymat_free(manymat_handle handle, void *pointer) { GUARDED(goFree(ID(handle), pointer)); }

int manymat_memcpy(manymat_handle handle, void *destination, const void *source, size_t bytes) {
    GUARDED(goMemcpy(ID(handle), destination, (void *)source, bytes));
}

int manymat_copy(manymat_handle handle, const manymat_array *destination, const manymat_array *source) {
    GUARDED(goCopy(ID(handle), (manymat_array *)destination, (manymat_array *)source));
}

int manymat_pattern_create(manymat_pattern *pattern, int64_t n, int64_t values, const int64_t *rows, const int64_t *cols,
                           int base) {
    GUARDED(goPatternCreate((uintptr_t *)pattern, n, values, (int64_t *)rows, (int64_t *)cols, base));
}

int manymat_pattern_destroy(manymat_pattern pattern) { GUARDED(goPatternDestroy(ID(pattern))); }

int manymat_orders_create(manymat_orders *orders, int64_t count, const int64_t *each) {
    GUARDED(goOrdersCreate((uintptr_t *)orders, count, (int64_t *)each));
}

int manymat_orders_destroy(manymat_orders orders) { GUARDED(goOrdersDestroy(ID(orders))); }

int manymat_run(manymat_handle handle, const char *operation, const manymat_options *options, const manymat_array *inputs,
                int input_count, const manymat_array *outputs, int output_count, int32_t *status) {
    GUARDED(goRun(ID(handle), (char *)operation, (manymat_options *)options, (manymat_array *)inputs, input_count,
                  (manymat_array *)outputs, output_count, status));
}

int manymat_outputs(const char *operation, const manymat_options *options, const manymat_array *inputs, int input_count,
                    manymat_array outputs[MANYMAT_MAX_OUTPUTS], int *output_count) {
    GUARDED(goOutputs((char *)operation, (manymat_options *)options, (manymat_array *)inputs, input_count, outputs,
                      output_count));
}
