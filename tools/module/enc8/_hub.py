"""Checkpoints on the Hugging Face Hub. Its library is slow to import, and is not until it has work."""

import contextlib
import json
import os
import re
import sys
from pathlib import Path
from typing import NamedTuple

from . import _cache
from ._files import Selection

# How long to wait for the hub, where the last answer that it gave will do.
_PATIENCE_SECONDS = 3


def is_name(source: object) -> bool:
    """Whether this is a model's name on the hub. Whatever exists here, or is named as a file is, is not."""
    return (
        isinstance(source, str)
        and re.fullmatch(r"(\w[\w.-]*/)?\w[\w.-]*", source, re.ASCII) is not None
        and not source.endswith((".enc8", ".safetensors", ".bin", ".pt", ".pth", ".ckpt", ".json"))
        and not os.path.lexists(source)
    )


def announce(message: str) -> None:
    if not _is_set("HF_HUB_DISABLE_PROGRESS_BARS"):
        print(f"enc8: {message}", file=sys.stderr, flush=True)


class Revision(NamedTuple):
    name: str
    asked: str  # a branch, a tag or a commit
    commit: str
    listing: list[str]
    listed_by_hub: bool = True

    def download(self, *, weights: bool = True) -> Path:
        """Fetches what the converter reads into the hub's own cache, and returns the folder there."""
        selection = Selection(self._fetch)
        folders = selection.add_settings()
        for folder in folders if weights else folders[1:]:
            selection.add_weights(folder)
        if not selection.files:
            raise FileNotFoundError(f"{self.name} has neither a config.json nor weights that enc8 reads")
        self.remember()
        name, path = next(iter(selection.files.items()))
        return path.parents[name.count("/")]

    def remember(self) -> None:
        """Makes this the revision to use when the hub cannot be asked."""
        for asked in (self.asked, self.commit) if self.listed_by_hub else ():
            if _recall(self.name, asked) != self._replace(asked=asked):
                with contextlib.suppress(OSError):  # a cache that cannot be written still serves
                    _cache.write(_record(self.name, asked), json.dumps([self.commit, self.listing]))

    def _fetch(self, file: str) -> Path | None:
        if file not in self.listing:
            return None
        from huggingface_hub import hf_hub_download, try_to_load_from_cache

        if not isinstance(try_to_load_from_cache(self.name, file, revision=self.commit), str):
            announce(f"downloading {file} of {self.name}")
        try:
            return Path(hf_hub_download(self.name, file, revision=self.commit, library_name="enc8"))
        except Exception as error:
            raise _explain(error, f"{file} of {self.name}") from error


def find(name: str, revision: str | None) -> Revision:
    """Asks the hub what a branch or tag is now. If it does not tell, its last answer holds."""
    asked = revision or "main"
    known = _recall(name, asked)
    if known and (known.commit == asked or _is_set("HF_HUB_OFFLINE")):
        return known
    from huggingface_hub import model_info

    try:
        info = model_info(name, revision=revision, timeout=_PATIENCE_SECONDS if known else 60)
    except Exception as error:
        if found := known or _find_snapshot(name, asked):
            return found
        raise _explain(error, name if revision is None else f"{name} at the revision {revision}") from error
    return Revision(name, asked, str(info.sha), [file.rfilename for file in info.siblings or []])


def _find_snapshot(name: str, asked: str) -> Revision | None:
    """What another library has downloaded, and would use without the hub."""
    from huggingface_hub import try_to_load_from_cache

    with contextlib.suppress(ValueError):  # not a valid name
        if isinstance(config := try_to_load_from_cache(name, "config.json", revision=asked), str):
            folder = Path(config).parent
            listing = sorted(file.relative_to(folder).as_posix() for file in folder.rglob("*"))
            return Revision(name, asked, folder.name, listing, listed_by_hub=False)
    return None


def _explain(error: Exception, subject: str) -> OSError:
    from huggingface_hub.errors import GatedRepoError, HFValidationError

    # The hub answers 401 for a name that does not exist, so as not to tell of private ones.
    status = getattr(getattr(error, "response", None), "status_code", None)
    if isinstance(error, GatedRepoError) or status == 403:
        return PermissionError(f"the hub denies access to {subject}; it may need a token in HF_TOKEN")
    if isinstance(error, HFValidationError) or status in (401, 404):
        return FileNotFoundError(f"{subject} is neither a file or folder here, nor on the hub")
    if isinstance(error, OSError) and error.errno is not None:  # such as a full disk
        return OSError(error.errno, f"could not download {subject}: {error.strerror}")
    return ConnectionError(f"{subject} is not in the cache, and could not be downloaded: {error}")


def _is_set(variable: str) -> bool:
    return os.environ.get(variable, "").upper() in ("1", "ON", "TRUE", "YES")


def _record(name: str, asked: str) -> Path:
    return _cache.folder_for(name) / f"{_cache.digest(asked)}.json"


def _recall(name: str, asked: str) -> Revision | None:
    try:
        return Revision(name, asked, *json.loads(_record(name, asked).read_bytes()))
    except (OSError, ValueError, TypeError):
        return None
