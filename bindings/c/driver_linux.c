//go:build !simulator

/* Asks NVIDIA's driver about a pointer, but only if something else in the process has loaded and started it. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <link.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef int (*get_attributes)(unsigned count, int *attributes, void **answers, uintptr_t address);

static int count_loads(struct dl_phdr_info *library, size_t size, void *loads) {
    (void)size;
    *(unsigned long long *)loads = library->dlpi_adds;
    return 1;
}

/* The search is slow, so it is repeated only after a library was loaded. */
static get_attributes find_driver(void) {
    static __thread get_attributes found;
    static __thread unsigned long long searched;
    unsigned long long loads = searched;
    if (!found)
        dl_iterate_phdr(count_loads, &loads);
    if (loads != searched) {
        void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
        found = driver ? (get_attributes)dlsym(driver, "cuPointerGetAttributes") : NULL;
        searched = loads;
    }
    return found;
}

bool only_on_gpu(uintptr_t address) {
    enum { MEMORY_TYPE = 2, IS_MANAGED = 8, TYPE_DEVICE = 2 }; /* as in cuda.h */
    get_attributes ask = find_driver();
    unsigned type = 0, managed = 0;
    return ask && ask(2, (int[]){MEMORY_TYPE, IS_MANAGED}, (void *[]){&type, &managed}, address) == 0 && type == TYPE_DEVICE &&
           !managed;
}
