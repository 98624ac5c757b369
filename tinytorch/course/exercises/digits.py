"""Checks for lesson 15: reading digits."""

from collections import Counter
from typing import Any

from tinytorch.course import (
    Wrong,
    call,
    chance,
    exercise,
    expect_gradients,
    expect_number,
    expect_tensor,
    expect_value,
    require_tensor,
    torch,
    vary,
)
from tinytorch.course.kit.library import mentions

__all__ = ["confusion", "flattened", "loss", "mover", "shape"]


@exercise
def shape(guess: Any) -> str:
    mistakes = [
        (
            (5, 32, 8, 8),
            "The kernel has to fit inside the image. How many places are there along a row of 8?",
        ),
        ((5, 1, 6, 6), "Each of the 32 kernels makes a feature map of its own, which is a channel."),
        ((32, 6, 6), "Each of the 5 images gets its own feature maps. The batch dimension stays in front."),
        (
            (5, 32, 3, 3),
            "3 × 3 is the size of a kernel. A feature map has a number for each place where it fits.",
        ),
    ]
    expect_value(guess, (5, 32, 6, 6), mistakes, hint="The order is images, channels, height, width.")
    return "Five images, 32 feature maps of each, and 6 × 6 places where a kernel fits."


@exercise
def flattened(guess: Any) -> str:
    mistakes = [
        (
            (5, 64),
            "That is so for 8 × 8, where pooling leaves one number in each map. How many are left now?",
        ),
        ((5, 128), "Each map has shrunk in both its height and its width. Count both."),
        ((5, 64, 2, 2), "That goes into `Flatten`. What comes out?"),
        ((1280,), "`Flatten` keeps the batch dimension: each image gets a row."),
    ]
    expect_value(guess, (5, 256), mistakes, hint="Follow the height through the two poolings.")
    return "64 maps of 2 × 2 make 256 numbers. The last layer wants 64, so it would raise an error."


@exercise
def mover(kernel: Any) -> str:
    require_tensor(kernel, "The kernel")
    if tuple(kernel.shape) not in ((3, 3), (1, 1, 3, 3)):  # the second is how `conv2d` takes it
        raise Wrong(f"The kernel should have shape `(3, 3)`, but it has `{tuple(kernel.shape)}`.")
    image = torch.zeros(1, 1, 5, 5)
    image[0, 0, 1:4, 1], image[0, 0, 3, 2] = 1, 1  # a small L
    moved = torch.nn.functional.conv2d(image, kernel.detach().float().reshape(1, 1, 3, 3), padding=1)[0, 0]
    mistakes = [
        (image[0, 0].roll(-1, 1), "That moves it left. Which neighbour holds the value that a pixel needs?"),
        (image[0, 0].roll(1, 0), "That moves it down. The neighbour that you want is in the same row."),
        (image[0, 0].roll(-1, 0), "That moves it up. The neighbour that you want is in the same row."),
        (image[0, 0], "That copies each pixel to where it already is."),
    ]
    # The target is the moved L, which does not give the kernel away.
    expect_tensor(moved, image[0, 0].roll(1, 1), mistakes, name="A small L, after your kernel,", reveal=True)
    return "A kernel says where each pixel takes its value from, not where it sends it."


@exercise
def confusion(function: Any) -> str:
    some, others = (chance().choices(range(4), k=12) for _ in range(2))
    cases = [([0, 0, 0, 1, 1, 2, 2, 2], [0, 0, 1, 1, 1, 0, 0, 2], 3), ([1, 0], [1, 2], 4), (some, others, 5)]
    for labels, answers, classes in cases:
        pairs = Counter(zip(labels, answers, strict=True))
        expected = torch.tensor([[pairs[row, column] for column in range(classes)] for row in range(classes)])
        mistakes = [
            (expected.t(), "Rows and columns are swapped. The label chooses the row."),
            (
                expected.clamp(max=1),
                "A pair that occurs twice was counted once. Add 1 for each sample in turn.",
            ),
        ]
        table = call(function, torch.tensor(labels), torch.tensor(answers), classes)
        expect_tensor(table, expected, mistakes, name="The table")
    if "empty" in (named := mentions(function)) and not named & {"zero_", "fill_"}:
        raise Wrong("`empty` holds whatever was in that memory, so this was luck. Start from `zeros`.")
    return "Try `confusion(test_labels, answers, 10)` in a new cell. Off the diagonal lie the mistakes."


@exercise
def loss(function: Any) -> str:
    cross_entropy = torch.nn.functional.cross_entropy
    for rows, truth in [
        ([[9.0, 0.0, -2.0], [1.0, 3.0, 2.0]], [0, 2]),
        ([[0.5, -1.0], [2.0, 4.0], [1.0, 0.0]], [1, 1, 0]),
    ]:
        scores, labels = torch.tensor(vary(rows), requires_grad=True), torch.tensor(truth)
        expected = cross_entropy(scores, labels)
        bug = (cross_entropy(scores.softmax(1), labels), "Even a sure, right answer gets a loss far above 0.")
        mistakes = [
            (cross_entropy(scores.softmax(0), labels), "The dimension was right. Is softmax needed at all?"),
            (expected * len(labels), "That is the sum over the batch. The loss is the mean."),
            (
                torch.nn.functional.nll_loss(scores.softmax(1), labels),
                "That is minus the mean probability of the true class. Its logarithm has been left out.",
            ),
        ]
        answer = call(function, scores.clone(), labels.clone())
        expect_number(answer, expected, mistakes, name="The loss", bug=bug)
        expect_gradients(answer, expected, {"`scores`": scores})
    return "`cross_entropy` applies softmax itself. Give it raw scores, and keep softmax for showing people."
