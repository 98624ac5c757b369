"""Bad input gets PyTorch's exception type, with the phrase that people search for."""

import numpy as np
import pytest

import tinytorch

pytest_plugins = ["tests.support.libraries"]

REFUSALS = {
    RuntimeError: [
        ("x + torch.ones(2)", "must match the size of tensor b (2) at non-singleton dimension 1"),
        ("torch.ones(3).add_(x)", "doesn't match the broadcast shape"),
        ("torch.ones(3).copy_(x)", "doesn't match the broadcast shape"),
        ("x @ x", "mat1 and mat2 shapes cannot be multiplied (2x3 and 2x3)"),
        ("x @ torch.ones(2)", "size mismatch"),
        ("x[0] @ torch.ones(2)", "inconsistent tensor size"),
        ("x @ x[0, 0]", "need to be at least 1D"),
        ("x @ x.t().double()", "same dtype"),
        ("torch.isin(x > 0, x)", "Unsupported input type encountered for isin(): Bool"),
        ("x.t().view(6)", "view size is not compatible"),
        ("x.view(4, -1)", "shape '[4, -1]' is invalid for input of size 6"),
        ("x.view(-1, -1)", "only one dimension can be inferred"),
        ("x.expand(3, 3)", "must match the existing size (2)"),
        ("x[:1].expand(2, 3).add_(1)", "more than one element of the written-to tensor"),
        ("i[1:].add_(i[:-1])", "some elements of the input tensor and the written-to tensor"),
        ("x[None].t()", "expects a tensor with <= 2 dimensions"),
        ("x.permute(0)", "does not match the length of the desired ordering"),
        ("x.sum((0, 0))", "appears multiple times"),
        ("torch.cat([x, x[0]])", "must have same number of dimensions"),
        ("torch.cat([x, x.t()])", "Sizes of tensors must match except in dimension 0"),
        ("torch.cat([x[0, 0]])", "cannot be concatenated"),
        ("torch.stack([x, x[0]])", "stack expects each tensor to be equal size"),
        ("i.mean()", "could not infer output dtype"),
        ("i.std()", "only support floating point"),
        ("i.div_(2)", "can't be cast to the desired output type Long"),
        ("i // 0", "ZeroDivisionError"),
        ("i ** -1", "negative integer powers"),
        ("(i > 0) - 1", "with a bool tensor is not supported"),
        ("-(i > 0)", "on a bool tensor is not supported"),
        ("x.item()", "cannot be converted to Scalar"),
        ("bool(x)", "is ambiguous"),
        ("w.numpy()", "Can't call numpy() on Tensor that requires grad"),
        ("w + np.ones(2)", "Can't call numpy() on Tensor that requires grad"),
        ("w.add_(1)", "a leaf Variable that requires grad is being used in an in-place operation"),
        ("w[0].zero_()", "a view of a leaf Variable"),
        ("(w * 1).unbind()[0].zero_()", "returns multiple views"),
        ("(w * 1).requires_grad_(False)", "only change requires_grad flags of leaf variables"),
        ("i.requires_grad_()", "floating point dtype can require gradients"),
        ("w[0].detach_()", "Can't detach views in-place"),
        ("i.clone().eq_(x)", "doesn't match the broadcast shape"),
        ("w.resize_(5)", "cannot resize variables that require grad"),
        ("(w * 2).backward()", "grad can be implicitly created only for scalar outputs"),
        ("(w * 2).backward(x)", "Mismatch in shape"),
        ("x.sum().backward()", "does not require grad and does not have a grad_fn"),
        ("(w // 2).sum().backward()", "is not implemented"),
        ("torch.autograd.grad(w.sum(), x)", "One of the differentiated Tensors does not require grad"),
        ("torch.autograd.grad(w.sum(), w * 2)", "appears to not have been used in the graph"),
        ("x.register_hook(print)", "cannot register a hook"),
        ("torch.add(w, 1, out=torch.ones(2))", "don't support automatic differentiation"),
        ("torch.zeros(2, out=i, dtype=torch.float32)", "does not match dtype of out parameter"),
        ("torch.zeros(-1)", "Dimension size must be non-negative"),
        ("torch.rand(-1)", "Trying to create tensor with negative dimension"),
        ("torch.zeros(10**12)", "can't allocate memory"),
        ("torch.zeros(0).max()", "Expected reduction dim to be specified"),
        ("torch.tensor(None)", "Could not infer dtype of NoneType"),
        ("torch.tensor([300], dtype=torch.uint8)", "without overflow"),
        ("torch.full((1,), 1e40)", "without overflow"),
        ("torch.arange(0, 1, 0)", "step must be nonzero"),
        ("torch.arange(1, 0)", "inconsistent with step sign"),
        ("torch.randint(3, 3, (1,))", "'from' to be less than 'to'"),
        ("torch.normal(x, -1.0)", "std >= 0.0"),
        ("torch.where(i, i, i)", "expected condition to be a boolean tensor"),
        ("x.gather(1, i)", "same number of dimensions"),
        ("x.gather(0, i[None])", "out of bounds"),
        ("x.topk(4)", "k out of range"),
        ("x.__setitem__([0], torch.ones(2))", "cannot be broadcast to indexing result"),
        ("torch.device('gpu')", "Expected one of cpu, cuda"),
        ("torch.zeros(1, pin_memory=True)", "pin_memory=True requires a CUDA"),
        ("x.pin_memory()", "Cannot access accelerator device"),
        ("x.to('mps')", "not linked with support for mps devices"),
    ],
    IndexError: [
        ("x[2]", "index 2 is out of bounds for dimension 0 with size 2"),
        ("x[[0, 5]]", "index 5 is out of bounds for dimension 0 with size 2"),
        ("x[0, 0, 0]", "too many indices for tensor of dimension 2"),
        ("x[0, 0][0]", "invalid index of a 0-dim tensor"),
        ("x[1.0]", "only integers, slices"),
        ("x[x[0]]", "tensors used as indices must be long"),
        ("x[i > 0]", "The shape of the mask [3]"),
        ("x[[0, 1], i]", "could not be broadcast together"),
        ("x.sum(2)", "Dimension out of range (expected to be in range of [-2, 1], but got 2)"),
        ("x[0, 0].size(0)", "tensor has no dimensions"),
    ],
    ValueError: [
        ("x[::-1]", "step must be greater than zero"),
        ("torch.tensor([[1], [1, 2]])", "expected sequence of length 1 at dim 1 (got 2)"),
        ("torch.tensor(['a'])", "too many dimensions 'str'"),
        ("torch.tensor([x, x])", "only one element tensors can be converted to Python scalars"),
        ("torch.tensor([2**63])", "Overflow"),
        ("torch.from_numpy(np.ones(3)[::-1])", "At least one stride in the given numpy array is negative"),
        ("float(x)", "only one element tensors"),
    ],
    TypeError: [
        ("torch.Tensor([1], requires_grad=True)", "invalid combination of arguments"),
        ("torch.tensor([1.0], require_grad=True)", "unexpected keyword argument 'require_grad'"),
        ("torch.tensor([1.0], requires_grad=None)", "must be bool"),
        ("torch.tensor([1.0], dtype=np.float32)", "argument 'dtype' must be"),
        ("torch.zeros(2.0)", "must be tuple of ints"),
        ("torch.full(2, 1)", "must be tuple of ints"),
        ("torch.linspace(0, 1)", "linspace()"),
        ("torch.normal(0.0, 1.0)", "invalid combination of arguments"),
        ("torch.exp(2.0)", "must be Tensor, not float"),
        ("torch.sum(np.ones(2))", "must be Tensor"),
        ("torch.cat(x)", "must be tuple of Tensors"),
        ("torch.from_numpy([1])", "expected np.ndarray (got list)"),
        ("torch.tensor(np.array(['a']))", "can't convert np.ndarray of type"),
        ("x + 'a'", "unsupported operand type(s)"),
        ("x - None", "unsupported operand type(s)"),
        ("x.__setitem__(0, [1, 2, 3])", "can't assign a list to a torch.FloatTensor"),
        ("x.__setitem__(0, np.float32(1))", "can't assign a"),
        ("torch.remainder(2, 3)", "invalid combination"),
        ("torch.bitwise_or(2, 3)", "invalid combination"),
        ("x.index_put((0, 1), x)", "expected Tensor as element 0"),
        ("torch.promote_types(0, 1)", "must be"),
        ("np.sum(x)", "sum()"),
        ("len(x[0, 0])", "len() of a 0-d tensor"),
        ("list(x[0, 0])", "iteration over a 0-d tensor"),
        ("f'{x:.2f}'", "unsupported format string"),
        ("torch.cuda.FloatTensor([1])", "not available"),
    ],
    NotImplementedError: [
        ("i.softmax(0)", "not implemented for 'Long'"),
        ("x & x", "not implemented for 'Float'"),
        ("torch.rand(1, dtype=torch.int64)", "not implemented for 'Long'"),
    ],
    AssertionError: [
        ("x.cuda()", "Torch not compiled with CUDA enabled"),
        ("torch.ones(1, device='cuda:0')", "Torch not compiled with CUDA enabled"),
        ("torch.cuda.current_device()", "Torch not compiled with CUDA enabled"),
    ],
}


