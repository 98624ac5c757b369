"""Checks for lesson 17: scores to loss."""

import math
from typing import Any

from tinytorch.course import (
    Wrong,
    as_number,
    call,
    exercise,
    expect_gradients,
    expect_number,
    expect_tensor,
    expect_value,
    matches,
    require_tensor,
    torch,
    watching,
)
from tinytorch.course.exercises.dims import MAX_GIVES_A_PAIR

__all__ = ["first_loss", "gradient", "log_sum_exp", "loss", "pushes", "shifted"]


@exercise
def shifted(guess: Any) -> str:
    why = "exp(11) is exp(10) × exp(1). What happens to the top of the fraction, and to the bottom?"
    if not matches(guess, "same"):
        mistakes = [("more", why), ("less", why)]
        expect_value(guess, "the same", mistakes, hint='Answer `"more"`, `"less"` or `"the same"`.')
    return "Top and bottom are both multiplied by exp(10). Only the gaps between the scores matter."


@exercise
def first_loss(guess: Any) -> str:
    mistakes = [
        (0.1, "That is the label's probability. The loss is minus its logarithm."),
        (1, "That is the logarithm to base 10. PyTorch's `log` is the natural one, as is `math.log`."),
        (0.9, "That is how much probability the label lacks. The loss takes a logarithm."),
    ]
    found = as_number(guess, "The loss")
    if matches(found, -math.log(10), 0.003):
        raise Wrong("Mind the sign: the loss is minus the logarithm.")
    if not matches(found, math.log(10), 0.003):
        expect_value(found, math.log(10), mistakes, hint="What probability does each class get?")
    return "Each class gets a tenth, so whatever the label, the loss is ln 10."


@exercise
def pushes(guess: Any) -> str:
    mistakes = [
        ([-0.1, -0.2, 0.7, -0.4], "That is the way that a step goes. The gradient points uphill."),
        ([0.1, -0.8, 0.3, 0.4], "Classes count from 0."),
        ([0, 0, -0.7, 0], "The other scores matter too: raising one takes probability from the label."),
        ([-0.9, -0.8, -0.7, -0.6], "A one-hot row has a 1 only for the label."),
    ]
    expect_value(guess, [0.1, 0.2, -0.7, 0.4], mistakes, hint="First write the label as a one-hot row.")
    return "A step raises the label's score, and lowers the others. The four add up to 0."


@exercise
def log_sum_exp(function: Any) -> str:
    ordinary = [3 * torch.randn(shape) for shape in [(2, 3), (3, 3), (1, 4)]]
    rows_apart = torch.randn(3, 4) + torch.tensor([[2000.0], [0.0], [-3000.0]])
    columns_apart = torch.randn(2, 3) + torch.tensor([1000.0, 1000.0, -1000.0])
    for scores in [*ordinary, rows_apart, columns_apart]:
        with watching() as seen:
            answer = call(function, scores.clone(), errors=MAX_GIVES_A_PAIR)
        if seen.ran("logsumexp", "softmax", "log_softmax", "cross_entropy"):
            raise Wrong("That lets PyTorch do the trick for you. Build it from `exp` and `log`.")
        require_tensor(answer)
        expected, top = scores.logsumexp(dim=1), scores.max(dim=1).values
        if answer.shape == expected.shape and not answer.isfinite().all() and scores.abs().max() > 100:
            lost = answer[~answer.isfinite()][0].item()
            raise Wrong(
                f"For small scores it is right, but in the thousands it gives `{lost}`. "
                "Before `exp`, subtract from each row its own largest score."
            )
        mistakes = [
            (expected.unsqueeze(1), "The numbers are right, but they are a column. Return a vector."),
            (expected - top, "Each is too low by its row's largest score. Add back what you subtracted."),
            (top, "That is only each row's largest score. The other scores add a little to it."),
            (scores.logsumexp(dim=0), "That is one for each column. Sum the other dimension away."),
            (
                expected - top + top.unsqueeze(1),
                "A column and a vector have broadcast into a table. Give them the same shape.",
            ),
            (
                (expected - top).unsqueeze(1) + top,
                "A vector and a column have broadcast into a table. Give them the same shape.",
            ),
        ]
        expect_tensor(answer, expected, mistakes)
    scores = ordinary[0].requires_grad_()
    expect_gradients(call(function, scores.clone()), scores.logsumexp(dim=1), {"`scores`": scores})
    return "It is right, and finite, even where `exp` alone would give `inf` or 0."


