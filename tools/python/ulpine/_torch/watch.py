"""Judges each operator that runs, on the inputs that it really gets."""

import bisect
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cache, lru_cache
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode, _disable_current_modes
from torch.utils._pytree import tree_flatten, tree_leaves, tree_map_only

from ulpine import _clusters, _native
from ulpine._arrays import Mismatch
from ulpine._torch import repro
from ulpine._torch.composites import COMPOSITES
from ulpine._torch.reference import Traced, subject_of, traced_op, type_under_test
from ulpine._torch.slots import Tensor, contents_of, from_examples, type_of
from ulpine._torch.text import fresh_name
from ulpine._torch.tracer import arguments_of, is_random, written_by
from ulpine._watch import Finding, WatchReport

# They work nothing out.
_IDLE = (
    *("empty", "new_empty", "set_", "resize_", "record_stream", "_unsafe_view", "unsafe_split"),
    *("_local_scalar_dense", "sym_", "is_", "_assert", "_has_", "_fused_sdp_choice"),
)
# On the CPU, these add their terms into a tensor of the inputs' type.
_SUMMED_IN_PLACE = (
    "convolution_backward",
    "embedding_dense_backward",
    "native_layer_norm_backward",
)


class _Modules:
    """Which module is running, or ran the forward pass of what autograd is running."""

    def __init__(self) -> None:
        self._stack = [""]
        # From each of these numbers of autograd's nodes on, the module beside it was running.
        self._numbers, self._names = [-1], [""]

    @contextmanager
    def following(self, model: Any) -> Iterator[None]:
        with ExitStack() as hooks:
            for name, module in model.named_modules() if model is not None else []:
                label = name or type(module).__name__
                enter = module.register_forward_pre_hook(lambda *_, own=label: self._move(own))
                leave = module.register_forward_hook(lambda *_: self._move(None), always_call=True)
                hooks.callback(enter.remove)
                hooks.callback(leave.remove)
            yield

    def _move(self, entered: str | None) -> None:
        self._stack = self._stack[:-1] if entered is None else [*self._stack, entered]
        if torch._C._current_autograd_node() is None:
            self._numbers.append(torch.autograd._get_sequence_nr())
            self._names.append(self._stack[-1])

    def now(self) -> tuple[str, bool]:
        """And whether this is the backward pass."""
        node = torch._C._current_autograd_node()
        if node is None or self._stack[-1]:
            return self._stack[-1], False
        return self._names[bisect.bisect_right(self._numbers, node._sequence_nr()) - 1], True


def _schema_name(operator: Any) -> str:
    if isinstance(operator, str):
        return "::".join(operator.replace("::", ".").split(".")[:2])
    if hasattr(operator, "_schema") and not isinstance(operator._schema, str):
        return str(operator._schema.name)
    return str(getattr(operator, "_qualname", None) or operator._qualified_op_name)


@cache
def _is_only_composite(operator: Any) -> bool:
    keys = ("CompositeImplicitAutograd", "CPU", "CUDA", "CompositeExplicitAutograd")
    has = [operator.has_kernel_for_dispatch_key(getattr(torch._C.DispatchKey, key)) for key in keys]
    return has == [True, False, False, False]


def _form_of(leaf: Any) -> Any:
    """All of an argument that its operator's formula depends on."""
    if not isinstance(leaf, torch.Tensor):
        return type(leaf), repr(leaf)
    if leaf.dtype == torch.float64 and leaf.numel() == 1:
        return leaf.shape, float(leaf)
    return leaf.shape, leaf.stride(), leaf.dtype


def _shortcut_of(name: str, tensors: list[Tensor]) -> str:
    """What PyTorch's own CPU kernels do, and what the user's settings allow on an NVIDIA device."""
    if name in _SUMMED_IN_PLACE and tensors[0].is_cpu and tensors[0].dtype != torch.float32:
        return f"accumulator={type_of(tensors[0].dtype, name)}"
    if not any(tensor.is_cuda and tensor.dtype == torch.float32 for tensor in tensors):
        return ""
    library = torch.backends.cudnn if "convolution" in name else torch.backends.cuda.matmul
    multiplies = "convolution" in name or name.endswith(("mm", "mv"))
    return "multiplicands=tf32" if multiplies and library.allow_tf32 else ""


