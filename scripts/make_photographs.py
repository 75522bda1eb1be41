"""Make ``cnnbook/datasets/data/photographs.zip``.

Usage: python -m scripts.make_photographs SHARE SKIMAGE_DATA

SHARE is ``usr/share`` with these packages of Debian 12 installed or unpacked in it:
tuxpaint-stamps-default, tuxpaint-data, lomiri-wallpapers-16.04, mate-backgrounds and
plasma-workspace-wallpapers. SKIMAGE_DATA is the folder ``skimage/data`` of scikit-image 0.26.
Every list below is model-labelled, from contact sheets.
"""

import io
import re
import sys
import zipfile
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path

import numpy as np
from PIL import Image
from scipy import ndimage

from cnnbook.datasets.photographs import ARCHIVE

Entries = Iterator[tuple[str, Image.Image]]

STAMP_FOLDERS = {
    "bird": "animals/birds",
    "flower": "plants/flowers",
    "fruit": "food/fruit",
    "mammal": "animals/mammals animals/marsupials",
    "other": "animals/amphibians animals/fish animals/insects animals/lizards food/vegetables "
    "plants/mushrooms vehicles household hobbies sports",
}
SKIPPED = re.compile(
    r"cartoon|mirror|/(bee|echidna|hedgehog|orca|wrench_adjustable|sedan\w*|sportscar2|truck)\.png"
    r"|toys|plastic|aquatic"  # Unlike the rest of their class.
    r"|albino_peahen|blackbuck|tiger_sumatran|/fox|/lion\.png"  # The mask includes ground.
    r"|glass|Lightbulb|appooppanthady|lavender|lobster|goal_posts|racket|scissors"  # See-through.
    r"|bassoon|spade|nutcracker|pen_dry|highlighter|/key|garlics|carrot|chineseJunk"  # Too thin.
)
# Objects whose names match one pattern may look alike, so they share a part.
FAMILIES = re.compile(
    r"(guineafowl)|(heron)|(penguin)|(gull)|(drake|duck$)|(hen$|chicken|rooster)|(nandou|ostrich)"
    r"|(blackbird|crow$)|(gnu)|(bear)|(^pig(?:_|$))|(rabbit)|(sheep|^ram$)|(donkey)|(^cow)"
    r"|(camel|dromedary)|(deer|doe)|(mouse|^rat$)|(^apple)|(apricot)|(strawberry)|(sliced)"
    r"|(^orange|mandarine)|(chemparathi|flower10)|(frog)|(^cep)|(guitar)|(violin|cello)|(football)"
    r"|(lettuce)|(pepper$)|(wrench)|(drum)|(hornet|hoverfly)|(spoke|wheel_)"
)
TURNS = ("train", "test", "train", "validation", "train")

