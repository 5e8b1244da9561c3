"""DETR's box AP, with its own encoder and with enc8's between the same FP32 backbone and decoder."""

import contextlib
import io
from pathlib import Path
from typing import Any

import torch
import transformers as hf
from PIL import Image
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from program import Model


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


def coco_box_ap(checkpoint: Path, model: Model, folder: Path) -> tuple[float, float]:
    """AP x 100 over IoU 0.5 to 0.95: FP32's, then enc8's."""
    processor = hf.AutoImageProcessor.from_pretrained(checkpoint)
    detector = hf.DetrForObjectDetection.from_pretrained(checkpoint)
    with contextlib.redirect_stdout(io.StringIO()):  # pycocotools narrates every step
        truth = COCO(folder / "instances.json")
        fp32 = _average_precision(truth, _detect(detector, processor, truth, folder))
        detector.model.encoder = Enc8Encoder(model)
        return fp32, _average_precision(truth, _detect(detector, processor, truth, folder))


def _detect(detector: Any, processor: Any, truth: COCO, folder: Path) -> list[dict[str, object]]:
    detections: list[dict[str, object]] = []
    for image_id, entry in truth.imgs.items():
        image = Image.open(folder / entry["file_name"]).convert("RGB")
        output = detector(**processor(image, return_tensors="pt"))
        # AP ranks the boxes by score, so no threshold applies.
        [found] = processor.post_process_object_detection(output, 0, [(image.height, image.width)])
        for score, label, box in zip(found["scores"], found["labels"], found["boxes"], strict=True):
            left, top, right, bottom = box.tolist()
            detections.append(
                {
                    "image_id": image_id,
                    "category_id": label.item(),
                    "bbox": [left, top, right - left, bottom - top],
                    "score": score.item(),
                }
            )
    return detections


def _average_precision(truth: COCO, detections: list[dict[str, object]]) -> float:
    evaluation = COCOeval(truth, truth.loadRes(detections), "bbox")
    evaluation.evaluate()
    evaluation.accumulate()
    evaluation.summarize()
    return 100 * float(evaluation.stats[0])
