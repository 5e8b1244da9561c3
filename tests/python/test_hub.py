"""The hub's library reads its settings on import, so each load here is a process."""

import json
import re
import shutil
import signal
import threading
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pytest

from enc8 import _files
from mock_hub import NAME, Hub
from support import (
    ENCODERS,
    ROOT,
    TEXTS,
    assert_close,
    cases,
    finish,
    program,
    python,
    read_tensors,
    safetensors,
    start,
)

SENTENCE = ENCODERS / "sentence"
NEEDED = {
    file.relative_to(SENTENCE).as_posix(): file.read_bytes()
    for file in SENTENCE.rglob("*.*")
    if file.name != "cases.safetensors"
}
CLUTTER = dict.fromkeys(
    """README.md pytorch_model.bin tf_model.h5 rust_model.ot onnx/model.onnx onnx/config.json data_config.json
    openvino/openvino_model.bin model.fp16.safetensors train_script.py""".split(),
    b"not for enc8",
)
EXPECTED = cases(SENTENCE)["plain"]["head"]
EMBED = f"import json; print(enc8.load({NAME!r}, **json.loads(sys.argv[1])).embed({TEXTS!r}).tolist())"


@pytest.fixture
def hub(monkeypatch: pytest.MonkeyPatch) -> Iterator[Hub]:
    server = Hub()
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("HF_HUB_OFFLINE")
    yield server
    server.stop()


def parsed(output: str) -> np.ndarray:
    return np.array(json.loads(output), np.float32)


def embed(**keywords: object) -> np.ndarray:
    return parsed(python(EMBED, json.dumps(keywords)))


def models_in(cache: Path) -> dict[Path, int]:
    return {file: file.stat().st_mtime_ns for file in cache.rglob("*.enc8")}


def test_downloads_what_it_needs_and_converts_once(hub: Hub, cache: Path) -> None:
    hub.publish(NEEDED | CLUTTER)
    output, errors = start(EMBED, "{}").communicate()
    assert_close(parsed(output), EXPECTED)
    assert sorted(hub.downloads) == sorted(NEEDED)
    assert f"downloading model.safetensors of {NAME}" in errors

    first = models_in(cache)
    assert start(EMBED, "{}").communicate() == (output, "")
    assert len(hub.downloads) == len(NEEDED)
    assert models_in(cache) == first


def test_follows_module_folders_and_shards(hub: Hub) -> None:
    tensors = read_tensors(SENTENCE / "model.safetensors")
    places = {name: f"model-{index % 2}.safetensors" for index, name in enumerate(tensors)}
    inner = {name: NEEDED[name] for name in ("config.json", "tokenizer_config.json", "vocab.txt")}
    inner["model.safetensors.index.json"] = json.dumps({"weight_map": places}).encode()
    for shard in set(places.values()):
        inner[shard] = safetensors({name: tensors[name] for name in places if places[name] == shard})
    needed = {f"0_Transformer/{name}": contents for name, contents in inner.items()}
    needed["1_Pooling/config.json"] = NEEDED["1_Pooling/config.json"]
    needed["modules.json"] = NEEDED["modules.json"].replace(b'"path": ""', b'"path": "0_Transformer"')
    hub.publish(needed | CLUTTER | {"0_Transformer/pytorch_model.bin": b"not for enc8"})
    assert_close(embed(), EXPECTED)
    assert sorted(hub.downloads) == sorted(needed)


def test_knows_every_file_that_the_converter_looks_for() -> None:
    sources = [file for part in ("import", "vocabulary") for file in (ROOT / "tools" / part).rglob("*.[ch]*")]
    pattern = r'["|]([a-z][\w.-]*\.(?:json|txt|model|jinja))(?=["|])'
    named = {name for file in sources for name in re.findall(pattern, file.read_text())}
    assert "config.json" in named
    assert named - {*_files.SETTINGS, *_files.VOCABULARIES} <= {"conv_encoder.model"}  # a module of DETR


