"""What the demos of lessons 05 to 08 and 12 say, after every short sequence of presses."""

import re

import numpy as np
import pytest

import tinytorch
from tests.support.pictures import text_boxes
from tests.support.scenes import numbers, scenes
from tinytorch.course.demos import autograd, backward_twice, clone_and_detach, jacobians, window

ROUND = ("forward", "backward", "step")


@pytest.fixture(params=["tinytorch", pytest.param("pytorch", marks=pytest.mark.parity)])
def oracle(request):
    """A library in which to replay the presses, and how many presses there is time for."""
    return (tinytorch, 3) if request.param == "tinytorch" else (request.getfixturevalue("pytorch"), 4)


def test_order_blames_only_a_node_that_sent_something():
    slopes = {"y": {"a": 1, "h": 1}, "a": {"h": 3}, "h": {"w": 4}}
    demo = autograd.order()
    for at, scene in scenes(demo, presses=demo.controls["presses"].settings(5)):
        held, senders, idle = {"y": 1}, set(), False
        for press in at["presses"]:
            idle = press not in held
            if not idle:
                senders.add(press)
                gradient = held.pop(press)
                held |= {to: held.get(to, 0) + gradient * slope for to, slope in slopes[press].items()}
        note, done = scene.note, set(held) == {"w"}
        assert ("`w.grad` is 16" in note) == done
        assert ("each node ran once" in note) == (at["presses"] == ("y", "a", "h"))
        assert ("held no gradient" in note) == (idle and not done)
        assert ("too early" in note) == (bool(senders & set(held)) and not idle), at
        if "too early" in note:
            assert note.startswith("`h`")
            assert numbers(note) == [held["w"], 16]


def test_rows_names_the_number_whose_gradient_is_drawn():
    dial = [-2.0, 0.0, 0.3, 1.0]
    for at, scene in scenes(jacobians.rows(), v0=dial, v1=dial, v2=dial):
        point, formula = at["function"]
        x = tinytorch.tensor(eval(point), requires_grad=True)
        z = eval(formula, {"torch": tinytorch, "x": x})
        said = re.search(r"`([^`]*z[\[.][^`]*?)(\.backward\(\))?`", scene.note)
        (eval(said[1]) if said else 0 * z.sum()).backward()
        assert numbers(scene.picture.alt)[3:] == pytest.approx(x.grad.tolist(), abs=1e-4), at
        if "leaves out" in scene.note:
            left_out = re.findall(r"z\[(\d)\]", scene.note.partition("leaves out")[2])
            assert left_out == [i for i in "012" if at[f"v{i}"] == 0]


def replay_ledger(torch, presses):
    """x and z, what the last press added, and whether it failed."""
    x = torch.tensor(1.0, requires_grad=True)
    z, before, failed = x + (x + 1) ** 2, 0, False
    for press in presses:
        before, failed = 0 if x.grad is None else x.grad.item(), False
        try:
            if press == "forward":
                z = x + (x + 1) ** 2
            elif press == "clear":
                x.grad = None
            elif press == "x.grad.backward":
                x.grad.backward()
            else:
                z.backward(**({} if press == "backward" else {press: True}))
        except (RuntimeError, AttributeError):
            failed = True
    return x, z, 0 if x.grad is None else x.grad.item() - before, failed


@pytest.mark.filterwarnings("ignore:.*create_graph")
def test_ledger_describes_the_graphs_that_it_draws(oracle):
    torch, longest = oracle

    def is_live(tensor, x):
        try:
            torch.autograd.grad(tensor, x, retain_graph=True)
        except RuntimeError:
            return False
        return True

    demo = backward_twice.ledger()
    short = demo.controls["presses"].settings
    sequences = [*short(longest), *(("create_graph", "x.grad.backward", *each) for each in short(2))]
    for at, scene in scenes(demo, presses=sequences):
        x, z, added, failed = replay_ledger(torch, at["presses"])
        assert scene.trouble == failed, at
        assert numbers(scene.note) == ([added] if added > 0 and not failed else []), at
        said = dict(re.findall(r"of `(z|x\.grad)` are ([a-z ]+)", scene.note))
        graphs = {"z": z} | ({"x.grad": x.grad} if x.grad is not None and x.grad.grad_fn else {})
        assert {name: state == "live" for name, state in said.items()} == {
            name: is_live(tensor, x) for name, tensor in graphs.items()
        }, at

        boxes = text_boxes(scene.picture)
        divide = dict(boxes)["The graph of x.grad"][0]
        for name, state in said.items():
            drawn = {text for text, box in boxes if (box[0] < divide) == (name == "z")} & {"live", "freed"}
            assert drawn == {state} or (state == "partly freed" and "freed" in drawn), at
        if cure := re.search(r"press (.*?)\.", scene.note):
            again = (*at["presses"], *re.split(", | and ", cure[1]), at["presses"][-1])
            assert not replay_ledger(torch, again)[-1], at


