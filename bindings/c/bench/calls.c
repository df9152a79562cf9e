/*
 * Prints the microseconds for which each entry point holds its caller, on one matrix of order 4 in double precision. On a GPU
 * that is the time to enqueue. The columns are the device, the entry point, the nearest operation of the Go API, and the best
 * of 20 means of 100 calls. The arguments are devices. bindings/overhead runs this, and subtracts the Go API's own times.
 */
#include "bench.h"

#include <string.h>

enum { N = 4, S = N * N, CALLS = 100, TURNS = 20 };

/* Routines that work in place leave A, which is the identity, as it is, and so the band and the vectors. Others read G. */
static double *a, *g, *band, *ones, *zeros[2], *x, *y, *z, *w, **pa, **px, **py;
static int *pivots, *info, blame;
static const double one = 1, zero = 0;

static void *table_of(double *p) { return allocate(&p, sizeof p); }

static void create(void) {
    double identity[S] = {0}, diagonals[S] = {0}, unit[N], none[N] = {0};
    double general[S] = {9, 1, -2, 3, 2, 8, 1, -1, 3, -2, 7, 2, -1, 3, 1, 6};
    int order[N];
    for (int i = 0; i < N; i++)
        identity[i * N + i] = diagonals[i * N + 2] = unit[i] = 1, order[i] = i + 1;
    double **results[] = {&x, &y, &z, &w};
    for (int i = 0; i < 4; i++)
        check(manymat_memcpy(h, *results[i] = allocate(NULL, 2 * sizeof identity), identity, sizeof identity));
    a = allocate(identity, sizeof identity), band = allocate(diagonals, sizeof diagonals), ones = allocate(unit, sizeof unit);
    g = allocate(general, sizeof general), zeros[0] = allocate(none, sizeof none), zeros[1] = allocate(none, sizeof none);
    pivots = allocate(order, sizeof order), info = allocate(NULL, sizeof *info);
    pa = table_of(a), px = table_of(x), py = table_of(y);
}

#define READ(table) ((const double *const *)(table))
#define ROUTINES(X)                                                                                                      \
    X(getrf, "lu", manymat_dgetrf_batched(h, N, N, a, N, S, pivots, N, info, 1))                                         \
    X(getrs, "lusolve", manymat_dgetrs_batched(h, 'N', N, 1, a, N, S, pivots, N, x, N, S, info, 1))                      \
    X(getri, "inv", manymat_dgetri_batched(h, N, a, N, S, pivots, N, info, 1))                                           \
    X(gesv, "solve", manymat_dgesv_batched(h, N, 1, a, N, S, pivots, N, x, N, S, info, 1))                               \
    X(potrf, "chol", manymat_dpotrf_batched(h, 'L', N, a, N, S, info, 1))                                                \
    X(potrs, "cholsolve", manymat_dpotrs_batched(h, 'L', N, 1, a, N, S, x, N, S, info, 1))                               \
    X(potri, "cholinv", manymat_dpotri_batched(h, 'L', N, a, N, S, info, 1))                                             \
    X(posv, "spdsolve", manymat_dposv_batched(h, 'L', N, 1, a, N, S, x, N, S, info, 1))                                  \
    X(trsm, "trisolve", manymat_dtrsm_batched(h, 'L', 'L', 'N', 'N', N, 1, &one, a, N, S, x, N, S, 1))                   \
    X(gemm, "matmul", manymat_dgemm_batched(h, 'N', 'N', N, N, N, &one, a, N, S, a, N, S, &zero, x, N, S, 1))            \
    X(syrk, "matmul", manymat_dsyrk_batched(h, 'L', 'N', N, N, &one, a, N, S, &zero, x, N, S, 1))                        \
    X(geqrf, "qr", manymat_dgeqrf_batched(h, N, N, a, N, S, y, N, info, 1))                                              \
    X(gels, "lstsq", manymat_dgels_batched(h, 'N', N, N, 1, a, N, S, x, N, S, info, 1))                                  \
    X(syev, "eigh", manymat_dsyev_batched(h, 'V', 'L', N, a, N, S, y, N, info, 1))                                       \
    X(geev, "eig", manymat_dgeev_batched(h, 'N', 'V', N, g, N, S, x, N, y, N, z, N, S, w, N, S, info, 1))                \
    X(gesvd, "svd", manymat_dgesvd_batched(h, 'S', 'S', N, N, g, N, S, x, N, y, N, S, z, N, S, info, 1))                 \
    X(gesvd_O, "svd", manymat_dgesvd_batched(h, 'O', 'S', N, N, a, N, S, x, N, y, N, S, z, N, S, info, 1))               \
    X(gesvd_A, "svd", manymat_dgesvd_batched(h, 'A', 'A', N, N - 1, g, N, S, x, N, y, N, S, z, N, S, info, 1))           \
    X(gtsv, "tridiag", manymat_dgtsv_batched(h, N, 1, zeros[0], N, ones, N, zeros[1], N, x, N, S, info, 1))              \
    X(gbsv, "bandsolve", manymat_dgbsv_batched(h, N, 1, 1, 1, band, N, S, pivots, N, x, N, S, info, 1))                  \
    X(getrfBatched, "lu", manymatDgetrfBatched(h, N, pa, N, pivots, info, 1))                                            \
    X(getrsBatched, "lusolve", manymatDgetrsBatched(h, MANYMAT_OP_N, N, 1, READ(pa), N, pivots, px, N, &blame, 1))       \
    X(getrsBatched_NULL, "lusolve", manymatDgetrsBatched(h, MANYMAT_OP_N, N, 1, READ(pa), N, NULL, px, N, &blame, 1))    \
    X(getriBatched, "inv", manymatDgetriBatched(h, N, READ(pa), N, pivots, px, N, info, 1))                              \
    X(matinvBatched, "inv", manymatDmatinvBatched(h, N, READ(pa), N, px, N, info, 1))                                    \
    X(potrfBatched, "chol", manymatDpotrfBatched(h, MANYMAT_FILL_MODE_LOWER, N, pa, N, info, 1))                         \
    X(potrsBatched, "cholsolve", manymatDpotrsBatched(h, MANYMAT_FILL_MODE_LOWER, N, 1, pa, N, px, N, info, 1))          \
    X(potriBatched, "cholinv", manymatDpotriBatched(h, MANYMAT_FILL_MODE_LOWER, N, pa, N, info, 1))                      \
    X(trsmBatched, "trisolve", manymatDtrsmBatched(h, 0, 0, 0, 0, N, 1, &one, READ(pa), N, px, N, 1))                    \
    X(gemmBatched, "matmul", manymatDgemmBatched(h, 0, 0, N, N, N, &one, READ(pa), N, READ(pa), N, &zero, px, N, 1))     \
    X(geqrfBatched, "qr", manymatDgeqrfBatched(h, N, N, pa, N, py, &blame, 1))                                           \
    X(gelsBatched, "lstsq", manymatDgelsBatched(h, MANYMAT_OP_N, N, N, 1, pa, N, px, N, &blame, info, 1))

