"""Find the parts of a source's pictures, from their folders or from lists of their names."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence

from cnnbook.errors import InputError
from cnnbook.files import parts
from cnnbook.files.entries import Entry
from cnnbook.files.folders import Route
from cnnbook.files.listing import Listing
from cnnbook.files.reading import Options
from cnnbook.files.tables.delimited import read_text

_PART_WORDS = re.compile(r"train(ing)?|test(ing)?|val(id(ation)?)?|[\W_]", re.I)


def parts_of(
    pictures: Sequence[Entry], listing: Listing, options: Options, labelled: Collection[Entry] = ()
) -> dict[Entry, str]:
    """Name the part of each picture that has one. ``labelled`` are those that lists should name."""
    return in_folders(pictures, options) or in_lists(labelled or pictures, listing, options)


def in_folders(pictures: Sequence[Entry], options: Options) -> dict[Entry, str]:
    found = parts.find_parts({picture.folders for picture in pictures}, options.split)
    return {picture: found.of(picture.folders) for picture in pictures} if found.names else {}


def in_lists(pictures: Collection[Entry], listing: Listing, options: Options) -> dict[Entry, str]:
    """Read lists such as ``train.txt`` and ``val.txt``, as Pascal VOC and Darknet have.

    A source can have lists for several tasks. Those count that best match the ``pictures``.
    """
    splits = [_read_lists(lists, listing, options) for lists in _sets_of_lists(listing, options)]
    splits = [found for found in splits if parts.is_split(found.values(), options.split)]
    if not splits:
        return {}
    wanted = set(pictures)
    best = min(splits, key=lambda found: len(wanted.symmetric_difference(found)))
    for other in splits:
        if other.keys() == best.keys() and _held_out(other, options) != _held_out(best, options):
            first, second = (" and ".join(sorted(set(each.values()))) for each in (best, other))
            raise InputError(
                f"{listing.source} is split in several ways, such as by {first} or by {second}. "
                "Name two lists with --split TRAIN,TEST."
            )
    return best


def _sets_of_lists(listing: Listing, options: Options) -> list[list[Entry]]:
    """Group the text files that are named for parts: by folder, and by the rest of their names."""
    notes = set(listing.beside_pictures(".txt"))
    groups: dict[tuple[Route, str], list[Entry]] = defaultdict(list)
    for entry in listing.ending_in(".txt"):
        if entry not in notes and parts.role(entry.stem, options.split):
            rest = "" if options.split else _PART_WORDS.sub("", entry.stem)
            groups[entry.folders, rest].append(entry)
    sets = [lists for lists in groups.values() if parts.is_split(_stems(lists), options.split)]
    # With plain train.txt and val.txt in a folder, cat_train.txt only repeats them.
    plain = {lists[0].folders for lists in sets if "train" in _stems(lists)}
    return [lists for lists in sets if lists[0].folders not in plain or "train" in _stems(lists)]


def _stems(lists: list[Entry]) -> list[str]:
    return [entry.stem for entry in lists]


def _read_lists(lists: list[Entry], listing: Listing, options: Options) -> dict[Entry, str]:
    found: dict[Entry, str] = {}
    # trainval.txt repeats two other lists, so the first to name a picture counts.
    for wanted in ("test", "val", "train"):
        for entry in lists:
            if parts.role(entry.stem, options.split) == wanted:
                found = dict.fromkeys(_listed(entry, listing, options), entry.stem) | found
    return found


def _held_out(found: dict[Entry, str], options: Options) -> set[Entry]:
    names = parts.held_out(set(found.values()), options.split)
    return {picture for picture, name in found.items() if name in names}


def _listed(entry: Entry, listing: Listing, options: Options) -> list[Entry]:
    lines = [line.strip() for line in read_text(entry.file, options.encoding).splitlines()]
    # A name can have spaces in it, or be followed by a label.
    names = [line if listing.index.knows(line) else line.split()[0] for line in lines if line]
    return list(listing.index.find(names, entry).values())