def _explained(
    fault: _native.Fault, op: _native.Op, case: _native.GivenCase, after: list[Any]
) -> str:
    lines = [f"{fault.where} {fault.what} (gate: {fault.gate})"]
    for index, output in enumerate(operand for operand in op.operands if operand.is_written):
        if fault.where.startswith(f"{output.name}["):
            wrong = case.wrong_elements(after, index).reshape(op.shape_of(output, [1]))
            lines.append(_clusters.describe(output.name, wrong))
    cause = case.cause_of(fault, after)
    return "\n".join(lines + [f"likely cause: {cause}"] * bool(cause))


class Watcher(TorchDispatchMode):  # type: ignore[misc]
    def __init__(
        self,
        report: WatchReport,
        references: Mapping[object, Callable[..., object]],
        profile: str,
        failures: str,
    ) -> None:
        super().__init__()
        self.modules = _Modules()
        self._report, self._profile, self._failures = report, profile, failures
        self._references = {_schema_name(key): each for key, each in references.items()}
        # For each form of call, a list that will hold its op, or why it has none.
        self._known: Callable[[object], list[Any]] = lru_cache(4096)(lambda form: [])

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        space, name = func._schema.name.split("::")
        if (
            space == "aten"
            and _is_only_composite(func)
            and func._schema.name not in self._references
        ):
            with self:  # Under inference mode, an operator such as linear arrives whole.
                return func.decompose(*args, **kwargs)
        is_view = func.is_view or torch.Tag.inplace_view in func.tags
        if space in ("prim", "profiler") or (
            space == "aten" and (is_view or name.startswith(_IDLE))
        ):
            return func(*args, **kwargs)
        label = func._schema.name.replace("::", ".")
        arguments = arguments_of(func, args, kwargs)
        if is_random(func, arguments):
            self._report.random[label] += 1
            return func(*args, **kwargs)
        try:
            with _disable_current_modes():
                prepared = self._prepare(func, arguments, (args, kwargs))
        except (_native.InputError, Mismatch) as error:
            self._report.pass_over(label, str(error))
            return func(*args, **kwargs)
        result = func(*args, **kwargs)
        with _disable_current_modes():
            if prepared is not None:
                self._judge(func, arguments, *prepared, result)
        return result

    def _prepare(
        self, operator: Any, arguments: dict[str, Any], call: Any
    ) -> tuple[Traced, list[Tensor], _native.GivenCase] | None:
        """Nothing, if no result has an element."""
        leaves, structure = tree_flatten(arguments)
        if any(getattr(x, "layout", torch.strided) != torch.strided for x in leaves):
            raise _native.InputError("a tensor is sparse")
        if any(getattr(x, "is_meta", False) for x in leaves):
            return None
        known = self._known((operator, str(structure), *map(_form_of, leaves)))
        if not known:
            try:
                known.append(self._trace(operator, arguments, call))
            except _native.InputError as error:
                known.append(None if str(error).endswith("gives no tensor") else error)
        if known[0] is None:
            return None
        if isinstance(known[0], Exception):
            raise _native.InputError(
                str(known[0]).partition("cannot be translated: ")[2] or known[0]
            )
        traced = known[0]
        tensors = [x for x in leaves if isinstance(x, torch.Tensor)]
        tensors = [x for x in tensors if x.numel() > (x.dtype == torch.float64)]
        live = dict(zip((slot.name for slot in traced.subject.inputs.slots), tensors, strict=True))
        # Copies, since the operator may change what it is given.
        inputs = [
            slot.contents(live.get(n, slot.example)).copy() for n, slot in traced.read.items()
        ]
        if shortcut := _shortcut_of(operator._schema.name.partition("::")[2], tensors):
            self._report.admitted[operator._schema.name.replace("::", ".")] = shortcut
        profile = f"{shortcut},{self._profile}"
        case = _native.given_case(traced.op, traced.type, [1], [], inputs, profile, False)
        return traced, tensors, case

    def _trace(self, operator: Any, arguments: dict[str, Any], call: Any) -> Traced:
        name = operator._schema.name.partition("::")[2]
        custom = self._references.get(operator._schema.name)
        count, changed = len(call[0]), written_by(operator)

        def reference(**given: Any) -> object:
            given = {k: torch.device("cpu") if k == "device" else v for k, v in given.items()}
            given |= {"pin_memory": None} if "pin_memory" in given else {}
            positional, named = [*given.values()][:count], {k: given[k] for k in call[1]}
            if custom is None and name in COMPOSITES and not changed:
                return COMPOSITES[name](given)
            result = (custom or operator)(*positional, **named)
            own = {id(tensor) for key in changed for tensor in tree_leaves(given[key])}
            return [None if id(leaf) in own else leaf for leaf in tree_leaves(result)]

        def on_host(x: Tensor) -> Tensor:
            return x.cpu() if x.numel() <= (x.dtype == torch.float64) else x

        examples = tree_map_only(torch.Tensor, on_host, arguments)
        inputs = from_examples(reference, [], examples, as_they_lie=True)
        # Only their forms are kept.
        inputs.slots[:] = [
            replace(
                s, example=torch.empty_strided(s.example.shape, s.example.stride(), device="meta")
            )
            for s in inputs.slots
        ]
        subject = subject_of(reference, inputs, device="cpu")
        return traced_op(subject, type_under_test(subject), name=fresh_name(name, ()))

    def _judge(
        self,
        operator: Any,
        arguments: dict[str, Any],
        traced: Traced,
        tensors: list[Tensor],
        case: _native.GivenCase,
        result: object,
    ) -> None:
        label, report = operator._schema.name.replace("::", "."), self._report
        finding = Finding(label, *self.modules.now(), report.judged + 1, "")
        live = dict(zip((slot.name for slot in traced.subject.inputs.slots), tensors, strict=True))
        try:
            after = [traced.read[name].contents(live[name]) for name in traced.updated]
            after += [
                self._output(slot, tree_leaves(result)[i], i > 0)
                for i, slot in traced.outputs.items()
            ]
        except Mismatch as error:
            return report.add(replace(finding, detail=str(error)), 0)
        try:
            measurement = case.measure(after)
        except _native.InputError as error:
            return report.pass_over(label, str(error))
        if measurement.fault is None and measurement.unbounded:
            return report.pass_over(label, "a step on the way may overflow, or divide by zero")
        if measurement.fault is None and not measurement.sees:
            return report.blind.update([label])
        if measurement.fault is None:
            return report.add(None, measurement.of_limit)
        fault = measurement.fault
        finding = replace(finding, detail=f"{fault.where} {fault.what}")
        if not report.findings:
            finding = replace(finding, detail=_explained(fault, traced.op, case, after))
            if self._failures:
                path = repro.save(self._failures, case, operator, arguments, traced, tensors)
                finding = replace(finding, replay=os.fspath(path))
        return report.add(finding, 0)

    @staticmethod
    def _output(slot: Any, tensor: Tensor, is_auxiliary: bool) -> Any:
        if not isinstance(tensor, torch.Tensor):
            raise Mismatch(f"{slot.name} is missing")
        wanted = (*map(int, slot.extents),)
        if (tensor.shape or (1,)) != wanted:
            raise Mismatch(f"{slot.name} has shape {(*tensor.shape,)}, and should have {wanted}")
        if is_auxiliary and tensor.dtype == torch.float32 and slot.dtype.is_floating_point:
            tensor = tensor.cpu().to(slot.dtype)  # Some devices keep a norm's statistics wider.
        if type_of(tensor.dtype, slot.name) != type_of(slot.dtype, slot.name):
            raise Mismatch(f"{slot.name} is {tensor.dtype}, and should be {slot.dtype}")
        return contents_of(slot.name, tensor)
