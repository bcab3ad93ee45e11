"""A replay file for one call of an operator, with a small program that makes that call again."""

import os
from pathlib import Path
from typing import Any

import torch
from torch.utils._pytree import tree_map

from ulpine import _native
from ulpine._torch.reference import Traced
from ulpine._torch.slots import Slot, Tensor

_PROGRAM = '''\
"""The call of {operator} that failed. Import here whatever registers it, or its device."""

from math import inf, nan  # noqa: F401

import torch
from torch import device  # noqa: F401


def laid_out(values, order, shape, strides, dtype):
    tensor = torch.empty_strided(shape, strides, dtype=dtype, device=values.device)
    repeated = [axis for axis in range(len(shape)) if axis not in order]
    own = tensor.permute(order + repeated)[(..., *[0] * len(repeated))]
    return tensor, own.copy_(values.reshape(own.shape))


def {name}({parameters}, elements):
{lines}
    result = torch.ops.{operator}(
{arguments}
    )
    results = list(result) if isinstance(result, tuple | list) else [result]
    return [{outputs}]
'''


class _Code(str):
    def __repr__(self) -> str:
        return str(self)


def _layout(slot: Slot) -> str:
    example = slot.example
    settings = [[*(slot.order or [])], [*example.shape], [*example.stride()], slot.dtype]
    return f"    {slot.name}, {slot.name}_own = laid_out({slot.name}, {repr(settings)[1:-1]})"


def save(
    folder: str,
    case: _native.GivenCase,
    operator: Any,
    arguments: dict[str, Any],
    traced: Traced,
    tensors: list[Tensor],
) -> Path:
    """`tensors` are those of `arguments` that are the op's operands."""
    slots, name = traced.subject.inputs.slots, traced.op.name
    left = iter(slots)

    def written(leaf: Any) -> Any:
        if not isinstance(leaf, torch.Tensor):
            return leaf
        if leaf.numel() > (leaf.dtype == torch.float64):
            return _Code(next(left).name)
        return _Code(f"torch.tensor({leaf.tolist()}, dtype={leaf.dtype}).reshape({[*leaf.shape]})")

    outputs = [f"{each}_own" for each in traced.updated] + [f"results[{i}]" for i in traced.outputs]
    kinds = [traced.read[each].dtype for each in traced.updated]
    kinds += [slot.dtype for slot in traced.outputs.values()]
    program = _PROGRAM.format(
        operator=operator,
        name=f"call_{name}",
        parameters=", ".join([*traced.read, "*"]),
        lines="\n".join(map(_layout, slots)),
        arguments="\n".join(f"        {k}={tree_map(written, v)!r}," for k, v in arguments.items()),
        outputs=", ".join(
            f"{o}{'.int()' * (k == torch.bool)}" for o, k in zip(outputs, kinds, strict=True)
        ),
    )
    Path(folder).mkdir(parents=True, exist_ok=True)
    number = 1
    while (file := Path(folder, f"{name}_call_{number}.py")).exists():
        number += 1
    _native.write_file(os.fsencode(file), program.encode())
    device = next((x.device for x in tensors if x.device.type != "cpu"), "cpu")
    target = f"{file}:call_{name},op={name},type={traced.type},device={device}"
    return Path(os.fsdecode(case.save(os.fsencode(folder), os.fsencode(target))))
