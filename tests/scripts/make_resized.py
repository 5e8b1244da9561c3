"""Writes tests/data/resized.json: checksums of what Pillow makes of noise, and DetrImageProcessor's sizes."""

import json
import random
import zlib
from pathlib import Path

import numpy as np
from PIL import Image
from transformers.image_transforms import get_size_with_aspect_ratio

OUT = Path(__file__).resolve().parent.parent / "data" / "resized.json"

# Width and height, before and after.
SHAPES = [
    (1, 1, 40, 33),
    (37, 23, 1, 1),
    (64, 48, 107, 80),
    (200, 150, 53, 40),
    (33, 17, 33, 40),
    (33, 17, 70, 17),
    (19, 18, 19, 18),
    (700, 5, 1100, 7),  # several strips
    (32768, 1, 3, 2),  # one output reads more than a cache holds, and fills the table of weights
    (20, 900, 7, 3),
    (3, 300, 2, 50),  # the tallest whose rows come first
    (3, 301, 2, 50),
    (3, 301, 5, 400),
    (17, 2000, 30, 37),
]


def noise(width, height):
    """As in tests/image/noise.h."""
    index = np.arange(height * width * 3, dtype=np.uint32)
    return (index * index * np.uint32(2654435761) >> 24).astype(np.uint8).reshape(height, width, 3)


def resized(width, height, to_width, to_height):
    image = Image.fromarray(noise(width, height))
    sums = [zlib.crc32(image.resize((to_width, to_height), resample).tobytes()) for resample in range(6)]
    return {"from": [width, height], "to": [to_width, to_height], "crc32": sums}


def fitted(width, height, shortest, longest):
    to_height, to_width = get_size_with_aspect_ratio((height, width), shortest, longest)
    return {
        "from": [width, height],
        "sides": [shortest, longest],
        "to": [max(to_width, 1), max(to_height, 1)],
    }


def main():
    rng = random.Random(1)
    photos = [
        (640, 480),
        (480, 640),
        (1920, 1080),
        (1066, 800),
        (1, 1),
        (2000, 1),
        (1, 32768),
        (2666, 5),
        (2666, 7),
    ]
    photos += [(rng.randint(1, 4000), rng.randint(1, 4000)) for _ in range(20)]
    tables = {
        "resized": [resized(*shape) for shape in SHAPES],
        "fitted": [fitted(*photo, *sides) for photo in photos for sides in ((800, 1333), (800, 800))],
    }
    parts = [f'"{name}": [\n' + ",\n".join(map(json.dumps, rows)) + "\n]" for name, rows in tables.items()]
    OUT.write_text("{" + ",\n".join(parts) + "}\n")


if __name__ == "__main__":
    main()
