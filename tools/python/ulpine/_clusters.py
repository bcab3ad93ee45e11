"""Where the wrong elements of an array lie, in words."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def _part_of_axis(marked: NDArray[np.bool_]) -> str:
    """As a slice, given which of its indices have a wrong element; empty if no slice says it."""
    at = np.flatnonzero(marked)
    first, last, steps = int(at[0]), int(at[-1]), np.unique(np.diff(at))
    if len(at) == 1:
        return str(first) if len(marked) > 1 else ":"
    if len(at) == len(marked):
        return ":"
    if len(steps) == 1 and steps[0] > 1 and len(at) > 2:
        return f"{first}:{'' if last + steps[0] >= len(marked) else last + 1}:{steps[0]}"
    # A few elements of a faulty stretch are right by luck.
    if 2 * (last + 1 - first) <= len(marked) or 2 * len(at) > last + 1 - first < len(marked):
        return f"{first or ''}:{'' if last + 1 == len(marked) else last + 1}"
    return ":"


def describe(name: str, wrong: NDArray[Any]) -> str:
    """As in: 128 of 4096 elements are wrong, all in y[:, 60:], the tail of the last axis"""
    count = np.count_nonzero(wrong)
    text = f"{count} of {wrong.size} elements {'is' if count == 1 else 'are'} wrong"
    if count in (0, 1, wrong.size):
        return text
    axes = range(wrong.ndim)
    parts = [_part_of_axis(np.any(wrong, tuple(a for a in axes if a != axis))) for axis in axes]
    cut = [axis for axis, part in enumerate(parts) if part != ":"]
    if not cut:
        return f"{text}, throughout {name}"
    if all(parts[axis].isdigit() for axis in cut) and cut[-1] < wrong.ndim - 1:
        kind = ": one row"
    elif len(cut) == 1 and (
        parts[cut[0]].endswith(":") or parts[cut[0]] == str(wrong.shape[cut[0]] - 1)
    ):
        kind = f": the tail of axis {cut[0]}"
    elif len(cut) > 1 and all(parts[axis].count(":") == 1 for axis in cut[-2:]):
        kind = ": one tile"
    else:
        kind = ""
    return f"{text}, all in {name}[{', '.join(parts)}]{kind}"
