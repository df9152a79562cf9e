"""Running one operation on the caller's arrays. Every step here counts towards the time of a small call."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypedDict

from . import _native
from ._device import Device, handle_of
from ._errors import flagged_error
from ._libraries import NUMPY, Library, library_of
from ._mixed import Orders
from ._operand import DTYPES, I32, Batch, Numbers, Shape
from ._plan import Axes, Layout, Plan, Role, plan
from ._table import PACKED, PIVOTS_FROM_ZERO, REPRODUCIBLE, WAIT


class Controls(TypedDict, total=False):
    """The keywords that every function takes, besides check."""

    device: str | Device | None
    out: Any
    reproducible: bool
    orders: Orders | None


_CONTROLS = Controls.__optional_keys__ | {"check"}


class Call:
    """An operation that has run, or is enqueued, on arguments in the table's order.

    It has the batch's shape, the Batches of its inputs, and its outputs with their batches.
    """

    # Outputs go to the library and the GPU of the array _like.
    _library, _like, _gpu = NUMPY, None, None
    _given: Sequence[Any] = ()
    _status = None

    def __init__(
        self,
        operation: str,
        arguments: Sequence[Any],
        controls: Mapping[str, Any],
        flags: int = 0,
        numbers: Numbers | None = None,
        axes: Axes = (),
    ) -> None:
        if controls and not controls.keys() <= _CONTROLS:
            raise TypeError(f"{operation}: unexpected keyword argument {min(controls.keys() - _CONTROLS)!r}")
        self._operation = operation
        self._held: list[object] = []  # what the batches point to
        arrays, outlines = [], []
        for argument in arguments:
            library = library_of(argument)
            array = library.accept(argument)
            if library is not NUMPY:
                self._follow(library, array)
            code, shape = library.code(array), array.shape
            arrays.append((library, array, code, shape))
            outlines.append((library.needed_code(array) if code is None else code, shape))
        self.handle = self._choose_handle(controls.get("device"))
        planner: Callable[..., Plan] = plan
        if (orders := controls.get("orders")) is not None:
            if not isinstance(orders, Orders):
                raise TypeError(f"{operation}: orders must be a manymat.Orders, not {type(orders).__name__}")
            planner, flags, numbers = orders._plan, flags | PACKED, orders._among(numbers)
        self.shape, inputs, outputs = planner(operation, flags, numbers, axes, self._library.widest(), *outlines)
        self.inputs = list(map(self._take_input, arrays, inputs))
        self._make_outputs(outputs, controls.get("out"))

        check, address = controls.get("check", True), 0
        if not check:
            self._status = self._library.empty(self._like, self.shape, I32)
            address = self._library.address(self._status, I32)
        self._modes = PIVOTS_FROM_ZERO | (REPRODUCIBLE if controls.get("reproducible") else 0)
        if check or not self._library.asynchronous:
            self._modes |= WAIT
        flags |= self._modes
        self._flagged = _native.run(self.handle, operation, flags, numbers, self.inputs, self.batches, address)

    def _follow(self, library: Library, array: Any) -> None:
        gpu = library.gpu(array)
        if self._like is not None and (library is not self._library or gpu != self._gpu):
            raise ValueError(
                f"{self._operation}: the inputs are of {_where(self._library, self._gpu)} and of "
                f"{_where(library, gpu)}: only NumPy's arrays mix with others"
            )
        self._library, self._like, self._gpu = library, array, gpu

    def _choose_handle(self, device: str | Device | None) -> int:
        if device is not None and not isinstance(device, Device):
            device = Device(str(device))  # which also serves a torch.device
        if self._gpu is None:
            device = device or self._library.device(self._like)
            return handle_of(device.name, device.threads) if device else handle_of("auto")
        name = f"cuda:{self._gpu}"
        if device and device.name not in ("auto", name):
            raise ValueError(f"{self._operation}: the inputs are on {name}, but the device is {device.name}")
        return handle_of(name, 0, self._library.stream(self._gpu))

    def _take_input(self, given: tuple[Library, Any, int | None, Shape], role: Role) -> Batch:
        """Describe an input, or a copy if its type, its shape or its strides will not do."""
        (library, array, own_code, own_shape), (shape, code, axes) = given, role
        if own_code == code and own_shape == shape:
            self._held.append(source := library.export(array))
            if batch := _native.describe(source, code, axes):
                return batch
        return self.describe(library.pack(array, shape, code), code, axes)

    def _make_outputs(self, roles: list[tuple[Role, Layout]], out: Any) -> None:
        if out is not None:
            self._given = out if isinstance(out, tuple | list) else (out,)
            if len(self._given) > len(roles):
                raise ValueError(f"{self._operation}: out has {len(self._given)} arrays, for {len(roles)} outputs")
        self.outputs, self.batches = [], []
        for i, ((shape, code, axes), layout) in enumerate(roles):
            if i < len(self._given) and (array := self._given[i]) is not None:
                self._check_output(array, shape, code)
                self.batches.append(self.describe(array, code, axes))
            else:
                array = self._library.empty(self._like, shape, code)
                self.batches.append((self._library.address(array, code), *layout))
            self.outputs.append(array)

    def _check_output(self, array: Any, shape: Shape, code: int) -> None:
        library = library_of(array)
        library.overwrite(array)
        if library is not self._library or library.gpu(array) != self._gpu:
            raise ValueError(f"{self._operation}: out must be of {_where(self._library, self._gpu)}, as the inputs are")
        if library.code(array) != code or array.shape != shape:
            raise ValueError(
                f"{self._operation}: out has type {array.dtype} and shape {tuple(array.shape)}, "
                f"but must have {DTYPES[code]} and {shape}"
            )

    def describe(self, array: Any, code: int, axes: int) -> Batch:
        """Return the batch of an array, which is kept for as long as the call."""
        self._held.append(source := library_of(array).export(array))
        batch = _native.describe(source, code, axes)
        if batch is None:
            raise ValueError(f"{self._operation}: out must be aligned, with one stride for all the axes of its batch")
        return batch

    def empty(self, item: Shape, code: int, axes: int) -> tuple[Any, Batch]:
        """Return a new array with an item for each matrix of the call."""
        array = self._library.empty(self._like, self.shape + item, code)
        return array, self.describe(array, code, axes)

    def then(
        self, operation: str, flags: int, inputs: list[Batch], outputs: list[Batch], numbers: Numbers | None = None
    ) -> None:
        """Run a further operation towards the result. Only the first reports flagged matrices."""
        _native.run(self.handle, operation, flags | self._modes, numbers, inputs, outputs, 0)

    def result(self, collect: Callable[..., Any] | None = None) -> Any:
        """Return the only output, or all as collected, or raise for flagged matrices. check=False adds the status."""
        publish = self._library.publish
        result = collect(*map(publish, self.outputs)) if collect else publish(self.outputs[0])
        if self._status is not None:
            return result, publish(self._status)
        if self._flagged:
            raise flagged_error(*self._flagged, result)
        return result


def _where(library: Library, gpu: int | None) -> str:
    return f"{library.name} on " + ("the host" if gpu is None else f"cuda:{gpu}")
