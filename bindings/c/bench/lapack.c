/*
 * Times the LAPACK-style routines in double precision, beside the nearest operation of manymat_run on the same data.
 *
 *     cc -O2 -fopenmp lapack.c $(pkg-config --cflags --libs manymat) && ./a.out DEVICE ORDER...
 *
 * It prints nanoseconds a matrix, the best of five calls on large batches that are restored in between.
 */
#include "bench.h"

/* A, B and C lie in one block, which is a copy of the original. A is positive definite, and serves as any factor. */
typedef struct {
    int n, count;
    double *original, *a, *b, *c, **pointers;
    int *pivots, *info;
} problem;

static size_t block_bytes(const problem *p) { return 3 * sizeof(double) * p->count * p->n * p->n; }

static void restore(const problem *p) {
    check(manymat_memcpy(h, p->a, p->original, block_bytes(p)));
    check(manymat_synchronize(h));
}

static problem create(int n, int count) {
    problem p = {.n = n, .count = count};
    size_t size = (size_t)n * n;
    double *data = malloc(block_bytes(&p)), **pointers = malloc(3 * count * sizeof *pointers);
    int *pivots = malloc(sizeof *pivots * count * n);
    p.a = allocate(NULL, block_bytes(&p)), p.b = p.a + count * size, p.c = p.b + count * size;
#pragma omp parallel for
    for (size_t k = 0; k < 3 * (size_t)count; k++) {
        pointers[k] = p.a + k * size;
        for (int j = 0; j < n; j++)
            for (int i = 0; i < n; i++)
                data[k * size + j * n + i] = i == j ? n : ((k + i * j + i + j) & 7) / 8.0 - 0.45;
    }
    for (int e = 0; e < count * n; e++)
        pivots[e] = e % n + 1;
    p.original = allocate(data, block_bytes(&p)), p.pointers = allocate(pointers, 3 * count * sizeof *pointers);
    p.pivots = allocate(pivots, sizeof *pivots * count * n), p.info = allocate(NULL, sizeof(int) * count);
    free(data), free(pointers), free(pivots);
    restore(&p);
    return p;
}

static void destroy(problem p) {
    void *all[] = {p.original, p.a, p.pointers, p.pivots, p.info};
    for (size_t i = 0; i < sizeof all / sizeof *all; i++)
        check(manymat_free(h, all[i]));
}

enum { GETRF, GETRS, GETRI, GESV, POTRF, POTRS, POTRI, POSV, TRSM, GELS, GEMM, ROUTINES };
enum { GENERAL, STRIDED, POINTERS, FORMS };

/* An operand is A, B, C, the first column x of B or c of C, the pivots p, or unwanted. */
static const struct {
    const char *name, *operation, *inputs, *outputs;
} routines[] = {
    {"getrf", "lu", "A", "Ap"},   {"getrs", "lusolve", "Apx", "x"},  {"getri", "inv", "A", "A"},     {"gesv", "solve", "Ax", "x"},
    {"potrf", "chol", "A", "A"},  {"potrs", "cholsolve", "Ax", "x"}, {"potri", "cholinv", "A", "A"}, {"posv", "spdsolve", "Ax", "x"},
    {"trsm", "trisolve", "Ax", "x"}, {"gels", "lstsq", "Ax", "c--"}, {"gemm", "matmul", "ABC", "C"},
};

static int describe(const problem *p, const char *names, manymat_array *arrays) {
    int i = 0;
    for (; names[i]; i++) {
        char name = names[i];
        void *data = name == 'A' ? p->a : name == 'C' || name == 'c' ? p->c : name == 'p' ? (void *)p->pivots : p->b;
        arrays[i] = manymat_column_major(data, name == 'p' ? MANYMAT_I32 : MANYMAT_F64, p->count, p->n, name >= 'a' ? 1 : p->n);
        if (name == 'x' || name == 'c')
            arrays[i].batch_stride = p->n * p->n;
        if (name == '-')
            arrays[i].type = MANYMAT_UNWANTED;
    }
    return i;
}

static int general(const problem *p, int routine) {
    manymat_array in[MANYMAT_MAX_INPUTS], out[MANYMAT_MAX_OUTPUTS];
    int inputs = describe(p, routines[routine].inputs, in), outputs = describe(p, routines[routine].outputs, out);
    return manymat_run(h, routines[routine].operation, NULL, in, inputs, out, outputs, p->info);
}

static const double one = 1;

