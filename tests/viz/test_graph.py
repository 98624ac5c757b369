import pytest
from hypothesis import given, settings

import tinytorch as torch
from tests.support.graphs import Cube, compute, programs
from tests.support.pictures import faults_of, texts
from tinytorch import nn, viz
from tinytorch.viz.parts import draw_graph


def leaf(*values):
    return torch.tensor(values if len(values) > 1 else values[0], requires_grad=True)


def drawn(variables):
    drawing, alt = draw_graph([variables["loss"]], variables)
    return drawing.picture(alt)


def test_shows_names_values_code_and_gradients():
    w, x = leaf(1.0), leaf(2.0)
    a = w + x
    y = a * (w + 1)
    assert {"w = 1.", "a = 3.", "w + x", "w + 1", "MulBackward0", ".grad None"} <= set(texts(viz.graph(y)))
    a.retain_grad()
    y.backward()
    assert [text for text in texts(viz.graph(y)) if ".grad" in text] == [".grad 2.", ".grad 5.", ".grad 2."]


def test_a_saved_tensor_is_live_then_freed_or_stale():
    weight = leaf(3.0)
    y, z = weight**2, weight**3
    assert "saved weight = 3. live" in viz.graph(y).alt
    y.backward()
    assert "saved weight freed" in viz.graph(y).alt
    weight.detach().add_(1)
    assert "saved weight stale" in viz.graph(z).alt
    assert "stale" in texts(viz.graph(z))


def test_a_saved_view_is_not_mistaken_for_its_neighbour():
    table = torch.tensor([[1.0, 2.0], [3.0, 4.0]])
    top, bottom = table[0], table[1]
    w = leaf(1.0, 1.0)
    y, z = w * bottom, w * top
    assert "saved bottom" in viz.graph(y).alt
    y.sum().backward()
    assert "saved top" not in viz.graph(y).alt
    assert "saved top" in viz.graph(z).alt


def test_finds_names_in_models_lists_dicts_and_grads():
    model = nn.Sequential(nn.Linear(3, 4), nn.ReLU(), nn.Linear(4, 1))
    first = model[0].weight
    extra = {"scale": leaf(2.0)}
    losses = [model(torch.ones(2, 3)).sum() * extra["scale"]]
    shown = texts(viz.graph(losses[0]))
    assert {"model.0.weight", "model.0.bias", "shape (4, 3)", "extra['scale'] = 2."} <= set(shown)
    assert any(text.startswith("losses[0]") for text in shown)
    first.grad = torch.autograd.grad((first**2).sum(), first, create_graph=True)[0]
    assert "model.0.weight.grad" in texts(viz.graph(first.grad))


def test_shows_several_results_writes_through_views_and_custom_functions():
    whole = leaf(1.0, 2.0, 3.0)
    head, tail = whole.split([1, 2])
    out = Cube.apply(tail) + head
    out[0] = 5
    shown = set(texts(viz.graph(out)))
    assert {"[0] head = [1.]", "[1] tail = [2., 3.]", "[0]", "[1]"} <= shown
    assert {"CubeBackward", "CopySlices", "out[0] = 5"} <= shown


def test_two_results_share_their_trunk():
    trunk = leaf(2.0).exp()
    assert texts(viz.graph(one=trunk + 1, two=trunk + 2)).count("ExpBackward0") == 1


def test_a_tensor_with_no_graph_says_so():
    plain, huge = torch.ones(2), torch.zeros(1).expand(10**6, 10**6)
    assert "requires_grad is False" in texts(viz.graph(plain, huge))


def test_a_sparse_tensor_is_refused_but_may_lie_around():
    sparse = torch.eye(2).to_sparse()
    assert "leaf" in texts(viz.graph(leaf(1.0)))
    with pytest.raises(NotImplementedError, match="sparse"):
        viz.graph(sparse)


@pytest.mark.parametrize("name", ['<b>&"', "权重", "x" * 500, "a\x00b"])
def test_any_name_is_drawn_as_text(name):
    w = leaf(1.0)
    picture = viz.graph(w * w, **{name: w})
    assert any(name[-5:].replace("\x00", "\ufffd") in text for text in texts(picture))
    assert "<b>" not in picture.svg + picture._repr_html_()
    assert faults_of(picture) == []


def test_code_with_wide_characters_is_cut_at_the_right_place():
    权重 = leaf(1.0)
    assert {"权重 + 1", "权重.exp()"} <= set(texts(viz.graph(权重.exp() * (权重 + 1))))


def test_code_whose_source_is_gone_is_left_out():
    assert "MulBackward0" in texts(viz.graph(eval("w * 2", {"w": leaf(1.0)})))


@pytest.mark.parametrize(("value", "says"), [(2.0, "item"), ([1], "list"), (None, "NoneType")])
def test_refuses_what_is_not_a_tensor(value, says):
    with pytest.raises(TypeError, match=says):
        viz.graph(value)


def test_a_long_chain_is_folded_and_owns_up_to_what_is_stale():
    w = leaf(1.0)
    first = y = w.exp()
    for _ in range(9_999):
        y = y + 1
    first.detach().zero_()
    picture = viz.graph(y)
    assert {"× 9,999 times", "1 stale", "w"} <= set(texts(picture))
    assert faults_of(picture) == []


def test_a_wide_graph_is_abridged():
    parts = [leaf(1.0, 2.0) for _ in range(5000)]
    picture = viz.graph(torch.cat(parts))
    assert {"5,000 leaves", "5,000 inputs", "parts[0]"} <= set(texts(picture))
    assert faults_of(picture) == []


@settings(derandomize=True, deadline=None, max_examples=30)
@given(programs)
def test_random_graphs_are_readable_and_repeatable(program):
    variables = compute(program)
    picture = drawn(variables)
    assert faults_of(picture) == []
    assert drawn(compute(program)) == picture
    variables["loss"].backward()  # looking freed nothing
    assert faults_of(drawn(variables)) == []


def test_saves_to_a_file(tmp_path):
    picture = viz.graph(leaf(1.0) * 2)
    picture.save(tmp_path / "图.svg")
    assert (tmp_path / "图.svg").read_text(encoding="utf-8") == picture.svg


@pytest.mark.parity
@pytest.mark.filterwarnings("ignore:.*create_graph")
def test_the_graph_of_a_gradient_is_pytorchs_node_for_node(pytorch):
    def nodes(library):
        x = library.tensor(1.0, requires_grad=True)
        (x + (x + 1) ** 2).backward(create_graph=True)
        found = [x.grad.grad_fn]
        for node in found:
            found += [earlier for earlier, _ in node.next_functions if earlier]
        return [node.name() for node in found]

    assert nodes(torch) == nodes(pytorch)
    with pytest.raises(TypeError, match="share no graph"):
        viz.graph(pytorch.ones(1), torch.ones(1))
