/*
 * Tests the LAPACK-style routines beside cuBLAS and cuSOLVER, on a GPU: the same arguments, the same results, each other's
 * factors, the caller's stream, and graphs. It is C and C++.
 *
 *     nvcc cuda.c $(pkg-config --cflags --libs-only-L manymat) -lmanymat -lcublas -lcusolver
 */
#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cusolverDn.h>
#include <manymat.h>
#include <math.h>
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
#define OK(call) CHECK((call) == 0)

enum { COUNT = 67, NRHS = 3 };
typedef cuDoubleComplex element;

static cudaStream_t stream;
static cublasHandle_t blas;
static cusolverDnHandle_t solver;
static manymat_handle ours;
static int n, ld;

/* Square matrices that lie out of order and with gaps, twice: side 0 is for NVIDIA's routines and side 1 for ours. */
typedef struct {
    element *data[2], **pointers[2];
    int *pivots[2], *info[2];
} batch;

static size_t elements(void) { return (size_t)COUNT * (ld * n + 5); }

static void *upload(const void *data, size_t bytes) {
    void *p;
    OK(cudaMalloc(&p, bytes));
    OK(data ? cudaMemcpy(p, data, bytes, cudaMemcpyHostToDevice) : cudaMemset(p, 0xff, bytes));
    OK(cudaDeviceSynchronize());
    return p;
}

static void *download(const void *p, size_t bytes) {
    void *data = malloc(bytes);
    OK(cudaStreamSynchronize(stream));
    OK(cudaMemcpy(data, p, bytes, cudaMemcpyDeviceToHost));
    return data;
}

/* Returns random matrices with n added in row j + shift of each column j. With no shift, either triangle is positive definite. */
static batch draw(int shift) {
    batch b;
    element *data = (element *)malloc(elements() * sizeof *data), *pointers[COUNT];
    for (size_t e = 0; e < elements(); e++)
        data[e] = make_cuDoubleComplex(rand() / (double)RAND_MAX - 0.5, rand() / (double)RAND_MAX - 0.5);
    for (int k = 0; k < COUNT; k++)
        for (int j = 0; j < n; j++)
            data[k * (ld * n + 5) + j * ld + (j + shift) % n] = make_cuDoubleComplex(n + 0.01 * j, 0);
    for (int side = 0; side < 2; side++) {
        b.data[side] = (element *)upload(data, elements() * sizeof *data);
        for (int k = 0; k < COUNT; k++)
            pointers[k] = b.data[side] + k * 29 % COUNT * (ld * n + 5);
        b.pointers[side] = (element **)upload(pointers, sizeof pointers);
        b.pivots[side] = (int *)upload(NULL, COUNT * n * sizeof(int));
        b.info[side] = (int *)upload(NULL, COUNT * sizeof(int));
    }
    free(data);
    return b;
}

/* Reports whether both sides hold the same, gaps included, or only in their lower triangles. */
static int alike(const batch *b, int lower) {
    element *x = (element *)download(b->data[0], elements() * sizeof *x), *y = (element *)download(b->data[1], elements() * sizeof *y);
    int same = 1;
    for (size_t e = 0; e < elements(); e++) {
        int within = (int)(e % (ld * n + 5));
        if (!lower || within % ld >= within / ld)
            same &= cuCabs(cuCsub(x[e], y[e])) <= 1e-12 * (1 + cuCabs(x[e]));
    }
    free(x), free(y);
    return same;
}

static int same_integers(int *const sides[2], int count) {
    void *x = download(sides[0], count * sizeof(int)), *y = download(sides[1], count * sizeof(int));
    int same = memcmp(x, y, count * sizeof(int)) == 0;
    free(x), free(y);
    return same;
}

#define READ(b, side) ((const element *const *)(b).pointers[side])

