"""From a checkpoint or a state dict to a model file."""

import errno
import json
import os
import sys
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Protocol

from . import _hub, _native
from ._errors import Error
from ._results import Setting

SettingValue = str | int | float | bool | None


class Module(Protocol):
    def state_dict(self) -> Mapping[str, Any]: ...


def convert(
    checkpoint: str | os.PathLike[str] | Mapping[str, Any] | Module,
    path: str | os.PathLike[str] | None = None,
    *,
    header: str | os.PathLike[str] | None = None,
    config: str | os.PathLike[str] | Mapping[str, Any] | None = None,
    revision: str | None = None,
    **settings: SettingValue,
) -> list[Setting]:
    """Quantizes a checkpoint into a model file, and returns the settings that it took, with their origins.

    Args:
        checkpoint: A hub name, a folder or a file; or a state dict of tensors or arrays, or its module.
        path: The model file.
        header: The model as an array in a C header, beside `path` or in its place.
        config: For a state dict: what config.json would hold, or the folder or hub name that has the config,
            the tokenizer and the image processor.
        revision: A branch, tag or commit on the hub.
        settings: The flags of `enc8 convert`, such as bits=7, heads=4, norm="pre" or input_linear="proj".
    """
    if not path and not header:
        raise TypeError("convert() needs a path or a header to write")
    converter = _native.Converter(stated(settings))

    def write(source: Path, tensors: dict[str, object] | None) -> list[Setting]:
        return [Setting(*line) for line in converter.convert(source, tensors, path, header)]

    if isinstance(checkpoint, str | os.PathLike):
        if config is not None:
            raise TypeError("config is for a state dict; a checkpoint has its own")
        return write(_fetch(checkpoint, revision, weights=True), None)

    if not isinstance(checkpoint, Mapping) and not hasattr(checkpoint, "state_dict"):
        raise TypeError(f"a {type(checkpoint).__name__} is not a path, a hub name or a state dict")
    tensors = dict(_tensors(checkpoint if isinstance(checkpoint, Mapping) else checkpoint.state_dict(), ""))
    if not tensors:
        raise Error("the state dict has no tensors")
    if isinstance(config, str | os.PathLike):
        return write(_fetch(config, revision, weights=False), tensors)
    with tempfile.TemporaryDirectory() as parent:
        folder = Path(parent, "state dict")
        folder.mkdir()
        if config is not None:
            (folder / "config.json").write_text(json.dumps(dict(config)))
        return write(folder, tensors)


def stated(settings: Mapping[str, SettingValue]) -> dict[str, SettingValue]:
    return {name: value for name, value in settings.items() if value is not None}


def local_path(source: str | os.PathLike[str], revision: str | None) -> Path:
    path = Path(source).expanduser()
    if not os.fspath(source) or not path.exists():
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), os.fspath(source))
    if revision is not None:
        raise Error(f"revision is for a name on the hub, and {path} is here")
    return path


def _fetch(source: str | os.PathLike[str], revision: str | None, *, weights: bool) -> Path:
    if isinstance(source, str) and _hub.is_name(source):
        return _hub.find(source, revision).download(weights=weights)
    return local_path(source, revision)


def _tensors(state: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, object]]:
    """Names are joined as in a file from torch.save. Only what cannot be read in place is copied."""
    numpy = sys.modules.get("numpy")
    for key, value in state.items():
        name = f"{prefix}{key}"
        if isinstance(value, Mapping):
            yield from _tensors(value, f"{name}.")
        elif numpy and isinstance(value, numpy.ndarray):
            plain = value.dtype.isnative and all(
                step >= 0 and step % value.itemsize == 0 for step in value.strides
            )
            yield name, value if plain else value.astype(value.dtype.newbyteorder("="), order="C")
        elif hasattr(value, "detach"):
            yield name, value.detach().cpu()
        elif hasattr(value, "__dlpack__"):
            yield name, value
