"""Make ``cnnbook/datasets/data/clip_art.zip`` from the folder of Debian's openclipart-png.

Usage: python -m scripts.make_clip_art FOLDER
"""

import io
import re
import sys
import zipfile
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

import cnnbook
from cnnbook.datasets.colour import DATA
from cnnbook.files.pictures import read_picture

SOURCES = {
    "birds": "animals/birds",
    "bugs": "animals/bugs",
    "clothing": "people/clothing",
    "drinks": "food/beverages",
    "fruit": "food/fruit",
    "mammals": "animals/mammals",
}
SIDE = 128
SKIPPED = re.compile(
    r"duck_yellow_ii|tux_didier"  # Failed renderings.
    r"|contour_bat|apple_juice_box|straw_tote|turkey_platter"  # Filed under two of the classes.
    r"|_bw|b_w_"  # Uncoloured versions.
    r"|baby-tux|simple_crown|dog_01.*_02|dog_02|beer1|pantyhose"  # Variants that features miss.
)
# The cosine between features above which two drawings count as near copies.
ALIKE = 0.55


def square(path: Path) -> Image.Image:
    """Trim a drawing's margins, and centre it on a white square."""
    pixels = read_picture(path, longest=4 * SIDE)
    ink = np.argwhere(np.abs(pixels.astype(int) - pixels[0, 0]).max(axis=-1) > 12)
    (top, left), (bottom, right) = ink.min(axis=0), ink.max(axis=0) + 1
    trimmed = Image.fromarray(pixels[top:bottom, left:right])
    return ImageOps.expand(ImageOps.pad(trimmed, (SIDE - 8,) * 2, color="white"), 4, "white")


def distinct(images: list[Image.Image]) -> list[int]:
    """Choose drawings of which no two are alike, even if recoloured or mirrored."""
    from cnnbook import models, pretrained

    backbone = pretrained.load_weights(models.mobilenet_v2(side=SIDE, classes=None))
    grey = models.imagenet_scaling()(np.array([i.convert("L").convert("RGB") for i in images]))
    features = backbone.predict(grey, verbose=0) + backbone.predict(grey[:, :, ::-1], verbose=0)
    features -= features.mean(axis=0)
    features /= np.linalg.norm(features, axis=1, keepdims=True)
    kept: list[int] = []
    for index, row in enumerate(features):
        if (features[kept] @ row < ALIKE).all():
            kept.append(index)
    return kept


def main(folder: Path) -> None:
    cnnbook.setup()
    files = [
        (name, path)
        for name, source in SOURCES.items()
        for path in sorted((folder / source).rglob("*.png"))
        if not SKIPPED.search(path.name)
    ]
    images = [square(path) for _, path in files]
    kept = distinct(images)
    generator = np.random.default_rng(0)
    with zipfile.ZipFile(DATA / "clip_art.zip", "w") as archive:
        for name in SOURCES:
            members = generator.permutation([i for i in kept if files[i][0] == name])
            parts = np.split(members, [round(share * len(members)) for share in (0.5, 0.7)])
            for part, indices in zip(["train", "validation", "test"], parts, strict=True):
                for index in indices:
                    images[index].save(webp := io.BytesIO(), "WEBP", quality=90)
                    entry = zipfile.ZipInfo(f"{part}/{name}/{files[index][1].stem}.webp")
                    archive.writestr(entry, webp.getvalue())
    print(f"Kept {len(kept)} of {len(files)} drawings")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