typedef struct entry {
    const char *name, *operation;
    int (*call)(const struct entry *);
    /* These are for manymat_run. An input is the matrix G, the band B, the pivots p, or a vector of 1s or 0s. */
    const char *inputs;
    manymat_options options;
    manymat_array in[MANYMAT_MAX_INPUTS], out[MANYMAT_MAX_OUTPUTS];
    int input_count, output_count;
} entry;

#define DEFINE(routine, nearest, code) \
    static int routine(const entry *e) { return (void)e, code; }
ROUTINES(DEFINE)

static int run(const entry *e) {
    return manymat_run(h, e->operation, &e->options, e->in, e->input_count, e->out, e->output_count, info);
}

#define LIST(routine, nearest, code) {.name = #routine, .operation = nearest, .call = routine},
#define RUN(which, given) {.name = "manymat_run " #which, .operation = #which, .call = run, .inputs = given}
static entry entries[] = {
    ROUTINES(LIST)
    RUN(inv, "G"),       RUN(solve, "G1"),    RUN(lu, "G"),        RUN(lusolve, "Gp1"), RUN(det, "G"),       RUN(slogdet, "G"),
    RUN(chol, "G"),      RUN(cholsolve, "G1"), RUN(cholinv, "G"),  RUN(spdsolve, "G1"), RUN(spdinv, "G"),    RUN(trisolve, "G1"),
    RUN(matmul, "GG"),   RUN(cov, "G"),       RUN(qr, "G"),        RUN(lstsq, "G1"),    RUN(pinv, "G"),      RUN(eigh, "G"),
    RUN(eigvalsh, "G"),  RUN(eig, "G"),       RUN(eigvals, "G"),   RUN(schur, "G"),     RUN(svd, "G"),       RUN(svdvals, "G"),
    RUN(tridiag, "0101"), RUN(bandsolve, "B1"),
};
enum { ENTRIES = sizeof entries / sizeof *entries };

static void describe(entry *e) {
    e->options.kl = e->options.ku = 1;
    for (e->input_count = 0; e->inputs[e->input_count]; e->input_count++) {
        char name = e->inputs[e->input_count];
        manymat_array *in = &e->in[e->input_count];
        void *data = name == 'G' ? g : name == 'B' ? band + 1 : name == 'p' ? (void *)pivots : name == '1' ? ones : zeros[0];
        *in = manymat_column_major(data, name == 'p' ? MANYMAT_I32 : MANYMAT_F64, 1, N, strchr("GB", name) ? N : 1);
        if (name == 'B')
            in->rows = 3;
    }
    check(manymat_outputs(e->operation, &e->options, e->in, e->input_count, e->out, &e->output_count));
    e->out[0].data = x, e->out[1].data = y, e->out[2].data = z;
}

static double microseconds(const entry *e) {
    double best = 1e300;
    for (int turn = 0; turn < TURNS; turn++) {
        double start = now();
        for (int call = 0; call < CALLS; call++)
            check(e->call(e));
        double time = (now() - start) / CALLS / 1e3;
        check(manymat_synchronize(h));
        best = time < best ? time : best;
    }
    return best;
}

int main(int argc, char **argv) {
    for (int device = 1; device < argc; device++) {
        int gpu;
        check(manymat_create(&h, argv[device]));
        check(manymat_get_gpu(h, &gpu));
        create();
        for (int i = 0; i < ENTRIES; i++)
            if (entries[i].inputs)
                describe(&entries[i]);
        /* A GPU's kernels compile in parallel, and still run one after another. */
#pragma omp parallel for schedule(dynamic) if (gpu >= 0)
        for (int i = 0; i < ENTRIES; i++)
            check(entries[i].call(&entries[i]));
        for (int i = 0; i < ENTRIES; i++)
            printf("%s\t%s\t%s\t%.2f\n", argv[device], entries[i].name, entries[i].operation, microseconds(&entries[i]));
    }
    return 0;
}