static int strided(const problem *p, int routine) {
    int n = p->n, s = n * n, *info = p->info, count = p->count;
    switch (routine) {
    case GETRF: return manymat_dgetrf_batched(h, n, n, p->a, n, s, p->pivots, n, info, count);
    case GETRS: return manymat_dgetrs_batched(h, 'N', n, 1, p->a, n, s, p->pivots, n, p->b, n, s, info, count);
    case GETRI: return manymat_dgetri_batched(h, n, p->a, n, s, p->pivots, n, info, count);
    case GESV: return manymat_dgesv_batched(h, n, 1, p->a, n, s, p->pivots, n, p->b, n, s, info, count);
    case POTRF: return manymat_dpotrf_batched(h, 'L', n, p->a, n, s, info, count);
    case POTRS: return manymat_dpotrs_batched(h, 'L', n, 1, p->a, n, s, p->b, n, s, info, count);
    case POTRI: return manymat_dpotri_batched(h, 'L', n, p->a, n, s, info, count);
    case POSV: return manymat_dposv_batched(h, 'L', n, 1, p->a, n, s, p->b, n, s, info, count);
    case TRSM: return manymat_dtrsm_batched(h, 'L', 'L', 'N', 'N', n, 1, &one, p->a, n, s, p->b, n, s, count);
    case GELS: return manymat_dgels_batched(h, 'N', n, n, 1, p->a, n, s, p->b, n, s, info, count);
    default: return manymat_dgemm_batched(h, 'N', 'N', n, n, n, &one, p->a, n, s, p->b, n, s, &one, p->c, n, s, count);
    }
}

static int has_form(int routine, int form) { return form != POINTERS || (routine != GESV && routine != POSV); }

static int with_pointers(const problem *p, int routine) {
    int n = p->n, *info = p->info, count = p->count, lower = MANYMAT_FILL_MODE_LOWER, plain = MANYMAT_OP_N, blame;
    double **a = p->pointers, **b = a + count, **c = b + count;
    const double **read = (const double **)a;
    switch (routine) {
    case GETRF: return manymatDgetrfBatched(h, n, a, n, p->pivots, info, count);
    case GETRS: return manymatDgetrsBatched(h, plain, n, 1, read, n, p->pivots, b, n, &blame, count);
    case GETRI: return manymatDgetriBatched(h, n, read, n, p->pivots, c, n, info, count);
    case POTRF: return manymatDpotrfBatched(h, lower, n, a, n, info, count);
    case POTRS: return manymatDpotrsBatched(h, lower, n, 1, a, n, b, n, info, count);
    case POTRI: return manymatDpotriBatched(h, lower, n, a, n, info, count);
    case TRSM: return manymatDtrsmBatched(h, MANYMAT_SIDE_LEFT, lower, plain, MANYMAT_DIAG_NON_UNIT, n, 1, &one, read, n, b, n, count);
    case GELS: return manymatDgelsBatched(h, plain, n, n, 1, a, n, b, n, &blame, info, count);
    default: return manymatDgemmBatched(h, plain, plain, n, n, n, &one, read, n, read + count, n, &one, c, n, count);
    }
}

static int (*const forms[FORMS])(const problem *, int) = {general, strided, with_pointers};

/* Compiles the kernels of an order, in parallel. */
static void warm_up(int n) {
#pragma omp parallel for schedule(dynamic)
    for (int turn = 0; turn < ROUTINES * FORMS; turn++) {
        problem p = create(n, 2);
        if (has_form(turn / FORMS, turn % FORMS))
            check(forms[turn % FORMS](&p, turn / FORMS));
        destroy(p);
    }
}

static void print_times(problem p) {
    for (int routine = 0; routine < ROUTINES; routine++) {
        printf("%d\t%d\t%s", p.n, p.count, routines[routine].name);
        for (int form = 0; form < FORMS && has_form(routine, form); form++) {
            double best = 1e300;
            for (int turn = 0; turn < 5; turn++) {
                restore(&p);
                double start = now();
                check(forms[form](&p, routine));
                check(manymat_synchronize(h));
                double time = (now() - start) / p.count;
                best = time < best ? time : best;
            }
            printf("\t%.4g", best);
        }
        printf("\n");
        fflush(stdout);
    }
    destroy(p);
}

int main(int argc, char **argv) {
    int gpu;
    check(manymat_create(&h, argc > 1 ? argv[1] : "cpu"));
    check(manymat_get_gpu(h, &gpu));
    printf("n\tcount\troutine\tgeneral\tstrided\tpointers\n");
    for (int i = 2; i < argc; i++) {
        int n = atoi(argv[i]), elements = gpu < 0 ? 1 << 21 : 1 << 24;
        warm_up(n);
        print_times(create(n, (elements - 1) / (n * n) + 1));
    }
    return manymat_destroy(h);
}
