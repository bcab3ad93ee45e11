"""Sees each ATen operator that a reference calls, and keeps what every tensor then holds."""

import logging
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from unittest import mock

import torch
from torch._decomp import decomposition_table
from torch._dispatch.python import enable_python_dispatcher
from torch._subclasses import fake_tensor
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode, _disable_current_modes
from torch.utils._pytree import tree_leaves, tree_map_only

from ulpine._torch.composites import COMPOSITES, attention
from ulpine._torch.rules import INVERSES, RULES, Call
from ulpine._torch.rules.pointwise import cast
from ulpine._torch.scalars import Marks
from ulpine._torch.text import Untranslatable
from ulpine._torch.writer import Value, Writer

Tensor = Any
_LIBRARIES = (Path(torch.__file__).parent, Path(__file__).parents[1])
_DEPENDS_ON_DATA = (
    fake_tensor.DataDependentOutputException,
    fake_tensor.DynamicOutputShapeException,
)
_ATTENTION = torch.nn.functional.scaled_dot_product_attention
_TYPES = [torch.float16, torch.bfloat16, torch.float32, torch.float64]


class Refused(Exception):
    """With the operator's name, and the line of the reference."""


def line_in(frames: Sequence[traceback.FrameSummary]) -> str:
    """The innermost one that is the user's, as " (file.py:12)"."""
    for frame in reversed(frames):
        path = Path(frame.filename)
        if not any(map(path.is_relative_to, _LIBRARIES)) and path.name != "contextlib.py":
            return f" ({path.name}:{frame.lineno})"
    return ""


def arguments_of(operator: Any, positional: Sequence[Any], named: dict[str, Any]) -> dict[str, Any]:
    return {
        one.name: positional[i] if i < len(positional) else named.get(one.name, one.default_value)
        for i, one in enumerate(operator._schema.arguments)
    }


def written_by(operator: Any) -> list[str]:
    schema = operator._schema.arguments
    return [one.name for one in schema if one.alias_info and one.alias_info.is_write]


def is_random(operator: Any, arguments: dict[str, Any]) -> bool:
    # Attention and recurrent layers are tagged for the dropout that they may have.
    chances = [arguments[key] for key in ("dropout_p", "dropout") if key in arguments]
    switched_off = chances == [0] or False in (arguments.get("train"), arguments.get("training"))
    return torch.Tag.nondeterministic_seeded in operator.tags and not switched_off


@dataclass(eq=False)
class _Record:
    """An owner of elements has a `value`; a view has its source, and how it is taken."""

    value: Value | None = None
    source: "_Record | None" = None
    call: Call | None = None

    def read(self) -> Value:
        if self.source is None or self.call is None:
            assert self.value is not None
            return self.value
        if (x := self.source.read()) is not self.call.x or self.value is None:
            self.call = self.call.on(x)
            self.value = tree_leaves(RULES[self.call.name](self.call))[0]
        assert self.value is not None
        return self.value

    def write(self, value: Value) -> None:
        if self.source is None or self.call is None:
            self.value = value
        elif self.call.name in INVERSES:
            self.source.write(INVERSES[self.call.name](self.call.on(self.source.read()), value))
        else:
            raise Untranslatable(f"it writes through a view that {self.call.name} gave")


class _Functions(TorchFunctionMode):  # type: ignore[misc]
    def __init__(self, marks: Marks | None) -> None:
        super().__init__()
        self._marks = marks

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if self._marks is not None:  # C++ would ask for the number, and so fix the size.
            mark = self._marks.of
            args, kwargs = tree_map_only(
                torch.SymFloat, lambda x: mark("{}", float, x), (args, kwargs)
            )
        if func is _ATTENTION:
            func = attention
        return func(*args, **kwargs or {})


