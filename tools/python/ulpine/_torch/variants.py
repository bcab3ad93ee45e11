"""As few traces as cover the sizes that will be tried.

One mostly does. A loop over a size, or a branch on one, gives a trace that holds for some values
only, and the reference is then traced again at others.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from ulpine import _native
from ulpine._torch.text import names_in
from ulpine._torch.trace import Raised, Subject, Trace, trace

Shape = tuple[int, ...]
_MOST_TRACES, _MOST_REFUSALS, _MOST_OPERATORS = 8, 6, 600
# Where only some values of a size can be had: ragged and whole ones, short and long.
_TELLING = [5, 1, 16, 33, 64, 2, 131, 1024, 4097]


@dataclass
class Variants:
    traces: list[Trace]
    # The scalars that could not be kept symbolic, with the one value that each then has.
    pinned: dict[str, float]


class _Search:
    def __init__(
        self,
        subject: Subject,
        outline: _native.Op,
        requires: Sequence[str],
        text_of: Callable[[Trace], str],
    ) -> None:
        self.subject, self.outline, self.requires, self.text_of = (
            subject,
            outline,
            requires,
            text_of,
        )
        self.sizes = subject.inputs.sizes
        self.ranges = dict(zip(outline.scalars, outline.scalar_ranges, strict=True))
        self.usual = {name: float(np.float32(each[2])) for name, each in self.ranges.items()}
        self.marked = [name for name, (low, high, _) in self.ranges.items() if low < high]
        self.taken = subject.names()

    def holding(self, conditions: Sequence[str], shapes: Sequence[Shape]) -> set[Shape]:
        tests = [_native.Expression(text, "a trace", self.sizes) for text in conditions]
        return {
            shape
            for shape in shapes
            if all(abs(t.evaluate(dict(zip(self.sizes, shape, strict=True)))) > 0 for t in tests)
        }

    def first_hints(self) -> Iterator[Shape]:
        """Sizes that many things divide, in falling and rising order; then a module's own."""
        count = len(self.sizes)
        own = [n for slot in self.subject.state.values() for n in slot.example.shape]
        rising = [4 << i % 5 for i in range(count)]
        wishes = [rising[::-1], rising, [12 * size for size in rising[::-1]]]
        for wish in wishes + [
            [value] * count for value in dict.fromkeys([64, 256, *own[:12], 2, 1])
        ]:
            if (near := self.outline.nearest_shape(self.requires, wish)) is not None:
                yield tuple(near)

    def _is_sound(self, hints: Mapping[str, int], marked: Sequence[str]) -> bool:
        """Whether all that was worked out from marked numbers kept its meaning."""
        first, second = (
            trace(self.subject, {*self.taken}, hints, self.usual, marked=marked, salt=salt)
            for salt in (1, 2)
        )
        return self.text_of(first) == self.text_of(second) and self._choices_stand(first, hints)

    def _choices_stand(self, made: Trace, hints: Mapping[str, int]) -> bool:
        assert made.marks is not None
        names = [*self.sizes, *self.usual]
        ends = [{name: end} for name in self.marked for end in self.ranges[name][:2]] or [{}]
        for choice in made.marks.choices:
            test = _native.Expression(choice, "a trace", names)
            if not all(abs(test.evaluate({**hints, **self.usual, **end})) > 0 for end in ends):
                return False
        return True

    def at(self, shape: Shape) -> Trace:
        hints, before = dict(zip(self.sizes, shape, strict=True)), {*self.taken}
        try:
            made = trace(self.subject, self.taken, hints, self.usual, marked=self.marked, salt=1)
        except Raised:  # Much of NumPy, and some of PyTorch, takes no symbols.
            return self._plainly(hints)
        assert made.marks is not None
        if made.marks.texts:
            again = trace(self.subject, before, hints, self.usual, marked=self.marked, salt=2)
            if self.text_of(again) != self.text_of(made) or not self._choices_stand(made, hints):
                return self._with_fewer_marks(shape, hints)
        sized = [choice for choice in made.marks.choices if names_in(choice) & {*self.sizes}]
        made.conditions += [choice for choice in sized if not names_in(choice) & {*self.usual}]
        return made

    def _with_fewer_marks(self, shape: Shape, hints: Mapping[str, int]) -> Trace:
        if not self._is_sound(hints, []):
            return self._plainly(hints)
        kept = [name for name in self.marked if self._is_sound(hints, [name])]
        self.marked = kept if len(kept) < len(self.marked) else []
        return self.at(shape)

    def _plainly(self, hints: Mapping[str, int]) -> Trace:
        made = trace(self.subject, self.taken, hints, self.usual)
        self.marked = []
        return made

    def first(self) -> Trace:
        errors: list[Raised] = []
        for shape in dict.fromkeys(self.first_hints()):
            try:
                return self.at(shape)
            except Raised as error:
                errors.append(error)
        raise errors[0] if errors else _native.InputError("no sizes meet the ranges and `requires`")

    def _rank(self, shape: Shape, pinned: set[str]) -> tuple[int, ...]:
        """Least for the shape to trace next: telling in what is pinned, and otherwise general."""
        places = [
            _TELLING.index(value) if value in _TELLING else len(_TELLING) + value
            for name, value in zip(self.sizes, shape, strict=True)
            if name in pinned
        ]
        return sum(places), shape.count(1), len(shape) - len({*shape}), sum(shape)

    def _freed(self, shape: Shape, pinned: set[str], traces: list[Trace]) -> Shape:
        """With no more ones than it needs, since a one is never a symbol."""
        for axis, name in enumerate(self.sizes):
            wish = (*shape[:axis], 2, *shape[axis + 1 :])
            if shape[axis] != 1 or name in pinned:
                continue
            is_new = not any(self.holding(each.conditions, [wish]) for each in traces)
            if is_new and self.outline.nearest_shape(self.requires, wish) == [*wish]:
                shape = wish
        return shape

    def all(self) -> Variants:
        traces = [self.first()]
        shapes = [*map(tuple, self.outline.planned_shapes(self.requires))] if self.sizes else []
        covered = [self.holding(traces[0].conditions, shapes)]
        pinned = {text.partition(" ")[0] for text in traces[0].conditions if _is_pin(text)}
        left, refusals = {*shapes} - covered[0], 0
        while left and len(traces) < _MOST_TRACES and refusals < _MOST_REFUSALS:
            shape = min(left, key=lambda each: self._rank(each, pinned))
            left.remove(shape)
            values = [v for name, v in zip(self.sizes, shape, strict=True) if name in pinned]
            made = None
            if self._length_at(max(values, default=0), traces) <= _MOST_OPERATORS:
                with suppress(Raised):
                    made = self.at(self._freed(shape, pinned, traces))
            if made is None or made.form() != traces[0].form():
                refusals += 1
                continue
            traces.append(made)
            covered.append(self.holding(made.conditions, shapes))
            left -= covered[-1]
        needed = [
            each
            for i, each in enumerate(traces)
            if not any(covered[i] < other for other in covered[i + 1 :])
        ]
        return Variants(needed, {n: x for n, x in self.usual.items() if n not in self.marked})

    def _length_at(self, value: int, traces: list[Trace]) -> float:
        """The operators of a trace in which a loop runs over a size of this value."""
        lengths = [each.operators for each in traces]
        pins = [int(c.split(" == ")[1]) for each in traces for c in each.conditions if _is_pin(c)]
        return max(lengths) * value / max(pins) if pins and len({*lengths}) > 2 else 0


def _is_pin(condition: str) -> bool:
    name, _, value = condition.partition(" == ")
    return name.isidentifier() and value.isdigit()


def find_variants(
    subject: Subject, outline: _native.Op, requires: Sequence[str], text_of: Callable[[Trace], str]
) -> Variants:
    """`outline` has the inputs' signature and ranges. `text_of` gives all that a trace says."""
    return _Search(subject, outline, requires, text_of).all()
