"""Converted models on the disk. A file appears whole or not at all, and is never written to afterwards."""

import contextlib
import functools
import hashlib
import os
import re
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path

from . import _native
from ._errors import Error


def root() -> Path:
    if chosen := os.environ.get("ENC8_CACHE"):
        return Path(chosen).expanduser()
    parent = os.environ.get("HF_HOME") or os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    return Path(parent).expanduser() / "enc8"


def digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:20]


def folder_for(source: str) -> Path:
    """For a hub name or an absolute path. The readable half is for whoever clears the cache."""
    readable = re.sub(r"[^\w.-]", "_", os.path.basename(source), flags=re.ASCII)[:60]
    return root().absolute() / f"{readable}-{digest(source)}"


@functools.cache
def converter_version() -> str:
    """Two builds of one release may convert differently, so this goes by the code itself."""
    return hashlib.sha256(Path(_native.__file__).read_bytes()).hexdigest()


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        Path(folder, path.name).write_text(text)
        os.replace(Path(folder, path.name), path)


def open_or_make(path: Path, threads: int, make: Callable[[Path], object]) -> _native.Runner:
    """Opens the model at `path`. If it is missing or damaged, one process makes it while the others wait."""

    def attempt() -> _native.Runner | None:
        with contextlib.suppress(Error):
            return _native.Runner(path, threads, False)
        return None

    if runner := attempt():
        return runner
    from filelock import FileLock

    with contextlib.ExitStack() as stack:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            stack.enter_context(FileLock(path.parent / "lock"))  # the system frees it if its holder dies
        except OSError as error:
            warnings.warn(f"enc8 cannot keep this model: {error}. Set ENC8_CACHE to a folder", stacklevel=4)
            path = Path(stack.enter_context(tempfile.TemporaryDirectory()), path.name)
        if runner := attempt():
            return runner
        path.unlink(missing_ok=True)
        make(path)
        return _native.Runner(path, threads, False)
