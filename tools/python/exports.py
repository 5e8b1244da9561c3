"""Files that are slow to make, and are made only where an earlier run has not left them."""

import contextlib
import pickle
import sys
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")

Run = Callable[[], Any]
Load = Callable[[int], Run]  # takes the number of threads
Export = Callable[[Path], Load]  # takes the folder that keeps its files


def kept(path: Path, write: Callable[[Path], object]) -> Path:
    """`write` may leave other files beside its own. `path` appears last, so its presence vouches for them."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as draft:
            write(Path(draft, path.name))
            for file in sorted(Path(draft).iterdir(), key=lambda file: file.name == path.name):
                file.replace(path.with_name(file.name))
    return path


def remembered(path: Path, compute: Callable[[], T]) -> T:
    value: T = pickle.loads(kept(path, lambda draft: draft.write_bytes(pickle.dumps(compute()))).read_bytes())
    return value


def export_peers(
    peers: Mapping[str, Callable[[Path], T]], folder: Path
) -> tuple[dict[str, T], dict[str, str]]:
    """The peers that can run, and the reason why each of the others cannot."""
    exported, left_out = {}, {}
    for peer, export in peers.items():
        failure = folder / f"{peer} failed.txt"  # kept too, since failing takes as long as exporting
        if failure.exists():
            left_out[peer] = failure.read_text(encoding="utf-8")
            continue
        try:
            with contextlib.redirect_stdout(sys.stderr):
                exported[peer] = export(folder)
        except ModuleNotFoundError as error:
            left_out[peer] = f"{error.name} is not installed"
        except Exception as error:  # exporters fail in their own ways, as LiteRT's does on GELU
            left_out[peer] = f"{type(error).__name__}: {error}".splitlines()[0]
            folder.mkdir(parents=True, exist_ok=True)
            failure.write_text(left_out[peer], encoding="utf-8")
    return exported, left_out
