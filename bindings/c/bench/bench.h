/* What the benchmarks share. Each works on one handle at a time. */
#define _POSIX_C_SOURCE 200809L
#include <manymat.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static manymat_handle h;

static void check(int code) {
    if (code != MANYMAT_OK) {
        fprintf(stderr, "manymat: %s\n", manymat_last_error());
        exit(1);
    }
}

/* In nanoseconds. */
static double now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return 1e9 * t.tv_sec + t.tv_nsec;
}

/* Returns memory of the handle's device, with the given contents unless those are NULL. */
static void *allocate(const void *contents, size_t bytes) {
    void *p;
    check(manymat_malloc(h, &p, bytes));
    if (contents)
        check(manymat_memcpy(h, p, contents, bytes));
    return p;
}
