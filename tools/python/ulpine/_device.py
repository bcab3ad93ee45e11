"""Python functions as a device. native/python_device.cpp calls the public methods."""

import math
import os
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from types import FrameType
from typing import Any

import numpy as np

from ulpine import _native
from ulpine._arrays import FLOATING, STORAGE, HostArray, Mismatch, as_bytes
from ulpine._frameworks import NumPy, Shape
from ulpine._signature import Signature

Function = Callable[..., object]
# What Python, PyTorch and Triton raise when the machine has too little for a call.
_DEVICE_LIMITS = ["MemoryError", "_ArrayMemoryError", "OutOfMemoryError", "OutOfResources"]
# A function makes copies and temporaries of its own.
_MOST_BYTES = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 4


@dataclass(frozen=True)
class Terms:
    """What a function asks of its caller."""

    requires: Sequence[str] = ()
    alignment: int = 1
    in_place: str | None = None

    def __post_init__(self) -> None:
        if self.alignment not in [1 << n for n in range(9)]:
            raise _native.InputError(f"alignment is a power of two to 256, not {self.alignment}")


def describe(error: BaseException, file: str | None = None) -> str:
    """The error on one short line, with the last place in `file` that it passed."""
    text = " ".join(str(error).encode(errors="replace").decode().replace("\0", " ").split())
    if len(text) > 500:
        text = f"{text[:250]} … {text[-250:]}"
    lines = [
        f" ({Path(file).name}:{line})"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if file == frame.f_code.co_filename
    ]
    return f"{type(error).__name__}{': ' * bool(text)}{text}{lines[-1] if lines else ''}"


def _is_plumbing(frame: FrameType) -> bool:
    return str(frame.f_globals.get("__name__")).partition(".")[0] in ("ulpine", "torch")


class Kernel:
    """A function as one op. `profile` is what it has unless the user says otherwise."""

    def __init__(
        self, function: Function, signature: Signature, terms: Terms, profile: str = "eager"
    ) -> None:
        self.function = function
        self.profile = profile
        self.signature = signature
        names = signature.op.sizes + signature.op.scalars
        self.requirements = [_native.Expression(text, "requires", names) for text in terms.requires]
        self.restrictions = list(terms.requires)
        if terms.alignment > 1:
            self.restrictions.append(f"tensors aligned to {terms.alignment} bytes")
        # From an output to the input whose contents it starts with.
        self.overwrites = {o.name: o.name for o in signature.outputs if o.is_read}
        if terms.in_place is not None:
            output = self._output_like(terms.in_place)
            self.overwrites[output] = terms.in_place
            self.restrictions.append(f"{output} overwrites {terms.in_place}")

    def _output_like(self, name: str) -> str:
        forms = [(i.extents, i.fixed_type) for i in self.signature.inputs if i.name == name]
        for output in self.signature.outputs:
            if not output.is_read and (output.extents, output.fixed_type) in forms:
                return output.name
        raise _native.InputError(
            f"in_place should name an input of an output's shape, not {name!r}: {self.signature}"
        )

    def call(self, inputs: list[Any], keywords: dict[str, float]) -> object:
        try:
            with np.errstate(all="ignore"):  # Hard inputs overflow on purpose.
                return self.function(*inputs, **keywords)
        except Mismatch as error:
            raise _native.KernelRaised(f"returned a bad result: {error}") from None
        except (Exception, SystemExit) as error:
            frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)][1:]
            own = [frame for frame in frames if not _is_plumbing(frame)] or frames
            text = describe(error, own[0].f_code.co_filename if frames else None)
            if isinstance(error, ImportError) or type(error).__name__ in _DEVICE_LIMITS:
                raise _native.Unavailable(f"the function cannot run here: {text}") from None
            if isinstance(error, TypeError) and not frames:
                text += f"; it is called as {self.signature}"
            raise _native.KernelRaised(f"raised {text}") from None


@dataclass(frozen=True)
class _Placed:
    type: str
    shape: Shape
    memory: Any


