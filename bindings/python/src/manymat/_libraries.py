"""How to take and make the arrays of each library. None is imported before one of its arrays is seen."""

import sys
from typing import Any

import numpy as np

from . import _native
from ._device import CUDA, HOST, LEGACY_STREAM, MANAGED, PINNED, Array, Device
from ._operand import C64, C128, CODES, DTYPES, F32, F64, I32, SCALAR, Shape


class Library:
    """NumPy, and the base of the others. Its methods but accept take what that has returned."""

    name = "NumPy"
    # Whether memory stays valid for work that is enqueued on stream(), even if the array is dropped.
    asynchronous = True

    def accept(self, x: Any) -> Any:
        """Return the array that an argument stands for, or raise why it cannot be used."""
        return np.asarray(x)

    def code(self, x: Any) -> int | None:
        """Return the code of the array's type, if it has one."""
        return CODES.get(x.dtype)

    def needed_code(self, x: Any) -> int:
        """Return the code of the least type that holds the array's: I32 for all integers and booleans."""
        code = self.code(x)
        return self._nearest_code(x) if code is None else code

    def _nearest_code(self, x: Any) -> int:
        dtype = np.dtype(x.dtype)
        if dtype.kind in "biu":
            return I32
        if dtype.kind == "f" and dtype.itemsize <= 8:
            return F64 if dtype.itemsize == 8 else F32
        if dtype.kind == "c" and dtype.itemsize <= 16:
            return C128 if dtype.itemsize == 16 else C64
        raise TypeError(f"arrays of {dtype} are not supported: use float32, float64, complex64 or complex128")

    def widest(self) -> int:
        """Return the code of the widest type that the library computes in."""
        return C128

    def gpu(self, x: Any) -> int | None:
        """Return the number of the GPU that holds the array."""
        return None

    def device(self, x: Any) -> Device | None:
        """Return the device that the array asks to be run on, if it does."""
        return None

    def stream(self, gpu: int) -> int:
        """Return the caller's current CUDA stream."""
        return 0

    def export(self, x: Any) -> object:
        """Return a buffer or a DLPack capsule that is ready for the current stream."""
        return x

    def pack(self, x: Any, shape: Shape, code: int) -> Any:
        """Return a row-major copy, broadcast to the shape and of the given type."""
        return np.array(np.broadcast_to(x, shape), DTYPES[code], order="C")

    def empty(self, like: Any, shape: Shape, code: int) -> Any:
        """Return an array for an output, on the device of another."""
        return np.empty(shape, DTYPES[code])

    def address(self, x: Any, code: int) -> int:
        """Return where the elements of a result of empty begin."""
        batch = _native.describe(library_of(x).export(x), code, SCALAR)
        assert batch is not None
        return batch[0]

    def overwrite(self, x: Any) -> None:
        """Raise unless the caller's array can be an output."""
        if not isinstance(x, np.ndarray) or not x.flags.writeable:
            raise ValueError("out must be an array that can be written")

    def publish(self, x: Any) -> Any:
        """Return an output as the caller should get it."""
        return x if x.ndim else x[()]


class _Mutable(Library):
    """A library whose arrays can all be written, and that has no scalars."""

    def accept(self, x: Any) -> Any:
        return x

    def overwrite(self, x: Any) -> None:
        """Allow it."""

    def publish(self, x: Any) -> Any:
        return x


class _Own(_Mutable):
    name = "manymat"

    def gpu(self, x: Array) -> int | None:
        return x.device.gpu

    def device(self, x: Array) -> Device:
        return x.device

    def export(self, x: Array) -> object:
        return x.__dlpack__()

    def pack(self, x: Array, shape: Shape, code: int) -> Array:
        return x.device.array(super().pack(x.numpy(), shape, code))

    def empty(self, like: Array, shape: Shape, code: int) -> Array:
        return like.device.empty(shape, DTYPES[code])


