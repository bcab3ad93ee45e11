"""Operators that go along whole axes: sums, products of matrices, softmax, scans and sorting."""

import math
from collections.abc import Callable
from dataclasses import replace

import torch

from ulpine._torch.rules.call import Call, filled, rule, swapped
from ulpine._torch.rules.moves import reshaped
from ulpine._torch.text import Untranslatable, bracketed, minus, plus, times, where
from ulpine._torch.writer import Index, Position, Value

# {x} is an element, and {of} the indices that it runs over.
_FOLDS = {
    "sum": "sum({x}{of})",
    "mean": "mean({x}{of})",
    "prod": "prod({x}{of})",
    "amax": "max({x}{of})",
    "amin": "min({x}{of})",
    "any": "max({x} != 0{of})",
    "all": "min({x} != 0{of})",
    "logsumexp": "log(sum(exp({x}){of}))",
}


def _axes(call: Call) -> list[int]:
    given = call.get("dim", call.get("dims", []))
    axes = [given] if isinstance(given, int) else given or range(call.x.rank)
    return sorted({axis % call.x.rank for axis in axes} if call.x.rank else [])


def _folded(call: Call, fold: Callable[[Position, str], str], *, whole: bool = False) -> Value:
    """With the source's rank. `fold` gets a term's position, and the text that binds its indices.

    `whole` asks for one index that runs over all of the axes.
    """
    x, axes, writer = call.x, _axes(call), call.writer
    extents = [x.shape[axis] for axis in axes]

    def at(position: Position) -> str:
        if whole or math.prod(extents) == 1:
            only = [(writer.letter(), math.prod(extents))]
            return fold(
                filled(position, axes, writer.regroup(only, extents)), writer.binders([only])
            )
        loops = [writer.loop(x.factors[axis]) for axis in axes]
        return fold(filled(position, axes, loops), writer.binders(loops))

    shape = [1 if axis in axes else extent for axis, extent in enumerate(x.shape)]
    factors = [[] if axis in axes else own for axis, own in enumerate(x.factors)]
    return Value(shape, torch.float32, at, factors, signed=x.signed, certain=x.certain)


def _plain(call: Call, form: str, *, whole: bool = False) -> Value:
    return _folded(call, lambda at, of: form.format(x=bracketed(call.x.at(at)), of=of), whole=whole)


def _result(call: Call, value: Value, result: int = 0, *, exact: bool = False) -> Value:
    shape, dtype = call.results[result]
    value = call.writer.computed(replace(value, dtype=dtype), exact=exact)
    return reshaped(call.writer, value, shape)


@rule("sum", "mean", "prod", "any", "all", "logsumexp")
def _fold(call: Call) -> Value:
    return _result(call, _plain(call, _FOLDS[call.name]))


def _peak(call: Call) -> Value:
    sign = "-" * call.name.endswith("min")
    second = call.writer.named(_plain(call, f"{sign}nth(1, {sign}{{x}}{{of}})", whole=True))
    top = _result(call, _plain(call, _FOLDS["a" + call.name[-3:]]), exact=True)
    return replace(top, peak=(call.x, sign, second))


@rule("max", "min", "amax", "amin", "argmax", "argmin")
def _extremum(call: Call) -> list[Value]:
    values = [] if call.name.startswith("arg") else [_peak(call)]
    if len(values) < len(call.results):
        place = _plain(call, f"arg{call.name[-3:]}({{x}}{{of}})", whole=True)
        values.append(_result(call, replace(place, signed=False), len(values), exact=True))
    return values


@rule("var", "std", "var_mean", "std_mean")
def _variance(call: Call) -> list[Value]:
    x, writer = call.x, call.writer
    mean = writer.named(_plain(call, _FOLDS["mean"]))
    count = bracketed(call.text(math.prod(x.shape[axis] for axis in _axes(call))))
    lost = call.text(call.get("correction", int(call.get("unbiased", True))))

    def spread(position: Position, of: str) -> str:
        text = f"mean(({minus(x.at(position), mean.broadcast(position))})^2{of})"
        if lost != "0":
            text = f"{text} * {count} / max({count} - {bracketed(lost)}, 0)"
        return f"sqrt({text})" if call.name.startswith("std") else text

    values = [_folded(call, spread), mean][: len(call.results)]
    return [_result(call, value, i) for i, value in enumerate(values)]