class FunctionDevice:
    """`kernels` are by op and type. `isolated` says that a crash costs only a worker."""

    def __init__(
        self,
        kernels: Mapping[tuple[str, str], Kernel],
        framework: NumPy,
        alignment: int,
        *,
        isolated: bool,
    ) -> None:
        self.name = framework.name
        self.driver = framework.driver
        self.alignment = alignment
        self.fenced = isolated and framework.on_host
        self._isolated = isolated
        self._framework = framework
        self._buffers: dict[int, Any] = {}
        self._kernels = kernels
        packed = (kernel.signature.op.packed for kernel in kernels.values())
        self.definitions = [*dict.fromkeys(filter(None, packed))]
        for _, type in kernels:
            framework.require_type(type)

    def profile_of(self, op: str, type: str) -> str:
        kernel = self._kernels.get((op, type))
        return kernel.profile if kernel and type != "f32" else ""

    def refusal(
        self, op: str, type: str, sizes: list[int], scalars: list[float]
    ) -> tuple[str, bool, list[str]]:
        """Why not, if not; whether by a declared limit; and those limits."""
        kernel = self._kernels.get((op, type))
        if kernel is None:
            return f"it has no function for {op} in {type}", False, []
        for requirement in kernel.requirements if sizes else []:
            if not abs(requirement.evaluate(_variables(kernel.signature, sizes, scalars))) > 0:
                return f"it requires {requirement.text}", True, kernel.restrictions
        if sizes and _bytes_of(kernel.signature, type, sizes) > _MOST_BYTES:
            return "its tensors would take over a quarter of the machine's memory", False, []
        return "", False, kernel.restrictions

    def allocate(self, buffer: int, size: int, fence_after: bool) -> None:
        self._buffers[buffer] = self._framework.allocate(size, fence_after)

    def release(self, buffer: int) -> None:
        del self._buffers[buffer]

    def upload(self, buffer: int, offset: int, source: memoryview) -> None:
        to = self._buffers[buffer][offset : offset + len(source)]
        self._framework.copy(to, np.frombuffer(source, np.uint8))

    def download(self, buffer: int, offset: int, to: memoryview) -> None:
        source = self._buffers[buffer][offset : offset + len(to)]
        self._framework.copy(np.frombuffer(to, np.uint8), source)

    def run(
        self,
        op: str,
        type: str,
        sizes: list[int],
        scalars: list[float],
        places: list[tuple[int, int]],
    ) -> None:
        kernel = self._kernels[op, type]
        signature = kernel.signature
        placed = {}
        for operand, (buffer, offset) in zip(signature.op.operands, places, strict=True):
            element = operand.fixed_type or type
            shape = tuple(signature.op.shape_of(operand, sizes))
            end = offset + math.prod(shape) * np.dtype(STORAGE[element]).itemsize
            placed[operand.name] = _Placed(element, shape, self._buffers[buffer][offset:end])
        for output, source in kernel.overwrites.items():
            if output != source:
                self._write(placed[output], self._read(placed[source]))
                placed[source] = placed[output]

        inputs = {operand.name: self._array(placed[operand.name]) for operand in signature.inputs}
        variables = _variables(signature, sizes, scalars)
        with self._watching_device(signature, variables), self._framework.current():
            result = kernel.call([*inputs.values()], {k: variables[k] for k in signature.keywords})
        if result is None and len(kernel.overwrites) == len(signature.outputs):
            result = [inputs[kernel.overwrites[output.name]] for output in signature.outputs]
        try:
            # Integers were passed as wider copies. The judge must see any change to those too.
            arrays = [
                HostArray.of(n, a) for n, a in inputs.items() if placed[n].type not in FLOATING
            ]
            arrays += signature.unpack(result)
            contents = [array.stored(placed[array.name].type) for array in arrays]
            for array in arrays:
                array.require_shape(placed[array.name].shape)
        except Exception as error:  # An array of the function's own kind may raise anything.
            text = str(error) if isinstance(error, Mismatch) else describe(error)
            raise _native.KernelRaised(f"returned a bad result: {text}") from None
        for array, values in zip(arrays, contents, strict=True):
            self._write(placed[array.name], values)

    @contextmanager
    def _watching_device(self, signature: Signature, variables: dict[str, float]) -> Iterator[None]:
        """Waits for the work of the block. An error that outlasts it is the end of the device."""
        try:
            yield
        finally:
            try:
                self._framework.synchronize()
            except RuntimeError as error:
                text = f"broke its device: {describe(error)}"
                if self._isolated:
                    raise _native.KernelFault(text) from None
                call = " ".join(f"{name}={value}" for name, value in variables.items())
                raise RuntimeError(
                    f"{signature.name} at {call} {text}\nThis process cannot go on with it. "
                    "`python -m ulpine check FILE.py:FUNCTION` can, and names the cause."
                ) from None

    def _read(self, placed: _Placed) -> Any:
        values = np.empty(placed.shape, STORAGE[placed.type])
        if values.size:
            self._framework.copy(as_bytes(values), placed.memory)
        return values

    def _write(self, placed: _Placed, values: Any) -> None:
        if values.size:
            self._framework.copy(placed.memory, as_bytes(values))

    def _array(self, placed: _Placed) -> Any:
        if placed.type in FLOATING:
            return self._framework.floating(placed.memory, placed.type, placed.shape)
        return self._framework.integer(self._read(placed))


def _bytes_of(signature: Signature, type: str, sizes: list[int]) -> int:
    return sum(
        math.prod(signature.op.shape_of(o, sizes))
        * np.dtype(STORAGE[o.fixed_type or type]).itemsize
        for o in signature.op.operands
    )


def _variables(signature: Signature, sizes: list[int], scalars: list[float]) -> dict[str, float]:
    return dict(zip(signature.op.sizes + signature.op.scalars, sizes + scalars, strict=True))
