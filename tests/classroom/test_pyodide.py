"""Taking what the lessons need from a Pyodide distribution: here a made-up one, on a local server."""

import hashlib
import json
import zipfile

import pytest

from tests.support.browser_edition import static_server
from tinytorch.classroom.errors import CourseError
from tinytorch.classroom.pyodide import LOCK, NEEDED, RUNTIME, Distribution


@pytest.fixture
def release(tmp_path):
    folder = tmp_path / "发行 版"
    folder.mkdir()
    depends = {name: [] for name in (*NEEDED, "prompt-toolkit", "pillow", "scipy")}
    depends |= {"ipython": ["prompt_toolkit"], "matplotlib": ["numpy", "pillow"]}
    packages = {}
    for name, needs in depends.items():
        (folder / f"{name}.whl").write_text(name)
        checksum = hashlib.sha256(name.encode()).hexdigest()
        packages[name] = {"file_name": f"{name}.whl", "sha256": checksum, "depends": needs}
    (folder / LOCK).write_text(json.dumps({"info": {"python": "3.14.2"}, "packages": packages}))
    for name in RUNTIME:
        (folder / name).write_text(name)
    return folder


@pytest.mark.parametrize("has_plots", [True, False])
@pytest.mark.parametrize("served", [True, False])
def test_the_copy_lists_what_it_holds_and_nothing_else(release, tmp_path, served, has_plots):
    if not has_plots:
        (release / "pillow.whl").unlink()
    with static_server(release) as server:
        copy = Distribution(server.url if served else str(release), tmp_path / "copy")
        copy.take_runtime()
        assert copy.take_if_there("matplotlib") == has_plots
    copy.write_lock()
    listed = json.loads((copy.folder / LOCK).read_bytes())["packages"]
    assert set(listed) == {*NEEDED, "prompt-toolkit", *["matplotlib", "pillow"] * has_plots}
    assert {path.name for path in copy.folder.iterdir()} == {LOCK, *RUNTIME, *(f"{n}.whl" for n in listed)}
    assert "/scipy.whl" not in server.sent


@pytest.mark.parametrize(
    ("file", "content", "says"),
    [
        ("numpy.whl", "nump", "numpy.whl in .* is damaged"),
        ("numpy.whl", None, "has no numpy.whl"),
        (LOCK, "<html>Sign in</html>", "is not a lock file"),
    ],
)
def test_a_faulty_distribution_is_named(release, tmp_path, file, content, says):
    (release / file).write_text(content) if content else (release / file).unlink()
    with static_server(release) as server, pytest.raises(CourseError, match=says):
        Distribution(server.url, tmp_path / "copy").take_runtime()


def test_a_server_that_is_down_is_named(release, tmp_path):
    with static_server(release) as server:
        pass
    with pytest.raises(CourseError, match=f"could not be fetched from {server.url}"):
        Distribution(server.url, tmp_path / "copy")


def test_an_installed_package_is_packed_without_compiled_code(release, tmp_path):
    copy = Distribution(str(release), tmp_path / "copy")
    copy.add_installed("psygnal")
    with zipfile.ZipFile(copy.folder / copy.packages["psygnal"]["file_name"]) as wheel:
        assert "psygnal/_signal.py" in wheel.namelist()
        assert not [name for name in wheel.namelist() if name.endswith((".so", ".pyd", ".pyc"))]
