"""Judging a function in this process."""

import os
import secrets
from collections.abc import Callable, Sequence
from typing import Literal

from ulpine import _native
from ulpine._device import FunctionDevice, Terms
from ulpine._frameworks import open_framework
from ulpine._report import Report
from ulpine._signature import signature_of
from ulpine._target import Settings, target_of


def _type_named(type: object) -> str:
    """Also takes torch.float16, np.float16 and np.dtype("float16")."""
    return _native.type_named(str(getattr(type, "__name__", type)).removeprefix("torch."))


def check(
    function: Callable[..., object],
    op: str,
    *,
    framework: Literal["numpy", "torch"] = "numpy",
    type: object = "f32",
    device: object = None,
    requires: str | Sequence[str] = (),
    alignment: int = 1,
    in_place: str | None = None,
    profile: str = "",
    seed: int | Literal["fresh"] = _native.default_seed,
    effort: Literal["quick", "normal", "thorough"] = "normal",
    strict: bool = False,
    fail_fast: bool = False,
    failures: str | os.PathLike[str] | None = None,
) -> Report:
    """Judges `function` as the op `op` on generated cases.

    The function takes the op's input tensors in order, then its scalars and any size that shapes
    do not show by keyword, and returns the outputs. If it raises, or returns another shape or
    type, that case fails.

    Args:
        framework: Whose arrays the function takes.
        type: "f32", "f16", "bf16" or a dtype; or a list of them, for one result each.
        device: A torch device. By default, the CPU.
        requires: Limits on sizes and scalars, such as "cols <= 4096".
        alignment: The bytes that the function needs its tensors aligned to.
        in_place: The input that the function overwrites with its output.
        profile: Changes to `eager`, such as "multiplicands=tf32"; or another, such as "ieee".
        seed: Names the cases.
        effort: How many cases there are, and how large.
        strict: Fail on NaN, infinities, subnormals and signed zeros too.
        fail_fast: Stop at the first failing case. The cause is then less sure.
        failures: A folder for replay files. By default none is written.

    Raises:
        ValueError: An argument is wrong.
        RuntimeError: The framework or the device is missing, or the function broke the device.
    """
    if not callable(function):
        raise TypeError(f"the first argument should be a function, not {function!r}")
    if seed == "fresh":
        seed = secrets.randbits(32)
    if not isinstance(seed, int) or not 0 <= seed < 2**64:
        raise ValueError(f"seed takes a whole number below 2^64, or 'fresh', not {seed!r}")
    types = [_type_named(each) for each in (type if isinstance(type, list | tuple) else [type])]
    if not types:
        raise ValueError("type is an empty list")
    described = signature_of(op).op
    terms = Terms([requires] if isinstance(requires, str) else requires, alignment, in_place)

    def open_device(selector: str, threads: int) -> FunctionDevice:
        functions = {(op, each): function for each in types}
        opened = open_framework(framework, device, threads)
        return FunctionDevice(functions, opened, terms, isolated=False)

    label, folder = getattr(function, "__name__", function.__class__.__name__), ""
    if failures is not None:
        settings = Settings(op, types, framework, None if device is None else str(device), terms)
        label, folder = target_of(function, label, settings), os.fspath(failures)
    return Report(
        *_native.check(
            open_device, label, described, types, seed, effort, strict, fail_fast, profile, folder
        )
    )
