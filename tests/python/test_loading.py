import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest

import enc8
from enc8 import _cache
from support import DATA, ENCODERS, POST_RELU, TEXTS, assert_close, cases, program, python

SENTENCE = ENCODERS / "sentence"
EXPECTED = cases(SENTENCE)["plain"]["head"]


def test_a_folder_is_converted_again_only_when_it_changes(tmp_path: Path, cache: Path) -> None:
    folder = shutil.copytree(SENTENCE, tmp_path / "модель")
    mean = enc8.load(folder).embed(TEXTS)
    assert_close(mean, EXPECTED)
    [first] = cache.rglob("*.enc8")
    written = first.stat().st_mtime_ns

    (folder / "notes.txt").write_text("of no concern to the converter")
    enc8.load(str(folder))
    assert first.stat().st_mtime_ns == written

    (folder / "1_Pooling" / "config.json").write_text('{"pooling_mode": "cls"}')
    assert not np.allclose(enc8.load(folder).embed(TEXTS), mean, atol=0.05)
    assert len(list(cache.rglob("*.enc8"))) == 1

    (folder / "adapter_config.json").write_text("{}")
    with pytest.raises(enc8.Error, match="adapter"):
        enc8.load(folder)


def test_another_converter_converts_again(cache: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    enc8.load(SENTENCE)
    monkeypatch.setattr(_cache, "converter_version", lambda: "another")
    enc8.load(SENTENCE)
    assert len(list(cache.rglob("*.enc8"))) == 2


@pytest.mark.parametrize("kept", [0, 3, 1000])
def test_a_damaged_cache_heals(cache: Path, kept: int) -> None:
    enc8.load(SENTENCE)
    [file] = cache.rglob("*.enc8")
    file.write_bytes(file.read_bytes()[:kept])
    assert_close(enc8.load(SENTENCE).embed(TEXTS), EXPECTED)


def test_a_cache_that_cannot_be_written_gives_a_warning(cache: Path) -> None:
    cache.write_text("a file in the folder's place")
    with pytest.warns(UserWarning, match="ENC8_CACHE"):
        model = enc8.load(SENTENCE)
    assert_close(model.embed(TEXTS), EXPECTED)


def test_a_model_file_may_be_written_over_while_in_use(tmp_path: Path, cache: Path) -> None:
    enc8.convert(SENTENCE, tmp_path / "model", bits=7)
    model = enc8.load(tmp_path / "model")
    before = model.embed(TEXTS)
    assert model.info["bits"] == 7
    with pytest.raises(enc8.Error, match="already converted, at 7 bits"):
        enc8.load(tmp_path / "model", bits=8)
    (tmp_path / "model").write_bytes(b"")
    assert np.array_equal(model.embed(TEXTS), before)
    assert not cache.exists()


def test_a_checkpoints_file_takes_settings() -> None:
    case = cases(ENCODERS / "post-relu")["plain"]
    model = enc8.load(ENCODERS / "post-relu" / "model.safetensors", **POST_RELU)
    assert_close(model.run(case["src"]), case["expected"])
    assert_close(pickle.loads(pickle.dumps(model)).run(case["src"]), case["expected"])


def test_format_1_opens() -> None:
    model = enc8.load(DATA / "format" / "1" / "sentence.enc8")
    assert model.info["format_version"] == 1
    assert_close(model.embed(TEXTS), EXPECTED)


def test_refusals(tmp_path: Path) -> None:
    for missing in ("missing.enc8", "./missing", tmp_path / "missing", ""):
        with pytest.raises(FileNotFoundError, match="No such file"):
            enc8.load(missing)
    (tmp_path / "cut.enc8").write_bytes((DATA / "format" / "1" / "sentence.enc8").read_bytes()[:500])
    with pytest.raises(enc8.Error, match=r"cut\.enc8"):
        enc8.load(tmp_path / "cut.enc8")
    with pytest.raises(enc8.Error, match="`bits`"):
        enc8.load(SENTENCE, bits=4)
    with pytest.raises(TypeError, match="'pooling_mode'"):
        enc8.load(SENTENCE, pooling_mode="mean")
    with pytest.raises(ValueError, match="threads must be at least 1"):
        enc8.load(SENTENCE, threads=0)
    with pytest.raises(enc8.Error, match="revision is for a name on the hub"):
        enc8.load(SENTENCE, revision="main")


def test_a_message_keeps_the_users_own_words(tmp_path: Path) -> None:
    (tmp_path / "my --heads").mkdir()
    with pytest.raises(enc8.Error, match="my --heads"):
        enc8.load(tmp_path / "my --heads")


def test_importing_is_light() -> None:
    heavy = {"numpy", "huggingface_hub", "filelock", "torch", "transformers", "PIL"}
    assert python(f"print({heavy!r} & set(sys.modules))") == "set()"


def test_ships_its_types() -> None:
    assert {"py.typed", "_native.pyi"} <= {file.name for file in Path(enc8.__file__).parent.iterdir()}


def test_the_commands_exit_codes() -> None:
    assert program("--version").stdout.strip() == enc8.__version__
    assert program("inspect", "missing.enc8").returncode == 1
    assert program("inspect").returncode == 2
