import argparse
import io
import pickle
import tarfile
import zipfile

import pytest

import tinytorch
from tests.support.checkpoints import saved

pytest_plugins = ["tests.support.libraries"]


def test_plain_things_need_no_permission(torch):
    things = [
        bytearray(b"\0\xff"),
        bytearray(),
        torch.strided,
        torch.sparse_coo,
        torch.int8,
        torch.FloatTensor,
    ]
    loaded = tinytorch.load(io.BytesIO(saved(torch, things)))
    assert loaded[:2] == things[:2]
    assert loaded[2:] == [tinytorch.strided, tinytorch.sparse_coo, tinytorch.int8, tinytorch.FloatTensor]
    assert torch.load(io.BytesIO(saved(tinytorch, loaded))) == things


@pytest.mark.parity
def test_a_dtype_that_we_lack_passes_through(pytorch):
    config = [pytorch.bfloat16, pytorch.complex64, pytorch.uint16, pytorch.sparse_csr]
    loaded = tinytorch.load(io.BytesIO(saved(pytorch, config)))
    assert repr(loaded) == repr(config)
    assert pytorch.load(io.BytesIO(saved(tinytorch, loaded))) == config
    assert pickle.loads(pickle.dumps(loaded[0])) is loaded[0]
    with pytest.raises(NotImplementedError, match=r"no torch\.bfloat16 tensors"):
        tinytorch.ones(1, dtype=loaded[0])


def test_classes_that_the_user_vouches_for(torch):
    file = saved(torch, [argparse.Namespace(lr=0.1), torch.nn.Linear(1, 2), torch.ones(2).max(0)])
    allowed = [argparse.Namespace, tinytorch.nn.Linear, tinytorch.return_types.max]
    with tinytorch.serialization.safe_globals(allowed):
        options, layer, pair = tinytorch.load(io.BytesIO(file))
    assert (options.lr, layer.weight.shape, pair.values.item()) == (0.1, (2, 1), 1)
    with pytest.raises(pickle.UnpicklingError, match=r"argparse.Namespace.*add_safe_globals"):
        tinytorch.load(io.BytesIO(file))


def test_permission_lasts_until_it_is_cleared(torch):
    file, before = saved(torch, argparse.Namespace(a=1)), torch.serialization.get_safe_globals()
    torch.serialization.add_safe_globals([(argparse.Namespace, "argparse.Namespace")])
    try:
        assert torch.load(io.BytesIO(file)).a == 1
    finally:
        torch.serialization.clear_safe_globals()
    with pytest.raises(pickle.UnpicklingError):
        torch.load(io.BytesIO(file))
    torch.serialization.add_safe_globals(before)


@pytest.mark.parametrize("header", [b'{"w":{}}', b'{ "w": {} }', b"{}      "])
def test_a_safetensors_file_is_named(header):
    with pytest.raises(pickle.UnpicklingError, match="a safetensors file"):
        tinytorch.load(io.BytesIO(len(header).to_bytes(8, "little") + header))


def test_a_tar_file_is_named():
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w") as archive:
        archive.addfile(tarfile.TarInfo("sys_info"))
    with pytest.raises(RuntimeError, match="a tar archive"):
        tinytorch.load(io.BytesIO(file.getvalue()))


def test_saved_data_is_aligned():
    content = saved(tinytorch, [tinytorch.ones(n, dtype=tinytorch.int8) for n in range(1, 13)])
    for member in zipfile.ZipFile(io.BytesIO(content)).infolist():
        at = member.header_offset
        lengths = (int.from_bytes(content[at + n : at + n + 2], "little") for n in (26, 28))
        assert (at + 30 + sum(lengths)) % 64 == 0
