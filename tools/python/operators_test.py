"""Each translation is held to PyTorch's own results, forward and backward."""

import pytest
import ulpine

pytestmark = pytest.mark.full

# A body, and its inputs' shapes. i is a row of indices below 5, and m a mask.
BODIES = {
    "a + 2 * b - a / (b * b + 1) - 3": "3,4 4",
    "torch.rsub(a, b, alpha=2) * a.reciprocal().clamp(-2, 2)": "3,4 3,1",
    "torch.remainder(a, b.abs() + 1) + torch.fmod(a, 2) + a.div(b, rounding_mode='floor')": "9 9",
    "a.abs().pow(1.5) + 2**a + a.abs().log1p() + a.expm1() + a.erf() + a.tan() + a.sinh()": "7",
    "a.round() + a.round(decimals=1) + a.floor() + a.trunc() + a.sign() + a.frac()": "9",
    "F.gelu(a) + F.gelu(a, approximate='tanh') + F.silu(a) + F.mish(a) + F.softplus(a, 2)": "9",
    "F.elu(a) + F.selu(a) + F.leaky_relu(a) + F.hardswish(a) + F.logsigmoid(a) + F.relu6(a)": "9",
    "F.glu(a) + F.prelu(a, b)[:, :2] + torch.lerp(a, a * a, 0.3)[:, 2:]": "3,4 1",
    "torch.where((a > 0) & ~m, a, b).masked_fill(m, 0.5) + torch.maximum(a, b)": "5 5",
    "(a.long() >> 1 & 3) * a + a.half().float()": "6",
    "a.permute(2, 0, 1).reshape(6, 4).t().flip(0)[1:, ::2]": "2,3,4",
    "a.view(2, 6).repeat(2, 2).roll(1, 1).unfold(1, 3, 2)": "3,4",
    "torch.cat([a, b, a * 2], 1).split([2, 7], 1)": "2,3 2,3",
    "torch.stack(a.unbind(0), 1).tril(1) + a.t().triu() + a[:, :3].diagonal()": "3,4",
    "a.repeat_interleave(2, 1) * b": "2,3,4 6,4",
    "F.pad(a, (1, 2, 0, -1), value=2.0), F.pad(a, (2, 1), 'reflect')": "2,3,4",
    "F.interpolate(a, scale_factor=2.0), F.interpolate(a, size=(5, 7), mode='bilinear')": "1,2,3,4",
    "F.pixel_shuffle(a, 2), F.unfold(a, 2)": "1,4,3,3",
    "a.sum((0, 2)), a.mean(), a.prod(1), a.amax(1, True), a.logsumexp(-1)": "2,3,4",
    "*a.max(1), a.argmin(), a.min(), (a > 0).any(0), (a > 0).all()": "3,4",
    "a.var(1), *torch.std_mean(a, 0, correction=0), a.norm(dim=1), a.norm(3)": "3,4",
    "a.softmax(0), a.log_softmax(1), a.cumsum(1), a.logcumsumexp(0)": "3,4",
    "*a.sort(1), *a.topk(2, 0), a.topk(1, largest=False)[0]": "3,4",
    "a @ b, torch.addmm(a[0, :, :2], a[0], b, beta=2, alpha=3), a[0] @ b[:, 0]": "2,3,4 4,2",
    "torch.einsum('bij,bkj->bik', a, b), torch.outer(a[0, 0], b[0, 0])": "2,3,4 2,5,4",
    "F.conv1d(a, b, stride=2, padding=2, dilation=2, groups=2)": "2,4,9 6,2,3",
    "F.conv2d(a, b, c, padding='same')": "2,3,5,6 4,3,2,3 4",
    "F.conv3d(a, b, stride=(1, 2, 1), groups=2)": "1,2,3,5,4 2,1,2,2,2",
    "F.conv_transpose1d(a, b, stride=3, padding=2, output_padding=1, dilation=2)": "2,3,5 3,2,3",
    "F.conv_transpose2d(a, b, c, stride=2, padding=1, groups=2)": "1,4,3,4 4,3,3,2 6",
    "F.max_pool1d(a, 3, 2, 1), F.avg_pool1d(a, 3, 2, 1, count_include_pad=False)": "2,3,8",
    "*F.max_pool2d(a, 2, 2, dilation=2, ceil_mode=True, return_indices=True)": "1,2,6,7",
    "F.avg_pool2d(a, 3, 2, 1, ceil_mode=True), F.adaptive_avg_pool2d(a, (3, 2))": "1,2,6,7",
    "F.max_pool3d(a, 2), F.avg_pool3d(a, 2, 1), F.adaptive_avg_pool3d(a, 2)": "1,2,3,4,5",
    "F.layer_norm(a, [4], b, b), F.rms_norm(a, [4], b, 1e-6), F.normalize(a, dim=1)": "2,3,4 4",
    "F.group_norm(a, 2, b, b), F.instance_norm(a, weight=b)": "2,4,5 4",
    "F.batch_norm(a, None, None, b, b, True)": "3,4,5 4",
    "F.scaled_dot_product_attention(a, b, c, is_causal=True, enable_gqa=True)": (
        "1,4,3,8 1,2,5,8 1,2,5,6"
    ),
    "F.scaled_dot_product_attention(a, b, b, c, scale=0.3)": "2,3,8 2,5,8 3,5",
    "F.cross_entropy(a, i, label_smoothing=0.1), F.nll_loss(a, i, ignore_index=1)": "4,5",
    "F.mse_loss(a, b), F.smooth_l1_loss(a, b), F.binary_cross_entropy_with_logits(a, b)": "7 7",
    "F.cosine_similarity(a, b), F.kl_div(a, b.softmax(1), reduction='batchmean')": "3,4 3,4",
    "F.embedding(i, a), a.index_select(0, i), a[i - 5, 1:], a[i[:, None], i[None, :2] % 3]": "5,3",
    "a.gather(1, i.view(2, 2)), a[:, i].sum(), F.one_hot(i, 5) * a[0]": "2,5",
    "a.index_add(0, i, b), a.index_put((i,), b, True)": "5,3 4,3",
    "a.scatter_add(0, i[:, None], b)": "5,3 4,1",
    "a.scatter_reduce(0, i, b, 'amax', include_self=False), a.scatter(0, i[:1], 2.0)": "5 4",
    "torch.zeros_like(a).scatter(1, a.topk(2)[1], 1.0) * a": "3,5",
    "written_in_parts(a, m)": "5,4",
    "torch.lstm_cell(a, (b, b), c, c[:, :2])": "3,4 3,2 8,4",
    "torch.gru_cell(a, b, c, c[:, :2])": "3,4 3,2 6,4",
    "a * torch.tensor([1.0, -2.5, 3.0]) + torch.arange(1, 7, 2) + torch.eye(3)": "3",
}


