// Fits a circle to each of a million particle tracks, one track to a thread.
//
//   manymat export lstsq --n 8 --cols 3 --dtype f32 --per thread --name fit8x3 -o fit8x3.cuh
//   nvcc -arch=native -I. examples/tracks/tracks.cu -o tracks && ./tracks
//
// A point on the circle about (p, q) with radius r has x² + y² = 2p·x + 2q·y + (r² − p² − q²). That is linear in
// three unknowns, and the eight hits of a track give eight such equations.
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <random>

#include "fit8x3.cuh"

using Fit = manymat::fit8x3;

constexpr int tracks = 1 << 20, hits = Fit::a_rows;

struct Circle {
  float radius;
  int status, rank;
};

// Hit h of track t is points[h * tracks + t], so that neighbouring threads read neighbouring memory.
__global__ void fit(const float2* points, Circle* circles) {
  const int t = blockIdx.x * blockDim.x + threadIdx.x;
  if (t >= tracks) return;

  // The system is built in registers, and never touches memory.
  float a[Fit::a_size], b[Fit::b_size], x[Fit::x_size], residual;
#pragma unroll
  for (int h = 0; h < hits; h++) {
    const float2 point = points[h * tracks + t];
    a[3 * h] = 2 * point.x, a[3 * h + 1] = 2 * point.y, a[3 * h + 2] = 1;
    b[h] = point.x * point.x + point.y * point.y;
  }
  int rank;
  const int status = Fit::run(a, b, x, &residual, &rank);
  circles[t] = {sqrtf(x[2] + x[0] * x[0] + x[1] * x[1]), status, rank};
}

void check(cudaError_t error) {
  if (error == cudaSuccess) return;
  std::fprintf(stderr, "%s\n", cudaGetErrorString(error));
  std::exit(1);
}

float true_radius(int t) { return 1 + t % 100 / 50.0f; }

// The tracks leave the origin in all directions. Track 0 is straight, and track 1 has a hit that was misread.
void simulate(float2* points) {
  std::mt19937 random;
  std::uniform_real_distribution<float> noise(-0.001f, 0.001f), direction(0, 6.2832f);
  for (int t = 0; t < tracks; t++) {
    const float r = true_radius(t), start = direction(random);
    for (int h = 0; h < hits; h++) {
      const float angle = start + 0.2f * (h + 1);
      points[h * tracks + t] = {r * (std::cos(angle) - std::cos(start)) + noise(random), r * (std::sin(angle) - std::sin(start)) + noise(random)};
    }
  }
  for (int h = 0; h < hits; h++) points[h * tracks] = {0.25f * h, 0.5f * h};
  points[3 * tracks + 1].x = NAN;
}

int main() {
  float2* points;
  Circle* circles;
  check(cudaMallocManaged(&points, sizeof(float2) * hits * tracks));
  check(cudaMallocManaged(&circles, sizeof(Circle) * tracks));
  simulate(points);

  fit<<<(tracks + Fit::block_threads - 1) / Fit::block_threads, Fit::block_threads>>>(points, circles);
  check(cudaGetLastError());
  check(cudaDeviceSynchronize());

  int close = 0;
  for (int t = 0; t < tracks; t++) {
    if (circles[t].status != 0) {
      std::printf("track %d: status %d\n", t, circles[t].status);
    } else if (circles[t].rank < 3) {
      std::printf("track %d: rank %d, so it is straight\n", t, circles[t].rank);
    } else {
      close += std::fabs(circles[t].radius / true_radius(t) - 1) < 0.02f;
    }
  }
  std::printf("%d of %d radii are within 2%% of the truth\n", close, tracks);
}
