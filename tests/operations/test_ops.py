"""Every operation in the table: its derivatives against nudging, and all about it against PyTorch."""

import re

import numpy as np
import pytest

import tinytorch
from tests.support import op_table
from tests.support.op_table import NOT_DIFFERENTIABLE, UNCHECKABLE, evaluate, make_leaves

pytestmark = pytest.mark.filterwarnings("ignore:TypedStorage is deprecated")
DIFFERENTIABLE = op_table.differentiable(tinytorch.Tensor)


def as_list(result):
    return list(result) if isinstance(result, tuple | list) else [result]


def test_no_operation_is_missing_from_the_table():
    public = {name for name in dir(tinytorch.Tensor) if not name.startswith("_")} | set(
        tinytorch.tensors.__all__
    )
    called = set(re.findall(r"\.(\w+)", " ".join(DIFFERENTIABLE + UNCHECKABLE + NOT_DIFFERENTIABLE)))
    assert public - called - op_table.TESTED_ELSEWHERE == set()


def test_a_function_is_the_method_of_the_same_name():
    """So the table need only call one of them. These few differ in their arguments."""
    shared = set(tinytorch.tensors.__all__) & set(vars(tinytorch.Tensor))
    functions = {name for name in shared if type(getattr(tinytorch, name)).__name__ == "function"}
    different = {
        name for name in functions if getattr(tinytorch, name) is not getattr(tinytorch.Tensor, name)
    }
    assert different == {"where", "split", "numel", "is_floating_point"}


@pytest.mark.parametrize("call", DIFFERENTIABLE)
def test_first_and_second_derivatives(call):
    def function(*leaves):
        return evaluate(tinytorch, call, leaves)

    tinytorch.manual_seed(0)
    leaves = make_leaves(tinytorch, call)
    assert as_list(function(*leaves))[0].requires_grad
    assert tinytorch.autograd.gradcheck(function, leaves, atol=1e-6, rtol=1e-5)
    assert tinytorch.autograd.gradgradcheck(function, leaves, atol=1e-6, rtol=1e-5)


@pytest.mark.parametrize("call", NOT_DIFFERENTIABLE)
def test_the_rest_record_nothing(call):
    for result in as_list(evaluate(tinytorch, call, make_leaves(tinytorch, call))):
        assert getattr(result, "grad_fn", None) is None


def observed(torch, call):
    """What a program could see: each result's print, strides and gradients, and the next draw."""
    torch.manual_seed(0)
    leaves = make_leaves(torch, call)
    value = evaluate(torch, call, leaves)
    facts, arrays = [repr(value), torch.rand(1).item()], []
    for result in as_list(value):
        if isinstance(result, torch.Tensor) and not result.is_sparse:
            facts.append([step for step, size in zip(result.stride(), result.shape, strict=True) if size > 1])
            arrays.append(result.detach().numpy())
            if result.requires_grad and call in DIFFERENTIABLE:
                weights = torch.rand(result.shape, dtype=result.dtype)
                grads = torch.autograd.grad(
                    result, leaves, weights, retain_graph=True, materialize_grads=True
                )
                arrays += [grad.numpy() for grad in grads]
    return facts, arrays


@pytest.mark.parity
@pytest.mark.parametrize("call", DIFFERENTIABLE + UNCHECKABLE + NOT_DIFFERENTIABLE)
def test_agrees_with_pytorch(pytorch, call):
    (facts, arrays), (their_facts, their_arrays) = observed(tinytorch, call), observed(pytorch, call)
    assert facts == their_facts
    for ours, theirs in zip(arrays, their_arrays, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-12, atol=1e-12, strict=True)
