// As much of CUDA as the headers and driver.h use, for a host compiler. The threads of a block are coroutines.
// Each runs until it must wait, so a missing barrier gives wrong results, and one that some miss gives a deadlock.
#pragma once

#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

#include <functional>

#define __global__
#define __device__
#define __launch_bounds__(...)

struct dim3 { unsigned x, y, z; };
inline dim3 threadIdx, blockIdx, blockDim;

struct alignas(8) int2 { int x, y; };
struct alignas(16) int4 { int x, y, z, w; };
struct alignas(8) float2 { float x, y; };
struct alignas(16) float4 { float x, y, z, w; };
struct alignas(16) double2 { double x, y; };

namespace emulator {

constexpr int most_threads = 1024, stack_bytes = 1 << 20;

inline struct Thread {
  jmp_buf resume;
  char* stack;
  bool done;
} threads[most_threads];
inline jmp_buf scheduler;
inline int current;
inline bool progress;
inline std::function<void()> kernel;
inline char* shared;

inline void yield() {
  if (!_setjmp(threads[current].resume)) _longjmp(scheduler, 1);
}

// Meeting is where the threads of a warp or a block wait for each other.
struct Meeting {
  int arrived, round;
  long long offers[2][most_threads];

  // Returns what every thread has offered.
  const long long* attend(int size, long long offer) {
    const int mine = round;
    offers[mine % 2][current % size] = offer;
    progress = true;
    if (++arrived == size) arrived = 0, round++;
    while (round == mine) yield();
    return offers[mine % 2];
  }

  bool any(int size, bool holds) {
    const long long* all = attend(size, holds);
    for (int i = 0; i < size; i++) holds |= all[i];
    return holds;
  }
};
inline Meeting block, warps[most_threads / 32];

inline int size() { return blockDim.x * blockDim.y * blockDim.z; }

inline void start() {
  yield();
  kernel();
  threads[current].done = progress = true;
  _longjmp(scheduler, 1);
}

// Lets thread i run until it yields. Jumps do that without the system calls of swapcontext.
inline void enter(int i, bool first) {
  Thread& t = threads[current = i];
  threadIdx = {i % blockDim.x, i / blockDim.x % blockDim.y, i / blockDim.x / blockDim.y};
  if (_setjmp(scheduler)) return;
  if (!first) _longjmp(t.resume, 1);
  static ucontext_t context;
  getcontext(&context);
  if (!t.stack) t.stack = static_cast<char*>(malloc(stack_bytes));
  context.uc_stack = {t.stack, 0, stack_bytes};
  makecontext(&context, start, 0);
  t.done = false;
  setcontext(&context);
}

inline void run_block() {
  for (int i = 0; i < size(); i++) enter(i, true);
  for (int left = size(); left > 0;) {
    progress = false;
    for (int i = 0; i < size(); i++) {
      if (threads[i].done) continue;
      enter(i, false);
      left -= threads[i].done;
    }
    if (!progress) fprintf(stderr, "deadlock\n"), exit(1);
  }
}

inline void launch(std::function<void()> body, int blocks, dim3 shape, int shared_bytes) {
  kernel = body, blockDim = shape;
  shared = static_cast<char*>(malloc(shared_bytes));
  for (blockIdx.x = 0; blockIdx.x < unsigned(blocks); blockIdx.x++) {
    memset(shared, 0xff, shared_bytes);
    run_block();
  }
  free(shared);
}

}  // namespace emulator

inline bool __any_sync(unsigned, bool holds) { return emulator::warps[emulator::current / 32].any(32, holds); }
inline bool __syncthreads_or(bool holds) { return emulator::block.any(emulator::size(), holds); }
inline void __syncwarp() { emulator::warps[emulator::current / 32].attend(32, 0); }
inline void __syncthreads() { emulator::block.attend(emulator::size(), 0); }

template <class T> T __shfl_sync(unsigned, T x, int source, int width = 32) {
  long long bits = 0;
  memcpy(&bits, &x, sizeof x);
  const long long* all = emulator::warps[emulator::current / 32].attend(32, bits);
  memcpy(&x, &all[emulator::current % 32 / width * width + (source & (width - 1))], sizeof x);
  return x;
}

template <class T> T __shfl_xor_sync(unsigned mask, T x, int flip) { return __shfl_sync(mask, x, emulator::current % 32 ^ flip); }
