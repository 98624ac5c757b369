"""Every layer class: that it learns, and that it starts, prints and computes as PyTorch's does."""

import copy
import pickle
import re
from pathlib import Path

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

pytest_plugins = ["tests.support.libraries"]
pytestmark = pytest.mark.filterwarnings("ignore:.*nested.tensor", "ignore:LSTM with projections")


def on(*args, **kwargs):
    return Call("forward", *args, **kwargs)


ROWS, SEQUENCES, IMAGES = on(real(4, 3)), on(real(4, 2, 3)), on(real(2, 2, 5, 6))
PAIR, CLASSES = on(chances(4, 3), given(chances(4, 3))), on(real(3, 4), given([3, 1, 0]))
WORDS = (real(3, 2, 4), real(5, 2, 4), real(5, 2, 4))
CAUSAL = given(np.triu(np.ones((3, 3), bool), 1))
PADDING = given([[False] * 5, [False] * 3 + [True] * 2])
PLAIN = (
    "Identity ReLU ReLU6 LeakyReLU ELU SELU SiLU Mish GELU Hardtanh Sigmoid LogSigmoid Tanh Softplus PReLU"
)

LAYERS = [
    (Call("Linear", 3, 2), ROWS),
    (Call("Linear", 3, 20, bias=False), SEQUENCES),
    (Call("Flatten"), IMAGES),
    (Call("Unflatten", -1, (2, 3)), IMAGES),
    *[(Call(name), ROWS) for name in PLAIN.split()],
    (Call("LeakyReLU", 0.2, inplace=True), on(given(real(5)))),
    (Call("ReLU6", inplace=True), on(given(real(5)))),
    (Call("GELU", "tanh"), ROWS),
    (Call("PReLU", 3, 0.1), ROWS),
    (Call("Softmax", 1), ROWS),
    (Call("LogSoftmax", dim=0), ROWS),
    (Call("Dropout", 0.3), ROWS),
    (Call("Dropout1d"), SEQUENCES),
    (Call("Dropout2d"), IMAGES),
    *[(Call(name), PAIR) for name in ("MSELoss", "L1Loss", "BCELoss")],
    (Call("SmoothL1Loss", beta=0.2), PAIR),
    (Call("HuberLoss", "sum", 0.2), PAIR),
    (Call("KLDivLoss", reduction="batchmean", log_target=True), PAIR),
    (Call("BCEWithLogitsLoss", given(chances(3)), pos_weight=given(chances(3))), PAIR),
    (Call("NLLLoss", ignore_index=1), CLASSES),
    (Call("CrossEntropyLoss", given(chances(4)), label_smoothing=0.1), CLASSES),
    (Call("Conv1d", 2, 3, 2, padding="same", padding_mode="circular"), SEQUENCES),
    (Call("Conv2d", 2, 3, 3), IMAGES),
    (Call("Conv2d", 2, 4, (2, 3), 2, (1, 2), 2, 2, False, "reflect"), IMAGES),
    (Call("ConvTranspose1d", 2, 3, 2, 3), on(real(1, 2, 3), output_size=[10])),
    (Call("ConvTranspose2d", 2, 4, 3, 2, 1, 1, groups=2), IMAGES),
    (Call("MaxPool1d", 2, return_indices=True), SEQUENCES),
    (Call("MaxPool2d", 2, ceil_mode=True), IMAGES),
    (Call("AvgPool1d", 2, 1), SEQUENCES),
    (Call("AvgPool2d", 3, 2, 1), IMAGES),
    *[(Call(f"Adaptive{kind}Pool1d", 2), SEQUENCES) for kind in ("Avg", "Max")],
    *[(Call(f"Adaptive{kind}Pool2d", (2, None)), IMAGES) for kind in ("Avg", "Max")],
    (Call("BatchNorm1d", 3), ROWS),
    (Call("BatchNorm1d", 2, affine=False, track_running_stats=False), SEQUENCES),
    (Call("BatchNorm2d", 2, momentum=None, bias=False), IMAGES),
    (Call("LayerNorm", 3), SEQUENCES),
    (Call("LayerNorm", [5, 6], elementwise_affine=False), IMAGES),
    (Call("GroupNorm", 1, 2), IMAGES),
    (Call("Embedding", 7, 3), on(given([[1, 6], [1, 0]]))),
    (Call("Embedding", 4, 3, padding_idx=-1, max_norm=1.0), on(given([3, 0, 2]))),
    (Call("RNNCell", 3, 2, False, "relu"), ROWS),
    (Call("GRUCell", 3, 2), on(real(3), real(2))),
    (Call("LSTMCell", 3, 2), on(real(4, 3), (real(4, 2), real(4, 2)))),
    *[
        layer
        for name in ("RNN", "GRU", "LSTM")
        for layer in [
            (Call(name, 3, 4), SEQUENCES),
            (Call(name, 3, 4, bias=False), ROWS),
            (Call(name, 3, 4, 3, dropout=0.4, batch_first=True), SEQUENCES),
            (Call(name, 3, 2, 2, dropout=0.4, bidirectional=True), SEQUENCES),
        ]
    ],
    (Call("RNN", 3, 4, 2, "relu"), on(real(4, 2, 3), real(2, 2, 4))),
    (Call("LSTM", 3, 4, 2, proj_size=2), on(real(4, 1, 3), (real(2, 1, 2), real(2, 1, 4)))),
    (Call("MultiheadAttention", 4, 2, 0.3), on(*WORDS, PADDING, average_attn_weights=False)),
    (Call("MultiheadAttention", 4, 2, 0.3, add_bias_kv=True), on(*WORDS, need_weights=False)),
    (Call("MultiheadAttention", 4, 2, add_zero_attn=True), on(*WORDS, attn_mask=given(real(4, 3, 5)))),
    (Call("MultiheadAttention", 4, 1, bias=False, kdim=2, vdim=3), on(real(3, 4), real(5, 2), real(5, 3))),
    (Call("TransformerEncoderLayer", 4, 2, 8, 0.3), on(real(3, 2, 4), CAUSAL, is_causal=True)),
    (
        Call("TransformerEncoderLayer", 4, 2, 8, 0.3, "gelu", batch_first=True, norm_first=True),
        on(real(2, 5, 4)),
    ),
    (Call("TransformerEncoder", 4, 2, 8, batch_first=True), on(real(2, 5, 4), src_key_padding_mask=PADDING)),
    (Call("TransformerEncoder", 4, 2, 8, bias=False), on(real(3, 2, 4), CAUSAL)),
    (Call("TransformerDecoderLayer", 4, 2, 8, 0.3), on(real(3, 2, 4), real(5, 2, 4), CAUSAL)),
    (Call("TransformerDecoder", 4, 2, 8, norm_first=True), on(real(3, 2, 4), real(5, 2, 4))),
    (Call("Transformer", 4, 2, 1, 1, 8, batch_first=True), on(real(2, 5, 4), real(2, 3, 4), tgt_mask=CAUSAL)),
    (Call("Upsample", scale_factor=2, mode="bilinear"), on(real(1, 2, 3, 2))),
    (Call("UpsamplingNearest2d", (4, 5)), on(real(1, 2, 3, 2))),
    (Call("UpsamplingBilinear2d", scale_factor=2), on(real(1, 2, 3, 2))),
]
every_layer = pytest.mark.parametrize(("recipe", "call"), LAYERS, ids=repr)


