// A stand-in for libcuda that checks what the binding passes. It has an sm_90 and an sm_61 GPU, device
// memory is host memory, and a "kernel" stores its grid, block, stream and last parameter in buffer 0.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { INVALID_VALUE = 1, OUT_OF_MEMORY = 2, INVALID_CONTEXT = 201, INVALID_PTX = 218, NOT_FOUND = 500, NOT_READY = 600, IMPLICIT_CAPTURE = 906 };

#define CONTEXT ((void *)0xc0ffee000000)
#define MODULE ((void *)0xaaa000000000)
#define FUNCTION ((void *)0xbbb000000000)
#define STREAM ((void *)0xccc000000000)
#define NEED(condition) if (!(condition)) return INVALID_VALUE
#define IN_CONTEXT if (!current) return INVALID_CONTEXT

#ifndef INIT_RESULT
#define INIT_RESULT 0
#endif

#define SHARED_BYTES (99 << 10)

static __thread void *current;
static __thread int capture_mode;
static unsigned declares_dynamic, dynamic_bytes; // of the last module
static void *compiler; // a variable of the thread that loaded the first module

int cuInit(unsigned flags) { NEED(flags == 0); return INIT_RESULT; }
int cuDriverGetVersion(int *version) { *version = 12040; return 0; }
int cuGetErrorName(int code, const char **name) { NEED(code < 800); *name = "FAKE_ERROR"; return 0; }
int cuGetErrorString(int code, const char **text) { NEED(code < 800); *text = "fake text"; return 0; }
int cuDeviceGetCount(int *count) { *count = 2; return 0; }
int cuDeviceGet(int *device, int ordinal) { *device = 10 + ordinal; return 0; }
int cuDeviceGetName(char *name, int size, int device) { snprintf(name, size, "Fake %d", device); return 0; }
int cuDeviceTotalMem_v2(size_t *bytes, int device) { NEED(device >= 10); *bytes = 80ull << 30; return 0; }
int cuDevicePrimaryCtxRetain(void **context, int device) { NEED(device == 10); *context = CONTEXT; return 0; }

int cuDeviceGetAttribute(int *value, int attribute, int device) {
	switch (attribute) {
	case 13: *value = 1980000; return 0;
	case 16: *value = 132; return 0;
	case 41: *value = 1; return 0;
	case 75: *value = device == 10 ? 9 : 6; return 0;
	case 76: *value = device == 10 ? 0 : 1; return 0;
	case 87: *value = 2; return 0;
	case 97: *value = SHARED_BYTES; return 0;
	}
	return INVALID_VALUE;
}

// A push onto a thread that has a context means that an earlier one was never popped.
int cuCtxPushCurrent_v2(void *context) { NEED(context == CONTEXT && !current); current = context; return 0; }
int cuCtxPopCurrent_v2(void **context) { IN_CONTEXT; *context = current; current = NULL; return 0; }
int cuCtxSynchronize(void) { IN_CONTEXT; return 0; }
int cuThreadExchangeStreamCaptureMode(int *mode) { int old = capture_mode; capture_mode = *mode; *mode = old; return 0; }

int cuMemAlloc_v2(void **p, size_t bytes) { IN_CONTEXT; if (bytes >> 32) return OUT_OF_MEMORY; *p = malloc(bytes); return 0; }
int cuMemFree_v2(void *p) { IN_CONTEXT; free(p); return 0; }
int cuMemHostAlloc(void **p, size_t bytes, unsigned flags) { NEED(flags == 3); return cuMemAlloc_v2(p, bytes); }
int cuMemFreeHost(void *p) { return cuMemFree_v2(p); }
int cuPointerGetAttribute(int *ordinal, int attribute, uint64_t p) { NEED(attribute == 9 && p >= 4096); *ordinal = p < 8192; return 0; }
int cuPointerGetAttributes(unsigned count, int *attributes, void **answers, uint64_t p) {
	NEED(count == 4 && attributes[0] == 2 && attributes[1] == 9 && attributes[2] == 11 && attributes[3] == 12);
	if (p >= 4096) *(int *)answers[0] = 2, *(int *)answers[1] = p < 8192, *(uint64_t *)answers[2] = p & ~4095, *(size_t *)answers[3] = 4096;
	return 0;
}
int cuMemcpyAsync(void *dst, void *src, size_t bytes, void *s) { IN_CONTEXT; NEED(s == STREAM); memcpy(dst, src, bytes); return 0; }
int cuMemsetD8Async(void *p, unsigned char x, size_t bytes, void *s) { IN_CONTEXT; NEED(s == STREAM); memset(p, x, bytes); return 0; }

