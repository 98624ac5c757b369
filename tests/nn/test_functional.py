"""Every function in `nn.functional`: its derivatives, its devices, and its agreement with PyTorch."""

import numpy as np
import pytest

import tinytorch
from tests.support.layer_cases import (
    Call,
    assert_close,
    chances,
    described,
    given,
    gradients,
    real,
    tensors_in,
)
from tinytorch.nn import functional as F

pytest_plugins = ["tests.support.libraries"]
pytestmark = pytest.mark.filterwarnings("ignore:`nn.functional.upsample")

ACTIVATIONS = ["relu", "relu6", "leaky_relu", "elu", "selu", "silu", "mish", "hardtanh"]
ANY_REDUCTION = [
    ("mse_loss", real(3, 2), real(3, 2)),
    ("l1_loss", real(3, 2), real(3, 2)),
    ("smooth_l1_loss", real(3, 2), real(3, 2)),
    ("huber_loss", real(3, 2), real(3, 2)),
    ("binary_cross_entropy", chances(3, 2), chances(3, 2), given([1.0, 3.0])),
    ("binary_cross_entropy_with_logits", real(3, 2), chances(3, 2), given([1.0, 3.0])),
    ("nll_loss", real(3, 4), given([3, -100, 0]), given(chances(4))),
    ("cross_entropy", real(3, 4), given([3, 0, 0])),
    ("cross_entropy", real(4), given(1)),
    ("cross_entropy", real(2, 3, 2), given([[0, 1], [2, 2]])),
    ("cross_entropy", real(1, 3, 2, 2), given([[[0, 1], [2, -100]]])),
    ("cross_entropy", real(3, 4), chances(3, 4), given(chances(4))),
]
CALLS = [
    Call("linear", real(3, 4), real(2, 4), real(2)),
    Call("linear", real(3, 4), real(2, 4)),
    Call("linear", real(4), real(2, 4), real(2)),
    Call("linear", real(2, 3, 4), real(2, 4), real(2)),
    Call("linear", real(3, 4), real(2, 4), real(1, 2)),
    *[Call(name, real(3, 4)) for name in [*ACTIVATIONS, "sigmoid", "tanh", "gelu", "softplus", "logsigmoid"]],
    Call("leaky_relu", real(6), negative_slope=0.3),
    Call("elu", real(6), alpha=0.3),
    Call("gelu", real(6), approximate="tanh"),
    Call("softplus", real(6), beta=2, threshold=1),
    Call("prelu", real(2, 3, 2), real(3)),
    Call("softmax", real(2, 3), dim=0),
    Call("log_softmax", real(2, 3), dim=-1),
    Call("dropout", real(3, 4), p=0.3),
    Call("dropout1d", real(2, 4, 2)),
    Call("dropout2d", real(2, 4, 2, 1)),
    *[Call(*call, reduction=reduction) for call in ANY_REDUCTION for reduction in ("mean", "sum", "none")],
    *[Call(name, real(4), real(4), weight=chances(4)) for name in ("mse_loss", "l1_loss", "huber_loss")],
    Call("smooth_l1_loss", real(6), real(6), beta=2.5),
    Call("huber_loss", real(6), real(6), delta=2.5),
    Call(
        "cross_entropy", real(3, 4), given([3, 1, 0]), given(chances(4)), ignore_index=1, label_smoothing=0.2
    ),
    Call("cross_entropy", real(3, 4), chances(3, 4), label_smoothing=0.2),
    Call("binary_cross_entropy_with_logits", real(3, 2), chances(3, 2), pos_weight=given([0.5, 3.0])),
    Call("kl_div", real(2, 3), chances(2, 3), reduction="batchmean"),
    Call("kl_div", real(2, 3), real(2, 3), reduction="none", log_target=True),
    Call("conv1d", real(2, 2, 5), real(3, 2, 3), real(3), padding="same"),
    Call("conv1d", real(2, 6), real(2, 1, 2), stride=2, groups=2),
    Call("conv2d", real(2, 2, 4, 3), real(2, 2, 2, 2), real(2)),
    Call("conv2d", real(1, 2, 5, 4), real(4, 1, 2, 2), stride=(2, 1), padding=(0, 1), dilation=2, groups=2),
    Call("conv_transpose1d", real(2, 2, 3), real(2, 3, 2), real(3), dilation=2, output_padding=1),
    Call("conv_transpose2d", real(1, 2, 2, 3), real(2, 1, 3, 2), real(2), stride=2, padding=1, groups=2),
    Call("pad", real(2, 3), (2, -1, 0, 1), value=5.0),
    *[Call("pad", real(1, 3, 3), (2, 1, 0, 2), mode=mode) for mode in ("reflect", "replicate", "circular")],
    Call("max_pool1d", real(2, 7), 3, 2, 1, return_indices=True),
    Call("max_pool2d", real(2, 1, 4, 5), 2),
    Call("max_pool2d", real(2, 2, 6, 5), 5, 1, 1, return_indices=True),
    Call("max_pool2d", real(1, 6, 5), (3, 2), 2, 1, dilation=(1, 2), ceil_mode=True, return_indices=True),
    Call("avg_pool1d", real(2, 6), 3, 2, 1, ceil_mode=True),
    Call("avg_pool2d", real(1, 2, 4, 3), 3, 1, 1, count_include_pad=False),
    Call("avg_pool2d", real(1, 4, 4), 2, divisor_override=3),
    Call("adaptive_avg_pool1d", real(2, 5), 3),
    Call("adaptive_avg_pool2d", real(2, 5, 3), (2, None)),
    Call("adaptive_avg_pool2d", real(1, 2, 2, 3), 1),
    Call("adaptive_max_pool1d", real(2, 5), 3),
    Call("adaptive_max_pool2d", real(1, 5, 3), (3, 4), return_indices=True),
    Call("batch_norm", real(3, 2, 2), given(real(2)), given(chances(2)), real(2), real(2), training=True),
    Call("batch_norm", real(3, 2), given(real(2)), given(chances(2)), real(2)),
    Call("layer_norm", real(2, 2, 3), (2, 3), real(2, 3), real(2, 3)),
    Call("group_norm", real(2, 4, 2), 2, real(4), real(4)),
    Call("group_norm", real(2, 4, 2), 1),
    Call("normalize", real(2, 3), p=3),
    Call("cosine_similarity", real(2, 3), real(3)),
    Call("embedding", given([[0, 2], [2, 2]]), real(3, 2)),
    Call("one_hot", given([[0, 2]]), num_classes=4),
    Call("scaled_dot_product_attention", real(2, 3), real(4, 3), real(4, 2), real(2, 4), scale=0.2),
    Call(
        "scaled_dot_product_attention", real(1, 2, 3, 2), real(1, 2, 3, 2), real(1, 2, 3, 2), is_causal=True
    ),
    Call("scaled_dot_product_attention", real(2, 3, 2), real(2, 3, 2), real(2, 3, 2), dropout_p=0.4),
    Call(
        "scaled_dot_product_attention",
        real(2, 2),
        real(2, 2),
        real(2, 2),
        given([[True, True], [False, False]]),
    ),
    Call("interpolate", real(1, 2, 3), size=5, mode="linear", align_corners=True),
    Call("interpolate", real(1, 2, 3, 2), scale_factor=1.5, mode="bicubic"),
    *[Call(name, real(1, 2, 3, 2), size=4) for name in ("upsample", "upsample_nearest", "upsample_bilinear")],
]
# Their gradients are, on purpose, not the derivatives of their values.
NOT_DERIVATIVES = [
    Call("embedding", given([0, 2, 1, 1]), real(3, 2), padding_idx=-1, scale_grad_by_freq=True),
    Call("embedding", given([0, 2]), real(3, 4), max_norm=1.0),
]


