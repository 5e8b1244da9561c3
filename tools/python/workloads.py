"""Real inputs for real models, with the FP32 outputs that transformers gives for them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import skimage.data
import torch
import transformers as hf
from PIL import Image

import checkpoints
import corpora
from program import Array, Inputs


@dataclass(frozen=True)
class Workload:
    checkpoint: Path
    inputs: Inputs  # for enc8
    layer_inputs: tuple[torch.Tensor, ...]  # for the peers: what the first layer sees, batch first
    expected: Array  # batch first
    sequence_first: bool = False  # the layout of `inputs` and of enc8's output

    @property
    def padded(self) -> bool:
        return "key-padding-mask" in self.inputs


@dataclass(frozen=True)
class Recipe:
    make: Callable[..., Workload]
    data: str | None = None  # the command-line option whose file `make` takes, if it takes one


def detection(sizes: Sequence[tuple[int, int]]) -> Workload:
    checkpoint = checkpoints.download(checkpoints.DETR)
    photos = [skimage.data.astronaut(), skimage.data.chelsea()]
    images = [Image.fromarray(photo).resize(size) for photo, size in zip(photos, sizes, strict=True)]
    pixels = hf.AutoImageProcessor.from_pretrained(checkpoint)(images, do_resize=False, return_tensors="pt")

    detector = hf.DetrForObjectDetection.from_pretrained(checkpoint)
    seen: dict[str, torch.Tensor] = {}
    detector.model.encoder.register_forward_pre_hook(
        lambda _module, _args, kwargs: seen.update(kwargs), with_kwargs=True
    )
    expected = detector(**pixels).encoder_last_hidden_state.numpy()

    src, pos = seen["inputs_embeds"].contiguous(), seen["spatial_position_embeddings"].contiguous()
    inputs = {"input": src.transpose(0, 1).numpy(), "pos": pos.transpose(0, 1).numpy()}
    if not seen["attention_mask"].all():
        inputs["key-padding-mask"] = ~seen["attention_mask"].bool().numpy()
    return Workload(checkpoint, inputs, (src, pos), expected, sequence_first=True)


def text(name: str, tokens: int, stsb: Path) -> Workload:
    checkpoint = checkpoints.download(name)
    # Neighbouring rows are nearly the same sentence.
    prose = " ".join(pair.first for pair in corpora.read_stsb(stsb)[::25])
    tokenizer = hf.AutoTokenizer.from_pretrained(checkpoint)
    ids = tokenizer(prose, truncation=True, max_length=tokens, return_tensors="pt").input_ids
    if ids.numel() < tokens:
        raise ValueError(f"{stsb} is too short: it gives {ids.numel()} tokens of {tokens}")
    return _with_input_stage(checkpoint, hf.AutoModel.from_pretrained(checkpoint), ids)


def image(name: str) -> Workload:
    checkpoint = checkpoints.download(name)
    photo = Image.fromarray(skimage.data.chelsea())
    pixels = hf.AutoImageProcessor.from_pretrained(checkpoint)(photo, return_tensors="pt").pixel_values
    return _with_input_stage(checkpoint, hf.AutoModel.from_pretrained(checkpoint), pixels)


def speech(name: str, wav: Path) -> Workload:
    checkpoint = checkpoints.download(name)
    recording = corpora.read_speech(wav)
    extractor = hf.AutoFeatureExtractor.from_pretrained(checkpoint)
    mel = extractor(recording.samples, sampling_rate=recording.rate, return_tensors="pt").input_features
    return _with_input_stage(checkpoint, hf.AutoModel.from_pretrained(checkpoint).encoder, mel)


def _with_input_stage(checkpoint: Path, encoder: Any, source: torch.Tensor) -> Workload:
    output = encoder(source, output_hidden_states=True)
    embedded, expected = output.hidden_states[0], output.last_hidden_state.numpy()
    return Workload(checkpoint, {"input": source.numpy()}, (embedded,), expected)


WORKLOADS = {
    "detr": Recipe(lambda: detection([(928, 800), (928, 800)])),  # 725 x 2 x 256
    "detr-padded": Recipe(lambda: detection([(800, 800), (928, 618)])),  # the same shape, with padding
    "minilm-16": Recipe(lambda stsb: text(checkpoints.MINILM, 16, stsb), "stsb"),
    "minilm-128": Recipe(lambda stsb: text(checkpoints.MINILM, 128, stsb), "stsb"),
    "bert-128": Recipe(lambda stsb: text(checkpoints.BERT, 128, stsb), "stsb"),
    "roberta-128": Recipe(lambda stsb: text(checkpoints.ROBERTA, 128, stsb), "stsb"),
    "vit": Recipe(lambda: image(checkpoints.VIT)),
    "whisper": Recipe(lambda wav: speech(checkpoints.WHISPER, wav), "speech"),
}
