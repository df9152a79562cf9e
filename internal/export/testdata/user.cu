// What a user might write. It is CUDA for nvcc and NVRTC, and C++11 for a host compiler.
#include "solve.cuh"
#include "eigh.cuh"
#include "cov.cuh"
#include "solve.cuh"
#include "eigh.cuh"

#ifdef __CUDACC__

#include "inv.cuh"
#include "matmul.cuh"
#include "svdvals.cuh"

// Every array here must stay in registers.
extern "C" __global__ void per_thread(const float* samples, float* out, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count) return;
  float data[manymat::cov::data_size], c[manymat::cov::c_size], b[manymat::solve::b_size], rcond;
#pragma unroll
  for (int j = 0; j < manymat::cov::data_size; j++) data[j] = samples[j * count + i];
#pragma unroll
  for (int j = 0; j < manymat::solve::b_size; j++) b[j] = data[j] + 1;
  if (manymat::cov::run(data, c) != 0 || manymat::solve::run(c, b, b, &rcond) != 0) return;
  double2 h[4] = {{b[0], 0}, {0, 0}, {b[4], b[14]}, {rcond, 0}};
  double values[2];
  out[i] = manymat::eigh::run(h, values, h) == 0 ? values[0] * h[1].y : 0;
}

extern "C" __global__ void per_warp(double* a, double* product, long long count, int* status) {
  using F = manymat::inv;
  __shared__ __align__(16) char scratch[2][F::shared_bytes + manymat::matmul::shared_bytes];
  const int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  const long long first = (blockIdx.x * 2LL + warp) * F::matrices;
  const int s = F::run(a + first * F::a_size, a + first * F::x_size, scratch[warp], count - first);
  if (s != 0) status[first + lane / F::threads_per_matrix] = s;
  manymat::matmul::run(a, a, product, scratch[warp]);
}

extern "C" __global__ void __launch_bounds__(manymat::svdvals::block_threads, manymat::svdvals::min_blocks)
per_block(const float* a, float* s, int* status) {
  using F = manymat::svdvals;
  __shared__ __align__(16) char scratch[F::shared_bytes];
  status[blockIdx.x] = F::run(a + blockIdx.x * F::a_size, s + blockIdx.x * F::s_size, scratch);
}

#else

#include <complex>
#include <cstdio>

int main() {
  std::complex<double> h[4] = {2, 0, {0, 1}, 2};
  double values[2];
  int step, status = manymat::eigh::run(h, values, h);
  std::printf("%d %g %g\n", status, values[0], values[1]);

  float a[9] = {1, 2, 0, 2, 4, 0, 0, 0, 1}, b[15] = {}, rcond;
  status = manymat::solve::run(a, b, b, &rcond, &step);
  std::printf("%d %d %g\n", status, step, static_cast<double>(b[14]));
}

#endif
