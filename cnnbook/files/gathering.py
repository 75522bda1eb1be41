"""Turn a format's examples into a data set: check the pictures, split, and number the classes."""

from collections.abc import Sequence
from typing import cast

from cnnbook.errors import InputError
from cnnbook.files import mask_files, parts, targets
from cnnbook.files.dataset import Dataset, Pictures, Target
from cnnbook.files.entries import words
from cnnbook.files.folders import read_batches
from cnnbook.files.in_memory import File, Pixels
from cnnbook.files.labels import fold, number_classes
from cnnbook.files.listing import Listing, encoding_question, is_undecoded
from cnnbook.files.notes import left_out, name_places
from cnnbook.files.pictures import Header, read_header, read_sensor_bits
from cnnbook.files.pictures.depth import SENSOR_BITS
from cnnbook.files.reading import Example, Format, Options, Reading
from cnnbook.files.shapes import Annotation

MAX_TEXT_CLASSES = 1_000
MAX_ROWS_TIMES_CLASSES = 100_000_000
SPLIT_WORDS = {"split", "splits", "partition", "train", "trainval"}
NO_CLASS = {"unsup", "unsupervised", "unlabeled", "unlabelled"}


def gather(found: Format, reading: Reading, listing: Listing, options: Options) -> Dataset:
    """Make the data set, with a note for every file of the listing that is not in it."""
    notes = listing.notes + _note_the_rest(reading, listing) + reading.missing
    if reading.task == "classification":
        _drop_unlabelled(reading, options)
    held = _apply_split(reading, listing, options)
    if not held and options.split is None:
        notes += _note_unread_split(reading, listing)
    headers = _read_headers(reading)
    examples = reading.examples
    if not examples:
        losses = [note for note in reading.notes if note.startswith("Left out")]
        causes = [*reading.unreadable, *reading.missing, *losses]
        message = f"{listing.source} has no examples in the format {found.name}"
        raise InputError(" ".join([f"{message}, which needs {found.needs}.", *causes[:1]]))
    numbered, class_names = _number_targets(reading, listing)
    inputs = [example.input for example in examples]
    deep = [picture for picture, header in headers.items() if header.is_deep]
    return Dataset(
        inputs,
        numbered,
        places=[example.place for example in examples],
        lengths=[len(i) if isinstance(i, str) else headers[i].longest_side for i in inputs],
        held_out=[example.part in held for example in examples],
        class_names=class_names,
        source=listing.source,
        task=reading.task,
        format=found.name,
        sensor_bits=None if options.card else _choose_sensor_bits(deep, reading.notes),
        notes=notes + reading.notes,
        unreadable=reading.unreadable,
        text_column=reading.text_column,
        table_scale=reading.table_scale,
    )


def gather_pictures(
    pictures: Sequence[File | Pixels], names: Sequence[str], source: str
) -> Pictures:
    """Make a data set of pictures that are at hand, with the name of each one's class."""
    if len(pictures) != len(names):
        raise InputError(f"There are {len(names):,} labels for {len(pictures):,} pictures.")
    labels, class_names, notes = number_classes(names)
    headers = list(map(read_header, pictures))
    deep = [picture for picture, header in zip(pictures, headers, strict=True) if header.is_deep]
    return Dataset(
        list(pictures),
        labels,
        places=list(pictures),
        lengths=[header.longest_side for header in headers],
        held_out=[False] * len(pictures),
        class_names=class_names,
        source=source,
        format="arrays",
        sensor_bits=_choose_sensor_bits(deep, notes),
        notes=notes,
    )


def _choose_sensor_bits(deep: Sequence[File | Pixels], notes: list[str]) -> int | None:
    """Choose one scale for all of a source's 16-bit pictures, so that a dim one stays dim."""

    def bits_of(picture: File | Pixels) -> int:
        try:
            return read_sensor_bits(picture)
        except (InputError, OSError):
            return 0  # It is named when training comes to it.

    bits = 0
    for batch in read_batches(bits_of, deep, progress=False):
        bits = max(bits, *batch)
        if bits == SENSOR_BITS[-1]:
            break
    if bits:
        notes.append(f"In the 16-bit pictures, {2**bits - 1:,} is taken as white.")
    return bits or None


