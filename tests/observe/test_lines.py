import pytest

from tinytorch import viz

pytest_plugins = ["tests.support.libraries"]


def test_a_write_in_place_quotes_both_lines(torch):
    with viz.record_lines(torch), pytest.raises(RuntimeError, match="by an inplace operation") as caught:
        hidden = torch.ones(2, requires_grad=True).sigmoid()
        hidden[0] += 1
        hidden.sum().backward()
    assert "hidden = torch.ones(2, requires_grad=True).sigmoid()" in str(caught.value)
    assert "hidden[0] += 1" in str(caught.value)


def test_an_optimizers_step_is_blamed_on_the_students_line(torch, nn):
    with viz.record_lines(torch), pytest.raises(RuntimeError, match="by an inplace operation") as caught:
        net = nn.Sequential(nn.Linear(2, 2), nn.Linear(2, 1))
        optimizer = torch.optim.SGD(net.parameters(), 0.1)
        loss = net(torch.ones(3, 2)).sum()
        loss.backward(retain_graph=True)
        optimizer.step()
        loss.backward()
    assert "loss = net(" in str(caught.value) and "optimizer.step()" in str(caught.value)


def test_a_second_backward_quotes_the_first(torch):
    with viz.record_lines(torch), pytest.raises(RuntimeError, match="a second time") as caught:
        trunk = torch.ones(2, requires_grad=True).exp()
        trunk.sum().backward()
        trunk.mean().backward()
    assert "trunk = torch.ones" in str(caught.value) and "trunk.sum().backward()" in str(caught.value)


@pytest.mark.parity
def test_pictures_show_code_only_while_it_is_on(pytorch):
    w = pytorch.ones(2, requires_grad=True)
    before = w + 1
    viz.record_lines(pytorch)
    recording = viz.record_lines(pytorch)  # as when a cell is run twice
    during = before * 2
    recording.stop()
    alt = viz.graph(during - 3).alt
    assert ["w + 1" in alt, "before * 2" in alt, "during - 3" in alt] == [False, True, False]


def test_it_needs_the_library():
    with pytest.raises(TypeError, match="the library itself"):
        viz.record_lines(pytest)
