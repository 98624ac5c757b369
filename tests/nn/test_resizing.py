"""`interpolate` and its layers."""

import itertools

import pytest

import tinytorch

pytest_plugins = ["tests.support.libraries"]

MODES = [
    ("nearest", 1), ("nearest", 2), ("nearest", 3), ("nearest-exact", 1), ("nearest-exact", 2), ("area", 1),
    ("area", 2), ("linear", 1), ("bilinear", 2), ("bicubic", 2), ("trilinear", 3),
]  # fmt: skip
AMOUNTS = [{"size": size} for size in (1, 4, 7, 23)] + [
    {"scale_factor": factor, "recompute_scale_factor": recompute}
    for factor in (0.6, 1, 1.1, 1.7, 2, 2.1, 3)
    for recompute in (None, True)
]


@pytest.mark.parity
@pytest.mark.parametrize(("mode", "dims"), MODES)
def test_against_pytorch(pytorch, mode, dims):
    def facts(torch, **settings):
        torch.manual_seed(0)
        x = torch.randn(2, 2, *(7, 4, 3)[:dims], requires_grad=True)
        y = torch.nn.functional.interpolate(x, mode=mode, **settings)
        y.sin().sum().backward()
        # Resizing is linear. With an uneven factor, PyTorch's gradient is not always that of its result.
        is_sound = torch.isclose((y * y.cos()).sum(), (x * x.grad).sum(), rtol=1e-4, atol=1e-3).item()
        values, gradient = y.flatten().tolist(), x.grad.flatten().tolist()
        return y.shape, y.is_contiguous(), y.grad_fn.name(), values, gradient, is_sound

    corners = (False, True) if "linear" in mode or mode == "bicubic" else (None,)
    for amount, align in itertools.product(AMOUNTS, corners):
        ours, theirs = (facts(torch, align_corners=align, **amount) for torch in (tinytorch, pytorch))
        assert ours[:3] == theirs[:3], amount
        assert ours[3] == pytest.approx(theirs[3], abs=1e-4), (amount, align)
        assert ours[5] and (theirs[5] or amount["scale_factor"] in (1.1, 2.1))
        assert not theirs[5] or ours[4] == pytest.approx(theirs[4], rel=1e-4, abs=1e-4), (amount, align)


def test_the_layers(torch, nn):
    x = torch.tensor([[[[0.0, 4.0]]]])
    layers = nn.Upsample(scale_factor=(1, 2)), nn.UpsamplingBilinear2d((1, 5)), nn.UpsamplingNearest2d((1, 3))
    assert [layer(x).flatten().tolist() for layer in layers] == [[0, 0, 4, 4], [0, 1, 2, 3, 4], [0, 0, 4]]
    assert [layer.extra_repr() for layer in layers[:2]] == [
        "scale_factor=(1.0, 2.0), mode='nearest'",
        "size=(1, 5), mode='bilinear'",
    ]
    assert [layers[0](x.to(kind)).dtype for kind in (torch.uint8, torch.half)] == [torch.uint8, torch.half]


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        ("x", ValueError), ("x, 4, 2", ValueError), ("x, (4, 4)", ValueError), ("x, 4.0", TypeError),
        ("x, 0", RuntimeError), ("x[0], 4", NotImplementedError), ("x.long(), 4", NotImplementedError),
        ("x, 4, mode='bilinear'", NotImplementedError), ("x, 4, mode='best'", NotImplementedError),
        ("x, 4, align_corners=True", ValueError), ("x, 4, antialias=True", ValueError),
        ("x, 4, recompute_scale_factor=True", ValueError),
    ],
)  # fmt: skip
def test_refusals(torch, arguments, error):
    with pytest.raises(error):
        eval(
            f"interpolate({arguments})",
            {"interpolate": torch.nn.functional.interpolate, "x": torch.ones(1, 2, 2)},
        )
