"""Checks for lesson 13: keeping the best model."""

import io
from typing import Any

import tinytorch as torch
from tinytorch import nn
from tinytorch.course.kit.check import Untried, Wrong, call, exercise, expect_tensor, expect_value, matches

__all__ = ["eval_mode", "fit", "predict", "reset", "resume"]

# With a patience of 3: a bump that must be waited out, the best at epoch 4, and the stop at epoch 7.
_LOSSES = [0.9, 0.6, 0.7, 0.65, 0.4, 0.5, 0.45, 0.55]
_BEST, _PATIENCE, _MOST_EPOCHS = 4, 3, 1000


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
def predict(function: Any) -> str:
    model, x = nn.Sequential(nn.Linear(2, 6), nn.Dropout(0.5)), torch.ones(2)
    expected = model.eval()(x).detach()
    for mode in (True, False):
        answer = call(function, model.train(mode), x)
        if isinstance(answer, torch.Tensor) and answer.shape == expected.shape and (answer == 0).any():
            raise Wrong("Dropout is still on: some outputs are 0. Switch the mode before you call the model.")
        expect_tensor(answer, expected, name="The output")
        if answer.requires_grad:
            raise Wrong("The values are right, but a graph was recorded. `eval()` does not stop that.")
        if model.training != mode:
            found, left = ("training", "eval") if mode else ("eval", "training")
            raise Wrong(f"The model came in {found} mode, and you left it in {left} mode.")
    return "It is now safe to call in the middle of training."


@exercise
def resume(function: Any) -> str:
    file = io.BytesIO()
    with torch.cuda.simulate(1):
        theirs = nn.Linear(2, 1).cuda()
        adam = torch.optim.Adam(theirs.parameters())
        theirs(torch.ones(2, device="cuda")).backward()
        adam.step()
        torch.save({"model": theirs.state_dict(), "optimizer": adam.state_dict(), "epochs done": 12}, file)
        weight = theirs.weight.detach().cpu()
    file.seek(0)
    model = nn.Linear(2, 1)
    optimizer = torch.optim.Adam(model.parameters())
    with torch.cuda.simulate(0):
        answer = call(function, file, model, optimizer)
    if not matches(model.weight.detach(), weight):
        raise Wrong("The model does not have the saved weights. Use its `load_state_dict`.")
    if not optimizer.state:
        raise Wrong("The model is restored, but Adam remembers nothing. It has a `load_state_dict` too.")
    expect_value(answer, 12, hint='Return what the checkpoint holds under `"epochs done"`.')
    return "With `map_location`, it does not matter where a checkpoint was made."


@exercise
def fit(function: Any) -> str:
    model, epochs = nn.Linear(1, 1, bias=False), 0

    def run_epoch() -> float:
        """Training that writes the number of the epoch into the weight, so that we can tell which is kept."""
        nonlocal epochs
        if epochs == _MOST_EPOCHS:
            raise RuntimeError(f"It was still training after {_MOST_EPOCHS} epochs.")
        nn.init.constant_(model.weight, epochs)
        epochs += 1
        return _LOSSES[epochs - 1] if epochs <= len(_LOSSES) else 1.0

    call(function, model, run_epoch, _PATIENCE)
    kept = model.weight.item()
    if epochs == 50:
        raise Untried("The bug is still there. The loss stopped improving at epoch 4, and all 50 epochs ran.")
    if epochs != len(_LOSSES):
        why = (
            "Stop as soon as `waited` reaches `patience`."
            if epochs > len(_LOSSES)
            else "Only an epoch with no new best adds to `waited`, and a new best sets it back to 0."
        )
        raise Wrong(
            f"With the losses {_LOSSES} and a patience of {_PATIENCE}, it should run {len(_LOSSES)} epochs, "
            f"but it ran {epochs}. {why}"
        )
    if kept != _BEST:
        why = (
            "Does `best_state` have memory of its own?"
            if kept == epochs - 1
            else "Keep it only on a new best."
        )
        raise Wrong(
            f"It stops in time now, but the model is from epoch {kept:g}, and the best was {_BEST}. {why}"
        )
    return "The best so far is set up once, and its weights are a real copy."
