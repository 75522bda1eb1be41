"""YOLO: a text file for each picture, with a class number and a box or a polygon on each line."""

import re
from typing import NamedTuple

import numpy as np
import yaml

from cnnbook.errors import InputError
from cnnbook.files import annotated_sources, parts, shapes
from cnnbook.files.entries import Entry
from cnnbook.files.listing import Listing
from cnnbook.files.pairing import by_picture, pair_by_stem
from cnnbook.files.pictures.opening import read_geometry
from cnnbook.files.reading import Format, Options, Reading
from cnnbook.files.shapes import Annotation, Shape
from cnnbook.files.tables.delimited import read_text
from cnnbook.files.tables.rows import read_start

_FIRST_LINE = re.compile(rb"(\xef\xbb\xbf)?\s*\d+(\.0*)?([ \t]+-?[\d.,]+(e-?\d+)?){4,}\s")
_NAME_LISTS = re.compile(r"(classes|labels|names)\.txt|.*\.names|_darknet\.labels", re.I)


class Settings(NamedTuple):
    """The classes' names by number, the file that gives them, and all that a YAML file says."""

    names: dict[int, str]
    file: Entry | None
    fields: dict


def find(listing: Listing, options: Options) -> str | None:
    for entry in listing.beside_pictures(".txt"):
        if _FIRST_LINE.match(read_start(entry.file) + b"\n"):
            return f"YOLO labels ({entry.route})"
    return None


def read(listing: Listing, options: Options) -> Reading:
    reading = Reading()
    settings = _read_settings(listing, options, reading)
    folders = {entry.folders for entry in listing.beside_pictures(".txt")}
    files = [
        e for e in listing.ending_in(".txt") if e.folders in folders and e not in reading.accounted
    ]
    pairs = pair_by_stem(files, listing.pictures)
    annotated_sources.account_for(files, pairs, reading)
    annotations = {}
    for picture, entry in by_picture(pairs).items():
        lines = enumerate(read_text(entry.file, options.encoding).splitlines(), 1)
        found = [_shape(line, f"{entry}, line {n}", settings) for n, line in lines if line.strip()]
        if options.task is None:
            _ask_about_rotated(found, picture)
        annotations[picture] = Annotation(entry, found, in_fractions=True)
    reading.notes += annotated_sources.note_unused(settings.names.values(), annotations.values())
    stated = _stated_parts(settings, listing, options)
    return annotated_sources.read_objects(annotations, listing, options, reading, stated)


def _read_settings(listing: Listing, options: Options, reading: Reading) -> Settings:
    found = []
    for entry in listing.ending_in(".yaml", ".yml"):
        fields = _read_yaml(entry, options)
        if "names" in fields:
            found.append(Settings(_numbered(fields["names"], entry), entry, fields))
    lists = [entry for entry in listing.others if _NAME_LISTS.fullmatch(entry.name)]
    if not found:
        for entry in lists:
            lines = read_text(entry.file, options.encoding).strip().splitlines()
            found.append(Settings(_numbered(lines, entry), entry, {}))
    reading.accounted.update(lists, filter(None, (each.file for each in found)))
    if not found:
        reading.notes.append("No data.yaml or classes.txt names the classes, so they are numbers.")
        return Settings({}, None, {})
    for other in found[1:]:
        if other.names != found[0].names:
            raise InputError(
                f"{found[0].file} and {other.file} name different classes. Remove one."
            )
    return found[0]


def _read_yaml(entry: Entry, options: Options) -> dict:
    try:
        # This loader gives only strings, so a class called "no" or "01" stays as it is.
        fields = yaml.load(read_text(entry.file, options.encoding), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{entry} is not YAML: {' '.join(str(error).split())}") from error
    return fields if isinstance(fields, dict) else {}


def _numbered(names: object, entry: Entry) -> dict[int, str]:
    if isinstance(names, list):
        names = {str(number): name for number, name in enumerate(names)}
    if isinstance(names, dict) and all(
        k.isdecimal() and isinstance(v, str) for k, v in names.items()
    ):
        return {int(number): name.strip() or number for number, name in names.items()}
    raise InputError(f"{entry}: names must be a list of the classes, or give one for each number.")


def _shape(line: str, place: str, settings: Settings) -> Shape:
    try:
        number, *values = (float(word.replace(",", ".")) for word in line.split())
    except ValueError as error:
        raise InputError(f"{place} is not a class number followed by numbers.") from error
    if not (number.is_integer() and number >= 0) or (
        settings.names and number not in settings.names
    ):
        known = f", which {settings.file} does not name" if settings.file else ""
        raise InputError(f"{place} has the class {number:g}{known}.")
    name = settings.names.get(int(number), f"{number:g}")
    if "kpt_shape" in settings.fields:  # Key points follow the box.
        values = values[:4]
    if len(values) == 4 and min(values[2:]) >= 0:
        x, y, width, height = values
        return Shape(name, place, [x - width / 2, y - height / 2, x + width / 2, y + height / 2])
    if len(values) == 5:
        raise InputError(f"{place} has a fifth number, as a rotated box or a prediction has.")
    if len(values) < 6 or len(values) % 2:
        raise InputError(f"{place} is neither a box (x, y, width, height) nor a polygon.")
    return shapes.outlined(name, place, [np.reshape(values, (-1, 2))])


def _ask_about_rotated(found: list[Shape], picture: Entry) -> None:
    """A rotated box is written as a polygon, with four right angles and sloping sides."""
    for shape in found:
        if shape.polygons and len(shape.polygons[0]) == 4:
            corners = shape.polygons[0] * read_geometry(picture.file).size
            sides = corners - np.roll(corners, 1, axis=0)
            sides /= np.linalg.norm(sides, axis=1, keepdims=True) + 1e-9
            cosines = np.sum(sides * np.roll(sides, 1, axis=0), axis=1)
            if abs(cosines).max() < 0.01 and abs(sides).min() > 0.02:
                raise InputError(
                    f"{shape.place} is a rotated box. --task detection takes the upright box "
                    "round it, and --task segmentation its area."
                )


def _stated_parts(settings: Settings, listing: Listing, options: Options) -> dict[Entry, str]:
    """Find the folders that the YAML file gives for the parts. Its paths are often out of date."""
    by_folder: dict[str, str] = {}
    for part in ("train", "val", "test"):
        path = settings.fields.get(part)
        if isinstance(path, str) and parts.role(part, options.split):
            steps = [step for step in re.split(r"[\\/]", path) if step not in ("", "images")]
            by_folder |= dict.fromkeys(steps[-1:], part)
    found = {
        p: by_folder[name] for p in listing.pictures for name in p.folders if name in by_folder
    }
    return found if parts.is_split(found.values(), options.split) else {}


FORMAT = Format(
    name="yolo",
    labels_in="annotations",
    inputs="picture",
    tasks=("detection", "segmentation"),
    needs="a .txt file of boxes or polygons with the name of each picture",
    find=find,
    read=read,
)
