"""Python's many forms of arrays and images, as the native module takes them.

NumPy is imported on first use, since the `enc8` command does not need it. Pillow and torch never are: whoever
passes their objects has imported them.
"""

from __future__ import annotations

import io
import os
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ._errors import Error

if TYPE_CHECKING:
    from numpy.typing import NDArray

_CHANNELS = (1, 3, 4)
_Bytes = bytes | bytearray | memoryview


def as_texts(texts: Iterable[str]) -> tuple[str, ...]:
    if isinstance(texts, bytes | Mapping):  # which would yield numbers or keys
        raise TypeError(f"expected a str or a list of them, not a {type(texts).__name__}")
    return (texts,) if isinstance(texts, str) else tuple(texts)


def is_array(value: Any) -> bool:
    """Whether this is an array or a tensor of numbers. A column of strings is not."""
    if not hasattr(value, "__array__") or not hasattr(value, "shape"):
        return False
    return len(value.shape) > 1 or hasattr(value, "detach") or getattr(value.dtype, "kind", "?") in "biuf"


def as_array(value: Any) -> NDArray[Any]:
    """A contiguous array, which shares the value's memory if it can."""
    import numpy as np

    if hasattr(value, "detach"):
        value = value.detach()
        if str(value.dtype) == "torch.bfloat16":  # which NumPy lacks
            value = value.float()
    array = np.asarray(value, order="C")
    if array.dtype.kind not in "biuf" or array.itemsize > 8:
        raise TypeError(f"expected an array of numbers, not of {array.dtype}")
    return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder("="))


def holds_picture(array: Any) -> bool:
    """As opposed to a batch of pixels that are already resized and normalized."""
    return len(array.shape) != 4 or _holds_bytes(array)


def is_one_image(value: Any) -> bool:
    if is_array(value):
        return len(value.shape) != 4
    # Iterating over an open file would give its lines, each of which would pass for a file's bytes.
    return isinstance(value, str | _Bytes | io.IOBase) or can_only_be_image(value)


def can_only_be_image(value: object) -> bool:
    return isinstance(value, os.PathLike) or _is_pillow(value)


def as_image(value: Any) -> Path | bytes | NDArray[Any]:
    """A file's path or bytes, or pixels of shape (height, width, channels)."""
    if isinstance(value, _Bytes):
        return bytes(value)
    if isinstance(value, str | os.PathLike):
        os.stat(value)  # so that a missing file raises what Python's users expect
        return Path(value)
    if _is_pillow(value):
        return as_array(_upright_colours(value))
    if not is_array(value):
        raise TypeError(
            f"a {type(value).__name__} is not an image: pass a path, bytes, a Pillow image or an array"
        )
    if not _holds_bytes(value):
        raise Error(f"an image's pixels are uint8, from 0 to 255, and these are {value.dtype}")

    pixels = as_array(value)
    if pixels.ndim == 2:
        return pixels[..., None]
    if pixels.ndim == 3 and pixels.shape[2] in _CHANNELS:
        return pixels
    if pixels.ndim == 3 and pixels.shape[0] in _CHANNELS:  # as torchvision has them
        return as_array(pixels.transpose(1, 2, 0))
    raise Error(
        f"an image has the shape (height, width, 3), with 1 or 4 for grey or RGBA; not {pixels.shape}"
    )


def _holds_bytes(array: Any) -> bool:
    return str(array.dtype).endswith("uint8")


def _is_pillow(value: object) -> bool:
    return "PIL.Image" in sys.modules and isinstance(value, sys.modules["PIL.Image"].Image)


def _upright_colours(image: Any) -> Any:
    """So that an image gives what its file does."""
    from PIL import ExifTags, ImageOps

    if image.mode == "F" or image.mode.startswith("I"):
        raise Error(
            f"Pillow would clip this image of mode {image.mode} to 8 bits: scale it, or pass its path"
        )
    if image.getexif().get(ExifTags.Base.Orientation, 1) != 1:
        image = ImageOps.exif_transpose(image)
    mode = "RGBA" if image.has_transparency_data else "RGB"
    return image if image.mode == mode else image.convert(mode)
