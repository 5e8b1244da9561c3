import ctypes
import json
from pathlib import Path

import numpy as np
import pytest

import enc8
from support import ENCODERS, POST_RELU, ROOT, TEXTS, assert_close, cases, program, read_tensors

STACK = ENCODERS / "post-relu" / "model.safetensors"


class Bfloat16:
    """The upper halves of floats, offered through DLPack as torch offers its tensors."""

    def __init__(self, values: np.ndarray) -> None:
        self.halves = (values.view(np.uint32) >> 16).astype(np.uint16, order="F")

    def __dlpack__(self, **_: object) -> object:
        capsule = self.halves.__dlpack__()
        pointer_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
        tensor = pointer_of(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")
        # The type's code follows the data's address, the device and the rank.
        ctypes.c_uint8.from_address(tensor + ctypes.sizeof(ctypes.c_void_p) + 12).value = 4
        return capsule


def converted(checkpoint: object, tmp_path: Path, **settings: object) -> bytes:
    enc8.convert(checkpoint, tmp_path / "model.enc8", **settings)
    return (tmp_path / "model.enc8").read_bytes()


def test_keywords_are_the_commands_flags(tmp_path: Path) -> None:
    flags = "--heads 4 --norm post --activation relu --eps 1e-6 --bits 7 --no-skip-zeros".split()
    assert program("convert", STACK, *flags, "-o", tmp_path / "command.enc8").returncode == 0
    keywords = POST_RELU | {"eps": 1e-6, "bits": 7, "encoder_only": False, "prefix": None}
    assert (
        converted(STACK, tmp_path, skip_zeros=False, **keywords) == (tmp_path / "command.enc8").read_bytes()
    )
    assert (
        len(converted(STACK, tmp_path, skip_zeros=True, **keywords))
        > (tmp_path / "command.enc8").stat().st_size
    )


@pytest.mark.parametrize(
    "form",
    [
        np.asarray,
        np.asfortranarray,
        lambda tensor: np.repeat(tensor, 2, axis=-1)[..., ::2],
        lambda tensor: tensor[::-1].copy()[::-1],
        lambda tensor: tensor.astype(">f8"),
        lambda tensor: np.frombuffer(tensor.tobytes(), np.float32).reshape(tensor.shape),
    ],
    ids=["plain", "transposed", "strided", "reversed", "big-endian doubles", "read-only"],
)
def test_a_state_dict_gives_what_its_file_does(tmp_path: Path, form) -> None:
    state = {name: form(tensor) for name, tensor in read_tensors(STACK).items()}
    assert converted(state, tmp_path, **POST_RELU) == converted(STACK, tmp_path, **POST_RELU)


def test_bfloat16(tmp_path: Path) -> None:
    state = read_tensors(STACK)
    cut = {name: (tensor.view(np.uint32) & 0xFFFF0000).view(np.float32) for name, tensor in state.items()}
    halves = {name: Bfloat16(tensor) for name, tensor in state.items()}
    assert converted(halves, tmp_path, **POST_RELU) == converted(cut, tmp_path, **POST_RELU)


def test_training_state_and_the_current_folder_are_passed_over(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.chdir(ENCODERS / "bert")
    training = {"model": read_tensors(STACK), "epoch": 3, "note": "best so far"}
    assert converted(training, tmp_path, **POST_RELU) == converted(STACK, tmp_path, **POST_RELU)


def test_a_state_dict_takes_a_config(tmp_path: Path) -> None:
    folder = ENCODERS / "bert"
    state, case = read_tensors(folder / "model.safetensors"), cases(folder)["plain"]
    enc8.convert(state, tmp_path / "whole.enc8", config=folder)
    assert_close(enc8.load(tmp_path / "whole.enc8").logits(TEXTS, "good"), case["head"])

    enc8.convert(state, tmp_path / "ids.enc8", config=json.loads((folder / "config.json").read_text()))
    arrays = {name: case[name].astype(int) for name in ("attention_mask", "token_types")}
    assert_close(enc8.load(tmp_path / "ids.enc8").logits(case["ids"].astype(int), **arrays), case["head"])


def test_a_users_own_model_goes_from_input_to_logits(tmp_path: Path) -> None:
    sensor = ROOT / "examples" / "sensor"
    steps = {
        "input_linear": "project",
        "add_positions": "sinusoid",
        "pooling": "mean",
        "output_linear": "head",
    }
    model, windows = enc8.load(sensor / "sensor.pt", **steps), np.load(sensor / "windows.npy")
    expected = np.load(sensor / "logits.npy")
    assert_close(model.logits(windows), expected)
    assert [verdict.label for verdict in model.classify(windows)] == [
        model.labels[i] for i in expected.argmax(1)
    ]

    enc8.convert(STACK, tmp_path / "model.enc8", batch_first=False, **POST_RELU)
    assert enc8.load(tmp_path / "model.enc8").info["layout"] == "sequence first"


def test_writes_a_header_and_reports(tmp_path: Path) -> None:
    report = enc8.convert(STACK, header=tmp_path / "sensor.h", **POST_RELU)
    assert "sensor" in (tmp_path / "sensor.h").read_text()
    assert [setting.value for setting in report if setting.name == "heads"] == ["4"]


def test_refusals_leave_no_file(tmp_path: Path) -> None:
    state, name = read_tensors(STACK), "layers.0.linear1.weight"
    with pytest.raises(enc8.Error, match="`heads`"):
        converted(state, tmp_path)
    with pytest.raises(enc8.Error, match=f'"{name}" has a NaN'):
        converted(state | {name: state[name] * np.nan}, tmp_path, **POST_RELU)
    with pytest.raises(enc8.Error, match="already quantized"):
        converted(state | {name: state[name].astype(np.int8)}, tmp_path, **POST_RELU)
    with pytest.raises(enc8.Error, match="no tensors"):
        converted({}, tmp_path)
    with pytest.raises(enc8.Error, match="`heads`"):
        converted(state, tmp_path, **POST_RELU | {"heads": True})
    with pytest.raises(TypeError, match="a list is not"):
        converted([], tmp_path)
    with pytest.raises(TypeError, match="needs a path"):
        enc8.convert(state, **POST_RELU)
    assert not list(tmp_path.iterdir())


def test_a_torch_module(tmp_path: Path) -> None:
    torch = pytest.importorskip("torch")
    torch.manual_seed(0)
    layer = torch.nn.TransformerEncoderLayer(32, 4, 48, batch_first=True)
    module = torch.nn.TransformerEncoder(layer, 2).eval().bfloat16()
    enc8.convert(module, tmp_path / "model.enc8", **POST_RELU)
    assert converted(dict(module.named_parameters()), tmp_path, **POST_RELU) == converted(
        module, tmp_path, **POST_RELU
    )

    x = torch.randn(2, 9, 32).bfloat16().requires_grad_()
    expected = module.float()(x.float()).detach().numpy()
    assert_close(enc8.load(tmp_path / "model.enc8").run(x, batch_first=True), expected)
