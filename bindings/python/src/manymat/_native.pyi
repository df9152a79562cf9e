"""The functions of manymat.h. Handles, patterns, orders and pointers are integers, and errors are raised."""

from ._operand import Batch, Numbers

def version() -> int: ...
def create(device: str, threads: int, stream: int, main_thread: int, /) -> tuple[int, int]:
    """Return a handle whose long calls run signal handlers, and the number of its GPU, or -1."""

def synchronize(handle: int, /) -> None: ...
def allocate(handle: int, size: int, /) -> int: ...
def release(handle: int, address: int, /) -> None:
    """Free memory. Finalizers call this, also in forked processes, so it raises nothing."""

def copy(handle: int, destination: Batch, source: Batch, /) -> None: ...
def create_pattern(n: int, rows: memoryview, cols: memoryview, /) -> int:
    """Analyse equally many int64 indices, which count from 0."""

def destroy_pattern(pattern: int, /) -> None:
    """Like release, raise nothing."""

def create_orders(each: memoryview, /) -> int:
    """Sort matrices by their int64 orders."""

def destroy_orders(orders: int, /) -> None:
    """Like release, raise nothing."""

def outputs(operation: str, flags: int, numbers: Numbers | None, inputs: list[Batch], /) -> list[Batch]: ...
def run(
    handle: int,
    operation: str,
    flags: int,
    numbers: Numbers | None,
    inputs: list[Batch],
    outputs: list[Batch],
    status: int,
    /,
) -> tuple[str, bytes] | None:
    """If status is 0 and matrices are flagged, return the message and the array of manymat_failure."""

def describe(source: object, code: int, axes: int, /) -> Batch | None:
    """Describe a buffer or a DLPack capsule, whose items have the given axes, or return None if no strides can.

    The description is valid for as long as the source lives.
    """

def to_dlpack(owner: object, address: int, code: int, shape: tuple[int, ...], gpu: int, /) -> object:
    """Return a capsule for row-major memory of a GPU, which keeps the owner alive."""
