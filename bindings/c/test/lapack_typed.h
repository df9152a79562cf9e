/* The tests of lapack.c for elements of type T, whose real type is R. */

#ifdef COMPLEX
#define EITHER(real, complex) complex
#else
#define EITHER(real, complex) real
#endif

/* The last arguments of each are the lengths of its letters. */
void LAPACK(getrs)(const char *, const int *, const int *, const T *, const int *, const int *, T *, const int *, int *, size_t);
void LAPACK(gbtrs)(const char *, const int *, const int *, const int *, const int *, const T *, const int *, const int *, T *,
                   const int *, int *, size_t);
void LAPACK(potrs)(const char *, const int *, const int *, const T *, const int *, T *, const int *, int *, size_t);
void EITHER(LAPACK(orgqr), LAPACK(ungqr))(const int *, const int *, const int *, T *, const int *, const T *, T *, const int *, int *);

/* All that the routines work on. One copy is on the device, and two on the host: from before a call, and from after it. */
typedef struct {
    T a[ROOM], b[ROOM], c[ROOM], v[ROOM], w[ROOM];
    R values[ROOM];
    int pivots[ROOM], info[COUNT + 1];
    T *as[COUNT], *bs[COUNT], *cs[COUNT], *vs[COUNT];
} OWN(memory);

/* Fills the device's memory, and returns what it holds. The leading block of A is positive definite, or else needs pivoting. */
static OWN(memory) OWN(fill)(OWN(memory) *d, int definite) {
    OWN(memory) m;
    memset(&m, 0xff, sizeof m);
    for (int e = 0; e < ROOM; e++) {
        T phase = EITHER(1, (T)cexp(I * e));
        m.a[e] = phase * (R)sin(e), m.b[e] = phase * (R)cos(e), m.c[e] = phase, m.v[e] = (R)sin(2 * e), m.w[e] = 3 + phase;
    }
    for (int k = 0; k < COUNT; k++) {
        for (int j = 0; j < N; j++) {
            m.a[k * SA + j * LDA + (definite ? j : j ^ 1)] = (R)(N + j);
            for (int i = 0; definite && i < j; i++)
                m.a[k * SA + j * LDA + i] = (T)conj(m.a[k * SA + i * LDA + j]);
        }
        int place = (2 * k + 1) % COUNT;
        m.as[place] = d->a + k * SA, m.bs[place] = d->b + k * SB, m.cs[place] = d->c + k * SC, m.vs[place] = d->v + k * SV;
    }
    OK(manymat_memcpy(h, d, &m, sizeof m));
    return m;
}

/* Returns what the device holds. If the routine has an info for each matrix, they must be 0. */
static OWN(memory) OWN(fetch)(const OWN(memory) *d, int has_info) {
    OWN(memory) m;
    OK(manymat_memcpy(h, &m, d, sizeof m));
    for (int k = 0; k < COUNT && has_info; k++)
        CHECK(m.info[k] == 0);
    return m;
}

static int OWN(near)(double complex x, double complex y) { return cabs(x - y) < (sizeof(R) == 4 ? 2e-4 : 1e-12); }

/* Reports whether the product of a rows x inner and an inner x cols matrix is Z, or the identity if that is NULL. */
static int OWN(product_is)(int rows, int inner, int cols, const T *x, int ldx, const T *y, int ldy, const T *z, int ldz) {
    int same = 1;
    for (int i = 0; i < rows; i++)
        for (int j = 0; j < cols; j++) {
            double complex sum = 0;
            for (int t = 0; t < inner; t++)
                sum += x[t * ldx + i] * y[j * ldy + t];
            same &= OWN(near)(sum, z ? z[j * ldz + i] : i == j);
        }
    return same;
}

/* Reports whether B has become the X of A X = B. */
static int OWN(solved)(const OWN(memory) *before, OWN(memory) after) {
    int same = 1;
    for (int k = 0; k < COUNT; k++)
        same &= OWN(product_is)(N, N, NRHS, before->a + k * SA, LDA, after.b + k * SB, LDB, before->b + k * SB, LDB);
    return same;
}

static int OWN(inverted)(const OWN(memory) *before, const T *x, int ld, int stride) {
    int same = 1;
    for (int k = 0; k < COUNT; k++)
        same &= OWN(product_is)(N, N, N, before->a + k * SA, LDA, x + k * stride, ld, NULL, 0);
    return same;
}

/* Reports whether two results are the same, up to the order of the members in pivots and info. */
static int OWN(alike)(OWN(memory) x, OWN(memory) y) {
    int same = 1;
    for (int e = 0; e < ROOM; e++)
        same &= OWN(near)(x.a[e], y.a[e]) && OWN(near)(x.b[e], y.b[e]) && OWN(near)(x.c[e], y.c[e]) && OWN(near)(x.v[e], y.v[e]);
    return same;
}