class _Torch(_Mutable):
    name = "PyTorch"

    def __init__(self, torch: Any) -> None:
        self._torch = torch
        self._dtypes = [getattr(torch, dtype.name) for dtype in DTYPES]
        self._codes = {dtype: code for code, dtype in enumerate(self._dtypes)}
        self._unpack_dual = torch.autograd.forward_ad.unpack_dual
        # The public way to the stream takes microseconds; PyTorch's compiler uses this one.
        self._stream = getattr(
            torch._C, "_cuda_getCurrentRawStream", lambda gpu: torch.cuda.current_stream(gpu).cuda_stream
        )

    def accept(self, x: Any) -> Any:
        if x.requires_grad or self._unpack_dual(x)[1] is not None:
            raise ValueError("the tensor tracks gradients, which manymat does not compute: pass tensor.detach()")
        if not (x.is_cuda or x.is_cpu) or x.layout != self._torch.strided:
            raise TypeError(f"a tensor must be dense and on the CPU or a CUDA device, not {x.layout} on {x.device}")
        return x.resolve_conj().resolve_neg() if x.is_conj() or x.is_neg() else x

    def code(self, x: Any) -> int | None:
        return self._codes.get(x.dtype)

    def _nearest_code(self, x: Any) -> int:
        return C64 if x.is_complex() else F32 if x.is_floating_point() else I32

    def gpu(self, x: Any) -> int | None:
        return x.get_device() if x.is_cuda else None

    def stream(self, gpu: int) -> int:
        return int(self._stream(gpu))

    def export(self, x: Any) -> object:
        return self._torch.to_dlpack(x)

    def pack(self, x: Any, shape: Shape, code: int) -> Any:
        return self.empty(x, shape, code).copy_(x)

    def empty(self, like: Any, shape: Shape, code: int) -> Any:
        dtype, lengths = self._dtypes[code], shape or ((),)  # PyTorch is slow to parse a tuple, or a keyword.
        return like.new_empty(*lengths) if like.dtype is dtype else like.new_empty(*lengths, dtype=dtype)

    def address(self, x: Any, code: int) -> int:
        return int(x.data_ptr())

    def overwrite(self, x: Any) -> None:
        if self.accept(x) is not x:
            raise ValueError("out must not be a conjugated or negated view")
        if not x.is_inference():  # A graph that has saved the tensor must learn of the change.
            self._torch.autograd.graph.increment_version(x)


class _CuPy(_Mutable):
    name = "CuPy"

    def __init__(self, cupy: Any) -> None:
        self._cupy = cupy

    def gpu(self, x: Any) -> int:
        return int(x.device.id)

    def stream(self, gpu: int) -> int:
        return int(self._cupy.cuda.get_current_stream(gpu).ptr)

    def export(self, x: Any) -> object:
        return x.__dlpack__(stream=-1)

    def pack(self, x: Any, shape: Shape, code: int) -> Any:
        with x.device:
            return self._cupy.broadcast_to(x, shape).astype(DTYPES[code], order="C")

    def empty(self, like: Any, shape: Shape, code: int) -> Any:
        with like.device:
            return self._cupy.empty(shape, DTYPES[code])


class _Standard(Library):
    """A library of the array API standard, such as JAX. Its arrays may be immutable, so it adopts outputs of ours."""

    asynchronous = False

    def __init__(self, namespace: Any) -> None:
        self.name, self._namespace = namespace.__name__, namespace
        self._dtypes = [getattr(namespace, dtype.name) for dtype in DTYPES]

    def accept(self, x: Any) -> Any:
        try:
            kind, _ = x.__dlpack_device__()
        except (AttributeError, TypeError) as error:
            raise TypeError(f"{type(x).__name__} has no memory: manymat cannot be traced or differentiated") from error
        if kind not in (HOST, CUDA, PINNED, MANAGED):
            raise TypeError(f"an array must be on the CPU or a CUDA device, not on {x.device}")
        return x

    def code(self, x: Any) -> int | None:
        return self._dtypes.index(x.dtype) if x.dtype in self._dtypes else None

    def _nearest_code(self, x: Any) -> int:
        return F32 if self._namespace.isdtype(x.dtype, "real floating") else I32

    def widest(self) -> int:
        return self._dtypes.index(self._namespace.result_type(self._dtypes[C128]))

    def gpu(self, x: Any) -> int | None:
        kind, number = x.__dlpack_device__()
        return int(number) if kind in (CUDA, MANAGED) else None

    def export(self, x: Any) -> object:
        return x.__dlpack__() if self.gpu(x) is None else x.__dlpack__(stream=LEGACY_STREAM)

    def pack(self, x: Any, shape: Shape, code: int) -> Any:
        xp = self._namespace
        return xp.reshape(xp.astype(xp.reshape(xp.broadcast_to(x, shape), (-1,)), self._dtypes[code]), shape)

    def empty(self, like: Any, shape: Shape, code: int) -> Array:
        gpu = self.gpu(like)
        return Device("cpu" if gpu is None else f"cuda:{gpu}").empty(shape, DTYPES[code])

    def overwrite(self, x: Any) -> None:
        raise ValueError(f"out cannot be an array of {self.name}")

    def publish(self, x: Array) -> Any:
        return self._namespace.from_dlpack(x)


NUMPY = Library()
_known: dict[type, Library] = {np.ndarray: NUMPY, Array: _Own()}
_by_name: dict[str, Library] = {}


def library_of(x: Any) -> Library:
    """Return the library of an argument. NumPy takes whatever no other owns, such as lists."""
    library = _known.get(type(x))
    if library is None:
        found = _identify(x)
        library = _known[type(x)] = _by_name.setdefault(found.name, found)
    return library


def _identify(x: Any) -> Library:
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    if torch and isinstance(x, torch.Tensor):
        return _Torch(torch)
    if cupy and isinstance(x, cupy.ndarray):
        return _CuPy(cupy)
    if hasattr(x, "__array_namespace__") and x.__array_namespace__() is not np:
        return _Standard(x.__array_namespace__())
    return NUMPY
