"""Small files in each format, for make_images.py. Those that Pillow cannot write are put together by hand."""

import io
import struct
import zlib

import numpy as np
from PIL import Image, ImageDraw

RANDOM = np.random.default_rng(0)
RGBA = Image.fromarray(RANDOM.integers(0, 256, (13, 18, 4), np.uint8))
RGB = RGBA.convert("RGB")
TINY = RGB.crop((0, 0, 4, 3))
SMOOTH = RGB.resize((5, 4)).resize((35, 21), Image.Resampling.BICUBIC)
XMP_ATTRIBUTE = b'<rdf:Description tiff:Orientation="8"/>'
XMP_ELEMENT = b"<tiff:Orientation>5</tiff:Orientation>"


def saved(image, kind, **options):
    stream = io.BytesIO()
    image.save(stream, kind, **options)
    return stream.getvalue()


def patched(data, landmark, distance, new):
    at = data.index(landmark) + distance
    return data[:at] + new + data[at + len(new) :]


def exif(orientation, endian=">"):
    """With "Exif\\0\\0" before it."""
    data = Image.Exif()
    data.endian = endian
    data[0x0112] = orientation
    return data.tobytes()


def ring():
    """A black shape on a clear ground."""
    image = Image.new("RGBA", (12, 12))
    ImageDraw.Draw(image).ellipse((1, 1, 10, 10), outline="black", width=2)
    return image


def without_segments(data, marker):
    while (at := data.find(marker)) >= 0:
        data = data[:at] + data[at + 2 + struct.unpack_from(">H", data, at + 2)[0] :]
    return data


def jpeg_files():
    baseline = saved(SMOOTH, "JPEG", restart_marker_rows=1)
    cmyk = saved(Image.frombytes("CMYK", RGBA.size, RGBA.tobytes()), "JPEG")
    square = saved(SMOOTH.resize((32, 32)), "JPEG", subsampling="4:2:2")
    long_exif = b"Exif\0\0II*\0" + struct.pack("<IHHHIII", 8, 1, 0x0112, 4, 1, 6, 0)
    return {
        "baseline.jpg": baseline,
        "progressive.jpg": saved(SMOOTH, "JPEG", progressive=True),
        "444.jpg": saved(RGB, "JPEG", subsampling="4:4:4", optimize=True),
        "422.jpg": saved(RGB, "JPEG", subsampling="4:2:2"),
        "420.jpg": saved(RGB, "JPEG", subsampling="4:2:0", quality=100),
        "440.jpg": patched(square, b"\xff\xc0", 11, b"\x12"),
        "grey.jpg": saved(RGB.convert("L"), "JPEG"),
        "rgb.jpg": saved(RGB, "JPEG", keep_rgb=True),
        "cmyk.jpg": cmyk,
        "cmyk_unmarked.jpg": without_segments(cmyk, b"\xff\xee"),
        "ycck.jpg": patched(cmyk, b"Adobe", 11, b"\2"),
        "webcam.jpg": without_segments(baseline, b"\xff\xc4"),
        "stray_bytes.jpg": baseline.replace(b"\xff\xc0", b"\0\0\xff\xff\xc0") + b"trailer",
        "two_pictures.jpg": saved(TINY, "MPO", save_all=True, append_images=[RGB]),
        "turned_exif.jpg": saved(RGB, "JPEG", exif=exif(6)),
        "turned_exif_long.jpg": saved(TINY, "JPEG", exif=long_exif),
        "turned_xmp.jpg": saved(TINY, "JPEG", xmp=XMP_ATTRIBUTE),
        "exif_over_xmp.jpg": saved(TINY, "JPEG", exif=exif(1), xmp=XMP_ATTRIBUTE),
        "damaged_exif.jpg": saved(TINY, "JPEG", exif=exif(6)[:18]),
    }


def chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def png(width, height, depth, colour_type, rows, *, interlaced=False, before=b"", after=b""):
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, depth, colour_type, 0, 0, interlaced))
    pixels = chunk(b"IDAT", zlib.compress(rows, 9))
    return b"\x89PNG\r\n\x1a\n" + header + before + pixels + after + chunk(b"IEND", b"")


def scanlines(values):
    return b"".join(b"\0" + row.tobytes() for row in values)


def tiny_png(**chunks):
    return png(*TINY.size, 8, 2, scanlines(np.asarray(TINY)), **chunks)


