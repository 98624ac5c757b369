"""Small programs that once gave another result than on PyTorch. Each runs on both."""

import copy
import re
import warnings

import pytest

import tinytorch

pytest_plugins = ["tests.support.libraries"]
NAN = float("nan")

# Statements, then an expression, and how its value prints.
PROGRAMS = {
    "m = nn.Linear(2, 1); m(ones(2)).backward(); copy.deepcopy(m).weight.grad": "None",
    "x = leaf(1); x.grad = ones(1); copy.deepcopy(x).grad": "tensor([1.])",
    "p = nn.Parameter(ones(1)); p.note = 1; hasattr(copy.deepcopy(p), 'note')": "False",
    "h = leaf(1) * 2; h.retain_grad(); h.sum().backward(retain_graph=True); first = h.grad; "
    "h.sum().backward(); first, h.grad": "(tensor([1.]), tensor([2.]))",
    "h = leaf(1) * 2; h.retain_grad(); y = h.sum(); h.detach_(); y.backward(); h.grad": "tensor([1.])",
    "h = leaf(2, 3).t() * 2; h.retain_grad(); h.sum().backward(); h.grad.stride()": "(2, 1)",
    "x = leaf(2, 1); F.cross_entropy(x, tensor([-100, 0]), reduction='none').backward(tensor([NAN, 1])); "
    "x.grad.tolist()": "[[0.0], [0.0]]",
    "x = leaf(1, 2); F.nll_loss(x, tensor([1])).backward(tensor(NAN)); x.grad": "tensor([[0., nan]])",
    "x = leaf(2); y = x.max(); x.data -= 2; y.backward(); x.grad": "tensor([0., 0.])",
    "x = leaf(2); y = x.median(); x.data -= 2; y.backward(); x.grad": "tensor([0., 0.])",
    "x = leaf(2); y = x.amax(); x.data -= 2; y.backward(); x.grad": "tensor([nan, nan])",
    "(leaf(1) * 1).expand(2).zero_().tolist()": "[0.0, 0.0]",
    "(leaf(1) * 1).expand(2).fill_(3).tolist()": "[3.0, 3.0]",
    "(leaf(1) * 1).expand(2).masked_fill_(tensor([True, False]), 3).tolist()": "[3.0, 3.0]",
    "x = (leaf(1) * 1).expand(2); x[tensor([0])] = 3; x.tolist()": "[3.0, 3.0]",
}

PHRASES = {
    "ones(1, 1).double() @ ones(1, 1)": "expected m1 and m2 to have the same dtype, but got: double != float",
    "ones(1, 1, 1).double() @ ones(1, 1, 1)": "expected scalar type Double but found Float",
    "ones(1, 1).double() @ ones(1)": "addmv input tensors must have the same dtype",
    "ones(1).double() @ ones(1)": "expected both vectors to have same dtype, but found Double and Float",
    "nn.Linear(1, 1)(ones(1, 1).long())": "mat1 and mat2 must have the same dtype, but got Long and Float",
    "nn.Conv1d(1, 1, 1)(ones(1, 1).byte())": "Input type (unsigned char) and bias type (float) should be",
    "nn.LayerNorm(1)(ones(1).double())": "mixed dtype (CPU)",
    "ones(2, 2, 3) @ ones(2, 2, 3)": "two dimensions of batch2 tensor to be: [2, 3] but got: [2, 2]",
    "ones(2).mm(ones(2, 2))": "self must be a matrix",
    "ones(2, 2).bmm(ones(2, 2))": "batch1 must be a 3D tensor",
    "ones(2, 2).dot(ones(2))": "1D tensors expected",
    "x = ones(1).expand(2); x[:] = 3; x": "more than one element of the written-to tensor",
}


def run(torch, code):
    names = {"nn": torch.nn, "F": torch.nn.functional, "ones": torch.ones, "tensor": torch.tensor}
    names |= {"copy": copy, "NAN": NAN, "leaf": lambda *shape: torch.ones(shape, requires_grad=True)}
    *statements, expression = code.split("; ")
    with warnings.catch_warnings(action="ignore"):
        exec("\n".join(statements), names)
        return eval(expression, names)


@pytest.mark.parametrize("code", PROGRAMS)
def test_values(torch, code):
    assert repr(run(torch, code)) == PROGRAMS[code]


@pytest.mark.parametrize("code", PHRASES)
def test_errors_have_the_phrase_that_people_search_for(torch, code):
    with pytest.raises(RuntimeError, match=re.escape(PHRASES[code])):
        run(torch, code)


@pytest.mark.parametrize("write", ["relu_", "sigmoid_", "exp_", "tanh_", "sqrt_"])
def test_a_gradient_penalty_through_a_write_to_a_view(torch, write):
    def penalty_gradient(apply):
        x = torch.linspace(0.5, 2, 4, requires_grad=True)
        y = (apply((x * x).view(2, 2)[:, :1]) ** 3).sum()
        (slope,) = torch.autograd.grad(y, x, create_graph=True)
        slope.square().sum().backward()
        return x.grad

    in_place, plain = getattr(torch.Tensor, write), getattr(torch.Tensor, write[:-1])
    assert torch.allclose(penalty_gradient(in_place), penalty_gradient(plain))


LAYERS = ["Linear(3, 3)", "Linear(3, 3, bias=False)", "Conv1d(2, 2, 1)", "RNN(3, 3)", "GRU(3, 3)", "PReLU()"]
LAYERS += ["BatchNorm1d(2)", "LayerNorm(3)", "GroupNorm(1, 2)"]


@pytest.mark.parity
@pytest.mark.parametrize("layer", LAYERS)
def test_weights_that_are_replaced_before_backward(pytorch, layer):
    def input_gradient(torch):
        torch.manual_seed(0)
        model, x = eval(layer, vars(torch.nn)), torch.randn(2, 2, 3, requires_grad=True)
        loss = model(x)[0].sin().sum()
        for weight in model.parameters():
            weight.data = weight.data * 10
        loss.backward()
        return x.grad.flatten().tolist()

    assert input_gradient(tinytorch) == pytest.approx(input_gradient(pytorch), abs=1e-4)


def test_linear_keeps_the_weight_that_it_used(torch):
    layer, x = torch.nn.Linear(1, 1), torch.ones(1, 1, requires_grad=True)
    y, used = layer(x), layer.weight.item()
    layer.weight.data = layer.weight.data * 10
    y.backward()
    assert x.grad.item() == used


def test_a_result_marked_non_differentiable(torch):
    class SortWithRanks(torch.autograd.Function):
        @staticmethod
        def forward(ctx, x):
            ranks = x.argsort().float()
            ctx.mark_non_differentiable(ranks)
            return x * 2, ranks

        @staticmethod
        def backward(ctx, grad, for_ranks):
            assert for_ranks.tolist() == [0, 0]
            return grad * 2

    x = torch.tensor([2.0, 1.0], requires_grad=True)
    doubled, ranks = SortWithRanks.apply(x)
    assert (doubled.requires_grad, ranks.requires_grad, ranks.grad_fn) == (True, False, None)
    (doubled * ranks).sum().backward()
    assert x.grad.tolist() == [2, 0]
