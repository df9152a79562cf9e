// Package manymat multiplies, inverts, factors, solves and fits batches of small matrices, and finds their
// covariances, eigenvalues and singular values, on NVIDIA GPUs and SIMD CPUs.
//
// It is pure Go. Each kernel is generated for its operation, order and element type at first use, and
// compiled for the device at hand. A GPU needs NVIDIA's driver and nothing else.
//
//	a, err := manymat.FromSlice(data, count, n, n) // no copy
//	x, err := manymat.Inv(ctx, a)                  // runs where it is fastest
//
// # Batches
//
// A [Batch] is count matrices of one size, in the memory of the host or of a GPU. Operations take any order
// that fits in memory, but see [MaxSpectralOrder]; any strides; and elements of type float32, float64, complex64 or complex128, which are
// never converted. An input with one matrix is broadcast against the others. Vectors are n×1 matrices.
//
// [Tridiag], [BandSolve] and [SparseSolve] take narrow systems of any order.
//
// Outputs are new row-major batches, on the GPU if an input is there, unless [Into] provides them.
//
// # Flagged matrices
//
// A matrix is flagged if it is not finite, if its result overflows, if an iteration does not converge, or if
// it is singular or not positive definite where the operation needs otherwise. Its floating-point outputs are
// all NaN, the other matrices are unaffected, and the operation returns its outputs together with a
// [*BatchError]. The outputs of a matrix that is not flagged are finite. [LU], [Det], [SLogDet] and [MatMul]
// describe their exceptions. A nearly singular matrix is not flagged: see [WithRCond].
//
// With any other error the outputs are nil. A call that is refused, for its shapes, types, options or
// overlapping memory, has written nothing. One that is cancelled or fails later leaves the batches given
// to [Into] undefined, and so also an input that it overwrites.
//
// # Devices and streams
//
// A call runs on the GPU that holds its batches. Batches in host memory go wherever the call should
// finish first, counting the driver's start, compilation and transfers; without a usable GPU that is the
// CPU. [On] names a [Device] instead, or a [Stream], which makes the call asynchronous.
//
// Once its kernel is compiled, a call with [Into] allocates nothing, unless it takes host batches to a GPU or
// uses an algorithm for large matrices: above [MaxOrder], and on a CPU for a short batch from order 24.
//
// Everything is safe for concurrent use, as long as no batch is written while it is otherwise in use.
// Cancelling the context stops long work.
//
// The environment variable MANYMAT_CPU forces a CPU back end: avx512, avx2, neon or interp. The build tag
// nocuda leaves out the GPU, and with it the dependence on the system's dynamic loader.
package manymat
