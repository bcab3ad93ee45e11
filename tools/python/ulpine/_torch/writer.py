"""Tensors as rules for the text of one element, and the statements that those texts refer to.

A reshape would turn every later index into quotients and remainders, and hide from the judge which
axes are summed. So an axis remembers the factors that it was merged from, and its index has one
digit for each.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import torch

from ulpine._torch.sizes import Extent, Sizes
from ulpine._torch.text import bracketed, fresh_name, names_in, plus, times

# The text and the extent of each digit, the most significant first. With none, it is 0.
Index = list[tuple[str, Extent]]
Position = Sequence[Index]
Element = Callable[[Position], str]
Factors = list[list[Extent]]

MOST_AXES = 8
# A longer text gets a statement of its own.
_LONGEST_COMPUTED, _LONGEST_MOVED = 100, 400
_ROUNDINGS = {torch.float16: "f16", torch.bfloat16: "bf16"}
_LETTERS = "ijklmnabcdefghpqrsuvw"


@dataclass(frozen=True, eq=False)
class Value:
    shape: list[Extent]
    dtype: Any
    at: Element
    # For each axis, extents whose product is its own.
    factors: Factors = field(default_factory=list)
    # The axes along which it only repeats.
    repeats: frozenset[int] = frozenset()
    # Of integers: whether one may be negative, and whether no rounding can change any.
    signed: bool = False
    certain: bool = False
    # Of a maximum or a minimum: what it is taken of, "" or "-", and the runner-up.
    peak: "tuple[Value, str, Value] | None" = None

    def __post_init__(self) -> None:
        factors = self.factors or [[extent] for extent in self.shape]
        object.__setattr__(self, "factors", [[f for f in each if f != 1] for each in factors])

    @property
    def rank(self) -> int:
        return len(self.shape)

    def broadcast(self, position: Position) -> str:
        own = position[len(position) - self.rank :]
        return self.at([[] if e == 1 else i for e, i in zip(self.shape, own, strict=True)])


def finest(shape: Sequence[Extent], values: Iterable[Value]) -> Factors:
    """For a result that `values` are broadcast to."""
    factors = [[extent] for extent in shape]
    for value in values:
        for axis, own in enumerate(value.factors, len(shape) - value.rank):
            factors[axis] = max(factors[axis], own, key=len)
    return factors


class Writer:
    """`taken` has every name that is in use, and gains this writer's."""

    def __init__(self, sizes: Sizes, taken: set[str]) -> None:
        self.sizes = sizes
        self.taken = taken
        # What new statements are named for.
        self.topic = "t"
        self._statements: list[tuple[str, str]] = []
        self._letters: list[str] = []
        self._storing: Any = None

    def flat(self, index: Index) -> str:
        text = "0"
        for digit, extent in index:
            text = plus(times(text, self.sizes.text(extent)), digit)
        return text

    def regroup(self, index: Index, extents: Sequence[Extent]) -> list[Index]:
        """The same place in an array of these extents."""
        digits, result = [*index], [Index() for _ in extents]
        axes = [axis for axis, extent in enumerate(extents) if extent != 1]
        while axes and digits:
            group, targets = [digits.pop()], [axes.pop()]
            while axes and digits:
                have, want = math.prod(e for _, e in group), math.prod(extents[a] for a in targets)
                if self.sizes.same(have, want):
                    break
                if self.sizes.hint(have) < self.sizes.hint(want):
                    group.insert(0, digits.pop())
                else:
                    targets.insert(0, axes.pop())
            else:
                group, targets, digits, axes = digits + group, axes + targets, [], []
            self._spread(group, targets, extents, result)
        return result

    def _spread(
        self, group: Index, axes: list[int], extents: Sequence[Extent], result: list[Index]
    ) -> None:
        if len(axes) == 1:
            result[axes[0]] = group
            return
        whole = bracketed(self.flat(group))
        for place, axis in enumerate(axes):
            step = bracketed(self.sizes.text(math.prod(extents[a] for a in axes[place + 1 :])))
            text = whole if step == "1" else f"floor({whole} / {step})"
            if place > 0:
                text = f"{text} % {bracketed(self.sizes.text(extents[axis]))}"
            result[axis] = [(text, extents[axis])]

    def letter(self) -> str:
        """An index that the statement in hand does not have yet."""
        free = (c for c in _LETTERS if c not in self.taken and c not in self._letters)
        self._letters.append(next(free, None) or fresh_name("i", {*self.taken, *self._letters}))
        return self._letters[-1]

    def loop(self, factors: Sequence[Extent]) -> Index:
        return [(self.letter(), extent) for extent in factors if extent != 1]

    def binders(self, loops: Iterable[Index]) -> str:
        ranges = [f"{i} < {self.sizes.text(extent)}" for loop in loops for i, extent in loop]
        return f" for {', '.join(ranges)}" if ranges else ""

    def reduce(self, kind: str, body: str, loops: Iterable[Index]) -> str:
        binders = self.binders(loops)
        return f"{kind}({body}{binders})" if binders else bracketed(body)

    @contextmanager
    def statement(self, storing: Any = None) -> Iterator[None]:
        """An output of dtype `storing` leaves out its last rounding, which the gates allow."""
        outer = self._letters, self._storing
        self._letters, self._storing = [], storing
        try:
            yield
        finally:
            self._letters, self._storing = outer

    def name(self) -> str:
        name = fresh_name(f"{self.topic}_{len(self._statements) + 1}", self.taken)
        self.taken.add(name)
        return name

    def add(self, name: str, statement: str) -> None:
        self._statements.append((name, statement))

    def needed_by(self, text: str) -> list[str]:
        needed, kept = names_in(text), []
        for name, statement in reversed(self._statements):
            if name in needed:
                needed |= names_in(statement)
                kept.append(statement)
        return kept[::-1]

    def named(self, value: Value) -> Value:
        """The same, by a statement of its own."""
        factors = [*value.factors]
        while sum(map(len, factors)) > MOST_AXES and max(map(len, factors)) > 1:
            axis = next(a for a, own in enumerate(factors) if len(own) > 1)
            factors[axis] = [value.shape[axis]]
        with self.statement():
            position = [self.loop(own) for own in factors]
            text = value.at(position)
        name = self.name()

        def at(position: Position) -> str:
            parts = zip(position, factors, strict=True)
            digits = [self.flat(d) for index, own in parts for d in self.regroup(index, own)]
            return f"{name}[{', '.join(digits)}]" if digits else name

        self.add(name, f"{at(position)} = {text}{self.binders(position)}")
        return replace(value, at=at, factors=factors)

    def text_of(self, value: Value) -> str:
        with self.statement():
            return value.at([self.loop(own) for own in value.factors])

    def moved(self, value: Value) -> Value:
        """For a value whose elements are those of others."""
        return self.named(value) if len(self.text_of(value)) > _LONGEST_MOVED else value

    def computed(self, value: Value, *, exact: bool = False) -> Value:
        """For a value that is worked out. Unless it is `exact`, its dtype may round it."""
        text = self.text_of(value)
        bare = self.named(value) if len(text) > _LONGEST_COMPUTED or " for " in text else value

        def at(position: Position) -> str:
            storing, self._storing = self._storing, None
            try:
                text = bare.at(position)
            finally:
                self._storing = storing
            return text if exact or storing == value.dtype else rounded(text, value.dtype)

        return replace(bare, at=at)


def rounded(text: str, dtype: Any) -> str:
    small_whole = text.lstrip("-").isdigit() and abs(int(text)) <= 256
    if dtype not in _ROUNDINGS or small_whole or text in ("inf", "-inf", "any"):
        return text
    return f"{_ROUNDINGS[dtype]}({text})"
