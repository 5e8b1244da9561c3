"""From a name, a checkpoint or a model file to a Model."""

import operator
import os
from pathlib import Path

from . import _cache, _hub, _native
from ._conversion import SettingValue, local_path, stated
from ._errors import Error
from ._files import Selection
from ._model import Model

# One text has too few tokens to keep more busy.
_DEFAULT_THREADS = 16


def load(
    source: str | os.PathLike[str],
    *,
    bits: int | None = None,
    threads: int | None = None,
    revision: str | None = None,
    **settings: SettingValue,
) -> Model:
    """Opens a model file, or converts a checkpoint and keeps the result for the next time.

    Args:
        source: A name on the Hugging Face Hub, a checkpoint's folder or file, or a model file.
        bits: Of the weights: 8, the default, or 7 for more speed on many CPUs and less accuracy.
        threads: For each call. The default is one for each core that the process may use, up to 16.
        revision: A branch, tag or commit on the hub.
        settings: As for `convert`.
    """
    threads = _DEFAULT_THREADS if threads is None else operator.index(threads)
    if threads < 1:
        raise Error(f"threads must be at least 1, not {threads}")
    chosen = stated({"bits": 8 if bits is None else bits, **settings})
    converter = _native.Converter(chosen)
    recipe = sorted((name, str(value)) for name, value in chosen.items())

    if isinstance(source, str) and _hub.is_name(source):
        found = _hub.find(source, revision)
        runner = _load_from_hub(found, converter, recipe, threads)
        return Model(runner, source, {**chosen, "revision": found.commit})

    path = local_path(source, revision).absolute()
    if not _native.is_model_file(path):
        return Model(_load_checkpoint(path, converter, recipe, threads), str(path), chosen)
    # The user may write over this file while the model is in use, so it is read and not mapped.
    model = Model(_native.Runner(path, threads, True), str(path), {})
    if stated(settings) or bits not in (None, model.info["bits"]):
        raise Error(
            f"{path} is already converted, at {model.info['bits']} bits: settings are for a checkpoint"
        )
    return model


def _load_from_hub(
    found: _hub.Revision, converter: _native.Converter, recipe: object, threads: int
) -> _native.Runner:
    def make(output: Path) -> None:
        folder = found.download()
        _hub.announce(f"converting {found.name}")
        converter.convert(folder, None, output, None)

    key = _cache.digest(found.commit, sorted(found.listing), recipe, _cache.converter_version())
    runner = _cache.open_or_make(_cache.folder_for(found.name) / f"{key}.enc8", threads, make)
    found.remember()
    return runner


def _load_checkpoint(
    path: Path, converter: _native.Converter, recipe: object, threads: int
) -> _native.Runner:
    folder, key = _cache.folder_for(str(path)), _cache.digest(recipe, _cache.converter_version())

    def make(output: Path) -> None:
        converter.convert(path, None, output, None)
        # Training saves over its checkpoint again and again.
        for earlier in set(output.parent.glob(f"{key}-*.enc8")) - {output}:
            earlier.unlink(missing_ok=True)

    return _cache.open_or_make(folder / f"{key}-{_cache.digest(_stamps(path))}.enc8", threads, make)


def _stamps(checkpoint: Path) -> list[object]:
    """What changes whenever a file that the converter reads is added, removed or written to."""
    root, named = (checkpoint, None) if checkpoint.is_dir() else (checkpoint.parent, checkpoint.name)
    selection = Selection(lambda name: root / name if os.path.lexists(root / name) else None)
    for folder in selection.add_settings():
        selection.add_weights(folder)
    selection.add_weights("", named)
    found = {name: os.stat(path, follow_symlinks=path.exists()) for name, path in selection.files.items()}
    return [
        (name, file.st_ino, file.st_size, file.st_mtime_ns, file.st_ctime_ns) for name, file in found.items()
    ]
