/* Solves many small systems on a device, keeps the solutions there, and solves with them again. */
#include <manymat.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 1000, N = 3 };

static void check(int code) {
    if (code < 0) {
        fprintf(stderr, "manymat: %s\n", manymat_last_error());
        exit(1);
    }
}

int main(void) {
    static double a[COUNT][N][N], b[COUNT][N], x[COUNT][N];
    static int32_t status[COUNT];
    for (int k = 0; k < COUNT; k++) /* Matrix k is k times the identity, so the first is singular. */
        for (int i = 0; i < N; i++)
            a[k][i][i] = k, b[k][i] = i + 1;

    manymat_handle handle;
    if (manymat_create(&handle, "cuda") != MANYMAT_OK)
        check(manymat_create(&handle, "cpu"));
    void *device_a, *device_x;
    check(manymat_malloc(handle, &device_a, sizeof a));
    check(manymat_malloc(handle, &device_x, sizeof x));
    check(manymat_memcpy(handle, device_a, a, sizeof a));
    check(manymat_memcpy(handle, device_x, b, sizeof b));

    manymat_array operands[] = {
        manymat_row_major(device_a, MANYMAT_F64, COUNT, N, N),
        manymat_row_major(device_x, MANYMAT_F64, COUNT, N, 1),
    };
    /* Both solves work in place. A GPU only enqueues the first; the second has a status in host memory, so it waits. */
    check(manymat_run(handle, "solve", NULL, operands, 2, &operands[1], 1, NULL));
    int code = manymat_run(handle, "solve", NULL, operands, 2, &operands[1], 1, status);
    check(code);
    if (code == MANYMAT_FLAGGED)
        printf("%s\n", manymat_last_error());
    check(manymat_memcpy(handle, x, device_x, sizeof x));
    printf("x[10] = %.2f %.2f %.2f\n", x[10][0], x[10][1], x[10][2]);

    check(manymat_free(handle, device_a));
    check(manymat_free(handle, device_x));
    check(manymat_destroy(handle));
    return status[0] != MANYMAT_DONE && status[10] == MANYMAT_DONE && fabs(x[10][2] - 0.03) < 1e-15 ? 0 : 1;
}
