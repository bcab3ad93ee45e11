"""PyTorch's own ops. A function named OP is one call, and is judged in any type that is asked for.

One named OP_f32 is several calls, each of which would round to 16 bits.
"""

import torch
from torch import Tensor
from torch.nn import functional


def add(a: Tensor, b: Tensor) -> Tensor:
    return a + b


def mul(a: Tensor, b: Tensor) -> Tensor:
    return a * b


def scale(x: Tensor, s: float) -> Tensor:
    return x * s


def axpy(x: Tensor, s: Tensor, y: Tensor) -> Tensor:
    return y.add_(x, alpha=s.item())


def exp(x: Tensor) -> Tensor:
    return x.exp()


def tanh(x: Tensor) -> Tensor:
    return x.tanh()


def sigmoid(x: Tensor) -> Tensor:
    return x.sigmoid()


def silu(x: Tensor) -> Tensor:
    return functional.silu(x)


def gelu(x: Tensor) -> Tensor:
    return functional.gelu(x, approximate="tanh")


def gelu_erf(x: Tensor) -> Tensor:
    return functional.gelu(x)


def gelu_bwd_f32(x: Tensor, dy: Tensor, dx: Tensor) -> Tensor:
    return dx.add_(torch.ops.aten.gelu_backward(dy, x, approximate="tanh"))


def silu_bwd_f32(x: Tensor, dy: Tensor, dx: Tensor) -> Tensor:
    return dx.add_(torch.ops.aten.silu_backward(dy, x))


def sigmoid_bwd_f32(y: Tensor, dy: Tensor, dx: Tensor) -> Tensor:
    return dx.add_(torch.ops.aten.sigmoid_backward(dy, y))


def softmax(x: Tensor) -> Tensor:
    return x.softmax(-1)


def log_softmax(x: Tensor) -> Tensor:
    return x.log_softmax(-1)


def cross_entropy(x: Tensor, labels: Tensor) -> Tensor:
    return functional.cross_entropy(x, labels.clamp(min=-1), ignore_index=-1, reduction="sum")[None]


def layer_norm(x: Tensor, gain: Tensor, bias: Tensor, eps: float) -> Tensor:
    return functional.layer_norm(x, gain.shape, gain, bias, eps)


def rms_norm(x: Tensor, gain: Tensor, eps: float) -> Tensor:
    return functional.rms_norm(x, list(gain.shape), gain, eps)


def l2_norm(x: Tensor, eps: float) -> Tensor:
    return functional.normalize(x, dim=-1, eps=eps)


def matmul(a: Tensor, b: Tensor) -> Tensor:
    return a @ b


def matmul_t(a: Tensor, b: Tensor) -> Tensor:
    return functional.linear(a, b)


def linear(x: Tensor, w: Tensor, bias: Tensor) -> Tensor:
    return torch.addmm(bias, x, w)


def attention(q: Tensor, k: Tensor, v: Tensor, scale: float) -> Tensor:
    past = len(k) - len(q)
    # is_causal aligns the first query with the first key, so a cache needs a mask.
    mask = torch.ones(len(q), len(k), dtype=torch.bool, device=q.device).tril(past)
    q, k, v = (tensor.transpose(0, 1)[None] for tensor in (q, k, v))
    y = functional.scaled_dot_product_attention(
        q, k, v, mask if past else None, is_causal=not past, scale=scale, enable_gqa=True
    )
    return y[0].transpose(0, 1)


def argmax(x: Tensor) -> Tensor:
    return x.argmax()[None]


def top_k(x: Tensor, k: int) -> Tensor:
    best = x.topk(min(k, len(x))).values
    return functional.pad(best, (0, k - len(best)), value=-torch.inf)
