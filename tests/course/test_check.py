import numpy as np
import pytest

import tinytorch as torch
from tinytorch.course.kit.check import call, exercise, expect_tensor, expect_value


@exercise
def pair(answer):
    mistakes = [(torch.tensor([2.0, 1.0]), "Backwards.")]
    expect_tensor(answer, torch.tensor([1.0, 2.0]), mistakes, bug=(torch.zeros(2), "All zeros."))
    return "Well done."


@exercise
def returns_three(function):
    expect_value(call(function, bug="division"), 3, [(4, "One too many.")], hint="Count.")
    return "Three."


@pytest.mark.parametrize(
    ("answer", "status", "message"),
    [
        (..., "untried", "Replace the `...`"),
        ([1, ...], "untried", "Replace the `...`"),
        (torch.zeros(2), "untried", "The bug is still there. All zeros."),
        (None, "wrong", "is a `return` missing?"),
        (np.array([1.0, 2.0]), "wrong", "should be a tensor, but it is a NumPy array"),
        (torch.ones(1, 2), "wrong", "has shape `(1, 2)`, but it should have shape `(2,)`"),
        (torch.tensor([1, 2]), "wrong", "its dtype is `torch.int64`, not `torch.float32`"),
        (torch.tensor([1.0, float("nan")]), "wrong", "at `[1]` it holds nan, where 2 is expected"),
        (torch.tensor([2.0, 1.0]), "wrong", "Backwards."),
        (torch.tensor([1.0, 2.000001], requires_grad=True), "right", "Well done."),
    ],
)
def test_a_tensor_is_checked_for_type_then_shape_then_values(answer, status, message):
    verdict = pair(answer)
    assert verdict.status == status
    assert message in verdict.message


def test_a_wrong_tensor_is_drawn_beside_the_target():
    alt = pair(torch.ones(2)).picture.alt
    assert alt == "yours, shape (2,), float32: 1., 1. target, shape (2,), float32: 1., 2."


@pytest.mark.parametrize(
    ("answer", "status", "message"),
    [
        (3, "wrong", "Pass the function itself"),
        (lambda: ..., "untried", "Replace the `...`"),
        (lambda: 1 / 0, "untried", "The bug is still there. ZeroDivisionError"),
        (lambda: [][0], "wrong", "Your function raised an error. IndexError"),
        (lambda: "3", "wrong", "should be a number, but this is a string. Leave out the quotation marks."),
        (lambda: "many", "wrong", "should be a number, but this is a string. Count."),
        (lambda: None, "wrong", "is a `return` missing?"),
        (lambda: torch.tensor(3).item, "wrong", "Are the `()` missing"),
        (lambda: True, "wrong", "should be a number"),
        (lambda: 4, "wrong", "One too many."),
        (lambda: 5, "wrong", "It is not `5`. Count."),
        (lambda: 3.0, "right", "Three."),
        (lambda: np.int8(3), "right", "Three."),
        (lambda: torch.tensor(3.0), "right", "Three."),
    ],
)
def test_a_function_is_called_and_its_value_checked(answer, status, message):
    verdict = returns_three(answer)
    assert verdict.status == status
    assert message in verdict.message


@pytest.mark.parametrize(("guess", "quoted"), [((1, 2), "(1, 2)"), ([1, 2], "[1, 2]")])
def test_a_wrong_guess_is_quoted_as_it_was_written(guess, quoted):
    verdict = exercise(lambda answer: expect_value(answer, (2, 1)))(guess)
    assert verdict.message == f"It is not `{quoted}`."


def test_a_students_function_cannot_disturb_the_notebook():
    def meddle():
        torch.manual_seed(99)
        torch.set_grad_enabled(False)
        raise SystemExit

    stream = torch.get_rng_state()
    assert returns_three(meddle).status == "wrong"
    assert torch.is_grad_enabled()
    assert torch.equal(torch.get_rng_state(), stream)


def test_an_endless_function_can_still_be_interrupted():
    def interrupted():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        returns_three(interrupted)


@pytest.mark.parity
def test_a_real_pytorch_tensor_is_told_apart(pytorch):
    assert "import tinytorch as torch" in pair(pytorch.tensor([1.0, 2.0])).message
