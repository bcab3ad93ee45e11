"""Operators that are broken down here: where PyTorch has no decomposition, or one that hides what
the judge has to know.
"""

import math
from collections.abc import Callable
from typing import Any

import torch

from ulpine._torch.text import Untranslatable

Tensor = Any
aten = torch.ops.aten
# Each takes the operator's arguments by the names in its schema.
COMPOSITES: dict[str, Callable[[dict[str, Any]], Any]] = {}


def _composite(*names: str) -> Callable[[Any], Any]:
    def register(function: Any) -> Any:
        COMPOSITES.update(dict.fromkeys(names, function))
        return function

    return register


def _shared_heads(x: Tensor, query: Tensor) -> Tensor:
    if x.dim() < 3 or query.dim() < 3:
        return x.float()
    heads = x.shape[-3]
    grouped = x.float().unsqueeze(-3).expand(*x.shape[:-2], query.shape[-3] // heads, *x.shape[-2:])
    return grouped.flatten(-4, -3)


class _Attention:
    """As a fused kernel has it: scores and sums in f32, and weights in the inputs' type."""

    def __init__(self, given: dict[str, Any], grouped: bool | None = None) -> None:
        if given.get("dropout_p"):
            raise Untranslatable("with dropout it is random")
        query, self.dtype = given["query"], given["query"].dtype
        if grouped is None:
            grouped = query.dim() > 2 and query.shape[-3] != given["key"].shape[-3]
        self.grouped, self.query = grouped, query.float()
        self.key, self.value = (
            _shared_heads(given[name], query) if grouped else given[name].float()
            for name in ("key", "value")
        )
        self.scale = given.get("scale")
        if self.scale is None:
            self.scale = 1 / math.sqrt(query.shape[-1])
        scores = self.query @ self.key.mT * self.scale
        self.mask = given.get("attn_mask", given.get("attn_bias"))
        if self.mask is not None and self.mask.dtype == torch.bool:
            scores = torch.where(self.mask, scores, -math.inf)
        elif self.mask is not None:
            scores = scores + self.mask.float()
        if given.get("is_causal"):
            seen = torch.ones(scores.shape[-2:], dtype=torch.bool, device=scores.device).tril()
            scores = torch.where(seen, scores, -math.inf)
        self.scores = scores

    def narrowed(self, x: Tensor) -> Tensor:
        return x.to(self.dtype).float()

    def live(self, x: Tensor) -> Tensor:
        """A query that sees no key gives zeros."""
        if self.mask is None:
            return x
        return torch.where(self.scores.detach().amax(-1, keepdim=True) > -math.inf, x, 0)

    def output(self) -> Tensor:
        return self.live(self.narrowed(self.scores.softmax(-1)) @ self.value).to(self.dtype)


def attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    *,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Tensor:
    """In place of scaled_dot_product_attention, whose choice of backend would move the bound."""
    given = {"attn_mask": attn_mask, "dropout_p": dropout_p, "is_causal": is_causal, "scale": scale}
    tensors = {"query": query, "key": key, "value": value}
    if not any(x.requires_grad for x in tensors.values()):
        return _Attention(tensors | given, enable_gqa).output()
    if enable_gqa:
        key, value = (_shared_heads(x, query).to(x.dtype) for x in (key, value))
    return _Differentiable.apply(query, key, value, attn_mask, given)


class _Differentiable(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(context: Any, query: Tensor, key: Tensor, value: Tensor, _: Any, given: Any) -> Any:
        context.given = given | {"query": query, "key": key, "value": value}
        context.out = _Attention(context.given, False).output()
        return context.out.clone()

    @staticmethod
    def backward(context: Any, grad_out: Tensor) -> Any:
        given = context.given | {"grad_out": grad_out, "out": context.out}
        gradients = _gradients(_Attention(given, False), given)
        wanted = zip(gradients, context.needs_input_grad, strict=False)
        return (*(gradient if needed else None for gradient, needed in wanted), None)


def _gradients(made: _Attention, given: dict[str, Any]) -> list[Tensor]:
    dy = given["grad_out" if "grad_out" in given else "grad_out_"].float()
    weights = made.live(made.scores.softmax(-1))
    mean_slope = (dy * given["out"].float()).sum(-1, keepdim=True)
    slopes = weights * (dy @ made.value.mT - mean_slope)
    narrow = made.narrowed(slopes)
    dq, dk = narrow @ made.key * made.scale, narrow.mT @ made.query * made.scale
    dv = made.narrowed(weights).mT @ dy
    if made.grouped:
        heads = (given["key"].shape[-3], -1)
        dk, dv = (made.narrowed(x).unflatten(-3, heads).sum(-3) for x in (dk, dv))
    pairs = zip((dq, dk, dv), (given["query"], given["key"], given["value"]), strict=True)
    return [*(x.sum_to_size(of.shape).to(made.dtype) for x, of in pairs), slopes]


_FUSED = {"flash_attention_for_cpu": 2, "flash_attention": 9, "efficient_attention": 4}
_FUSED |= {"cudnn_attention": 9, "fused_attention_overrideable": 9}


def _fused_attention(given: dict[str, Any], results: int) -> tuple[Tensor, ...]:
    """Each backend keeps its own notes for the gradient, which is what shows their faults."""
    return (_Attention(given).output(), *[None] * (results - 1))


def _fused_attention_backward(given: dict[str, Any]) -> tuple[Tensor, ...]:
    *gradients, _ = _gradients(_Attention(given), given)
    return (*gradients, *[None] * ("grad_input_mask" in given))


for _name, _count in _FUSED.items():
    COMPOSITES[f"_scaled_dot_product_{_name}"] = (
        lambda given, count=_count: _fused_attention(given, count)  # type: ignore[misc]
    )
    COMPOSITES[f"_scaled_dot_product_{_name}_backward"] = _fused_attention_backward


@_composite("split", "unsafe_split", "split_with_sizes", "unsafe_split_with_sizes")
def _split(given: dict[str, Any]) -> list[Tensor]:
    """As slices, so that writing to a part reaches the whole."""
    x, axis, lengths = given["self"], given["dim"], given.get("split_sizes")
    if lengths is None:
        length, step = x.shape[axis], given["split_size"]
        count = max(int((length + step - 1) // step), 1)
        lengths = [step] * (count - 1) + [length - step * (count - 1)]
    starts = [sum(lengths[:i]) for i in range(len(lengths))]
    return [aten.slice(x, axis, a, a + n) for a, n in zip(starts, lengths, strict=True)]


@_composite("unbind")
def _unbind(given: dict[str, Any]) -> list[Tensor]:
    x, axis = given["self"], given["dim"]
    return [x.select(axis, i) for i in range(x.shape[axis])]


@_composite("stack")
def _stack(given: dict[str, Any]) -> Tensor:
    return torch.cat([x.unsqueeze(given["dim"]) for x in given["tensors"]], given["dim"])


@_composite("roll")
def _roll(given: dict[str, Any]) -> Tensor:
    x = given["self"] if given["dims"] else given["self"].flatten()
    for shift, axis in zip(given["shifts"], given["dims"] or [0], strict=True):
        cut = x.shape[axis] - shift % x.shape[axis]
        x = torch.cat([aten.slice(x, axis, cut), aten.slice(x, axis, 0, cut)], axis)
    return x.reshape(given["self"].shape)


@_composite("native_batch_norm", "_native_batch_norm_legit", "_native_batch_norm_legit_no_training")
def _batch_norm(given: dict[str, Any]) -> tuple[Tensor, ...]:
    x, training = given["input"].float(), given.get("training", False)
    mean: Tensor = given.get("running_mean")
    variance: Tensor = given.get("running_var")
    if training:
        running, axes = (mean, variance), [0, *range(2, x.dim())]
        variance, mean = torch.var_mean(x, axes, correction=0)
        count, share = x.numel() // x.shape[1], given["momentum"]
        for old, new in zip(running, (mean, variance * count / (count - 1)), strict=True):
            if old is not None:
                old.copy_((1 - share) * old.float() + share * new)

    def by_channel(values: Tensor) -> Tensor:
        return values.float().reshape(-1, *[1] * (x.dim() - 2))

    inverse = torch.rsqrt(variance.float() + given["eps"])
    y = (x - by_channel(mean)) * by_channel(inverse)
    y = y if given["weight"] is None else y * by_channel(given["weight"])
    y = y if given["bias"] is None else y + by_channel(given["bias"])
    kept = (mean, inverse) if training else (x.new_empty(0), x.new_empty(0))
    return (*(each.to(given["input"].dtype) for each in (y, *kept)),)


@_composite("cudnn_batch_norm", "miopen_batch_norm")
def _library_batch_norm(given: dict[str, Any]) -> tuple[Tensor, ...]:
    renamed = {"momentum": given["exponential_average_factor"], "eps": given["epsilon"]}
    return (*_batch_norm(given | renamed), None)
