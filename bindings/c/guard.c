/*
 * Go needs three things of a thread that C does not promise.
 *
 * - The default floating-point environment: it would die of a trap that gfortran's -ffpe-trap has enabled.
 * - No signal handler without SA_ONSTACK, which would overrun a goroutine's small stack. Since signal() sets no such flag,
 *   Go runs with signals blocked, and long calls let them in at guard_poll, on the thread's own stack.
 * - The runtime's other threads, which a forked process lacks.
 */
#include "guard.h"

#include <pthread.h>
#include <string.h>
#include <time.h>

#ifndef CLOCK_MONOTONIC_COARSE
#define CLOCK_MONOTONIC_COARSE CLOCK_MONOTONIC
#endif

static bool forked;
static __thread guard *current;

#ifdef __x86_64__
static void save_floating(floating_state *state) {
    enum { DEFAULT_MXCSR = 0x1f80 };
    *state = __builtin_ia32_stmxcsr();
    __builtin_ia32_ldmxcsr(DEFAULT_MXCSR);
}

static void restore_floating(const floating_state *state) { __builtin_ia32_ldmxcsr(*state); }
#else
static void save_floating(floating_state *state) {
    fegetenv(state);
    fesetenv(FE_DFL_ENV);
}

static void restore_floating(const floating_state *state) { fesetenv(state); }
#endif

#ifndef _WIN32
/* Go's own threads never block these two, so their handlers get SA_ONSTACK. It looks once in each tick of the clock. */
static void mend_handlers(void) {
    static const int unblocked[] = {SIGCHLD, SIGPROF};
    static __thread long last_tick = -1;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    for (size_t i = 0; now.tv_nsec != last_tick && i < sizeof unblocked / sizeof *unblocked; i++) {
        struct sigaction action;
        sigaction(unblocked[i], NULL, &action);
        if (action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN && !(action.sa_flags & SA_ONSTACK)) {
            action.sa_flags |= SA_ONSTACK;
            sigaction(unblocked[i], &action, NULL);
        }
    }
    last_tick = now.tv_nsec;
}
#endif

/* Gives the thread Go's state. */
static void save(guard *g) {
    save_floating(&g->floating);
#ifndef _WIN32
    /* These are faults of the thread itself, and Go's signal for preemption. */
    static const int needed[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGABRT, SIGURG};
    sigset_t blocked;
    sigfillset(&blocked);
    for (size_t i = 0; i < sizeof needed / sizeof *needed; i++)
        sigdelset(&blocked, needed[i]);
    pthread_sigmask(SIG_SETMASK, &blocked, &g->mask);
    mend_handlers();
#endif
}

static void restore(const guard *g) {
    restore_floating(&g->floating);
#ifndef _WIN32
    pthread_sigmask(SIG_SETMASK, &g->mask, NULL);
#endif
}

bool guard_enter(guard *g) {
    if (forked) {
        const char *message = "manymat cannot be used in a process that was forked after it was loaded: "
                              "start a new program, or load it only after the fork";
        set_outcome(message, strlen(message), 0);
        return false;
    }
    save(g);
    g->outer = current;
    current = g;
    return true;
}

void guard_leave(guard *g) {
    current = g->outer;
    restore(g);
}

int guard_poll(interrupt_function interrupt, uintptr_t data) {
    if (!current)
        return -1;
    restore(current);
    int stop = interrupt && interrupt((void *)data);
    save(current);
    return stop;
}

#ifndef _WIN32
/*
 * Go's threads inherit the state of the one that loads the library. Its runtime starts in a constructor without a
 * priority, which is linked before this file, and so runs between these two.
 */
static guard loading;

static void note_fork(void) { forked = true; }

__attribute__((constructor(101))) static void before_go_starts(void) {
    pthread_atfork(NULL, NULL, note_fork);
    save(&loading);
}

__attribute__((constructor)) static void after_go_starts(void) { restore(&loading); }
#endif
