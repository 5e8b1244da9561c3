"""Writes tests/data/images: small files, Pillow's pixels for them, and what transformers' processors give."""

import json
import shutil
import zlib
from pathlib import Path

import numpy as np
import picture_files
from PIL import Image, ImageOps
from transformers.models.deit.image_processing_pil_deit import DeiTImageProcessorPil
from transformers.models.vit.image_processing_pil_vit import ViTImageProcessorPil

OUT = Path(__file__).resolve().parent.parent / "data" / "images"


def upright_on_white(name):
    image = ImageOps.exif_transpose(Image.open(OUT / name))
    if image.mode == "I;16":  # Pillow would clip these to white. Of 16-bit colour it keeps the high byte.
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    white = Image.new("RGBA", image.size, "white")
    return Image.alpha_composite(white, image.convert("RGBA")).convert("RGB")


def pixels(name):
    image = upright_on_white(name)
    return {"height": image.height, "width": image.width, "crc32": zlib.crc32(image.tobytes())}


def refusal(name, message):
    try:
        upright_on_white(name)
    except OSError:
        return {"refusal": message}
    raise AssertionError(f"Pillow reads {name}")


def preparations():
    """Pairs of a file's name and a preprocessor_config.json."""
    cases = [(name, {"size": {"height": 5, "width": 7}}) for name in ("turned_exif.jpg", "ring.png")]
    for resample in range(6):
        cases += [(name, {"size": [5, 7], "resample": resample}) for name in ("rgb.png", "turned2.png")]
    crop = {"do_center_crop": True, "crop_size": {"height": 4, "width": 5}}
    harmless = {
        "data_format": "channels_first",
        "device": None,
        "do_convert_rgb": True,
        "do_pad": False,
        "processor_class": "TrOCRProcessor",
        "crop_pct": 0.5,
        "crop_size": 2,
    }
    configs = [
        {"size": 4, "image_mean": [0.485, 0.456, 0.406], "image_std": [0.229, 0.224, 0.225]},
        {"size": 4, "image_mean": 0.25, "image_std": 2, "rescale_factor": 0.01},
        {"size": 4, "do_rescale": False, "do_normalize": False},
        {"size": 4, "do_convert_rgb": None, "do_rescale": None},
        {"size": 4, "image_processor_type": "ViTImageProcessorFast", **harmless},
        {**crop, "size": 7},
        {**crop, "size": 2},
        {**crop, "size": {"shortest_edge": 6}},
        {**crop, "size": 6, "default_to_square": False},
        {**crop, "default_to_square": False},
        {**crop, "do_resize": False},
        crop,
        {"image_processor_type": "DeiTImageProcessor", "crop_size": 4},
        {"feature_extractor_type": "DeiTFeatureExtractor", "size": 7, "crop_size": 4},
        {"image_processor_type": "DeiTImageProcessor", "size": 4, "do_center_crop": False},
    ]
    return cases + [("rgb.png", config) for config in configs]


def prepared(name, config):
    processor = DeiTImageProcessorPil if "DeiT" in str(config) else ViTImageProcessorPil
    values = processor.from_dict(config)(upright_on_white(name))["pixel_values"][0]
    rounded = [round(value, 6) for value in values.flatten().tolist()]
    return {"image": name, "config": config, "shape": values.shape, "values": rounded}


def main():
    shutil.rmtree(OUT, ignore_errors=True)
    OUT.mkdir(parents=True)
    readable = picture_files.readable_files()
    broken = picture_files.broken_files(readable)
    files = readable | {name: data for name, (data, _) in broken.items()} | picture_files.files_past_limits()
    for name, data in files.items():
        (OUT / name).write_bytes(data)

    decoded = {name: pixels(name) for name in readable}
    decoded |= {name: refusal(name, message) for name, (_, message) in broken.items()}
    lines = [f'"{name}": {json.dumps(verdict)}' for name, verdict in decoded.items()]
    (OUT / "decoded.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
    lines = [json.dumps(prepared(name, config)) for name, config in preparations()]
    (OUT / "prepared.json").write_text("[\n" + ",\n".join(lines) + "\n]\n")


if __name__ == "__main__":
    main()
