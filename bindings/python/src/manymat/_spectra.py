"""Eigenvalues and singular values."""

from typing import Any

from . import _native
from ._call import Call
from ._operand import MATRIX, TRANSPOSED
from ._results import EighResult, EigResult, LeftEigResult, SchurResult, SVDResult
from ._systems import flag
from ._table import COMPLETE, LEFT, UPPER


def _triangle(uplo: str) -> int:
    if uplo.upper() not in ("L", "U"):
        raise ValueError(f"UPLO must be 'L' or 'U', not {uplo!r}")
    return flag(UPPER, uplo.upper() == "U")


def eigh(a: Any, UPLO: str = "L", *, b: Any = None, **controls: Any) -> Any:
    """Return (eigenvalues, eigenvectors) of Hermitian matrices that are given by the triangle UPLO.

    The values ascend, and the vectors are columns. With a positive definite b they solve a @ v = w * b @ v.
    """
    return Call("eigh", (a,) if b is None else (a, b), controls, _triangle(UPLO)).result(EighResult)


def eigvalsh(a: Any, UPLO: str = "L", *, b: Any = None, **controls: Any) -> Any:
    """Return the eigenvalues that eigh would."""
    return Call("eigvalsh", (a,) if b is None else (a, b), controls, _triangle(UPLO)).result()


def eig(a: Any, *, left: bool = False, **controls: Any) -> Any:
    """Return (eigenvalues, eigenvectors) of each matrix, and the left eigenvectors too if asked.

    They are always complex. The values ascend by real part, and the vectors are columns of norm 1.
    """
    return Call("eig", (a,), controls, flag(LEFT, left)).result(LeftEigResult if left else EigResult)


def eigvals(a: Any, **controls: Any) -> Any:
    """Return the eigenvalues of each matrix, always complex, by ascending real part."""
    return Call("eigvals", (a,), controls).result()


def schur(a: Any, **controls: Any) -> Any:
    """Return (T, Z) with a = Z @ T @ Z.conj().T and unitary Z. T is triangular, but for 2×2 blocks if a is real."""
    return Call("schur", (a,), controls).result(SchurResult)


def svd(a: Any, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False, **controls: Any) -> Any:
    """Return (U, S, Vh) for each matrix of a, whose shape is (..., m, n), or S alone if not compute_uv.

    With full_matrices, U and Vh are square, which takes longer unless a is. Otherwise they have min(m, n) columns and
    rows. S descends. hermitian is ignored.
    """
    if not compute_uv:
        return svdvals(a, **controls)
    call = Call("svd", (a,), controls)
    m, n = call.inputs[0][3:5]
    if full_matrices and m != n and controls.get("orders") is None:
        if controls.get("out") is not None:
            raise ValueError("svd: out needs full_matrices=False unless the matrices are square")
        which, axes = (0, MATRIX) if m > n else (2, MATRIX | TRANSPOSED)
        call.outputs[which] = _complete(call, call.outputs[which], axes)
    return call.result(SVDResult)


def _complete(call: Call, vectors: Any, axes: int) -> Any:
    """Return unitary matrices that start with the given orthonormal columns. The rest are those of their complete Q."""
    columns = call.describe(vectors, call.inputs[0][1], axes)
    _, code, _, m, k, *_ = columns
    unitary, q = call.empty((m, m), code, axes)
    _, r = call.empty((m, k), code, MATRIX)
    call.then("qr", COMPLETE, [columns], [q, r])
    _native.copy(call.handle, (*q[:4], k, *q[5:]), columns)
    return unitary


def svdvals(x: Any, /, **controls: Any) -> Any:
    """Return the singular values of each matrix, descending."""
    return Call("svdvals", (x,), controls).result()
