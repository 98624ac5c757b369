import re

from tinytorch.course.names import load_names


def test_no_name_is_on_both_sides_and_all_fit_the_lessons():
    training, held_out = load_names()
    assert (len(training), len(held_out), len({*training, *held_out})) == (4642, 521, 5163)
    assert all(re.fullmatch("[a-z]{2,11}", name) for name in training + held_out)
