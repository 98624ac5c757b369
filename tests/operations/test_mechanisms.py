"""What the operations share: checked annotations, `out=`, the user's line, and the fused twins."""

from __future__ import annotations

import ast
import inspect
import re
from pathlib import Path
from typing import Optional

import pytest

import tinytorch as torch
import tinytorch.nn.functional as F
from tinytorch import Tensor
from tinytorch.core.source import number_and_text
from tinytorch.graph.node import record
from tinytorch.operations import arithmetic
from tinytorch.operations._signature import elementwise_op, op


def test_an_annotation_that_cannot_be_checked_is_refused():
    def scaled(input: Tensor, scale: Optional[Tensor] = None) -> Tensor: ...  # noqa: UP045

    with pytest.raises(TypeError, match=r"cannot check scale: Optional\[Tensor\] in scaled"):
        op(scaled)


def test_out_follows_the_decorator_and_not_the_file():
    def doubled(input: Tensor) -> Tensor:
        return input * 2

    x = torch.ones(1)
    assert elementwise_op(doubled)(x, out=x).item() == 2
    with pytest.raises(RuntimeError, match="cannot write to the memory that it reads"):
        op(doubled)(x, out=x)


def test_the_users_line_is_found_at_any_depth():
    node = record("Shallow", torch.ones(1), torch.ones(1, requires_grad=True))
    assert number_and_text(node.made_at)[1].startswith('node = record("Shallow"')


# For each formula with a twin, a function of a 6 × 4 tensor that goes through it.
TWINS = {
    "_twice": lambda x: x**2,
    "_log_softmax_slope": lambda x: x.log_softmax(0),
    "_for_bias": lambda x: F.linear(x.detach(), x.detach()[:4], x[0]),
    "_for_input": lambda x: F.linear(x, x.detach()[:3], x.detach()[0, :3]),
    "_for_weight": lambda x: F.linear(x.detach()[:2], x, x.detach()[:, 0]),
    "_slope": lambda x: F.mse_loss(x, x.sin()),
    "_at_picks": lambda x: F.nll_loss(x, torch.tensor([0, 3, -100, 1, 1, 2]), reduction="none"),
}


def test_every_twin_is_listed():
    marked = [
        function.name
        for path in Path(inspect.getfile(torch)).parent.rglob("*.py")
        if "@fused(" in (source := path.read_text(encoding="utf-8"))
        for function in ast.walk(ast.parse(source))
        if any(ast.unparse(each).startswith("fused(") for each in getattr(function, "decorator_list", ()))
    ]
    assert sorted(marked) == sorted(TWINS)


@pytest.mark.parametrize("name", TWINS)
def test_a_twin_gives_what_its_formula_gives(name):
    torch.manual_seed(0)
    x = torch.randn(6, 4, dtype=torch.float64, requires_grad=True)
    y = TWINS[name](x)
    grad = torch.randn_like(y)
    (by_formula,) = torch.autograd.grad(y, x, grad, create_graph=True)
    (by_twin,) = torch.autograd.grad(y, x, grad)
    assert by_twin.any() and torch.allclose(by_twin, by_formula, rtol=1e-12, atol=1e-14)


@pytest.mark.parametrize("size", [1e-30, 1.0, 1e20])
def test_the_operations_that_the_docs_teach(size):
    page = (Path(__file__).parents[2] / "docs" / "adding-an-op.md").read_text(encoding="utf-8")
    names = dict(vars(arithmetic))
    exec("".join(re.findall(r"(?s)```python\n(.*?)```", page)), names)
    sides = torch.tensor([3 * size, 4 * size], requires_grad=True)
    length = names["hypot"](*sides)
    length.backward()
    assert (length.item() / size, *sides.grad.tolist()) == pytest.approx((5, 0.6, 0.8))
    assert names["deg2rad"](torch.tensor(180.0)).item() == pytest.approx(torch.pi)
