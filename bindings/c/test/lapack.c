/*
 * Calls every LAPACK-style entry point on the device that the argument names, and has the system's LAPACK use the factors. The
 * numbers are tested in Go; this shows that each argument arrives where it should.
 */
#include <complex.h>
#include <manymat.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition)                                                                       \
    do {                                                                                       \
        if (!(condition)) {                                                                    \
            fprintf(stderr, "line %d: %s. %s\n", __LINE__, #condition, manymat_last_error()); \
            exit(1);                                                                           \
        }                                                                                      \
    } while (0)
#define OK(call) CHECK((call) == MANYMAT_OK)

/* Every array has a leading dimension and a stride of its own. */
enum { COUNT = 3, N = 4, M = 5, NRHS = 2, LDA = 7, LDB = 6, LDC = 8, SA = 41, SB = 43, SC = 47, SV = 9, SW = 11, SP = 5, ROOM = 150 };

static manymat_handle h;

#define JOIN(a, b, c) a##b##c
#define NAME(a, b, c) JOIN(a, b, c)
#define STRIDED(name) NAME(manymat_, LETTER, name##_batched)
#define POINTERS(name) NAME(manymat, CAPITAL, name##Batched)
#define LAPACK(name) NAME(, LETTER, name##_)
#define OWN(name) NAME(name, _, LETTER)

#define LETTER s
#define CAPITAL S
#define T float
#define R float
#include "lapack_typed.h"
#define LETTER d
#define CAPITAL D
#define T double
#define R double
#include "lapack_typed.h"
#define COMPLEX
#define LETTER c
#define CAPITAL C
#define T float complex
#define R float
#include "lapack_typed.h"
#define LETTER z
#define CAPITAL Z
#define T double complex
#define R double
#include "lapack_typed.h"

static int refused(int code, int want, const char *message) { return code == want && strstr(manymat_last_error(), message); }

static void test_errors(void) {
    double a[4] = {1, 0, 0, 1}, *pointers[] = {a};
    int info = 7, pivots[2];
    CHECK(refused(manymat_dpotrf_batched(h, 'X', 2, a, 2, 4, &info, 1), MANYMAT_ERROR_OPTION, "dpotrf: uplo is 'X'"));
    CHECK(refused(manymat_dpotrf_batched(h, 'L', 2, a, 1, 4, &info, 1), MANYMAT_ERROR_SHAPE, "lda is 1"));
    CHECK(refused(manymat_dpotrf_batched(h, 'L', 2, NULL, 2, 4, &info, 1), MANYMAT_ERROR_ARGUMENT, "a is a null pointer"));
    CHECK(info == 7);
    CHECK(refused(manymatDgetrsBatched(h, MANYMAT_OP_N, 2, 1, (const double **)pointers, 2, pivots, pointers, 1, &info, 1),
                  MANYMAT_ERROR_SHAPE, "ldb is 1"));
    CHECK(info == -8);
}

static void *test_all_types(void *unused) {
    test_s(), test_d(), test_c(), test_z();
    return unused;
}

int main(int argc, char **argv) {
    pthread_t other;
    CHECK(argc == 2);
    OK(manymat_create(&h, argv[1]));
    test_errors();
    CHECK(pthread_create(&other, NULL, test_all_types, NULL) == 0); /* Both use the handle's workspace. */
    test_all_types(NULL);
    CHECK(pthread_join(other, NULL) == 0);
    OK(manymat_destroy(h));
    printf("the routines work on %s\n", argv[1]);
    return 0;
}
