"""Operators that put elements in other places, by a pattern that the shapes give."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

from ulpine._torch.rules.call import INVERSES, RULES, Call, filled, rule, swapped
from ulpine._torch.rules.pointwise import cast
from ulpine._torch.sizes import Extent
from ulpine._torch.text import Untranslatable, bracketed, minus, plus, times, where
from ulpine._torch.writer import Index, Position, Value, Writer, finest, rounded

_RESHAPES = ["view", "_unsafe_view", "_reshape_alias", "squeeze", "unsqueeze", "alias", "detach"]
_PERMUTATIONS = ["permute", "transpose", "t"]


def reshaped(writer: Writer, x: Value, shape: list[Extent]) -> Value:
    if shape == x.shape:
        return x
    # An axis that is merged with a mere repeat stays whole, as a head's number does.
    atoms = [(str(a in x.repeats), factor) for a, own in enumerate(x.factors) for factor in own]
    groups = writer.regroup(atoms, shape)
    repeating = [{text for text, _ in group} for group in groups]
    factors = [
        [extent] if "True" in marks else [factor for _, factor in group]
        for extent, group, marks in zip(shape, groups, repeating, strict=True)
    ]

    def at(position: Position) -> str:
        return x.at(writer.regroup([digit for index in position for digit in index], x.shape))

    repeats = frozenset(axis for axis, marks in enumerate(repeating) if marks == {"True"})
    return replace(x, shape=shape, at=at, factors=factors, repeats=repeats)


def permuted(x: Value, order: Sequence[int]) -> Value:
    return replace(
        x,
        shape=[x.shape[axis] for axis in order],
        at=lambda position: x.at([position[order.index(axis)] for axis in range(x.rank)]),
        factors=[x.factors[axis] for axis in order],
        repeats=frozenset(order.index(axis) for axis in x.repeats),
        peak=None,
    )


def _order(call: Call) -> list[int]:
    rank = call.x.rank
    if "dims" in call.arguments or "permutation" in call.arguments or rank < 2:
        return [axis % rank for axis in call.get("dims", call.get("permutation", range(rank)))]
    a, b = call.get("dim0", 0) % rank, call.get("dim1", 1) % rank
    return [b if axis == a else a if axis == b else axis for axis in range(rank)]


@rule(*_RESHAPES)
def _reshape(call: Call) -> Value:
    if call.results[0][1] != call.x.dtype:
        raise Untranslatable("it takes the bits of one type for another")
    if call.name == "squeeze":
        axes = call.get("dim", range(call.x.rank))
        for axis in [axes] if isinstance(axes, int) else axes:
            if call.x.rank and not isinstance(call.x.shape[axis], int):
                call.writer.sizes.require(call.x.shape[axis] > 1)
    return reshaped(call.writer, call.x, call.shape)


for _name in _RESHAPES:
    INVERSES[_name] = lambda call, new: reshaped(call.writer, new, call.x.shape)
for _name in _PERMUTATIONS:
    RULES[_name] = lambda call: permuted(call.x, _order(call))
    INVERSES[_name] = lambda call, new: permuted(new, [*map(_order(call).index, range(new.rank))])


@rule("expand", "broadcast_in_dim")
def _expand(call: Call) -> Value:
    rank = len(call.shape)
    axes = call.get("broadcast_dimensions", range(rank - call.x.rank, rank))
    own = dict(zip(axes, call.x.shape, strict=True))
    x = reshaped(call.writer, call.x, [own.get(axis, 1) for axis in range(rank)])
    repeats = x.repeats | {axis for axis in range(rank) if x.shape[axis] == 1}
    return replace(cast(call, x), repeats=repeats)


def _along(call: Call, axis: int, place: Callable[[str], str]) -> Value:
    """`place` gives the source's index along one axis from the result's."""
    x, flat = call.x, call.writer.flat

    def at(position: Position) -> str:
        return x.at(swapped(position, axis, [(place(flat(position[axis])), x.shape[axis])]))

    return call.moved(at, swapped(x.factors, axis, [call.shape[axis]]))


def _start_of(call: Call, name: str) -> Extent:
    """A place along the axis `dim`, which may count from its end, or lie outside it."""
    sizes, length = call.writer.sizes, call.x.shape[call.axis()]
    given = call.get(name, 0)
    start = given if isinstance(given, int) else given.node.expr
    if sizes.holds(start < 0):
        start = start + length if sizes.holds(start + length >= 0) else 0
    return start


@rule("slice")
def _slice(call: Call) -> Value:
    sizes, axis = call.writer.sizes, call.axis()
    start, step, length = _start_of(call, "start"), call.get("step", 1), call.x.shape[axis]
    if start == 0 and call.shape[axis] == length and step == 1:
        return call.x
    sizes.require(start + (call.shape[axis] - 1) * sizes.extent(step) < length)
    return _along(call, axis, lambda i: plus(times(i, call.text(step)), call.text(start)))


@rule("select")
def _select(call: Call) -> Value:
    x, axis, start = call.x, call.axis(), _start_of(call, "index")
    call.writer.sizes.require(start < x.shape[axis])
    index = [(call.text(start), x.shape[axis])] if x.shape[axis] != 1 else []
    return call.moved(
        lambda position: x.at([*position[:axis], index, *position[axis:]]), swapped(x.factors, axis)
    )


@rule("slice_scatter", "select_scatter")
def _scatter_part(call: Call) -> Value:
    return _with_part(call, call["src"])


def _with_part(call: Call, part: Value) -> Value:
    x, axis, writer = call.x, call.axis(), call.writer
    start = _start_of(call, "index" if "index" in call.arguments else "start")
    if part.rank < x.rank:
        part = reshaped(writer, part, swapped(x.shape, axis, 1))
    count, step = part.shape[axis], writer.sizes.extent(call.get("step", 1))
    if count == 0:
        return x

    def at(position: Position) -> str:
        i = writer.flat(position[axis])
        offset = bracketed(minus(i, call.text(start)))
        inside = [f"{i} >= {call.text(start)}"] * (start != 0)
        inside += [f"{i} < {call.text(start + count * step)}"] * (start + count != x.shape[axis])
        if step != 1:
            inside.append(f"{offset} % {bracketed(call.text(step))} == 0")
            offset = f"floor({offset} / {bracketed(call.text(step))})"
        index = [(offset, count)] if count != 1 else []
        return where(inside, part.at(swapped(position, axis, index)), x.at(position))

    factors = swapped(finest(x.shape, [x, part]), axis, [x.shape[axis]])
    signed, certain = x.signed or part.signed, x.certain and part.certain
    return writer.moved(Value(x.shape, x.dtype, at, factors, signed=signed, certain=certain))


INVERSES["slice"] = INVERSES["select"] = _with_part


@rule("cat")
def _cat(call: Call) -> Value:
    axis = call.get("dim", 0) % len(call.shape)
    parts = [part for part in call["tensors"] if 0 not in part.shape]
    starts = [sum(part.shape[axis] for part in parts[:i]) for i in range(len(parts))]
    flat, dtype = call.writer.flat, call.results[0][1]

    def among(first: int, end: int, position: Position) -> str:
        i, middle = flat(position[axis]), (first + end) // 2
        if end - first > 1:
            sides = among(first, middle, position), among(middle, end, position)
            return where([f"{i} < {call.text(starts[middle])}"], *sides)
        part, offset = parts[first], minus(i, call.text(starts[first]))
        index = [(offset, part.shape[axis])] if part.shape[axis] != 1 else []
        text = part.at(swapped(position, axis, index))
        return text if part.dtype == dtype else rounded(text, dtype)

    factors = swapped(finest(call.shape, parts), axis, [call.shape[axis]])
    return call.moved(lambda position: among(0, len(parts), position), factors)


@rule("flip")
def _flip(call: Call) -> Value:
    x = call.x
    for axis in {axis % x.rank for axis in call["dims"] if x.rank and x.shape[axis] != 1}:
        last = call.text(x.shape[axis] - 1)
        x = _along(call.on(x), axis, lambda i, last=last: minus(last, i))  # type: ignore[misc]
    return x


@rule("repeat")
def _repeat(call: Call) -> Value:
    x = reshaped(call.writer, call.x, [1] * (len(call.shape) - call.x.rank) + call.x.shape)

    def index(axis: int, given: Index) -> Index:
        if x.shape[axis] == 1 or x.shape[axis] == call.shape[axis]:
            return given
        length = bracketed(call.text(x.shape[axis]))
        return [(f"{bracketed(call.writer.flat(given))} % {length}", x.shape[axis])]

    return call.moved(lambda position: x.broadcast([index(*each) for each in enumerate(position)]))


def padded(
    writer: Writer, x: Value, before: Sequence[Extent], extents: Sequence[Extent], fill: str
) -> Value:
    """With so much before each of the last axes, which then have these extents."""
    text, lead = writer.sizes.text, x.rank - len(extents)
    changed = [
        (axis, low, extent)
        for axis, (low, extent) in enumerate(zip(before, extents, strict=True), lead)
        if low != 0 or extent != x.shape[axis]
    ]

    def at(position: Position) -> str:
        inside, own = [], [*position]
        for axis, low, extent in changed:
            i, end = writer.flat(position[axis]), low + x.shape[axis]
            inside += [f"{i} >= {text(low)}"] * (low != 0) + [f"{i} < {text(end)}"] * (
                end != extent
            )
            own[axis] = [(minus(i, text(low)), x.shape[axis])] if x.shape[axis] != 1 else []
        return where(inside, x.at(own), fill)

    factors = x.factors[:lead] + [[extent] for extent in extents]
    return replace(
        x, shape=[*x.shape[:lead], *extents], at=at, factors=factors, repeats=frozenset(), peak=None
    )


@rule("constant_pad_nd")
def _pad(call: Call) -> Value:
    before = [low if isinstance(low, int) else low.node.expr for low in call["pad"][::2]][::-1]
    fill = rounded(call.text(call["value"]), call.x.dtype)
    value = padded(call.writer, call.x, before, call.shape[call.x.rank - len(before) :], fill)
    return call.writer.moved(value)


@rule("tril", "triu")
def _triangle(call: Call) -> Value:
    def at(position: Position) -> str:
        i, j = map(call.writer.flat, position[-2:])
        sign = "<=" if call.name == "tril" else ">="
        inside = f"{j} {sign} {plus(i, bracketed(call.text(call['diagonal'])))}"
        return where([inside], call.x.at(position), "0")

    return call.moved(at, call.x.factors)


@rule("unfold")
def _unfold(call: Call) -> Value:
    x, axis, flat = call.writer.named(call.x), call.axis("dimension"), call.writer.flat

    def at(position: Position) -> str:
        place = plus(times(flat(position[axis]), call.text(call["step"])), flat(position[-1]))
        return x.at(swapped(position[:-1], axis, [(place, x.shape[axis])]))

    return call.moved(at)


@rule("diagonal")
def _diagonal(call: Call) -> Value:
    x, axes = call.x, [call.axis("dim1"), call.axis("dim2")]
    others = [axis for axis in range(x.rank) if axis not in axes]

    def at(position: Position) -> str:
        i = call.writer.flat(position[-1])
        own = [
            [(plus(i, str(max(sign * call["offset"], 0))), x.shape[axis])]
            for sign, axis in zip((-1, 1), axes, strict=True)
        ]
        return x.at(filled([[]] * x.rank, others + axes, [*position[:-1], *own]))

    return call.moved(at)


@rule("diagonal_scatter")
def _scatter_diagonal(call: Call) -> Value:
    return _with_diagonal(call, call["src"])


def _with_diagonal(call: Call, diagonal: Value) -> Value:
    x, axes, offset = call.x, [call.axis("dim1"), call.axis("dim2")], call["offset"]

    def at(position: Position) -> str:
        i, j = (call.writer.flat(position[axis]) for axis in axes)
        others = [index for axis, index in enumerate(position) if axis not in axes]
        along = [(i if offset >= 0 else j, diagonal.shape[-1])]
        return where([f"{j} == {i} + ({offset})"], diagonal.at([*others, along]), x.at(position))

    return call.writer.moved(Value(x.shape, x.dtype, at, signed=x.signed or diagonal.signed))


INVERSES["diagonal"] = _with_diagonal


@rule("as_strided")
def _as_strided(call: Call) -> Value:
    """The tracer has seen that the source is dense, and starts its storage."""
    x, writer = call.x, call.writer

    def at(position: Position) -> str:
        strides = map(call.text, call["stride"])
        steps = map(times, map(writer.flat, position), strides)
        place = plus(call.text(call.get("storage_offset", 0)), *steps)
        return x.at(writer.regroup([(place, math.prod(x.shape))], x.shape))

    return call.moved(at)