static void test_lu(int pivoting) {
    batch a = draw(pivoting), b = draw(0), c = draw(0);
    int *pivots[] = {pivoting ? a.pivots[0] : NULL, pivoting ? a.pivots[1] : NULL}, info = 1;
    OK(cublasZgetrfBatched(blas, n, a.pointers[0], ld, pivots[0], a.info[0], COUNT));
    OK(manymatZgetrfBatched(ours, n, a.pointers[1], ld, pivots[1], a.info[1], COUNT));
    CHECK(alike(&a, 0) && same_integers(a.pivots, COUNT * n) && same_integers(a.info, COUNT));

    /* Each library takes the other's factors. */
    const cublasOperation_t operations[] = {CUBLAS_OP_N, CUBLAS_OP_C};
    for (int t = 0; t < 2; t++) {
        OK(cublasZgetrsBatched(blas, operations[t], n, NRHS, READ(a, 1), ld, pivots[1], b.pointers[0], ld, &info, COUNT));
        OK(manymatZgetrsBatched(ours, operations[t], n, NRHS, READ(a, 0), ld, pivots[0], b.pointers[1], ld, &info, COUNT));
        CHECK(info == 0 && alike(&b, 0));
    }
    OK(cublasZgetriBatched(blas, n, READ(a, 1), ld, pivots[1], c.pointers[0], ld, c.info[0], COUNT));
    OK(manymatZgetriBatched(ours, n, READ(a, 0), ld, pivots[0], c.pointers[1], ld, c.info[1], COUNT));
    CHECK(alike(&c, 0) && same_integers(c.info, COUNT));
    if (n <= 32) { /* cuBLAS's limit */
        OK(cublasZmatinvBatched(blas, n, READ(a, 0), ld, c.pointers[0], ld, c.info[0], COUNT));
        OK(manymatZmatinvBatched(ours, n, READ(a, 1), ld, c.pointers[1], ld, c.info[1], COUNT));
        CHECK(alike(&c, 0) && same_integers(c.info, COUNT));
    }
}

static void test_cholesky(void) {
    batch a = draw(0), b = draw(0);
    const cublasFillMode_t lower = CUBLAS_FILL_MODE_LOWER;
    OK(cusolverDnZpotrfBatched(solver, lower, n, a.pointers[0], ld, a.info[0], COUNT));
    OK(manymatZpotrfBatched(ours, lower, n, a.pointers[1], ld, a.info[1], COUNT));
    CHECK(alike(&a, 1) && same_integers(a.info, COUNT)); /* cuSOLVER may use the other triangle */
    OK(cusolverDnZpotrsBatched(solver, lower, n, 1, a.pointers[1], ld, b.pointers[0], ld, b.info[0], COUNT));
    OK(manymatZpotrsBatched(ours, lower, n, 1, a.pointers[0], ld, b.pointers[1], ld, b.info[1], COUNT));
    CHECK(alike(&b, 0) && same_integers(b.info, 1));
}

static void test_blas(void) {
    batch a = draw(0), b = draw(1), c = draw(2);
    const element alpha = {0.5, -1}, beta = {2, 0.25};
    OK(cublasZgemmBatched(blas, CUBLAS_OP_C, CUBLAS_OP_N, n, n, n, &alpha, READ(a, 0), ld, READ(b, 0), ld, &beta, c.pointers[0], ld, COUNT));
    OK(manymatZgemmBatched(ours, CUBLAS_OP_C, CUBLAS_OP_N, n, n, n, &alpha, READ(a, 1), ld, READ(b, 1), ld, &beta, c.pointers[1], ld, COUNT));
    CHECK(alike(&c, 0));
    OK(cublasZtrsmBatched(blas, CUBLAS_SIDE_RIGHT, CUBLAS_FILL_MODE_UPPER, CUBLAS_OP_T, CUBLAS_DIAG_NON_UNIT, NRHS, n, &alpha,
                          READ(a, 0), ld, b.pointers[0], ld, COUNT));
    OK(manymatZtrsmBatched(ours, CUBLAS_SIDE_RIGHT, CUBLAS_FILL_MODE_UPPER, CUBLAS_OP_T, CUBLAS_DIAG_NON_UNIT, NRHS, n, &alpha,
                           READ(a, 1), ld, b.pointers[1], ld, COUNT));
    CHECK(alike(&b, 0));
}

static void test_qr(void) {
    batch a = draw(0), tau = draw(0), fitted = draw(0), b = draw(0);
    int info = 1;
    OK(cublasZgeqrfBatched(blas, n, n - 1, a.pointers[0], ld, tau.pointers[0], &info, COUNT));
    OK(manymatZgeqrfBatched(ours, n, n - 1, a.pointers[1], ld, tau.pointers[1], &info, COUNT));
    CHECK(info == 0 && alike(&a, 0) && alike(&tau, 0));
    OK(cublasZgelsBatched(blas, CUBLAS_OP_N, n, n - 1, NRHS, fitted.pointers[0], ld, b.pointers[0], ld, &info, b.info[0], COUNT));
    OK(manymatZgelsBatched(ours, CUBLAS_OP_N, n, n - 1, NRHS, fitted.pointers[1], ld, b.pointers[1], ld, &info, b.info[1], COUNT));
    CHECK(info == 0 && alike(&fitted, 0) && alike(&b, 0) && same_integers(b.info, COUNT));
}

