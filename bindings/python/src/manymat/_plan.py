"""What follows from the types and shapes of a call's inputs alone, and so is worked out once."""

import functools
import math
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.linalg import LinAlgError

from . import _native
from ._operand import C64, COLS, DTYPES, F32, F64, I32, MATRIX, ROWS, TRANSPOSED, Batch, Numbers, Operand, Shape
from ._table import OPERATIONS

# The axes, by name, of the operands that do not have the table's.
Axes: TypeAlias = tuple[tuple[str, int], ...]


# A Batch without its data.
Layout: TypeAlias = tuple[int, int, int, int, int, int, int]


class Role(NamedTuple):
    """The array that an operand must be."""

    shape: Shape
    code: int
    axes: int


class Plan(NamedTuple):
    shape: Shape  # of the batch
    inputs: list[Role]
    outputs: list[tuple[Role, Layout]]  # with the layout of a new array


@functools.lru_cache(1024)
def plan(
    operation: str, flags: int, numbers: Numbers | None, axes: Axes, widest: int, *given: tuple[int, Shape]
) -> Plan:
    """Promote and broadcast inputs of the given codes and shapes, but to no type beyond the widest."""
    inputs, outputs = operands(operation, axes)
    working, leading, items = F32, [], []
    for operand, (code, shape) in zip(inputs, given, strict=False):
        working |= least_type(operation, operand, code) & widest
        split = len(shape) - operand.axes.bit_count()
        if split < 0:
            raise LinAlgError(f"{operation}: {operand.name} has {len(shape)} axes, but needs {len(shape) - split}")
        leading.append(tuple(shape[:split]))
        items.append(tuple(shape[split:]))
    try:
        batch = np.broadcast_shapes(*leading)
    except ValueError:
        raise LinAlgError(f"{operation}: batches of shapes {', '.join(map(str, leading))} do not broadcast") from None

    roles = [
        # The library itself broadcasts a single item.
        Role((own if set(own) <= {1} else batch) + item, operand.codes[working], operand.axes)
        for operand, own, item in zip(inputs, leading, items, strict=False)
    ]
    results = _native.outputs(operation, flags, numbers, [one_item(role) for role in roles])
    return Plan(batch, roles, [output_of(batch, r, o.axes) for r, o in zip(results, outputs, strict=False)])


def operands(operation: str, axes: Axes) -> list[list[Operand]]:
    """Return the inputs and the outputs of an operation, some of which have other axes than the table's."""
    return [[o._replace(axes=dict(axes).get(o.name, o.axes)) for o in side] for side in OPERATIONS[operation]]


def least_type(operation: str, operand: Operand, code: int) -> int:
    """Return the least type of a call that can take an input of the given type."""
    if operand.codes[F32] == I32:
        if code != I32:
            raise TypeError(f"{operation}: {operand.name} must be integers, not {DTYPES[code]}")
        return F32
    if code == I32:
        return F64
    if code & C64 and not operand.codes[code] & C64:
        raise TypeError(f"{operation}: {operand.name} must be real, not {DTYPES[code]}")
    return code


def one_item(role: Role) -> Batch:
    rows = role.shape[-2 if role.axes == MATRIX else -1] if role.axes & ROWS else 1
    return 0, role.code, 1, rows, role.shape[-1] if role.axes & COLS else 1, 0, 0, 0


def output_of(batch: Shape, item: Batch, axes: int) -> tuple[Role, Layout]:
    _, code, _, rows, cols, *_ = item
    shape, strides = ((rows,) if axes & ROWS else ()) + ((cols,) if axes & COLS else ()), (cols, 1)
    if axes & TRANSPOSED:
        shape, strides = shape[::-1], (1, rows)
    return Role(batch + shape, code, axes), (code, math.prod(batch), rows, cols, rows * cols, *strides)
