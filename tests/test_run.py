"""`run.py`, short of installing. CI runs it for real."""

import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from tinytorch.cli import main

SCRIPT = Path(__file__).parents[1] / "run.py"


def run(folder, *arguments):
    environment = {**os.environ, "TINYTORCH_VENV": str(folder / "venv")}
    return subprocess.run(
        [sys.executable, SCRIPT, *arguments], env=environment, capture_output=True, text=True
    )


def test_help_and_a_mistyped_command_install_nothing(tmp_path):
    assert "python run.py test" in run(tmp_path, "--help").stdout
    mistyped = run(tmp_path, "tests")
    assert (mistyped.returncode, mistyped.stderr.splitlines()[0]) == (1, "There is no command 'tests'.")
    assert not list(tmp_path.iterdir())


def test_a_failed_install_says_what_to_do(tmp_path):
    (tmp_path / "venv").write_text("a file is in the way")
    failed = run(tmp_path, "test")
    assert failed.returncode == 1
    assert "could not make an environment" in failed.stderr


def test_offers_every_command_of_tinytorch(capsys):
    with pytest.raises(SystemExit):
        main(["--help"])
    commands = set(re.findall(r"(?m)^    (\w+)", capsys.readouterr().out))
    assert commands == runpy.run_path(str(SCRIPT))["COMMANDS"], "add the command to COMMANDS in run.py"


def test_installs_what_the_project_needs_but_not_the_project():
    names = {re.match(r"[\w-]+", each)[0] for each in runpy.run_path(str(SCRIPT))["requirements"]("test")}
    assert {"numpy", "jupyterlab", "nbval"} <= names
    assert "tinytorch-course" not in names


def test_keeps_its_own_flag_apart_from_jupyters():
    command = runpy.run_path(str(SCRIPT))["command_for"](["--port", "9000", "--originals"])
    assert command == ["tinytorch", "open", "--originals", "--", "--port", "9000"]
