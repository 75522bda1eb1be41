import io
import struct
import subprocess
import sys
import zlib
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageCms, PngImagePlugin

from cnnbook.files.pictures import read_header, read_picture, read_square
from cnnbook.files.pictures.opening import MAX_BYTES

# Four flat blocks of different colours, so that any turn or mirroring shows.
BLOCKS = np.array([[[200, 30, 30], [30, 160, 60]], [[40, 60, 190], [250, 240, 200]]], "uint8")
CLEAN = BLOCKS.repeat(32, axis=0).repeat(48, axis=1)


def saved(image, path, kind, stored="clean", **options):
    """Save a picture. pi-heif cannot, so HEIF files come from pillow-heif 1.9, called just so."""
    if kind == "HEIF":
        path.write_bytes((Path(__file__).parent / "heif" / f"{stored}.heic").read_bytes())
    else:
        image.save(path, kind, **options)
    return path


def distance(picture, expected):
    assert picture.dtype == np.uint8
    assert picture.shape == expected.shape
    return np.abs(picture.astype(int) - expected).mean()


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "BMP", "GIF", "TIFF", "HEIF", "AVIF"])
def test_formats_are_told_by_content(tmp_path, kind):
    path = saved(Image.fromarray(CLEAN), tmp_path / "猫 é.JPG", kind)
    assert distance(read_picture(path), CLEAN) < 4
    assert read_header(path).longest_side == 96


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "HEIF"])
@pytest.mark.parametrize(("orientation", "turns"), [(3, 2), (6, 1), (8, 3)])
def test_exif_rotation_is_applied_once(tmp_path, kind, orientation, turns):
    exif = Image.Exif()
    exif[0x0112] = orientation
    turned = Image.fromarray(np.rot90(CLEAN, turns))
    path = saved(turned, tmp_path / "a", kind, f"orientation_{orientation}", exif=exif.tobytes())
    assert distance(read_picture(path), CLEAN) < 4
    assert distance(read_square(path, 16), BLOCKS.repeat(8, axis=0).repeat(8, axis=1)) < 8


@pytest.mark.parametrize(
    ("mode", "kind"), [("CMYK", "JPEG"), ("CMYK", "TIFF"), ("P", "PNG"), ("RGBA", "PNG")]
)
def test_colour_modes(tmp_path, mode, kind):
    image = Image.fromarray(CLEAN).convert(mode, palette=Image.Palette.ADAPTIVE)
    image.save(path := tmp_path / "a", kind)
    assert distance(read_picture(path), CLEAN) < 3


@pytest.mark.parametrize("suffix", [".png", ".tiff", ".pnm"])
@pytest.mark.parametrize("grey", [True, False])
@pytest.mark.parametrize("bits", [8, 16])
def test_grey_and_16_bit_files_from_another_library(tmp_path, suffix, grey, bits):
    values = CLEAN[..., 0] if grey else CLEAN[..., ::-1]
    path = tmp_path / f"a{suffix}"
    assert cv2.imwrite(str(path), values if bits == 8 else values.astype("uint16") * 257)
    assert distance(read_picture(path), CLEAN[..., [0, 0, 0]] if grey else CLEAN) == 0


@pytest.mark.parametrize("ink", [0, 255])
@pytest.mark.parametrize("hidden", [0, 255])
@pytest.mark.parametrize("mode", ["RGBA", "LA"])
def test_ink_on_transparency_stays_visible(tmp_path, ink, hidden, mode):
    stroke = np.eye(40, dtype=bool)
    pixels = np.dstack([np.where(stroke, ink, hidden)] * 3 + [255 * stroke]).astype("uint8")
    Image.fromarray(pixels).convert(mode).save(path := tmp_path / "a.png")
    assert distance(read_picture(path), np.dstack([np.where(stroke, ink, 255 - ink)] * 3)) == 0


def test_a_palettes_transparent_colour_becomes_white(tmp_path):
    image = Image.fromarray(np.eye(8, dtype="uint8")).convert("P")
    image.putpalette([0, 0, 0, 200, 0, 0])
    image.save(path := tmp_path / "a.gif", transparency=0)
    assert read_picture(path)[0, :2].tolist() == [[200, 0, 0], [255, 255, 255]]


