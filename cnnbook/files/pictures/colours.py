"""Bring a picture's colours to sRGB, from any other colour profile."""

import io
from functools import lru_cache

import numpy as np
from PIL import Image, ImageCms


def to_srgb(pixels: Image.Image, source: Image.Image) -> Image.Image:
    """Convert pixels to RGB by their file's colour profile, unless that is missing or broken."""
    profile = source.info.get("icc_profile")
    if isinstance(profile, bytes):
        # A grey picture that was transparent has become RGB by now.
        was_grey = profile[16:20] == b"GRAY" and Image.getmodebase(source.mode) == "L"
        mode = "L" if was_grey else pixels.mode
        if transform := _transform(profile, mode):
            return transform.apply(pixels.convert(mode))
    return pixels if pixels.mode == "RGB" else pixels.convert("RGB")


@lru_cache(maxsize=16)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    try:
        srgb = ImageCms.createProfile("sRGB")
        transform = ImageCms.buildTransform(io.BytesIO(profile), srgb, mode, "RGB")
    except ImageCms.PyCMSError:
        return None
    # Most photos carry one of the many sRGB profiles, which change nothing.
    probe = Image.frombytes(mode, (256, 1), np.random.default_rng(0).bytes(256 * len(mode)))
    change = np.asarray(transform.apply(probe), int) - np.asarray(probe.convert("RGB"))
    return transform if np.abs(change).max() > 2 else None
