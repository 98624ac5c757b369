"""Checks for lesson 15: reading digits."""

from typing import Any

import tinytorch as torch
from tinytorch.course.kit.check import Wrong, call, exercise, expect_tensor, expect_value, require_tensor

__all__ = ["confusion", "loss", "mover", "shape"]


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
def mover(kernel: Any) -> str:
    require_tensor(kernel, "The kernel")
    if kernel.shape not in ((3, 3), (1, 1, 3, 3)):  # the second is how `conv2d` takes it
        raise Wrong(f"The kernel should have shape `(3, 3)`, but it has `{tuple(kernel.shape)}`.")
    image = torch.zeros(1, 1, 5, 5)
    image[0, 0, 1:4, 1], image[0, 0, 3, 2] = 1, 1  # a small L
    moved = torch.nn.functional.conv2d(image, kernel.detach().float().reshape(1, 1, 3, 3), padding=1)[0, 0]
    mistakes = [
        (image[0, 0].roll(-1, 1), "That moves it left. To move right, each pixel must take from its left."),
        (image[0, 0].roll(1, 0), "That moves it down. The neighbour that you want is in the same row."),
        (image[0, 0], "That copies each pixel to where it already is."),
    ]
    expect_tensor(moved, image[0, 0].roll(1, 1), mistakes, name="A small L, after your kernel,")
    return "A kernel says where each pixel takes its value from, not where it sends it."


@exercise
def confusion(function: Any) -> str:
    labels, answers = torch.tensor([0, 0, 0, 1, 1, 2, 2, 2]), torch.tensor([0, 0, 1, 1, 1, 0, 0, 2])
    table = call(function, labels, answers, 3)
    require_tensor(table, "The result")
    expected = torch.tensor([[2, 1, 0], [0, 2, 0], [2, 0, 1]])
    mistakes = [
        (expected.t(), "Rows and columns are swapped. The label chooses the row."),
        (expected.clamp(max=1), "A pair that occurs twice was counted once. Count one sample at a time."),
    ]
    expect_tensor(table, expected.to(table.dtype) if table.is_floating_point() else expected, mistakes)
    return "Try `confusion(test_labels, answers, 10)` in a new cell. Off the diagonal lie the mistakes."


@exercise
def loss(function: Any) -> str:
    scores, labels = torch.tensor([[9.0, 0.0, -2.0], [1.0, 3.0, 2.0]]), torch.tensor([0, 2])
    cross_entropy = torch.nn.functional.cross_entropy
    bug = (cross_entropy(scores.softmax(1), labels), "Even a sure, right answer gets a loss far above 0.")
    mistakes = [
        (cross_entropy(scores.softmax(0), labels), "The dimension was right. Is softmax needed at all?")
    ]
    answer = call(function, scores.clone(), labels.clone())
    expect_tensor(answer, cross_entropy(scores, labels), mistakes, name="The loss", bug=bug)
    return "`cross_entropy` applies softmax itself. Give it raw scores, and keep softmax for showing people."
