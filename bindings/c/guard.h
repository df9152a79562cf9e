/* What stands between a calling thread and Go. Every entry point that reaches Go does so through GUARDED. */
#ifndef GUARD_H
#define GUARD_H

#include <signal.h>
#include <stdbool.h>

#include "manymat.h"

/* On x86-64 Go uses only SSE, whose state is one register. Saving the x87's too would take a fifth of a microsecond. */
#ifdef __x86_64__
typedef unsigned floating_state;
#else
#include <fenv.h>
typedef fenv_t floating_state;
#endif

/* The state that a thread had before the call. */
typedef struct guard {
    floating_state floating;
#ifndef _WIN32
    sigset_t mask;
#endif
    struct guard *outer;
} guard;

/* Makes the thread fit to run Go, until guard_leave. Returns false, having changed nothing, in a forked process. */
bool guard_enter(guard *g);
void guard_leave(guard *g);

/* Returns from an entry point what a call of Go returns. */
#define GUARDED(call)                    \
    do {                                 \
        guard g_;                        \
        if (!guard_enter(&g_))           \
            return MANYMAT_ERROR_FORKED; \
        int code_ = (call);              \
        guard_leave(&g_);                \
        return code_;                    \
    } while (0)

/* Handles and patterns are numbers, which Go must not see as pointers. */
#define ID(handle) ((uintptr_t)(handle))

typedef int (*interrupt_function)(void *);

/*
 * On a thread that is inside a call, delivers pending signals and returns whether interrupt, which may be NULL, asks to
 * stop. On Go's own threads it returns -1.
 */
int guard_poll(interrupt_function interrupt, uintptr_t data);

/* Sets the thread's message. Returns room for its list of failures, or NULL if there are none or memory is short. */
manymat_failure *set_outcome(const char *message, size_t length, int64_t failures);

#endif
