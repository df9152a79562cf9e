"""Functions with a name from numpy.linalg, against NumPy's."""

import inspect
import itertools
from typing import Any

import numpy as np
import pytest
from conftest import Random, adjoint

import manymat

SHARED = sorted(name for name in dir(manymat) if name.islower() and name[0] != "_" and hasattr(np.linalg, name))
SHAPES = [(2, 3, 4, 4), (5, 3), (2, 3, 5), (0, 0), (2, 3, 0), (2, 0, 3), (0, 3, 2)]


def agree(random: Random, name: str, *arguments: Any, **options: Any) -> None:
    got, want = (getattr(module, name)(*arguments, **options) for module in (manymat, np.linalg))
    if not isinstance(want, tuple):
        assert type(got) is type(want)
        got, want = (got,), (want,)
    for ours, theirs in zip(got, want, strict=True):
        random.same(ours, theirs)


@pytest.mark.parametrize("name", SHARED)
def test_signature(name: str) -> None:
    ours = list(inspect.signature(getattr(manymat, name)).parameters.values())
    for got, want in zip(ours, inspect.signature(getattr(np.linalg, name)).parameters.values(), strict=False):
        assert (got.name, got.kind) == (want.name, want.kind)
        assert got.default == want.default or got.default is ...


@pytest.mark.parametrize("name", ["slogdet", "qr", "eigh", "eig", "svd"])
def test_fields(name: str) -> None:
    assert getattr(manymat, name)(np.eye(2))._fields == getattr(np.linalg, name)(np.eye(2))._fields


@pytest.mark.parametrize("shape", [(4, 4), (2, 3, 4, 4), (0, 4, 4), (2, 0, 0)])
def test_square(random: Random, shape: tuple[int, ...]) -> None:
    a, p = random.regular(*shape), random.definite(*shape)
    for name in ("inv", "det", "slogdet", "svdvals"):
        agree(random, name, a)
    agree(random, "cholesky", p)
    agree(random, "cholesky", p, upper=True)
    agree(random, "eigvalsh", a)
    agree(random, "eigvalsh", a, "U")


@pytest.mark.parametrize(
    ("a", "b"), [((), (3,)), ((3,), (3,)), ((3,), (3, 3)), ((), (5, 3, 2)), ((2, 1), (4, 3, 2)), ((1,), (0, 3, 1))]
)
def test_solve(random: Random, a: tuple[int, ...], b: tuple[int, ...]) -> None:
    agree(random, "solve", random.regular(*a, 3, 3), random(*b))


@pytest.mark.parametrize(("a", "b"), [((5, 2, 3), (3, 4)), ((3,), (5, 3, 4)), ((5, 2, 3), (3,)), ((3,), (3,))])
def test_matmul(random: Random, a: tuple[int, ...], b: tuple[int, ...]) -> None:
    agree(random, "matmul", random(*a), random(*b))


@pytest.mark.parametrize("shape", SHAPES)
def test_qr_and_pinv(random: Random, shape: tuple[int, ...]) -> None:
    for mode in ("reduced", "complete", "r", "raw"):
        agree(random, "qr", random(*shape), mode)
    for options in ({}, {"rcond": 0.5}, {"rtol": 0.5}, {"rtol": None}):
        agree(random, "pinv", random(*shape), **options)


def test_pinv_takes_a_cutoff_for_each_matrix(double: Random) -> None:
    for rtol in ([0.9, 0.9, 0.0], [[0.4], [0.9]], [0.5]):
        agree(double, "pinv", double(2, 3, 4, 3)[..., ::-1], rtol=rtol)


def test_lstsq_of_empty_matrices(random: Random) -> None:
    for m, n, k in itertools.product((0, 3), (0, 2), ((), (0,), (2,))):
        agree(random, "lstsq", random(m, n), random(m, *k))


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("full", [True, False])
def test_svd(random: Random, shape: tuple[int, ...], full: bool) -> None:
    a, k = random(*shape), min(shape[-2:])
    u, s, vh = manymat.svd(a, full)
    assert [x.shape for x in (u, s, vh)] == [x.shape for x in np.linalg.svd(a, full)]
    random.same(u[..., :k] * s[..., None, :] @ vh[..., :k, :], a)
    for gram in (adjoint(u) @ u, vh @ adjoint(vh)):
        random.same(gram, np.zeros_like(gram) + np.eye(gram.shape[-1], dtype=a.dtype))
    agree(random, "svd", a, compute_uv=False)


def test_eigenvectors(random: Random) -> None:
    a, h = random(3, 4, 4), random.definite(3, 4, 4)
    w, v = manymat.eigh(np.triu(h), "U")
    random.same(h @ v, v * w[:, None])
    w, v = manymat.eig(a)
    random.same(a @ v, v * w[:, None])
    random.same(manymat.eigvals(a), w)
    assert np.abs(w[:, None] - np.linalg.eigvals(a)[..., None]).min(-1).max() < 1e-4


@pytest.mark.parametrize(
    ("a", "b"), [((6, 3), (6,)), ((6, 3), (6, 2)), ((3, 3), (3,)), ((2, 3), (2,)), ((2050, 3), (2050,))]
)
def test_lstsq(random: Random, a: tuple[int, ...], b: tuple[int, ...]) -> None:
    agree(random, "lstsq", random(*a), random(*b))
    agree(random, "lstsq", random(*a), random(*b), -1)


def test_deficient_rank(double: Random) -> None:
    a = double(6, 2) @ double(2, 3)
    agree(double, "lstsq", a, double(6), 1e-10)
    fits = manymat.lstsq(a, double(4, 6, 2), 1e-10)
    assert (fits.residuals.shape, list(fits.rank)) == ((4, 2), [2] * 4)
    double.same(fits.s, [np.linalg.svdvals(a)] * 4)


@pytest.mark.parametrize("a", ["bool", "int8", "int32", "uint64", "float32", ">f8", "complex64"])
@pytest.mark.parametrize("b", ["int64", "float32", "complex64"])
def test_promotion(a: str, b: str) -> None:
    agree(Random("float32"), "solve", np.tri(3).astype(a), np.arange(3).astype(b))


def test_large_orders(double: Random) -> None:
    a = double.regular(2, 150, 150) / 150
    for name in ("inv", "qr", "svdvals"):
        agree(double, name, a)


def test_lists(double: Random) -> None:
    agree(double, "solve", [[1, 2], [3, 4]], [5, 6])


@pytest.mark.parametrize("a", [np.ones(3), np.ones((2, 3)), np.zeros((2, 2))])
def test_errors_are_numpys(a: Any) -> None:
    with pytest.raises(np.linalg.LinAlgError, match="inv: "):
        manymat.inv(a)