def _note_the_rest(reading: Reading, listing: Listing) -> list[str]:
    """Count the files that the format neither used nor left out for a reason of its own."""
    inputs = {example.input for example in reading.examples}
    part_names = {example.part for example in reading.examples}
    others = [e for e in listing.others if not (e.suffix == ".txt" and e.stem in part_names)]
    groups = {
        "as pictures with no label": listing.pictures,
        "as masks of other pictures": list(listing.masks),
        "as neither examples nor their labels": [e for e in others if e not in listing.problems],
    }
    notes = []
    for reason, entries in groups.items():
        rest = [e for e in entries if e not in reading.accounted and e.file not in inputs]
        notes += left_out(rest, reason)
    for entry, problem in listing.problems.items():
        if entry in others and entry not in reading.accounted:
            notes.append(f"Left out, since it cannot be read as a table: {problem}")
    return notes


def _note_unread_split(reading: Reading, listing: Listing) -> list[str]:
    unused = [entry for entry in listing.others if entry not in reading.accounted]
    if named := [entry for entry in unused if words(entry.stem) & SPLIT_WORDS]:
        return [f"No split was read, though these files may hold one: {name_places(named)}"]
    return []


def _drop_unlabelled(reading: Reading, options: Options) -> None:
    """Leave out the examples whose label says that they have none."""
    folded = {label: fold(str(label)) for label in {e.target for e in reading.examples}}
    by_role: dict[str, set[str]] = {}
    for part, label in {(example.part, example.target) for example in reading.examples}:
        by_role.setdefault(parts.role(part, options.split) or "train", set()).add(folded[label])
    learnt = by_role.pop("train", None) or set().union(*by_role.values())
    # A test part without labels has one stand-in for them, such as unknown/ or -1.
    blind = {role for role, names in by_role.items() if len(names) == 1 and not names & learnt}
    no_class = NO_CLASS if len(learnt - NO_CLASS) > 1 else set()

    def has_label(example: Example) -> bool:
        is_blind = parts.role(example.part, options.split) in blind
        return not is_blind and folded[example.target] not in no_class

    reading.keep(has_label, "since their folder or label names no class")


def _apply_split(reading: Reading, listing: Listing, options: Options) -> list[str]:
    """Name the parts that the source holds out, and leave out what is in none of its parts."""
    names = list(dict.fromkeys(example.part for example in reading.examples))
    held = parts.held_out(names, options.split)
    if not held:
        if isinstance(options.split, tuple):
            raise parts.no_such_parts(listing.source, options.split, names)
        return []
    reading.keep(
        lambda e: bool(parts.role(e.part, options.split)), "for being in no part of the split"
    )
    if options.card:
        reading.examples = [example for example in reading.examples if example.part in held]
        reading.notes.append(f"The source has its own split. Scored only {' and '.join(held)}.")
    else:
        count = sum(example.part in held for example in reading.examples)
        reading.notes.append(f"The source's own split holds out {' and '.join(held)}: {count:,}")
    return held


def _read_headers(reading: Reading) -> dict[File | Pixels, Header]:
    """Check each picture, and leave out those that cannot be read."""
    headers, readable = {}, []
    for example in reading.examples:
        try:
            if not isinstance(example.input, str):
                headers[example.input] = read_header(example.input)
            readable.append(example)
        except (InputError, OSError) as error:
            reading.unreadable.append(str(error))
    reading.examples = readable
    return headers


def _number_targets(reading: Reading, listing: Listing) -> tuple[Sequence[Target], list[str]]:
    given = [example.target for example in reading.examples]
    if reading.task == "classification":
        return _number_labels(cast(list[str], given), reading, listing)
    pictures = cast(list[File], [example.input for example in reading.examples])
    if not isinstance(given[0], Annotation):
        return mask_files.as_masks(pictures, cast(list[File | None], given), reading.notes)
    convert = targets.as_boxes if reading.task == "detection" else targets.as_drawn_masks
    return convert(pictures, cast(list[Annotation], given), reading.notes)


def _number_labels(
    names: list[str], reading: Reading, listing: Listing
) -> tuple[list[int], list[str]]:
    labels, class_names, merged = number_classes(names)
    reading.notes += merged
    if undecoded := next(filter(is_undecoded, class_names), None):
        raise encoding_question(listing.source, undecoded)
    most = min(MAX_TEXT_CLASSES, MAX_ROWS_TIMES_CLASSES // len(labels))
    if isinstance(reading.examples[0].input, str) and len(class_names) > most:
        raise InputError(
            f"{listing.source} has {len(class_names):,} different labels, and the limit for its "
            f"{len(labels):,} rows is {most:,}. If the wrong column was taken, name the right one "
            "with --label."
        )
    return labels, class_names
