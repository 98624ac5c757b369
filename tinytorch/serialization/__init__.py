"""Checkpoints in PyTorch's own `.pth` format: a file written here opens there, and the other way round.

The format is a zip archive. One member is a pickle of the saved object, in which each tensor is only a shape,
strides and the key of a storage. Each storage is a further member of raw bytes. Tensors that shared memory
have the same key, so they share it again after loading.

>>> import io
>>> buffer = io.BytesIO()
>>> torch.save({"epoch": 3, "weight": torch.ones(2)}, buffer)
>>> torch.load(io.BytesIO(buffer.getvalue()))
{'epoch': 3, 'weight': tensor([1., 1.])}
"""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from typing import IO, Any

from tinytorch.core.public import publish
from tinytorch.serialization._format import ABSENT as _absent  # noqa: F401 (pickles find it here)
from tinytorch.serialization._read import read
from tinytorch.serialization._safe import add_safe_globals, clear_safe_globals, get_safe_globals, safe_globals
from tinytorch.serialization._write import write
from tinytorch.tensors import Tensor, device

__all__ = ["add_safe_globals", "clear_safe_globals", "get_safe_globals", "load", "safe_globals", "save"]

File = str | os.PathLike[str] | IO[bytes]
MapLocation = str | device | Mapping[str, str] | Callable[[Tensor, str], Tensor | None] | None


def save(
    obj: object, f: File, *, pickle_protocol: int = 2, _use_new_zipfile_serialization: bool = True
) -> None:
    """Writes `obj` to a path or a binary file. If that fails, a file already at the path is left whole."""
    write(obj, f, pickle_protocol, _use_new_zipfile_serialization)


def load(
    f: File, map_location: MapLocation = None, *, weights_only: bool | None = None, encoding: str = "utf-8"
) -> Any:
    """Reads what `save` or PyTorch wrote.

    Tensors return to the devices they were saved from, unless `map_location` says otherwise: a device, a
    dictionary such as `{"cuda:1": "cpu"}`, or a function of a storage and its saved location.

    Only tensors and plain Python data are rebuilt, and what `add_safe_globals` names. `weights_only=False`
    allows any object, such as a whole model, and with that allows the file to run any code: use it only on
    files that you trust.
    """
    return read(f, map_location, weights_only is None or weights_only, encoding)


publish(__name__, __all__)
