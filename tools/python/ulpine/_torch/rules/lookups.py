"""Operators that read or write at places that a tensor gives."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import torch

from ulpine._torch.rules.call import Call, filled, rule, swapped
from ulpine._torch.rules.pointwise import elementwise
from ulpine._torch.sizes import Extent
from ulpine._torch.text import Untranslatable, bracketed, plus, times, where
from ulpine._torch.writer import Element, Index, Position, Value, rounded


def _read(call: Call, x: Value, place: Callable[[Position], Position]) -> Value:
    return replace(call.moved(lambda position: x.at(place(position))), signed=x.signed)


def _index(text: str, extent: Extent) -> Index:
    return [(text, extent)]


@rule("embedding", "index_select")
def _select_rows(call: Call) -> Value:
    x, axis = call.x, call.axis()
    chosen: Value = call.get("indices") or call["index"]
    end = axis + len(call.shape) - x.rank + 1

    def place(position: Position) -> Position:
        row = _index(chosen.broadcast(position[axis:end]), x.shape[axis])
        return [*position[:axis], row, *position[end:]]

    return _read(call, x, place)


@rule("gather")
def _gather(call: Call) -> Value:
    x, axis = call.x, call.axis()

    def place(position: Position) -> Position:
        own = [_within(call, *each) for each in zip(position, call.shape, x.shape, strict=True)]
        return swapped(own, axis, _index(call["index"].at(position), x.shape[axis]))

    return _read(call, x, place)


def _within(call: Call, index: Index, extent: Extent, longer: Extent) -> Index:
    return index if extent == longer else _index(call.writer.flat(index), longer)


@dataclass(frozen=True)
class _Advanced:
    """x[i, :, j]: the indices are broadcast together, and their axes take the place of those that
    they index if these are neighbours, and otherwise come first.
    """

    call: Call
    indices: dict[int, Value]
    shape: list[Extent]
    # For each axis of the source that is not indexed, its axis in `shape`.
    kept: dict[int, int]
    first: int
    end: int

    @classmethod
    def of(cls, call: Call) -> "_Advanced":
        indices = {a: index for a, index in enumerate(call["indices"]) if index is not None}
        if any(index.dtype in (torch.bool, torch.uint8) for index in indices.values()):
            raise Untranslatable("how many elements a mask chooses depends on the data")
        common: list[Extent] = [1] * max(index.rank for index in indices.values())
        for index in indices.values():
            for axis, extent in enumerate(index.shape, len(common) - index.rank):
                common[axis] = common[axis] if extent == 1 else extent
        first = min(indices) if max(indices) - min(indices) < len(indices) else 0
        others = [axis for axis in range(call.x.rank) if axis not in indices]
        extents = [call.x.shape[axis] for axis in others]
        kept = {axis: i + len(common) * (i >= first) for i, axis in enumerate(others)}
        shape = [*extents[:first], *common, *extents[first:]]
        return cls(call, indices, shape, kept, first, first + len(common))

    def places(self, position: Position) -> dict[int, str]:
        places = {}
        for axis, index in self.indices.items():
            i = bracketed(index.broadcast(position[self.first : self.end]))
            length = self.call.text(self.call.x.shape[axis])
            places[axis] = f"{i} < 0 ? {i} + {length} : {i}" if index.signed else i
        return places


@rule("index", "_unsafe_index")
def _read_advanced(call: Call) -> Value:
    x, advanced = call.x, _Advanced.of(call)

    def place(position: Position) -> Position:
        places = advanced.places(position)
        return [
            _index(places[axis], extent) if axis in places else position[advanced.kept[axis]]
            for axis, extent in enumerate(x.shape)
        ]

    return _read(call, x, place)


@dataclass(frozen=True)
class _Scatter:
    """Each element of an array of `shape` goes into the first argument."""

    call: Call
    shape: list[Extent]
    # From an axis of the target to that of `shape` which runs along all of it.
    kept: dict[int, int]
    # For each other axis of the target, where an element goes.
    places: Callable[[Position], dict[int, str]]
    element: Element
    certain: bool

    def _loops(self, target: Position) -> tuple[list[Index], list[Index]]:
        own = {source: target[axis] for axis, source in self.kept.items()}
        loops = {a: self.call.writer.loop([e]) for a, e in enumerate(self.shape) if a not in own}
        return [(own | loops)[axis] for axis in range(len(self.shape))], [*loops.values()]

    def folded(self, kind: str, target: Position, element: Element, otherwise: str) -> str:
        """Over all that land on one place. A comparison can be in doubt, and a position cannot."""
        position, loops = self._loops(target)
        flat = self.call.writer.flat
        lands = [f"{bracketed(p)} == {flat(target[a])}" for a, p in self.places(position).items()]
        return self.call.writer.reduce(kind, where(lands, element(position), otherwise), loops)

    def value(self, adds: bool) -> Value:
        call, x = self.call, self.call.x
        count = math.prod(e for a, e in enumerate(self.shape) if a not in self.kept.values())
        if self.certain and count != 1:
            return call.writer.computed(call.value(self._statements(adds)), exact=not adds)

        def at(target: Position) -> str:
            landed = self.folded(
                "sum" if adds else "max", target, self.element, "0" if adds else "-inf"
            )
            if adds:
                return plus(x.at(target), landed)
            return where([self.folded("max", target, lambda _: "1", "0")], landed, x.at(target))

        return call.writer.computed(call.value(at), exact=not adds)

    def _statements(self, adds: bool) -> Element:
        writer, x = self.call.writer, self.call.x
        name = writer.name()

        def at(position: Position) -> str:
            return f"{name}[{', '.join(map(writer.flat, position))}]"

        with writer.statement():
            target = [_index(writer.letter(), extent) for extent in x.shape]
            own = [index * (extent != 1) for index, extent in zip(target, x.shape, strict=True)]
            writer.add(name, f"{at(target)} = {x.at(own)}{writer.binders(target)}")
            position, loops = self._loops(own)
            # A bare 0 would be taken for all of an axis of length 1.
            places = {a: "0 + 0" if p == "0" else p for a, p in self.places(position).items()}
            left = at(filled(target, places, (_index(place, 1) for place in places.values())))
            right = self.element(position) + writer.binders(loops)
            writer.add(name, f"{left} {'+=' if adds else '='} {right}")
        return at


@rule("index_put", "_unsafe_index_put", "_index_put_impl")
def _write_advanced(call: Call) -> Value:
    given = [index for index in call["indices"] if index is not None]
    values = call["values"]
    if len(given) == 1 and given[0].dtype == torch.bool and math.prod(values.shape) == 1:
        mask, first = given[0], call["indices"].index(given[0])
        lead = Value(call.shape, torch.bool, lambda at: mask.at(at[first : first + mask.rank]))
        single = Value([], values.dtype, lambda _: values.at([[]] * values.rank))
        masked = replace(call, arguments={"x": call.x, "mask": lead, "value": single})
        form = "{1} ? {0} + {2} : {0}" if call["accumulate"] else "{1} ? {2} : {0}"
        return call.writer.computed(elementwise(masked, form), exact=not call["accumulate"])
    advanced = _Advanced.of(call)
    extra = max(values.rank - len(advanced.shape), 0)

    def element(position: Position) -> str:
        text: str = values.broadcast([*[Index()] * extra, *position])
        return text

    certain = all(index.certain for index in given)
    scatter = _Scatter(call, advanced.shape, advanced.kept, advanced.places, element, certain)
    return scatter.value(call["accumulate"])


@rule("scatter", "scatter_add", "scatter_reduce")
def _scatter(call: Call) -> Value:
    x, axis, index, writer = call.x, call.axis(), call["index"], call.writer
    kept = {
        a: a for a in range(x.rank) if a != axis and writer.sizes.same(index.shape[a], x.shape[a])
    }

    def places(position: Position) -> dict[int, str]:
        others = {a: writer.flat(position[a]) for a in range(x.rank) if a not in kept}
        return others | {axis: index.at(position)}

    def element(position: Position) -> str:
        if "src" not in call.arguments:
            return rounded(call.text(call["value"]), x.dtype)
        source: Value = call["src"]
        extents = zip(position, index.shape, source.shape, strict=True)
        return source.at([_within(call, *each) for each in extents])

    scatter = _Scatter(call, index.shape, kept, places, element, index.certain)
    kind = call.get("reduce", "add" if call.name == "scatter_add" else "")
    if kind in ("", "add") or (kind == "sum" and call["include_self"]):
        return scatter.value(bool(kind))
    return _reduced(scatter, kind)


def _reduced(scatter: _Scatter, kind: str) -> Value:
    call = scatter.call
    fold, none, form = {
        "sum": ("sum", "0", "{} + {}"),
        "mean": ("sum", "0", "{} + {}"),
        "amax": ("max", "-inf", "max({}, {})"),
        "amin": ("min", "inf", "min({}, {})"),
    }.get(kind, ("prod", "1", "{} * {}"))
    with_own = call.get("include_self", True)

    def at(target: Position) -> str:
        own, count = call.x.at(target), scatter.folded("sum", target, lambda _: "1", "0")
        text = scatter.folded(fold, target, scatter.element, none)
        text = form.format(bracketed(own), text) if with_own else text
        if kind == "mean":
            text = f"{bracketed(text)} / ({count} + {int(with_own)})"
        return text if with_own else where([f"{count} > 0"], text, own)

    return call.computed(at)


@rule("index_add", "index_copy")
def _write_rows(call: Call) -> Value:
    axis, index, source = call.axis(), call["index"], call["source"]
    alpha = call.text(call.get("alpha", 1))
    scatter = _Scatter(
        call,
        source.shape,
        {a: a for a in range(source.rank) if a != axis},
        lambda position: {axis: index.broadcast([position[axis]])},
        lambda position: times(alpha, source.at(position)),
        index.certain,
    )
    return scatter.value(call.name == "index_add")
