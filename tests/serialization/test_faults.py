import contextlib
import gzip
import io
import os
import pickle
import tracemalloc
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tinytorch as torch
from tests.support.checkpoints import check_sample, rezipped, sample, saved

ZIPPED = saved(torch, sample(torch))
LEGACY = saved(torch, sample(torch), _use_new_zipfile_serialization=False)
SEVEN = saved(torch, torch.ones(7))


@contextlib.contextmanager
def memory_cap(megabytes=20):
    """Fails if Python or NumPy so much as reserves more than this."""
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < megabytes * 2**20
    finally:
        tracemalloc.stop()


def pickle_in(checkpoint):
    return zipfile.ZipFile(io.BytesIO(checkpoint)).read("archive/data.pkl")


def with_pickle(old, new):
    assert old in pickle_in(SEVEN)
    return rezipped(SEVEN, {"data.pkl": pickle_in(SEVEN).replace(old, new, 1)})


def zip_of(*names):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name in names:
            archive.writestr(name, b"")
    return buffer.getvalue()


BAD_FILES = {
    "empty": (b"", EOFError, "Ran out of input"),
    "cut": (ZIPPED[:-30], RuntimeError, "failed finding central directory.*cut short"),
    "cut legacy": (LEGACY[:-3], RuntimeError, "ends in the middle of a tensor"),
    "crlf": (ZIPPED.replace(b"\n", b"\r\n"), RuntimeError, "converted to CRLF"),
    "crlf legacy": (LEGACY.replace(b"\n", b"\r\n"), RuntimeError, "converted to CRLF"),
    "lfs": (
        b"version https://git-lfs.github.com/spec/v1\noid sha256:0\n",
        pickle.UnpicklingError,
        "git lfs pull",
    ),
    "page": (b"\xef\xbb\xbf\n<!DOCTYPE html>", pickle.UnpicklingError, "a web page"),
    "gzip": (gzip.compress(SEVEN), pickle.UnpicklingError, "gzip"),
    "pickle": (pickle.dumps({"a": 1}), pickle.UnpicklingError, "plain pickle"),
    "safetensors": (b'\x10\0\0\0\0\0\0\0{"w":', pickle.UnpicklingError, "safetensors"),
    "text": (b"epoch,loss\n", pickle.UnpicklingError, "not a checkpoint"),
    "npz": (zip_of("arr_0.npy"), RuntimeError, r"arr_0\.npy.*not a checkpoint"),
    "script": (zip_of("m/data.pkl", "m/constants.pkl"), NotImplementedError, "TorchScript"),
    "two in a row": (SEVEN + SEVEN, RuntimeError, "not where its directory says"),
    "flipped value": (SEVEN.replace(b"\x80\x3f", b"\x80\x3e", 1), RuntimeError, "Bad CRC"),
    "no storage": (rezipped(SEVEN, {"data/0": None}), RuntimeError, "data/0 is missing"),
    "short storage": (rezipped(SEVEN, {"data/0": bytes(24)}), RuntimeError, "wrong size"),
    "huge storage": (with_pickle(b"K\x07", b"J\xff\xff\xff\x7f"), RuntimeError, "claims 8,589,934,588 bytes"),
    "long shape": (with_pickle(b"K\x07\x85", b"K\x08\x85"), RuntimeError, "beyond its storage"),
    "negative stride": (
        with_pickle(b"K\x01\x85", b"J\xff\xff\xff\xff\x85"),
        RuntimeError,
        r"strides \(-1,\)",
    ),
    "huge string": (with_pickle(b"X\x07\0\0\0", b"X\xff\xff\xff\x7f"), RuntimeError, "damaged"),
    "huge bytearray": (with_pickle(b"X\x07", b"\x96\0\0\0\x40\0\0\0\0"), RuntimeError, "bytearray"),
    "complex": (with_pickle(b"FloatStorage", b"ComplexFloatStorage"), NotImplementedError, "complex tensors"),
    "apple gpu": (with_pickle(b"cpu", b"mps"), RuntimeError, "on mps.*map_location='cpu'"),
}


@pytest.mark.parametrize("case", BAD_FILES)
def test_a_bad_file_is_named_with_the_cause(case, tmp_path):
    content, error, phrase = BAD_FILES[case]
    (tmp_path / "模型.pth").write_bytes(content)
    with memory_cap(), pytest.raises(error, match=f"^Cannot load .*模型.pth: .*{phrase}"):
        torch.load(tmp_path / "模型.pth")


@st.composite
def mangled(draw, original):
    content = bytearray(original)
    places = st.integers(0, len(original) - 1)
    for place, byte in draw(st.lists(st.tuples(places, st.integers(0, 255)), max_size=3)):
        content[place] = byte
    return bytes(content[: draw(st.none() | places)])


def load_or_refuse(content):
    with memory_cap():
        try:
            return torch.load(io.BytesIO(content))
        except (RuntimeError, EOFError, pickle.UnpicklingError) as error:
            assert str(error).startswith("Cannot load the buffer: ") and "MemoryError" not in str(error)
    return None


seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)


