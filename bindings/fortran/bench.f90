! Prints the microseconds for which a call on one matrix of order 4 holds its caller, in the columns of ../c/bench/calls.c.
! The argument is the device. The calls are on arrays, and for a GPU on batches.
program bench
  use, intrinsic :: iso_fortran_env, only: int64
  use manymat
  implicit none
  integer, parameter :: n = 4, calls = 100
  character(*), parameter :: operations(*) = [character(7) :: 'inv', 'solve', 'lusolve', 'lstsq', 'svd', 'tridiag']
  character, parameter :: tab = achar(9)
  double precision :: a(n, n, 1), u(n, n, 1), vh(n, n, 1), b(n, 1), x(n, 1), s(n, 1), zeros(n, 1), best
  integer :: pivots(n, 1), status(1), i, run, turn
  integer(int64) :: start, finish, rate
  character(20) :: name
  type(manymat_device) :: device
  type(manymat_batch) :: da, du, dvh, db, dx, ds, dzeros, dpivots, dstatus
  logical :: on_gpu

  call get_command_argument(1, name)
  call manymat_open(device, name)
  on_gpu = manymat_is_gpu(device)
  a = 0
  b = 1
  zeros = 0
  do i = 1, n
    a(i, i, 1) = 1
    pivots(i, 1) = i
  end do
  call manymat_upload(device, a, da)
  call manymat_upload(device, b, db)
  call manymat_upload(device, zeros, dzeros)
  call manymat_upload(device, pivots, dpivots)

  do i = 1, size(operations)
    best = huge(best)
    do run = 1, 20
      call system_clock(start, rate)
      do turn = 1, calls
        if (on_gpu) then
          call on_batches(i)
        else
          call on_arrays(i)
        end if
      end do
      call system_clock(finish)
      call manymat_synchronize(device)
      best = min(best, 1d6*dble(finish - start)/dble(rate)/calls)
    end do
    print '(7a, f0.2)', trim(name), tab, 'Fortran manymat_', trim(operations(i)), tab, trim(operations(i)), tab, best
  end do

contains

  subroutine on_arrays(which)
    integer, intent(in) :: which

    if (which == 1) call manymat_inv(a, u, status=status, device=device)
    if (which == 2) call manymat_solve(a, b, x, status=status, device=device)
    if (which == 3) call manymat_lusolve(a, pivots, b, x, status=status, device=device)
    if (which == 4) call manymat_lstsq(a, b, x, status=status, device=device)
    if (which == 5) call manymat_svd(a, u, s, vh, status=status, device=device)
    if (which == 6) call manymat_tridiag(zeros, b, zeros, b, x, status=status, device=device)
  end subroutine

  subroutine on_batches(which)
    integer, intent(in) :: which

    if (which == 1) call manymat_inv(da, du, status=dstatus)
    if (which == 2) call manymat_solve(da, db, dx, status=dstatus)
    if (which == 3) call manymat_lusolve(da, dpivots, db, dx, status=dstatus)
    if (which == 4) call manymat_lstsq(da, db, dx, status=dstatus)
    if (which == 5) call manymat_svd(da, du, ds, dvh, status=dstatus)
    if (which == 6) call manymat_tridiag(dzeros, db, dzeros, db, dx, status=dstatus)
  end subroutine
end program
