"""Convolutions and pooling, in any number of dimensions, and their gradients."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from ulpine._torch.rules.call import Call, rule
from ulpine._torch.rules.moves import padded
from ulpine._torch.sizes import Extent, floor_div
from ulpine._torch.text import bracketed, minus, plus, times, where
from ulpine._torch.writer import Element, Index, Position, Value, Writer


@dataclass(frozen=True)
class Window:
    """Tap a of output i lies at i·stride + a·dilation − pad. Each list is over the last axes."""

    writer: Writer
    taps: list[Extent]
    stride: list[Extent]
    pad: list[Extent]
    dilation: list[Extent]

    @classmethod
    def of(cls, call: Call, taps: list[Extent]) -> "Window":
        def each(name: str, otherwise: list[Extent]) -> list[Extent]:
            return _per_axis(call, name, len(taps)) or otherwise

        settings = each("stride", taps), each("padding", [0] * len(taps))
        return cls(call.writer, taps, *settings, each("dilation", [1] * len(taps)))

    @property
    def rank(self) -> int:
        return len(self.taps)

    def loops(self) -> list[Index]:
        return [self.writer.loop([count]) for count in self.taps]

    def offset(self, axis: int, output: Index, tap: Index) -> str:
        flat, text = self.writer.flat, self.writer.sizes.text
        step = times(flat(output), text(self.stride[axis]))
        return plus(step, times(flat(tap), text(self.dilation[axis])))

    def reader(self, x: Value, outputs: list[Extent], fill: str) -> Callable[..., str]:
        """Gives the element under a tap, from the leading indices, the output's and the tap's."""
        lengths = [
            (count - 1) * self.stride[a] + (self.taps[a] - 1) * self.dilation[a] + 1
            for a, count in enumerate(outputs)
        ]
        whole = self.writer.named(padded(self.writer, x, self.pad, lengths, fill))

        def read(lead: Position, output: Position, tap: Position) -> str:
            places = [[(self.offset(a, output[a], tap[a]), lengths[a])] for a in range(self.rank)]
            return whole.at([*lead, *places])

        return read

    def back_reader(self, y: Value, inputs: list[Extent], fill: str) -> Callable[..., str]:
        """The same for the output that has this tap on an input's place, if one has."""
        writer, text, lead = self.writer, self.writer.sizes.text, y.rank - self.rank
        reach = [(self.taps[a] - 1) * self.dilation[a] for a in range(self.rank)]
        lengths = [inputs[a] + self.pad[a] + reach[a] for a in range(self.rank)]

        def spread(position: Position) -> str:
            inside, own = [], [*position[:lead]]
            for a, count in enumerate(y.shape[lead:]):
                i = bracketed(minus(writer.flat(position[lead + a]), text(reach[a])))
                step = bracketed(text(self.stride[a]))
                inside += [f"{i} >= 0", f"{i} < {text(count * self.stride[a])}"]
                inside += [f"{i} % {step} == 0"] * (step != "1")
                own.append([(i if step == "1" else f"floor({i} / {step})", count)] * (count != 1))
            return where(inside, y.at(own), fill)

        factors = y.factors[:lead] + [[length] for length in lengths]
        whole = writer.named(Value([*y.shape[:lead], *lengths], y.dtype, spread, factors))

        def read(before: Position, place: Position, tap: Position) -> str:
            places = []
            for a in range(self.rank):
                start = plus(writer.flat(place[a]), text(self.pad[a] + reach[a]))
                back = times(writer.flat(tap[a]), text(self.dilation[a]))
                places.append([(minus(start, back), lengths[a])])
            return whole.at([*before, *places])

        return read


def _per_axis(call: Call, name: str, rank: int) -> list[Extent]:
    given: list[Any] = [*map(call.writer.sizes.extent, call.get(name, []))]
    return given * rank if len(given) == 1 else given


