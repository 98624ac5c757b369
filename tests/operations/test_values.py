"""Where NumPy's habits would give another answer. Each expectation is PyTorch's too."""

import math

import pytest

pytest_plugins = ["tests.support.libraries"]


@pytest.mark.parametrize(
    ("code", "printed"),
    [
        ("torch.rand(3)", "tensor([0.4963, 0.7682, 0.0885])"),
        ("torch.randn(3)", "tensor([ 1.5410, -0.2934, -2.1788])"),
        ("torch.randn(17)[[0, 1, 16]]", "tensor([-1.1258, -1.6959,  0.9318])"),
        ("torch.randint(0, 10, (5,))", "tensor([4, 9, 3, 0, 3])"),
        ("torch.randperm(6)", "tensor([2, 5, 3, 0, 1, 4])"),
        ("torch.tensor([0.1, 0.2, 0.3, 0.4]).multinomial(4)", "tensor([2, 1, 3, 0])"),
        ("torch.arange(3) / 2", "tensor([0.0000, 0.5000, 1.0000])"),
        ("torch.ones(1) * torch.tensor(2.0, dtype=torch.float64)", "tensor([2.])"),
        ("torch.ones(1, dtype=torch.uint8) + 300", "tensor([45], dtype=torch.uint8)"),
        ("torch.isin(torch.tensor([0.1, math.nan]), 0.1)", "tensor([ True, False])"),
        ("torch.isin(math.nan, torch.tensor([math.nan]))", "tensor(False)"),
        ("torch.isin(torch.tensor([44], dtype=torch.uint8), 300)", "tensor([True])"),
        ("torch.isin(torch.arange(2), torch.tensor([]), invert=True)", "tensor([True, True])"),
        ("torch.add(1, 2)", "tensor(3)"),
        ("torch.tensor([1e-5, 1.0])", "tensor([1.0000e-05, 1.0000e+00])"),
        ("torch.tensor([math.nan, -math.inf, 1.5])", "tensor([   nan,   -inf, 1.5000])"),
        ("torch.arange(2000)", "tensor([   0,    1,    2,  ..., 1997, 1998, 1999])"),
        ("torch.zeros(0, 3).long()", "tensor([], size=(0, 3), dtype=torch.int64)"),
        ("torch.arange(12).view(3, 4)[:, ::2].view(6).stride()", "(2,)"),
        ("torch.zeros(2, 3, 4)[0, :, [1, 2]].shape", "torch.Size([3, 2])"),
        ("(torch.ones(2, 3).t() + torch.ones(3, 2)).stride()", "(1, 3)"),
        ("torch.ones(2, 3, 4).permute(2, 1, 0).sum(1).is_contiguous()", "True"),
        ("torch.tensor([1, 2, 3, 4]).median()", "tensor(2)"),
        ("torch.tensor(math.nan).sign()", "tensor(0.)"),
        ("torch.arange(0, 3.1, dtype=torch.int64)", "tensor([0, 1, 2])"),
        ("torch.full((10**6, 2), 0.1).mean(0)", "tensor([0.1000, 0.1000])"),
        ("torch.zeros(2, 2, out=torch.tensor([1]))", "tensor([[0, 0],\n        [0, 0]])"),
        ("torch.add(torch.ones(1), 1, out=torch.zeros(1).double())", "tensor([2.], dtype=torch.float64)"),
        ("torch.cat([torch.tensor([]), torch.ones(1, 2)], axis=0)", "tensor([[1., 1.]])"),
        ("torch.sum(input=torch.ones(2, 2), axis=1, keepdims=True).shape", "torch.Size([2, 1])"),
        ("torch.ones(1, 2).max(1)", "torch.return_types.max(\nvalues=tensor([1.]),\nindices=tensor([0]))"),
        ("torch.ones(2)._version", "0"),
        ("torch.autograd.Variable(torch.ones(1), requires_grad=True)", "tensor([1.], requires_grad=True)"),
    ],
)
def test_prints(torch, code, printed):
    assert repr(eval(code, {"torch": torch, "math": math})) == printed


@pytest.mark.parametrize(
    ("code", "values", "gradient"),
    [
        ("x.prod()", [2, 0, 3], [0, 6, 0]),
        ("x.norm()", [0, 0], [0, 0]),
        ("x.std()", [1, 1], [0, 0]),
        ("x.max()", [1, 3, 3], [0, 0.5, 0.5]),
        ("x.max(0).values", [1, 3, 3], [0, 1, 0]),
        ("x.maximum(torch.ones(3))", [0, 1, 2], [0, 0.5, 1]),
        ("x.clamp(0, 1)", [-1, 0, 1, 2], [0, 1, 1, 0]),
        ("x.abs()", [-1, 0, 1], [-1, 0, 1]),
        ("x.relu().sqrt()", [-1, 0, 4], [0, 0, 0.25]),
        ("x ** 0", [0, 2], [0, 0]),
        ("0 ** x", [0, 2], [0, 0]),
        ("x[[0, 0, 1]]", [1, 1], [2, 1]),
    ],
)
def test_gradients_at_kinks(torch, code, values, gradient):
    x = torch.tensor(values, dtype=torch.float32, requires_grad=True)
    eval(code).sum().backward()
    assert x.grad.tolist() == gradient


@pytest.mark.filterwarnings("ignore:This overload of add_ is deprecated")
def test_the_old_form_of_a_scaled_add(torch):
    assert torch.ones(1).add_(-0.5, torch.tensor([4.0])).item() == -1


def test_the_generator_can_be_saved_and_restored(torch):
    torch.randn(1)  # leaves a spare normal waiting
    state = torch.get_rng_state()
    first = torch.randn(4)
    assert torch.seed() == torch.initial_seed() != 0
    torch.set_rng_state(state)
    assert torch.equal(torch.randn(4), first)


def test_a_generator_leaves_the_global_stream_alone(torch):
    torch.rand(5, generator=torch.Generator())
    assert repr(torch.rand(1)) == "tensor([0.4963])"


def test_the_default_dtype(torch):
    torch.set_default_dtype(torch.float64)
    try:
        assert {x.dtype for x in (torch.tensor(1.0), torch.rand(1), torch.arange(2) / 2)} == {torch.float64}
        assert repr(torch.ones(1).float()) == "tensor([1.], dtype=torch.float32)"
    finally:
        torch.set_default_dtype(torch.float32)


def test_the_backend_settings_that_programs_touch(torch, monkeypatch):
    monkeypatch.setattr(torch.backends.cudnn, "deterministic", True)
    assert (torch.backends.cudnn.benchmark, torch.backends.cudnn.deterministic) == (False, True)
    assert not torch.backends.cudnn.is_available()
    assert torch.backends.mps.is_available() <= torch.backends.mps.is_built()
    assert torch.__version__.startswith("2.13.")
