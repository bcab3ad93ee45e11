"""Any framework's array as plain numbers on the host."""

import sys
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

FLOATING = {"f32": "float32", "f16": "float16", "bf16": "bfloat16"}
# NumPy has no bf16, so its bits stand for it.
STORAGE = {
    "f32": "float32",
    "f16": "float16",
    "bf16": "uint16",
    "u32": "uint32",
    "i32": "int32",
    "u64": "uint64",
}


class Mismatch(ValueError):
    """An array is not of the type or shape that its operand has."""


def synchronize(device: Any) -> None:
    """Waits for every stream of a torch device."""
    if device.type != "cpu":
        sys.modules["torch"].accelerator.synchronize(device)


def as_bytes(array: NDArray[Any]) -> NDArray[np.uint8]:
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8)


@dataclass(frozen=True)
class HostArray:
    """`dtype` is the name that NumPy and PyTorch share. `data` may share the original's memory."""

    name: str
    dtype: str
    data: NDArray[Any]

    @classmethod
    def of(cls, name: str, value: Any) -> "HostArray":
        torch = sys.modules.get("torch")
        if torch is not None and isinstance(value, torch.Tensor):
            synchronize(value.device)
            dtype = str(value.dtype).removeprefix("torch.")
            if dtype == "bfloat16":
                value = value.detach().resolve_neg().view(torch.int16)
            data = value.numpy(force=True)
        elif isinstance(value, int | float) or hasattr(value, "__array__"):
            data = np.asarray(value)
            dtype = data.dtype.name
        else:
            kind = "None" if value is None else f"a {type(value).__name__}"
            raise Mismatch(f"{name} is {kind}, and should be an array")
        return cls(name, dtype, data.view(np.uint16) if dtype == "bfloat16" else data)

    def stored(self, type: str) -> NDArray[Any]:
        """Dense, in the judge's own form of `type`. No value is ever rounded to fit."""
        wanted = FLOATING.get(type)
        if self.dtype != wanted if wanted else not self.dtype.startswith(("int", "uint")):
            raise Mismatch(f"{self.name} is {self.dtype}, and should be {wanted or 'an integer'}")
        copy = self.data.astype(STORAGE[type], order="C", copy=False)
        bits_of_u64 = type == "u64" and self.dtype == "int64"
        if (
            not wanted
            and not bits_of_u64
            and copy is not self.data
            and not np.array_equal(copy, self.data)
        ):
            raise Mismatch(f"{self.name} holds {self.data[copy != self.data][0]}, out of range")
        return copy

    def require_shape(self, shape: tuple[int, ...]) -> None:
        """A scalar will do for one element."""
        if self.data.shape != shape and (self.data.shape, shape) != ((), (1,)):
            raise Mismatch(f"{self.name} has shape {self.data.shape}, and should have {shape}")