def _convolved(call: Call, x: Value, bias: Value | None, transposed: bool) -> Value:
    """The weight is [filters, channels of a group, taps…], or with the first two the other way."""
    writer, weight, groups = call.writer, call["weight"], call.writer.sizes.extent(call["groups"])
    window, shape = Window.of(call, weight.shape[2:]), call.shape
    read = (window.back_reader if transposed else window.reader)(x, shape[2:], "0")
    filters, channels = floor_div(shape[1], groups), floor_div(x.shape[1], groups)

    def at(position: Position) -> str:
        batch, filter, *place = position
        group, within = writer.regroup(filter, [groups, filters])
        c, tap = writer.loop([channels]), window.loops()
        w = weight.at([group + c, within, *tap] if transposed else [filter, c, *tap])
        term = f"{read([batch, group + c], place, tap)} * {bracketed(w)}"
        return plus(writer.reduce("sum", term, [c, *tap]), bias.at([filter]) if bias else "0")

    return call.computed(at, [x.factors[0], [groups, filters], *([e] for e in shape[2:])])


@rule("convolution", "_convolution", "convolution_overrideable")
def _convolution(call: Call) -> Value:
    return _convolved(call, call.x, call["bias"], call["transposed"])


@rule("convolution_backward", "convolution_backward_overrideable")
def _convolution_backward(call: Call) -> list[Value | None]:
    writer, dy, weight = call.writer, call.x, call["weight"]
    groups, window = writer.sizes.extent(call["groups"]), Window.of(call, weight.shape[2:])
    wide, narrow = (dy, call["input"]) if call["transposed"] else (call["input"], dy)
    read = window.reader(wide, narrow.shape[2:], "0")
    filters = floor_div(weight.shape[0], groups)

    def of_weight(position: Position) -> str:
        filter, c, *tap = position
        group, _ = writer.regroup(filter, [groups, filters])
        batch, *place = (writer.loop([narrow.shape[a]]) for a in range(narrow.rank) if a != 1)
        term = f"{bracketed(narrow.at([batch, filter, *place]))} * "
        return writer.reduce("sum", term + read([batch, group + c], place, tap), [batch, *place])

    def of_bias(position: Position) -> str:
        batch, *place = (writer.loop([dy.shape[a]]) for a in range(dy.rank) if a != 1)
        return writer.reduce("sum", dy.at([batch, position[0], *place]), [batch, *place])

    wanted, factors = call["output_mask"], [[groups, filters], *([e] for e in weight.shape[1:])]
    return [
        _convolved(call, dy, None, not call["transposed"]) if wanted[0] else None,
        call.computed(of_weight, factors, 1) if wanted[1] else None,
        call.computed(of_bias, None, 2) if wanted[2] else None,
    ]


def _rank_of(call: Call) -> int:
    return 3 if "3d" in call.name else 2


def _pool_of(call: Call) -> Window:
    return Window.of(call, _per_axis(call, "kernel_size", _rank_of(call)))


def _over_taps(window: Window, kind: str, read: Callable[..., str]) -> Element:
    def at(position: Position) -> str:
        tap = window.loops()
        term = read(position[: -window.rank], position[-window.rank :], tap)
        return window.writer.reduce(kind, term, tap)

    return at


def _pooled_factors(call: Call, source: Value) -> list[list[Extent]]:
    return source.factors[: -_rank_of(call)] + [[e] for e in call.shape[-_rank_of(call) :]]


@rule("max_pool2d_with_indices", "max_pool3d_with_indices")
def _max_pool(call: Call) -> list[Value]:
    writer, window = call.writer, _pool_of(call)
    rank, factors = window.rank, _pooled_factors(call, call.x)
    read = window.reader(call.x, call.shape[-rank:], "-inf")
    count = math.prod(window.taps)

    def best(position: Position) -> str:
        only = [(writer.letter(), count)]
        term = read(position[:-rank], position[-rank:], writer.regroup(only, window.taps))
        return f"argmax({term}{writer.binders([only])})"

    chosen = writer.named(call.value(best, factors, 1))

    def place(position: Position) -> str:
        tap = writer.regroup([(chosen.at(position), count)], window.taps)
        offsets = (window.offset(a, position[a - rank], tap[a]) for a in range(rank))
        places = map(minus, offsets, map(call.text, window.pad))
        return writer.flat([*zip(places, call.x.shape[-rank:], strict=True)])

    largest = call.value(_over_taps(window, "max", read), factors)
    return [writer.computed(largest, exact=True), writer.named(call.value(place, factors, 1))]


