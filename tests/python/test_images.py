import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import enc8
from support import DATA, ENCODERS, assert_close, cases, program

VIT = ENCODERS / "vit"
PHOTO = DATA / "detectors" / "wide.png"


def test_every_form_of_an_image_gives_the_same_logits() -> None:
    model, path = enc8.load(VIT), VIT / "first.png"
    logits = model.logits(path)
    assert_close(logits, cases(VIT)["plain"]["head"][0])

    pixels = np.asarray(Image.open(path))
    forms = [str(path), path.read_bytes(), Image.open(path), pixels, pixels.transpose(2, 0, 1)]
    forms += [bytearray(path.read_bytes()), memoryview(path.read_bytes())]
    for form in forms:
        assert np.array_equal(model.logits(form), logits)
    with path.open("rb") as file, pytest.raises(TypeError, match="BufferedReader is not an image"):
        model.logits(file)
    assert np.array_equal(model.logits(forms), [logits] * len(forms))
    assert np.array_equal(model.logits(np.stack([pixels, pixels])), [logits] * 2)
    assert model.logits([]).shape == (0, 5)
    assert model.classify(path).label == model.labels[logits.argmax()]


@pytest.mark.parametrize(
    "name", ["clear.gif", "l.png", "cmyk.jpg", "exif_over_xmp.jpg", "animated_alpha.webp"]
)
def test_a_pillow_image_gives_what_its_file_does(name: str) -> None:
    model, path = enc8.load(VIT), DATA / "images" / name
    assert np.array_equal(model.logits(Image.open(path)), model.logits(path))


def test_embeds_images() -> None:
    expected = cases(VIT)["plain"]["expected"][:1, 0]
    assert_close(enc8.load(VIT, pooling="first").embed([VIT / "first.png"]), expected)


def test_detects_as_the_command_does(tmp_path: Path) -> None:
    enc8.convert(DATA / "detectors" / "bottleneck", tmp_path / "detr.enc8")
    model = enc8.load(tmp_path / "detr.enc8")
    for size in (None, 64, None):
        flags = ["--threshold", 0, "--json", *(["--size", size] if size else [])]
        [entry] = json.loads(program("detect", tmp_path / "detr.enc8", "--image", PHOTO, *flags).stdout)
        found = model.detect(PHOTO, threshold=0, size=size)
        assert len(found) == model.info["queries"]
        for each, expected in zip(found, entry["objects"], strict=True):
            assert (each.label, each.class_id, each.score) == (
                expected["label"],
                expected["class"],
                expected["score"],
            )
            assert each.box == pytest.approx(expected["box"], abs=0.01)
    assert model.detect([Image.open(PHOTO), np.asarray(Image.open(PHOTO))], threshold=0) == [found, found]
    assert model.detect(PHOTO, threshold=1) == []
    for threshold in (50, float("nan")):
        with pytest.raises(enc8.Error, match="threshold"):
            model.detect(PHOTO, threshold=threshold)
    with pytest.raises(enc8.Error, match=r"detect\(\) gives its boxes"):
        model.classify(PHOTO)


def test_refusals() -> None:
    model = enc8.load(VIT)
    with pytest.raises(FileNotFoundError):
        model.classify("missing.jpg")
    with pytest.raises(enc8.Error, match=r"cut_baseline\.jpg"):
        model.classify(DATA / "images" / "cut_baseline.jpg")
    with pytest.raises(enc8.Error, match="uint8"):
        model.classify(np.ones((8, 12, 3)))
    with pytest.raises(enc8.Error, match="shape"):
        model.classify(np.ones((8, 12, 2), np.uint8))
    for channels in (3, 4):
        with pytest.raises(enc8.Error):
            model.classify(np.ones((0, 12, channels), np.uint8))
    with pytest.raises(enc8.Error, match="clip"):
        model.classify(Image.open(DATA / "images" / "l16.png"))
    with pytest.raises(enc8.Error, match=r"not a detector: classify\(\)"):
        model.detect(PHOTO)
    with pytest.raises(enc8.Error, match="does not take images"):
        enc8.load(ENCODERS / "sentence").embed(Image.open(PHOTO))