@pytest.mark.parametrize(
    ("kind", "code", "phrase"), [(kind, *row) for kind in REFUSALS for row in REFUSALS[kind]]
)
def test_refusal(torch, kind, code, phrase):
    names = {"x": torch.ones(2, 3), "i": torch.arange(3), "w": torch.ones(2, requires_grad=True)}
    with pytest.raises(kind) as caught:
        eval(code, {"torch": torch, "np": np, **names})
    assert type(caught.value) is kind
    assert phrase in str(caught.value)


def test_a_refused_write_changes_nothing(torch):
    counts = torch.arange(3)
    for write in (lambda: counts.div_(2), lambda: counts.add_(torch.ones(2, 3).long())):
        with pytest.raises(RuntimeError):
            write()
    assert counts.tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    "code", ["s + 1", "s.sum()", "s[0]", "s.t()", "s.numpy()", "torch.cat([s, s])", "d * s"]
)
def test_operations_on_sparse_tensors_are_refused(code):
    dense = tinytorch.eye(2)
    with pytest.raises(NotImplementedError, match="to_dense"):
        eval(code, {"torch": tinytorch, "d": dense, "s": dense.to_sparse()})


def test_a_missing_name_points_to_pytorch():
    with pytest.raises(AttributeError, match=r"torch\.jit .* real PyTorch"):
        _ = tinytorch.jit


@pytest.mark.filterwarnings("error")
def test_no_numpy_warning_escapes_and_the_users_settings_stay():
    zero, huge = tinytorch.zeros(2), tinytorch.full((2,), 3e38)
    with np.errstate(all="raise"):
        results = [
            1 / zero,
            zero.log(),
            huge * huge,
            huge.sum(),
            huge.exp(),
            huge.half(),
            huge @ huge,
            huge.cumsum(0),
        ]
        results += [huge.clone().add_(huge), huge.prod(), huge.norm(), tinytorch.tensor([1e300])]
        assert all(result.isinf().any() for result in results)
        assert (zero / zero).long().dtype == tinytorch.int64
        assert tinytorch.zeros(0).mean().isnan()
        assert np.geterr()["over"] == "raise"
