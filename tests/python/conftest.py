import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import enc8
from support import ENCODERS, read_tensors


@pytest.fixture(autouse=True)
def cache(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Path:
    """No test sees the user's caches or token, or reaches any hub but its own."""
    monkeypatch.setenv("ENC8_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hf"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    for name in ("HF_HUB_CACHE", "HF_TOKEN", "HF_HUB_DISABLE_PROGRESS_BARS"):
        monkeypatch.delenv(name, raising=False)
    return tmp_path / "cache"


@pytest.fixture(scope="session")
def large_model(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """The sentence fixture, eight times as wide and with 8,192 positions: its time and memory can be seen."""
    folder = tmp_path_factory.mktemp("large") / "checkpoint"
    shutil.copytree(ENCODERS / "sentence", folder)
    config = json.loads((folder / "config.json").read_text())
    keys = {"hidden_size": 256, "intermediate_size": 1024, "max_position_embeddings": 8192}
    sizes = {config[key]: size for key, size in keys.items()}
    (folder / "config.json").write_text(json.dumps(config | keys))
    random = np.random.default_rng(0)
    state = {
        name: random.standard_normal([sizes.get(size, size) for size in tensor.shape], np.float32) / 16
        for name, tensor in read_tensors(folder / "model.safetensors").items()
    }
    enc8.convert(state, folder.parent / "large.enc8", config=folder)
    return folder.parent / "large.enc8"
