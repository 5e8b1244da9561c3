"""The enc8 program, called as a user calls it."""

import json
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Inputs = Mapping[str, Array]  # keyed by the flag of `enc8 run` that takes the array, without its dashes
Box = Sequence[float]  # x0, y0, x1, y1


class Detection(NamedTuple):
    label: int
    score: float
    box: Box


def call(program: str, *arguments: object, stdin: str | None = None) -> str:
    command = [program, *map(str, arguments)]
    return subprocess.run(command, check=True, input=stdin, stdout=subprocess.PIPE, encoding="utf-8").stdout


@dataclass(frozen=True)
class Bench:
    min_ms: float
    prepare_ms: float
    isa: str
    startup_ms: float = 0  # the part of `min_ms` that is not the work, where a whole process is timed


@dataclass(frozen=True)
class Model:
    """A model file, and the commands that take one. Their files are written beside it."""

    program: str
    path: Path

    def run(self, inputs: Inputs, threads: int = 1) -> Array:
        return self._call_for_array("run", *self.array_flags(inputs), "--threads", threads)

    def bench(self, input_flags: Sequence[object], threads: int, runs: int) -> Bench:
        report = json.loads(self._call("bench", *input_flags, "--threads", threads, "--runs", runs, "--json"))
        return Bench(report["min_ms"], report["prepare_ms"], report["isa"])

    def process_ms(self, command: str, texts: Sequence[str], threads: int) -> float:
        """The time of a whole process of `embed` or `classify`, from its start to its exit."""
        flags = [*self._text_flags(texts), "--threads", threads]
        flags += ["-o", self.path.with_name("output.npy")] if command == "embed" else []
        start = time.perf_counter()
        self._call(command, *flags)
        return 1e3 * (time.perf_counter() - start)

    def detect(self, photos: Sequence[Path], size: int | None = None) -> list[list[Detection]]:
        """Every query's box, however low its score."""
        flags = ["--image", *photos, "--threshold", 0, "--json", *(["--size", size] if size else [])]
        return [
            [Detection(each["class"], each["score"], each["box"]) for each in entry["objects"]]
            for entry in json.loads(self._call("detect", *flags))
        ]

    def embed(self, texts: Sequence[str]) -> Array:
        return self._call_for_array("embed", *self._text_flags(texts))

    def classify(self, texts: Sequence[str]) -> list[str]:
        verdicts = json.loads(self._call("classify", *self._text_flags(texts), "--json"))
        return [verdict["label"] for verdict in verdicts]

    def tag(self, texts: Sequence[str], aggregation: str) -> Any:
        flags = ["--text-file", self._write_lines("texts.txt", texts), "--aggregation", aggregation]
        return json.loads(self._call("tag", *flags, "--json"))

    def answer(self, questions: Sequence[str], contexts: Sequence[str]) -> Any:
        flags = ["--text-file", self._write_lines("texts.txt", questions)]
        flags += ["--pair-file", self._write_lines("contexts.txt", contexts)]
        return json.loads(self._call("answer", *flags, "--json"))

    def tokenize(self, texts: Sequence[str]) -> list[list[int]]:
        lines = self._call("tokenize", *self._text_flags(texts)).splitlines()
        return [[int(word) for word in line.split()] for line in lines]

    def array_flags(self, inputs: Inputs) -> list[object]:
        flags: list[object] = []
        for name, array in inputs.items():
            path = self.path.with_name(f"{name}.npy")
            np.save(path, np.ascontiguousarray(array))
            flags += [f"--{name}", path]
        return flags

    def _call(self, command: str, *flags: object) -> str:
        return call(self.program, command, self.path, *flags)

    def _call_for_array(self, command: str, *flags: object) -> Array:
        path = self.path.with_name("output.npy")
        self._call(command, *flags, "-o", path)
        output: Array = np.load(path)
        return output

    def _text_flags(self, texts: Sequence[str]) -> list[object]:
        return ["--text-file", self._write_lines("texts.txt", texts), "--truncate"]  # as the FP32 side does

    def _write_lines(self, name: str, texts: Sequence[str]) -> Path:
        path = self.path.with_name(name)
        path.write_text("".join(f"{text}\n" for text in texts), encoding="utf-8")
        return path


@contextmanager
def converted(program: str, checkpoint: Path, *flags: object) -> Iterator[Model]:
    """Converts afresh every time, so that no figure can come from an older enc8."""
    with tempfile.TemporaryDirectory(prefix="enc8-") as folder:
        path = Path(folder, "model.enc8")
        call(program, "convert", checkpoint, *flags, "-o", path)
        yield Model(program, path)