def png_files():
    files = {f"{mode.lower()}.png": saved(RGBA.convert(mode), "PNG") for mode in "RGB RGBA L LA 1".split()}
    for name, colour_type, channels in ("l16", 0, 1), ("rgb16", 2, 3), ("la16", 4, 2), ("rgba16", 6, 4):
        values = RANDOM.integers(0, 65536, (4, 6, channels)).astype(">u2")
        files[f"{name}.png"] = png(6, 4, 16, colour_type, scanlines(values))
    for orientation in range(2, 9):
        files[f"turned{orientation}.png"] = saved(TINY, "PNG", exif=exif(orientation, "<>"[orientation % 2]))

    passes = (0, 8, 0, 8), (0, 8, 4, 8), (4, 8, 0, 4), (0, 4, 2, 4), (2, 4, 0, 2), (0, 2, 1, 2), (1, 2, 0, 1)
    adam7 = b"".join(scanlines(np.asarray(RGB)[y:9:dy, x:10:dx]) for y, dy, x, dx in passes)
    interlaced = png(10, 9, 8, 2, adam7, interlaced=True)
    tiny, grey, palette = tiny_png(), RGB.convert("L"), RGB.quantize(16)
    turn = exif(6)
    profile = f"\nexif\n{len(turn):8}\n{turn[:20].hex()}\n{turn[20:].hex()}\n".encode()
    return files | {
        "l2.png": png(4, 1, 2, 0, b"\0\x1b"),
        "p.png": saved(palette, "PNG"),
        "p_clear.png": saved(palette, "PNG", transparency=3),
        "p_alphas.png": saved(palette, "PNG", transparency=bytes(range(0, 250, 25))),
        "l_clear.png": saved(grey, "PNG", transparency=grey.getpixel((0, 0))),
        "rgb_clear.png": saved(TINY, "PNG", transparency=TINY.getpixel((1, 1))),
        "ring.png": saved(ring(), "PNG"),
        "interlaced.png": interlaced,
        "interlaced_no_end.png": interlaced[:-16],
        "gamma.png": tiny_png(before=chunk(b"gAMA", struct.pack(">I", 100_000))),
        "animated.png": saved(TINY, "PNG", save_all=True, append_images=[TINY.rotate(180)]),
        "bad_pixel_checksum.png": patched(tiny, b"IEND", -8, b"oops"),
        "no_end.png": tiny[:-12],
        "no_checksum_or_end.png": tiny[:-16],
        "surplus_rows.png": png(1, 1, 8, 0, bytes(1 << 20)),
        "long_text.png": tiny_png(before=chunk(b"zTXt", b"Comment\0\0" + zlib.compress(b" " * (1 << 20)))),
        "turned_late.png": tiny_png(after=chunk(b"eXIf", turn[6:]))[:-14],
        "turned_prefixed.png": tiny_png(before=chunk(b"eXIf", turn)),
        "turned_text.png": tiny_png(before=chunk(b"tEXt", b"Raw profile type exif\0" + profile)),
        "turned_ztxt.png": tiny_png(
            after=chunk(b"zTXt", b"Raw profile type exif\0\0" + zlib.compress(profile))
        ),
        "turned_xmp.png": tiny_png(before=chunk(b"iTXt", b"XML:com.adobe.xmp\0\0\0\0\0" + XMP_ELEMENT)),
        "turned_packed_xmp.png": tiny_png(
            before=chunk(b"iTXt", b"XML:com.adobe.xmp\0\1\0\0\0" + zlib.compress(XMP_ATTRIBUTE))
        ),
        "narrow.png": png(1, 1000, 8, 0, bytes(2000)),
    }


def webp_files():
    animated = saved(TINY, "WEBP", save_all=True, append_images=[TINY.rotate(180)], lossless=True)
    return {
        "lossy.webp": saved(SMOOTH, "WEBP"),
        "lossless.webp": saved(TINY, "WEBP", lossless=True),
        "lossy_alpha.webp": saved(RGBA, "WEBP"),
        "ring.webp": saved(ring(), "WEBP", lossless=True),
        "animated.webp": animated,
        "animated_alpha.webp": saved(ring(), "WEBP", save_all=True, append_images=[ring().rotate(45)]),
        "small_frame.webp": patched(animated, b"VP8X", 12, b"\7"),
        "turned_exif.webp": saved(TINY, "WEBP", exif=exif(6)),
        "turned_xmp.webp": saved(TINY, "WEBP", xmp=XMP_ELEMENT),
        "webp_named.jpg": saved(RGB, "WEBP"),
    }


def gif_files():
    palette = RGB.quantize(16)
    plain, clear = saved(palette, "GIF"), saved(palette, "GIF", transparency=3)

    def off_centre(data):
        return patched(patched(data, b"GIF", 6, struct.pack("<HH", 24, 17)), b",\0\0\0\0", 1, b"\2\0\1\0")

    return {
        "p.gif": plain,
        "clear.gif": clear,
        "grey.gif": saved(RGB.convert("L"), "GIF", comment=b"grey"),
        "interlaced.gif": saved(SMOOTH.quantize(8), "GIF", interlace=True),
        "local_palette.gif": saved(TINY.quantize(4), "GIF", include_color_table=True),
        "animated.gif": saved(palette, "GIF", save_all=True, append_images=[palette.rotate(180)], loop=0),
        "small_frame.gif": patched(off_centre(plain), b"GIF", 11, b"\5"),
        "small_clear_frame.gif": patched(off_centre(clear), b"GIF", 11, b"\5"),
        "large_frame.gif": patched(plain, b"GIF", 6, bytes(4)),
        "no_trailer.gif": plain[:-1],
    }


