"""What a lesson says of a training run must survive a student's change of seed."""

import pytest

from tests.support.lessons import LESSONS, Kernel, code_cells, in_new_process

pytestmark = pytest.mark.slow


def _with_seeds(folder, number, setup, example, seed_in, result, seeds):
    """Run the cells that contain the `setup` texts, and then the `example` with each seed."""
    kernel, sources = Kernel(folder), [cell.source for cell in code_cells(LESSONS[number])]
    *before, last = (next(each for each in sources if text in each) for text in ["import", *setup, example])
    for source in before:
        kernel.run(source)
    assert seed_in.format(0) in last
    found = []
    for seed in seeds:
        kernel.run(last.replace(seed_in.format(0), seed_in.format(seed)))
        found.append(kernel.run(result))
    return found


def test_dropout_helps_with_spoilt_labels():
    setup, gain = ["def fit(", "labels = torch.randint"], "on_new[0.8] - on_new[0.0]"
    assert min(in_new_process(_with_seeds, 19, setup, "spoilt =", "seed={}", gain, [1, 2, 3])) >= 0.1


def test_the_vowels_gather_at_one_end():
    order, seeds = "decode(table[:, 0].argsort()).replace('.', '')", [6, 9, 17]  # slow to gather
    for letters in in_new_process(_with_seeds, 22, ["def encode"], "def pairs", "seed({})", order, seeds):
        assert set("aeiouy") in (set(letters[:6]), set(letters[-6:])), letters
