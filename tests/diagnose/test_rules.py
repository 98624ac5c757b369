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


def test_kept_graphs_does_not_take_its_early_count_for_the_total(torch):
    (finding,) = findings(torch, version(EXAMPLES["kept-graphs"], "+"))
    assert finding.evidence == "It held the graphs of at least 6 steps."


def test_view_for_permute_calls_a_sequence_layer_by_its_name(torch):
    program = "train(nn.GRU(2, 1), lambda rnn: rnn(torch.rand(8, 5, 2).view(5, 8, 2))[0].sum(), 2)\n"
    (finding,) = findings(torch, OPENING + program)
    assert "and GRU then read" in finding.evidence


@pytest.mark.parity
@pytest.mark.parametrize(
    ("outputs", "steps", "kinds"),
    [
        ("model(x).log()", 20, ["first-nan"]),
        ("(0 * model(x)).sqrt()", 20, []),  # only the gradient is NaN
        ("model(x).half().float() - 1000", 10, []),  # the run ends before the scale is low enough
        ("model(x).half().float() - 1000", 40, []),
    ],
)
def test_steps_that_a_grad_scaler_skips_are_not_missing(pytorch, outputs, steps, kinds):
    program = f"""
scaler = torch.amp.GradScaler("cpu")
for _ in range({steps}):
    optimizer.zero_grad()
    outputs = {outputs}  # BLAME
    scaler.scale(F.mse_loss(outputs, y)).backward()
    scaler.step(optimizer)
    scaler.update()
assert scaler.get_scale() < 65536
"""
    found = findings(pytorch, OPENING + program)
    assert [finding.kind for finding in found] == kinds
    assert {finding.line for finding in found} <= blamed(OPENING + program)


@pytest.mark.slow
@pytest.mark.parametrize("path", BLIND, ids=lambda path: path.stem)
def test_programs_that_were_written_without_sight_of_the_rules(torch, path):
    source = path.read_text(encoding="utf-8")
    found = [finding.line in blamed(source) for finding in findings(torch, source)]
    assert found == ([] if path.stem.startswith("ok_") else [True])