def bmp(bits, *, pixels=None, size=40, height=3, compression=0, masks=(), colours=0, gap=0):
    """Five pixels wide. They are random unless given, as is the palette."""
    if size == 12:
        header = struct.pack("<IHHHH", size, 5, height, 1, bits)
    else:
        header = struct.pack("<IiiHHI12xI4x", size, 5, height, 1, bits, compression, colours)
    header = (header + struct.pack(f"<{len(masks)}I", *masks)).ljust(size, b"\0")
    header += RANDOM.bytes(colours * (3 if size == 12 else 4) + gap)
    pixels = pixels or RANDOM.bytes((5 * bits + 31) // 32 * 4 * abs(height))
    return b"BM" + struct.pack("<I4xI", 14 + len(header) + len(pixels), 14 + len(header)) + header + pixels


def bmp_files():
    rgb565, bgra = (0xF800, 0x07E0, 0x001F), (0xFF0000, 0xFF00, 0xFF, 0xFF000000)
    rle8 = bytes([2, 1, 0, 3, 2, 3, 1, 0, 0, 0, 0, 2, 2, 1, 3, 2, 0, 0, 0, 1])
    rle4 = bytes([5, 0x12, 0, 0, 0, 4, 0x32, 0x10, 1, 0x30, 0, 0, 3, 0x23, 0, 0, 0, 1])
    return {
        "rgb.bmp": saved(TINY.resize((5, 3)), "BMP"),
        "unused_alpha.bmp": saved(RGBA.resize((5, 3)), "BMP"),
        "1.bmp": saved(RGB.convert("1"), "BMP"),
        "l.bmp": saved(TINY.convert("L"), "BMP"),
        "p.bmp": saved(RGB.quantize(7), "BMP"),
        "p4.bmp": bmp(4, colours=16, size=108),
        "core.bmp": bmp(4, colours=16, size=12),
        "top_down.bmp": bmp(24, height=-3),
        "gap.bmp": bmp(24, gap=8),
        "555.bmp": bmp(16),
        "565.bmp": bmp(16, compression=3, masks=rgb565),
        "565_in_header.bmp": bmp(16, compression=3, masks=rgb565, size=56),
        "alpha.bmp": bmp(32, compression=3, masks=bgra, size=124),
        "rle8.bmp": bmp(8, compression=1, colours=4, pixels=rle8),
        "rle4.bmp": bmp(4, compression=2, colours=4, pixels=rle4),
    }


def readable_files():
    return jpeg_files() | png_files() | webp_files() | gif_files() | bmp_files()


def broken_files(readable):
    """Each with a part of the message that it should get."""
    files = {
        f"cut_{name}": (readable[name][:-40], "cut short")
        for name in "baseline.jpg progressive.jpg p.png interlaced.png lossy.webp p.gif rgb.bmp".split()
    }
    tiny = tiny_png()
    pixels = zlib.compress(scanlines(np.asarray(TINY)), 0)
    damaged = (
        tiny[: tiny.index(b"IDAT") - 4] + chunk(b"IDAT", pixels[:10] + b"oops" + pixels[14:]) + tiny[-12:]
    )
    return files | {
        "cut_exif.png": (readable["turned_late.png"][:-9], "cut short"),
        "bad_header_checksum.png": (patched(tiny, b"IDAT", -8, b"oops"), "IHDR: CRC error"),
        "bad_text_checksum.png": (tiny_png(before=chunk(b"tEXt", b"a\0b")[:-4] + b"oops"), "tEXt: CRC error"),
        "damaged_pixels.png": (damaged, "incorrect data check"),
        "12_bits.jpg": (patched(readable["grey.jpg"], b"\xff\xc0", 4, b"\x0c"), "precision 12"),
        "page.jpg": (b"<!DOCTYPE html>", "not a JPEG, PNG, WebP, BMP or GIF"),
        "empty.png": (b"", "not a JPEG, PNG, WebP, BMP or GIF"),
    }


def files_past_limits():
    """For tests of their own, since Pillow's verdict does not apply."""
    return {
        "huge.png": png(16_000, 16_000, 8, 0, b""),
        "wide.png": png(2_000_000, 1, 8, 0, b""),
        "long_trns.png": png(1, 1, 8, 3, b"\0\0", before=chunk(b"PLTE", bytes(3)) + chunk(b"tRNS", bytes(2))),
    }
