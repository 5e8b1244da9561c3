import tracemalloc

import numpy as np
import pytest

import enc8
from support import ENCODERS, POST_RELU, assert_close, cases, python

STACK = ENCODERS / "post-relu"
CASES = cases(STACK)
# A fixture holds every input as floats.
KEYWORDS = {
    "key_padding_flags": ("key_padding_mask", bool),
    "key_padding_addends": ("key_padding_mask", np.float32),
    "src_flags": ("src_mask", bool),
    "src_addends": ("src_mask", np.float64),
    "attention_mask": ("attention_mask", np.int64),
    "token_types": ("token_types", np.int64),
    "ids": ("x", np.int64),
    "src": ("x", np.float32),
    "pos": ("pos", np.float32),
}


def keywords(case: dict[str, np.ndarray]) -> dict[str, object]:
    arrays = {name: case[key].astype(kind) for key, (name, kind) in KEYWORDS.items() if key in case}
    return arrays | {key: True for key in ("causal", "batch_first") if key in case}


@pytest.fixture
def stack() -> enc8.Model:
    return enc8.load(STACK, **POST_RELU)


@pytest.mark.parametrize("name", sorted(set(CASES) - {"zero_one_floats"}))
def test_masks_match_pytorch(stack: enc8.Model, name: str) -> None:
    assert_close(stack.run(**keywords(CASES[name])), CASES[name]["expected"])


@pytest.mark.parametrize("name", ["bert", "roberta", "vit", "whisper", "detr"])
def test_each_kind_of_input_matches_pytorch(name: str) -> None:
    model = enc8.load(ENCODERS / name, encoder_only=name == "detr")
    [case] = cases(ENCODERS / name).values()
    arrays = keywords(case)
    assert_close(model.run(**arrays), case["expected"])
    if "head" in case:
        assert_close(model.logits(arrays.pop("x"), **arrays), case["head"])


def test_makes_detrs_positions() -> None:
    model, case = enc8.load(ENCODERS / "detr", encoder_only=True), cases(ENCODERS / "detr")["grid"]
    arrays = keywords(case) | {"pos": None}
    assert_close(model.run(**arrays, sine_pos="4x5"), case["expected"])
    with pytest.raises(enc8.Error, match=r"needs the positions.*`sine_pos`"):
        model.run(**arrays)
    for spelling in ("4 by 5", "4x5x1", "1d-everywhere"):
        with pytest.raises(enc8.Error, match="expected HxW"):
            model.run(**arrays, sine_pos=spelling)


def test_any_order_and_type_gives_the_same_bits(stack: enc8.Model) -> None:
    x = CASES["plain"]["src"]
    expected = stack.run(x)
    unaligned = np.frombuffer(b"\0" + x.tobytes(), np.float32, offset=1).reshape(x.shape)
    for form in (np.asfortranarray(x), x[::-1].copy()[::-1], x.astype(">f8"), unaligned, x.tolist()):
        assert np.array_equal(stack.run(form), expected)


def test_the_input_is_never_written_to(stack: enc8.Model) -> None:
    x = CASES["plain"]["src"]
    before = x.copy()
    assert not np.array_equal(stack.run(x, sine_pos="1d-input"), stack.run(x))
    assert np.array_equal(x, before)


@pytest.mark.parametrize("batch_first", [True, False])
def test_many_batches_give_each_sample_its_own_bits(stack: enc8.Model, batch_first: bool) -> None:
    random = np.random.default_rng(0)
    x, hidden = random.standard_normal((701, 50, 32), np.float32), random.random((701, 50)) < 0.3
    alone = np.concatenate([stack.run(x[[i]], None, hidden[[i]], batch_first=True) for i in range(len(x))])
    order = (0, 1, 2) if batch_first else (1, 0, 2)
    together = stack.run(x.transpose(order), None, hidden, batch_first=batch_first)
    assert np.array_equal(together.transpose(order), alone)


def test_an_array_is_not_copied(stack: enc8.Model) -> None:
    x = np.ones((64, 64, 32), np.float32)
    stack.run(x)
    tracemalloc.start()
    stack.run(x)
    assert tracemalloc.get_traced_memory()[1] < x.nbytes / 10
    tracemalloc.stop()

    # Nor in C++, where one sample's mask of 64 MB would show.
    code = f"""
        import numpy, resource
        model = enc8.load(sys.argv[1], **{POST_RELU})
        x, mask = numpy.ones((4096, 1, 32), "f4"), numpy.full((4096, 4096), -2, "f4")
        before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        model.run(x, src_mask=mask)
        print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before)
    """
    assert int(python(code, STACK)) < 16 << 10


def test_refusals_leave_the_model_usable(stack: enc8.Model) -> None:
    x = CASES["padding"]["src"]
    with pytest.raises(enc8.Error, match="all 0 or 1, which is ambiguous"):
        stack.run(**keywords(CASES["zero_one_floats"]))
    with pytest.raises(enc8.Error, match="Pass batch_first=True for one sample"):
        stack.run(x[:1])
    with pytest.raises(enc8.Error, match="32 wide"):
        stack.run(x[..., :5])
    with pytest.raises(enc8.Error, match="takes floats"):
        stack.run(x.astype(int))
    with pytest.raises(enc8.Error, match="is empty"):
        stack.run(x[:0])
    with pytest.raises(enc8.Error, match="NaN"):
        stack.run(x * np.nan)
    with pytest.raises(enc8.Error, match="no pooling head"):
        stack.embed(x)
    with pytest.raises(enc8.Error, match="no tokenizer"):
        stack.tokenize("a text")
    with pytest.raises(TypeError, match="'mask'"):
        stack.embed(x, mask=x)
    with pytest.raises(TypeError, match="array of numbers"):
        stack.run("a text")
    assert_close(stack.run(CASES["plain"]["src"]), CASES["plain"]["expected"])