#define READ(pointers) ((const T *const *)(pointers))

static void OWN(test_lu)(OWN(memory) *d) {
    const int n = N, nrhs = NRHS, lda = LDA, ldb = LDB;
    int info;
    OWN(memory) before = OWN(fill)(d, 0);
    OK(STRIDED(getrf)(h, N, N, d->a, LDA, SA, d->pivots, SP, d->info, COUNT));
    OWN(memory) m = OWN(fetch)(d, 1);
    for (int k = 0; k < COUNT; k++)
        LAPACK(getrs)("N", &n, &nrhs, m.a + k * SA, &lda, m.pivots + k * SP, m.b + k * SB, &ldb, &info, 1);
    CHECK(m.pivots[0] == 2 && OWN(solved)(&before, m));
    OK(STRIDED(getrs)(h, 'N', N, NRHS, d->a, LDA, SA, d->pivots, SP, d->b, LDB, SB, d->info, COUNT));
    OK(STRIDED(getri)(h, N, d->a, LDA, SA, d->pivots, SP, d->info, COUNT));
    m = OWN(fetch)(d, 1);
    CHECK(OWN(solved)(&before, m) && OWN(inverted)(&before, m.a, LDA, SA));

    OWN(fill)(d, 0);
    OK(STRIDED(gesv)(h, N, NRHS, d->a, LDA, SA, d->pivots, SP, d->b, LDB, SB, d->info, COUNT));
    CHECK(OWN(solved)(&before, OWN(fetch)(d, 1)));
    OWN(fill)(d, 0);
    OK(POINTERS(matinv)(h, N, READ(d->as), LDA, d->cs, LDC, d->info, COUNT));
    m = OWN(fetch)(d, 1);
    CHECK(OWN(inverted)(&before, m.c, LDC, SC));

    for (int definite = 0; definite < 2; definite++) {
        int *pivots = definite ? NULL : d->pivots;
        before = OWN(fill)(d, definite), info = 1;
        OK(POINTERS(getrf)(h, N, d->as, LDA, pivots, d->info, COUNT));
        OK(POINTERS(getrs)(h, MANYMAT_OP_N, N, NRHS, READ(d->as), LDA, pivots, d->bs, LDB, &info, COUNT));
        OK(POINTERS(getri)(h, N, READ(d->as), LDA, pivots, d->cs, LDC, d->info, COUNT));
        m = OWN(fetch)(d, 1);
        CHECK(info == 0 && OWN(solved)(&before, m) && OWN(inverted)(&before, m.c, LDC, SC));
    }
}

static void OWN(test_cholesky)(OWN(memory) *d) {
    const int n = N, nrhs = NRHS, lda = LDA, ldb = LDB, upper = MANYMAT_FILL_MODE_UPPER;
    int info;
    OWN(memory) before = OWN(fill)(d, 1);
    OK(STRIDED(potrf)(h, 'U', N, d->a, LDA, SA, d->info, COUNT));
    OWN(memory) m = OWN(fetch)(d, 1);
    for (int k = 0; k < COUNT; k++)
        LAPACK(potrs)("U", &n, &nrhs, m.a + k * SA, &lda, m.b + k * SB, &ldb, &info, 1);
    CHECK(OWN(solved)(&before, m));
    OK(STRIDED(potrs)(h, 'U', N, NRHS, d->a, LDA, SA, d->b, LDB, SB, d->info, COUNT));
    OK(STRIDED(potri)(h, 'U', N, d->a, LDA, SA, d->info, COUNT));
    m = OWN(fetch)(d, 1);

    OWN(fill)(d, 1);
    OK(POINTERS(potrf)(h, upper, N, d->as, LDA, d->info, COUNT));
    OK(POINTERS(potrs)(h, upper, N, NRHS, d->as, LDA, d->bs, LDB, d->info + COUNT, COUNT));
    OK(POINTERS(potri)(h, upper, N, d->as, LDA, d->info, COUNT));
    CHECK(OWN(alike)(m, OWN(fetch)(d, 1)) && OWN(fetch)(d, 0).info[COUNT] == 0);
    for (int k = 0; k < COUNT; k++)
        for (int j = 0; j < N; j++)
            for (int i = 0; i < j; i++)
                m.a[k * SA + i * LDA + j] = (T)conj(m.a[k * SA + j * LDA + i]);
    CHECK(OWN(solved)(&before, m) && OWN(inverted)(&before, m.a, LDA, SA));

    OWN(fill)(d, 1);
    OK(STRIDED(posv)(h, 'L', N, NRHS, d->a, LDA, SA, d->b, LDB, SB, d->info, COUNT));
    CHECK(OWN(solved)(&before, OWN(fetch)(d, 1)));
}