class Tracer(TorchDispatchMode):  # type: ignore[misc]
    """`constant` gives the value of a tensor that has contents, and is none of the inputs."""

    def __init__(self, writer: Writer, constant: Callable[[Tensor], Value]) -> None:
        super().__init__()
        self.writer = writer
        environment = writer.sizes.environment
        self.fakes = fake_tensor.FakeTensorMode(allow_non_fake_inputs=True, shape_env=environment)
        self._constant = constant
        # The tensors are kept, so that no other gets the same id.
        self._records: dict[int, tuple[Tensor, _Record]] = {}
        self._depth = 0
        self.operators = 0

    def adopt(self, tensor: Tensor, value: Value) -> None:
        self._records[id(tensor)] = tensor, _Record(value)

    def value_of(self, tensor: Tensor) -> Value:
        return self._record(tensor).read()

    @contextmanager
    def running(self, marks: Marks | None) -> Iterator[None]:
        """Fused operators of particular libraries are kept out, where there are plain ones."""
        fast_path = torch.backends.mha.get_fastpath_enabled()
        with ExitStack() as stack:
            stack.callback(torch.backends.mha.set_fastpath_enabled, fast_path)
            torch.backends.mha.set_fastpath_enabled(False)
            # Fake tensors log each error that they raise.
            log = logging.getLogger(fake_tensor.__name__)
            stack.callback(log.setLevel, log.level)
            log.setLevel(logging.CRITICAL)
            for library in (torch.backends.cudnn, torch.backends.mkldnn):
                stack.callback(setattr, library, "enabled", library.enabled)
                library.enabled = False
            for context in (
                torch.autograd.set_multithreading_enabled(False),
                torch.autograd._force_original_view_tracking(True),
                self.writer.sizes.watching_choices(),
                *([marks.in_math()] if marks else []),
                mock.patch.object(torch.nn.functional, _ATTENTION.__name__, attention),
                enable_python_dispatcher(),
                self.fakes,
                self,
                _Functions(marks),
            ):
                stack.enter_context(context)
            yield

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        self._depth += 1
        try:
            return self._translate(func, args, kwargs or {})
        except (Untranslatable, *_DEPENDS_ON_DATA) as error:
            if self._depth > 1:
                raise
            why = error if isinstance(error, Untranslatable) else "it depends on the data"
            line = line_in(traceback.extract_stack())
            name = func._schema.name.replace("::", ".")
            raise Refused(f"{name}{line} cannot be translated: {why}") from None
        finally:
            self._depth -= 1

    def _translate(self, operator: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        space, name = operator._schema.name.split("::")
        if space == "prim" or name.startswith(("sym_", "_assert", "is_")) or space == "profiler":
            return operator(*args, **kwargs)
        if name in ("lift_fresh", "lift_fresh_copy"):
            self.adopt(result := operator(*args), self.value_of(args[0]))
            return result
        arguments, written = arguments_of(operator, args, kwargs), written_by(operator)
        if is_random(operator, arguments):
            raise Untranslatable("it is random")
        if name == "_local_scalar_dense" and getattr(args[0], "constant", None) is not None:
            return operator(*args)
        if {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape} & {
            *operator.tags
        } and (name != "index"):
            raise Untranslatable("control flow or a shape would depend on the data")
        if space in ("aten", "prims"):
            if name in COMPOSITES and not kwargs.keys() & {*written}:
                with self:
                    return COMPOSITES[name](arguments)
            stem = name.removesuffix("_") if written and not name.endswith("__") else name
            if stem in RULES or (stem := stem.removesuffix("_copy")) in RULES:
                return self._apply(operator, stem, arguments, lambda: operator(*args, **kwargs))
        return self._decompose(operator, args, kwargs)

    def _decompose(self, operator: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        name = operator._schema.name.partition("::")[2]
        with self:
            if name.startswith("_foreach_") and hasattr(torch.ops.aten, name[9:]):
                single, count = getattr(torch.ops.aten, name[9:]), len(args[0])
                lists = [a if isinstance(a, list | tuple) else [a] * count for a in args]
                if name.startswith(("_foreach_addcmul", "_foreach_addcdiv")) and len(args) == 4:
                    results = [
                        single(*each[:3], value=each[3]) for each in zip(*lists, strict=True)
                    ]
                else:
                    results = [single(*each, **kwargs) for each in zip(*lists, strict=True)]
                return None if name.endswith("_") else results
            if operator in decomposition_table and self._depth < 16:
                return decomposition_table[operator](*args, **kwargs)
            if (result := operator.decompose(*args, **kwargs)) is not NotImplemented:
                return result
        inner = f" for its part {name}" if self._depth > 1 else " for it"
        raise Untranslatable(f"ulpine has no formula{inner}")

    def _record(self, tensor: Tensor) -> _Record:
        if id(tensor) not in self._records:
            if isinstance(tensor, fake_tensor.FakeTensor):
                raise Untranslatable("it uses a tensor that another trace left behind")
            with _disable_current_modes():
                self.adopt(tensor, self._constant(tensor))
        return self._records[id(tensor)][1]

    def _apply(
        self, operator: Any, name: str, arguments: dict[str, Any], run: Callable[[], Any]
    ) -> Any:
        targets = [arguments[key] for key in written_by(operator)]
        if not all(isinstance(target, fake_tensor.FakeTensor) for target in targets):
            if name != "copy":  # That leaves nothing of what an earlier call left.
                raise Untranslatable("it changes a tensor that is no input")
            run = iter(targets).__next__
        first: Tensor = next(iter(arguments.values()), None)
        if name == "as_strided" and not (first.is_contiguous() and first.storage_offset() == 0):
            raise Untranslatable("its source is itself strided")
        outs = {one.name for one in operator._schema.arguments if one.is_out}
        values = {
            key: tree_map_only(torch.Tensor, self.value_of, given)
            for key, given in arguments.items()
            if key not in outs
        }
        result = run()
        tensors = [*result] if isinstance(result, list | tuple) else [result]
        results = [self._describe(tensor) for tensor in tensors]
        self.writer.topic = name
        self.operators += 1
        call = Call(self.writer, name, values, results)
        aliases = operator._schema.returns[0].alias_info is not None
        if torch.Tag.inplace_view in operator.tags or (aliases and not targets):
            self._records[id(result)] = result, _Record(None, self._record(first), call)
            return result
        if any(0 in shape for shape, _ in results[:1]) and tensors[0] is not None:
            made = [call.value(lambda _: "any", None, i) for i in range(len(results))]
        else:
            made = tree_leaves(RULES[name](call))
        for i, (tensor, value) in enumerate(zip(tensors, made, strict=True)):
            if value is not None and targets:
                self._record(tensor).write(cast(replace(call, results=[results[i]]), value))
            elif value is not None:
                self.adopt(tensor, value)
        return result

    def _describe(self, tensor: Tensor) -> tuple[list[Any], Any]:
        if tensor is None:
            return [], None
        if tensor.dtype.is_complex or (
            tensor.dtype.is_floating_point and tensor.dtype not in _TYPES
        ):
            raise Untranslatable(f"it gives {tensor.dtype}")
        return [*map(self.writer.sizes.extent, tensor.shape)], tensor.dtype
