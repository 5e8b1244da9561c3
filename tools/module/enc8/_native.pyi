import enum
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

_Path: TypeAlias = str | os.PathLike[str]
_Floats: TypeAlias = NDArray[np.float32]
_Image: TypeAlias = Path | bytes | NDArray[np.uint8]
_Texts: TypeAlias = tuple[str, ...]
_Span: TypeAlias = tuple[str, float, int, int, str]  # label, score, start, end, text

version: str
weight_files: list[str]

def run_program(arguments: list[str], fetch: Callable[[bytes], Path], /) -> int: ...
def is_model_file(path: _Path, /) -> bool: ...
def forget_threads() -> None: ...

class Output(enum.Enum):
    HIDDEN_STATES = 0
    EMBEDDINGS = 1
    LOGITS = 2
    RELEVANCE = 3

class Converter:
    def __init__(self, settings: Mapping[str, object], /) -> None: ...
    def convert(
        self, source: _Path, tensors: dict[str, object] | None, output: _Path | None, header: _Path | None, /
    ) -> list[tuple[str, str, str]]: ...

class Runner:
    def __init__(self, path: _Path, threads: int, copy: bool, /) -> None: ...
    def threads(self) -> int: ...
    def describe(self) -> str: ...
    def head_outputs(self) -> int: ...
    def labels(self) -> list[str]: ...
    def prompts(self) -> dict[str, str]: ...
    def judge(self, logits: _Floats, top: int, /) -> list[tuple[int, float, list[tuple[int, float]]]]: ...
    def answer_arrays(
        self,
        output: Output,
        arrays: dict[str, NDArray[Any]],
        sine_pos: str,
        batch_first: bool | None,
        causal: bool,
        skip_padded_rows: bool,
        /,
    ) -> _Floats: ...
    def answer_image(self, output: Output, image: _Image, /) -> _Floats: ...
    def answer_texts(
        self, output: Output, firsts: _Texts, seconds: _Texts | None, prompt: str | None, truncate: bool, /
    ) -> _Floats: ...
    def detect(
        self, image: _Image, threshold: float, size: int, /
    ) -> list[tuple[int, float, tuple[float, float, float, float]]]: ...
    def tag(self, texts: _Texts, simple: bool, /) -> list[list[_Span]]: ...
    def answer(
        self, questions: _Texts, contexts: _Texts, max_tokens: int, allow_empty: bool, /
    ) -> list[_Span]: ...
    def tokenize(self, text_or_pair: _Texts, truncate: bool, /) -> list[int]: ...
