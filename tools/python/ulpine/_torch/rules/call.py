"""One call of an operator, as its rule sees it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ulpine._torch.sizes import Extent
from ulpine._torch.writer import Element, Factors, Index, Position, Value, Writer


@dataclass(frozen=True)
class Call:
    writer: Writer
    name: str
    # By their names in the operator's schema, with a Value for each tensor.
    arguments: dict[str, Any]
    # The shape and the dtype of each result, as PyTorch gives them.
    results: list[tuple[list[Extent], Any]]

    def __getitem__(self, name: str) -> Any:
        return self.arguments[name]

    def get(self, name: str, otherwise: Any = None) -> Any:
        value = self.arguments.get(name)
        return otherwise if value is None else value

    @property
    def x(self) -> Value:
        """The first argument."""
        first: Value = next(iter(self.arguments.values()))
        return first

    @property
    def shape(self) -> list[Extent]:
        return self.results[0][0]

    def axis(self, name: str = "dim") -> int:
        return int(self.get(name, 0)) % max(self.x.rank, 1)

    def text(self, number: Any) -> str:
        return self.writer.sizes.text(number)

    def tensors(self) -> list[Value]:
        lists = (a if isinstance(a, list | tuple) else [a] for a in self.arguments.values())
        return [each for values in lists for each in values if isinstance(each, Value)]

    def value(self, at: Element, factors: Factors | None = None, result: int = 0) -> Value:
        """One of the results, as it stands."""
        shape, dtype = self.results[result]
        tensors = self.tensors()
        negative = any(isinstance(a, int) and a < 0 for a in map(self.get, _OPERANDS))
        signed = negative or self.name in _NEGATING or any(tensor.signed for tensor in tensors)
        certain = all(tensor.certain for tensor in tensors)
        return Value(shape, dtype, at, factors or [], signed=signed, certain=certain)

    def computed(self, at: Element, factors: Factors | None = None, result: int = 0) -> Value:
        return self.writer.computed(self.value(at, factors, result))

    def moved(self, at: Element, factors: Factors | None = None, result: int = 0) -> Value:
        return self.writer.moved(self.value(at, factors, result))

    def on(self, x: Value) -> "Call":
        """With another first argument."""
        return replace(self, arguments=self.arguments | {next(iter(self.arguments)): x})


_OPERANDS = ("other", "start", "fill_value", "value", "s")
_NEGATING = ("sub", "rsub", "neg", "sign", "sgn")

# A result that is None has no meaning that a formula could give.
Rule = Callable[[Call], Value | Sequence[Value | None]]
RULES: dict[str, Rule] = {}
# For a view: its source, once this value has been written through the view.
INVERSES: dict[str, Callable[[Call, Value], Value]] = {}


def rule(*names: str) -> Callable[[Rule], Rule]:
    def register(function: Rule) -> Rule:
        RULES.update(dict.fromkeys(names, function))
        return function

    return register


def swapped(items: Iterable[Any], axis: int, *new: Any) -> list[Any]:
    """With `new` in place of one item."""
    all = [*items]
    return [*all[:axis], *new, *all[axis + 1 :]]


def filled(position: Position, axes: Iterable[int], indices: Iterable[Index]) -> list[Index]:
    own = dict(zip(axes, indices, strict=True))
    return [own.get(axis, index) for axis, index in enumerate(position)]
