"""LabelMe: a JSON file of shapes for each picture."""

import posixpath
import re

import numpy as np

from cnnbook.errors import InputError
from cnnbook.files import annotated_sources, shapes
from cnnbook.files.entries import Entry
from cnnbook.files.listing import Listing
from cnnbook.files.notes import left_out
from cnnbook.files.pairing import by_picture, pair_by_stem
from cnnbook.files.reading import Format, Options, Reading
from cnnbook.files.shapes import Annotation, Shape
from cnnbook.files.tables.records import Json, read_json
from cnnbook.files.tables.rows import mentions

KEYS = [re.compile(rb'"shapes"\s*:'), re.compile(rb'"imagePath"\s*:')]
WITHOUT_AREA = ("point", "points", "line", "linestrip")


def find(listing: Listing, options: Options) -> str | None:
    if not listing.pictures:
        return None
    files = listing.beside_pictures(".json") or listing.ending_in(".json")
    for entry in files[:20]:
        if mentions(entry.file, KEYS):
            return f"LabelMe shapes ({entry.route})"
    return None


def read(listing: Listing, options: Options) -> Reading:
    reading = Reading()
    files = [entry for entry in listing.ending_in(".json") if mentions(entry.file, KEYS)]
    by_route = {picture.route: picture for picture in listing.pictures}
    annotations, pairs = {}, {}
    thin: list[str] = []
    for entry in files:
        route, annotations[entry] = _read_file(entry, options, thin)
        if route in by_route:
            pairs[entry] = by_route[route]
    # A path from another computer leads nowhere. The file's own name then says whose it is.
    pairs |= pair_by_stem([entry for entry in files if entry not in pairs], listing.pictures)
    annotated_sources.account_for(files, pairs, reading)
    reading.notes += left_out(thin, "as points and lines, which have no area")
    found = {picture: annotations[entry] for picture, entry in by_picture(pairs).items()}
    return annotated_sources.read_objects(found, listing, options, reading)


def _read_file(entry: Entry, options: Options, thin: list[str]) -> tuple[str, Annotation]:
    """Give the route of a file's picture, and its shapes. Those without area go into ``thin``."""
    document, place = read_json(entry.file, options.encoding), str(entry)
    found = []
    try:
        path = posixpath.join(*entry.folders, document["imagePath"].replace("\\", "/"))
        for number, item in enumerate(document["shapes"], 1):
            place = f"{entry}, shape {number}"
            if item.get("shape_type") in WITHOUT_AREA:
                thin.append(place)
            else:
                found.append(_shape(item, place))
    except InputError:
        raise
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else error
        raise InputError(f"{place} is not in LabelMe's form: {cause}") from error
    size = shapes.stated_size(document.get("imageWidth"), document.get("imageHeight"))
    return posixpath.normpath(path), Annotation(entry, found, size)


def _shape(item: Json, place: str) -> Shape:
    name, kind = str(item["label"] or "").strip(), item.get("shape_type") or "polygon"
    points = np.array(item["points"], float).reshape(-1, 2)
    if not name:
        raise InputError(f"{place} has no label.")
    if kind == "rectangle":  # It may have been drawn from any corner.
        return Shape(name, place, [*points.min(axis=0), *points.max(axis=0)])
    if kind == "circle":
        centre, rim = points
        angles = np.linspace(0, 2 * np.pi, 64, endpoint=False)
        directions = np.column_stack([np.cos(angles), np.sin(angles)])
        return shapes.outlined(name, place, [centre + np.linalg.norm(rim - centre) * directions])
    if kind == "polygon":
        return shapes.outlined(name, place, [points])
    if kind in ("rotation", "oriented_rectangle"):
        raise shapes.rotated_error(place)
    raise InputError(f"{place} is a {kind!r}, and only rectangles, circles and polygons are read.")


FORMAT = Format(
    name="labelme",
    labels_in="annotations",
    inputs="picture",
    tasks=("detection", "segmentation"),
    needs="pictures, and a .json file of shapes for each",
    find=find,
    read=read,
)