TUXPAINT = "tuxpaint/templates/{}.jpg".format
MATE = "backgrounds/mate/nature/{}.jpg".format
PLASMA = "wallpapers/{}/contents/images/2560x1600.jpg".format
LOMIRI = "backgrounds/{}_by_Aitzol_Berasategi.jpg".format
LANDSCAPES = {
    "train/earth/mudstone": TUXPAINT("mudstone"),
    "train/earth/burnt_bark": TUXPAINT("burnt_bark"),
    "train/earth/mountains": LOMIRI("picosdeeuropa"),
    "train/earth/moor": LOMIRI("sunset"),
    "train/earth/sands": "backgrounds/Bridge_by_Sander_Klootwijk.jpg",
    "train/earth/fallen_leaves": PLASMA("FallenLeaf"),
    "validation/earth/cliff": TUXPAINT("cliff"),
    "validation/earth/dune": MATE("Dune"),
    "test/earth/pebbles": TUXPAINT("rocks"),
    "test/earth/gorge": LOMIRI("life"),
    "test/earth/planks": MATE("Wood"),
    "train/green/forest": PLASMA("Path"),
    "train/green/grass": MATE("GreenMeadow"),
    "train/green/pasture": LOMIRI("aitzgorri"),
    "train/green/redwoods": TUXPAINT("redwoods_above"),
    "train/green/treetops": TUXPAINT("trees_above"),
    "train/green/wet_leaves": MATE("RainDrops"),
    "validation/green/maize": TUXPAINT("corn_maze"),
    "validation/green/moss": PLASMA("OneStandsOut"),
    "test/green/log": TUXPAINT("mossy_log"),
    "test/green/sunlit_leaves": TUXPAINT("sun_behind_leaves"),
    "test/green/leaf": MATE("Blinds"),
    "train/water/waves": TUXPAINT("ocean_waves"),
    "train/water/spray": TUXPAINT("ocean_splash"),
    "train/water/clouds": TUXPAINT("sun_behind_clouds"),
    "train/water/calm_lake": PLASMA("summer_1am"),
    "train/water/jetty": PLASMA("ColdRipple"),
    "train/water/misty_lake": PLASMA("DarkestHour"),
    "validation/water/lakeside": PLASMA("BytheWater"),
    "validation/water/storm": MATE("Storm"),
    "test/water/sky": PLASMA("Kite"),
    "test/water/boats": PLASMA("EveningGlow"),
    "test/water/drop": MATE("Aqua"),
}
SAMPLES = {
    "astronaut": "astronaut.png",
    "cat": "chelsea.png",
    "coffee": "coffee.png",
    "galaxies": "hubble_deep_field.jpg",
    "retina": "retina.jpg",
    "rocket": "rocket.jpg",
}


def without_fringe(image: Image.Image) -> Image.Image:
    """Give the outermost pixels the colour just inside, since they hold some old background."""
    pixels = np.array(image)
    inside = ndimage.binary_erosion(pixels[..., 3] > 200)
    distance, (rows, columns) = ndimage.distance_transform_edt(~inside, return_indices=True)
    # A thin leg has no inside nearby, and keeps its own colour.
    fringe = (distance < 3) | (pixels[..., 3] == 0)
    pixels[fringe, :3] = pixels[rows[fringe], columns[fringe], :3]
    return Image.fromarray(pixels)


def cutouts(stamps: Path) -> Entries:
    for kind, folders in STAMP_FOLDERS.items():
        families: dict[int | str | None, list[tuple[str, Path]]] = {}
        for folder in folders.split():
            for path in sorted((stamps / folder).rglob("*.png")):
                if not SKIPPED.search(path.relative_to(stamps).as_posix()):
                    name = path.stem.lower().replace("-", "_")
                    match = FAMILIES.search(name)
                    families.setdefault(match.lastindex if match else name, []).append((name, path))
        # Dealing the largest families first keeps the parts near their shares.
        for members, part in zip(sorted(families.values(), key=len, reverse=True), cycle(TURNS)):
            for name, path in members:
                image = Image.open(path).convert("RGBA")
                image = image.crop(image.getchannel("A").point(lambda value: value // 64).getbbox())
                image.thumbnail((256, 256), Image.Resampling.LANCZOS)
                yield f"cutouts/{part}/{kind}/{name}", without_fringe(image)


def whole(group: str, folder: Path, sources: dict[str, str]) -> Entries:
    for name, source in sources.items():
        image = Image.open(folder / source)
        image.thumbnail((640, 640), Image.Resampling.LANCZOS)
        yield f"{group}/{name}", image.convert("RGB")


def main(share: Path, skimage_data: Path) -> None:
    entries = [
        *cutouts(share / "tuxpaint/stamps"),
        *whole("landscapes", share, LANDSCAPES),
        *whole("samples", skimage_data, SAMPLES),
    ]
    with zipfile.ZipFile(ARCHIVE, "w") as archive:
        for name, image in sorted(entries, key=lambda entry: entry[0]):
            image.save(webp := io.BytesIO(), "WEBP", quality=90, exact=True)
            archive.writestr(zipfile.ZipInfo(f"{name}.webp"), webp.getvalue())


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
