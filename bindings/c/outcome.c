/* What each thread's last unsuccessful call had to say. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "guard.h"

/* One allocation, in which the message follows the list. */
typedef struct {
    char *message;
    int64_t count;
    manymat_failure failures[];
} outcome;

static pthread_key_t key;
static pthread_once_t once = PTHREAD_ONCE_INIT;

static void create_key(void) { pthread_key_create(&key, free); }

static outcome *last(void) {
    pthread_once(&once, create_key);
    return pthread_getspecific(key);
}

manymat_failure *set_outcome(const char *message, size_t length, int64_t failures) {
    free(last());
    outcome *o = calloc(1, sizeof *o + (size_t)failures * sizeof *o->failures + length + 1);
    pthread_setspecific(key, o);
    if (!o)
        return NULL;
    o->count = failures;
    o->message = memcpy(o->failures + failures, message, length);
    return failures ? o->failures : NULL;
}

const char *manymat_last_error(void) {
    const outcome *o = last();
    return o ? o->message : "";
}

int64_t manymat_last_failures(const manymat_failure **failures) {
    const outcome *o = last();
    if (failures)
        *failures = o ? o->failures : NULL;
    return o ? o->count : 0;
}
