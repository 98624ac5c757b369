"""Errors quote the lines that caused them: in a script, and in a real notebook kernel."""

import subprocess
import sys

import nbclient
import nbformat
import pytest

# Each program, and what its error must say in this order. `@` stands for the script's name, if there is one.
CASES = {
    "modified in place": (
        "x = torch.ones(2, requires_grad=True)\ny = x.exp()\n权重 = y[0]\n"
        "权重 += 1  # <b>&\ny.sum().backward()",
        ["ExpBackward0 saved a tensor of shape [2] at version 0:", "@line 3: y = x.exp()",
         "It was overwritten, and is now at version 1:", "@line 5: 权重 += 1  # <b>&"],
    ),
    "modified by the optimizer": (
        "net = torch.nn.Sequential(torch.nn.Linear(1, 2), torch.nn.Linear(2, 1))\n"
        "optimizer = torch.optim.SGD(net.parameters(), lr=0.1)\n"
        "loss = net(torch.ones(1, 1)).sum()\nloss.backward(retain_graph=True)\n"
        "optimizer.step()\nloss.backward()",
        ["AddmmBackward0 saved", "@line 4: loss = net(torch.ones(1, 1)).sum()", "@line 6: optimizer.step()"],
    ),
    "backward twice": (
        "def square(x):\n    return x * x\nx = torch.tensor(1.0, requires_grad=True)\ny = square(x) + 1\n"
        "torch.autograd.grad(y, x)\ny.backward()",
        ["a second time", "MulBackward0 was made", "@line 3: return x * x", "An earlier backward",
         "@line 6: torch.autograd.grad(y, x)", "retain_graph=True is usually not the cure"],
    ),
    "broadcasting": (
        "torch.ones(5, 12, 3) + torch.ones(4, 3)",
        ["@line 2: torch.ones(5, 12, 3) + torch.ones(4, 3)", "a   5  12   3", "b       4   3",
         "^^ these differ"],
    ),
    "multiplying": (
        "torch.ones(2, 3) @ torch.ones(4, 5)",
        ["(2x3 and 4x5)", "@line 2: torch.ones(2, 3) @ torch.ones(4, 5)",
         "    left   2  3\n    right     4  5\n              ^ these differ"],
    ),
    "writing to a leaf": ("w = torch.ones(1, requires_grad=True)\nw -= 1", ["@line 3: w -= 1", "no_grad"]),
    "a NaN gradient": (
        "x = torch.zeros(1, requires_grad=True)\nroot = x.sqrt()\nloss = root * 0\n"
        "with torch.autograd.detect_anomaly():\n    loss.backward()",
        ["'SqrtBackward0' returned nan values in its 0th output", "@line 3: root = x.sqrt()"],
    ),
}  # fmt: skip


def program(case):
    return "import tinytorch as torch\n" + CASES[case][0]


def assert_says(message, case, place):
    for part in CASES[case][1]:
        _, found, message = message.partition(part.replace("@line", f"  {place}line"))
        assert found, part


@pytest.mark.parametrize("case", CASES)
def test_in_a_script(case, tmp_path):
    script = tmp_path / "训练 1.py"
    script.write_text(program(case), encoding="utf-8-sig", newline="\r\n")
    done = subprocess.run([sys.executable, "-X", "utf8", script], capture_output=True, encoding="utf-8")
    assert_says(done.stderr.rpartition("RuntimeError: ")[2], case, "训练 1.py, ")


@pytest.fixture(scope="module")
def errors_in_a_kernel():
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(program(case)) for case in CASES])
    nbclient.NotebookClient(notebook, kernel_name="python3", allow_errors=True).execute()
    return {case: cell.outputs[-1].evalue for case, cell in zip(CASES, notebook.cells, strict=True)}


@pytest.mark.parametrize("case", CASES)
def test_in_a_notebook(case, errors_in_a_kernel):
    assert_says(errors_in_a_kernel[case], case, f"cell {list(CASES).index(case) + 1}, ")
    assert ".py" not in errors_in_a_kernel[case]
    assert "In[" not in errors_in_a_kernel[case]
