"""The oracle and the gates, on a user's own arrays."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ulpine import _native
from ulpine._arrays import FLOATING, Mismatch, as_bytes
from ulpine._given import Given
from ulpine._signature import signature_of


@dataclass(frozen=True, eq=False)
class Expected:
    """An output's true values in float64, and the range in which each right answer lies.

    An element that the op leaves unspecified is NaN, between −∞ and ∞. For an output that is one
    integer, `value` lists every right answer, and `low` and `high` are the same list.
    """

    value: NDArray[Any]
    low: NDArray[Any]
    high: NDArray[Any]


def oracle(
    op: str, /, *inputs: object, output: str | None = None, profile: str = "", **keywords: float
) -> Expected:
    """What `op` should give for these inputs, in their own type.

    Args:
        inputs: NumPy arrays or torch tensors, in the op's order.
        output: Which output, for an op with several. By default, the first.
        profile: The arithmetic admitted to, such as "multiplicands=tf32".
        keywords: The op's scalars, and any size that shapes do not show.
    """
    given = Given(signature_of(op), inputs, keywords)
    names = [operand.name for operand in given.signature.outputs]
    if output is not None and output not in names:
        raise ValueError(_native.unknown_name("output", output, names))
    index = 0 if output is None else names.index(output)
    operand = given.signature.outputs[index]
    cases = given.cases(profile, independent=False)
    if (operand.fixed_type or given.type) not in FLOATING and operand.extents == ["1"]:
        allowed = np.array(next(cases).allowed(index), np.uint64)
        return Expected(allowed, allowed, allowed)
    table = np.concatenate([case.ranges(index) for case in cases]).reshape(-1, 3)
    return Expected(*(column.copy().reshape(given.shape_of(operand)) for column in table.T))


def assert_conforms(
    got: object,
    op: str,
    /,
    *inputs: object,
    profile: str = "",
    independent: bool = False,
    **keywords: float,
) -> None:
    """Raises AssertionError unless `got` is a right answer of `op` to these inputs.

    Args:
        got: The output, or a tuple of them, in the inputs' type.
        inputs: As they were before the call.
        profile: The arithmetic admitted to, such as "multiplicands=tf32".
        independent: The inputs are independent, zero-mean and of one scale, as from `randn`. Then
            errors must also be of the typical size, which for long sums is far below the bound.
        keywords: The op's scalars, and any size that shapes do not show.

    Raises:
        TypeError, ValueError: The inputs do not fit the op, or are outside its domain.
    """
    __tracebackhide__ = True
    given = Given(signature_of(op), inputs, keywords)
    heading = f"{op} {given.type} does not conform"
    outputs = []
    try:
        for operand, array in zip(
            given.signature.outputs, given.signature.unpack(got), strict=True
        ):
            stored = array.stored(operand.fixed_type or given.type)
            array.require_shape(given.shape_of(operand) or (1,))
            outputs.append(stored.reshape(math.prod(given.batch), -1) if stored.size else stored)
    except Mismatch as error:
        raise AssertionError(f"{heading}: {error}") from None
    evidence = 0
    for call, case in enumerate(given.cases(profile, independent)):
        measurement = case.judge([as_bytes(output[call]) for output in outputs])
        if fault := measurement.fault:
            where = given.element(call, fault.where)
            raise AssertionError(f"{heading}: {where} {fault.what} (gate: {fault.gate})")
        evidence += measurement.evidence
    if evidence == 0:
        raise ValueError(f"on these inputs no bound of {op} is tight enough to exclude anything")
