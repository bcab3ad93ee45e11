"""Floats that keep their meaning through PyTorch's C++.

Each has a value that no other number has, so a constant that reaches an operator is known by it.
Arithmetic that is done elsewhere gives a value that is not known, which a second trace shows.
"""

import math
import operator
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest import mock

import torch

from ulpine._torch.sizes import Sizes
from ulpine._torch.text import bracketed, number_text

_SYMBOLIC = (torch.SymInt, torch.SymFloat)


def _hint(value: Any) -> float:
    return value.node.hint if isinstance(value, _SYMBOLIC) else float.__float__(float(value))


def _arithmetic(form: str, apply: Callable[[Any, Any], Any], swapped: bool = False) -> Any:
    def method(self: "Marked", other: Any) -> Any:
        if not isinstance(other, (int, float, *_SYMBOLIC)):
            return NotImplemented
        return self.marks.of(form, apply, *((other, self) if swapped else (self, other)))

    return method


def _comparison(sign: str, apply: Callable[[Any, Any], bool]) -> Any:
    def method(self: "Marked", other: Any) -> Any:
        if not isinstance(other, (int, float, *_SYMBOLIC)):
            return NotImplemented
        truth = apply(_hint(self), _hint(other))
        text = f" {sign} ".join(bracketed(self.marks.sizes.text(side)) for side in (self, other))
        self.marks.choices.append(text if truth else f"!({text})")
        return truth

    return method


def _escape(apply: Callable[..., Any]) -> Any:
    def method(self: "Marked", *others: Any) -> Any:
        self.marks.choices.append(f"0 * {bracketed(self.marks.sizes.text(self))}")
        return apply(_hint(self), *others)

    return method


class Marked(float):
    marks: "Marks"

    __add__ = _arithmetic("{} + {}", operator.add)
    __radd__ = _arithmetic("{} + {}", operator.add, swapped=True)
    __sub__ = _arithmetic("{} - {}", operator.sub)
    __rsub__ = _arithmetic("{} - {}", operator.sub, swapped=True)
    __mul__ = _arithmetic("{} * {}", operator.mul)
    __rmul__ = _arithmetic("{} * {}", operator.mul, swapped=True)
    __truediv__ = _arithmetic("{} / {}", operator.truediv)
    __rtruediv__ = _arithmetic("{} / {}", operator.truediv, swapped=True)
    __pow__ = _arithmetic("{}^{}", operator.pow)
    __rpow__ = _arithmetic("{}^{}", operator.pow, swapped=True)
    __lt__, __le__ = _comparison("<", operator.lt), _comparison("<=", operator.le)
    __gt__, __ge__ = _comparison(">", operator.gt), _comparison(">=", operator.ge)
    __eq__, __ne__ = _comparison("==", operator.eq), _comparison("!=", operator.ne)
    __int__, __trunc__, __round__ = _escape(int), _escape(math.trunc), _escape(round)
    __floor__, __ceil__ = _escape(math.floor), _escape(math.ceil)
    __floordiv__, __mod__ = _escape(operator.floordiv), _escape(operator.mod)
    __hash__ = float.__hash__

    def __neg__(self) -> "Marked":
        return self.marks.of("-{}", operator.neg, self)

    def __abs__(self) -> "Marked":
        return self.marks.of("abs({})", abs, self)

    def __bool__(self) -> bool:
        return bool(self != 0)


class Marks:
    """`salt` tells two traces apart."""

    def __init__(self, sizes: Sizes, salt: int) -> None:
        self.sizes = sizes
        self.texts: dict[float, str] = {}
        # Each has to be true, and not 0, for the trace to hold.
        self.choices: list[str] = []
        self._salt = salt
        self._made: dict[str, Marked] = {}
        sizes.float_text = lambda value: self.texts.get(value) or number_text(value)

    def mark(self, text: str, value: float) -> Marked:
        if text not in self._made:
            nudge = 2**-30 * self._salt * math.sqrt(len(self._made) + 2.5)
            marked = self._made[text] = Marked(value * (1 + nudge) if value else nudge**3)
            marked.marks = self
            self.texts[_hint(marked)] = text
        return self._made[text]

    def of(self, form: str, apply: Callable[..., float], *arguments: Any) -> Marked:
        text = form.format(*(bracketed(self.sizes.text(argument)) for argument in arguments))
        return self.mark(text, apply(*map(_hint, arguments)))

    @contextmanager
    def in_math(self) -> Iterator[None]:
        """math.sqrt(dim) would otherwise tie the trace to one size."""

        def marking(form: str, function: Callable[..., float], count: int) -> Callable[..., float]:
            def marked(*arguments: Any) -> float:
                if len(arguments) == count and any(
                    isinstance(argument, (Marked, *_SYMBOLIC)) for argument in arguments
                ):
                    return self.of(form, function, *arguments)
                return function(*arguments)

            return marked

        with ExitStack() as patches:
            for name in ("sqrt", "exp", "log", "log2", "pow"):
                form, count = ("{}^{}", 2) if name == "pow" else (name + "({})", 1)
                patch = marking(form, getattr(math, name), count)
                patches.enter_context(mock.patch.object(math, name, patch))
            yield