@rule("linalg_vector_norm")
def _norm(call: Call) -> Value:
    order = call.text(call["ord"])
    forms = {
        "0": "sum({x} != 0{of})",
        "1": "sum(abs({x}){of})",
        "2": "sqrt(sum({x}^2{of}))",
        "inf": "max(abs({x}){of})",
        "-inf": "min(abs({x}){of})",
    }
    general = f"sum(abs({{x}})^({order}){{of}})^(1 / ({order}))"
    return _result(call, _plain(call, forms.get(order, general)))


@rule("_softmax", "_log_softmax", "_safe_softmax")
def _softmax(call: Call) -> Value:
    writer = call.writer
    call = call.on(writer.named(call.x))
    x, total = call.x, writer.named(_plain(call, "sum(exp({x}){of})"))
    top = writer.named(_plain(call, _FOLDS["amax"]))

    def at(position: Position) -> str:
        if call.name == "_log_softmax":
            return f"{x.at(position)} - log({total.broadcast(position)})"
        share = f"exp({x.at(position)}) / {total.broadcast(position)}"
        any_live = [f"{top.broadcast(position)} > -inf"] * (call.name == "_safe_softmax")
        return where(any_live, share, "0")

    return call.computed(at, x.factors)


@rule("cumsum", "cumprod", "logcumsumexp", "_logcumsumexp")
def _scan(call: Call) -> Value:
    x, axis, writer = call.x, call.axis(), call.writer
    form = _FOLDS[call.name.replace("cum", "").lstrip("_")]

    def at(position: Position) -> str:
        if x.rank == 0 or x.shape[axis] == 1:
            return x.at(position)
        j = writer.letter()
        term = x.at(swapped(position, axis, [(j, x.shape[axis])]))
        return form.format(x=term, of=f" for {j} <= {writer.flat(position[axis])}")

    return call.computed(at, swapped(x.factors, axis, x.shape[axis : axis + 1])[: x.rank])


@rule("sort", "topk")
def _sort(call: Call) -> list[Value]:
    x, axis, writer = call.x, call.axis(), call.writer
    if call.name == "topk" and not call["sorted"]:
        raise Untranslatable("with sorted=False, its results are in no order")
    length = x.shape[axis]
    writer.sizes.require(call.shape[axis] <= length)
    sign = "" if call.get("largest", call.get("descending")) else "-"

    def ranked(kind: str, position: Position, scale: str = "1") -> str:
        j = [(writer.letter(), length)]
        term = sign + bracketed(times(scale, x.at(swapped(position, axis, j))))
        return f"{kind}({writer.flat(position[axis])}, {term}{writer.binders([j])})"

    def place(position: Position) -> str:
        # Equal values may come in any order, which a factor that rounds leaves open.
        return ranked("argnth", position, "1" if call.get("stable") else "0.1")

    factors = swapped(x.factors, axis, [call.shape[axis]])
    values = call.value(lambda position: sign + ranked("nth", position), factors)
    places = replace(call.value(place, factors, 1), signed=False, certain=False)
    return [writer.computed(values, exact=True), writer.computed(places)]


@rule("mm", "bmm", "addmm", "baddbmm", "mv", "dot")
def _product(call: Call) -> Value:
    *added, a, b = call.tensors()
    writer, batch = call.writer, max(a.rank - 2, 0)
    inner = max(a.factors[-1], b.factors[batch], key=len)
    alpha, beta = call.text(call.get("alpha", 1)), call.text(call.get("beta", 1))

    def at(position: Position) -> str:
        k: Index = writer.loop(inner)
        left = a.at([*position[: a.rank - 1], k])
        right = b.at([*position[:batch], k, *position[a.rank - 1 :]])
        total = writer.reduce("sum", f"{bracketed(left)} * {bracketed(right)}", [k])
        return plus(times(alpha, total), *(times(beta, c.broadcast(position)) for c in added))

    batches = [max(a.factors[axis], b.factors[axis], key=len) for axis in range(batch)]
    return call.computed(at, batches + a.factors[batch:-1] + b.factors[batch + 1 :])
