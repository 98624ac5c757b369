"""What layers do at the edges: extreme values, ties, overwritten tensors and the mistakes that people make.

The expectations are literal, and most run on PyTorch too.
"""

import math

import pytest

import tinytorch

pytest_plugins = ["tests.support.libraries"]

MISTAKES = {
    RuntimeError: [
        ("nn.Linear(2, 1)(ones(4, 3))", r"shapes cannot be multiplied \(4x3 and 2x1\)"),
        ("nn.Linear(2, 1)(ones(4, 2).double())", "must have the same dtype"),
        ("nn.Linear(2, 1)(ones(4, 2).long())", "must have the same dtype"),
        ("nn.Linear(1, 1)(ones(()))", "need to be at least 1D"),
        ("nn.MSELoss(ones(2), ones(2))", "Boolean value of Tensor"),
        ("nn.CrossEntropyLoss(ones(2, 3), ones(2))", "Boolean value of Tensor"),
        ("F.cross_entropy(ones(2, 3), ones(2))", "to be Long or Byte, but got Float"),
        ("F.cross_entropy(ones(2, 3), ones(2, 1).long())", "multi-target not supported"),
        ("F.cross_entropy(ones(2, 3), ones(2, 3).long())", "floating point type for target"),
        ("F.cross_entropy(ones(2, 5, 3), ones(2, 5).long())", r"Expected target size \[2, 3\]"),
        ("F.cross_entropy(ones(2, 3), ones(2).long(), ones(2))", "for all 3 classes"),
        ("F.binary_cross_entropy(ones(2) * 2, ones(2))", "input should be between 0 and 1"),
        ("F.binary_cross_entropy(ones(2), ones(2).long())", "Found dtype Long but expected Float"),
        ("F.binary_cross_entropy_with_logits(ones(2), ones(2).long())", "can't be cast"),
        ("nn.Conv2d(3, 2, 3)(ones(1, 8, 8, 3))", "to have 3 channels, but got 8 channels"),
        ("nn.Conv2d(1, 2, 3)(ones(8, 8))", r"Expected 3D \(unbatched\) or 4D"),
        ("nn.Conv2d(1, 2, 3)(ones(1, 2, 2))", "Kernel size can't be greater"),
        ("nn.Conv2d(1, 2, 3)(ones(1, 4, 4).double())", "should be the same"),
        ("nn.ConvTranspose2d(1, 1, 2, output_padding=1)(ones(1, 2, 2))", "output padding must be smaller"),
        ("F.max_pool2d(ones(1, 1, 1), 2)", "Output size is too small"),
        ("F.max_pool2d(ones(1, 4, 4), 2, padding=2)", "pad should be at most half"),
        ("F.pad(ones(1, 2), (2, 0), 'reflect')", "Padding size should be less than"),
        ("nn.BatchNorm1d(2)(ones(4, 3))", "running_mean should contain 3 elements not 2"),
        ("nn.LayerNorm(2)(ones(4, 3))", r"expected input with shape \[\*, 2\]"),
        ("nn.Embedding(2, 3)(ones(1))", "scalar types: Long, Int"),
        ("F.one_hot(ones(1).long(), 1)", "must be smaller than num_classes"),
        ("nn.LSTM(2, 3)(ones(4, 1, 5))", "must be equal to input_size. Expected 2, got 5"),
        ("nn.GRU(2, 3)(ones(4, 5, 2), ones(1, 4, 3))", r"Expected hidden size \(1, 5, 3\), got \[1, 4, 3\]"),
        ("nn.MultiheadAttention(2, 1)(*[ones(3, 2)] * 3, is_causal=True)", "Need attn_mask"),
    ],
    ValueError: [
        ("F.cross_entropy(ones(2, 3), ones(4).long())", r"batch_size \(2\) to match target batch_size \(4\)"),
        ("F.binary_cross_entropy(ones(2, 1), ones(2))", "Using a target size"),
        ("F.binary_cross_entropy_with_logits(ones(2, 1), ones(2))", "must be the same as input size"),
        ("F.mse_loss(ones(2), ones(2), reduction='avg')", "not a valid value for reduction"),
        ("nn.Dropout(20)", "between 0 and 1"),
        ("nn.Conv2d(3, 4, 1, groups=2)", "in_channels must be divisible by groups"),
        ("nn.Conv2d(1, 1, 3, 2, 'same')", "not supported for strided"),
        ("nn.BatchNorm1d(2)(ones(1, 2))", "more than 1 value per channel"),
        ("nn.BatchNorm2d(2)(ones(3, 2))", "expected 4D input"),
        ("nn.LSTM(2, 3)(ones(4, 1, 2).long())", "does not match weight dtype"),
        ("nn.RNN(2, 3)(ones(2))", "Expected input to be 2D or 3D"),
        ("nn.GRU(2, 0)", "hidden_size must be greater than zero"),
    ],
    IndexError: [
        ("F.cross_entropy(ones(2, 3), torch.tensor([0, 3]))", "Target 3 is out of bounds"),
        ("F.nll_loss(ones(2, 3), torch.tensor([0, -1]))", "Target -1 is out of bounds"),
        ("nn.Embedding(2, 3)(torch.tensor([2]))", "index out of range in self"),
        ("nn.Embedding(2, 3)(torch.tensor([-1]))", "index out of range in self"),
    ],
    AttributeError: [
        ("nn.LSTM(2, 3)(ones(4, 2).numpy())", "ndarray' object has no attribute 'dim'"),
        (
            "nn.Sequential(nn.GRU(2, 3), nn.BatchNorm1d(3))(ones(4, 2))",
            "'tuple' object has no attribute 'dim'",
        ),
    ],
    AssertionError: [
        ("nn.MultiheadAttention(4, 3)", "divisible by num_heads"),
        ("nn.MultiheadAttention(4, 2)(*[ones(3, 2)] * 3)", "expecting embedding dimension of 4"),
    ],
    TypeError: [
        ("nn.Linear(2, 1)(ones(1, 2).numpy())", "must be Tensor"),
        ("nn.ReLU()([1.0])", "must be Tensor"),
        ("nn.HuberLoss(delta='1')", "delta must be a float or int"),
    ],
    NotImplementedError: [("F.gelu(ones(2).long())", "not implemented for 'Long'")],
}
WARNINGS = [
    ("nn.MSELoss()(ones(3, 1), ones(3))", r"Using a target size \(torch.Size\(\[3\]\)\)"),
    ("F.l1_loss(ones(3, 1), ones(3))", "Using a target size"),
    ("F.smooth_l1_loss(ones(3, 1), ones(3))", "Using a target size"),
    ("nn.MSELoss(size_average=False)", "please use reduction='sum'"),
    ("F.cross_entropy(ones(3), ones(3), reduce=False)", "please use reduction='none'"),
    ("nn.Softmax()(ones(2, 3))", "Implicit dimension choice for softmax"),
    ("F.kl_div(ones(2), ones(2))", "'mean' divides the total loss"),
    ("F.dropout2d(ones(2, 3, 4))", "Received a 3D input"),
    ("nn.LSTM(2, 3, dropout=0.5)", "after all but last recurrent layer"),
    ("nn.TransformerEncoder(nn.TransformerEncoderLayer(2, 2, 2), 1)", "enable_nested_tensor is True"),
]
TOO_LARGE = [
    "nn.Linear(10**7, 10**7)",
    "F.linear(ones(1).expand(10**7, 1), ones(1).expand(10**7, 1), ones(1).expand(10**7))",
    "F.mse_loss(ones(1).expand(10**7, 10**7), ones(1).expand(10**7, 10**7))",
    "F.conv2d(ones(1, 1, 2, 2), ones(1, 1, 1, 1), padding=10**7)",
    "F.conv_transpose2d(ones(1, 1, 2, 2), ones(1, 1, 1, 1), stride=10**7)",
    "F.pad(ones(1, 2, 2), [10**7] * 4)",
    "F.pad(ones(1, 2, 2), [10**7] * 4, 'replicate')",
    "F.adaptive_avg_pool2d(ones(1, 2, 2), 10**6)",
    "F.max_pool2d(ones(1).expand(10**12, 2, 2), 2)",
    "F.one_hot(torch.tensor([10**14]))",
    "F.embedding(torch.tensor(0).expand(10**6), ones(1).expand(1, 10**8))",
]


