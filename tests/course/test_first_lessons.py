"""Lessons 00 to 05: right answers other than the solutions that they show."""

import pytest

import tinytorch as torch
from tinytorch.course.exercises import autograd, broadcasting, creating, start, tensors, views


@pytest.mark.parametrize(
    ("check", "answer"),
    [
        (start.downhill, lambda x, gradient: x - gradient / 10),
        (tensors.brightness, lambda a, b: a / 2 + b / 2),
        (tensors.snapshot, lambda readings: torch.tensor(readings.tolist())),
        (tensors.snapshot, lambda readings: torch.from_numpy(readings.copy())),
        (creating.clock, torch.arange(18, 35) / 2),
        (views.channels_first, lambda photo: photo.transpose(0, 2).transpose(1, 2)),
        (views.double, lambda table: table[0] * 2.0),
        (broadcasting.shares, lambda table: (table.t() / table.sum(1)).t()),
        (broadcasting.error, lambda guesses, targets: ((guesses.squeeze() - targets) ** 2).mean().item()),
        (autograd.halves, [torch.tensor(2.0), torch.tensor(3.0)]),
    ],
)
def test_another_right_answer_is_accepted(check, answer):
    verdict = check(answer)
    assert verdict.status == "right", verdict
