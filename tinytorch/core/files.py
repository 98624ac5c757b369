"""The one safe way to write a file: a reader finds the old contents or the new, never a part of either."""

import contextlib
import errno
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import IO


class FileChanged(OSError):
    """Someone else wrote to the file after we read it, so what they wrote was kept."""


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A new file that takes the place of `path` only once it is complete."""
    if path.exists() and not path.is_file():  # a pipe or a device has no old contents to protect
        with open(path, "wb") as file:
            yield file
    else:
        with _draft_of(path) as draft, _synced(draft) as file:
            yield file


def rewrite(path: Path, before: bytes | None, after: bytes) -> None:
    """Write `after`, provided that the file still holds `before`. None means that there was no file."""
    if path.exists() and not path.stat().st_mode & 0o222:  # the mark counts even for an administrator
        raise PermissionError(errno.EACCES, "it is read-only", str(path))
    with _draft_of(path) as draft:
        with _synced(draft) as file:
            file.write(after)
        if contents(path) != before:  # looked at last, to leave an editor the least time to save in
            raise FileChanged(errno.EBUSY, "it was changed while this command ran", str(path))


def contents(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None


@contextlib.contextmanager
def _draft_of(path: Path) -> Iterator[Path]:
    """A name beside `path` to write to. That file becomes `path` if all goes well, or else is removed."""
    if path.exists() and not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, "it is read-only", str(path))
    real = Path(os.path.realpath(path))  # a symbolic link stays a link
    draft = real.with_name(f".draft-{os.urandom(6).hex()}.tmp")
    try:
        yield draft
        if real.exists():
            shutil.copymode(real, draft)
            with contextlib.suppress(OSError, AttributeError):  # not everyone may, and Windows has no owners
                os.chown(draft, real.stat().st_uid, real.stat().st_gid)
        os.replace(draft, real)
    except OSError as error:
        if error.errno and error.filename in (None, str(draft)):
            raise OSError(error.errno, error.strerror, str(path)) from None  # the name that the user knows
        raise
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


@contextlib.contextmanager
def _synced(draft: Path) -> Iterator[IO[bytes]]:
    with open(draft, "xb") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())
