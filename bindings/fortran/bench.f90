! Prints the microseconds that a call on one matrix of order 2 takes on the CPU: the best of 100 runs of 100 calls.
program bench
  use, intrinsic :: iso_fortran_env, only: int64
  use manymat
  implicit none
  double precision :: a(2, 2, 1), x(2, 2, 1), best
  integer :: status(1), run, turn
  integer(int64) :: start, finish, rate

  a = reshape([2, 1, 1, 2], shape(a))
  best = huge(best)
  do run = 1, 100
    call system_clock(start, rate)
    do turn = 1, 100
      call manymat_inv(a, x, status=status)
    end do
    call system_clock(finish)
    best = min(best, 1d4*dble(finish - start)/dble(rate))
  end do
  print '(f0.2)', best
end program
