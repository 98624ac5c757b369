import pytest

from tinytorch import viz

pytest_plugins = ["tests.support.libraries"]


@pytest.fixture(autouse=True)
def lines(torch):
    with viz.record_lines(torch):
        yield


def advised(said, before, after):
    """The code in a piece of advice."""
    return said.partition(before)[2].partition(after)[0]


@pytest.fixture
def w(torch):
    return torch.tensor([1.0, 2.0], requires_grad=True)


def test_backward_has_not_run(w):
    total = (w * w).sum()
    assert viz.why_no_grad(w, total).endswith("(or .grad was cleared since): call total.backward().")
    assert w.grad is None
    total.backward()
    assert viz.why_no_grad(w, total) == "w.grad is not None. It holds: [2., 4.]"


def test_it_was_cleared(torch, nn):
    model = nn.Linear(2, 1)
    loss = model(torch.ones(2)).sum()
    loss.backward()
    model.zero_grad()
    said = viz.why_no_grad(model.weight, loss)
    assert said.startswith("model.weight.grad is None because it was set to None after")
    assert "loss.backward()" in said


def test_not_a_leaf(w):
    scaled = w * 0.01
    loss = (scaled**2).sum()
    assert "scaled is not a leaf (it was computed by w * 0.01)" in viz.why_no_grad(scaled, loss)
    loss.backward()
    scaled.retain_grad()
    assert "retain_grad() came too late" in viz.why_no_grad(scaled, loss)


def test_the_loss_itself_is_not_a_leaf(w):
    loss = w.sum()
    assert "loss is not a leaf" in viz.why_no_grad(loss, loss)


def test_no_requires_grad(torch, w):
    data, counts = torch.ones(2), torch.tensor([1, 2])
    loss = (w * data * counts).sum()
    assert "data.requires_grad is False" in viz.why_no_grad(data, loss)
    assert "only floats" in viz.why_no_grad(counts, loss)
    data.requires_grad_()
    assert "before requires_grad was set" in viz.why_no_grad(data, loss)


def test_the_loss_has_no_graph(torch, w):
    loss = torch.tensor(w.sum().item())
    assert "loss has no graph" in viz.why_no_grad(w, loss)


def test_not_connected(torch, w):
    other = torch.ones(2, requires_grad=True)
    assert "w is not connected to other.sum(): no recorded operation" in viz.why_no_grad(w, other.sum())
    hidden = w.exp()
    assert "the graph is cut at hidden" in viz.why_no_grad(w, (hidden.detach() * other).sum())


def test_one_result_of_a_node_is_connected_and_another_is_not(w):
    used, unused = w.unbind()
    assert "not a leaf" in viz.why_no_grad(used, used * 2)
    assert "not connected" in viz.why_no_grad(unused, used * 2)


def test_names_stay_text(torch, w):
    weights = {"<b>": torch.ones(1)}
    assert "weights[&#x27;&lt;b&gt;&#x27;]" in viz.why_no_grad(weights["<b>"], w.sum())._repr_html_()


def test_refuses_a_number(w):
    with pytest.raises(TypeError, match="item"):
        viz.why_no_grad(w, w.sum().item())


@pytest.mark.parametrize("has_lines", [True, False])
@pytest.mark.parametrize(
    "make",
    [
        lambda torch: torch.randn(3, requires_grad=True) * 0.01,
        lambda torch: torch.randn(3, requires_grad=True).double(),
        lambda torch: torch.nn.Parameter(torch.randn(6)).view(2, 3) / 2,
    ],
)
def test_a_weight_that_was_meant_as_a_leaf(torch, make, has_lines):
    if not has_lines:
        viz.record_lines(torch).stop()
    w = make(torch)
    said = viz.why_no_grad(w, (w * w).sum())
    assert "w is not a leaf" in said and "retain_grad" not in said
    assert ("lambda torch: torch." in said) == (has_lines or torch.__name__ == "tinytorch")
    names = {"w": w, "torch": torch}
    exec(advised(said, "write ", " and run"), names)
    optimizer = torch.optim.SGD([names["w"]], 0.5)
    (names["w"] ** 2).sum().backward()
    optimizer.step()
    assert not names["w"].any()


@pytest.mark.parametrize("keeps_the_old_one", [False, True])
def test_an_update_that_made_a_new_tensor(torch, keeps_the_old_one):
    w, rate = torch.tensor([1.0, 2.0], requires_grad=True), 0.25
    loss = (w * w).sum()
    loss.backward()
    history = [w] * keeps_the_old_one  # noqa: F841
    w = w - rate * w.grad
    said = viz.why_no_grad(w, loss)
    assert "w = w - rate * w.grad" in said
    names = {"w": w, "rate": rate, "torch": torch}
    exec(advised(said, "from here, write ", " and run"), names)
    for _ in range(2):
        exec("(w * w).sum().backward()\n" + advised(said, "in place: ", ". To go on"), names)
    assert names["w"].tolist() == [0.125, 0.25]


def test_a_frozen_parameter_is_named_by_code_that_runs(torch, nn):
    inner = nn.ModuleDict({"a layer": nn.Linear(2, 1)})
    model = nn.Sequential(nn.Linear(2, 2), nn.Sequential(inner)).requires_grad_(False)
    for weight in (lambda: model[0].weight, lambda: inner["a layer"].weight):
        said = viz.why_no_grad(weight(), inner["a layer"](model[0](torch.ones(2))))
        exec(advised(said, "call ", " and run"), {"model": model})
        inner["a layer"](model[0](torch.ones(2))).backward()
        assert weight().grad is not None
    assert "model[1][0]['a layer'].weight.requires_grad_()" in said


def test_an_element_is_a_new_tensor(w):
    loss = (w * w).sum()
    loss.backward()
    said = viz.why_no_grad(w[1], loss)
    assert "w[1] is a new tensor" in said
    assert eval(advised(said, "look at ", " after"), {"w": w}).item() == 4
    assert "w.data is a new tensor" in viz.why_no_grad(w.data, loss)


def test_the_advice_for_integers_and_for_a_hidden_value_works(torch, w):
    counts = torch.tensor([1, 2])
    names = {"counts": counts, "w": w}
    exec(advised(viz.why_no_grad(counts, (w * counts).sum()), "write ", " and run"), names)
    hidden = w * names["counts"]
    loss = hidden.sum()
    exec(advised(viz.why_no_grad(hidden, loss), "call ", " before"), {"hidden": hidden})
    loss.backward()
    assert (names["counts"].grad.tolist(), hidden.grad.tolist()) == ([1, 2], [1, 1])
