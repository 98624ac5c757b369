"""Each rule finds its bug, once and at its line, and leaves right programs alone."""

import re
from pathlib import Path

import pytest

from tests.support.diagnosing import OPENING, RULES_PAGE, blamed, findings
from tinytorch.diagnose.rules import RULES

pytest_plugins = ["tests.support.libraries"]

EXAMPLES = dict(re.findall(r"(?s)### (\S+)\n.*?```diff\n(.*?)```", RULES_PAGE))
OWN = (Path(__file__).parent / "programs" / "own.txt").read_text(encoding="utf-8")
PROGRAMS = dict(part.split("\n", 1) for part in OWN.split("\n## ")[1:])
BLIND = sorted((Path(__file__).parent / "programs" / "blind").glob("*.py"))


def version(example, without):
    return OPENING + "".join(line[1:] + "\n" for line in example.splitlines() if line[:1] != without)


def test_every_rule_is_on_the_page_and_points_to_a_lesson():
    assert sorted(EXAMPLES) == sorted(rule.kind for rule in RULES)
    assert {heading.partition(":")[0] for heading in PROGRAMS} == {*EXAMPLES, "right"}


@pytest.mark.parametrize("kind", EXAMPLES)
def test_the_pages_bad_example_is_found_and_its_fix_works(torch, kind):
    assert [finding.kind for finding in findings(torch, version(EXAMPLES[kind], "+"))] == [kind]
    assert findings(torch, version(EXAMPLES[kind], "-")) == []


@pytest.mark.parametrize("heading", PROGRAMS)
def test_programs_in_other_styles(torch, heading):
    source, kind = OPENING + PROGRAMS[heading], heading.partition(":")[0]
    found = [(finding.kind, finding.line in blamed(source)) for finding in findings(torch, source)]
    assert found == ([] if kind == "right" else [(kind, True)])


def test_batch_first_quotes_the_line_that_made_the_layer(torch):
    program = "rnn = nn.GRU(4, 1)\ntrain(rnn, lambda rnn: rnn(x.view(4, 8, 4))[0][:, -1].sum(), 2)\n"
    (finding,) = findings(torch, OPENING + program)
    assert (finding.kind, finding.lines[0].text) == ("batch-first", "rnn = nn.GRU(4, 1)")


def test_the_fix_for_cuts_on_a_plateau_names_the_mode(torch):
    program = """
schedule = torch.optim.lr_scheduler.ReduceLROnPlateau(optimizer, "{}", patience=0)
for _ in range(40):
    optimizer.zero_grad()
    error(model).backward()
    optimizer.step()
    schedule.step(error(model).item())
"""
    (finding,) = findings(torch, OPENING + program.format("max"))
    assert 'mode="min" for a loss' in finding.fix
    assert findings(torch, OPENING + program.format("min")) == []


@pytest.mark.slow
@pytest.mark.parametrize("path", BLIND, ids=lambda path: path.stem)
def test_programs_that_were_written_without_sight_of_the_rules(torch, path):
    source = path.read_text(encoding="utf-8")
    found = [finding.line in blamed(source) for finding in findings(torch, source)]
    assert found == ([] if path.stem.startswith("ok_") else [True])
