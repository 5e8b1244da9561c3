import json
import shutil
import signal
import time
from pathlib import Path

import numpy as np
import pytest

import enc8
from support import DATA, ENCODERS, TEXTS, assert_close, cases, finish, program, read_tensors, start

SENTENCE, BERT, HEADS = ENCODERS / "sentence", ENCODERS / "bert", DATA / "heads"
# Longer than the fixtures' 24 positions, and with code points of several bytes.
STORY = "Thé cat sat on a mat. 😀 Bad dogs ran. " * 5


def with_modules(name: str, tmp_path: Path) -> enc8.Model:
    shutil.copytree(SENTENCE, tmp_path / name)
    return enc8.load(shutil.copytree(HEADS / name, tmp_path / name, dirs_exist_ok=True))


def with_head(task: str, tmp_path: Path) -> Path:
    name, folder = f"bert {task}", shutil.copytree(BERT, tmp_path / "checkpoint")
    settings = json.loads((HEADS / "tasks.json").read_text())[name]["settings"]
    config = json.loads((folder / "config.json").read_text()) | settings
    (folder / "config.json").write_text(json.dumps(config | {"label2id": {"no": 0, "yes": 1}}))
    state = {
        key: value
        for key, value in read_tensors(BERT / "model.safetensors").items()
        if "classifier" not in key
    }
    for key, value in read_tensors(HEADS / "tasks.safetensors").items():
        if key.startswith(f"{name}/") and not key.endswith("logits"):
            state[key.split("/")[1]] = value
    enc8.convert(state, tmp_path / "model.enc8", config=folder)
    return tmp_path / "model.enc8"


def test_embeds_any_collection_of_texts() -> None:
    model = enc8.load(SENTENCE)
    vectors = model.embed(TEXTS)
    assert_close(vectors, cases(SENTENCE)["plain"]["head"])
    for form in (tuple(TEXTS), iter(TEXTS), np.array(TEXTS), np.array(TEXTS, object)):
        assert np.array_equal(model.embed(form), vectors)
    assert np.array_equal(model.embed(TEXTS[0]), vectors[0])
    assert model.embed([]).shape == (0, 32)
    assert np.array_equal(model.embed(TEXTS * 3000), np.tile(vectors, (3000, 1)))


def test_tokenizes() -> None:
    case = cases(BERT)["plain"]
    model = enc8.load(BERT)
    assert model.tokenize(TEXTS[0], "good") == case["ids"][0].tolist()
    assert len(model.tokenize(STORY, truncate=np.True_)) == model.info["max_tokens"]


def test_classifies_pairs() -> None:
    model, expected = enc8.load(BERT), cases(BERT)["plain"]["head"]
    assert_close(model.logits(TEXTS, ["good"] * 4), expected)
    scores = np.exp(expected) / np.exp(expected).sum(axis=1, keepdims=True)
    verdicts = model.classify(TEXTS, "good", top=3)
    for verdict, row in zip(verdicts, scores, strict=True):
        assert dict(verdict.labels) == pytest.approx(dict(zip(model.labels, row, strict=True)), abs=0.02)
        assert (
            (verdict.label, verdict.score)
            == verdict.labels[0]
            == max(verdict.labels, key=lambda each: each.score)
        )
    assert model.classify(TEXTS[0], "good").labels == verdicts[0].labels[:1]
    assert model.classify([]) == model.classify([], "good") == model.classify("good", []) == []
    assert model.labels[2] == "été"


def test_prompts(tmp_path: Path) -> None:
    model, expected = with_modules("dense", tmp_path), read_tensors(HEADS / "dense" / "expected.safetensors")
    assert model.prompts == {"query": "the cat ", "document": "bad"}
    for key, prompt in {"default": None, "document": "document", "none": ""}.items():
        assert_close(model.embed(TEXTS, prompt=prompt), expected[key])
    with pytest.raises(enc8.Error, match="query"):
        model.embed(TEXTS, prompt="passage")