static void OWN(test_blas)(OWN(memory) *d) {
    const T one = 1, zero = 0;
    const R plus = 1, minus = -1;
    OWN(memory) before = OWN(fill)(d, 1);
    OK(STRIDED(gemm)(h, 'N', 'N', M, NRHS, N, &one, d->a, LDA, SA, d->b, LDB, SB, &zero, d->c, LDC, SC, COUNT));
    OWN(memory) m = OWN(fetch)(d, 0);
    for (int k = 0; k < COUNT; k++)
        CHECK(OWN(product_is)(M, N, NRHS, m.a + k * SA, LDA, m.b + k * SB, LDB, m.c + k * SC, LDC));
    OWN(fill)(d, 1);
    OK(POINTERS(gemm)(h, MANYMAT_OP_N, MANYMAT_OP_N, M, NRHS, N, &one, READ(d->as), LDA, READ(d->bs), LDB, &zero, d->cs, LDC, COUNT));
    CHECK(OWN(alike)(m, OWN(fetch)(d, 0)));

    /* B B' less itself leaves zeros in one triangle. */
    OK(STRIDED(gemm)(h, 'N', 'C', N, N, NRHS, &one, d->b, LDB, SB, d->b, LDB, SB, &zero, d->c, LDC, SC, COUNT));
    OK(EITHER(STRIDED(syrk), STRIDED(herk))(h, 'L', 'N', N, NRHS, &minus, d->b, LDB, SB, &plus, d->c, LDC, SC, COUNT));
    m = OWN(fetch)(d, 0);
    CHECK(OWN(near)(m.c[2 * SC + 1], 0) && !OWN(near)(m.c[2 * SC + LDC], 0));

    /* A = L L' is solved with a routine of each form. */
    OWN(fill)(d, 1);
    OK(STRIDED(potrf)(h, 'L', N, d->a, LDA, SA, d->info, COUNT));
    OK(STRIDED(trsm)(h, 'L', 'L', 'N', 'N', N, NRHS, &one, d->a, LDA, SA, d->b, LDB, SB, COUNT));
    OK(POINTERS(trsm)(h, MANYMAT_SIDE_LEFT, MANYMAT_FILL_MODE_LOWER, MANYMAT_OP_C, MANYMAT_DIAG_NON_UNIT, N, NRHS, &one,
                      READ(d->as), LDA, d->bs, LDB, COUNT));
    CHECK(OWN(solved)(&before, OWN(fetch)(d, 1)));
}

static void OWN(test_qr)(OWN(memory) *d) {
    const int rows = M, n = N, lda = LDA, room = ROOM;
    int info = 1;
    OWN(memory) before = OWN(fill)(d, 0);
    OK(STRIDED(geqrf)(h, M, N, d->a, LDA, SA, d->v, SV, d->info, COUNT));
    OWN(memory) m = OWN(fetch)(d, 1);
    OWN(fill)(d, 0);
    OK(POINTERS(geqrf)(h, M, N, d->as, LDA, d->vs, &info, COUNT));
    CHECK(info == 0 && OWN(alike)(m, OWN(fetch)(d, 0)));
    for (int k = 0; k < COUNT; k++) {
        T r[N * N], *q = m.a + k * SA;
        for (int e = 0; e < N * N; e++)
            r[e] = e % N <= e / N ? q[e / N * LDA + e % N] : 0;
        EITHER(LAPACK(orgqr), LAPACK(ungqr))(&rows, &n, &n, q, &lda, m.v + k * SV, m.w, &room, &info);
        CHECK(OWN(product_is)(M, N, N, q, LDA, r, N, before.a + k * SA, LDA));
    }

    OWN(fill)(d, 0);
    OK(STRIDED(gels)(h, 'N', N, M, NRHS, d->a, LDA, SA, d->b, LDB, SB, d->info, COUNT));
    m = OWN(fetch)(d, 1);
    for (int k = 0; k < COUNT; k++)
        CHECK(OWN(product_is)(N, M, NRHS, before.a + k * SA, LDA, m.b + k * SB, LDB, before.b + k * SB, LDB));
    OWN(fill)(d, 0);
    OK(POINTERS(gels)(h, MANYMAT_OP_N, N, M, NRHS, d->as, LDA, d->bs, LDB, &info, NULL, COUNT));
    CHECK(OWN(alike)(m, OWN(fetch)(d, 0)));
}