@seeded
@given(mangled(ZIPPED))
def test_a_mangled_archive_loads_whole_or_is_refused(content):
    loaded = load_or_refuse(content)
    if loaded is not None or content == ZIPPED:
        check_sample(torch, loaded)


def test_only_damage_that_matters_is_refused():
    """The other half of the test above, which refusing everything would pass."""
    archive = zipfile.ZipFile(io.BytesIO(ZIPPED))
    check_sample(torch, load_or_refuse(ZIPPED))
    for member in archive.infolist():
        date = member.header_offset + 12
        data = member.header_offset + 30 + len(member.filename) + len(member.extra)
        check_sample(torch, load_or_refuse(flipped(date)))
        if member.file_size and "/data" in member.filename:
            assert load_or_refuse(flipped(data)) is None


def flipped(place):
    return ZIPPED[:place] + bytes([ZIPPED[place] ^ 1]) + ZIPPED[place + 1 :]


GRID = torch.arange(12.0).view(3, 4)
VIEWS = saved(torch, [GRID, GRID[1:, ::2], torch.nn.Parameter(GRID.t())])


@seeded
@given(
    mangled(saved(torch, [GRID, GRID[1:, ::2]], _use_new_zipfile_serialization=False))
    | mangled(pickle_in(VIEWS)).map(lambda new: rezipped(VIEWS, {"data.pkl": new}))
)
def test_damage_that_no_checksum_catches_gives_no_view_out_of_bounds(content):
    loaded = load_or_refuse(content)
    for tensor in loaded if isinstance(loaded, list) else []:
        if isinstance(tensor, torch.Tensor) and tensor.numel():
            last = sum((size - 1) * step for size, step in zip(tensor.shape, tensor.stride(), strict=True))
            assert 0 <= tensor.storage_offset() + last < 12


class MakesAFolder:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.mkdir, (self.path,)


@pytest.mark.parametrize("zipped", [True, False])
def test_no_code_from_the_file_runs_unless_asked(zipped, tmp_path):
    content = saved(torch, MakesAFolder(tmp_path / "ran"), _use_new_zipfile_serialization=zipped)
    with pytest.raises(pickle.UnpicklingError, match=r"Weights only load failed.*mkdir"):
        torch.load(io.BytesIO(content))
    assert not (tmp_path / "ran").exists()
    torch.load(io.BytesIO(content), weights_only=False)
    assert (tmp_path / "ran").exists()


def test_a_file_cannot_change_the_packages_own_objects():
    sets_itemsize = b"\x80\x02ctorch\nfloat32\n}X\x08\0\0\0itemsizeK\x09sb."
    with pytest.raises(pickle.UnpicklingError, match="sets attributes on a dtype"):
        torch.load(io.BytesIO(rezipped(SEVEN, {"data.pkl": sets_itemsize})))
    assert torch.float32.itemsize == 4


@pytest.mark.parametrize("failure", [OSError("No space left on device"), KeyboardInterrupt(), None])
def test_a_failed_save_leaves_the_old_file_whole(failure, tmp_path, monkeypatch):
    def fail(descriptor):
        raise failure

    torch.save("old", tmp_path / "a.pth")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(type(failure) if failure else pickle.PicklingError):
        torch.save([torch.ones(9), None if failure else lambda: "cannot be pickled"], tmp_path / "a.pth")
    assert torch.load(tmp_path / "a.pth") == "old" and os.listdir(tmp_path) == ["a.pth"]


@pytest.mark.skipif(os.name == "nt", reason="links and modes are POSIX's")
def test_saving_keeps_a_link_and_the_files_mode(tmp_path):
    torch.save("old", tmp_path / "a.pth")
    (tmp_path / "a.pth").chmod(0o600)
    (tmp_path / "latest.pth").symlink_to("a.pth")
    torch.save("new", tmp_path / "latest.pth")
    assert torch.load(tmp_path / "a.pth") == "new" and (tmp_path / "a.pth").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("code", "error", "phrase"),
    [
        ("torch.save(1, folder / 'new' / 'a.pth')", RuntimeError, "Parent directory .*new does not exist"),
        ("torch.save(1, folder)", RuntimeError, "cannot be opened"),
        ("torch.save('a.pth', {})", AttributeError, "The object comes first"),
        ("torch.save(1, io.StringIO())", TypeError, "mode 'wb'"),
        ("torch.save(torch.eye(2).to_sparse(), io.BytesIO())", NotImplementedError, "to_dense"),
        ("torch.load(folder / 'a.pth')", FileNotFoundError, "a.pth"),
        ("torch.load({})", AttributeError, "a path or a binary file"),
        ("torch.load(io.StringIO())", TypeError, "mode 'rb'"),
        ("torch.save(1, buffer := io.BytesIO()), torch.load(buffer)", EOFError, r"seek\(0\)"),
        ("torch.load(io.BytesIO(SEVEN), lambda storage: storage)", RuntimeError, "map_location failed"),
    ],
)
def test_mistakes(code, error, phrase, tmp_path):
    with pytest.raises(error, match=phrase):
        eval(code, globals() | {"folder": tmp_path})
