"""Fixtures' files, and processes of their own for what a test cannot do to itself."""

import json
import subprocess
import sys
import textwrap
from collections import defaultdict
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT / "tests" / "data"
ENCODERS = DATA / "encoders"
TEXTS = ["The cats sat on a mat.", "", "bad dog", "a zebra ran"]  # as in make_encoders.py
POST_RELU = {"heads": 4, "norm": "post", "activation": "relu"}


def read_tensors(path: Path) -> dict[str, np.ndarray]:
    """Of a safetensors file."""
    data = path.read_bytes()
    start = 8 + int.from_bytes(data[:8], "little")
    entries = json.loads(data[8:start])
    entries.pop("__metadata__", None)
    return {
        name: np.frombuffer(
            data[start:][slice(*entry["data_offsets"])], {"F32": "f4", "F16": "f2"}[entry["dtype"]]
        )
        .reshape(entry["shape"])
        .copy()
        for name, entry in entries.items()
    }


def safetensors(tensors: dict[str, np.ndarray]) -> bytes:
    entries, data = {}, bytearray()
    for name, tensor in tensors.items():
        start = len(data)
        data += tensor.astype("<f4").tobytes()
        entries[name] = {"dtype": "F32", "shape": tensor.shape, "data_offsets": [start, len(data)]}
    header = json.dumps(entries).encode()
    return len(header).to_bytes(8, "little") + header + data


def cases(folder: Path) -> dict[str, dict[str, np.ndarray]]:
    """Inputs, with what PyTorch gives for them."""
    found = defaultdict(dict)
    for name, tensor in read_tensors(folder / "cases.safetensors").items():
        case, key = name.split("/")
        found[case][key] = tensor
    return dict(found)


def assert_close(actual: np.ndarray, expected: np.ndarray) -> None:
    """Within int8's noise for the tiny fixtures. A wrong mask or axis gives under 15 dB."""
    assert actual.dtype == np.float32
    assert actual.shape == expected.shape
    assert 10 * np.log10(np.sum(expected**2) / np.sum((actual - expected) ** 2)) > 25


def start(code: str, *arguments: object) -> subprocess.Popen[str]:
    # A shell's background job inherits SIGINT as ignored.
    prelude = "import signal, sys, enc8; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
    command = [sys.executable, "-c", prelude + textwrap.dedent(code), *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def finish(process: subprocess.Popen[str], seconds: float = 120) -> str:
    try:
        output, errors = process.communicate(timeout=seconds)
    finally:
        process.kill()
    assert process.returncode == 0, errors
    return output.strip()


def python(code: str, *arguments: object) -> str:
    return finish(start(code, *arguments))


def program(*arguments: object, stdin: str = "") -> subprocess.CompletedProcess[str]:
    """The command that the package installs."""
    command = [Path(sys.executable).with_name("enc8"), *map(str, arguments)]
    return subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8", timeout=120)