def test_caches_by_revision_and_settings(hub: Hub, cache: Path) -> None:
    old = hub.publish(NEEDED)
    mean = embed()
    hub.publish(NEEDED | {"1_Pooling/config.json": b'{"pooling_mode": "cls"}'})
    assert not np.allclose(embed(), mean, atol=0.05)
    assert not np.array_equal(embed(revision=old, bits=7), mean)
    assert len(models_in(cache)) == 3
    assert hub.downloads.count("model.safetensors") == 1

    asked = hub.requests
    assert np.array_equal(embed(revision=old), mean)
    assert hub.requests == asked
    assert len(models_in(cache)) == 3


def test_works_offline_once_cached(hub: Hub, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    hub.publish(NEEDED)
    online = embed()
    hub.stop()
    assert_close(embed(pooling="mean"), EXPECTED)  # converts again, from the files that it has
    shutil.rmtree(tmp_path / "hf")
    assert np.array_equal(embed(), online)
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert python(f"enc8.load({NAME!r}); print('huggingface_hub' in sys.modules)") == "False"


def test_uses_another_librarys_download_offline(hub: Hub, tmp_path: Path) -> None:
    commit = hub.publish(NEEDED)
    repository = tmp_path / "hf" / "hub" / "models--someone--tiny"
    shutil.copytree(SENTENCE, repository / "snapshots" / commit)
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(commit)
    hub.stop()
    assert_close(embed(), EXPECTED)


def test_processes_at_once_share_one_conversion(hub: Hub, cache: Path) -> None:
    hub.publish(NEEDED)
    results = [process.communicate() for process in [start(EMBED, "{}") for _ in range(3)]]
    for output, _ in results:
        assert_close(parsed(output), EXPECTED)
    assert sum("converting" in errors for _, errors in results) == 1
    assert sorted(hub.downloads) == sorted(NEEDED)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_survives_an_interrupt(hub: Hub, cache: Path, number: int) -> None:
    hub.publish(NEEDED)
    hub.stall = "model.safetensors"
    victim = start(EMBED, "{}")
    assert hub.stalled.wait(60)
    hub.stall = ""
    waiting = start(EMBED, "{}")
    victim.send_signal(number)
    victim.communicate(timeout=60)
    assert victim.returncode == -number
    assert_close(parsed(finish(waiting)), EXPECTED)
    assert len(models_in(cache)) == 1


def test_failures_are_ordinary_exceptions(hub: Hub) -> None:
    code = """
        for name in sys.argv[1:]:
            try:
                enc8.load(name)
            except Exception as error:
                print(type(error).__name__, error)
    """
    hub.publish(CLUTTER | {"config.json": NEEDED["config.json"], "adapter_config.json": b"{}"})
    missing, adapter = python(code, "someone/else", NAME).splitlines()
    assert missing.startswith("FileNotFoundError someone/else is neither")
    assert re.match("Error .* describes an adapter", adapter)
    hub.stop()
    assert python(code, "someone/else").startswith("ConnectionError someone/else is not in the cache")


def test_the_command_takes_a_hub_name(hub: Hub, tmp_path: Path) -> None:
    hub.publish(NEEDED | CLUTTER)
    assert program("convert", NAME, "-o", tmp_path / "hub.enc8").returncode == 0
    assert program("convert", SENTENCE, "-o", tmp_path / "local.enc8").returncode == 0
    assert (tmp_path / "hub.enc8").read_bytes() == (tmp_path / "local.enc8").read_bytes()
    assert (
        program(
            "check", tmp_path / "hub.enc8", "--against", NAME, "--text-file", "-", stdin="a cat"
        ).returncode
        == 0
    )

    refused = program("convert", "someone/else", "-o", tmp_path / "other.enc8")
    assert refused.returncode == 1
    assert refused.stderr.startswith("enc8: someone/else is neither")


def test_a_state_dict_takes_only_settings_from_the_hub(hub: Hub, tmp_path: Path) -> None:
    hub.publish(NEEDED)
    np.savez(tmp_path / "state.npz", **read_tensors(SENTENCE / "model.safetensors"))
    code = f"""
        import numpy
        enc8.convert(numpy.load(sys.argv[1]), sys.argv[2], config={NAME!r})
        print(enc8.load(sys.argv[2]).embed({TEXTS!r}).tolist())
    """
    assert_close(parsed(python(code, tmp_path / "state.npz", tmp_path / "model.enc8")), EXPECTED)
    assert "model.safetensors" not in hub.downloads
