/* Tests the functions of manymat.h on the device that is named by the first argument, as C99 and as C++. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <manymat.h>

#include <fenv.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define NEED(condition) ((condition) ? (void)0 : fail(__LINE__, #condition))
#define OK(call) NEED((call) == MANYMAT_OK)
#define REFUSED(call, code, text) NEED((call) == MANYMAT_ERROR_##code && strstr(manymat_last_error(), text))

static void fail(int line, const char *condition) {
    fprintf(stderr, "core.c:%d: not %s (last message: %s)\n", line, condition, manymat_last_error());
    exit(1);
}

static const char *device;
static manymat_handle handle;
static manymat_options defaults;

/* The second is singular. */
static const double pair[] = {1, 2, 3, 4, 1, 2, 2, 4};

static manymat_array doubles(const void *data, int count, int rows, int cols) {
    return manymat_row_major(data, MANYMAT_F64, count, rows, cols);
}

static int near(double x, double y) { return fabs(x - y) < 1e-14; }

static int invert(manymat_handle h, const void *a, void *x, int count, int n, int32_t *status) {
    manymat_array in = doubles(a, count, n, n), out = doubles(x, count, n, n);
    return manymat_run(h, "inv", NULL, &in, 1, &out, 1, status);
}

static void test_flagged(void) {
    double x[8];
    int32_t status[2];
    const manymat_failure *failures;
    NEED(invert(handle, pair, x, 2, 2, status) == MANYMAT_FLAGGED);
    NEED(near(x[0], -2) && near(x[1], 1) && near(x[2], 1.5) && isnan(x[4]));
    NEED(status[0] == MANYMAT_DONE && status[1] == MANYMAT_SINGULAR && strstr(manymat_last_error(), "1 of 2"));
    NEED(manymat_last_failures(&failures) == 1);
    NEED(failures->index == 1 && failures->status == MANYMAT_SINGULAR && failures->step == 1);
    OK(invert(NULL, pair, x, 1, 2, NULL));
    OK(invert(handle, NULL, NULL, 0, 2, NULL));
}

static void test_refusals(void) {
    double x[8];
    manymat_handle other;
    manymat_options o = defaults;
    manymat_array in = doubles(pair, 1, 2, 2), out = doubles(x, 1, 2, 2), wide = doubles(pair, 1, 2, 3);
    REFUSED(manymat_create(&other, "tpu"), ARGUMENT, "unknown device");
    REFUSED(manymat_create(&other, "cuda:999"), NO_GPU, "no usable GPU");
    NEED(other == NULL);
    REFUSED(manymat_create(NULL, "cpu"), ARGUMENT, "null pointer");
    REFUSED(manymat_set_threads(NULL, 1), ARGUMENT, "built-in handle");
    REFUSED(invert(handle, NULL, x, 1, 2, NULL), ARGUMENT, "inv: input a is a null pointer");
    REFUSED(invert(handle, (const char *)pair + 1, x, 1, 2, NULL), ARGUMENT, "misaligned");
    REFUSED(invert(handle, pair, x, -1, 2, NULL), SHAPE, "negative");
    REFUSED(invert(handle, x, x + 1, 1, 2, NULL), OVERLAP, "overlaps");
    REFUSED(manymat_run(handle, "invert", NULL, &in, 1, &out, 1, NULL), ARGUMENT, "no operation \"invert\"");
    REFUSED(manymat_run(handle, NULL, NULL, &in, 1, &out, 1, NULL), ARGUMENT, "null pointer");
    REFUSED(manymat_run(handle, "solve", NULL, &in, 1, &out, 1, NULL), ARGUMENT, "takes 2");
    REFUSED(manymat_run(handle, "lu", NULL, &in, 1, &out, 1, NULL), ARGUMENT, "gives 2");
    REFUSED(manymat_run(handle, "inv", NULL, &wide, 1, &out, 1, NULL), SHAPE, "not square");
    o.flags = MANYMAT_UPPER;
    REFUSED(manymat_run(handle, "inv", &o, &in, 1, &out, 1, NULL), OPTION, "upper");
    o.flags = 1u << 31;
    REFUSED(manymat_run(handle, "inv", &o, &in, 1, &out, 1, NULL), OPTION, "unknown flags");
    out.type = 9;
    REFUSED(manymat_run(handle, "inv", NULL, &in, 1, &out, 1, NULL), TYPE, "unknown type 9");
    void *p = x;
    REFUSED(manymat_malloc(handle, &p, (size_t)-1), MEMORY, "cannot allocate");
    NEED(p == NULL);
    REFUSED(manymat_memcpy(handle, x, pair, 7), ARGUMENT, "multiple of 4");

    OK(manymat_create(&other, "cpu"));
    REFUSED(manymat_set_stream(other, x), DEVICE, "needs the handle of a GPU");
    OK(manymat_destroy(other));
    REFUSED(manymat_destroy(other), HANDLE, "destroyed");
    REFUSED(invert(other, pair, x, 1, 2, NULL), HANDLE, "destroyed");
}

