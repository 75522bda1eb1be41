"""A folder of pictures for each class."""

import re
from dataclasses import replace

from cnnbook.files import class_folders, picture_parts
from cnnbook.files.entries import PICTURE_WORDS, words
from cnnbook.files.listing import Listing
from cnnbook.files.notes import name_some
from cnnbook.files.reading import Format, Options, Reading

# Folders such as images_1 and images_2 only share out many files.
SHARD_WORDS = PICTURE_WORDS | {"part", "batch", "shard", "chunk", "fold"}


def find(listing: Listing, options: Options) -> str | None:
    folders = class_folders.arrange(listing.pictures, listing, options)
    tops = class_folders.evidence(listing.pictures, folders, options)
    is_told = options.classes or options.split == "none" or options.card
    has_leaves = len({place.route[-1] for place in folders.in_split} - set(tops)) > 1
    if not tops or (_are_no_classes(tops) and not has_leaves and not is_told):
        return None
    return f"classes in folders ({name_some(f'{top}/' for top in tops)})"


def read(listing: Listing, options: Options) -> Reading:
    if options.format and not find(listing, options):
        # The user says that these are classes, so what looks like a folder of masks is one.
        listing = replace(listing, pictures=[*listing.pictures, *listing.masks])
    listed = picture_parts.in_lists(listing.pictures, listing, options)
    if not listed or picture_parts.in_folders(listing.pictures, options):
        return class_folders.read(listing.pictures, listing, options)
    reading = class_folders.read(listing.pictures, listing, replace(options, split=None))
    parts = {picture.file: part for picture, part in listed.items()}
    reading.examples = [e._replace(part=parts.get(e.input, "")) for e in reading.examples]  # type: ignore[arg-type]
    return reading


def _are_no_classes(tops: list[str]) -> bool:
    """Tell whether folders are named for holding pictures, and not for what those show."""
    if any(re.fullmatch("(jpeg|png)?(images|imgs)", top.casefold()) for top in tops):
        return True
    without_numbers = {re.sub(r"\d+", "", top) for top in tops}
    return len(tops) > 1 and len(without_numbers) == 1 and bool(words(tops[0]) & SHARD_WORDS)


FORMAT = Format(
    name="folders",
    labels_in="folders",
    inputs="picture",
    tasks=("classification",),
    needs="a sub-folder of pictures for each of at least two classes",
    find=find,
    read=read,
)