def build(torch, recipe):
    args, kwargs, _ = recipe.arguments(torch, "float32")
    torch.manual_seed(0)
    if recipe.name in ("TransformerEncoder", "TransformerDecoder"):
        layer = getattr(torch.nn, f"{recipe.name}Layer")(*args, **kwargs)
        return getattr(torch.nn, recipe.name)(layer, 2, torch.nn.LayerNorm(args[0]))
    return getattr(torch.nn, recipe.name)(*args, **kwargs)


def forward(torch, layer, call, dtype="float32", device="cpu"):
    args, kwargs, learning = call.arguments(torch, dtype, device)
    torch.manual_seed(1)
    return tensors_in(layer(*args, **kwargs)), learning


def run(torch, layer, call, dtype="float32", device="cpu"):
    results, learning = forward(torch, layer, call, dtype, device)
    return results, gradients(torch, results, [*learning, *layer.parameters()])


def test_every_layer_is_in_the_table():
    folder = Path(tinytorch.nn.__file__).parent / "layers"
    source = "".join(path.read_text(encoding="utf-8") for path in folder.glob("*.py"))
    classes = set(re.findall(r"(?m)^class (\w+)", source)) & set(tinytorch.nn.__all__)
    assert {recipe.name for recipe, _ in LAYERS} == classes


