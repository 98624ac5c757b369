import pickle
import random

import numpy as np
import pytest

from tests.support import models
from tests.support.pictures import faults_of, texts
from tinytorch import viz

pytest_plugins = ["tests.support.libraries"]


def troubles(picture):
    return {layer.name: list(layer.troubles) for layer in picture.layers if layer.troubles}


@pytest.mark.parametrize("make", [models.mlp, models.cnn, models.gru, models.gru_cell, models.transformer])
def test_a_healthy_model_is_whole_unmarked_and_has_backwards_gradients(torch, make):
    net, inputs, loss = make(torch)
    picture = viz.model(net, *inputs, loss=loss)
    assert (troubles(picture), faults_of(picture)) == ({}, [])
    assert sum(layer.parameter_count for layer in picture.layers) == sum(p.numel() for p in net.parameters())
    loss(net(*inputs)).backward()  # with the same dropout, since looking drew nothing
    drawn = {each.names[0]: each.gradient for layer in picture.layers for each in layer.parameters}
    real = {name: parameter.grad.norm().item() for name, parameter in net.named_parameters()}
    assert drawn == pytest.approx(real, rel=1e-4, abs=1e-6)


@pytest.mark.parametrize("shape", [(8, 3), (8, 2, 3)])
def test_an_in_place_relu_hides_nothing_of_the_layer_before_it(torch, nn, shape):
    net, x = nn.Sequential(nn.Linear(3, 9), nn.ReLU(inplace=True), nn.Linear(9, 1)), torch.randn(shape)
    first = viz.model(net, x, loss=torch.sum).layers[0]
    hidden = net[0](x)
    (gradient,) = torch.autograd.grad(net[2](hidden.relu()).sum(), hidden)
    assert first.activations.low == hidden.min().item() < 0
    assert first.output_gradient == pytest.approx(gradient.norm().item())


def test_marks_vanishing_exploding_saturated_and_dead_layers(torch, nn):
    def look(*settings):
        net, inputs, loss = models.deep(torch, *settings)
        return viz.model(net, *inputs, loss=loss)

    vanishing = look("Sigmoid")
    assert troubles(vanishing)["0–1"] == ["vanishing"]
    assert "40" not in troubles(vanishing)
    assert [layer.kind for layer in vanishing.open("0–1").layers] == ["Linear", "Sigmoid"]
    assert troubles(look("ReLU", 8, 1.0))["16"] == ["exploding"]
    assert troubles(look("Tanh", 1, 3.0)) == {"1": ["saturated"]}
    assert troubles(look("ReLU", 8, 0.25)) == {}
    net, inputs, _ = models.mlp(torch)
    nn.init.constant_(net[2].bias[:48], -50)
    assert troubles(viz.model(net, *inputs)) == {"3": ["dead"]}
    assert troubles(viz.model(models.mlp(torch)[0], inputs[0][0])) == {}  # one sample proves nothing


def test_sees_a_dead_relu_that_is_a_function(torch, nn):
    class Net(nn.Module):
        def __init__(self):
            super().__init__()
            self.conv, self.head = nn.Conv2d(1, 4, 3), nn.Linear(16, 2)
            nn.init.constant_(self.conv.bias[:3], -50)

        def forward(self, x):
            return self.head(nn.functional.max_pool2d(self.conv(x).relu(), 2).flatten(1))

    assert "Dead at relu(…): 75% of its units" in viz.model(Net(), torch.randn(5, 1, 6, 6)).alt


def test_draws_up_to_the_layer_that_fails(torch):
    net, _, _ = models.cnn(torch)
    picture = viz.model(net, torch.randn(4, 1, 20, 20))
    assert troubles(picture) == {"10": ["failed"]}
    assert "fails in layer 10 (Linear). It was given (4, 400)." in picture.alt
    assert faults_of(picture) == []
    assert "the loss fails" in viz.model(net, torch.randn(4, 1, 28, 28), loss=lambda out: out).alt


def test_shared_tied_frozen_and_unused_parts(torch):
    net, (words, extra), loss = models.odd(torch)
    picture = viz.model(net, words, extra=extra, loss=loss)
    assert [each.name for each in picture.layers] == [
        "embed",
        "frozen",
        "shared",
        "",
        "shared",
        "lstm",
        "head",
    ]
    assert "Never called, though they have parameters: spare." in picture.alt
    assert "1,932 parameters (156 frozen)" in picture.alt
    assert troubles(picture) == {}


def test_loops_and_blocks_fold(torch):
    net, inputs, _ = models.gru_cell(torch)
    assert "60 × GRUCell" in texts(viz.model(net, *inputs))
    net, inputs, _ = models.transformer(torch)
    picture = viz.model(net, *inputs)
    assert list(picture.folds) == [f"encoder.layers.{at}" for at in range(6)]
    assert {"self_attn", "linear1", "norm2"} <= set(texts(picture.open("encoder.layers.3")))
    assert picture._repr_html_().count("<details>") == 6
    assert pickle.loads(pickle.dumps(picture)).svg == picture.svg
    with pytest.raises(ValueError, match=r"There is 'encoder\.layers"):
        picture.open("encoder.layer.3")


def test_halves_and_nan(torch):
    net, (x,), _ = models.mlp(torch)
    assert troubles(viz.model(net.half(), x.half(), loss=torch.sum)) == {}
    x[0, 0] = float("nan")
    picture = viz.model(net.float(), x, loss=torch.sum)
    assert "Nan or inf at layer 0 (Linear): in its output." in picture.alt
    assert faults_of(picture) == []


def test_looking_changes_nothing(torch, nn):
    class Restless(nn.Sequential):
        calls = 0

        def forward(self, x):
            self.calls += 1
            return super().forward(x) * random.random() * np.random.rand()

    net = Restless(nn.ReLU(inplace=True), nn.Linear(3, 3), nn.BatchNorm1d(3), nn.Dropout())
    earlier, x = net(torch.randn(4, 3)).sum(), torch.randn(4, 3)

    def state():
        tensors = [x, torch.get_rng_state(), *net.state_dict().values()]
        return [each.tolist() for each in tensors], random.getstate(), np.random.get_state()[2], net.calls

    before = state()
    with torch.no_grad():
        assert viz.model(net, x, loss=torch.sum).layers[1].parameter_gradient is not None
    assert state() == before
    assert all(each.grad is None for each in net.parameters())
    assert not any(each._forward_hooks or each._forward_pre_hooks for each in net.modules())
    earlier.backward()  # nothing that it saved has gone stale


def test_refuses_what_it_cannot_run(torch, nn):
    x = torch.ones(2)
    with pytest.raises(TypeError, match="Call the class"):
        viz.model(nn.ReLU, x)
    with pytest.raises(TypeError, match="lambda output"):
        viz.model(nn.ReLU(), x, loss=x.sum())
    with pytest.raises(TypeError, match="needs a loss"):
        viz.model(nn.ReLU(), x, target=x)