def evaluate(torch, code):
    return eval(code, {"torch": torch, "nn": torch.nn, "F": torch.nn.functional, "ones": torch.ones})


@pytest.fixture
def F(torch):
    return torch.nn.functional


@pytest.mark.parametrize(
    ("code", "phrase", "kind"),
    [(*mistake, kind) for kind, mistakes in MISTAKES.items() for mistake in mistakes],
)
def test_mistakes(torch, code, phrase, kind):
    with pytest.raises(kind, match=phrase) as caught:
        evaluate(torch, code)
    assert caught.type is kind


@pytest.mark.parametrize(("code", "phrase"), WARNINGS)
def test_warnings(torch, code, phrase):
    with pytest.warns(UserWarning, match=phrase):
        evaluate(torch, code)


@pytest.mark.parametrize("code", TOO_LARGE)
def test_impossible_allocations_are_refused(code):
    with pytest.raises(RuntimeError, match="can't allocate memory"):
        evaluate(tinytorch, code)


def test_sparse_gradients_are_refused():
    with pytest.raises(NotImplementedError, match="sparse"):
        evaluate(tinytorch, "nn.Embedding(2, 2, sparse=True)(torch.tensor([0]))")


def test_seeded_weights(nn):
    assert nn.Linear(2, 1).weight.tolist() == [pytest.approx([-0.005293981, 0.3793229], rel=1e-6)]


def test_a_zero_weight_does_not_hide_a_nan(torch, F):
    assert F.linear(torch.tensor([[math.nan], [math.inf]]), torch.zeros(1, 1), torch.zeros(1)).isnan().all()


def test_a_convolution_of_one_image_has_the_usual_strides(torch, nn):
    assert nn.Conv2d(2, 3, 2)(torch.ones(1, 2, 4, 4)).stride() == (27, 9, 3, 1)


