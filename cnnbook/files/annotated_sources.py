"""What the formats of annotations share: the task, the parts, and pictures with no annotation."""

from collections.abc import Collection, Mapping, Sequence

from cnnbook.errors import InputError
from cnnbook.files.entries import Entry
from cnnbook.files.in_memory import File
from cnnbook.files.listing import Listing
from cnnbook.files.notes import name_places, name_some
from cnnbook.files.parts import role
from cnnbook.files.picture_parts import in_folders, parts_of
from cnnbook.files.reading import Example, Options, Reading
from cnnbook.files.shapes import Annotation


def read_objects(
    annotations: dict[Entry, Annotation],
    listing: Listing,
    options: Options,
    reading: Reading,
    parts: Mapping[Entry, str] | None = None,
) -> Reading:
    """Make examples of pictures with objects, for boxes or for masks."""
    reading.task = _choose_task(annotations.values(), listing, options)
    background = {
        picture: Annotation(picture, []) for picture in backgrounds(annotations, listing, reading)
    }
    return add_examples(annotations | background, listing, options, reading, parts)


def backgrounds(annotated: Collection[Entry], listing: Listing, reading: Reading) -> list[Entry]:
    """List the pictures that have no annotation because there is nothing in them.

    A whole folder without annotations is more likely to be unlabelled, so it is left out.
    """
    folders = {picture.folders for picture in annotated}
    bare = [p for p in listing.pictures if p not in annotated and p not in reading.accounted]
    elsewhere = [picture for picture in bare if picture.folders not in folders]
    reading.leave_out(elsewhere, "for being in folders with no annotation")
    return [picture for picture in bare if picture.folders in folders]


def add_examples(
    targets: Mapping[Entry, Annotation | File | None],
    listing: Listing,
    options: Options,
    reading: Reading,
    parts: Mapping[Entry, str] | None = None,
) -> Reading:
    """Add an example for each picture. ``parts`` serve if its folders and lists give no split."""
    pictures = [picture for picture in listing.pictures if picture in targets]
    annotated = [picture for picture in pictures if not _is_background(picture, targets[picture])]
    _check_training_part(annotated, listing, options)
    parts = parts_of(pictures, listing, options, annotated) or parts or {}
    # A part with no annotation at all is unlabelled, as a competition's test part is.
    labelled_parts = {parts.get(picture, "") for picture in annotated}
    unlabelled = [picture for picture in pictures if parts.get(picture, "") not in labelled_parts]
    reading.leave_out(unlabelled, "for being in no annotated part of the split")
    kept = [picture for picture in pictures if picture not in reading.accounted]
    if bare := [picture for picture in kept if _is_background(picture, targets[picture])]:
        reading.notes.append(f"Taken as background, for having no annotation: {name_places(bare)}")
    for picture in kept:
        part = parts.get(picture, "")
        reading.examples.append(Example(picture.file, targets[picture], picture.file, part))
    return reading


def _is_background(picture: Entry, target: Annotation | File | None) -> bool:
    return target is None or (isinstance(target, Annotation) and target.file is picture)


def _check_training_part(annotated: Sequence[Entry], listing: Listing, options: Options) -> None:
    """Refuse to learn from the held-out part, as would happen if no other had annotations."""
    found = in_folders(listing.pictures, options)
    names = {found.get(picture, "") for picture in annotated}
    roles = {role(name, options.split) for name in names}
    if roles and roles <= {"val", "test"} and not options.card:
        raise InputError(
            f"{listing.source} has annotations only in its held-out part, {min(names)}/. To train "
            "on that part, give --split none."
        )


def account_for(files: Sequence[Entry], paired: Collection[Entry], reading: Reading) -> None:
    """Count the annotation files that have no picture."""
    unpaired = [file for file in files if file not in paired]
    reading.leave_out(unpaired, "for having the name of no picture")
    reading.accounted.update(files)


def note_unused(names: Collection[str], annotations: Collection[Annotation]) -> list[str]:
    """Name the classes that a source lists and that have no object."""
    used = {shape.name for annotation in annotations for shape in annotation.shapes}
    unused = [name for name in dict.fromkeys(names) if name not in used]
    return [f"Left out as classes with no object: {name_some(unused, 20)}"] if unused else []


def _choose_task(annotations: Collection[Annotation], listing: Listing, options: Options) -> str:
    shapes = [shape for annotation in annotations for shape in annotation.shapes]
    outlines = sum(shape.is_outlined for shape in shapes)
    if options.task == "segmentation" and not outlines:
        raise InputError(
            f"{listing.source} has only boxes, and segmentation needs outlines or masks."
        )
    if options.task is None and outlines > len(shapes) / 2:
        raise InputError(
            f"{listing.source} has {outlines:,} objects with outlines, which can give boxes or "
            "masks. Choose with --task detection or --task segmentation."
        )
    return options.task or "detection"