/* Reports whether A x is a multiple of y. */
static int OWN(maps)(int rows, const T *a, const T *x, T multiple, const T *y) {
    return OWN(product_is)(rows, N, 1, a, LDA, x, N, (T[]){multiple * y[0], multiple * y[1], multiple * y[2], multiple * y[3], multiple * y[4]}, M);
}

static void OWN(test_spectra)(OWN(memory) *d) {
    const int last = COUNT - 1;
    OWN(memory) before = OWN(fill)(d, 1);
    const T *a = before.a + last * SA;
    OK(EITHER(STRIDED(syev), STRIDED(heev))(h, 'V', 'U', N, d->a, LDA, SA, d->values, SV, d->info, COUNT));
    OWN(memory) m = OWN(fetch)(d, 1);
    CHECK(OWN(maps)(N, a, m.a + last * SA + LDA, m.values[last * SV + 1], m.a + last * SA + LDA));

    OWN(fill)(d, 1);
#ifdef COMPLEX
    OK(STRIDED(geev)(h, 'V', 'V', N, d->a, LDA, SA, d->v, SV, d->b, LDB, SB, d->c, LDC, SC, d->info, COUNT));
#else
    OK(STRIDED(geev)(h, 'V', 'V', N, d->a, LDA, SA, d->v, SV, d->w, SW, d->b, LDB, SB, d->c, LDC, SC, d->info, COUNT));
    CHECK(OWN(fetch)(d, 1).w[last * SW + 1] == 0);
#endif
    m = OWN(fetch)(d, 1);
    CHECK(OWN(maps)(N, a, m.b + last * SB + LDB, m.v[last * SV + 1], m.b + last * SB + LDB));
    CHECK(OWN(maps)(N, a, m.c + last * SC + LDC, m.v[last * SV + 1], m.c + last * SC + LDC));

    OWN(fill)(d, 1);
    OK(STRIDED(gesvd)(h, 'A', 'S', M, N, d->a, LDA, SA, d->values, SV, d->b, LDB, SB, d->c, LDC, SC, d->info, COUNT));
    m = OWN(fetch)(d, 1);
    for (int j = 0; j < N; j++)
        m.v[j] = (T)conj(m.c[last * SC + j * LDC + 1]);
    CHECK(OWN(maps)(M, a, m.v, m.values[last * SV + 1], m.b + last * SB + LDB));
}

static void OWN(test_bands)(OWN(memory) *d) {
    const int n = N, nrhs = NRHS, kl = 1, ku = 2, lda = LDA, ldb = LDB;
    int info;
    OWN(memory) before = OWN(fill)(d, 0), dense = before;
    for (int k = 0; k < COUNT; k++)
        for (int j = 0; j < N; j++)
            for (int i = 0; i < N; i++)
                dense.a[k * SA + j * LDA + i] = i - j > kl || j - i > ku ? 0 : before.a[k * SA + j * LDA + kl + ku + i - j];
    OK(STRIDED(gbsv)(h, N, kl, ku, NRHS, d->a, LDA, SA, d->pivots, SP, d->b, LDB, SB, d->info, COUNT));
    OWN(memory) m = OWN(fetch)(d, 1);
    CHECK(OWN(solved)(&dense, m));
    memcpy(m.b, before.b, sizeof m.b);
    for (int k = 0; k < COUNT; k++)
        LAPACK(gbtrs)("N", &n, &kl, &ku, &nrhs, m.a + k * SA, &lda, m.pivots + k * SP, m.b + k * SB, &ldb, &info, 1);
    CHECK(OWN(solved)(&dense, m));

    OWN(fill)(d, 0);
    for (int k = 0; k < COUNT; k++)
        for (int j = 0; j < N; j++)
            for (int i = 0; i < N; i++)
                dense.a[k * SA + j * LDA + i] =
                    i == j + 1 ? before.v[k * SV + j] : i == j ? before.w[k * SW + j] : i == j - 1 ? before.c[k * SC + i] : 0;
    OK(STRIDED(gtsv)(h, N, NRHS, d->v, SV, d->w, SW, d->c, SC, d->b, LDB, SB, d->info, COUNT));
    CHECK(OWN(solved)(&dense, OWN(fetch)(d, 1)));
}

static void OWN(test)(void) {
    void *d;
    OK(manymat_malloc(h, &d, sizeof(OWN(memory))));
    OWN(test_lu)(d), OWN(test_cholesky)(d), OWN(test_blas)(d), OWN(test_qr)(d), OWN(test_spectra)(d), OWN(test_bands)(d);
    OK(manymat_free(h, d));
}

#undef EITHER
#undef READ
#undef LETTER
#undef CAPITAL
#undef T
#undef R
