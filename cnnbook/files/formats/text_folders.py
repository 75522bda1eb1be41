"""A folder for each class, with a file for each text."""

import re
from collections import Counter

from cnnbook.errors import InputError
from cnnbook.files import class_folders
from cnnbook.files.entries import Entry
from cnnbook.files.listing import Listing
from cnnbook.files.notes import name_some
from cnnbook.files.reading import Format, Options, Reading
from cnnbook.files.tables.delimited import decode
from cnnbook.files.tables.rows import MAX_BYTES, check_size, read_bytes

TEXTS = re.compile(r"(\.(txt|text|md|eml|\d+))?")


def find(listing: Listing, options: Options) -> str | None:
    texts = _texts(listing)
    # Texts may come with a logo, and pictures with a note on each.
    if len(texts) <= 10 * len(listing.pictures):
        return None
    tops = class_folders.evidence(texts, class_folders.arrange(texts, listing, options), options)
    return f"texts in folders ({name_some(f'{top}/' for top in tops)})" if tops else None


def read(listing: Listing, options: Options) -> Reading:
    texts = _texts(listing)
    reading = class_folders.read(texts, listing, options)
    reading.accounted.update(texts)
    check_size(listing.source, rows=len(reading.examples))
    files = {entry.file: entry.file for entry in texts}
    examples, size = [], 0
    encodings: Counter[str] = Counter()
    for example in reading.examples:
        file = files[example.input]  # type: ignore[index]
        try:
            data = read_bytes(file)
            text, encoding = decode(file, data, options.encoding)
        except (InputError, OSError) as error:
            reading.unreadable.append(str(error).rstrip("."))
            continue
        size += len(data)
        if size > MAX_BYTES:
            raise InputError(f"The texts pass the limit of {MAX_BYTES // 10**6} MB at {file}.")
        if text.strip():
            encodings[encoding] += 1
            examples.append(example._replace(input=text.strip().replace("\r\n", "\n")))
        else:
            reading.unreadable.append(f"{file} is empty")
    reading.examples = examples
    counts = ", ".join(f"{encoding} ({count:,})" for encoding, count in encodings.items())
    reading.notes.append(f"Read the texts as {counts}.")
    return reading


def _texts(listing: Listing) -> list[Entry]:
    if listing.is_one_file:
        return []
    return [entry for entry in listing.others if TEXTS.fullmatch(entry.suffix)]


FORMAT = Format(
    name="text-folders",
    labels_in="folders",
    inputs="text",
    tasks=("classification",),
    needs="a sub-folder of text files for each of at least two classes",
    find=find,
    read=read,
)
