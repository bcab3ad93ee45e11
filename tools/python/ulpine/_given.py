"""A user's own arrays as calls of an op.

Where the op has independent rows, any leading dimensions are those rows. Otherwise
they are a batch of calls, and an input without them is shared by all.
"""

import math
import numbers
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ulpine import _native
from ulpine._arrays import FLOATING, HostArray, Mismatch, as_bytes
from ulpine._frameworks import Shape
from ulpine._signature import Signature


def _type_of(signature: Signature, arrays: Sequence[HostArray]) -> str:
    first = next(a for o, a in zip(signature.inputs, arrays, strict=True) if not o.fixed_type)
    for type, dtype in FLOATING.items():
        if first.dtype == dtype:
            return type
    raise Mismatch(f"{first.name} is {first.dtype}, and should be float32, float16 or bfloat16")


class Given:
    def __init__(
        self, signature: Signature, inputs: Sequence[object], keywords: Mapping[str, float]
    ) -> None:
        if len(inputs) != len(signature.inputs) or {*keywords} != {*signature.keywords}:
            given = ", ".join([f"{len(inputs)} tensor{'s' * (len(inputs) != 1)}", *keywords])
            raise TypeError(f"the op is {signature}, but was given {given}")
        hidden = {name: keywords[name] for name in signature.hidden_sizes}
        for name, size in hidden.items():
            if not isinstance(size, numbers.Integral) or not 0 <= int(size) < 2**63:
                raise ValueError(f"{name} should be a whole number, not {size!r}")
        arrays = [HostArray.of(o.name, x) for o, x in zip(signature.inputs, inputs, strict=True)]
        self.signature = signature
        self.type = _type_of(signature, arrays)
        self._scalars = [float(keywords[name]) for name in signature.op.scalars]
        self._inputs = [
            np.atleast_1d(array.stored(operand.fixed_type or self.type))
            for operand, array in zip(signature.inputs, arrays, strict=True)
        ]
        self.batch: Shape = ()
        self._rows = self._fold_rows()
        if self._rows is None:
            self._find_batch()
        shapes = [
            data.shape[-len(operand.extents) :]
            for operand, data in zip(signature.inputs, self._inputs, strict=True)
        ]
        self._sizes = signature.op.sizes_shown_by(shapes, [int(n) for n in hidden.values()])
        if not signature.op.admits(self._sizes):
            raise self._misfit(arrays)
        for operand, shape in zip(signature.inputs, shapes, strict=True):
            if shape != tuple(signature.op.shape_of(operand, self._sizes)):
                raise self._misfit(arrays)
        if 0 in self.batch:
            raise Mismatch("the inputs are empty")

    def _misfit(self, arrays: Sequence[HostArray] = ()) -> Mismatch:
        shapes = [array.data.shape for array in arrays] or [data.shape for data in self._inputs]
        return Mismatch(f"the shapes {', '.join(map(str, shapes))} do not fit {self.signature}")

    def _fold_rows(self) -> Shape | None:
        """Makes one dimension of the leading ones, if they can be rows, and gives them."""
        op, inputs = self.signature.op, self.signature.inputs
        if not (rows := op.row_size):
            return None
        leading = {}
        for i, (operand, data) in enumerate(zip(inputs, self._inputs, strict=True)):
            extra = data.ndim - len(operand.extents)
            if operand.extents[0] == rows and extra >= -1:
                leading[i] = data.shape[: extra + 1]
            elif extra != 0:
                return None
        if len({*leading.values()}) != 1:
            return None
        for i, shape in leading.items():
            rest = self._inputs[i].shape[len(shape) :]
            self._inputs[i] = self._inputs[i].reshape(math.prod(shape), *rest)
        return shape

    def _find_batch(self) -> None:
        signature = self.signature
        pairs = list(zip(signature.inputs, self._inputs, strict=True))
        batches = {data.shape[: -len(operand.extents)] for operand, data in pairs} - {()}
        if len(batches) > 1 or any(data.ndim < len(operand.extents) for operand, data in pairs):
            raise self._misfit()
        if batches and any(o.extents[0] != signature.op.sizes[0] for o in signature.outputs):
            raise Mismatch(
                f"{signature} takes no batch dimensions: it might or might not reduce over them"
            )
        self.batch = batches.pop() if batches else ()

    def unpack(self, result: object) -> list[HostArray]:
        return self.signature.unpack(result)

    def shape_of(self, output: _native.Operand) -> Shape:
        """As the user has it."""
        shape = self.signature.op.shape_of(output, self._sizes)
        return (*self.batch, *shape) if self._rows is None else (*self._rows, *shape[1:])

    def element(self, call: int, name: str) -> str:
        """An element of one call, such as "y[5,2]", in the user's own dimensions."""
        output = next(o for o in self.signature.outputs if name.startswith(f"{o.name}["))
        shape = self.signature.op.shape_of(output, self._sizes)
        position = [int(n) for n in name[len(output.name) + 1 : -1].split(",")]
        flat = call * math.prod(shape) + int(np.ravel_multi_index(position, shape))
        return f"{output.name}[{','.join(map(str, np.unravel_index(flat, self.shape_of(output))))}]"

    def cases(self, profile: str, independent: bool) -> Iterator[_native.GivenCase]:
        def part(operand: _native.Operand, data: NDArray[Any], at: Shape) -> NDArray[np.uint8]:
            return as_bytes(data[at] if data.ndim > len(operand.extents) else data)

        op, operands = self.signature.op, self.signature.inputs
        for at in np.ndindex(self.batch):
            inputs = [part(o, data, at) for o, data in zip(operands, self._inputs, strict=True)]
            yield _native.given_case(
                op, self.type, self._sizes, self._scalars, inputs, profile, independent
            )
