"""DETR on COCO: box AP, and how many of FP32's sure boxes another engine finds."""

import contextlib
import hashlib
import io
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
import transformers as hf
from PIL import Image, ImageOps
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from program import Box, Detection, Model

SURE = 0.9  # FP32's boxes above this score count for agreement
SHOWN = 0.5  # the default threshold of `enc8 detect`
SAME_BOX_IOU = 0.85

Detections = Sequence[Sequence[Detection]]  # for each photo


class FloatDetector:
    """transformers' own model and processor."""

    def __init__(self, checkpoint: Path) -> None:
        self.processor = hf.AutoImageProcessor.from_pretrained(checkpoint)
        self.network = hf.AutoModelForObjectDetection.from_pretrained(checkpoint)

    def detect(self, path: Path) -> list[Detection]:
        photo = ImageOps.exif_transpose(Image.open(path)).convert("RGB")
        output = self.network(**self.processor(photo, return_tensors="pt"))
        return self.detections(photo.size, output.logits, output.pred_boxes)

    def detections(self, size: tuple[int, int], logits: Any, boxes: Any) -> list[Detection]:
        """One for every query, since AP ranks the boxes by score and no threshold applies."""
        output = hf.utils.ModelOutput(logits=torch.as_tensor(logits), pred_boxes=torch.as_tensor(boxes))
        [found] = self.processor.post_process_object_detection(output, 0, [size[::-1]])
        columns = (found[key].tolist() for key in ("labels", "scores", "boxes"))
        return [Detection(*row) for row in zip(*columns, strict=True)]


class Enc8Encoder(torch.nn.Module):
    """Stands in for transformers' DetrEncoder."""

    def __init__(self, model: Model) -> None:
        super().__init__()
        self.model = model

    def forward(
        self,
        inputs_embeds: torch.Tensor,
        attention_mask: torch.Tensor,
        spatial_position_embeddings: torch.Tensor,
        **_options: object,
    ) -> hf.modeling_outputs.BaseModelOutput:
        output = self.model.run(
            {
                "input": inputs_embeds.transpose(0, 1).numpy(),
                "pos": spatial_position_embeddings.transpose(0, 1).numpy(),
                "attention-mask": attention_mask.numpy(),
            }
        )
        return hf.modeling_outputs.BaseModelOutput(torch.from_numpy(output).transpose(0, 1))


class Coco:
    """A folder of photos, with their true boxes."""

    def __init__(self, folder: Path) -> None:
        with contextlib.redirect_stdout(io.StringIO()):  # pycocotools narrates every step
            self.truth = COCO(folder / "instances.json")
        self.photos = [folder / entry["file_name"] for entry in self.truth.imgs.values()]

    def average_precision(self, detections: Detections) -> float:
        """AP x 100, over IoU 0.5 to 0.95."""
        results = [
            {"image_id": image, "category_id": label, "score": score, "bbox": [x0, y0, x1 - x0, y1 - y0]}
            for image, found in zip(self.truth.imgs, detections, strict=True)
            for label, score, (x0, y0, x1, y1) in found
        ]
        with contextlib.redirect_stdout(io.StringIO()):
            evaluation = COCOeval(self.truth, self.truth.loadRes(results), "bbox")
            evaluation.evaluate()
            evaluation.accumulate()
            evaluation.summarize()
        return 100 * float(evaluation.stats[0])


def fp32_detections(checkpoint: Path, photos: Sequence[Path], cache: Path | None) -> Detections:
    """`cache` is keyed by the checkpoint's revision and each photo's contents, so it cannot go stale."""
    known = json.loads(cache.read_text(encoding="utf-8")) if cache and cache.exists() else {}
    keys = [f"{checkpoint.name}/{hashlib.sha256(photo.read_bytes()).hexdigest()}" for photo in photos]
    if missing := {key: photo for key, photo in zip(keys, photos, strict=True) if key not in known}:
        detector = FloatDetector(checkpoint)
        known |= {key: detector.detect(photo) for key, photo in missing.items()}
        if cache:
            cache.write_text(json.dumps(known), encoding="utf-8")
    return [[Detection(*row) for row in known[key]] for key in keys]


def detections_with_encoder(checkpoint: Path, encoder: Model, photos: Sequence[Path]) -> Detections:
    """With enc8's encoder between the FP32 backbone and decoder."""
    detector = FloatDetector(checkpoint)
    detector.network.model.encoder = Enc8Encoder(encoder)
    return [detector.detect(photo) for photo in photos]


def agreement(ours: Detections, fp32: Detections) -> tuple[int, int]:
    """How many of FP32's sure boxes we show too, with the same label; and how many there are."""
    matches = [
        any(o.score > SHOWN and o.label == sure.label and _iou(o.box, sure.box) > SAME_BOX_IOU for o in found)
        for found, expected in zip(ours, fp32, strict=True)
        for sure in expected
        if sure.score > SURE
    ]
    return sum(matches), len(matches)


def _iou(a: Box, b: Box) -> float:
    def area(x0: float, y0: float, x1: float, y1: float) -> float:
        return max(x1 - x0, 0) * max(y1 - y0, 0)

    shared = area(max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3]))
    return shared / (area(*a) + area(*b) - shared) if shared else 0
