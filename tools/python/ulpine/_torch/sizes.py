"""Sizes that stay symbolic through a trace, and the conditions under which that trace holds."""

import ast
import math
import operator
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest import mock

import sympy
import torch
from torch._dynamo.source import ConstantSource
from torch.fx.experimental.symbolic_shapes import DimDynamic, ShapeEnv
from torch.utils._sympy.functions import CleanDiv, FloorDiv, Max, Mod

from ulpine._torch.text import Untranslatable, bracketed, number_text

# A whole number, or a SymPy expression of the sizes.
Extent = Any

# By the name of a SymPy class. Those with no place for an argument join all of them.
_FORMS = {
    "Add": " + ",
    "Mul": " * ",
    "And": " && ",
    "Or": " || ",
    "Not": "!{}",
    "Equality": " == ",
    "Unequality": " != ",
    "StrictLessThan": " < ",
    "LessThan": " <= ",
    "StrictGreaterThan": " > ",
    "GreaterThan": " >= ",
    "FloorDiv": "floor({} / {})",
    "CeilDiv": "ceil({} / {})",
    "CleanDiv": " / ",
    "IntTrueDiv": " / ",
    "FloatTrueDiv": " / ",
    "Mod": " % ",
    "PythonMod": " % ",
    "Pow": "{}^{}",
    "FloatPow": "{}^{}",
    "PowByNatural": "{}^{}",
    "ToFloat": "{}",
    "Identity": "{}",
    "FloorToInt": "floor({})",
    "CeilToInt": "ceil({})",
    "TruncToInt": "trunc({})",
    "Abs": "abs({})",
}
_TORCH = Path(torch.__file__).parent


def floor_div(a: Extent, b: Extent) -> Extent:
    return a // b if isinstance(a, int) and isinstance(b, int) else FloorDiv(a, b)


def _is_plumbing(file: str) -> bool:
    """Whether its choices only pick among equal ways to the same result."""
    path = Path(file)
    return path.is_relative_to(_TORCH) and not path.is_relative_to(_TORCH / "nn")


def _tells_nothing(guard: Any) -> bool:
    """Whether it holds at all sizes from 1 up, or only rules out a short cut, as it does that two
    sizes differ or that one is over 1. The long way is right there too.
    """
    if not isinstance(guard, sympy.core.relational.Relational) or guard.rel_op == "!=":
        return bool(guard == sympy.true or guard.has(sympy.Ne))
    if guard.rel_op == "==":
        return bool(sympy.expand(guard.lhs - guard.rhs) == 0)
    least = 1 if guard.lts == 2 and "=" in guard.rel_op else guard.lts
    above = {symbol: sympy.Dummy() + 1 for symbol in guard.free_symbols}
    excess = sympy.expand((guard.gts - least).xreplace(above))
    return bool(excess.is_polynomial() and min(excess.as_coefficients_dict().values()) >= 0)