def test_a_thin_mark_on_white_with_a_clear_margin_stays_on_white(tmp_path):
    pixels = np.pad(np.full((200, 200, 4), 255, "uint8"), [(9, 9), (9, 9), (0, 0)])
    pixels[100, 90:110, :3] = 0
    Image.fromarray(pixels).save(path := tmp_path / "screenshot.png")
    assert read_picture(path)[0, 0].tolist() == [255, 255, 255]


def test_a_large_jpeg_is_shrunk_in_proportion(tmp_path):
    Image.fromarray(CLEAN.repeat(16, axis=0).repeat(16, axis=1)).save(path := tmp_path / "a.jpg")
    assert distance(read_picture(path, longest=96), CLEAN) < 4


def png_of(chunks):
    framed = [struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks]
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


def png_header(width, height):
    chunks = [b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0), b"IDAT"]
    return png_of(chunks)


@pytest.mark.filterwarnings("error")
def test_limits_are_above_a_200_megapixel_phone_and_need_only_the_header(tmp_path):
    (path := tmp_path / "big.png").write_bytes(png_header(16320, 12240))
    assert read_header(path).longest_side == 16320
    path.write_bytes(png_header(20_000, 12_501))
    with pytest.raises(ValueError, match=r"big\.png is over the limit of 250 megapixels"):
        read_picture(path)
    with path.open("ab") as file:
        file.truncate(MAX_BYTES + 1)
    with pytest.raises(ValueError, match="over the limit of 2 GB"):
        read_picture(path)
    path.unlink()


def test_what_is_no_picture_is_named(tmp_path):
    for content, cause in [(b"", "is empty"), (b"<html>404</html>", "is not a picture")]:
        (path := tmp_path / "a.jpg").write_bytes(content)
        with pytest.raises(ValueError, match=rf"a\.jpg {cause}"):
            read_picture(path)
    Image.fromarray(np.ones((4, 4), "float32")).save(path := tmp_path / "depth.tiff")
    with pytest.raises(ValueError, match=r"depth\.tiff .* 32 bits"):
        read_picture(path)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "BMP", "GIF", "TIFF", "HEIF"])
def test_a_file_cut_short_gives_the_whole_picture_or_one_line(tmp_path, kind):
    path = saved(Image.fromarray(CLEAN), tmp_path / "cut", kind)
    whole = path.read_bytes()

    @settings(derandomize=True, max_examples=25, deadline=None, database=None)
    @given(st.integers(0, len(whole) - 1))
    def check(length):
        path.write_bytes(whole[:length])
        try:
            assert distance(read_picture(path), CLEAN) < 4
        except ValueError as error:
            assert str(error).startswith(str(path))
            assert "\n" not in str(error)

    check()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "BMP", "GIF", "TIFF", "HEIF", "AVIF", "PPM"])
def test_pillows_own_limit_plays_no_part(tmp_path, monkeypatch, kind):
    path = saved(Image.fromarray(CLEAN), tmp_path / "a", kind)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 100)
    assert distance(read_picture(path), CLEAN) < 4


