"""Prints the time of a call on one tiny matrix and, with PyTorch on a GPU, that of inv on large batches."""

import timeit
from collections.abc import Callable
from functools import partial

import numpy as np
import torch

import manymat


def microseconds(call: Callable[[], object], number: int) -> float:
    """Return the best of five means."""
    call()
    return min(timeit.repeat(call, number=number, repeat=5)) / number * 1e6


def small_calls() -> None:
    arrays = {"NumPy": np.eye(4), "PyTorch on the CPU": torch.eye(4, dtype=torch.float64)}
    if torch.cuda.is_available():
        arrays["PyTorch on the GPU"] = torch.eye(4, dtype=torch.float64, device="cuda")
    for name, a in arrays.items():
        checked, unchecked = (microseconds(partial(manymat.inv, a, check=c), 1000) for c in (True, False))
        print(f"inv of one 4×4 of {name}: {checked:.1f} µs, and {unchecked:.1f} µs with check=False")


def large_batches() -> None:
    def waited(invert: Callable[[torch.Tensor], object], a: torch.Tensor) -> None:
        invert(a)
        torch.cuda.synchronize()

    for n in (4, 8, 16, 32):
        a = torch.randn(2**27 // n**2, n, n, dtype=torch.float64, device="cuda")
        ours = microseconds(partial(waited, manymat.inv, a), 4) * 1e3 / len(a)
        theirs = microseconds(partial(waited, torch.linalg.inv, a), 1) * 1e3 / len(a)
        print(f"inv of {len(a)} float64 matrices of order {n}: {ours:.3g} ns each; torch.linalg.inv: {theirs:.3g} ns")


if __name__ == "__main__":
    small_calls()
    if torch.cuda.is_available():
        large_batches()
