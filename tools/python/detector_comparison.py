"""All of DETR beside OpenVINO, the fastest peer on it, on one photograph of 1066 x 800.

enc8's time is from decoded bytes to boxes. OpenVINO's is from normalized floats to logits, which favours it.
"""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import skimage.data
import torch
from PIL import Image

from detection_task import FloatDetector, agreement
from measure import ROUNDS, RUNS, SETTLE_SECONDS, best_ms
from peers import compile_for_openvino
from program import Array, Detection, Model
from results import Comparison, Figures

NAME = "detector"
SIZE = (1066, 800)
CALIBRATION_PHOTOS = 8


class LogitsAndBoxes(torch.nn.Module):
    def __init__(self, network: torch.nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, pixels: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        output = self.network(pixel_values=pixels)
        return output.logits, output.pred_boxes


def compare_detector(
    checkpoint: Path, model: Model, coco: Path | None, thread_counts: Sequence[int], folder: Path
) -> Iterator[Comparison]:
    """The peers are calibrated on the photos in `coco`, and left out without them."""
    reference = FloatDetector(checkpoint)
    photo = folder / "photo.png"
    Image.fromarray(skimage.data.coffee()).resize(SIZE).save(photo)
    expected = reference.detect(photo)
    pixels = _pixels(reference, photo)
    exports = _export(reference, pixels, coco, folder) if coco else {}

    def figures(ms: float, found: Sequence[Detection]) -> Figures:
        boxes_found, sure_boxes = agreement([found], [expected])
        return Figures(ms=ms, boxes_found=boxes_found, sure_boxes=sure_boxes)

    for threads in thread_counts:
        runs = {peer: _load(path, threads, pixels) for peer, path in exports.items()}
        found = {peer: reference.detections(SIZE, *run().to_tuple()) for peer, run in runs.items()}
        benches = []
        peer_ms: dict[str, list[float]] = {peer: [] for peer in runs}
        for _ in range(ROUNDS):
            time.sleep(SETTLE_SECONDS)
            benches.append(model.bench_photo(photo, threads, RUNS))
            for peer, run in runs.items():
                time.sleep(SETTLE_SECONDS)
                peer_ms[peer].append(best_ms(run, RUNS))
        enc8 = figures(min(bench.min_ms for bench in benches), model.detect([photo])[0])
        enc8["load_ms"] = min(bench.prepare_ms for bench in benches)
        peers = {peer: figures(min(peer_ms[peer]), found[peer]) for peer in runs}
        yield Comparison(
            workload=NAME, threads=threads, isa=benches[0].isa, enc8=enc8, peers=peers, left_out={}
        )


def _pixels(reference: FloatDetector, path: Path) -> Array:
    photo = Image.open(path).convert("RGB").resize(SIZE)
    pixels: Array = reference.processor(photo, do_resize=False, return_tensors="pt").pixel_values.numpy()
    return pixels


def _export(reference: FloatDetector, pixels: Array, coco: Path, folder: Path) -> dict[str, Path]:
    import nncf
    import openvino as ov

    exports = {"OpenVINO float": folder / "float.onnx", "OpenVINO int8": folder / "int8.xml"}
    float_path, int8_path = exports.values()
    network = LogitsAndBoxes(reference.network).eval()
    torch.onnx.export(network, (torch.from_numpy(pixels),), float_path, opset_version=18, verbose=False)
    samples = [_pixels(reference, path) for path in sorted(coco.glob("*.jpg"))[:CALIBRATION_PHOTOS]]
    nncf.set_log_level(logging.ERROR)
    quantized = nncf.quantize(
        ov.convert_model(float_path),
        nncf.Dataset(samples),
        model_type=nncf.ModelType.TRANSFORMER,
        subset_size=len(samples),
    )
    ov.save_model(quantized, int8_path, compress_to_fp16=False)
    return exports


def _load(path: Path, threads: int, pixels: Array) -> Callable[[], Any]:
    request = compile_for_openvino(path, threads)
    return lambda: request.infer([pixels], share_inputs=True)
