"""Running tensor code beside the student's, without disturbing it."""

import linecache
import warnings
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import tinytorch as torch
from tinytorch.core.generator import streams_restored
from tinytorch.core.watching import unwatched


@contextmanager
def undisturbed(seed: int = 0, library: Any = torch) -> Iterator[None]:
    """Run with a known seed, gradients on and warnings off, then put all three back. Also a decorator.

    If `library` is real PyTorch, the same goes for that too.
    """
    with streams_restored(), unwatched(), warnings.catch_warnings(action="ignore"), ExitStack() as stack:
        torch.manual_seed(seed)
        if library is not torch:
            stack.callback(library.set_rng_state, library.get_rng_state())
            library.default_generator.manual_seed(seed)
        for each in {torch, library}:
            stack.enter_context(each.inference_mode(False))
            stack.enter_context(each.enable_grad())
        yield


def run(code: str, names: dict[str, Any] | None = None) -> dict[str, Any]:
    """Run the very lines that a demo shows, so that its code and its picture cannot disagree.

    Returns the variables. Pass `names` to supply some, or to see those made before an error.
    `code` is ours: what a student types is parsed first, and never reaches here as text.

    >>> run("x = torch.ones(2) * 3")["x"]
    tensor([3., 3.])
    """
    names = {} if names is None else names
    names.setdefault("torch", torch)
    # Explained errors quote source lines, and look for them here, perhaps after other code has run.
    file = f"<demo {zlib.crc32(code.encode()):08x}>"
    linecache.cache[file] = (len(code), None, code.splitlines(keepends=True), file)
    exec(compile(code, file, "exec"), names)
    return names


def error_text(error: BaseException) -> str:
    """An error as the last line of its traceback would begin."""
    return f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0]}".removesuffix(": ")