int cuModuleLoadDataEx(void **module, const char *image, unsigned count, int *options, void **values) {
	IN_CONTEXT;
	NEED(capture_mode == 2 && count == 2 && options[0] == 5 && options[1] == 6 && strstr(image, ".target sm_"));
	if (!compiler) compiler = &current;
	NEED(compiler == &current);
#ifdef JIT_LOG
	snprintf(values[0], (size_t)values[1], JIT_LOG);
	return INVALID_PTX;
#endif
	declares_dynamic = strstr(image, ".extern .shared") != NULL, dynamic_bytes = 0;
	*module = MODULE;
	return 0;
}
int cuModuleUnload(void *module) { IN_CONTEXT; NEED(module == MODULE); return 0; }
int cuModuleGetFunction(void **f, void *module, const char *name) { NEED(module == MODULE); *f = FUNCTION; return *name ? 0 : NOT_FOUND; }
int cuFuncGetAttribute(int *value, int attribute, void *f) { NEED(f == FUNCTION); *value = attribute == 4 ? 40 : attribute == 3 ? 16 : -1; return 0; }
int cuFuncSetAttribute(void *f, int attribute, int value) { NEED(f == FUNCTION && attribute == 8 && value <= SHARED_BYTES); dynamic_bytes = value; return 0; }

int cuLaunchKernel(void *f, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz,
		unsigned shared, void *s, void **params, void **extra) {
	IN_CONTEXT;
	NEED(f == FUNCTION && gy == 1 && gz == 1 && by == 1 && bz == 1 && !extra);
	NEED(shared == dynamic_bytes && (shared > 0) == declares_dynamic);
	uint64_t *args = params[0], *out = (uint64_t *)args[1];
	out[0] = gx, out[1] = bx, out[2] = (uint64_t)s, out[3] = args[args[2]]; /* the first stride names a word of the arguments */
	return 0;
}

int cuStreamCreate(void **s, unsigned flags) { IN_CONTEXT; NEED(flags == 0); *s = STREAM; return 0; }
int cuStreamSynchronize(void *s) { IN_CONTEXT; NEED(s == STREAM && capture_mode == 0); return 0; }
int cuStreamQuery(void *s) { IN_CONTEXT; return s == STREAM ? 0 : NOT_READY; }
int cuStreamIsCapturing(void *s, int *status) { IN_CONTEXT; *status = s != STREAM; return s ? 0 : IMPLICIT_CAPTURE; }
int cuStreamDestroy_v2(void *s) { return cuStreamSynchronize(s); }

// An event is reached at the second query after its record.
int cuEventCreate(int **e, unsigned flags) { IN_CONTEXT; NEED(flags == 0); *e = calloc(1, sizeof(int)); return 0; }
int cuEventDestroy_v2(int *e) { free(e); return 0; }
int cuEventRecord(int *e, void *s) { NEED(s == STREAM); *e = 1; return 0; }
int cuEventQuery(int *e) { return (*e)-- > 0 ? NOT_READY : 0; }
int cuEventElapsedTime(float *milliseconds, int *start, int *end) { NEED(start && end); *milliseconds = 1.5f; return 0; }