@rule("max_pool2d_with_indices_backward", "max_pool3d_with_indices_backward")
def _max_pool_backward(call: Call) -> Value:
    window = _pool_of(call)
    inputs = call.shape[-window.rank :]
    dy, chosen = (window.back_reader(y, inputs, "0") for y in (call.x, call["indices"]))

    def read(lead: Position, place: Position, tap: Position) -> str:
        here = call.writer.flat([digit for index in place for digit in index])
        return where([f"{chosen(lead, place, tap)} == {here}"], dy(lead, place, tap), "0")

    return call.computed(_over_taps(window, "sum", read), _pooled_factors(call, call.x))


def _divisor(call: Call, window: Window, position: Position) -> str:
    if call["divisor_override"]:
        return call.text(call["divisor_override"])
    counts = []
    for a, length in enumerate(call["self"].shape[-window.rank :]):
        taps, pad = window.taps[a], window.pad[a]
        first, end = (0, length + 2 * pad) if call["count_include_pad"] else (pad, length + pad)
        start = window.offset(a, position[a - window.rank], [])
        clipped = f"min({plus(start, call.text(taps))}, {call.text(end)})"
        clipped = minus(clipped, f"max({start}, {call.text(first)})")
        counts.append(clipped if call["ceil_mode"] or first != 0 else call.text(taps))
    return bracketed(times(*counts))


@rule("avg_pool2d", "avg_pool3d")
def _average_pool(call: Call) -> Value:
    window = _pool_of(call)
    total = _over_taps(window, "sum", window.reader(call.x, call.shape[-window.rank :], "0"))
    return call.computed(
        lambda position: f"{total(position)} / {_divisor(call, window, position)}",
        _pooled_factors(call, call.x),
    )


@rule("avg_pool2d_backward", "avg_pool3d_backward")
def _average_pool_backward(call: Call) -> Value:
    window, dy = _pool_of(call), call.x
    shares = replace(dy, at=lambda at: f"{bracketed(dy.at(at))} / {_divisor(call, window, at)}")
    read = window.back_reader(shares, call.shape[-window.rank :], "0")
    return call.computed(_over_taps(window, "sum", read), _pooled_factors(call, dy))


def _bin(call: Call, i: str, length: Extent, count: Extent) -> tuple[str, str]:
    """Where bin i of `count` starts and ends."""
    scale = f"{bracketed(call.text(length))} / {bracketed(call.text(count))}"
    return f"floor({bracketed(i)} * {scale})", f"ceil(({i} + 1) * {scale})"


@rule("_adaptive_avg_pool2d", "_adaptive_avg_pool3d")
def _adaptive_pool(call: Call) -> Value:
    writer, rank, x = call.writer, _rank_of(call), call.writer.named(call.x)

    def at(position: Position) -> str:
        places, ranges = [], []
        for a in range(-rank, 0):
            start, end = _bin(call, writer.flat(position[a]), x.shape[a], call.shape[a])
            places.append([(writer.letter(), x.shape[a])])
            ranges.append(f"{start} <= {places[-1][0][0]} < {end}")
        return f"mean({x.at([*position[:-rank], *places])} for {', '.join(ranges)})"

    return call.computed(at, _pooled_factors(call, x))


@rule("_adaptive_avg_pool2d_backward", "_adaptive_avg_pool3d_backward")
def _adaptive_pool_backward(call: Call) -> Value:
    writer, rank, dy = call.writer, _rank_of(call), call.x

    def at(position: Position) -> str:
        bins, inside, counts = [writer.loop([e]) for e in dy.shape[-rank:]], [], []
        for a in range(-rank, 0):
            start, end = _bin(call, writer.flat(bins[a]), call.shape[a], dy.shape[a])
            inside += [
                f"{start} <= {writer.flat(position[a])}",
                f"{writer.flat(position[a])} < {end}",
            ]
            counts.append(minus(end, start))
        share = f"{bracketed(dy.at([*position[:-rank], *bins]))} / {bracketed(times(*counts))}"
        return writer.reduce("sum", where(inside, share, "0"), bins)

    return call.computed(at, _pooled_factors(call, dy))
