! Solves many small systems: first on ordinary arrays, and then step after step on batches that stay on a device.
program example
  use manymat
  implicit none
  integer, parameter :: n = 3, count = 1000
  double precision :: a(n, n, count), b(n, count), x(n, count)
  integer :: status(count), stat, i, k, step
  type(manymat_device) :: device
  type(manymat_batch) :: factors, pivots, state

  ! Matrix k is k - 1 times the identity, so the first is singular.
  a = 0
  do concurrent(i=1:n, k=1:count)
    a(i, i, k) = k - 1
    b(i, k) = i
  end do
  call manymat_solve(a, b, x, status=status)
  print '(a, 3f5.2, a, i0)', 'x(:, 11) =', x(:, 11), ', status(1) = ', status(1)
  if (status(1) /= manymat_singular .or. any(status(2:) /= manymat_done)) error stop 'wrong status'

  call manymat_open(device, 'cuda', stat)
  if (stat /= manymat_ok) call manymat_open(device, 'cpu')
  call manymat_upload(device, a(:, :, 2:), factors)
  call manymat_upload(device, b(:, 2:), state)
  call manymat_lu(factors, pivots=pivots) ! An output that is left out overwrites its input, and pivots is made here.
  do step = 1, 2
    call manymat_lusolve(factors, pivots, state)
  end do
  call manymat_download(state, x(:, 2:))
  print '(a, 3f5.2)', 'after two steps, x(:, 11) =', x(:, 11)
  if (abs(x(3, 11) - 0.03d0) > 1d-15) error stop 'wrong solution'

  call manymat_free(factors)
  call manymat_free(pivots)
  call manymat_free(state)
  call manymat_close(device)
end program