def test_lamps_are_lit_as_the_sentence_says():
    truth = {  # shares memory, passes gradient, and the words that say so
        "a.view(3)": ("shares", "passes", "same memory, and is recorded"),
        "a.clone()": ("own", "passes", "memory of its own, but it is still part of the graph"),
        "empty_like(a).copy_(a)": ("own", "passes", "recorded just as `clone` is"),
        "a.detach()": ("shares", "stops", "cuts the graph, and copies nothing"),
        "a.data": ("shares", "stops", "same lamps as `detach()`"),
        "a.detach().clone()": ("own", "stops", "both lamps off"),
        "a.clone() under no_grad": ("own", "stops", "same as `a.detach().clone()`"),
    }
    for at, scene in scenes(clone_and_detach.lamps()):
        memory, gradient, words = truth[at["chosen"]]
        assert f" {at['chosen']}: {memory} memory, {gradient} gradient." in scene.picture.alt
        assert words in scene.note


def test_cut_says_who_learns(oracle):
    torch, _ = oracle
    data = np.random.default_rng(0).normal(size=(4, 2, 2))
    learners = {"Both would": "AB", "still learns": "AB", "A gets none": "B", "fails": "", "B keeps no": "A"}
    for _, scene in scenes(clone_and_detach.cut(*map(tinytorch.tensor, data))):
        inputs, targets, A, B = map(torch.tensor, data)
        names = {"inputs": inputs, "targets": targets, "A": A.requires_grad_(), "B": B.requires_grad_()}
        if scene.trouble:
            with pytest.raises(RuntimeError, match="does not require grad"):
                exec(scene.code, {"torch": torch}, names)
        else:
            exec(scene.code, {"torch": torch}, names)
        (said,) = (who for words, who in learners.items() if words in scene.note)
        assert said == "".join(name for name in "AB" if names[name].grad is not None)


def replay_timeline(torch, retain, model, presses):
    """Any error, whether each step used the true gradient, and the last (added, total, true) gradient."""
    w1, w2 = (torch.tensor(value, requires_grad=True) for value in (0.5, 1.5))
    optimizer, xs = torch.optim.SGD([w1, w2], lr=0.1), np.linspace(1, 0.2, 9).tolist()
    losses, steps, last = [], [], None

    def loss_of(i):
        hidden = w1 * torch.tensor(xs[i])
        return ((w2 * hidden if "w2" in model else hidden) - 2 * xs[i]) ** 2

    for press in presses:
        recent, scale = range(len(losses))[-2:], w2.item() if "w2" in model else 1
        true = sum(2 * (scale * w1.item() - 2) * scale * xs[i] ** 2 for i in recent)  # by calculus
        before, last = None if w1.grad is None else w1.grad.item(), None
        if press == "forward":
            losses.append(loss_of(len(losses)))
        elif press == "recompute":
            losses[-2:] = map(loss_of, recent)
        elif press == "backward" and losses:
            try:
                sum(losses[-2:]).backward(retain_graph=retain)
            except RuntimeError as error:
                return str(error), steps, None
            last = (w1.grad.item() - (before or 0), w1.grad.item(), true)
        elif press == "step" and before is not None:
            steps.append(before == pytest.approx(true, rel=1e-4))
            last = (before, before, true)
            optimizer.step()
            optimizer.zero_grad()
    return None, steps, last


def test_timeline_praises_only_true_gradients(oracle):
    torch, longest = oracle
    demo, praised = window.timeline(), 0
    short = demo.controls["presses"].settings
    mended = ("recompute", "backward", "step")
    sequences = [
        *short(longest),
        *((*ROUND, *each) for each in short(longest)),
        *(("forward", "backward", *each, *mended) for each in short(2)),
    ]
    for at, scene in scenes(demo, presses=sequences):
        error, steps, last = replay_timeline(torch, **at)
        note = scene.note
        assert ("RuntimeError" in note) == bool(error), at
        assert ("freed a loss" in note) == ("second time" in (error or "")), at
        stepped = bool(last) and at["presses"][-1] == "step"
        assert ("You did it" in note) == (stepped and len(steps) > 1 and all(steps)), at
        praised += "You did it" in note
        if last:
            added, total, true = last
            assert all(
                min(abs(said - each) for each in (*last, total - added)) < 0.006 for said in numbers(note)
            )
            if stepped:
                assert scene.trouble == (not all(steps)), at
            else:
                assert ("stale" in note) == (added != pytest.approx(true, rel=1e-4)), at
                assert scene.trouble == (total != pytest.approx(true, rel=1e-4)), at
    assert praised
