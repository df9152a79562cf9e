! Checks every operation on arrays of one type against Fortran's own products.
module TESTS
  use checks
  implicit none
  integer, parameter :: wp = KIND
  ELEMENT(wp) :: a(n, n, count), b(n, p, count), tall(m, n, count), identity(n, n, count)

contains

  function random(rows, cols) result(x)
    integer, intent(in) :: rows, cols
    ELEMENT(wp) :: x(rows, cols, count)
    integer :: e

    x = reshape([(cmplx(sin(1.7_wp*e*e), cos(0.3_wp*e*e), wp), e=1, size(x))], shape(x))
  end function

  function times(x, y) result(z)
    ELEMENT(wp), intent(in) :: x(:, :, :), y(:, :, :)
    ELEMENT(wp) :: z(size(x, 1), size(y, 2), count)
    integer :: k

    do k = 1, count
      z(:, :, k) = matmul(x(:, :, k), y(:, :, k))
    end do
  end function

  function adjoint(x) result(y)
    ELEMENT(wp), intent(in) :: x(:, :, :)
    ELEMENT(wp) :: y(size(x, 2), size(x, 1), count)

    y = conjg(cmplx(reshape(x, shape(y), order=[2, 1, 3]), kind=wp))
  end function

  function diagonal(values) result(d)
    real(wp), intent(in) :: values(n, count)
    ELEMENT(wp) :: d(n, n, count)
    integer :: i

    d = 0
    do i = 1, n
      d(i, i, :) = values(i, :)
    end do
  end function

  function definite() result(x)
    ELEMENT(wp) :: x(n, n, count)

    x = times(random(n, n), adjoint(random(n, n))) + diagonal(spread(spread(2.0_wp, 1, n), 2, count))
  end function

  logical function near(x, y)
    ELEMENT(wp), intent(in) :: x(:), y(:)

    near = all(abs(x - y) <= 200*epsilon(1.0_wp)*max(maxval(abs(y)), 1.0_wp))
  end function

  subroutine expect(x, y, what)
    ELEMENT(wp), intent(in) :: x(:, :, :), y(:, :, :)
    character(*), intent(in) :: what

    call check(near([x], [y]), what)
  end subroutine

  ! X solves A X = B, and the vector is its first column.
  subroutine solved(matrix, x, vector, what)
    ELEMENT(wp), intent(in) :: matrix(:, :, :), x(:, :, :), vector(:, :)
    character(*), intent(in) :: what

    call expect(times(matrix, x), b, what)
    call check(near([vector], [x(:, 1, :)]), what//' for a vector')
  end subroutine

  subroutine test_all
    a = definite()
    b = random(n, p)
    tall = random(m, n)
    identity = diagonal(spread(spread(1.0_wp, 1, n), 2, count))
    call test_general
    call test_definite
    call test_products
    call test_fits
    call test_spectra
    call test_bands
  end subroutine

  subroutine test_general
    ELEMENT(wp) :: g(n, n, count), y(n, n, count), x(n, p, count), v(n, count), det(count), sign(count)
    real(wp) :: rcond(count), logarithm(count)
    integer :: pivots(n, count)

    g = cshift(a + 9*identity, -1, 1)
    call manymat_inv(g, y, rcond, device=device)
    call expect(times(g, y), identity, 'inv')
    call check(all(abs(rcond*maxval(sum(abs(g), 1), 1)*maxval(sum(abs(y), 1), 1) - 1) < 1e-2), 'rcond')
    v = b(:, 1, :)
    call manymat_solve(g, b, x, reproducible=.true.)
    call manymat_solve(g, v)
    call solved(g, x, v, 'solve')
    call manymat_lu(g, y, pivots)
    call check(all(pivots(1, :) == 2), 'pivots count from 1')
    call manymat_lusolve(y, pivots, b, x)
    call manymat_lusolve(y, pivots, b(:, 1, :), v)
    call solved(g, x, v, 'lusolve')
    call manymat_det(g, det)
    call manymat_slogdet(g, sign, logarithm)
    call check(near(det, y(1, 1, :)*y(2, 2, :)*y(3, 3, :)) .and. near(det, sign*exp(logarithm)), 'det and slogdet')
  end subroutine

  subroutine test_definite
    ELEMENT(wp) :: u(n, n, count), y(n, n, count), x(n, p, count), v(n, count), row(1, n, count)

    call manymat_chol(a, u, upper=.true.)
    call expect(times(adjoint(u), u), a, 'chol')
    call manymat_cholsolve(u, b, x, upper=.true.)
    call manymat_cholsolve(u, b(:, 1, :), v, upper=.true.)
    call solved(a, x, v, 'cholsolve')
    call manymat_cholinv(u, y, upper=.true.)
    call expect(times(a, y), identity, 'cholinv')
    call manymat_spdsolve(a, b, x)
    call manymat_spdsolve(a, b(:, 1, :), v, upper=.false.)
    call solved(a, x, v, 'spdsolve')
    y = a
    call manymat_spdinv(y)
    call expect(times(a, y), identity, 'spdinv')
    call manymat_trisolve(u, b, x, upper=.true., transpose=.true., conjugate=.true.)
    call manymat_trisolve(adjoint(u), b(:, 1, :), v)
    call solved(adjoint(u), x, v, 'trisolve')
    call manymat_trisolve(u, b(:, 1, :), row(1, :, :), upper=.true., right=.true.)
    call check(near([times(row, u)], [b(:, 1, :)]), 'trisolve for a row')
  end subroutine

  subroutine test_products
    ELEMENT(wp) :: c(m, p, count), v(m, count), s(n, n, count), y(n, n, count)

    c = random(m, p)
    call manymat_matmul(tall, b, c, alpha=2, beta=-1.0_wp)
    call expect(c, 2*times(tall, b) - random(m, p), 'matmul')
    call manymat_matmul(adjoint(tall), b(:, 1, :), v, transpose=.true., conjugate=.true.)
    call check(near([v], [times(tall, b(:, 1:1, :))]), 'matmul for a vector')
    call manymat_cov(adjoint(tall), s, uncentered=.true., ddof=0, loading=0.5)
    call expect(s, times(adjoint(tall), tall)/m + identity/2, 'cov')
    call manymat_covinv(adjoint(tall), y, uncentered=.true., ddof=0, loading=0.5)
    call expect(times(s, y), identity, 'covinv')
  end subroutine

  subroutine test_fits
    ELEMENT(wp) :: q(m, m, count), r(m, n, count), small(n, n, count), y(n, m, count), x(n, p, count), v(n, count)
    ELEMENT(wp) :: observed(m, p, count)
    real(wp) :: residuals(p, count), residual(count), weights(m, count)
    integer :: rank(count)

    call manymat_qr(tall, q, r, complete=.true.)
    call manymat_qrr(tall, small)
    call expect(times(q, r), tall, 'qr')
    call expect(small, r(:n, :, :), 'qrr')
    call manymat_geqrf(tall, r, v)
    call check(near([r(1, :, :)], [small(1, :, :)]) .and. near(v(1, :), 1 - tall(1, 1, :)/r(1, 1, :)), 'geqrf')
    call manymat_pinv(tall, y, cutoff=0)
    call expect(times(y, tall), identity, 'pinv')
    observed = random(m, p)**2
    weights = 4
    call manymat_lstsq(tall, observed, x, residuals, rank)
    call manymat_lstsq(tall, observed(:, 1, :), v, residual, weights=weights)
    call expect(x, times(y, observed), 'lstsq')
    call check(all(rank == n) .and. near([v], [x(:, 1, :)]) .and. all(abs(residual - 4*residuals(1, :)) < 1e-3), 'a weighted fit')
    call manymat_lstsq(tall, observed(:, 1, :), v, ridge=1e6)
    call check(all(abs(v) < 1e-4), 'a ridge')
  end subroutine

  subroutine test_spectra
    ELEMENT(wp) :: v(n, n, count), t(n, n, count), u(m, n, count), g(n, n, count)
    real(wp) :: values(n, count), alone(n, count)
    complex(wp) :: lambda(n, count), again(n, count), right(n, n, count), left(n, n, count)

    call manymat_eigh(a, values, v)
    call manymat_eigvalsh(a, alone, b=2*identity)
    call expect(times(a, v), times(v, diagonal(values)), 'eigh')
    call expect(diagonal(2*alone), diagonal(values), 'eigvalsh with a second matrix')
    g = random(n, n)
    call manymat_eig(g, lambda, right, left)
    call manymat_eigvals(g, again)
    call check(all(abs(matmul(g(:, :, 2), right(:, 1, 2)) - lambda(1, 2)*right(:, 1, 2)) < 1e-4), 'eig')
    call check(all(abs(matmul(conjg(left(:, 1, 2)), g(:, :, 2)) - lambda(1, 2)*conjg(left(:, 1, 2))) < 1e-4), 'left vectors')
    call check(all(abs(again - lambda) < 1e-4), 'eigvals')
    call manymat_schur(g, t, v)
    call expect(times(times(v, t), adjoint(v)), g, 'schur')
    call manymat_svd(tall, u, values, v)
    call manymat_svdvals(tall, alone)
    call expect(times(times(u, diagonal(values)), v), tall, 'svd')
    call expect(diagonal(alone), diagonal(values), 'svdvals')
  end subroutine

  subroutine test_bands
    integer, parameter :: rows(7) = [1, 2, 1, 2, 3, 2, 3], cols(7) = [1, 1, 2, 2, 2, 3, 3]
    ELEMENT(wp) :: band(n, n, count), ab(3, n, count), values(7, count), x(n, p, count), v(n, count)
    type(manymat_pattern) :: pattern
    integer :: e

    band = 0
    ab = 0
    do e = 1, size(rows)
      values(e, :) = a(rows(e), cols(e), :)*merge(3, 1, rows(e) == cols(e))
      band(rows(e), cols(e), :) = values(e, :)
      ab(2 + rows(e) - cols(e), cols(e), :) = values(e, :)
    end do
    call manymat_tridiag(ab(3, :n - 1, :), ab(2, :, :), ab(1, 2:, :), b, x)
    call manymat_tridiag(cshift(ab(3, :, :), -1), ab(2, :, :), cshift(ab(1, :, :), 1), b(:, 1, :), v, periodic=.true.)
    call solved(band, x, v, 'tridiag')
    call manymat_bandsolve(1, 1, ab, b, x)
    call manymat_bandsolve(1, 1, ab, b(:, 1, :), v)
    call solved(band, x, v, 'bandsolve')
    call manymat_analyze(pattern, n, rows, cols)
    call manymat_sparsesolve(pattern, values, b, x)
    call manymat_sparsesolve(pattern, values, b(:, 1, :), v)
    call solved(band, x, v, 'sparsesolve')
    call manymat_free(pattern)
  end subroutine
end module
#undef ELEMENT
#undef KIND
#undef TESTS
