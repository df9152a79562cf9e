/*
 * Inverts positive definite matrices on a GPU: cuSOLVER factors them, and manymat does the potri that cuSOLVER cannot batch.
 *
 *     nvcc cusolver.c $(pkg-config --cflags --libs-only-L manymat) -lmanymat -lcusolver
 */
#include <cuda_runtime_api.h>
#include <cusolverDn.h>
#include <manymat.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 10000, N = 12 };

/* All three libraries return 0 for success. */
#define CHECK(call)                                                           \
    do {                                                                      \
        if (call) {                                                           \
            fprintf(stderr, "%s failed. %s\n", #call, manymat_last_error()); \
            exit(1);                                                          \
        }                                                                     \
    } while (0)

static double a[COUNT][N][N], x[COUNT][N][N], *pointers[COUNT];
static int info[2][COUNT];

/* Returns the largest element of A X - I. Only the lower triangle of X is there, and [j][i] is row i of column j. */
static double residual(int k) {
    double largest = 0;
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++) {
            double sum = -(i == j);
            for (int t = 0; t < N; t++)
                sum += a[k][t][i] * (t >= j ? x[k][j][t] : x[k][t][j]);
            largest = fabs(sum) <= largest ? largest : fabs(sum);
        }
    return largest;
}

int main(void) {
    double *device_a, **device_pointers;
    int *device_info;
    CHECK(cudaMalloc((void **)&device_a, sizeof a));
    CHECK(cudaMalloc((void **)&device_pointers, sizeof pointers));
    CHECK(cudaMalloc((void **)&device_info, sizeof info));
    for (int k = 0; k < COUNT; k++) {
        pointers[k] = device_a + k * N * N;
        for (int i = 0; i < N; i++)
            for (int j = 0; j < N; j++)
                a[k][j][i] = exp(-abs(i - j) / (1.0 + k % 7)); /* the covariance of a Markov process */
    }
    CHECK(cudaMemcpy(device_a, a, sizeof a, cudaMemcpyHostToDevice));
    CHECK(cudaMemcpy(device_pointers, pointers, sizeof pointers, cudaMemcpyHostToDevice));

    cudaStream_t stream;
    cusolverDnHandle_t solver;
    manymat_handle handle;
    CHECK(cudaStreamCreate(&stream));
    CHECK(cusolverDnCreate(&solver));
    CHECK(cusolverDnSetStream(solver, stream));
    CHECK(manymat_create(&handle, "cuda"));
    CHECK(manymat_set_stream(handle, stream));

    /* Both calls are only enqueued. */
    CHECK(cusolverDnDpotrfBatched(solver, CUBLAS_FILL_MODE_LOWER, N, device_pointers, N, device_info, COUNT));
    CHECK(manymatDpotriBatched(handle, CUBLAS_FILL_MODE_LOWER, N, device_pointers, N, device_info + COUNT, COUNT));

    CHECK(cudaStreamSynchronize(stream));
    CHECK(cudaMemcpy(x, device_a, sizeof x, cudaMemcpyDeviceToHost));
    CHECK(cudaMemcpy(info, device_info, sizeof info, cudaMemcpyDeviceToHost));
    int good = 0;
    for (int k = 0; k < COUNT; k++)
        good += info[0][k] == 0 && info[1][k] == 0 && residual(k) < 1e-12;
    printf("%d of %d inverses are right\n", good, COUNT);

    CHECK(manymat_destroy(handle));
    CHECK(cusolverDnDestroy(solver));
    return good != COUNT;
}
