"""Pictures whose names are a class and a number."""

import re

from cnnbook.files.entries import Entry
from cnnbook.files.labels import fold
from cnnbook.files.listing import Listing
from cnnbook.files.notes import name_some
from cnnbook.files.picture_parts import parts_of
from cnnbook.files.reading import Example, Format, Options, Reading
from cnnbook.files.tables.cells import repeats

CLASS_AND_NUMBER = [
    re.compile(r"(.*?[^\W_])[\W_]+(?:\d+\)?|[\da-f]{8,})"),  # cat.12, cat_001, cat (3)
    re.compile(r"(.*[^\W\d_])\d+"),  # cat7
    re.compile(r".*\d[\W_]+(\D+)"),  # 12_cat
]
# What a file manager adds to the name of a copy, and what Roboflow adds to every name.
ADDED = re.compile(
    r"( ?[-–] ?| |_)\(?(copy|kopie|copie|copia|cópia|副本|コピー|복사본|копия)( \(?\d+\)?)?\)?$"
    r"|(?<=\d) ?\(\d+\)$|_\w{3,4}\.rf\.\w+$",
    re.I,
)
# What cameras and telephones call their pictures. Some start with the year.
CAMERA = re.compile(
    r"_?(img|image|dsc[nf]?|pxl|dji|gopr|pic|photo|frame|screen ?shot|whatsapp)([\W_].*)?|\d{4}.*",
    re.I,
)


def find(listing: Listing, options: Options) -> str | None:
    labels = list(filter(None, map(_label, listing.pictures)))
    classes = set(map(fold, labels))
    # A test part whose names are only numbers can be the larger one.
    is_usual = repeats(labels) and len(labels) >= len(listing.pictures) / 4
    if is_usual and (len(classes) > 1 or classes & options.known_classes):
        return f"classes in the files' names ({name_some(dict.fromkeys(labels))})"
    return None


def read(listing: Listing, options: Options) -> Reading:
    reading = Reading(notes=["Took the labels from the files' names."])
    labels = {picture: _label(picture) for picture in listing.pictures}
    reading.leave_out((p for p in labels if not labels[p]), "for having no class in their names")
    named = [picture for picture in labels if labels[picture]]
    parts = parts_of(named, listing, options)
    for picture in named:
        part = parts.get(picture, "")
        reading.examples.append(Example(picture.file, labels[picture], picture.file, part))
    return reading


def _label(picture: Entry) -> str:
    """Give the class in a picture's name, or an empty string."""
    stem, count = picture.stem, 1
    while count:  # A copy can be of a copy.
        stem, count = ADDED.subn("", stem)
    for pattern in CLASS_AND_NUMBER:
        # In "7 (12)", the brackets are the number and mark no copy.
        if found := pattern.fullmatch(stem) or (
            stem.isdecimal() and pattern.fullmatch(picture.stem)
        ):
            return "" if CAMERA.fullmatch(found[1]) else found[1]
    return ""


FORMAT = Format(
    name="names",
    labels_in="names",
    inputs="picture",
    tasks=("classification",),
    needs="pictures with names such as cat.1.jpg",
    find=find,
    read=read,
)