def run(torch, call, dtype, device="cpu"):
    args, kwargs, learning = call.arguments(torch, dtype, device)
    torch.manual_seed(0)
    results = tensors_in(getattr(torch.nn.functional, call.name)(*args, **kwargs))
    return results, gradients(torch, results, learning), [arg for arg in args if torch.is_tensor(arg)]


def test_every_function_is_in_the_table():
    assert {call.name for call in CALLS} == set(F.__all__)


@pytest.mark.parametrize("call", [call for call in CALLS if call.name != "one_hot"], ids=repr)
def test_first_and_second_derivatives(call):
    args, kwargs, learning = call.arguments(tinytorch, "float64")

    def function(*inputs):
        swapped = dict(zip(map(id, learning), inputs, strict=True))
        tinytorch.manual_seed(0)
        result = getattr(F, call.name)(
            *[swapped.get(id(arg), arg) for arg in args],
            **{name: swapped.get(id(arg), arg) for name, arg in kwargs.items()},
        )
        return tensors_in(result)[0]

    assert tinytorch.autograd.gradcheck(function, learning)
    assert tinytorch.autograd.gradgradcheck(function, learning)
    # Some derivatives take a short cut unless they are themselves recorded.
    quick, recorded = (
        tinytorch.autograd.grad(function(*learning).square().sum(), learning, create_graph=create_graph)
        for create_graph in (False, True)
    )
    assert_close(quick, recorded, 1e-12)


