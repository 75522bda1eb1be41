"""COCO: one JSON file for many pictures, with their boxes and perhaps their outlines."""

import re

import numpy as np

from cnnbook.errors import InputError
from cnnbook.files import annotated_sources, parts, shapes
from cnnbook.files.entries import Entry, words
from cnnbook.files.listing import Listing
from cnnbook.files.notes import left_out
from cnnbook.files.pictures.opening import MAX_PIXELS
from cnnbook.files.reading import Format, Options, Reading
from cnnbook.files.shapes import Annotation, Shape
from cnnbook.files.table_sources import part_of
from cnnbook.files.tables.records import Json, read_json
from cnnbook.files.tables.rows import mentions

KEYS = [re.compile(rb'"%s"\s*:' % key) for key in (b"images", b"categories", b"image_id")]
_MALFORMED = (AttributeError, IndexError, KeyError, TypeError, ValueError)


def find(listing: Listing, options: Options) -> str | None:
    files = _files(listing)
    return f"COCO annotations ({files[0].route})" if files else None


def read(listing: Listing, options: Options) -> Reading:
    reading, files = Reading(), _files(listing)
    if listing.is_one_file:
        raise InputError(
            f"{listing.source} is in COCO's form. Give the folder that has the pictures."
        )
    # COCO's own download describes its people a second time, with their joints.
    repeats = [entry for entry in files if "keypoints" in words(entry.stem)]
    if len(repeats) < len(files):
        reading.leave_out(repeats, "as files of key points")
        files = [entry for entry in files if entry not in repeats]
    annotations: dict[Entry, Annotation] = {}
    stated_parts, categories = {}, []
    for entry in files:
        names, by_name = _read_file(entry, options)
        categories += names
        pictures = listing.index.find(by_name, entry)
        absent = [name for name in by_name if name not in pictures]
        reading.missing += left_out(absent, f"because {entry} lists them but they are missing")
        for name, picture in pictures.items():
            if picture in annotations:
                first = annotations[picture].file
                raise InputError(f"{picture} is annotated in {first} and in {entry}. Move one out.")
            annotations[picture] = by_name[name]
            stated_parts[picture] = part_of(entry, options.split)
    reading.accounted.update(files)
    reading.leave_out((p for p in listing.pictures if p not in annotations), "for being in no list")
    reading.notes += annotated_sources.note_unused(categories, annotations.values())
    if not parts.is_split(stated_parts.values(), options.split):
        stated_parts = {}
    return annotated_sources.read_objects(annotations, listing, options, reading, stated_parts)


def _files(listing: Listing) -> list[Entry]:
    if not (listing.pictures or listing.is_one_file):
        return []
    own = set(listing.beside_pictures(".json"))
    files = [entry for entry in listing.ending_in(".json") if entry not in own]
    return [entry for entry in files if mentions(entry.file, KEYS)]


def _read_file(entry: Entry, options: Options) -> tuple[list[str], dict[str, Annotation]]:
    """Give the names of a file's categories, and the annotation for each picture's name."""
    document, place = read_json(entry.file, options.encoding), str(entry)
    try:
        names = {str(each["id"]): str(each["name"]) for each in document["categories"]}
        by_id: dict[str, Annotation] = {}
        by_name: dict[str, Annotation] = {}
        for image in document["images"]:
            size = shapes.stated_size(image.get("width"), image.get("height"))
            annotation = by_name.setdefault(str(image["file_name"]), Annotation(entry, [], size))
            if by_id.setdefault(str(image["id"]), annotation) is not annotation:
                raise InputError(f"{entry} gives the id {image['id']} to two pictures.")
        for number, item in enumerate(document["annotations"], 1):
            place = f"{entry}, annotation {item.get('id', number)}"
            for key, known in [("image_id", by_id.keys()), ("category_id", names.keys())]:
                if str(item[key]) not in known:
                    raise InputError(f"{place} has the {key} {item[key]}, which is not listed.")
            shape = _shape(item, names[str(item["category_id"])], place)
            by_id[str(item["image_id"])].shapes.append(shape)
    except InputError:
        raise
    except _MALFORMED as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else error
        raise InputError(f"{place} is not in COCO's form: {cause}") from error
    return list(names.values()), by_name


def _shape(item: Json, name: str, place: str) -> Shape:
    outline, box = item.get("segmentation") or [], item.get("bbox") or []
    if len(box) == 5 or (item.get("attributes") or {}).get("rotation"):
        raise shapes.rotated_error(place)
    runs, polygons = None, []
    if isinstance(outline, dict):
        runs = _runs(outline)
    else:
        polygons = [np.array(each, float).reshape(-1, 2) for each in outline if len(each) >= 6]
    if polygons and not box:
        return shapes.outlined(name, place, polygons)
    left, top, width, height = map(float, box)
    corners = [left, top, left + width, top + height]
    return Shape(name, place, corners, polygons, runs, difficult=bool(item.get("iscrowd")))


def _runs(code: Json) -> np.ndarray:
    height, width = map(int, code["size"])
    counts = code["counts"]
    runs = np.array(_unpacked(counts) if isinstance(counts, str) else counts, "int64")
    if runs.min() < 0 or not 0 < runs.sum() == height * width <= MAX_PIXELS:
        raise ValueError("its run lengths do not add up to its size")
    return np.append(height, runs)


def _unpacked(text: str) -> list[int]:
    """Undo COCO's packing, in which a character holds five bits of a run's length."""
    runs: list[int] = []
    value = shift = 0
    for character in text:
        bits = ord(character) - 48
        value |= (bits & 0b11111) << shift
        shift += 5
        if shift > 40:
            raise ValueError("a run is too long")
        if bits & 0b100000:  # More characters follow.
            continue
        if bits & 0b10000:  # The sign
            value -= 1 << shift
        # From the fourth on, a number is the difference from the run two before.
        runs.append(value + runs[-2] if len(runs) > 2 else value)
        value = shift = 0
    return runs


FORMAT = Format(
    name="coco",
    labels_in="annotations",
    inputs="picture",
    tasks=("detection", "segmentation"),
    needs="pictures, and a .json file of images, categories and annotations",
    find=find,
    read=read,
)
