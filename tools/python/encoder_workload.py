"""Real inputs for real encoders, with the FP32 outputs that transformers gives for them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import skimage.data
import torch
import transformers as hf
from PIL import Image

import checkpoints
import corpora
from encoder_peers import EncoderPeers
from exports import Export
from measure import Workload
from program import Array, Bench, Inputs, Model
from results import Accuracy


@dataclass(frozen=True)
class EncoderWorkload(Workload):
    """The peers run the encoder layers only. enc8's time also includes its input stage."""

    convert_flags = ("--encoder-only",)

    inputs: Inputs  # for enc8
    layer_inputs: tuple[Array, ...]  # for the peers: what the first layer sees, batch first
    expected: Array  # batch first
    sequence_first: bool = False  # the layout of `inputs` and of enc8's output

    def peers(self) -> Mapping[str, Export]:
        if "key-padding-mask" in self.inputs:
            return {}  # their graphs take no mask
        return EncoderPeers(self.checkpoint, self.layer_inputs).exports()

    def answer(self, model: Model, threads: int) -> Array:
        output = model.run(self.inputs, threads)
        return output.swapaxes(0, 1) if self.sequence_first else output

    def bench(self, model: Model, threads: int, runs: int) -> Bench:
        return model.bench(self.bench_flags(model), threads, runs)

    def bench_flags(self, model: Model) -> list[object]:
        return model.array_flags(self.inputs)

    def accuracy(self, answer: Array) -> Accuracy:
        noise = np.linalg.norm(answer.astype(np.float64) - self.expected, axis=-1)
        noise += 1e-30  # an exact token stays finite
        snr = 20 * np.log10(np.linalg.norm(self.expected, axis=-1) / noise)
        return Accuracy(median_snr_db=float(np.median(snr)), p1_snr_db=float(np.percentile(snr, 1)))


def detection(sizes: Sequence[tuple[int, int]]) -> EncoderWorkload:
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
    return EncoderWorkload(checkpoint, inputs, (src.numpy(), pos.numpy()), expected, sequence_first=True)


def text(name: str, tokens: int, stsb: Path) -> EncoderWorkload:
    checkpoint = checkpoints.download(name)
    # Neighbouring rows are nearly the same sentence.
    pairs = corpora.read_stsb(stsb)
    prose = " ".join(pair.first for start in range(25) for pair in pairs[start::25])
    tokenizer = hf.AutoTokenizer.from_pretrained(checkpoint)
    ids = tokenizer(prose, truncation=True, max_length=tokens, return_tensors="pt").input_ids
    if ids.numel() < tokens:
        raise ValueError(f"{stsb} is too short: it gives {ids.numel()} tokens of {tokens}")
    model = hf.AutoModel.from_pretrained(checkpoint, dtype=torch.float32)
    return _with_input_stage(checkpoint, model.encoder if hasattr(model, "decoder") else model, ids)


def image(name: str) -> EncoderWorkload:
    checkpoint = checkpoints.download(name)
    photo = Image.fromarray(skimage.data.chelsea())
    pixels = hf.AutoImageProcessor.from_pretrained(checkpoint)(photo, return_tensors="pt").pixel_values
    return _with_input_stage(checkpoint, hf.AutoModel.from_pretrained(checkpoint), pixels)


def speech(name: str, wav: Path) -> EncoderWorkload:
    checkpoint = checkpoints.download(name)
    recording = corpora.read_speech(wav)
    extractor = hf.AutoFeatureExtractor.from_pretrained(checkpoint)
    mel = extractor(recording.samples, sampling_rate=recording.rate, return_tensors="pt").input_features
    return _with_input_stage(checkpoint, hf.AutoModel.from_pretrained(checkpoint).encoder, mel)


def _with_input_stage(checkpoint: Path, encoder: Any, source: torch.Tensor) -> EncoderWorkload:
    output = encoder(source, output_hidden_states=True)
    embedded, expected = output.hidden_states[0], output.last_hidden_state.numpy()
    return EncoderWorkload(checkpoint, {"input": source.numpy()}, (embedded.numpy(),), expected)
