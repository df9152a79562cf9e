// Runs a kernel on the operands in a file, on a GPU or in the emulator.
#pragma once

#include <stdio.h>
#include <stdlib.h>

// Batch is the argument of a kernel. Its reports start at zero, and are a status and one more than a step.
struct Batch {
  char* operands[8];
  int2* reports;
  char* work;
  long long count;
};

struct Launch {
  const char* file;
  void (*kernel)(Batch);
  dim3 block;
  int matrices, shared_bytes, work_bytes;  // of a block
  int operands, inputs;
  long long bytes[8];  // of one matrix
  int same[8];         // the first operand with the same memory
  // The file has the inputs of pool matrices, which repeat. If the count is greater, the kernel is timed.
  long long pool, count;
};

#ifdef __CUDACC__

extern __shared__ __align__(16) char dynamic_shared[];
__device__ inline char* block_shared() { return dynamic_shared; }

inline void check(cudaError_t error) {
  if (error != cudaSuccess) fprintf(stderr, "%s\n", cudaGetErrorString(error)), exit(1);
}

inline char* allocate(size_t bytes, int filling) {
  char* memory;
  check(cudaMalloc(&memory, bytes));
  if (bytes) check(cudaMemset(memory, filling, bytes));
  return memory;
}

inline void release(void* memory) { check(cudaFree(memory)); }
inline void transfer(void* to, const void* from, size_t bytes) { check(cudaMemcpy(to, from, bytes, cudaMemcpyDefault)); }

// Returns the seconds that each of the calls took.
inline double launch(const Launch& l, int blocks, Batch b, int calls) {
  cudaEvent_t start, end;
  float milliseconds;
  check(cudaFuncSetAttribute(l.kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, l.shared_bytes));
  check(cudaEventCreate(&start)), check(cudaEventCreate(&end));
  check(cudaEventRecord(start));
  for (int i = 0; i < calls; i++) l.kernel<<<blocks, l.block, l.shared_bytes>>>(b);
  check(cudaGetLastError());
  check(cudaEventRecord(end)), check(cudaEventSynchronize(end));
  check(cudaEventElapsedTime(&milliseconds, start, end));
  return milliseconds / 1e3 / calls;
}

#else

inline char* block_shared() { return emulator::shared; }
inline char* allocate(size_t bytes, int filling) { return static_cast<char*>(memset(malloc(bytes), filling, bytes)); }
inline void release(void* memory) { free(memory); }
inline void transfer(void* to, const void* from, size_t bytes) { memcpy(to, from, bytes); }

inline double launch(const Launch& l, int blocks, Batch b, int) {
  emulator::launch([&] { l.kernel(b); }, blocks, l.block, l.shared_bytes);
  return 0;
}

#endif

// Returns the median of three passes of at least 10 ms, as manymat bench does.
inline double time_launches(const Launch& l, int blocks, Batch b) {
  const int calls = 1 + static_cast<int>(0.01 / launch(l, blocks, b, 1));
  const double x = launch(l, blocks, b, calls), y = launch(l, blocks, b, calls), z = launch(l, blocks, b, calls);
  return (x < y) == (y < z) ? y : (y < x) == (x < z) ? x : z;
}

// Appends to the file the outputs and the reports of the pool, and the seconds of a launch.
inline void run(const Launch& l) {
  FILE* file = fopen(l.file, "r+b");
  if (!file) perror(l.file), exit(1);
  const auto exchange = [&](void* memory, size_t bytes, bool reading) {
    void* staged = malloc(bytes);
    if (!reading) transfer(staged, memory, bytes);
    if ((reading ? fread(staged, 1, bytes, file) : fwrite(staged, 1, bytes, file)) != bytes) perror(l.file), exit(1);
    if (reading) transfer(memory, staged, bytes);
    free(staged);
  };

  const int blocks = static_cast<int>((l.count + l.matrices - 1) / l.matrices);
  Batch b = {{}, reinterpret_cast<int2*>(allocate(l.count * sizeof(int2), 0)), allocate(size_t(blocks) * l.work_bytes, 0xff), l.count};
  for (int i = 0; i < l.operands; i++) {
    char* const memory = b.operands[i] = l.same[i] < i ? b.operands[l.same[i]] : allocate(l.count * l.bytes[i], 0x55);
    if (i >= l.inputs) continue;
    exchange(memory, l.pool * l.bytes[i], true);
    for (long long filled = l.pool; filled < l.count; filled *= 2) {
      transfer(memory + filled * l.bytes[i], memory, (2 * filled < l.count ? filled : l.count - filled) * l.bytes[i]);
    }
  }
  double seconds = launch(l, blocks, b, 1);
  if (l.count > l.pool) seconds = time_launches(l, blocks, b);

  fseek(file, 0, SEEK_CUR);
  for (int i = l.inputs; i < l.operands; i++) exchange(b.operands[i], l.pool * l.bytes[i], false);
  exchange(b.reports, l.pool * sizeof(int2), false);
  fwrite(&seconds, sizeof seconds, 1, file);
  fclose(file);
  for (int i = 0; i < l.operands; i++) {
    if (l.same[i] == i) release(b.operands[i]);
  }
  release(b.reports), release(b.work);
}