def test_reranks(tmp_path: Path) -> None:
    model = with_modules("reranker", tmp_path)
    assert_close(
        model.rerank("good", TEXTS), read_tensors(HEADS / "reranker" / "expected.safetensors")["default"]
    )
    assert model.rerank("good", []).shape == (0,)
    with pytest.raises(enc8.Error, match="one output"):
        enc8.load(BERT).rerank("good", TEXTS)


def test_tags_as_the_command_does(tmp_path: Path) -> None:
    file = with_head("TokenClassification", tmp_path)
    model, texts = enc8.load(file), [STORY, "", "bad dog"]
    for aggregation in ("simple", "first"):
        flags = ["--text-file", "-", "--aggregation", aggregation, "--json"]
        expected = json.loads(program("tag", file, *flags, stdin="\n".join(texts)).stdout)
        found = model.tag(texts, aggregation=aggregation)
        assert [[entity._asdict() for entity in entities] for entities in found] == expected
    assert model.tag(STORY) == found[0]
    assert found[0][-1].end > len(STORY) - 10
    assert all(STORY[entity.start : entity.end] == entity.text for entity in found[0])


def test_answers_as_the_command_does(tmp_path: Path) -> None:
    file = with_head("QuestionAnswering", tmp_path)
    model, questions = enc8.load(file), ["a cat", "bad dog"]
    (tmp_path / "context.txt").write_text(STORY, encoding="utf-8")
    flags = ["--text-file", "-", "--pair-file", tmp_path / "context.txt", "--json"]
    answers = model.answer(questions, STORY)
    expected = json.loads(program("answer", file, *flags, stdin="\n".join(questions)).stdout)
    assert [answer._asdict() for answer in answers] == expected
    assert model.answer(questions[1], STORY) == answers[1]
    assert model.answer(questions[1], STORY, allow_empty=np.False_) == answers[1]
    assert STORY[answers[1].start : answers[1].end] == answers[1].text != ""
    assert " " not in model.answer(questions[0], STORY, max_tokens=1).text


def test_ctrl_c_ends_the_tagging_of_one_text(tmp_path: Path) -> None:
    code = """
        model, text = enc8.load(sys.argv[1]), "a cat sat. " * 20_000_000
        try:
            print(flush=True)
            model.tag(text)
        except KeyboardInterrupt:
            print("interrupted")
    """
    process = start(code, with_head("TokenClassification", tmp_path))
    process.stdout.readline()
    time.sleep(0.3)
    process.send_signal(signal.SIGINT)
    assert finish(process, seconds=20) == "interrupted"


def test_a_long_text_is_refused_by_its_index_or_cut_on_request() -> None:
    model, texts = enc8.load(SENTENCE), [*TEXTS * 3000, "cat " * 23]
    with pytest.raises(enc8.Error, match=r"^text 12000: .* 24 tokens.*truncate=True"):
        model.embed(texts)
    assert np.array_equal(model.embed(texts, truncate=True)[-1], model.embed("cat " * 22))


def test_a_session_grows_for_more_tokens_than_the_text_has_bytes(tmp_path: Path) -> None:
    folder = shutil.copytree(SENTENCE, tmp_path / "prompted")
    (folder / "config_sentence_transformers.json").write_text(json.dumps({"prompts": {"long": "cat " * 20}}))
    for truncate in (False, True):
        model = enc8.load(folder)
        assert np.array_equal(model.embed("", prompt="long", truncate=truncate), model.embed("cat " * 20))


def test_refusals() -> None:
    model = enc8.load(SENTENCE)
    with pytest.raises(TypeError, match=r"text 1 .* NoneType"):
        model.embed(["a cat", None])
    with pytest.raises(TypeError, match="bytes"):
        model.embed(b"a cat")
    with pytest.raises(UnicodeEncodeError):
        model.embed("\ud800")
    with pytest.raises(TypeError, match="'batch_size'"):
        model.embed(TEXTS, batch_size=8)
    for task in (model.classify, model.tag, model.detect):
        with pytest.raises(enc8.Error, match=r"embed\(\) gives its embeddings"):
            task(__file__)
    with pytest.raises(enc8.Error, match="do not make pairs"):
        enc8.load(BERT).classify(TEXTS, TEXTS[:2])