@pytest.mark.slow
def test_importing_leaves_pillow_as_it_was():
    code = """
import warnings, numpy, PIL.Image as Image
before = Image.MAX_IMAGE_PIXELS, list(warnings.filters)
import cnnbook.files.pictures
assert (Image.MAX_IMAGE_PIXELS, warnings.filters) == before and "HEIF" not in Image.OPEN
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def saved_deep(path, values):
    assert cv2.imwrite(str(path), values.astype("uint16")[..., ::-1].squeeze())
    return path


@pytest.mark.parametrize("suffix", [".png", ".tiff", ".pnm"])
@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("bits", [8, 10, 12, 14, 16])
def test_a_sensors_picture_reads_as_it_does_in_8_bits(tmp_path, suffix, channels, bits):
    step = 2 ** (bits - 8)
    # Two exposures, so that stretching each by its brightest value would show.
    for picture in CLEAN[..., :channels], CLEAN[..., :channels] // 3:
        noise = np.random.default_rng(0).integers(step, size=picture.shape)
        path = saved_deep(tmp_path / f"a{suffix}", picture.astype(int) * step + noise)
        assert distance(read_picture(path), np.broadcast_to(picture, CLEAN.shape)) == 0


@pytest.mark.parametrize("step", [16, 256, 257])
def test_a_dark_picture_widened_from_8_bits_stays_dark(tmp_path, step):
    dark = CLEAN // 12
    assert (
        distance(read_picture(saved_deep(tmp_path / "a.png", dark.astype(int) * step)), dark) == 0
    )


@pytest.mark.parametrize(("magic", "channels"), [(b"P5", 1), (b"P6", 3)])
def test_a_pnm_files_stated_range_is_trusted(tmp_path, magic, channels):
    (path := tmp_path / "a").write_bytes(magic + b" 1 1 4095 " + struct.pack(">H", 330) * channels)
    assert read_picture(path)[0, 0].tolist() == pytest.approx([20.5] * 3, abs=0.5)


@pytest.mark.parametrize("opaque", [4095, 65535])
@pytest.mark.parametrize(("kind", "colour"), [(4, [1601]), (6, [1601, 1602, 1603])])
def test_a_sensors_picture_with_transparency(tmp_path, kind, colour, opaque):
    row = np.array([*colour, opaque, *colour, 0], ">u2").tobytes()
    chunks = (
        b"IHDR" + struct.pack(">IIBBBBB", 2, 1, 16, kind, 0, 0, 0),
        b"IDAT" + zlib.compress(b"\0" + row),
        b"IEND",
    )
    (path := tmp_path / "a").write_bytes(png_of(chunks))
    assert read_picture(path).tolist() == [[[100] * 3, [255] * 3]]


def exif_of(*entries):
    packed = b"".join(struct.pack("<HHI4s", *entry) for entry in entries)
    return b"Exif\0\0II*\0" + struct.pack("<IH", 8, len(entries)) + packed + bytes(4)


TURNED = (0x112, 3, 1, b"\6")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
@pytest.mark.parametrize(
    "entries",
    [
        [TURNED, (0x11A, 2, 3, b"72")],  # a resolution as text
        [TURNED, (0x11A, 1, 1, b"H"), (0x128, 3, 1, b"\3")],  # and as a byte
        [(0x10F, 2, 900, b"\xff\xff"), TURNED],  # a maker's name past the end
        [TURNED, (0x8769, 2, 2, b"x")],  # a pointer as text
        [(0x112, 2, 2, b"6")],
        [(0x112, 4, 1, b"\6")],
    ],
)
def test_a_picture_with_odd_exif_is_upright(tmp_path, kind, entries):
    Image.fromarray(np.rot90(CLEAN)).save(path := tmp_path / "a", kind, exif=exif_of(*entries))
    assert distance(read_picture(path), CLEAN) < 4


@pytest.mark.parametrize("exif", [b"Exif\0\0", b"Exif\0\0nonsense", exif_of((0x112, 3, 1, b"c"))])
def test_exif_that_says_nothing_turns_nothing(tmp_path, exif):
    Image.fromarray(CLEAN).save(path := tmp_path / "a.jpg", exif=exif)
    assert distance(read_picture(path), CLEAN) < 4


@pytest.mark.parametrize("compression", [None, "tiff_lzw"])
def test_a_tiff_with_its_resolution_as_text_is_upright(tmp_path, compression):
    image, file = Image.fromarray(np.rot90(CLEAN)), io.BytesIO()
    tags = {0x112: 6, 0x11A: 72, 0x11B: 72, 0x128: 3}
    image.save(file, "TIFF", tiffinfo=tags, compression=compression)
    right, wrong = (struct.pack("<HHI", 0x11A, *how) for how in [(5, 1), (2, 8)])
    assert right in file.getvalue()
    (path := tmp_path / "a").write_bytes(file.getvalue().replace(right, wrong))
    assert distance(read_picture(path), CLEAN) == 0


def test_a_png_with_too_long_a_comment_is_read(tmp_path):
    (info := PngImagePlugin.PngInfo()).add_text("Comment", "x" * 2**21, zip=True)
    Image.fromarray(np.rot90(CLEAN)).save(
        path := tmp_path / "a.png", pnginfo=info, exif=exif_of(TURNED)
    )
    assert distance(read_picture(path), CLEAN) == 0


def profile(kind, space, connection, tags):
    """Pack an ICC profile of version 2."""
    offset, table = 132 + 12 * len(tags), b""
    for name, body in tags.items():
        table, offset = table + struct.pack(">4sII", name, offset, len(body)), offset + len(body)
    header = struct.pack(">I4xI4s4s4s12x4s", offset, 0x02100000, kind, space, connection, b"acsp")
    return header.ljust(128, b"\0") + struct.pack(">I", len(tags)) + table + b"".join(tags.values())


def xyz(*values):
    return b"XYZ " + struct.pack(">4x3i", *(round(65536 * value) for value in values))


LINEAR = b"curv" + bytes(8)
# The primaries of sRGB, with red and blue swapped, and values in proportion to light.
SWAPPED = profile(
    b"mntr",
    b"RGB ",
    b"XYZ ",
    {
        b"bXYZ": xyz(0.4361, 0.2225, 0.0139),
        b"gXYZ": xyz(0.3851, 0.7169, 0.0971),
        b"rXYZ": xyz(0.1431, 0.0606, 0.7141),
    }
    | dict.fromkeys([b"rTRC", b"gTRC", b"bTRC"], LINEAR),
)
GREY = profile(b"mntr", b"GRAY", b"XYZ ", {b"kTRC": LINEAR})
# A press on which cyan ink prints the grey of lightness 50, and black prints black.
CORNERS = b"".join(
    bytes([0 if inks & 1 else 128 if inks & 8 else 255, 128, 128]) for inks in range(16)
)
TABLE = b"mft1" + struct.pack(">4x3Bx9i", 4, 3, 2, *(65536 * np.eye(3, dtype=int).ravel()))
PRESS = profile(
    b"prtr",
    b"CMYK",
    b"Lab ",
    {b"A2B0": TABLE + bytes(range(256)) * 4 + CORNERS + bytes(range(256)) * 3},
)


@pytest.mark.parametrize(
    ("mode", "kind", "colour", "icc", "expected"),
    [
        # By sRGB's formula, half the light is 188, and a lightness of 50 is 119.
        ("RGB", "JPEG", (128, 0, 255), SWAPPED, [255, 0, 188]),
        ("RGB", "HEIF", (128, 128, 128), SWAPPED, [188] * 3),
        ("RGBA", "PNG", (128, 0, 255, 255), SWAPPED, [255, 0, 188]),
        ("L", "PNG", 128, GREY, [188] * 3),
        ("LA", "PNG", (128, 255), GREY, [188] * 3),
        ("I;16", "TIFF", 32900, GREY, [188] * 3),
        ("CMYK", "JPEG", (255, 0, 0, 0), PRESS, [119] * 3),
    ],
    ids=lambda value: "profile" if isinstance(value, bytes) else None,
)
def test_colour_profiles_are_converted_to_srgb(tmp_path, mode, kind, colour, icc, expected):
    path = saved(
        Image.new(mode, (32, 32), colour), tmp_path / "a", kind, "profile", icc_profile=icc
    )
    for picture in read_picture(path), read_square(path, 8):
        assert picture[4, 4].tolist() == pytest.approx(expected, abs=3)


SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


@pytest.mark.parametrize("icc", [SRGB, b"nonsense", SWAPPED[:150], GREY, PRESS], ids=len)
def test_an_srgb_broken_or_unfitting_profile_changes_nothing(tmp_path, icc):
    Image.fromarray(CLEAN).save(path := tmp_path / "a.png", icc_profile=icc)
    assert distance(read_picture(path), CLEAN) == 0


@pytest.mark.parametrize("channels", [1, 3])
def test_hot_pixels_do_not_darken_a_picture_and_a_star_keeps_it_dark(tmp_path, channels):
    values = np.random.default_rng(0).integers(4096, size=(64, 64, channels))
    values[3, 7], values[40, 9] = 65535, 50000
    assert (
        read_picture(saved_deep(tmp_path / "a.png", values)) == (values >> 4).clip(0, 255)
    ).all()
    values[20:22, 20:22] = 30000
    assert (read_picture(saved_deep(tmp_path / "a.png", values)) == values >> 8).all()


@pytest.mark.parametrize("bug", [TypeError, ValueError])
def test_our_own_bug_is_not_blamed_on_the_picture(tmp_path, monkeypatch, bug):
    def broken(*_):
        raise bug("ours")

    Image.fromarray(CLEAN).save(path := tmp_path / "a.png")
    monkeypatch.setattr("cnnbook.files.pictures.to_srgb", broken)
    with pytest.raises(bug, match=r"^ours$"):
        read_picture(path)
