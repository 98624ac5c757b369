import math

import numpy as np
import pytest

import tinytorch

pytest_plugins = ["tests.support.libraries"]

CASES = [
    ("uniform_", (5, 7), {"a": -2, "b": 3}),
    ("normal_", (5, 7), {"mean": 1, "std": 0.02}),
    ("constant_", (2,), {"val": 0.3}),
    ("ones_", (2,), {}),
    ("zeros_", (2,), {}),
    ("eye_", (2, 3), {}),
    ("dirac_", (6, 2, 3, 4), {"groups": 2}),
    ("xavier_uniform_", (4, 3, 2, 2), {"gain": 2}),
    ("xavier_normal_", (4, 3), {}),
    ("kaiming_uniform_", (4, 9), {"a": math.sqrt(5)}),
    ("kaiming_normal_", (4, 3, 3), {"mode": "fan_out", "nonlinearity": "relu"}),
    ("trunc_normal_", (9, 9), {}),
    ("trunc_normal_", (9, 9), {"std": 0.02}),
    ("trunc_normal_", (3,), {"a": -0.39, "b": 0.39}),
    ("trunc_normal_", (9, 9), {"a": -0.38, "b": 0.38}),
    ("trunc_normal_", (9, 9), {"a": 1.5, "b": 6.0}),
    ("sparse_", (10, 3), {"sparsity": 0.25}),
    ("orthogonal_", (3, 2, 4), {"gain": 2}),
    ("orthogonal_", (7, 3), {}),
]


def test_every_initialiser_has_a_case():
    names = set(tinytorch.nn.init.__all__)
    old_names = {name for name in names if f"{name}_" in names}
    assert {name for name, _, _ in CASES} == names - old_names - {"calculate_gain"}


@pytest.mark.parity
@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(("name", "shape", "options"), CASES)
def test_same_draws_as_pytorch(name, shape, options, dtype, pytorch):
    def fill(torch):
        torch.manual_seed(3)
        weight = torch.nn.Parameter(torch.empty(shape, dtype=getattr(torch, dtype)))
        assert getattr(torch.nn.init, name)(weight, **options) is weight and weight.is_leaf
        return weight.detach().numpy(), torch.rand(1).item()

    (ours, our_next), (theirs, their_next) = fill(tinytorch), fill(pytorch)
    rounding = 2e-6 if name == "orthogonal_" else 1e-14  # two QR routines, and two float64 logarithms
    if not pytorch.backends.cpu.get_cpu_capability().startswith("AVX"):
        rounding = 2e-6  # PyTorch's other kernels round the same draws differently
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=rounding)
    assert our_next == their_next


def test_values(torch, nn):
    assert nn.init.xavier_uniform_(torch.empty(1, 2)).flatten().tolist() == pytest.approx(
        [-0.010588, 0.758646], abs=1e-6
    )
    q = nn.init.orthogonal_(torch.empty(3, 5))
    assert torch.allclose(q @ q.T, torch.eye(3), atol=1e-6)
    narrow = nn.init.trunc_normal_(torch.empty(500), a=1.0, b=1.5)
    assert 1.0 <= narrow.min() < narrow.mean() < 1.25 < narrow.max() <= 1.5


def test_a_generator_leaves_the_global_stream_alone(torch, nn):
    for name in ("uniform_", "normal_", "trunc_normal_", "xavier_normal_", "kaiming_uniform_", "orthogonal_"):
        getattr(nn.init, name)(torch.empty(2, 2), generator=torch.Generator())
    assert torch.rand(1).item() == pytest.approx(0.4962566)


def test_gains(nn):
    gains = [nn.init.calculate_gain(name) for name in ("conv2d", "sigmoid", "tanh", "relu", "selu")]
    assert gains == [1, 1, 5 / 3, math.sqrt(2), 0.75] and nn.init.calculate_gain("leaky_relu", 1) == 1


@pytest.mark.parametrize(
    ("code", "phrase"),
    [
        ("init.calculate_gain('gelu')", "Unsupported nonlinearity gelu"),
        ("init.xavier_uniform_(torch.ones(3))", "Fan in and fan out can not be computed"),
        ("init.kaiming_normal_(torch.ones(3, 3), mode='both')", "Mode both not supported"),
        ("init.orthogonal_(torch.ones(3))", "2 or more dimensions"),
        ("init.eye_(torch.ones(3))", "2 dimensions"),
    ],
)
def test_mistakes(code, phrase, torch):
    with pytest.raises(ValueError, match=phrase):
        eval(code, {"torch": torch, "init": torch.nn.init})


def test_warnings(torch, nn):
    with pytest.warns(FutureWarning, match="deprecated"):
        assert nn.init.constant(torch.empty(1), 2) == 2
    with pytest.warns(UserWarning, match="zero-element"):
        nn.init.kaiming_uniform_(torch.empty(3, 0))
    with pytest.warns(UserWarning, match="more than 2 std"):
        nn.init.trunc_normal_(torch.empty(1), mean=5.0)
