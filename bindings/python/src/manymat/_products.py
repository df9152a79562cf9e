"""Products and covariances."""

from typing import Any

from ._call import Call
from ._operand import COLS, MATRIX, ROWS, Numbers
from ._systems import conditioned, flag, ndim, transposition
from ._table import ALPHA, BETA, CONJUGATE_B, DDOF, LOADING, RCOND, TRANSPOSE, TRANSPOSE_B, UNCENTERED


def matmul(
    x1: Any,
    x2: Any,
    /,
    *,
    trans_a: str = "N",
    trans_b: str = "N",
    alpha: complex = 1,
    c: Any = None,
    beta: complex = 1,
    **controls: Any,
) -> Any:
    """Return alpha * x1 @ x2, plus beta * c if c is given. It follows IEEE arithmetic, and flags nothing.

    trans_a and trans_b take a factor as it is ("N"), transposed ("T") or conjugated and transposed ("C").
    """
    flags = transposition(trans_a) | transposition(trans_b, TRANSPOSE_B, CONJUGATE_B)
    flags |= flag(ALPHA, alpha != 1) | flag(BETA, beta != 1)
    axes = {"c": MATRIX}
    ordinary = controls.get("orders") is None
    if ordinary and ndim(x1) == 1:
        flags, axes["a"], axes["c"] = flags & ~TRANSPOSE, COLS, COLS
    if ordinary and ndim(x2) == 1:
        flags, axes["b"], axes["c"] = flags & ~TRANSPOSE_B, ROWS, axes["c"] & ROWS
    numbers = Numbers((alpha.real, alpha.imag), (beta.real, beta.imag)) if flags & (ALPHA | BETA) else None
    return Call(
        "matmul", (x1, x2) if c is None else (x1, x2, c), controls, flags, numbers, tuple(axes.items())
    ).result()


def _covariance(rowvar: bool, center: bool, loading: float) -> int:
    return DDOF | flag(TRANSPOSE, not rowvar) | flag(UNCENTERED, not center) | flag(LOADING, loading)


def cov(
    data: Any, *, rowvar: bool = True, center: bool = True, ddof: int = 1, loading: float = 0.0, **controls: Any
) -> Any:
    """Return what numpy.cov does for each matrix of data, whose shape is (..., variables, samples).

    If not rowvar, the samples are the rows. If not center, the mean stays in them. loading is added to the diagonal.
    """
    flags = _covariance(rowvar, center, loading)
    return Call("cov", (data,), controls, flags, Numbers(loading=float(loading), ddof=ddof)).result()


def covinv(
    data: Any,
    *,
    rowvar: bool = True,
    center: bool = True,
    ddof: int = 1,
    loading: float = 0.0,
    return_rcond: bool = False,
    **controls: Any,
) -> Any:
    """Return the inverse of each matrix that cov would. Too few samples for full rank need a positive loading.

    return_rcond is as for inv.
    """
    flags = _covariance(rowvar, center, loading) | flag(RCOND, return_rcond)
    return conditioned(Call("covinv", (data,), controls, flags, Numbers(loading=float(loading), ddof=ddof)))
