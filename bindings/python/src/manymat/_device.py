"""Devices, and arrays that stay on a GPU without any other library."""

import functools
import math
import threading
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _native
from ._operand import CODES, DTYPES, SCALAR, Batch, Shape

# CUDA's special streams. To the driver, 0 is the legacy default stream too.
LEGACY_STREAM, _PER_THREAD_STREAM = 1, 2

# DLPack's kinds of memory.
HOST, CUDA, PINNED, MANAGED = 1, 2, 3, 13


@functools.cache
def _open(name: str, threads: int, stream: int, thread: int) -> tuple[int, int]:
    """Return a handle and its GPU. It keeps its stream, so threads can share it, and it lasts, as graphs need."""
    return _native.create(name, threads, stream, threading.main_thread().ident or 0)


def handle_of(name: str, threads: int = 0, stream: int = 0) -> int:
    """Return the handle of a device that works on the given CUDA stream."""
    return _open(name, threads, stream, threading.get_ident() if stream == _PER_THREAD_STREAM else 0)[0]


def release_with(owner: object, release: Callable[..., None], *arguments: int) -> None:
    """Call release when the owner is dropped, but not at exit, when other threads may still use what it releases."""
    finalizer: Any = weakref.finalize(owner, release, *arguments)
    finalizer.atexit = False


class Device:
    """A place to run calls and keep arrays.

    The name is "cpu", "cuda" for the first usable GPU, "cuda:N", or "auto", which runs each call wherever it should end
    first. A call on the CPU uses at most the given threads; 0 is all. An unusable GPU raises NoGPUError.
    """

    def __init__(self, name: str = "auto", threads: int = 0) -> None:
        _, gpu = _open(name, threads, 0, 0)
        self.gpu = gpu if gpu >= 0 else None
        self.name = f"cuda:{gpu}" if gpu >= 0 else name
        self.threads = threads

    def __repr__(self) -> str:
        return f"manymat.Device({self.name!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Device) and (self.name, self.threads) == (other.name, other.threads)

    def __hash__(self) -> int:
        return hash((self.name, self.threads))

    def array(self, data: ArrayLike, dtype: DTypeLike | None = None) -> "Array":
        """Return a copy of host data in the device's memory. Types that Array lacks become float64."""
        source = np.asarray(data, dtype)
        if dtype is None and source.dtype not in CODES:
            source = source.astype(np.complex128 if source.dtype.kind == "c" else np.float64)
        source = np.require(source, requirements=["C", "A"])
        result = self.empty(source.shape, source.dtype)
        _native.copy(handle_of(self.name), _elements(result), _elements(source))
        return result

    def empty(self, shape: Shape, dtype: DTypeLike = np.float64) -> "Array":
        """Return an array in the device's memory, whose elements are undefined."""
        return Array(self, shape, dtype)

    def synchronize(self) -> None:
        """Wait for the calls on this device's Arrays that were made with check=False."""
        _native.synchronize(handle_of(self.name))


class Array:
    """A row-major array of float32, float64, complex64, complex128 or int32 in the memory of a Device.

    Functions return Arrays for Arrays, and work on CUDA's legacy default stream. Other libraries take them without a
    copy, by their from_dlpack.
    """

    def __init__(self, device: Device, shape: Shape, dtype: DTypeLike = np.float64) -> None:
        self._device, self._shape, self._dtype = device, tuple(map(int, shape)), np.dtype(dtype)
        if self._dtype not in CODES:
            raise TypeError(f"an Array cannot hold {self._dtype}: use one of {', '.join(map(str, DTYPES))}")
        if min(self._shape, default=0) < 0:
            raise ValueError(f"shape {self._shape} has a negative length")
        self._host = np.empty(self._shape, self._dtype) if device.gpu is None else None
        if self._host is None:
            size = math.prod(self._shape) * self._dtype.itemsize
            self._address = _native.allocate(handle_of(device.name), size)
            release_with(self, _native.release, handle_of(device.name), self._address)

    @property
    def device(self) -> Device:
        return self._device

    @property
    def shape(self) -> Shape:
        return self._shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._dtype

    @property
    def ndim(self) -> int:
        return len(self._shape)

    def __repr__(self) -> str:
        return f"<manymat.Array of shape {self._shape} and type {self._dtype} on {self._device.name}>"

    def numpy(self) -> NDArray[Any]:
        """Return a copy in host memory, after all earlier calls on the array."""
        result = np.empty(self._shape, self._dtype)
        _native.copy(handle_of(self._device.name), _elements(result), _elements(self))
        return result

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("an Array becomes a NumPy array only by a copy")
        return np.asarray(self.numpy(), dtype)

    def __reduce__(self) -> tuple[Any, ...]:
        """Make copies and pickles of the elements, and not of their address."""
        return self._device.array, (self.numpy(),)

    def __dlpack_device__(self) -> tuple[int, int]:
        return (HOST, 0) if self._device.gpu is None else (CUDA, self._device.gpu)

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        if dl_device is not None and tuple(dl_device) != self.__dlpack_device__():
            raise BufferError(f"the Array is on {self._device.name}: fetch it with numpy()")
        if copy:
            return self._device.array(self.numpy()).__dlpack__(stream=stream)
        if self._host is not None:
            return self._host.__dlpack__()
        if stream not in (None, -1, LEGACY_STREAM):
            self._device.synchronize()
        return _native.to_dlpack(self, self._address, CODES[self._dtype], self._shape, self.__dlpack_device__()[1])


def _elements(array: Array | NDArray[Any]) -> Batch:
    """Describe an aligned row-major array as a batch of numbers."""
    batch = _native.describe(array.__dlpack__() if isinstance(array, Array) else array, CODES[array.dtype], SCALAR)
    assert batch is not None
    return batch
