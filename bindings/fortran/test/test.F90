! Calls every procedure of the module on the device that the first argument names. With a second argument it leaves a
! failure unhandled, which must stop it.
module checks
  use, intrinsic :: iso_c_binding
  use manymat
  implicit none
  integer, parameter :: n = 3, m = 5, p = 2, count = 4
  type(manymat_device) :: device
contains
  subroutine check(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what

    if (holds) return
    print '(2a)', 'failed: ', what
    error stop 2
  end subroutine
end module

#define ELEMENT real
#define KIND c_float
#define TESTS single
#include "typed.inc"
#define ELEMENT real
#define KIND c_double
#define TESTS double
#include "typed.inc"
#define ELEMENT complex
#define KIND c_float
#define TESTS single_complex
#include "typed.inc"
#define ELEMENT complex
#define KIND c_double
#define TESTS double_complex
#include "typed.inc"

program test
  use, intrinsic :: ieee_arithmetic
  use checks
  use single, only: test_single => test_all
  use double, only: test_double => test_all, definite, near
  use single_complex, only: test_single_complex => test_all
  use double_complex, only: test_double_complex => test_all
  implicit none
  character(20) :: name
  real(c_double) :: a(n, n, count)

  call get_command_argument(1, name)
  call manymat_open(device, name)
  call check(manymat_is_gpu(device) .eqv. name == 'cuda', 'the kind of device')
  if (command_argument_count() > 1) then
    a = 0
    call manymat_inv(a)
    stop
  end if
  a = definite()
  call test_single
  call test_double
  call test_single_complex
  call test_double_complex
  call test_sections
  call test_failures
  call test_batches
  call test_routines
  call test_threads
  call manymat_close(device)
  print '(2a)', 'the module works on ', trim(name)

contains

  subroutine test_sections
    real(c_double) :: wide(2*n, n + 1, 2*count), x(n, n, count), one(n, count), many(n, count)

    call manymat_inv(a, x)
    wide = 7
    wide(::2, n:1:-1, 2::2) = a
    call manymat_inv(wide(::2, n:1:-1, 2::2), device=device)
    call check(near([wide(::2, n:1:-1, 2::2)], [x]), 'a section is inverted in place')
    wide(::2, n:1:-1, 2::2) = 7
    call check(near([wide], spread(7d0, 1, size(wide))), 'nothing else is written')

    call manymat_solve(a(:, :, 1:1), a(:, 1, :), one)
    call manymat_solve(spread(a(:, :, 1), 3, count), a(:, 1, :), many)
    call check(near([one], [many]), 'one matrix is broadcast')
    call manymat_inv(a(:, :, 1:0), x(:, :, 1:0))
  end subroutine

  subroutine test_failures
    real(c_double) :: bad(n, n, count), x(n, n, count)
    integer :: status(count), stat
    character(200) :: message
    type(manymat_batch) :: nothing
    type(manymat_device) :: absent

    bad = a
    bad(:, 2, 3) = 0
    call manymat_inv(bad, x, status=status, device=device)
    call check(all(status == [0, 0, manymat_singular, 0]) .and. all(ieee_is_nan(x(:, :, 3))), 'status')
    call manymat_inv(bad, x, stat=stat, errmsg=message)
    call check(stat == manymat_flagged .and. index(message, '1 of 4 matrices flagged') > 0, message)
    call manymat_inv(a, x(:, :, 2:), stat=stat, errmsg=message)
    call check(stat == manymat_error_shape .and. index(message, 'output x has shape') > 0, message)
    call manymat_inv(a, x, status=status(2:), stat=stat, errmsg=message)
    call check(stat == manymat_error_shape .and. index(message, 'inv: status must have') > 0, message)
    call manymat_matmul(a, a, x, alpha='two', stat=stat, errmsg=message)
    call check(stat == manymat_error_option .and. index(message, 'alpha') > 0, message)
    call manymat_inv(nothing, stat=stat, errmsg=message)
    call check(stat == manymat_error_argument .and. index(message, 'holds nothing') > 0, message)
    call manymat_open(absent, 'abacus', stat, message)
    call check(stat == manymat_error_argument .and. index(message, 'abacus') > 0, message)
    message = 'unchanged'
    call manymat_inv(a, x, stat=stat, errmsg=message)
    call check(stat == manymat_ok .and. message == 'unchanged', 'a success')
  end subroutine

  subroutine test_batches
    type(manymat_batch) :: matrices, sides, inverses, rcond, status, x, residual
    real(c_double) :: got(n, n, count), want(n, n, count), numbers(count, 2), misfits(p, count, 2), fit(n - 1, p, count)
    real(c_float) :: narrow(n, n, count)
    integer :: codes(count), stat
    character(200) :: message

    call manymat_upload(device, a(:, :, :2), matrices)
    call manymat_upload(device, a, matrices)
    call check(all(manymat_shape(matrices) == [n, n, count]), 'an upload makes a batch anew')
    call manymat_spdinv(matrices, inverses, rcond, upper=.true., status=status)
    call manymat_matmul(matrices, matrices, inverses, alpha=0.5, beta=2, status=status)
    call manymat_synchronize(device)
    call manymat_download(inverses, got)
    call manymat_download(rcond, numbers(:, 1))
    call manymat_download(status, codes)
    call manymat_spdinv(a, want, numbers(:, 2))
    call manymat_matmul(a, a, want, alpha=0.5d0, beta=(2, 0))
    call check(near([got], [want]) .and. near(numbers(:, 1), numbers(:, 2)) .and. all(codes == 0), 'batches')

    call manymat_download(inverses, narrow, stat)
    call check(stat == manymat_error_type, 'a download of another kind')
    call manymat_download(inverses, got(:, :, 2:), stat, message)
    call check(stat == manymat_error_shape .and. index(message, 'the batch is 3 x 3 x 4') > 0, message)

    call manymat_upload(device, a(:, :n - 1, :), matrices)
    call manymat_upload(device, want(:, :p, :), sides)
    call manymat_lstsq(matrices, sides, x, residual)
    call manymat_download(residual, misfits(:, :, 1))
    call manymat_lstsq(a(:, :n - 1, :), want(:, :p, :), fit, misfits(:, :, 2))
    call check(near([misfits(:, :, 1)], [misfits(:, :, 2)]), 'a row of residuals')

    call manymat_upload(device, 0*a, matrices)
    call manymat_inv(matrices, stat=stat)
    call check(stat == manymat_flagged, 'a call without status waits and reports')
    call manymat_free(matrices)
    call manymat_free(matrices)
    call manymat_free(sides)
    call manymat_free(inverses)
    call manymat_free(rcond)
    call manymat_free(status)
    call manymat_free(x)
    call manymat_free(residual)
  end subroutine

  subroutine test_routines
    integer(c_int64_t), parameter :: stride = n*n, members = count
    real(c_double) :: x(n, n, count), want(n, n, count)
    integer :: info(count)

    x = a
    call manymat_spdinv(a, want)
    call check(manymat_dpotrf_batched(device%handle, 'L', n, x, n, stride, info, members) == manymat_ok, 'potrf')
    call check(manymat_dpotri_batched(device%handle, 'L', n, x, n, stride, info, members) == manymat_ok, 'potri')
    call check(all(info == 0) .and. near([x(:, 1, :), x(1, n, :)], [want(:, 1, :), a(1, n, :)]), 'a triangle of the inverse')
    call check(manymat_dgemm_batched(device%handle, 'N', 'N', n, n, n, 2d0, a, n, stride, want, n, stride, 0d0, x, n, stride, &
      members) == manymat_ok, 'gemm')
    call check(near(x(2, 2, :), spread(2d0, 1, count)), 'twice the identity')
  end subroutine

  subroutine test_threads
    real(c_double) :: x(n, n, count), want(n, n, count)
    type(manymat_batch) :: batch
    character(200) :: message
    integer :: turn, stat

    call manymat_inv(a, want)
    call manymat_set_threads(device, 1)
    !$omp parallel do num_threads(4) private(x, message, stat) firstprivate(batch)
    do turn = 1, 200
      call manymat_inv(turn*a, x)
      call check(near([turn*x], [want]), 'arrays in threads')
      call manymat_upload(device, turn*a, batch)
      call manymat_inv(batch)
      call manymat_download(batch, x)
      call manymat_free(batch)
      call check(near([turn*x], [want]), 'batches in threads')
      if (mod(turn, 2) == 0) call manymat_chol(-a, x, stat=stat, errmsg=message)
      if (mod(turn, 2) == 1) call manymat_inv(0*a, x, stat=stat, errmsg=message)
      call check(message(:3) == merge('cho', 'inv', mod(turn, 2) == 0), 'each thread has its own message')
    end do
  end subroutine
end program
