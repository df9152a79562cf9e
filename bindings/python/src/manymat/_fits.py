"""QR factors, least squares and pseudo-inverses."""

import itertools
from collections.abc import Mapping
from typing import Any

import numpy as np

from . import _native
from ._call import Call
from ._libraries import library_of
from ._operand import C64, DTYPES, F32, F64, I32, MATRIX, ROWS, SCALAR, TRANSPOSED, Batch, Numbers, Shape
from ._plan import Axes
from ._results import FitResult, LstsqResult, QRResult
from ._systems import flag, ndim, sides
from ._table import COMPLETE, CUTOFF, RIDGE


def qr(a: Any, mode: str = "reduced", **controls: Any) -> Any:
    """Return (Q, R) for each matrix of a, whose shape is (..., m, n).

    With k = min(m, n), mode "reduced" gives Q k columns and "complete" m. Mode "r" returns R alone, and "raw" the
    (h, tau) of LAPACK's geqrf, with h transposed.
    """
    if mode == "r":
        return Call("qrr", (a,), controls).result()
    if mode == "raw":
        return Call("geqrf", (a,), controls, axes=(("qr", MATRIX | TRANSPOSED),)).result(lambda h, tau: (h, tau))
    if mode not in ("reduced", "complete"):
        raise ValueError(f"qr: the mode must be 'reduced', 'complete', 'r' or 'raw', not {mode!r}")
    return Call("qr", (a,), controls, flag(COMPLETE, mode == "complete")).result(QRResult)


def fit(
    a: Any,
    b: Any,
    rcond: float | None = None,
    *,
    weights: Any = None,
    ridge: float = 0.0,
    vector: bool | None = None,
    **controls: Any,
) -> Any:
    """Return (x, residuals, rank): lstsq without the singular values, which take most of its time.

    Each column of x is the shortest that minimises sum(weights * abs(a @ x - b)**2) + ridge * sum(abs(x)**2), and its
    residual is that minimum, whatever the rank. weights has shape (..., m).
    """
    axes = sides(b, vector)
    axes = (*axes, ("residual", SCALAR)) if axes else axes
    return _fit((a, b) if weights is None else (a, b, weights), controls, rcond, ridge, axes).result(FitResult)


def _fit(inputs: Any, controls: Mapping[str, Any], rcond: float | None, ridge: float, axes: Axes) -> Call:
    if ndim(rcond) != 0:
        raise TypeError("rcond must be one number for the whole batch")
    numbers = Numbers(ridge=float(ridge), cutoff=float(rcond or 0))
    return Call("lstsq", inputs, controls, flag(CUTOFF, rcond is not None) | flag(RIDGE, ridge), numbers, axes)


def lstsq(a: Any, b: Any, rcond: float | None = None, *, vector: bool | None = None, **controls: Any) -> Any:
    """Return (x, residuals, rank, s) of a @ x ≈ b, for a of shape (..., m, n) and b of (m,) or (..., m, k).

    Singular values s up to rcond times the largest count as zero. The default is max(m, n) times the type's epsilon,
    and a negative rcond stands for that epsilon. With vector=True, b has shape (..., m).

    As in NumPy, the residuals of a single matrix are empty unless m > n = rank. A batch, or a call with check=False,
    always has them. See fit, which is faster.
    """
    if controls.get("orders") is not None:
        raise ValueError("lstsq has no singular values for mixed orders: use fit")
    if rcond is not None and ndim(rcond) == 0 and rcond < 0:
        rcond = float(np.finfo(DTYPES[F32 if _is_single(a) and _is_single(b) else F64]).eps)
    axes = sides(b, vector)
    m, n = _lengths(a, 2)
    *_, k = (1,) if axes else _lengths(b, 2)
    if 0 in (m, n, k):
        a, b = _padded(a, MATRIX), _padded(b, ROWS if axes else MATRIX)
    call = _fit((a, b), controls, rcond, 0, axes)
    code = call.inputs[0][1]
    if 0 in (n, k):
        call.outputs[0], _ = call.empty((n,), code, ROWS) if axes else call.empty((n, k), code, MATRIX)
    if k == 0 or (not call.shape and controls.get("check", True) and (m <= n or _integer(call, 2) < n)):
        call.outputs[1], _ = call.empty((0,), code & ~C64, ROWS)
    call.outputs.append(_singular_values(call) if min(m, n) else call.empty((0,), code & ~C64, ROWS)[0])
    return call.result(LstsqResult)


