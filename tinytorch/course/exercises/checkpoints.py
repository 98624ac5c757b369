"""Checks for lesson 13: keeping the best model."""

import io
from typing import Any

import tinytorch
from tinytorch.course import (
    Untried,
    Wrong,
    call,
    chance,
    exercise,
    expect_number,
    expect_tensor,
    expect_value,
    matches,
    require_tensor,
    torch,
)

__all__ = ["eval_mode", "fit", "predict", "reset", "resume", "stops"]

_EPOCHS = 50
_MOST_EPOCHS = 1000


@exercise
def eval_mode(guess: Any) -> str:
    mistakes = [(False, "`eval()` speaks to the layers. What would you use to stop autograd recording?")]
    expect_value(guess, True, mistakes)
    return "`eval()` has nothing to do with autograd."


@exercise
def reset(guess: Any) -> str:
    mistakes = [
        (count, "For that, `waited` must reach 20. What is it at the top of each epoch?")
        for count in (20, 21)
    ]
    mistakes.append((299, "That is the number of the last epoch. They are counted from 0."))
    expect_value(guess, 300, mistakes, hint="Can any epoch fail to beat `best_loss`?")
    return "All of them, and the last model is kept as the best."


@exercise
def stops(guess: Any) -> str:
    mistakes = [
        ((6, 6), "It never sees that last loss. When does `waited` reach 2?"),
        ((4, 3), "Epoch 3 was a new best. What does that do to `waited`?"),
        ((5, 5), "It goes back to the best that it has seen, not to the last."),
        ((6, 4), "Count the epochs from 0."),
        ((2, 1), "After epoch 2, `waited` is only 1."),
    ]
    expect_value(guess, (5, 3), mistakes, hint="Write down `best_loss` and `waited` after each epoch.")
    return "Epochs 4 and 5 do not beat epoch 3, so it stops, and never sees the best loss of all."


@exercise
def predict(function: Any) -> str:
    nn = torch.nn
    for mode in (True, False):
        model = nn.Sequential(nn.Linear(2, 8), nn.Sequential(nn.Dropout(0.5)))
        x = torch.randn(3, 2)
        expected = model.eval()(x).detach()
        answer = call(function, model.train(mode), x)
        require_tensor(answer, "The output")
        if answer.shape == expected.shape and matches(answer, 2 * expected * (answer != 0)) and answer.any():
            raise Wrong(
                "Dropout is still on: some outputs are 0. Call `model.eval()` before you call the model."
            )
        expect_tensor(answer, expected, name="The output")
        if answer.requires_grad:
            raise Wrong("The values are right, but a graph was recorded. `eval()` does not stop that.")
        found, left = ("training", "eval") if mode else ("eval", "training")
        if model.training != mode:
            raise Wrong(f"The model came in {found} mode, and you left it in {left} mode.")
        if any(layer.training != mode for layer in model.modules()):
            raise Wrong(
                f"The model says that it is in {found} mode again, but its Dropout is still in {left} mode. "
                "`model.training` is one module's flag, and `model.train(...)` sets those of all its layers."
            )
        if not all(each.requires_grad for each in model.parameters()):
            raise Wrong("The output is right, but the parameters are left frozen. Use `torch.no_grad()`.")
        if not torch.is_grad_enabled():
            raise Wrong(
                "The output is right, but recording is left off for good. Use `with torch.no_grad():`."
            )
    return "It is now safe to call in the middle of training."


