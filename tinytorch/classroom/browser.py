"""The browser edition: JupyterLite, with the lessons, the package and a Python, all as static files."""

import importlib
import importlib.util
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any
from urllib.parse import quote

import tinytorch
from tinytorch.classroom import pyodide
from tinytorch.classroom.errors import CourseError
from tinytorch.classroom.handout import Handout

FOLDER = "run"  # in the site
_FRONT_ENDS = ("@jupyterlite/pyodide-kernel-extension", "@jupyter-widgets/jupyterlab-manager", "anywidget")
_START = "tinytorch_start.py"
_KERNEL = {"name": "python", "display_name": "Python (Pyodide)", "language": "python"}
_OVERRIDES = {
    "@jupyterlab/docmanager-extension:plugin": {"autosaveInterval": 2},  # a tab is closed without a thought
    "@jupyterlab/apputils-extension:themes": {"adaptive-theme": True},
}


def address_of(lesson_file: str) -> str:
    """Where a lesson runs, from the site's top folder."""
    return f"{FOLDER}/lab/index.html?path=notebooks/{quote(lesson_file)}"


def build_browser_edition(project: Path, destination: Path, source: str | None) -> bool:
    """`source` is the Pyodide to use, by default the released one. Returns whether it has matplotlib."""
    for package in ("jupyterlite_pyodide_kernel", "jupyter_server", *pyodide.WIDGETS):
        if not importlib.util.find_spec(package):
            raise CourseError(f'it needs {package}. In the project\'s folder, run: pip install -e ".[site]"')
    kernel = importlib.import_module("jupyterlite_pyodide_kernel.constants")
    with tempfile.TemporaryDirectory() as scratch:
        lite = Path(scratch).resolve()
        python = pyodide.Distribution(source or kernel.PYODIDE_CDN_URL, lite / "static" / "pyodide")
        if python.python != kernel.PYODIDE_PYTHON_VERSION:
            raise CourseError(
                f"{python.source} is for Python {python.python}. Use Pyodide {kernel.PYODIDE_VERSION}."
            )
        python.take_runtime()
        for name in pyodide.WIDGETS:
            python.add_installed(name)
        python.add("tinytorch-course", "0", _our_files())
        at_start = sorted(python.packages)
        has_plots = python.take_if_there("matplotlib")  # which is loaded when a cell imports it
        python.write_lock()
        _hand_out(project, lite / "files")
        _configure(lite, at_start, f"/lib/python{python.python}/site-packages/{_START}")
        command = [sys.executable, "-m", "jupyterlite_core", "build", "--output-dir", str(lite / "_output")]
        done = subprocess.run(command, cwd=lite, capture_output=True, text=True, errors="replace")
        if done.returncode:
            raise CourseError(f"JupyterLite failed:\n{(done.stdout + done.stderr)[-2000:]}")
        shutil.move(lite / "_output", destination)
    return has_plots


def _our_files() -> dict[str, bytes]:
    package = Path(tinytorch.__file__).parent
    files = {
        path.relative_to(package.parent).as_posix(): path.read_bytes()
        for path in package.rglob("*")
        if path.is_file()
        and not any(
            part.startswith((".", "__pycache__", "originals")) for part in path.relative_to(package).parts
        )
    }
    return files | {
        _START: b'get_ipython().extension_manager.load_extension("tinytorch.course.kit.browser")\n'
    }


def _hand_out(project: Path, folder: Path) -> None:
    handout = Handout(project.resolve(), folder)
    handout.gather(originals=False)
    for problem in handout.problems.values():
        raise CourseError(problem)
    for name, content in handout.files.items():
        if name.endswith(".ipynb"):
            lesson = json.loads(content)
            lesson["metadata"]["kernelspec"] = _KERNEL
            content = json.dumps(lesson).encode()
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def _configure(lite: Path, packages: list[str], start_file: str) -> None:
    kernel = {
        "disablePyPIFallback": True,
        "loadPyodideOptions": {"packages": packages, "env": {"PYTHONSTARTUP": start_file}},
    }
    page = {
        "appName": "tinytorch",
        "exposeAppInBrowser": True,
        "litePluginSettings": {"@jupyterlite/pyodide-kernel-extension:kernel": kernel},
    }
    build = {
        "apps": ["lab"],
        "no_sourcemaps": True,
        "no_unused_shared_packages": True,
        # Other extensions that happen to be installed here would look for a server.
        "ignore_sys_prefix": ["federated_extensions"],
        "federated_extensions": [_front_end(name) for name in _FRONT_ENDS],
    }
    files: dict[str, Any] = {
        "jupyter-lite.json": {"jupyter-lite-schema-version": 0, "jupyter-config-data": page},
        "jupyter_lite_config.json": {"LiteBuildConfig": build},
        "overrides.json": _OVERRIDES,
    }
    for name, values in files.items():
        (lite / name).write_text(json.dumps(values), "utf-8")


def _front_end(name: str) -> str:
    places = importlib.import_module("jupyter_core.paths").jupyter_path("labextensions", name)
    for place in places:
        if Path(place, "package.json").is_file():
            return str(place)
    raise CourseError(f'the JupyterLab extension {name} is missing. Run: pip install -e ".[site]"')
