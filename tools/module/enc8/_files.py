"""Which of a checkpoint's files the converter reads, whether they are on a disk or still on the hub."""

import contextlib
import json
import posixpath
from collections.abc import Callable
from pathlib import Path
from typing import Any

from . import _native

_SENTENCE_MODELS = "bert roberta distilbert camembert albert xlm-roberta xlnet".split()

# The converter also looks for some of these only to refuse them.
SETTINGS = [
    *"""adapter_config.json added_tokens.json chat_template.jinja config.json modules.json
    config_sentence_transformers.json preprocessor_config.json processor_config.json special_tokens_map.json
    tokenizer.json tokenizer_config.json""".split(),
    *(f"sentence_{model}_config.json" for model in _SENTENCE_MODELS),
]
# tokenizer.json takes their place.
VOCABULARIES = "merges.txt sentencepiece.bpe.model spiece.model tokenizer.model vocab.json vocab.txt".split()


class Selection:
    """Asks `locate` for each file that may matter, by its name in the checkpoint. It gives None for one that
    is absent. Settings that make no sense are passed over here, since the converter refuses them."""

    def __init__(self, locate: Callable[[str], Path | None]) -> None:
        self._locate = locate
        self.files: dict[str, Path] = {}

    def add_settings(self) -> list[str]:
        """Returns the folders that may hold weights: one for each module of sentence-transformers."""
        modules = self._read("modules.json", list)
        paths = [module.get("path") for module in modules if isinstance(module, dict)]
        folders = [path for path in paths if isinstance(path, str)] or [""]
        for folder in dict.fromkeys(["", *folders]):
            for name in SETTINGS:
                self._add(folder, name)
            if not self._add(folder, "tokenizer.json"):
                for name in VOCABULARIES:
                    self._add(folder, name)
        return folders

    def add_weights(self, folder: str, name: object = None) -> None:
        """Adds the file of this name, or else the one that the converter would choose, with its shards."""
        name = name or self._read(posixpath.join(folder, "config.json"), dict).get("transformers_weights")
        choices = [name] if isinstance(name, str) else _native.weight_files
        chosen = next(filter(None, (self._add(folder, choice) for choice in choices)), "")
        shards = self._read(chosen, dict).get("weight_map") if chosen.endswith(".json") else None
        for shard in shards.values() if isinstance(shards, dict) else []:
            self._add(posixpath.dirname(chosen), str(shard))

    def _add(self, *parts: str) -> str | None:
        name = posixpath.normpath(posixpath.join(*parts))
        if name not in self.files and (path := self._locate(name)):
            self.files[name] = path
        return name if name in self.files else None

    def _read(self, name: str, kind: type) -> Any:
        contents = None
        if added := self._add(name):
            with contextlib.suppress(OSError, ValueError, RecursionError):
                contents = json.loads(self.files[added].read_bytes())
        return contents if isinstance(contents, kind) else kind()