/* Enqueues a routine that is one kernel, and one that has a workspace and at most orders is several. */
static void enqueue(const batch *a, const batch *b, int side) {
    int info;
    OK(manymatZgetrfBatched(ours, n, a->pointers[side], ld, a->pivots[side], a->info[side], COUNT));
    OK(manymatZgelsBatched(ours, CUBLAS_OP_N, n, n - 1, NRHS, a->pointers[side], ld, b->pointers[side], ld, &info, b->info[side], COUNT));
}

/* A capture fails if a call waits, or works on another stream. */
static void test_graph(void) {
    batch a = draw(1), b = draw(0);
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    enqueue(&a, &b, 0);
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    enqueue(&a, &b, 1);
    OK(cudaStreamEndCapture(stream, &graph));
    CHECK(!alike(&a, 0));
    OK(cudaGraphInstantiateWithFlags(&executable, graph, 0));
    OK(cudaGraphLaunch(executable, stream));
    CHECK(alike(&a, 0) && alike(&b, 0) && same_integers(a.pivots, COUNT * n) && same_integers(b.info, COUNT));

    /* It stays valid after the handle has waited, and done other work. */
    OK(manymat_synchronize(ours));
    enqueue(&a, &b, 0);
    OK(cudaGraphLaunch(executable, stream));
    CHECK(alike(&a, 0) && alike(&b, 0));
}

#define REFUSED(call) CHECK((call) == MANYMAT_ERROR_CAPTURE && strstr(manymat_last_error(), "being captured"))

/* Calls that would wait are refused, and those around them still make a graph. */
static void test_refusals_in_a_capture(void) {
    enum { LARGE = 1100 };
    batch a = draw(1), b = draw(0);
    float *large, on_host[1] = {1};
    int info;
    OK(manymat_malloc(ours, (void **)&large, 2 * sizeof *large * LARGE * LARGE));
    manymat_array in = manymat_column_major(large, MANYMAT_F32, 1, LARGE, LARGE), out = in;
    manymat_array small = manymat_column_major(large, MANYMAT_F32, 1, 1, 1);
    manymat_options waiting;
    memset(&waiting, 0, sizeof waiting);
    waiting.flags = MANYMAT_WAIT;
    float *results = large + LARGE * LARGE;
    out.data = results;

    cudaGraph_t graph;
    cudaGraphExec_t executable;
    enqueue(&a, &b, 0);
    enqueue(&a, &b, 0);
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    enqueue(&a, &b, 1);
    REFUSED(manymat_sgeev_batched(ours, 'N', 'N', LARGE, large, LARGE, 0, results, 0, results + LARGE, 0, NULL, 1, 0, NULL, 1, 0,
                                  a.info[0], 1));
    REFUSED(manymat_run(ours, "pinv", NULL, &in, 1, &out, 1, NULL));
    REFUSED(manymat_run(ours, "inv", &waiting, &small, 1, &small, 1, NULL));
    REFUSED(manymat_spotrf_batched(ours, 'L', 1, on_host, 1, 1, &info, 1));
    REFUSED(manymat_memcpy(ours, on_host, large, sizeof on_host));
    REFUSED(manymat_synchronize(ours));
    REFUSED(manymat_free(ours, large));
    enqueue(&a, &b, 1);
    OK(cudaStreamEndCapture(stream, &graph));
    OK(cudaGraphInstantiateWithFlags(&executable, graph, 0));
    OK(cudaGraphLaunch(executable, stream));
    CHECK(alike(&a, 0) && alike(&b, 0));
    OK(manymat_free(ours, large));
}

int main(int argc, char **argv) {
    n = argc > 1 ? atoi(argv[1]) : 10;
    ld = n + 3;
    CHECK(n >= NRHS);
    OK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    OK(cublasCreate(&blas));
    OK(cublasSetStream(blas, stream));
    OK(cusolverDnCreate(&solver));
    OK(cusolverDnSetStream(solver, stream));
    OK(manymat_create(&ours, "cuda"));
    OK(manymat_set_stream(ours, stream));
    test_lu(1);
    test_graph();
    test_refusals_in_a_capture();
    test_cholesky();
    test_blas();
    test_qr();
    test_lu(0);
    OK(manymat_destroy(ours));
    printf("order %d: all as in cuBLAS and cuSOLVER\n", n);
    return 0;
}
