"""The kinds of array that tests run on. A missing library skips its tests, unless MANYMAT_REQUIRE_TOOLS is set."""

import importlib
import os
from collections.abc import Callable
from typing import Any

import numpy as np
import pytest

import manymat

Convert = Callable[[Any], Any]


def library(name: str) -> Any:
    required = os.environ.get("MANYMAT_REQUIRE_TOOLS") and name != "cupy"
    return importlib.import_module(name) if required else pytest.importorskip(name)


def to_numpy(x: Any) -> Any:
    return x.cpu().numpy() if hasattr(x, "cpu") else x.get() if hasattr(x, "get") else np.asarray(x)


def own(device: str) -> Convert:
    try:
        return manymat.Device(device).array
    except manymat.NoGPUError as error:
        pytest.skip(str(error))


def of_torch(device: str) -> Convert:
    torch = library("torch")
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("PyTorch has no GPU")
    return lambda x: torch.tensor(x, device=device)


def of_jax(device: str) -> Convert:
    jax = library("jax")
    jax.config.update("jax_enable_x64", True)
    if device == "cuda" and jax.default_backend() != "gpu":
        pytest.skip("JAX has no GPU")
    return lambda x: jax.device_put(x, jax.devices(device)[0])


KINDS: dict[str, Callable[[], Convert]] = {
    "numpy": lambda: np.array,
    "own-cpu": lambda: own("cpu"),
    "own-cuda": lambda: own("cuda"),
    "torch-cpu": lambda: of_torch("cpu"),
    "torch-cuda": lambda: of_torch("cuda"),
    "jax-cpu": lambda: of_jax("cpu"),
    "jax-cuda": lambda: of_jax("cuda"),
    "cupy-cuda": lambda: library("cupy").array,
}


@pytest.fixture(params=KINDS)
def convert(request: pytest.FixtureRequest) -> Convert:
    """A function that copies a NumPy array to each kind."""
    return KINDS[request.param]()


class Random:
    """Makes normal arrays of one type, and compares results within its precision."""

    def __init__(self, dtype: str) -> None:
        self.dtype, self._rng = np.dtype(dtype), np.random.default_rng(0)

    def __call__(self, *shape: int) -> Any:
        x, y = self._rng.standard_normal((2, *shape))
        return (x + 1j * y if self.dtype.kind == "c" else x).astype(self.dtype)

    def regular(self, *shape: int) -> Any:
        """Return well-conditioned matrices whose rows need exchanging."""
        n = shape[-1]
        return self(*shape) + 2 * n * np.eye(n, dtype=self.dtype)[::-1]

    def definite(self, *shape: int) -> Any:
        a = self.regular(*shape) / shape[-1]
        return a @ adjoint(a)

    def same(self, got: Any, want: Any) -> None:
        """Compare types, shapes and values."""
        got, want = to_numpy(got), np.asarray(want)
        tolerance = 200 * np.finfo(self.dtype).eps * np.abs(want).max(initial=1)
        np.testing.assert_allclose(got, want, rtol=0, atol=tolerance, strict=True)


@pytest.fixture(params=["float32", "float64", "complex64", "complex128"])
def random(request: pytest.FixtureRequest) -> Random:
    return Random(request.param)


@pytest.fixture
def double() -> Random:
    return Random("float64")


def adjoint(a: Any) -> Any:
    return a.conj().swapaxes(-1, -2)