@pytest.mark.parity
@every_layer
def test_starts_and_prints_as_in_pytorch(pytorch, recipe, call):
    ours = build(tinytorch, recipe)
    theirs = build(pytorch, recipe)
    assert repr(ours) == repr(theirs)
    assert list(ours.state_dict()) == list(theirs.state_dict())
    assert_close(ours.state_dict().values(), theirs.state_dict().values(), 0)
    assert tinytorch.rand(1).item() == pytorch.rand(1).item()
    for name, value in vars(theirs).items():
        if isinstance(value, int | float | str | tuple) and not name.startswith(("_", "activation_")):
            assert getattr(ours, name) == value, name


@pytest.mark.parity
@pytest.mark.parametrize(("dtype", "tolerance"), [("float32", 1e-4), ("float64", 1e-9)])
@every_layer
def test_computes_as_in_pytorch(pytorch, recipe, call, dtype, tolerance):
    """Twice in training mode, with the same dropout, and then in evaluation mode."""
    ours = build(tinytorch, recipe).to(getattr(tinytorch, dtype))
    theirs = build(pytorch, recipe).to(getattr(pytorch, dtype))
    for mode in (True, True, False):
        mine, expected = (
            run(tinytorch, ours.train(mode), call, dtype),
            run(pytorch, theirs.train(mode), call, dtype),
        )
        assert list(map(described, mine[0])) == list(map(described, expected[0]))
        assert_close(tensors_in(mine), tensors_in(expected), tolerance)
        assert_close(ours.state_dict().values(), theirs.state_dict().values(), tolerance)
    with tinytorch.no_grad(), pytorch.no_grad():
        mine, expected = forward(tinytorch, ours, call, dtype), forward(pytorch, theirs, call, dtype)
    assert_close(mine[0], expected[0], tolerance)


@pytest.mark.parity
@every_layer
def test_a_whole_layer_saved_by_pytorch_runs_here(pytorch, recipe, call, tmp_path):
    theirs = build(pytorch, recipe)
    pytorch.save(theirs, tmp_path / "layer.pth")
    ours = tinytorch.load(tmp_path / "layer.pth", weights_only=False)
    assert repr(ours) == repr(theirs)
    assert_close(run(tinytorch, ours, call)[0], run(pytorch, theirs, call)[0], 1e-4)


@every_layer
def test_copies_and_simulated_gpus_compute_the_same(two_gpus, recipe, call):
    layer = build(tinytorch, recipe)
    pickled, moved = pickle.loads(pickle.dumps(layer)), copy.deepcopy(layer).cuda()
    expected = tensors_in(run(tinytorch, layer, call))
    assert_close(tensors_in(run(tinytorch, pickled, call)), expected, 0)
    on_gpu = tensors_in(run(tinytorch, moved, call, device="cuda"))
    assert all(tensor.is_cuda for tensor in on_gpu)
    if not any(getattr(part, "p", 0) or getattr(part, "dropout", 0) for part in layer.modules()):
        assert_close([tensor.cpu() for tensor in on_gpu], expected, 0)


@pytest.mark.parametrize("name", ["RNN", "GRU", "LSTM", "MultiheadAttention"])
def test_sequence_layers_have_second_derivatives(name):
    tinytorch.manual_seed(0)
    layer = getattr(tinytorch.nn, name)(2, 2).double()
    x = tinytorch.randn(3, 1, 2, dtype=tinytorch.float64, requires_grad=True)
    assert tinytorch.autograd.gradgradcheck(lambda x: layer(*[x] * (3 if "Att" in name else 1))[0], [x])
