"""All of DETR on one photograph, beside OpenVINO, the fastest peer on it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import skimage.data
import torch
from PIL import Image

import checkpoints
import runtimes
from detection_task import FloatDetector, agreement
from exports import Export, Load, kept
from measure import Workload
from program import Array, Bench, Detection, Model
from results import Accuracy

CALIBRATION_PHOTOS = 8

_reference = cache(FloatDetector)


class LogitsAndBoxes(torch.nn.Module):
    def __init__(self, network: torch.nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, pixels: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        output = self.network(pixel_values=pixels)
        return output.logits, output.pred_boxes


@dataclass(frozen=True)
class DetectorWorkload(Workload):
    """enc8's time is from decoded bytes to boxes. OpenVINO's is from normalized floats to logits, which
    favours it. The photo already has the size at which the network runs."""

    photo: Image.Image
    expected: Sequence[Detection]
    calibration: Sequence[Image.Image]

    def peers(self) -> Mapping[str, Export]:
        return {
            runtimes.OPENVINO_FLOAT: lambda folder: self._from_file(self._float_file(folder)),
            runtimes.OPENVINO_INT8: lambda folder: self._from_file(self._int8_file(folder)),
        }

    def answer(self, model: Model, threads: int) -> Sequence[Detection]:
        return model.detect([self._photo_file(model)], self.photo.height)[0]

    def peer_answer(self, output: Sequence[Array]) -> Sequence[Detection]:
        return _reference(self.checkpoint).detections(self.photo.size, *output)

    def accuracy(self, answer: Sequence[Detection]) -> Accuracy:
        boxes_found, sure_boxes = agreement([answer], [self.expected])
        return Accuracy(boxes_found=boxes_found, sure_boxes=sure_boxes)

    def bench(self, model: Model, threads: int, runs: int) -> Bench:
        return model.bench(self.bench_flags(model), threads, runs)

    def bench_flags(self, model: Model) -> list[object]:
        return ["--image", self._photo_file(model), "--size", self.photo.height]

    def _photo_file(self, model: Model) -> Path:
        return kept(model.path.with_name("photo.bmp"), self.photo.save)

    def _float_file(self, folder: Path) -> Path:
        def write(path: Path) -> None:
            network = LogitsAndBoxes(_reference(self.checkpoint).network).eval()
            pixels = torch.from_numpy(_pixels(self.checkpoint, self.photo))
            source = path.with_name("float.onnx")
            torch.onnx.export(network, (pixels,), source, opset_version=18, verbose=False)
            runtimes.convert_for_openvino(source, path)

        return kept(folder / "float.xml", write)

    def _int8_file(self, folder: Path) -> Path:
        samples = [[_pixels(self.checkpoint, photo)] for photo in self.calibration]
        return kept(
            folder / "int8.xml", partial(runtimes.quantize_for_openvino, self._float_file(folder), samples)
        )

    def _from_file(self, path: Path) -> Load:
        load_network = runtimes.loader(path)
        pixels = _pixels(self.checkpoint, self.photo)
        return lambda threads: partial(load_network(threads), [pixels])


def photo_size(height: int) -> tuple[int, int]:
    return height * 4 // 3, height


def photograph(height: int, coco: Path) -> DetectorWorkload:
    """OpenVINO's int8 is calibrated on other photos, from `coco`."""
    checkpoint = checkpoints.download(checkpoints.DETR)
    size = photo_size(height)
    photo = Image.fromarray(skimage.data.coffee()).resize(size)
    reference = _reference(checkpoint)
    output = reference.network(torch.from_numpy(_pixels(checkpoint, photo)))
    paths = sorted(coco.glob("*.jpg"))[:CALIBRATION_PHOTOS]
    if not paths:
        raise ValueError(f"{coco} holds no .jpg files")
    calibration = [Image.open(path).convert("RGB").resize(size) for path in paths]
    return DetectorWorkload(
        checkpoint, photo, reference.detections(size, output.logits, output.pred_boxes), calibration
    )


def _pixels(checkpoint: Path, photo: Image.Image) -> Array:
    processor = _reference(checkpoint).processor
    pixels: Array = processor(photo, do_resize=False, return_tensors="pt").pixel_values.numpy()
    return pixels