@exercise
def resume(function: Any) -> str:
    for done in (12, chance().randrange(20, 1000)):
        file, weights, moments = _checkpoint_from_a_gpu(done)
        model = torch.nn.Linear(2, 1)
        optimizer = torch.optim.Adam(model.parameters())
        no_gpu = ("on a CUDA device", 'Tell `torch.load` where to put the tensors: `map_location="cpu"`.')
        with tinytorch.cuda.simulate(0):
            answer = call(function, file, model, optimizer, errors=[no_gpu])
        if not matches(list(model.parameters()), weights):
            raise Wrong("The model does not have the saved weights. Use its `load_state_dict`.")
        if not optimizer.state:
            raise Wrong("The model is restored, but Adam remembers nothing. It has a `load_state_dict` too.")
        if not matches(
            [optimizer.state.get(each, {}).get("exp_avg") for each in model.parameters()], moments
        ):
            raise Wrong("Adam's memory is not the saved one. Load it into the optimizer that you were given.")
        hint = 'Return what the checkpoint holds under `"epochs done"`.'
        expect_number(answer, done, hint=hint)
    return "The model and Adam are both back. With `map_location`, it does not matter where they were saved."


def _checkpoint_from_a_gpu(done: int) -> tuple[io.BytesIO, list[Any], list[Any]]:
    """A file that either library can open, with the parameters in it, and Adam's mean gradient for each."""
    file = io.BytesIO()
    with tinytorch.cuda.simulate(1):
        model = tinytorch.nn.Linear(2, 1).cuda()
        adam = tinytorch.optim.Adam(model.parameters(), lr=0.5)
        model(tinytorch.randn(2).cuda()).backward()
        adam.step()
        tinytorch.save(
            {"model": model.state_dict(), "optimizer": adam.state_dict(), "epochs done": done}, file
        )
        weights = [each.tolist() for each in model.parameters()]
        moments = [adam.state[each]["exp_avg"].tolist() for each in model.parameters()]
    file.seek(0)
    return file, weights, moments


@exercise
def fit(function: Any) -> str:
    unseen = [round(chance().uniform(1, 9) - at / 4, 1) + 5 for at in range(12)]
    for losses, patience in [
        ([0.9, 0.6, 0.7, 0.65, 0.4, 0.5, 0.45, 0.55], 3),  # a bump that must be waited out
        ([2500.0, 2600.0, 2400.0], 1),  # the first is the best
        ([0.8, 0.5, 0.5, 0.6, 0.2], 2),  # a tie does not beat the best
        ([0.5, 0.9, 0.8, 0.7, 0.6, 0.3], 4),  # nor does a fall that stays above it
        (unseen, chance().randint(2, 5)),
    ]:
        _try_fit(function, losses, patience)
    return "It stops in time, and the weights that it goes back to are a real copy of the best."


def _try_fit(function: Any, losses: list[float], patience: int) -> None:
    model, epochs = torch.nn.Linear(1, 1, bias=False), 0
    losses = [*losses, *[max(losses) + 1] * _MOST_EPOCHS]

    def run_epoch() -> float:
        """Training that writes the number of the epoch into the weight, so that we can tell which is kept."""
        nonlocal epochs
        if epochs == _MOST_EPOCHS:
            raise Wrong(f"It was still training after {_MOST_EPOCHS} epochs, long after the best.")
        torch.nn.init.constant_(model.weight, epochs)
        epochs += 1
        return losses[epochs - 1]

    call(function, model, run_epoch, patience, returns=False)
    best = last = 0
    while last - best < patience:
        last += 1
        best = last if losses[last] < losses[best] else best
    if epochs == _EPOCHS:
        raise Untried(
            f"The bug is still there. The loss stopped improving at epoch {losses.index(min(losses))}, "
            f"and all {_EPOCHS} epochs ran."
        )
    if epochs != last + 1:
        shown = [round(each, 2) for each in losses[: last + 1]]
        raise Wrong(
            f"With the losses {shown} and a patience of {patience}, it should run {last + 1} epochs, "
            f"but it ran {epochs}. Only a loss below the best sets `waited` back to 0, and any other "
            "adds 1. Stop as soon as it reaches `patience`."
        )
    kept = model.weight.item()
    if kept != best:
        why = (
            "Does `best_state` have memory of its own, and is it loaded at the end?"
            if kept == last
            else "Keep it only on a new best."
        )
        raise Wrong(
            f"It stops in time now, but the model is from epoch {kept:g}, and the best was {best}. {why}"
        )
