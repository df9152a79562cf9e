"""Packed matrices of mixed orders give what each gives alone."""

import pickle
from typing import Any

import numpy as np
import pytest
from conftest import Convert, Random, to_numpy

import manymat

EACH = [3, 1, 5, 3, 2]


def pack(matrices: list[Any]) -> Any:
    return np.concatenate([m.ravel() for m in matrices])


def test_every_kind_of_array(convert: Convert, double: Random) -> None:
    orders, matrices, b = manymat.Orders(EACH), [double.regular(n, n) for n in EACH], double(sum(EACH))
    a = convert(pack(matrices))
    double.same(manymat.inv(a, orders=orders), pack([np.linalg.inv(m) for m in matrices]))
    x, status = manymat.solve(a, convert(b), orders=orders, check=False)
    double.same(x, pack([np.linalg.solve(m, v) for m, v in zip(matrices, orders.rows(b), strict=True)]))
    assert to_numpy(status).tolist() == [0] * len(EACH)


def test_shapes_of_results(random: Random) -> None:
    orders, matrices = pickle.loads(pickle.dumps(manymat.Orders(EACH))), [random.regular(n, n) for n in EACH]
    a, b = pack(matrices), random(sum(EACH), 2)
    random.same(manymat.det(a, orders=orders), [np.linalg.det(m) for m in matrices])
    random.same(manymat.matmul(a, a, trans_a="T", orders=orders), pack([m.T @ m for m in matrices]))
    lu, pivots = manymat.lu(a, orders=orders)
    x = manymat.lusolve(lu, pivots, b, orders=orders)
    random.same(manymat.matmul(a, x, orders=orders), b)
    random.same(manymat.matmul(a, x[:, 0], orders=orders), b[:, 0])
    u, s, vh = manymat.svd(a, orders=orders)
    for m, *factors in zip(matrices, orders.matrices(u), orders.rows(s), orders.matrices(vh), strict=True):
        random.same(factors[0] * factors[1] @ factors[2], m)


def test_rows_and_samples(double: Random) -> None:
    orders, a, b = manymat.Orders([4, 50, 7]), double(61, 3), double(61)
    pairs = list(zip(orders.rows(a), orders.rows(b), strict=True))
    double.same(manymat.fit(a, b, orders=orders).x, [np.linalg.lstsq(m, v)[0] for m, v in pairs])
    double.same(manymat.cov(a, rowvar=False, orders=orders), [np.cov(m.T) for m, _ in pairs])


def test_flags_and_refusals() -> None:
    orders, a = manymat.Orders([2, 1, 1]), np.array([1.0, 0, 0, 1, 0, 1])
    with pytest.raises(manymat.FlaggedError) as flagged:
        manymat.inv(a, orders=orders)
    assert flagged.value.indices.tolist() == [1]
    with pytest.raises(manymat.LinAlgError, match="1×1×6"):
        manymat.inv(a[:5], orders=orders)
    with pytest.raises(manymat.LinAlgError, match="must be flat"):
        manymat.inv(a[:, None], orders=orders)
    with pytest.raises(ValueError, match="order of matrix 1 is 0"):
        manymat.Orders([2, 0])
    with pytest.raises(ValueError, match="use fit"):
        manymat.lstsq(a, a, orders=orders)
    with pytest.raises(ValueError, match="one rcond"):
        manymat.pinv(a, [0.1, 0.2, 0.3], orders=orders)
    with pytest.raises(ValueError, match="must have 6"):
        orders.matrices(a[1:])
