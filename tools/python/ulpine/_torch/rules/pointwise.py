"""Operators that work on each element alone, and those that make a tensor from nothing."""

from dataclasses import replace
from string import Formatter
from typing import Any

import torch

from ulpine._torch.rules.call import RULES, Call, rule
from ulpine._torch.text import Untranslatable, bracketed, plus, times
from ulpine._torch.writer import Position, Value, finest, rounded

_FUNCTIONS = """exp exp2 expm1 log log2 log10 log1p sqrt rsqrt sin cos tan sinh cosh tanh erf erfc
    sigmoid silu"""
# {0} and {1} are the first arguments; any other is by its name.
_ROUNDING = {name: name + "({0})" for name in _FUNCTIONS.split()} | {
    "reciprocal": "1 / {0}",
    "pow": "{0}^{1}",
    "fmod": "{0} % {1}",
    "floor_divide": "floor({0} / {1})",
    "leaky_relu": "{0} > 0 ? {0} : {0} * {1}",
}
_COMPARISONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
_EXACT = {name: f"{{0}} {sign} {{1}}" for name, sign in _COMPARISONS.items()} | {
    "floor": "floor({0})",
    "ceil": "ceil({0})",
    "trunc": "trunc({0})",
    "sign": "sign({0})",
    "sgn": "sign({0})",
    "logical_and": "{0} && {1}",
    "logical_or": "{0} || {1}",
    "logical_xor": "({0} != 0) != ({1} != 0)",
    "logical_not": "!{0}",
    "isnan": "0",  # Not in the domain.
    "isinf": "abs({0}) == inf",
    "isneginf": "{0} == -inf",
    "isposinf": "{0} == inf",
    "signbit": "{0} < 0",
}
# It is all one whether their results are rounded, or their arguments.
_CHOOSING = {
    "neg": "-{0}",
    "abs": "abs({0})",
    "relu": "relu({0})",
    "maximum": "max({0}, {1})",
    "minimum": "min({0}, {1})",
    "clamp_min": "max({0}, {1})",
    "clamp_max": "min({0}, {1})",
    "hardtanh": "clamp({0}, {1}, {2})",
    "where": "{0} ? {1} : {2}",
    "masked_fill": "{1} ? {2} : {0}",
}


def elementwise(call: Call, form: str, *, narrows: bool = True) -> Value:
    """`narrows` says that a number is cast to the tensors' dtype before it meets them."""
    keys = [key for _, key, _, _ in Formatter().parse(form) if key is not None]
    ordered = [*call.arguments.values()]
    used = {key: ordered[int(key)] if key.isdigit() else call[key] for key in keys}
    tensors = [argument for argument in used.values() if isinstance(argument, Value)]
    common = call.results[0][1]
    if common == torch.bool and tensors:
        common = max(
            tensors, key=lambda tensor: (tensor.dtype.is_floating_point, tensor.rank)
        ).dtype

    def text(argument: Any, position: Position) -> str:
        if not isinstance(argument, Value):
            return rounded(call.text(argument), common) if narrows else call.text(argument)
        cast = argument.dtype not in (common, torch.bool) and (
            argument.rank == 0 or not argument.dtype.is_floating_point
        )
        return rounded(argument.broadcast(position), common if cast else None)

    def at(position: Position) -> str:
        texts = {key: bracketed(text(argument, position)) for key, argument in used.items()}
        return form.format(*(texts.get(str(i)) for i in range(len(ordered))), **texts)

    return call.value(at, finest(call.shape, tensors))


def _computed(call: Call, form: str, *, narrows: bool = False) -> Value:
    return call.writer.computed(elementwise(call, form, narrows=narrows))


def _exact(call: Call, form: str) -> Value:
    return call.writer.computed(elementwise(call, form), exact=True)


def _chosen(call: Call, form: str) -> Value:
    return call.writer.moved(elementwise(call, form))


RULES.update(dict.fromkeys(_ROUNDING, lambda call: _computed(call, _ROUNDING[call.name])))
RULES.update(dict.fromkeys(_EXACT, lambda call: _exact(call, _EXACT[call.name])))
RULES.update(dict.fromkeys(_CHOOSING, lambda call: _chosen(call, _CHOOSING[call.name])))


@rule("eq", "ne")
def _equal(call: Call) -> Value:
    """A value is equal to itself however far off it is, as where a gradient finds a maximum."""
    a, b = call.arguments.values()
    if a is b:
        return _exact(call, "1" if call.name == "eq" else "0")
    for x, top in ((a, b), (b, a)):
        if not isinstance(top, Value) or top.peak is None:
            continue
        source, sign, second = top.peak
        if source is x and [1] * (x.rank - top.rank) + top.shape == second.shape:
            beyond = f"{sign}{{0}} > {sign}({{1}} + {{2}}) / 2"
            form = f"{'!' * (call.name == 'ne')}({beyond} || {{0}} == {{1}} && {{1}} == {{2}})"
            return _exact(replace(call, arguments={"x": x, "top": top, "second": second}), form)
    return _exact(call, _EXACT[call.name])


