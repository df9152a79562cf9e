"""The terms in which Python and the C library speak of operands."""

from typing import NamedTuple, TypeAlias

import numpy as np

# The codes of element types. Among the floating ones, the bitwise or of two is the type that holds both.
F32, F64, C64, C128, I32 = range(5)
DTYPES = tuple(np.dtype(name) for name in ("float32", "float64", "complex64", "complex128", "int32"))
CODES = {dtype: code for code, dtype in enumerate(DTYPES)}

# The axes that one item of a batch has. A TRANSPOSED matrix has its columns first.
SCALAR, ROWS, COLS, MATRIX, TRANSPOSED = range(5)

Shape: TypeAlias = tuple[int, ...]

# The fields of a manymat_array: data, type, count, rows, cols, and the three strides.
Batch: TypeAlias = tuple[int, int, int, int, int, int, int, int]


class Operand(NamedTuple):
    name: str
    axes: int
    codes: tuple[int, int, int, int]  # its type, in a call of each floating type


class Numbers(NamedTuple):
    """The fields of manymat_options, without the flags."""

    alpha: tuple[float, float] = (0, 0)
    beta: tuple[float, float] = (0, 0)
    loading: float = 0
    ridge: float = 0
    cutoff: float = 0
    ddof: int = 0
    kl: int = 0
    ku: int = 0
    pattern: int = 0
    orders: int = 0
