"""Batches whose matrices differ in order."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.linalg import LinAlgError
from numpy.typing import ArrayLike

from . import _native
from ._device import release_with
from ._operand import COLS, F32, MATRIX, ROWS, SCALAR, TRANSPOSED, Batch, Numbers, Operand, Shape
from ._plan import Axes, Layout, Plan, Role, least_type, one_item, operands, output_of

# The results of these have one size for all matrices.
_SUMMARIES = "lstsq", "cov", "covinv"


class Orders:
    """The orders of matrices that lie back to back. Any function but the banded and sparse ones takes it as orders=.

    Square matrices are one flat array, each row by row, such as numpy.concatenate([m.ravel() for m in matrices]).
    Right-hand sides, pivots and values are stacked along their first axis, as for a block-diagonal system. For fit the
    orders count the rows of a, and for cov and covinv the samples. Other results have one item for each matrix.
    """

    def __init__(self, orders: ArrayLike) -> None:
        each = np.asarray(orders)
        self._each = each.astype(np.int64, order="C", casting="same_kind" if each.size else "unsafe")
        if each.ndim != 1:
            raise ValueError(f"orders must be a vector, not of shape {each.shape}")
        self._number = _native.create_orders(self._each.data)
        self._elements = int(self._each @ self._each)
        release_with(self, _native.destroy_orders, self._number)

    def __reduce__(self) -> tuple[Any, ...]:
        """Make copies and pickles sort the orders again, since the number is this object's alone."""
        return Orders, (self._each,)

    def matrices(self, packed: Any) -> list[Any]:
        """Return a view of each square matrix of a flat array."""
        return [x.reshape(n, n) for x, n in zip(_split(packed, self._each**2), self._each.tolist(), strict=True)]

    def rows(self, stacked: Any) -> list[Any]:
        """Return a view of each matrix's rows of a stacked array."""
        return _split(stacked, self._each)

    def _among(self, numbers: Numbers | None) -> Numbers:
        return (numbers or Numbers())._replace(orders=self._number)

    def _plan(
        self, operation: str, flags: int, numbers: Numbers, axes: Axes, widest: int, *given: tuple[int, Shape]
    ) -> Plan:
        """Do what plan does for an ordinary batch."""
        inputs, outputs = operands(operation, axes)
        if any(o.axes & TRANSPOSED for o in outputs):
            raise ValueError(f"{operation}: this mode does not take mixed orders")
        working = F32
        for operand, (code, _) in zip(inputs, given, strict=False):
            working |= least_type(operation, operand, code) & widest
        roles = [
            Role(tuple(shape), operand.codes[working], self._axes(operation, i, operand, shape))
            for i, (operand, (_, shape)) in enumerate(zip(inputs, given, strict=False))
        ]
        results = zip(_native.outputs(operation, flags, numbers, list(map(one_item, roles))), outputs, strict=False)
        batch, flat = self._each.shape, all(role.axes != MATRIX for role in roles)
        described = [
            output_of(batch, r, o.axes) if o.axes == SCALAR or operation in _SUMMARIES else _packed_output(r, flat)
            for r, o in results
        ]
        return Plan(batch, roles, described)

    def _axes(self, operation: str, index: int, operand: Operand, shape: Shape) -> int:
        """Return the axes of an input: a flat one is a row if it holds square matrices."""
        if len(shape) not in (1, 2):
            raise LinAlgError(f"{operation}: with orders, {operand.name} must have one or two axes, not {len(shape)}")
        if len(shape) == 2:
            if operation not in _SUMMARIES and index == 0:
                raise LinAlgError(f"{operation}: with orders, {operand.name} must be flat, not of shape {tuple(shape)}")
            return MATRIX
        square = operand.axes == MATRIX and shape[0] == self._elements
        return COLS if operation not in _SUMMARIES and (index == 0 or square) else ROWS


def _packed_output(item: Batch, flat: bool) -> tuple[Role, Layout]:
    cols = item[4]
    return output_of((), item, MATRIX if not flat else ROWS if cols == 1 else COLS)


def _split(x: Any, lengths: Any) -> list[Any]:
    ends = [0, *np.cumsum(lengths).tolist()]
    if x.shape[0] != ends[-1]:
        raise ValueError(f"the array has length {x.shape[0]}, but for these orders it must have {ends[-1]}")
    return [x[start:end] for start, end in pairwise(ends)]