def _batches() -> list[tuple[Any, Any]]:
    """Scores and labels: square and not, with one sample alone, and with no label for the last class."""
    shapes = [(4, 3), (3, 3), (2, 5), (1, 4)]
    return [(2 * torch.randn(n, classes), torch.randint(classes - (n < 3), (n,))) for n, classes in shapes]


@exercise
def gradient(function: Any) -> str:
    for scores, labels in _batches():
        hot = torch.eye(scores.shape[1])[labels]
        each, samples = scores.softmax(dim=1) - hot, len(scores)
        with watching() as seen:
            answer = call(function, scores.clone(), labels)
        if seen.ran("backward", "grad"):
            raise Wrong("That lets autograd find it. Use the rule instead.")
        mistakes = [
            (each, "That is the gradient of the sum of the samples' losses. The loss is their mean."),
            (-each / samples, "That is the way that a step goes. The gradient has the other sign."),
            (-each, "The sign is the wrong way round. And remember that the loss is a mean."),
            (each / scores.shape[1], "The mean is over the samples, and not the classes."),
            (each / scores.numel(), "The mean is over the samples alone, and not every score."),
            (
                each.mean(dim=0),
                "Each sample keeps its own row. Divide by the number of samples, with no sum.",
            ),
            *(
                (mistake / divisor, message)
                for divisor in (1, samples)
                for mistake, message in [
                    (scores - hot, "Turn the scores into probabilities first."),
                    (scores.softmax(dim=0) - hot, "That softmax runs over the samples, and not the classes."),
                ]
            ),
        ]
        expect_tensor(answer, each / samples, mistakes)
    return "That is what autograd finds: probabilities minus one-hot labels, shared out by the mean."


@exercise
def loss(function: Any) -> str:
    F = torch.nn.functional
    for scores, labels in _batches():
        expected = F.cross_entropy(scores.requires_grad_(), labels)
        down, across = scores.softmax(dim=0), scores.softmax(dim=1)
        mistakes = [
            (F.nll_loss(across, labels), "The dimension is right now. But `nll_loss` takes no logarithm."),
            (F.nll_loss(down.log(), labels), "It is above 0 now. But that softmax runs over the samples."),
            (-F.nll_loss(across, labels), "That is the mean probability of the labels. Where is the `log`?"),
            (-F.nll_loss(down, labels), "Changing the sign only hides it. What does `nll_loss` want?"),
            (F.nll_loss(scores, labels), "`nll_loss` takes log-probabilities, and those are logits."),
            (F.cross_entropy(across, labels), "That takes softmax twice: `cross_entropy` has its own."),
            (F.cross_entropy(down, labels), "That takes softmax twice: `cross_entropy` has its own."),
        ]
        answer = call(function, scores.clone(), labels)
        bug = (F.nll_loss(down, labels), "The loss is below 0.")
        expect_number(answer, expected, mistakes, name="The loss", bug=bug)
        expect_gradients(answer, expected, {"`scores`": scores})
    far, labels = torch.randn(2, 3) + torch.tensor([300.0, 0.0, 0.0]), torch.tensor([1, 0])
    found = as_number(call(function, far.clone(), labels), "The loss")
    if not matches(found, wanted := F.cross_entropy(far, labels).item()):
        raise Wrong(
            f"For small scores it is right, but for scores 300 apart the loss is {found:.3g}, where "
            f"{wanted:.3g} is expected. A probability has rounded to 0: use `log_softmax`."
        )
    return "That is cross-entropy: log-probabilities over the classes, and then the label's, negated."