class Sizes:
    """`hints` are the values that decide any choice. Only those named in `free` are symbols."""

    def __init__(self, hints: Mapping[str, int], free: bool) -> None:
        self.environment = ShapeEnv() if free else None
        self.values: dict[str, Any] = dict(hints)
        self.float_text: Callable[[float], str] = number_text
        self._names: dict[Any, str] = {}
        self._hints: dict[Any, Any] = {}
        self._conditions: list[Any] = []
        for name, hint in hints.items():
            if self.environment is None or hint < 2:  # PyTorch takes any symbol to be 2 or more.
                continue
            source = ConstantSource(name)
            symbol = self.environment.create_symbol(hint, source, DimDynamic.DYNAMIC)
            self.values[name] = self.environment.create_symintnode(symbol, hint=hint)
            self._names[symbol], self._hints[symbol] = name, sympy.Integer(hint)

    def extent(self, size: Any) -> Extent:
        if not isinstance(size, torch.SymInt):
            return size
        expression = size.node.expr
        if expression.is_number or self.hint(expression) < 2:
            return int(size)
        if not expression.is_positive:
            self.require(expression >= 1)
        return expression

    def hint(self, extent: Extent) -> int:
        return extent if isinstance(extent, int) else int(extent.xreplace(self._hints))

    def settled(self, extent: Extent) -> Extent:
        """With each size that the trace has fixed as its number."""
        if isinstance(extent, int) or self.environment is None:
            return extent
        return self.environment.replace(extent)

    def require(self, condition: Any) -> None:
        if condition not in (True, sympy.true):
            self._conditions.append(condition)

    def holds(self, condition: Any) -> bool:
        """At the hints. From then on the trace depends on it."""
        if isinstance(condition, bool):
            return condition
        truth = bool(condition.xreplace(self._hints))
        self.require(condition if truth else sympy.Not(condition))
        return truth

    def same(self, a: Extent, b: Extent) -> bool:
        if a == b or self.hint(a) != self.hint(b):
            return bool(a == b)
        # PyTorch has seen to it that the parts of a reshaped axis divide it.
        difference = sympy.sympify(a - b).replace(FloorDiv, operator.truediv)
        return sympy.expand(difference) == 0 or self.holds(sympy.Eq(a, b))

    def text(self, value: Any) -> str:
        if isinstance(value, torch.SymInt | torch.SymFloat | torch.SymBool):
            value = value.node.expr
        if isinstance(value, float | sympy.Float):
            return self.float_text(float(value))
        if isinstance(value, int | sympy.Integer) or value in (sympy.true, sympy.false):
            return str(int(bool(value)) if value in (sympy.true, sympy.false) else int(value))
        if isinstance(value, complex):
            raise Untranslatable("a complex number")
        if value.is_Rational:
            return f"{value.p} / {value.q}"
        if value.is_Symbol and value in self._names:
            return self._names[value]
        kind, parts = type(value).__name__, [bracketed(self.text(part)) for part in value.args]
        if kind in ("Max", "Min") or kind.startswith("OpaqueUnaryFn_"):
            return f"{kind.rpartition('_')[2].lower()}({', '.join(parts)})"
        if kind not in _FORMS:
            raise Untranslatable(f"the size {value}")
        return _FORMS[kind].format(*parts) if "{" in _FORMS[kind] else _FORMS[kind].join(parts)

    @contextmanager
    def watching_choices(self) -> Iterator[None]:
        """PyTorch keeps no guard for what it takes for granted, such as `t != 1`."""
        decide = torch.SymBool.__bool__

        def noted(condition: Any) -> bool:
            expression, truth = condition.node.expr, bool(decide(condition))
            if not _is_plumbing(sys._getframe(1).f_code.co_filename):
                self.require(expression if truth else sympy.Not(expression))
            return truth

        with mock.patch.object(torch.SymBool, "__bool__", noted):
            yield

    def _telling(self, guards: list[Any]) -> list[Any]:
        """Strides give many guards, which mostly say no more than that a quotient is whole."""
        equations = [guard for guard in guards if isinstance(guard, sympy.Eq)]
        whole, parts = [], {}
        for quotient in sorted({q for e in equations for q in e.atoms(FloorDiv)}, key=str):
            above, below = quotient.args
            if above.is_Symbol and above not in parts and self.hint(above) % self.hint(below) == 0:
                whole.append(sympy.Eq(Mod(above, below), 0))
                parts[quotient] = sympy.Dummy(integer=True, positive=True)
                parts[above] = parts[quotient] * below
        texts = {str(guard.lhs) for guard in whole}

        def plain(guard: Any) -> Any:
            guard = guard.replace(CleanDiv, FloorDiv).xreplace(parts)
            return guard.replace(Max, sympy.Max)

        rest = [g for g in guards if not (g in equations and str(g.lhs) in texts)]
        return whole + [guard for guard in rest if not _tells_nothing(plain(guard))]

    def conditions(self) -> list[str]:
        """All that the trace has depended on."""
        pinned = {name: value for name, value in self.values.items() if isinstance(value, int)}
        guards = []
        if self.environment is not None:
            guards = self._telling([guard.expr for guard in self.environment.guards])
            for symbol, name in self._names.items():
                if (known := self.environment.replace(symbol)).is_number:
                    pinned[name] = int(known)
                elif known != symbol:
                    guards.append(sympy.Eq(symbol, known))
        fixed = {s: sympy.Integer(pinned[n]) for s, n in self._names.items() if n in pinned}
        rest = [sympy.sympify(each).xreplace(fixed) for each in [*guards, *self._conditions]]
        texts = [f"{name} == {value}" for name, value in pinned.items()]
        return [*dict.fromkeys(texts + [self.text(each) for each in rest if each != sympy.true])]

    def evaluate(self, extent: str) -> Any:
        """An extent of a signature, as PyTorch takes it. Where it is a quotient, that is whole."""
        above, below = self._fraction(ast.parse(extent.replace("^", "**"), mode="eval").body)
        return above if isinstance(below, int) and below == 1 else above // below

    def _fraction(self, tree: ast.expr) -> tuple[Any, Any]:
        match tree:
            case ast.Constant(int(value)):
                return value, 1
            case ast.Name(name):
                return self.values[name], 1
            case ast.Call(ast.Name("floor" | "ceil" as function), [argument]):
                a, b = self._fraction(argument)
                return (a + (b - 1) * (function == "ceil")) // b, 1
            case ast.Call(ast.Name("min" | "max" as function), [left, right]):
                choose = torch.sym_min if function == "min" else torch.sym_max
                return choose(*(self.evaluate(ast.unparse(side)) for side in (left, right))), 1
            case ast.BinOp(left, ast.Pow(), ast.Constant(int(power))):
                a, b = self._fraction(left)
                return math.prod([a] * power), math.prod([b] * power)
            case ast.BinOp(left, ast.Add() | ast.Sub() | ast.Mult() | ast.Div() as op, right):
                (a, b), (c, d) = self._fraction(left), self._fraction(right)
                if isinstance(op, ast.Mult | ast.Div):
                    return (a * c, b * d) if isinstance(op, ast.Mult) else (a * d, b * c)
                return a * d + c * b * (1 if isinstance(op, ast.Add) else -1), b * d
        raise Untranslatable(f"the extent {ast.unparse(tree)}")
