"""Masks as pictures, each with the name of the picture that it is for."""

from collections import defaultdict

from cnnbook.errors import InputError
from cnnbook.files import annotated_sources
from cnnbook.files.entries import Entry, folder_words
from cnnbook.files.in_memory import File
from cnnbook.files.listing import Listing
from cnnbook.files.mask_finding import are_flat
from cnnbook.files.pairing import by_picture
from cnnbook.files.reading import Format, Options, Reading

# Beside masks of classes, those in a folder with one of these words number the objects.
INSTANCE_WORDS = {"object", "objects", "instance", "instances"}


def find(listing: Listing, options: Options) -> str | None:
    for mask, picture in _pairs(listing).items():
        return f"masks ({mask.route} for {picture.route})"
    for mask in listing.masks:
        return f"masks ({mask.route})"
    return None


def read(listing: Listing, options: Options) -> Reading:
    reading, pairs = Reading("segmentation"), _pairs(listing)
    if listing.masks and not pairs:
        mask = next(iter(listing.masks))
        raise InputError(f"{mask} is a mask, but several pictures have its name. Move some out.")
    instances = [mask for mask in pairs if folder_words(mask.folders) & INSTANCE_WORDS]
    with_classes = {pairs[mask] for mask in pairs.keys() - instances}
    reading.leave_out((m for m in instances if pairs[m] in with_classes), "as masks of objects")
    pairs = {mask: picture for mask, picture in pairs.items() if mask not in reading.accounted}
    files = [mask for mask in listing.masks if mask not in reading.accounted]
    annotated_sources.account_for(files, pairs, reading)
    masks: dict[Entry, File | None] = {p: mask.file for p, mask in by_picture(pairs).items()}
    if options.format is None:
        _ask_about_other_masks(masks, listing)
    masks |= dict.fromkeys(annotated_sources.backgrounds(masks, listing, reading))
    return annotated_sources.add_examples(masks, listing, options, reading)


def _pairs(listing: Listing) -> dict[Entry, Entry]:
    return {mask: picture for mask, picture in listing.masks.items() if picture}


def _ask_about_other_masks(masks: dict[Entry, File | None], listing: Listing) -> None:
    """The real labels may be masks whose names match no picture's."""
    by_folder = defaultdict(list)
    for picture in listing.pictures:
        by_folder[picture.folders].append(picture)
    for pictures in by_folder.values():
        if len(pictures) > 1 and masks.keys().isdisjoint(pictures) and are_flat(pictures):
            paired = next(iter(masks.values()))
            raise InputError(
                f"{pictures[0]} looks like a mask too, but has the name of no picture. Rename such "
                f"masks, or give --format masks to train on those like {paired}."
            )


FORMAT = Format(
    name="masks",
    labels_in="annotations",
    inputs="picture",
    tasks=("segmentation",),
    needs="a mask for each picture, with its name, as in images/7.jpg and masks/7.png",
    find=find,
    read=read,
)
