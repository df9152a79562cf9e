"""Tridiagonal, banded and sparse systems."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._call import Call
from ._device import release_with
from ._operand import Numbers
from ._systems import flag, ndim, sides
from ._table import PERIODIC


def tridiag(
    dl: Any, d: Any, du: Any, b: Any, *, periodic: bool = False, vector: bool | None = None, **controls: Any
) -> Any:
    """Solve tridiagonal systems whose row i is dl[..., i], d[..., i], du[..., i].

    If periodic, dl[..., 0] and du[..., -1] are the corners. Otherwise they are not read, and may be left out. b has
    shape (..., n) if vector, which by default holds if it has no more axes than d, and otherwise (..., n, k).
    """
    return Call("tridiag", (dl, d, du, b), controls, flag(PERIODIC, periodic), axes=sides(b, vector, ndim(d))).result()


def bandsolve(bands: tuple[int, int], ab: Any, b: Any, *, vector: bool | None = None, **controls: Any) -> Any:
    """Solve banded systems as scipy.linalg.solve_banded does: with bands = (kl, ku), ab[..., ku + i - j, j] is a[i, j].

    b is as for solve.
    """
    kl, ku = bands
    return Call("bandsolve", (ab, b), controls, 0, Numbers(kl=kl, ku=ku), sides(b, vector)).result()


class Pattern:
    """Where sparse matrices of order n have their entries: value k lies in row rows[k] and column cols[k].

    Values at one position add up. For a SciPy matrix in coordinate format, it is Pattern(a.shape[0], a.row, a.col).
    """

    def __init__(self, n: int, rows: ArrayLike, cols: ArrayLike) -> None:
        rows, cols = (np.asarray(x).astype(np.int64, order="C", casting="same_kind") for x in (rows, cols))
        if rows.ndim != 1 or rows.shape != cols.shape:
            raise ValueError(f"rows and cols must be equally long vectors, not of shapes {rows.shape} and {cols.shape}")
        self._arguments = n, rows, cols
        self._number = _native.create_pattern(n, rows.data, cols.data)
        release_with(self, _native.destroy_pattern, self._number)

    def __reduce__(self) -> tuple[Any, ...]:
        """Make copies and pickles analyse the indices again, since the number is this object's alone."""
        return Pattern, self._arguments


def sparsesolve(pattern: Pattern, values: Any, b: Any, *, vector: bool | None = None, **controls: Any) -> Any:
    """Solve sparse systems with one pattern, whose values have shape (..., entries).

    b has shape (..., n) if vector, which by default holds if it has no more axes than values, and else (..., n, k).
    """
    numbers = Numbers(pattern=pattern._number)
    return Call("sparsesolve", (values, b), controls, 0, numbers, sides(b, vector, ndim(values))).result()
