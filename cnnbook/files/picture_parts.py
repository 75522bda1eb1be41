"""Find the parts of a source's pictures, from their folders or from lists of their names."""

from collections import defaultdict
from collections.abc import Sequence

from cnnbook.files import parts
from cnnbook.files.entries import Entry
from cnnbook.files.folders import Route
from cnnbook.files.listing import Listing
from cnnbook.files.reading import Options
from cnnbook.files.tables.delimited import read_text

LIST_NAMES = ["test", "val", "valid", "train", "trainval"]


def parts_of(pictures: Sequence[Entry], listing: Listing, options: Options) -> dict[Entry, str]:
    """Name the part of each picture that has one."""
    return in_folders(pictures, options) or in_lists(listing, options)


def in_folders(pictures: Sequence[Entry], options: Options) -> dict[Entry, str]:
    found = parts.find_parts({picture.folders for picture in pictures}, options.split)
    return {picture: found.of(picture.folders) for picture in pictures} if found.names else {}


def in_lists(listing: Listing, options: Options) -> dict[Entry, str]:
    """Read lists such as ``train.txt`` and ``val.txt``, as Pascal VOC and Darknet have.

    Of several folders of them, that which lists the most pictures counts.
    """
    lists: dict[Route, dict[str, Entry]] = defaultdict(dict)
    for entry in listing.ending_in(".txt"):
        if entry.stem in LIST_NAMES:
            lists[entry.folders][entry.stem] = entry
    best: dict[Entry, str] = {}
    for files in lists.values():
        # trainval.txt repeats two other lists, so it comes last.
        names = [name for name in LIST_NAMES if name in files and parts.role(name, options.split)]
        if not parts.is_split(names, options.split):
            continue
        found: dict[Entry, str] = {}
        for name in names:
            for picture in _listed(files[name], listing, options):
                found.setdefault(picture, name)
        if len(found) > len(best) and parts.is_split(found.values(), options.split):
            best = found
    return best


def is_list(entry: Entry) -> bool:
    return entry.suffix == ".txt" and entry.stem in LIST_NAMES


def _listed(entry: Entry, listing: Listing, options: Options) -> list[Entry]:
    lines = [line.strip() for line in read_text(entry.file, options.encoding).splitlines()]
    # A name can have spaces in it, or be followed by a label.
    names = [line if listing.index.knows(line) else line.split()[0] for line in lines if line]
    return list(listing.index.find(names, entry).values())