def _lengths(x: Any, axes: int) -> Shape:
    """Return those of an argument's last axes, with 1 for any that it lacks."""
    return ((1,) * axes + tuple(x.shape if hasattr(x, "shape") else np.shape(x)))[-axes:]


def _padded(x: Any, axes: int) -> Any:
    """Give empty items a row and a column, of zeros. A product without terms makes them, in any library."""
    if 0 in _lengths(x, axes.bit_count())[:1]:
        x = Call("matmul", (np.empty((1, 0), np.float32), x), {}, axes=(("b", axes), ("c", axes))).result()
    if axes == MATRIX and 0 in _lengths(x, 1):
        x = Call("matmul", (x, np.empty((0, 1), np.float32)), {}).result()
    return x


def _is_single(x: Any) -> bool:
    """Report whether an argument alone would be computed with in single precision."""
    library = library_of(x)
    return library.needed_code(library.accept(x)) in (F32, C64)


def _integer(call: Call, output: int) -> int:
    """Return an output that is one int32."""
    value = np.empty((), np.int32)
    _native.copy(call.handle, call.describe(value, I32, SCALAR), call.batches[output])
    return int(value)


def _singular_values(call: Call) -> Any:
    """Return those of a call's first input, for each member of the batch."""
    data, code, own_count, m, n, batch_stride, row_stride, col_stride = call.inputs[0]
    s, values = call.empty((min(m, n),), code & ~C64, ROWS)
    a = data, code, values[2], m, n, batch_stride if own_count > 1 else 0, row_stride, col_stride
    call.then("svdvals", 0, [a], [values])
    return s


def pinv(
    a: Any,
    rcond: Any = None,
    hermitian: bool = False,
    *,
    rtol: Any = ...,
    **controls: Any,
) -> Any:
    """Return the pseudo-inverse of each matrix of a, whose shape is (..., m, n).

    Singular values up to rcond, or rtol, times the largest count as zero. The default is NumPy's 1e-15 in double
    precision. In single precision, and with rtol=None, it is max(m, n) times the epsilon. hermitian is ignored.

    Either may be a host array that broadcasts to the batch. Then each run of equal values takes a call of its own.
    """
    if rtol is not ...:
        if rcond is not None:
            raise ValueError("pinv: give rcond or rtol, not both")
        rcond = rtol
    elif rcond is None and not _is_single(a):
        rcond = 1e-15
    if ndim(rcond) == 0:
        return Call("pinv", (a,), controls, flag(CUTOFF, rcond is not None), Numbers(cutoff=float(rcond or 0))).result()
    if controls.get("out") is not None or controls.get("orders") is not None:
        raise ValueError("pinv: out and orders need one rcond or rtol for the whole batch")
    given = np.asarray(rcond, np.float64)
    least = float(given.min()) if given.size else 0.0
    call = Call("pinv", (a,), controls, CUTOFF, Numbers(cutoff=least))
    first = 0
    for cutoff, run in itertools.groupby(np.broadcast_to(given, call.shape).ravel().tolist()):
        count = len(list(run))
        if cutoff != least:
            matrices, inverses = (_members(batch, first, count) for batch in (call.inputs[0], call.batches[0]))
            call.then("pinv", CUTOFF, [matrices], [inverses], Numbers(cutoff=cutoff))
        first += count
    return call.result()


def _members(batch: Batch, first: int, count: int) -> Batch:
    data, code, _, rows, cols, batch_stride, row_stride, col_stride = batch
    data += first * batch_stride * DTYPES[code].itemsize
    return data, code, count, rows, cols, batch_stride, row_stride, col_stride
