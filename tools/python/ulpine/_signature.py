"""An op as Python sees it: tensors by position, the rest by keyword, and outputs returned."""

from functools import cache

from ulpine import _native
from ulpine._arrays import HostArray, Mismatch


class Signature:
    def __init__(self, op: _native.Op) -> None:
        self.op = op
        self.name = op.name
        self.inputs = [operand for operand in op.operands if operand.is_read]
        self.outputs = [operand for operand in op.operands if operand.is_written]
        self.hidden_sizes = [op.sizes[size] for size in op.hidden_sizes]
        self.keywords = self.hidden_sizes + op.scalars

    def __str__(self) -> str:
        """As in: layer_norm(x[rows,cols], gain[cols], bias[cols], *, eps) -> y[rows,cols]"""
        inputs, outputs = (
            [f"{operand.name}[{','.join(operand.extents)}]" for operand in operands]
            for operands in (self.inputs, self.outputs)
        )
        keywords = ["*", *self.keywords] if self.keywords else []
        return f"{self.name}({', '.join(inputs + keywords)}) -> {', '.join(outputs)}"

    def unpack(self, result: object) -> list[HostArray]:
        """One array for each output."""
        values = list(result) if isinstance(result, tuple | list) else [result]
        if len(values) != len(self.outputs):
            raise Mismatch(
                f"there should be {len(self.outputs)} output{'s' * (len(self.outputs) > 1)}, "
                f"not {len(values)}: {self}"
            )
        return [HostArray.of(o.name, value) for o, value in zip(self.outputs, values, strict=True)]


def signature_of(op: object) -> Signature:
    if not isinstance(op, str):
        raise TypeError(f'op should be the name of an op, such as "softmax", and not {op!r}')
    return _signature_named(op)


@cache
def _signature_named(op: str) -> Signature:
    return Signature(_native.op_named(op))
