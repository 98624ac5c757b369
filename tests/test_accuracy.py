"""Long sums and halves lose no more than they do in PyTorch, which adds them up in a wider type."""

import numpy as np
import pytest

pytest_plugins = ["tests.support.libraries"]

# Each is a function of `x`, whose values lie near 1, and of `like`, which makes more of them.
CALLS = [
    ("x.sum(0)", (50_000, 2)),
    ("x[:, :2].mean()", (60_000, 3)),
    ("x.mean((0, 2))", (20_000, 2, 3)),
    ("x.var(0)", (60_000, 2)),
    ("x.norm(dim=0)", (60_000, 2)),
    ("x.logsumexp(0)", (60_000, 2)),
    ("(x * like(60_000, 2)).mean()", (2,)),
    ("x.repeat(3000, 1).mean()", (1, 2)),
    ("F.linear(like(60_000, 2), like(2, 2), x).mean()", (2,)),
    ("F.linear(like(32, 128, 2), like(2, 2), x).mean()", (2,)),
    ("F.linear(like(1024, 2), like(2, 2), x).mean()", (2,)),
    ("F.linear(like(4096, 2), x).mean()", (2, 2)),
    ("F.conv2d(like(2048, 1, 4, 4), like(2, 1, 1, 1), x).mean()", (2,)),
    ("F.avg_pool2d(x * 100, 32)", (1, 64, 64)),
    ("F.adaptive_avg_pool2d(x * 100, 2)", (1, 64, 64)),
    ("F.adaptive_avg_pool1d(x * 100, 2)", (1, 4096)),
    ("F.mse_loss(x * 5, like(8000))", (8000,)),
    ("F.l1_loss(x * 20, like(8000))", (8000,)),
    ("F.binary_cross_entropy_with_logits(-x * 20, like(8000) / 2)", (8000,)),
    ("F.cross_entropy(x, torch.zeros(3000).long(), like(2))", (3000, 2)),
    ("F.cross_entropy(x, torch.zeros(3000).long(), label_smoothing=0.1)", (3000, 2)),
    ("F.softmax(x, 1)", (2, 3000)),
    ("F.layer_norm(x * 300, [3000]) * like(2, 3000)", (2, 3000)),
    ("F.layer_norm(x * 300, [1024], like(1024), like(1024)) * like(2, 1024)", (2, 1024)),
    ("F.layer_norm(x * 300, [512], like(512), like(512)) * like(4, 512)", (4, 512)),
    ("F.batch_norm(like(600, 2), None, None, like(2), x, True).mean()", (2,)),
    ("F.normalize(x * 10, dim=0) * like(3000)", (3000,)),
    ("F.gelu(x * 300, approximate='tanh')", (5,)),
    ("F.gelu(x * -2)", (5,)),
    ("F.scaled_dot_product_attention(x * 150, x * 150, x)", (1, 1, 2, 16)),
    ("(x * 300).std()", (50,)),
    ("(x * 3000).std()", (50,)),
    ("x.dot(like(6000))", (6000,)),
    ("x.cumsum(0)", (6000,)),
]


def value_and_gradient(torch, call, shape, start, dtype):
    numbers = np.random.default_rng(0)

    def like(*shape):
        return torch.tensor(numbers.uniform(0.9, 1.3, shape)).to(start).to(dtype)

    x = like(*shape).requires_grad_()
    result = eval(call, {"torch": torch, "F": torch.nn.functional, "x": x, "like": like})
    result.backward(torch.ones_like(result))
    return result.detach().double().numpy(), x.grad.double().numpy()


@pytest.mark.parametrize(("call", "shape"), CALLS, ids=[call for call, _ in CALLS])
@pytest.mark.parametrize(("kind", "tolerance"), [("float32", 1e-5), ("float16", 1e-2)])
def test_close_to_what_doubles_give(torch, call, shape, kind, tolerance):
    dtype = getattr(torch, kind)
    found, exact = (value_and_gradient(torch, call, shape, dtype, each) for each in (dtype, torch.float64))
    for ours, wanted in zip(found, exact, strict=True):
        floor = 1e-3 if kind == "float16" else 1e-6  # some gradients are nearly zero
        assert np.abs(ours - wanted).max() <= tolerance * np.abs(wanted).max() + floor * tolerance * 10