@rule("add", "sub", "rsub")
def _add(call: Call) -> Value:
    if call.results[0][1] == torch.bool:
        return _exact(call, "{0} || {1}")
    first, second = ("{1}", "{0}") if call.name == "rsub" else ("{0}", "{1}")
    scale = "" if call.text(call.get("alpha", 1)) == "1" else "{alpha} * "
    sign = "+" if call.name == "add" else "-"
    return _computed(call, f"{first} {sign} {scale}{second}", narrows=True)


@rule("mul")
def _multiply(call: Call) -> Value:
    a, b = call.arguments.values()
    return _computed(call, "{0}^2" if a is b else "{0} * {1}")


@rule("div", "true_divide")
def _divide(call: Call) -> Value:
    return _computed(call, call.get("rounding_mode", "") + "({0} / {1})")


@rule("remainder")
def _remainder(call: Call) -> Value:
    """It has the sign of the divisor."""
    value = elementwise(call, "{0} % {1}", narrows=False)
    if value.signed or not value.certain:
        value = elementwise(call, "{0} % {1} + (({0} % {1}) * {1} < 0 ? {1} : 0)", narrows=False)
    return call.writer.computed(value)


@rule("round")
def _round(call: Call) -> Value:
    scale = f"1e{call.get('decimals', 0)}"
    if scale == "1e0":
        return _exact(call, "round({0})")
    return _computed(call, f"round({{0}} * {scale}) / {scale}")


@rule("clamp")
def _clamp(call: Call) -> Value:
    form = "{0}" if call["min"] is None else "max({0}, {min})"
    return _chosen(call, form if call["max"] is None else f"min({form}, {{max}})")


@rule("gelu")
def _gelu(call: Call) -> Value:
    return _computed(call, "gelu({0})" if call["approximate"] == "tanh" else "gelu_erf({0})")


@rule("softplus")
def _softplus(call: Call) -> Value:
    curve = "softplus({0})" if call.text(call["beta"]) == "1" else "softplus({0} * {beta}) / {beta}"
    # From 20 on, the curve and the line differ by a five-hundredth of a rounding.
    if call.text(call["threshold"]) != "20":
        curve = "{0} * {beta} > {threshold} ? {0} : " + curve
    return _computed(call, curve)


@rule("bitwise_and", "bitwise_or", "bitwise_xor", "bitwise_not")
def _bitwise(call: Call) -> Value:
    if call.results[0][1] == torch.bool:
        return _exact(call, _EXACT[call.name.replace("bitwise", "logical")])
    mask = call.get("other")
    if call.name != "bitwise_and" or not isinstance(mask, int) or mask < 0 or mask & (mask + 1):
        raise Untranslatable("of integers, only a mask of their low bits can be translated")
    return replace(_exact(call, f"{{0}} - {mask + 1} * floor({{0}} / {mask + 1})"), signed=False)


@rule("bitwise_right_shift", "__rshift__")
def _shift(call: Call) -> Value:
    return _exact(call, "floor({0} / 2^{1})")


def cast(call: Call, source: Value) -> Value:
    """`source`, broadcast to the result's shape and converted to its dtype."""
    dtype = call.results[0][1]
    value = replace(
        call.value(source.broadcast, finest(call.shape, [source])),
        repeats=source.repeats if source.rank == len(call.shape) else frozenset(),
        signed=source.signed or (source.dtype.is_floating_point and not dtype.is_floating_point),
        certain=source.certain,
    )
    if dtype == source.dtype:
        return value
    if dtype == torch.bool or (source.dtype.is_floating_point and not dtype.is_floating_point):
        form = "({}) != 0" if dtype == torch.bool else "trunc({})"
        value = replace(value, at=lambda position: form.format(source.broadcast(position)))
    return call.writer.computed(value, exact=source.dtype == torch.bool)


RULES.update(dict.fromkeys(["clone", "_to_copy", "convert_element_type"], lambda c: cast(c, c.x)))
RULES["copy"] = lambda call: cast(call, call["src"])


def _constant(call: Call, text: str) -> Value:
    if call.results[0][1] == torch.bool and text not in ("0", "1", "any"):
        text = "1"
    elif not call.results[0][1].is_floating_point and "." in text:
        text = f"trunc({text})"
    value = call.value(lambda _: text)
    repeats = frozenset(range(value.rank))
    return call.writer.computed(replace(value, repeats=repeats, signed="-" in text, certain=True))


for _stem, _text in (("zeros", "0"), ("ones", "1"), ("empty", "any")):
    for _name in (_stem, f"{_stem}_like", f"new_{_stem}"):
        RULES[_name] = lambda call, text=_text: _constant(call, text)  # type: ignore[misc]
for _name in ("empty_strided", "new_empty_strided", "empty_permuted"):
    RULES[_name] = RULES["empty"]
RULES["zero"] = RULES["_efficientzerotensor"] = RULES["zeros"]


@rule("full", "full_like", "new_full", "scalar_tensor", "fill")
def _full(call: Call) -> Value:
    given = next(call[key] for key in ("fill_value", "s", "value") if key in call.arguments)
    return cast(call, given) if isinstance(given, Value) else _constant(call, call.text(given))


@rule("arange", "iota")
def _arange(call: Call) -> Value:
    start, step = call.text(call.get("start", 0)), call.text(call.get("step", 1))
    value = call.value(lambda position: plus(start, times(call.writer.flat(position[0]), step)))
    return call.writer.computed(replace(value, signed="-" in start + step))
