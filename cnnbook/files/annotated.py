"""Pair a folder of pictures with a folder of annotations, for the chapters on boxes and masks."""

from pathlib import Path

from cnnbook.errors import InputError
from cnnbook.files.entries import Entry
from cnnbook.files.folders import find_files, is_picture
from cnnbook.files.in_memory import File
from cnnbook.files.notes import left_out
from cnnbook.files.pairing import by_picture, pair_by_stem


def pair_folders(
    pictures: Path | str, annotations: Path | str, suffix: str
) -> tuple[dict[File, File], list[str]]:
    """Give each picture's annotation, and note the annotations that have no picture.

    The folders may be the same. ``suffix`` is the annotations' ending, such as ``".xml"``.
    """
    pictures, annotations = Path(pictures), Path(annotations)
    images = [entry for entry in _entries(pictures) if is_picture(entry.file)]
    files = [entry for entry in _entries(annotations) if entry.suffix == suffix]
    if not files:
        raise InputError(f"{annotations} holds no annotations: no file there ends in {suffix}")
    # Masks are pictures too, and either folder may lie inside the other.
    if annotations.resolve().is_relative_to(pictures.resolve()):
        images = _without(images, files)
    else:
        files = _without(files, images)
    if not images:
        raise InputError(f"{pictures} holds no pictures apart from the annotations")

    pairs = pair_by_stem(files, images)
    found = by_picture(pairs)
    if missing := [image for image in images if image not in found]:
        raise InputError(
            f"{missing[0]} has no annotation: {annotations / missing[0].stem}{suffix} is missing "
            f"({len(missing):,} of {len(images):,} pictures have none)"
        )
    notes = left_out([file for file in files if file not in pairs], "for having no picture")
    return {image.file: found[image].file for image in images}, notes


def _entries(folder: Path) -> list[Entry]:
    return [Entry(route[:-1], route[-1], file) for route, file in find_files(folder)[0].items()]


def _without(entries: list[Entry], others: list[Entry]) -> list[Entry]:
    taken = {Path(str(entry)).resolve() for entry in others}
    return [entry for entry in entries if Path(str(entry)).resolve() not in taken]