@pytest.mark.parity
@pytest.mark.parametrize(("dtype", "tolerance"), [("float32", 2e-5), ("float64", 1e-10)])
@pytest.mark.parametrize("call", CALLS + NOT_DERIVATIVES, ids=repr)
def test_agrees_with_pytorch(pytorch, call, dtype, tolerance):
    ours, theirs = run(tinytorch, call, dtype), run(pytorch, call, dtype)
    assert list(map(described, ours[0])) == list(map(described, theirs[0]))
    assert_close(tensors_in(ours), tensors_in(theirs), tolerance)


@pytest.mark.parametrize("call", CALLS + NOT_DERIVATIVES, ids=repr)
def test_stays_on_its_device_and_refuses_a_mix(two_gpus, call):
    assert {str(tensor.device) for tensor in tensors_in(run(tinytorch, call, "float32", "cuda:1"))} == {
        "cuda:1"
    }
    args, kwargs, _ = call.arguments(tinytorch, "float32", "cuda:1")
    places = [place for place, arg in enumerate(args) if tinytorch.is_tensor(arg)]
    for place in places if len(places) > 1 else []:
        is_conv = call.name.startswith("conv") and place < 2
        with pytest.raises(
            RuntimeError, match="weight type .* should be the same" if is_conv else "same device"
        ):
            getattr(F, call.name)(*args[:place], args[place].cpu(), *args[place + 1 :], **kwargs)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("dtype", ["float16", "float32"])
@pytest.mark.parametrize("call", [call for call in CALLS if call.name != "binary_cross_entropy"], ids=repr)
def test_infinities_raise_no_numpy_warning(call, dtype):
    args, kwargs, learning = call.arguments(tinytorch, dtype)
    for tensor in learning:
        tensor.detach().view(-1)[::2] = float("inf")
    with np.errstate(all="raise"):
        results = tensors_in(getattr(F, call.name)(*args, **kwargs))
        grads = gradients(tinytorch, results, learning)
    assert [(grad.shape, grad.dtype) for grad in grads] == [(x.shape, x.dtype) for x in learning]


@pytest.mark.parametrize("name", [*ACTIVATIONS, "dropout"])
def test_in_place_gives_the_same_values_and_gradients(torch, name):
    x = torch.tensor([-3.0, -0.5, 0.0, 0.5, 7.0], requires_grad=True)
    outcomes = []
    for inplace in (False, True):
        torch.manual_seed(0)
        copy = x * 1
        result = getattr(torch.nn.functional, name)(copy, inplace=inplace)
        assert (result is copy) == inplace
        outcomes.append([result, *torch.autograd.grad(result.sum(), x)])
    assert_close(*outcomes, 1e-6)
    with pytest.raises(RuntimeError, match="leaf Variable"):
        getattr(torch.nn.functional, name)(x, inplace=True)


@pytest.mark.parametrize(
    "call",
    [
        call
        for call in CALLS
        if call.name.startswith(("linear", "conv", "max", "avg")) or "_norm" in call.name
    ],
    ids=repr,
)
def test_the_result_may_be_overwritten(torch, call):
    """As by `ReLU(inplace=True)`, or by the `out += shortcut` of a residual block."""
    args, kwargs, learning = call.arguments(torch, "float32")
    tensors_in(getattr(torch.nn.functional, call.name)(*args, **kwargs))[0].relu_().sum().backward()
    assert all(tensor.grad is not None for tensor in learning)
