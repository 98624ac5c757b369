import json
import subprocess
import sys

import nbclient
import nbformat
import pytest

from tests.support.diagnosing import OPENING

BUG = "for _ in range(9):\n    error(model).backward()\n    optimizer.step()\n"
LINE = OPENING.count("\n") + 2


@pytest.fixture
def diagnose(tmp_path):
    def command(source, *options, name="训练 1.py", engine="tinytorch", arguments=()):
        if source is not None:
            (tmp_path / name).write_bytes(source if isinstance(source, bytes) else source.encode())
        words = ["diagnose", "--engine", engine, "--json", "out.json", *options, name, *arguments]
        done = subprocess.run(
            [sys.executable, "-m", "tinytorch", *words], cwd=tmp_path, capture_output=True, encoding="utf-8"
        )
        report = tmp_path / "out.json"
        return done, json.loads(report.read_bytes()) if report.exists() else None

    return command


@pytest.mark.parametrize("engine", ["tinytorch", pytest.param("torch", marks=pytest.mark.parity)])
def test_a_finding_goes_to_stderr_the_status_and_the_file(diagnose, engine, request):
    if engine == "torch":
        request.getfixturevalue("pytorch")
    source = f"\ufeff{OPENING}{BUG}import os, sys; os.chdir('..'); print(torch.__name__, sys.argv[1:])\n"
    done, (finding,) = diagnose(source.replace("\n", "\r\n"), engine=engine, arguments=["--json", "x"])
    assert (done.returncode, done.stdout) == (1, f"{engine} ['--json', 'x']\n")
    assert done.stderr.startswith(
        f"训练 1.py:{LINE}: never-zeroed: backward adds to the old gradient of weight"
    )
    assert f"    line {LINE}: error(model).backward()\n" in done.stderr
    assert done.stderr.endswith("(Lesson 09)\ndiagnose: 1 finding in 9 training steps.\n")
    assert finding.keys() >= {"kind", "file", "line", "message", "fix", "lesson"}
    assert (finding["file"], finding["line"], finding["lesson"]) == ("训练 1.py", LINE, 9)


def test_a_clean_run_says_what_it_watched_and_what_it_could_not(diagnose):
    child = "import subprocess, sys; subprocess.run([sys.executable, '-c', 'sum(range(10**7))'])"
    done, found = diagnose(f"{OPENING}{BUG}{child}", "--ignore", "never-zeroed")
    assert (done.returncode, found) == (0, [])
    assert (
        done.stderr == "diagnose: no findings in 9 training steps. It could not see into other processes.\n"
    )


@pytest.mark.parametrize(
    ("ending", "words"),
    [("model(torch.ones(9))", "RuntimeError"), ("raise KeyboardInterrupt", "was interrupted"),
     ("import os, time; os.kill(os.getpid(), 15); time.sleep(9)", "was interrupted"),
     ("raise SystemExit('no')", "no\n")],
)  # fmt: skip
def test_the_file_is_written_however_the_script_ends(diagnose, ending, words):
    done, found = diagnose(OPENING + BUG + ending)
    assert (done.returncode, len(found)) == (1, 1) and words in done.stderr
    assert done.stderr.count('File "') == (words == "RuntimeError")


def test_a_failure_without_findings_has_a_status_of_its_own(diagnose):
    done, found = diagnose("1 / 0")
    assert (done.returncode, found) == (3, []) and "ZeroDivisionError" in done.stderr


@pytest.mark.parametrize(
    ("source", "options", "words"),
    [(None, [], "cannot use 训练 1.py: No such file"),
     ("", ["--ignore", "x"], "no kind of finding called 'x'"),
     ("", ["--json", "训练 1.py"], "would overwrite"), ("", ["--json", "no/where.json"], "where.json")],
)  # fmt: skip
def test_what_stops_it_from_starting(diagnose, source, options, words):
    done, _ = diagnose(source, *options)
    assert done.returncode == 2 and words in done.stderr and "Traceback" not in done.stderr


def test_a_missing_engine_is_named(diagnose, tmp_path):
    (tmp_path / "torch.py").write_text("raise ModuleNotFoundError('none here', name='torch')")
    done, _ = diagnose("", engine="torch")
    assert done.returncode == 2 and "pass --engine tinytorch" in done.stderr


def notebook_of(*sources):
    return nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source) for source in sources])


def test_it_takes_a_notebook(diagnose):
    notebook = notebook_of("%matplotlib inline\n!pip install nothing\n" + OPENING, "%%time\n" + BUG)
    done, (finding,) = diagnose(nbformat.writes(notebook), name="a.ipynb")
    assert (finding["file"], finding["cell"], finding["line"]) == ("a.ipynb", 2, 3)
    assert done.stderr.startswith("cell 2, line 3: never-zeroed")


@pytest.mark.parametrize("first", ["%load_ext tinytorch", pytest.param("", marks=pytest.mark.parity)])
def test_in_a_notebook_findings_appear_under_their_cell(first, request):
    if not first:
        request.getfixturevalue("pytorch")
    no_step = "model = nn.Linear(4, 1)\nidle = torch.optim.SGD(model.parameters())\n" + BUG.replace(
        "optimizer.step()", "pass"
    )
    notebook = notebook_of(
        f"{first}\n%load_ext tinytorch.diagnose", OPENING + BUG, no_step, "train(model, error)"
    )
    nbclient.NotebookClient(notebook).execute()
    said = ["".join(output.text for output in cell.outputs) for cell in notebook.cells]
    assert said[1].startswith(f"cell 2, line {LINE}: never-zeroed")
    assert said[2].startswith("cell 3, line 4: no-step") and said[3] == ""
