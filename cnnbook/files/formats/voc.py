"""Pascal VOC: an XML file of boxes for each picture."""

import math
import re
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from cnnbook.errors import InputError
from cnnbook.files import annotated_sources, shapes
from cnnbook.files.in_memory import File
from cnnbook.files.listing import Listing
from cnnbook.files.pairing import by_picture, pair_by_stem
from cnnbook.files.reading import Format, Options, Reading
from cnnbook.files.shapes import Annotation, Shape
from cnnbook.files.tables.delimited import decode
from cnnbook.files.tables.rows import read_bytes, read_start

EDGES = "xmin", "ymin", "xmax", "ymax"
_DECLARED = re.compile(rb"""\s*<\?xml[^>]*encoding=["']([\w-]+)""")


def find(listing: Listing, options: Options) -> str | None:
    for entry in listing.beside_pictures(".xml")[:20]:
        if re.search(rb"<(\w+:)?annotation[\s>]", read_start(entry.file)):
            return f"Pascal VOC boxes ({entry.route})"
    return None


def read(listing: Listing, options: Options) -> Reading:
    reading, files = Reading(), listing.ending_in(".xml")
    pairs = pair_by_stem(files, listing.pictures)
    annotated_sources.account_for(files, pairs, reading)
    annotations = {
        picture: read_annotation(entry.file, options.encoding)
        for picture, entry in by_picture(pairs).items()
    }
    return annotated_sources.read_objects(annotations, listing, options, reading)


def read_annotation(file: File, encoding: str | None = None) -> Annotation:
    """Read one XML file."""
    root = _parse(file, encoding)
    objects = root.findall("{*}object")
    if len(objects) != len(root.findall(".//{*}object")):
        raise InputError(f"{file} has an <object> that is not directly inside <annotation>.")
    found = [_shape(item, f"{file}, object {number}") for number, item in enumerate(objects, 1)]
    size = shapes.stated_size(_text(root, "size/{*}width"), _text(root, "size/{*}height"))
    return Annotation(file, found, size)


def _parse(file: File, encoding: str | None) -> Element:
    data = read_bytes(file, may_be_empty=True)
    # Labelling tools write the computer's own encoding, and do not always declare it.
    declared = _DECLARED.match(data)
    if declared and declared[1].lower() != b"utf-8":
        encoding = encoding or declared[1].decode()
    text, _ = decode(file, data, encoding)
    try:
        root = ElementTree.fromstring(text.lstrip())
    except ElementTree.ParseError as error:
        raise InputError(f"{file} cannot be read as XML: {error}") from error
    tag = root.tag.rpartition("}")[2]
    if tag != "annotation":
        raise InputError(f"{file} is not Pascal VOC: it starts with <{tag}>, not <annotation>.")
    return root


def _shape(item: Element, place: str) -> Shape:
    name, boxes = _text(item, "name"), item.findall("{*}bndbox")
    if not name:
        raise InputError(f"{place} has no <name>.")
    if item.find("{*}robndbox") is not None:
        raise shapes.rotated_error(place)
    if len(boxes) != 1:
        raise InputError(f"{place} needs one <bndbox>, and has {len(boxes)}.")
    left, top, right, bottom = box = [_edge(boxes[0], edge, place) for edge in EDGES]
    for axis, low, high in [("x", left, right), ("y", top, bottom)]:
        if high < low:
            raise InputError(f"{place}: {axis}max is {high:g}, less than {axis}min, {low:g}.")
    if max(box) <= 1 and right > left and bottom > top:
        raise InputError(f"{place} is in fractions of the picture, but Pascal VOC needs pixels.")
    return Shape(name, place, box, difficult=_text(item, "difficult").lower() in ("1", "true"))


def _edge(box: Element, edge: str, place: str) -> float:
    text = _text(box, edge)
    if not text:
        raise InputError(f"{place} has no <{edge}>.")
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise InputError(f"{place}: <{edge}> is {text[:20]!r}, which is not a number.")
    return value


def _text(element: Element, name: str) -> str:
    return element.findtext("{*}" + name, "").strip()


FORMAT = Format(
    name="voc",
    labels_in="annotations",
    inputs="picture",
    tasks=("detection",),
    needs="an .xml file with the name of each picture",
    find=find,
    read=read,
)
