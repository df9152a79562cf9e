"""Exceptions, and the outcomes for single matrices."""

import enum
from typing import Any, NoReturn

import numpy as np
from numpy.linalg import LinAlgError
from numpy.typing import NDArray


class Status(enum.IntEnum):
    """The outcome for one matrix."""

    DONE = 0
    SINGULAR = 1
    NOT_POSITIVE_DEFINITE = 2
    NON_FINITE = 3
    OVERFLOW = 4
    NO_CONVERGENCE = 5


class NoGPUError(RuntimeError):
    """The GPU is absent, too old or without a driver."""


class FlaggedError(LinAlgError):
    """Some matrices were flagged. Their results are NaN, and all others are valid.

    Attributes:
        result: what the function would have returned.
        indices: the positions of the flagged matrices in the flattened batch, ascending.
        status: the Status of each of those.
        steps: the step of the factorisation at which each failed, from 0, or -1 if there is none.
    """

    result: Any
    indices: NDArray[np.int64]
    status: NDArray[np.int32]
    steps: NDArray[np.int32]


_FAILURE = np.dtype([("index", np.int64), ("status", np.int32), ("step", np.int32)])


def flagged_error(message: str, failures: bytes, result: object) -> FlaggedError:
    """Return the error for an array of manymat_failure."""
    error, listed = FlaggedError(message), np.frombuffer(failures, _FAILURE)
    error.indices, error.status, error.steps = (listed[field].copy() for field in ("index", "status", "step"))
    error.result = result
    return error


_EXCEPTIONS: dict[int, type[Exception]] = {
    -1: ValueError,  # MANYMAT_ERROR_ARGUMENT
    -2: LinAlgError,  # MANYMAT_ERROR_SHAPE
    -3: TypeError,  # MANYMAT_ERROR_TYPE
    -4: ValueError,  # MANYMAT_ERROR_OPTION
    -5: ValueError,  # MANYMAT_ERROR_OVERLAP
    -6: ValueError,  # MANYMAT_ERROR_DEVICE
    -8: NoGPUError,  # MANYMAT_ERROR_NO_GPU
    -9: MemoryError,  # MANYMAT_ERROR_MEMORY
}
_FORKED = -11


def raise_for(code: int, message: str) -> NoReturn:
    """Raise the exception for an error of the C library. The extension calls this."""
    if code == _FORKED:
        message += ". With multiprocessing, use the start method 'spawn'"
    raise _EXCEPTIONS.get(code, RuntimeError)(message)