static void test_options(void) {
    double c[4] = {1, 1, 1, 1};
    manymat_options o = defaults;
    o.flags = MANYMAT_TRANSPOSE | MANYMAT_ALPHA | MANYMAT_BETA;
    o.alpha[0] = 2, o.beta[0] = -1;
    manymat_array in[] = {doubles(pair, 1, 2, 2), doubles(pair, 1, 2, 2), doubles(c, 1, 2, 2)}, out[MANYMAT_MAX_OUTPUTS];
    OK(manymat_run(handle, "matmul", &o, in, 3, &in[2], 1, NULL));
    NEED(c[0] == 19 && c[1] == 27 && c[3] == 39);

    double three = 3, six = 6, x;
    manymat_array fit[] = {doubles(&three, 1, 1, 1), doubles(&six, 1, 1, 1)};
    out[0] = doubles(&x, 1, 1, 1), out[1].type = out[2].type = MANYMAT_UNWANTED;
    OK(manymat_run(handle, "lstsq", NULL, fit, 2, out, 3, NULL));
    NEED(near(x, 2));
    REFUSED(manymat_run(handle, "inv", NULL, fit, 1, &out[1], 1, NULL), TYPE, "unknown type");

    int count;
    in[0] = manymat_row_major(NULL, MANYMAT_C64, 7, 5, 3);
    OK(manymat_outputs("svd", NULL, in, 1, out, &count));
    NEED(count == 3 && out[0].rows == 5 && out[0].cols == 3 && out[0].col_stride == 5 && out[0].batch_stride == 15);
    NEED(out[1].type == MANYMAT_F32 && out[1].count == 7 && out[1].rows == 3 && out[2].data == NULL);
    REFUSED(manymat_outputs("eig", NULL, in, 1, out, &count), SHAPE, "not square");
}

static void test_sparse(void) {
    int64_t rows[] = {1, 2, 2}, cols[] = {1, 1, 2};
    double values[] = {2, 1, 4}, b[] = {2, 9};
    manymat_options o = defaults;
    manymat_array in[] = {doubles(values, 1, 3, 1), doubles(b, 1, 2, 1)};
    REFUSED(manymat_pattern_create(&o.pattern, 2, 3, rows, cols, 0), SHAPE, "value 1 lies at (2, 1)");
    OK(manymat_pattern_create(&o.pattern, 2, 3, rows, cols, 1));
    OK(manymat_run(handle, "sparsesolve", &o, in, 2, &in[1], 1, NULL));
    NEED(near(b[0], 1) && near(b[1], 2));
    OK(manymat_pattern_destroy(o.pattern));
    REFUSED(manymat_run(handle, "sparsesolve", &o, in, 2, &in[1], 1, NULL), HANDLE, "pattern was destroyed");
}

