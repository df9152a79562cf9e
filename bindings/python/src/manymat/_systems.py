"""Inverses, linear systems and determinants."""

from typing import Any

import numpy as np

from ._call import Call
from ._operand import ROWS
from ._plan import Axes
from ._results import ConditionedResult, LUResult, SlogdetResult
from ._table import CONJUGATE, RCOND, RIGHT, TRANSPOSE, UNIT_DIAGONAL, UPPER

_VECTORS = ("b", ROWS), ("x", ROWS)


def ndim(x: Any) -> int:
    """Return the number of axes of an argument, without bringing it to the host."""
    return len(x.shape) if hasattr(x, "shape") else np.ndim(x)


def sides(b: Any, vector: bool | None, most_axes: int = 1) -> Axes:
    """Return the axes of b and x. By default b holds vectors if it has at most that many axes."""
    return _VECTORS if (ndim(b) <= most_axes if vector is None else vector) else ()


def flag(value: int, on: object) -> int:
    return value if on else 0


def transposition(trans: str, transpose: int = TRANSPOSE, conjugate: int = CONJUGATE) -> int:
    """Return the flags for one of BLAS's letters."""
    if trans not in ("N", "T", "C"):
        raise ValueError(f"a transposition must be 'N', 'T' or 'C', not {trans!r}")
    return flag(transpose, trans != "N") | flag(conjugate, trans == "C")


def conditioned(call: Call) -> Any:
    """Return the result of a call that may have been asked for rcond."""
    return call.result(ConditionedResult if len(call.outputs) > 1 else None)


def inv(a: Any, *, return_rcond: bool = False, **controls: Any) -> Any:
    """Return the inverse of each matrix of a, whose shape is (..., n, n).

    A matrix with a zero pivot is flagged, but a nearly singular one is not. With return_rcond the result is (x, rcond),
    where rcond is the reciprocal of the condition number in the 1-norm.
    """
    return conditioned(Call("inv", (a,), controls, flag(RCOND, return_rcond)))


def solve(a: Any, b: Any, *, vector: bool | None = None, return_rcond: bool = False, **controls: Any) -> Any:
    """Return x with a @ x = b, for a of shape (..., n, n) and b of (n,) or (..., n, k).

    With vector=True, b has shape (..., n). return_rcond is as for inv.
    """
    return conditioned(Call("solve", (a, b), controls, flag(RCOND, return_rcond), axes=sides(b, vector)))


def lu(a: Any, **controls: Any) -> Any:
    """Return (lu, pivots), the packed LU factors of each matrix, as scipy.linalg.lu_factor does.

    Step i exchanged rows i and pivots[..., i]. A singular matrix is flagged, and keeps its factors.
    """
    return Call("lu", (a,), controls).result(LUResult)


def lusolve(lu: Any, pivots: Any, b: Any, *, vector: bool | None = None, **controls: Any) -> Any:
    """Return what solve does, from the result of lu."""
    return Call("lusolve", (lu, pivots, b), controls, axes=sides(b, vector)).result()


def det(a: Any, **controls: Any) -> Any:
    """Return the determinant of each matrix. That of a singular one is 0, and is not flagged."""
    return Call("det", (a,), controls).result()


def slogdet(a: Any, **controls: Any) -> Any:
    """Return (sign, logabsdet) of each matrix's determinant; for a singular matrix, 0 and -inf."""
    return Call("slogdet", (a,), controls).result(SlogdetResult)


def cholesky(a: Any, /, *, upper: bool = False, **controls: Any) -> Any:
    """Return the lower triangular L with a = L @ L.conj().T, for each positive definite matrix.

    Only the lower triangle is read. With upper, only the upper one is, and the result is L.conj().T.
    """
    return Call("chol", (a,), controls, flag(UPPER, upper)).result()


def cholsolve(factor: Any, b: Any, *, upper: bool = False, vector: bool | None = None, **controls: Any) -> Any:
    """Return what solve does, from the result of cholesky with the same upper."""
    return Call("cholsolve", (factor, b), controls, flag(UPPER, upper), axes=sides(b, vector)).result()


def cholinv(factor: Any, *, upper: bool = False, **controls: Any) -> Any:
    """Return the full inverse of each matrix, from the result of cholesky with the same upper."""
    return Call("cholinv", (factor,), controls, flag(UPPER, upper)).result()


def spdsolve(
    a: Any, b: Any, *, upper: bool = False, vector: bool | None = None, return_rcond: bool = False, **controls: Any
) -> Any:
    """Return what solve does, for positive definite matrices that are given by their lower or upper triangle."""
    flags = flag(UPPER, upper) | flag(RCOND, return_rcond)
    return conditioned(Call("spdsolve", (a, b), controls, flags, axes=sides(b, vector)))


def spdinv(a: Any, *, upper: bool = False, return_rcond: bool = False, **controls: Any) -> Any:
    """Return what inv does, for positive definite matrices that are given by their lower or upper triangle."""
    return conditioned(Call("spdinv", (a,), controls, flag(UPPER, upper) | flag(RCOND, return_rcond)))


def trisolve(
    a: Any,
    b: Any,
    *,
    upper: bool = False,
    right: bool = False,
    trans: str = "N",
    unit_diagonal: bool = False,
    vector: bool | None = None,
    **controls: Any,
) -> Any:
    """Return x with a @ x = b, or x @ a = b if right, reading only the lower or the upper triangle of a.

    trans "T" uses the transpose of a, and "C" its conjugate transpose. unit_diagonal takes the diagonal as ones.
    b is as for solve.
    """
    flags, axes = flag(UPPER, upper) | transposition(trans) | flag(UNIT_DIAGONAL, unit_diagonal), sides(b, vector)
    if right:
        flags ^= TRANSPOSE if axes else RIGHT
    return Call("trisolve", (a, b), controls, flags, axes=axes).result()