def test_losses_stay_finite_for_confident_mistakes(torch, F):
    scores = torch.tensor([[1000.0, -1000.0]], requires_grad=True)
    loss = F.cross_entropy(scores, torch.tensor([1]))
    assert (loss.item(), torch.autograd.grad(loss, scores)[0].tolist()) == (2000, [[1, -1]])
    loss = F.binary_cross_entropy_with_logits(scores, torch.tensor([[0.0, 1.0]]), reduction="sum")
    assert (loss.item(), torch.autograd.grad(loss, scores)[0].tolist()) == (2000, [[1, -1]])
    assert F.binary_cross_entropy(torch.tensor([1.0, 0.0]), torch.tensor([0.0, 1.0])).item() == 100


def test_a_class_that_is_ruled_out_does_no_harm(torch, F):
    scores = torch.tensor([[0.0, 0.0, -math.inf]], requires_grad=True)
    F.cross_entropy(scores, torch.tensor([0])).backward()
    assert scores.grad.tolist() == [[-0.5, 0.5, 0]]


def test_a_mean_of_ignored_targets_is_nan_and_teaches_nothing(torch, F):
    scores = torch.ones(1, 2, requires_grad=True)
    loss = F.cross_entropy(scores, torch.tensor([-100]))
    loss.backward()
    assert math.isnan(loss.item())
    assert scores.grad.tolist() == [[0, 0]]


def test_scores_may_be_overwritten_after_cross_entropy(torch, F):
    x = torch.zeros(1, 2, requires_grad=True)
    scores = x * 1
    loss = F.cross_entropy(scores, torch.tensor([0]))
    scores[0, 0] = 5
    loss.backward()
    assert x.grad.tolist() == [[-0.5, 0.5]]


@pytest.mark.parametrize("reduction", ["mean", "sum"])
def test_a_prediction_may_not_be_overwritten_after_mse_loss(torch, F, reduction):
    prediction = torch.ones(2, requires_grad=True) * 1
    loss = F.mse_loss(prediction, torch.zeros(2), reduction=reduction)
    prediction += 1
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


@pytest.mark.parametrize("shape", [(2,), (3, 1, 2), (0, 3, 2)])
def test_linear_goes_back_through_a_batch_with_the_values_that_it_was_given(torch, F, shape):
    x, weight = torch.ones(shape, requires_grad=True), torch.ones(4, 2, requires_grad=True)
    result = F.linear(x, weight, torch.zeros(4))
    assert (result.shape, result.grad_fn.name()) == ((*shape[:-1], 4), "ViewBackward0")
    x.data, weight.data = x.data * 5, weight.data * 7
    result.relu_().sum().backward()
    assert torch.equal(x.grad, torch.full(shape, 4.0))
    assert torch.equal(weight.grad, torch.full((4, 2), x.numel() / 2))


def test_max_pooling_at_ties_and_nan(torch, F):
    x = torch.tensor([[[2.0, 2.0, 9.0, math.nan], [2.0, 2.0, math.nan, 0.0]]], requires_grad=True)
    pooled, indices = F.max_pool2d(x, 2, return_indices=True)
    pooled.sum().backward()
    assert indices.tolist() == [[[0, 6]]]
    assert x.grad.tolist() == [[[1, 0, 0, 0], [0, 0, 1, 0]]]


@pytest.mark.parametrize("layer", ["nn.Linear(2, 2)", "nn.Conv1d(2, 2, 1)"])
@pytest.mark.parametrize("input_learns", [False, True])
def test_a_step_before_backward_matters_only_if_the_input_needs_a_gradient(torch, layer, input_learns):
    layer = evaluate(torch, layer)
    loss = layer(torch.ones(2, 2, requires_grad=input_learns)).sum()
    with torch.no_grad():
        layer.bias += 1
    loss.backward(retain_graph=True)
    with torch.no_grad():
        layer.weight += 1
    if input_learns or layer.weight.ndim == 3:  # a convolution saves its weight regardless
        with pytest.raises(RuntimeError, match="modified by an inplace operation"):
            loss.backward()
    else:
        loss.backward()
        assert layer.weight.grad.tolist() == [[4, 4], [4, 4]]


def test_batch_norm_tracks_the_unbiased_variance(torch, nn):
    layer = nn.BatchNorm1d(1, momentum=0.5)
    assert layer(torch.tensor([[1.0], [5.0]])).flatten().tolist() == pytest.approx([-1, 1], abs=1e-5)
    assert [buffer.item() for buffer in layer.buffers()] == [1.5, 4.5, 1]
    layer.reset_parameters()
    assert [buffer.item() for buffer in layer.buffers()] == [0, 1, 0]


def test_dropout_follows_memory_order(torch, F):
    assert F.dropout(torch.ones(4, 2).t()).t().flatten().tolist() == [0, 0, 2, 0, 0, 0, 2, 2]


def test_a_pretrained_embedding_is_frozen(torch, nn):
    layer = nn.Embedding.from_pretrained(torch.eye(2), padding_idx=0)
    assert (layer(torch.tensor([0])).tolist(), layer.weight.requires_grad) == ([[1, 0]], False)