static void test_mixed_orders(void) {
    int64_t each[] = {1, 2, 1, 0};
    double a[] = {2, 1, 3, 0, 1, 0}, b[] = {6, 1, 5, 1}, places[] = {2, 7, 7, 7, 1, 3, 0, 1, 4, 7, 7, 7};
    int32_t status[3];
    manymat_options o = defaults;
    manymat_array in[] = {doubles(a, 1, 6, 1), doubles(b, 1, 4, 1)}, padded = doubles(places, 3, 2, 2);
    REFUSED(manymat_orders_create(&o.orders, 4, each), SHAPE, "the order of matrix 3 is 0");
    OK(manymat_orders_create(&o.orders, 3, each));
    o.flags = MANYMAT_PACKED;
    NEED(manymat_run(handle, "solve", &o, in, 2, &in[1], 1, status) == MANYMAT_FLAGGED);
    NEED(b[0] == 3 && near(b[1], 1) && near(b[2], 2) && status[1] == 0 && status[2] == 1);
    o.flags = MANYMAT_PADDED;
    OK(manymat_run(handle, "inv", &o, &padded, 1, &padded, 1, NULL));
    NEED(places[0] == 0.5 && places[3] == 7 && near(places[5], -3) && places[8] == 0.25);
    OK(manymat_orders_destroy(o.orders));
    REFUSED(manymat_run(handle, "inv", &o, &padded, 1, &padded, 1, NULL), HANDLE, "orders was destroyed");
}

static void test_device_memory(void) {
    void *a, *x, *codes;
    double result[8];
    int32_t status[2];
    int gpu;
    OK(manymat_get_gpu(handle, &gpu));
    NEED(gpu == (strcmp(device, "cuda") ? -1 : 0));
    OK(manymat_malloc(handle, &a, sizeof pair));
    OK(manymat_malloc(handle, &x, sizeof pair));
    OK(manymat_malloc(handle, &codes, sizeof status));
    OK(manymat_memcpy(handle, a, pair, sizeof pair));
    NEED(invert(handle, a, x, 2, 2, (int32_t *)codes) == (gpu < 0 ? MANYMAT_FLAGGED : MANYMAT_OK));
    OK(manymat_memcpy(handle, a, x, sizeof pair));
    OK(manymat_synchronize(handle));
    OK(manymat_memcpy(handle, result, a, sizeof result));
    OK(manymat_memcpy(handle, status, codes, sizeof status));
    NEED(near(result[0], -2) && isnan(result[7]) && status[0] == MANYMAT_DONE && status[1] == MANYMAT_SINGULAR);

    manymat_options o = defaults;
    o.flags = MANYMAT_WAIT;
    manymat_array in_place = doubles(a, 2, 2, 2);
    NEED(manymat_run(handle, "inv", &o, &in_place, 1, &in_place, 1, NULL) == MANYMAT_FLAGGED);
    OK(invert(handle, a, result, 1, 2, NULL));
    NEED(near(result[0], -2));
    manymat_array by_rows = doubles(a, 1, 2, 2), by_columns = manymat_column_major(result, MANYMAT_F64, 1, 2, 2);
    OK(manymat_copy(handle, &by_columns, &by_rows));
    NEED(near(result[1], 3));
    if (gpu >= 0) {
        REFUSED(invert(NULL, a, result, 1, 2, NULL), DEVICE, "input a is in a GPU's memory");
        REFUSED(invert(handle, a, a, 1 << 30, 16, NULL), DEVICE, "not memory of cuda:0");
        REFUSED(manymat_free(handle, result), ARGUMENT, "not from manymat_malloc");
    }
    OK(manymat_free(handle, a));
    OK(manymat_free(handle, x));
    OK(manymat_free(handle, codes));
}

static void *use_and_misuse(void *name) {
    for (int i = 0; i < 200; i++) {
        double x[4];
        manymat_array in = doubles(pair, 1, 2, 2);
        OK(invert(handle, pair, x, 1, 2, NULL));
        NEED(near(x[0], -2));
        REFUSED(manymat_run(handle, (const char *)name, NULL, &in, 1, &in, 1, NULL), ARGUMENT, (const char *)name);
    }
    return NULL;
}

