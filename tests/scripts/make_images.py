"""Writes tests/data/images: small pictures, and what transformers' ViT processor makes of them."""

import json
import shutil
import struct
import zlib
from pathlib import Path

import numpy as np
from PIL import Image
from transformers.image_utils import load_image
from transformers.models.vit.image_processing_pil_vit import ViTImageProcessorPil

OUT = Path(__file__).resolve().parent.parent / "data" / "images"
ORIENTATION = 0x0112
SMALL = {"size": {"height": 5, "width": 7}}


def write_png(name, width, height, depth, colour_type, rows):
    """For the files that Pillow cannot write."""

    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, depth, colour_type, 0, 0, 0))
    data = chunk(b"IDAT", zlib.compress(rows, 9))
    (OUT / name).write_bytes(b"\x89PNG\r\n\x1a\n" + header + data + chunk(b"IEND", b""))


def exif(orientation, endian):
    data = Image.Exif()
    data.endian = endian
    data[ORIENTATION] = orientation
    return data


def write_pictures():
    """Returns the names of those that transformers reads as it should."""
    random = np.random.default_rng(0)
    noise = Image.fromarray(random.integers(0, 256, (13, 18, 4), np.uint8))
    rgb = noise.convert("RGB")
    for mode in ("RGB", "RGBA", "L", "LA", "P", "1"):
        noise.convert(mode).save(OUT / f"{mode.lower()}.png")
    deep = random.integers(0, 65536, (4, 6, 3)).astype(">u2")
    write_png("rgb16.png", 6, 4, 16, 2, b"".join(b"\0" + row.tobytes() for row in deep))
    for orientation in range(2, 9):
        tiny = rgb.crop((0, 0, 4, 3))
        tiny.save(OUT / f"turned{orientation}.png", exif=exif(orientation, "<>"[orientation % 2]))

    smooth = rgb.resize((3, 2)).resize((40, 24), Image.Resampling.BICUBIC)
    smooth.save(OUT / "baseline.jpg", restart_marker_rows=1)
    smooth.save(OUT / "progressive.jpg", progressive=True)
    smooth.convert("L").save(OUT / "grey.jpg")
    smooth.convert("CMYK").save(OUT / "cmyk.jpg")
    rgb.save(OUT / "turned_exif.jpg", exif=exif(6, ">"), subsampling=0)
    rgb.save(OUT / "turned_xmp.jpg", xmp=b'<rdf:Description tiff:Orientation="8"/>', subsampling=0)
    names = sorted(path.name for path in OUT.iterdir())

    # Pillow clips 16-bit grey to white instead of scaling it, so this one is compared with l.png.
    Image.fromarray(np.asarray(noise.convert("L")).astype(np.uint16) * 257).save(OUT / "l16.png")
    write_png("huge.png", 16_000, 16_000, 8, 0, b"")
    write_png("bomb.png", 1, 1, 8, 0, bytes(1 << 20))
    write_png("narrow.png", 1, 1000, 8, 0, bytes(2000))
    return names


def main():
    shutil.rmtree(OUT, ignore_errors=True)
    OUT.mkdir(parents=True)

    cases = [(name, SMALL) for name in write_pictures()]
    for resample in range(6):
        cases.append(("rgb.png", {**SMALL, "resample": resample}))
        cases.append(("turned2.png", {"size": [5, 7], "resample": resample}))
    crop = {"do_center_crop": True, "crop_size": {"height": 4, "width": 5}}
    configs = [
        {"size": 4, "image_mean": [0.485, 0.456, 0.406], "image_std": [0.229, 0.224, 0.225]},
        {"size": 4, "image_mean": 0.25, "image_std": 2, "rescale_factor": 0.01},
        {"size": 4, "do_rescale": False, "do_normalize": False},
        {"size": 4, "do_convert_rgb": None, "do_rescale": None},
        {**crop, "size": 7},
        {**crop, "size": 2},
        {**crop, "size": {"shortest_edge": 6}},
        {**crop, "do_resize": False},
        crop,
    ]
    cases += [("rgb.png", config) for config in configs]

    lines = []
    for name, config in cases:
        pixels = ViTImageProcessorPil.from_dict(config)(load_image(str(OUT / name)))["pixel_values"][0]
        values = [round(value, 6) for value in pixels.flatten().tolist()]
        lines.append(json.dumps({"image": name, "config": config, "shape": pixels.shape, "values": values}))
    (OUT / "expected.json").write_text("[\n" + ",\n".join(lines) + "\n]\n")


if __name__ == "__main__":
    main()
