"""The operations and options that numpy.linalg lacks."""

import copy
from typing import Any

import numpy as np
import pytest
from conftest import Random, adjoint

import manymat
from manymat._table import OPERATIONS


def test_the_table_is_covered() -> None:
    assert [name for name in OPERATIONS if not hasattr(manymat, name)] == ["qrr", "geqrf"]  # modes of qr


def test_lu(random: Random) -> None:
    a, b = random.regular(5, 4, 4), random(5, 4)
    lu, pivots = manymat.lu(a)
    assert (pivots.dtype, list(pivots[0])) == (np.int32, [3, 2, 2, 3])
    random.same(manymat.lusolve(lu, pivots.astype(int), b, vector=True), np.linalg.solve(a, b[..., None])[..., 0])
    with pytest.raises(TypeError, match="pivots must be integers"):
        manymat.lusolve(lu, b, b[0])


@pytest.mark.parametrize("upper", [False, True])
def test_definite(random: Random, upper: bool) -> None:
    a, b = random.definite(5, 4, 4), random(5, 4, 2)
    half, factor = np.triu(a) if upper else np.tril(a), manymat.chol(a, upper=upper)
    random.same(manymat.spdinv(half, upper=upper), np.linalg.inv(a))
    random.same(manymat.cholinv(factor, upper=upper), np.linalg.inv(a))
    random.same(manymat.spdsolve(half, b, upper=upper), np.linalg.solve(a, b))
    random.same(manymat.cholsolve(factor, b, upper=upper), np.linalg.solve(a, b))


def test_rcond(random: Random) -> None:
    a, b = random.definite(5, 4, 4), random(4)
    for result in (
        manymat.inv(a, return_rcond=True),
        manymat.spdinv(a, return_rcond=True),
        manymat.solve(a, b, return_rcond=True),
        manymat.spdsolve(a, b, return_rcond=True),
    ):
        random.same(result.rcond, 1 / np.linalg.cond(a, 1).real)


@pytest.mark.parametrize("trans", "NTC")
def test_trisolve(random: Random, trans: Any) -> None:
    a, b = random.definite(3, 3), random(3, 3)
    lower, unit = np.tril(a), np.triu(a, 1) + np.eye(3, dtype=a.dtype)
    lower, unit = ({"N": t, "T": t.T, "C": adjoint(t)}[trans] for t in (lower, unit))
    random.same(lower @ manymat.trisolve(a, b, trans=trans), b)
    random.same(unit @ manymat.trisolve(a, b, trans=trans, upper=True, unit_diagonal=True), b)
    random.same(manymat.trisolve(a, b, trans=trans, right=True) @ lower, b)
    random.same(manymat.trisolve(a, b[0], trans=trans, right=True) @ lower, b[0])


def test_matmul(random: Random) -> None:
    a, b, c, alpha = random(5, 3, 2), random(4, 3), random(5, 2, 4), 2j if random.dtype.kind == "c" else 2
    got = manymat.matmul(a, b, trans_a="C", trans_b="T", alpha=alpha, c=c, beta=-3)
    random.same(got, alpha * adjoint(a) @ b.T - 3 * c)
    random.same(manymat.matmul(b[0], b[1], trans_a="C"), np.vdot(b[0], b[1]))


def test_covariances(random: Random) -> None:
    x = random(3, 20)
    random.same(manymat.cov(x), np.cov(x, dtype=x.dtype))
    random.same(manymat.cov(x.T, rowvar=False, ddof=0), np.cov(x, ddof=0, dtype=x.dtype))
    want = x @ adjoint(x) / 19 + 2 * np.eye(3, dtype=x.dtype)
    random.same(manymat.covinv(x, center=False, loading=2, return_rcond=True).x, np.linalg.inv(want))


def test_fit(random: Random) -> None:
    a, b, w = random(8, 3), random(8), np.abs(random(8))
    x, residual, rank = manymat.fit(a, b, weights=w, ridge=0.5)
    random.same(x, np.linalg.solve(adjoint(a) * w @ a + np.eye(3, dtype=a.dtype) / 2, adjoint(a) @ (w * b)))
    random.same(residual, w @ np.abs(a @ x - b) ** 2 + (np.abs(x) ** 2).sum() / 2)
    assert rank == 3
    with pytest.raises(TypeError, match="weights must be real"):
        manymat.fit(a, b, weights=1j * w)


def test_spectra(random: Random) -> None:
    a, h, b = random(4, 4), random.definite(4, 4), random.definite(4, 4)
    w, v = manymat.eigh(h, b=b)
    random.same(h @ v, b @ v * w)
    random.same(manymat.eigvalsh(h, b=b), w)
    w, _, u = manymat.eig(a, left=True)
    random.same(adjoint(u) @ a, w[:, None] * adjoint(u))
    t, z = manymat.schur(a)
    random.same(z @ t @ adjoint(z), a)


def test_banded(random: Random) -> None:
    n = 200
    dl, d, du, b = random(n), random(n) + 9, random(n), random(3, n)
    a = np.diag(d) + np.diag(dl[1:], -1) + np.diag(du[:-1], 1)
    random.same(manymat.tridiag(dl[1:], d, du[:-1], b, vector=True) @ a.T, b)
    random.same(a @ manymat.tridiag(dl, d, du, b.T), b.T)
    random.same(np.tril(a) @ manymat.bandsolve((1, 0), np.stack([d, np.roll(dl, -1)]), b[0]), b[0])
    a[0, -1], a[-1, 0] = dl[0], du[-1]
    random.same(a @ manymat.tridiag(dl, d, du, b[0], periodic=True), b[0])

    rows, cols = np.nonzero(a)
    pattern = copy.deepcopy(manymat.Pattern(n, rows, cols))
    random.same(manymat.sparsesolve(pattern, np.stack([a[rows, cols]] * 3), b) @ a.T, b)
    with pytest.raises(ValueError, match="go from 0 to 1"):
        manymat.Pattern(2, [2], [0])
