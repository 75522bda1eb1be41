"""Masks as pictures, each with the name of the picture that it is for."""

from cnnbook.files import annotated_sources
from cnnbook.files.entries import Entry
from cnnbook.files.in_memory import File
from cnnbook.files.listing import Listing
from cnnbook.files.pairing import by_picture
from cnnbook.files.reading import Format, Options, Reading


def find(listing: Listing, options: Options) -> str | None:
    for mask, picture in _pairs(listing).items():
        return f"masks ({mask.route} for {picture.route})"
    return None


def read(listing: Listing, options: Options) -> Reading:
    reading, pairs = Reading("segmentation"), _pairs(listing)
    annotated_sources.account_for(list(listing.masks), pairs, reading)
    masks: dict[Entry, File | None] = {p: mask.file for p, mask in by_picture(pairs).items()}
    masks |= dict.fromkeys(annotated_sources.backgrounds(masks, listing, reading))
    return annotated_sources.add_examples(masks, listing, options, reading)


def _pairs(listing: Listing) -> dict[Entry, Entry]:
    return {mask: picture for mask, picture in listing.masks.items() if picture}


FORMAT = Format(
    name="masks",
    labels_in="annotations",
    inputs="picture",
    tasks=("segmentation",),
    needs="a mask for each picture, with its name, as in images/7.jpg and masks/7.png",
    find=find,
    read=read,
)