static void test_threads(void) {
    char names[][8] = {"first", "second", "third", "fourth"};
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        NEED(pthread_create(&threads[i], NULL, use_and_misuse, names[i]) == 0);
    for (int i = 0; i < 4; i++)
        NEED(pthread_join(threads[i], NULL) == 0);
}

static void test_floating_point_state(void) {
    double a[] = {3, NAN}, x[2];
    feclearexcept(FE_ALL_EXCEPT);
    fesetround(FE_UPWARD);
    feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW | FE_INEXACT);
    int code = invert(handle, a, x, 2, 1, NULL);
    NEED(fegetround() == FE_UPWARD && fegetexcept() & FE_INEXACT && !fetestexcept(FE_ALL_EXCEPT));
    fesetenv(FE_DFL_ENV);
    NEED(code == MANYMAT_FLAGGED && x[0] == 1.0 / 3);
}

static void test_fork(void) {
    double x[4];
    int status;
    pid_t child = fork();
    if (child == 0) {
        REFUSED(invert(handle, pair, x, 1, 2, NULL), FORKED, "forked");
        _exit(0);
    }
    NEED(waitpid(child, &status, 0) == child && status == 0);
}

static volatile sig_atomic_t alarms;
static pthread_t main_thread;

/* It is installed without SA_ONSTACK, and needs more stack than a goroutine has. */
static void on_alarm(int number) {
    volatile char room[1 << 18];
    for (size_t i = 0; i < sizeof room; i++)
        room[i] = (char)number;
    alarms = alarms + 1;
}

static int after_alarms(void *enough) {
    NEED(pthread_equal(pthread_self(), main_thread));
    return alarms >= *(int *)enough;
}

static void test_signals_and_interruption(void) {
    enum { N = 32, COUNT = 1 << 22 }; /* minutes of work */
    static double a[N * N];
    for (int i = 0; i < N * N; i++)
        a[i] = sin(i * i);
    void *values;
    manymat_handle cpu;
    int enough = 10;
    OK(manymat_create(&cpu, "cpu"));
    OK(manymat_set_interrupt(cpu, after_alarms, &enough));
    OK(manymat_malloc(cpu, &values, sizeof(double) * N * COUNT));
    manymat_array in = doubles(a, COUNT, N, N), out = doubles(values, COUNT, N, 1);
    in.batch_stride = 0;

    struct itimerval often = {{0, 500}, {0, 500}}, never = {{0, 0}, {0, 0}};
    signal(SIGALRM, on_alarm);
    signal(SIGCHLD, on_alarm);
    setitimer(ITIMER_REAL, &often, NULL);
    REFUSED(manymat_run(cpu, "svdvals", NULL, &in, 1, &out, 1, NULL), INTERRUPTED, "interrupted");
    setitimer(ITIMER_REAL, &never, NULL);
    struct sigaction mended;
    NEED(sigaction(SIGCHLD, NULL, &mended) == 0 && mended.sa_flags & SA_ONSTACK);
    OK(manymat_free(cpu, values));
    OK(manymat_destroy(cpu));
}

int main(int argc, char **argv) {
    sigset_t blocked;
    NEED(argc == 2 && manymat_version() == 1000 * MANYMAT_VERSION_MAJOR + MANYMAT_VERSION_MINOR);
    device = argv[1], main_thread = pthread_self();
    OK(manymat_create(&handle, device));
    test_floating_point_state();
    test_flagged();
    test_refusals();
    test_options();
    test_sparse();
    test_mixed_orders();
    test_device_memory();
    test_threads();
    test_fork();
    test_signals_and_interruption();
    NEED(pthread_sigmask(SIG_BLOCK, NULL, &blocked) == 0 && !sigismember(&blocked, SIGINT));
    OK(manymat_destroy(handle));
    return 0;
}