@pytest.fixture(scope="module")
def torch():
    import torch

    return torch


def written_in_parts(a, m):
    y = a.new_empty(4, 5).t()
    y[:, :2] = a[:, 2:] * 2
    y[:, 2:] = -a[:, :2]
    y[1].mul_(a[0])
    y[m] = 0.25
    return y.tanh_()


def reference_of(torch, body):
    scope = {"torch": torch, "F": torch.nn.functional, "written_in_parts": written_in_parts}
    return eval(f"lambda i, m, a, b=None, c=None: ({body},)", scope)


def inputs_of(torch, shapes):
    torch.manual_seed(1)
    floats = [torch.randn(*map(int, shape.split(","))) for shape in shapes.split()]
    return torch.tensor([4, 1, 1, 0]), torch.tensor([True, False, False, True, False]), *floats


@pytest.mark.parametrize("body", BODIES)
def test_the_results_are_those_of_pytorch(torch, body):
    reference, inputs = reference_of(torch, body), inputs_of(torch, BODIES[body])
    conformance = ulpine.assert_conforms(reference(*inputs), reference, *inputs)
    assert conformance.resolution < (2e-3 if "half" in body else 1e-4)


@pytest.mark.parametrize("body", BODIES)
def test_the_gradients_are_those_of_autograd(torch, body):
    forward, inputs = reference_of(torch, body), inputs_of(torch, BODIES[body])

    def backward(i, m, *floats):
        floats = [x.detach().requires_grad_() for x in floats]
        outputs = torch.utils._pytree.tree_leaves(forward(i, m, *floats))
        weighted = [y.flatten() * torch.arange(y.numel()).cos() for y in outputs if y.requires_grad]
        return torch.autograd.grad(torch.cat(weighted).sum(), floats)

    conformance = ulpine.assert_conforms(backward(*inputs), backward, *inputs)
    assert conformance.resolution < (2e-3 if "half" in body else 1e-3)
