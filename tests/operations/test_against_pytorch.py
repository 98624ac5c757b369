"""Printing, promotion, strides, indexing and seeded draws, on generated cases."""

import itertools
import operator

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import tinytorch

pytestmark = pytest.mark.parity
seeded = settings(max_examples=300, derandomize=True, deadline=None, database=None)
DTYPES = ["bool", "uint8", "int8", "int16", "int32", "int64", "float16", "float32", "float64"]
shapes = arrays.array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=4)


def outcome(action, *arguments):
    try:
        return action(*arguments)
    except Exception as error:
        return type(error).__name__


@seeded
@given(
    arrays.arrays(
        st.sampled_from(DTYPES), arrays.array_shapes(min_dims=0, max_dims=3, min_side=0, max_side=9)
    ),
    st.fixed_dictionaries(
        {},
        optional={
            "precision": st.integers(0, 8),
            "threshold": st.integers(0, 50),
            "edgeitems": st.integers(1, 3),
            "linewidth": st.integers(1, 120),
            "sci_mode": st.booleans(),
            "profile": st.sampled_from(["short", "full"]),
        },
    ),
)
def test_printing(pytorch, array, options):
    def printed(torch):
        torch.set_printoptions(**options)
        try:
            return repr(torch.tensor(array, requires_grad=array.dtype.kind == "f" and array.ndim == 2))
        finally:
            torch.set_printoptions(profile="default")

    assert printed(tinytorch) == printed(pytorch)


@pytest.mark.parametrize("name", ["add", "sub", "mul", "truediv", "floordiv", "pow", "lt", "iadd", "imul"])
def test_promotion(pytorch, name):
    def result(torch, *descriptions):
        operands = [
            torch.full(d[1], 3).to(getattr(torch, d[0])) if isinstance(d, tuple) else d for d in descriptions
        ]
        value = getattr(operator, name)(*operands)
        return str(value.dtype), value.tolist()

    tensors = list(itertools.product(DTYPES, [(), (2,)]))
    for left, right in itertools.product(tensors, [*tensors, True, 2, 2.0]):
        assert outcome(result, tinytorch, left, right) == outcome(result, pytorch, left, right), (left, right)


VIEW_STEPS = [
    "x.transpose(0, -1)", "x[1:]", "x[..., ::2]", "x[0]", "x.unsqueeze(1)", "x.squeeze()",
    "x.view(-1)", "x.flatten()",
    "x.view(2, -1)", "x.view(1, -1, 2)", "x.reshape(-1, 1, 3)", "x.expand(2, *x.shape)", "x[..., :1]",
    "x[None]",
    "x.diagonal()", "x.unfold(-1, 2, 1)", "x.movedim(0, -1)", "x.narrow(-1, 1, 1)", "x.split(2)[-1]",
]  # fmt: skip


@seeded
@given(shapes, st.lists(st.sampled_from(VIEW_STEPS), min_size=1, max_size=4))
def test_views_have_the_same_strides(pytorch, shape, steps):
    def geometry(torch):
        x = torch.arange(int(np.prod(shape))).view(shape)
        for step in steps:
            x = eval(step)
        return x.tolist(), tuple(x.shape), x.is_contiguous(), x.numel() and (x.stride(), x.storage_offset())

    assert outcome(geometry, tinytorch) == outcome(geometry, pytorch)


index_items = st.sampled_from(
    [
        0,
        -1,
        2,
        slice(None),
        slice(1, None),
        slice(None, None, 2),
        None,
        ...,
        True,
        [0, 1],
        [[1], [0]],
        [True, False],
    ]
)


@seeded
@given(st.lists(index_items, max_size=4).map(tuple))
def test_indexing_and_assignment(pytorch, index):
    def picked_and_written(torch):
        x = torch.arange(24.0).view(2, 2, 2, 3)
        picked = x[index]
        seen = picked.tolist(), picked._base is not None
        x[index] = -picked
        return seen, x.tolist()

    assert outcome(picked_and_written, tinytorch) == outcome(picked_and_written, pytorch)


DRAWS = [
    "torch.rand(n, dtype=kind)", "torch.randn(n, dtype=kind)",
    "torch.randn(n, 2, dtype=kind).t().normal_(1, 3)",
    "torch.empty(2, n, dtype=kind).t().uniform_(-0.3, 2)", "torch.randint(-5, 2**n, (3,))",
    "torch.randperm(n)",
    "torch.normal(torch.arange(n).to(kind), 2.0)", "torch.rand(n).bernoulli()",
    "torch.empty(n).bernoulli_(0.3)",
    "torch.rand(2, n + 1).multinomial(1)", "torch.rand(n + 1).multinomial(4, True)",
    "torch.empty(n).exponential_()",
    "torch.linspace(-0.7, n, n, dtype=torch.float32)",
]  # fmt: skip


@seeded
@given(
    st.integers(-(2**63), 2**64 - 1),
    st.lists(st.tuples(st.sampled_from(DRAWS), st.integers(0, 40), st.sampled_from(DTYPES[-3:])), max_size=5),
)
def test_seeded_draws(pytorch, seed, calls):
    def drawn(torch):
        torch.manual_seed(seed)
        results = [
            eval(call, {"torch": torch, "n": n, "kind": getattr(torch, kind)}) for call, n, kind in calls
        ]
        return [result.numpy() for result in [*results, torch.get_rng_state()]]

    # Without AVX2, PyTorch differs from itself in the last bits. So does NumPy's float64 log.
    is_exact = pytorch.backends.cpu.get_cpu_capability().startswith("AVX")
    for ours, theirs in zip(drawn(tinytorch), drawn(pytorch), strict=True):
        tolerance = 1e-14 if ours.dtype == np.float64 else 0 if is_exact else 1e-3
        np.testing.assert_allclose(ours, theirs, rtol=tolerance, atol=tolerance, strict=True)
