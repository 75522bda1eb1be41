"""Read a folder, a zip archive or a table in exactly one format, or ask which is meant."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from cnnbook.errors import InputError
from cnnbook.files import agreement, parts
from cnnbook.files.dataset import Dataset
from cnnbook.files.formats import FORMATS
from cnnbook.files.gathering import gather
from cnnbook.files.in_memory import FileLike, as_file
from cnnbook.files.listing import Listing, encoding_question, is_undecoded, list_source
from cnnbook.files.notes import name_some
from cnnbook.files.reading import TASKS, Card, Format, Options, Reading

PACKED = re.compile(r"\.(zip|tar|t?gz|bz2|xz|7z|rar|parquet|arrow|npz)")


def read_source(
    source: FileLike | Dataset,
    *,
    format: str | None = None,
    task: str | None = None,
    classes: str | None = None,
    split: str | Sequence[str] | None = None,
    text: str | Sequence[str] | None = None,
    label: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    card: Card | None = None,
) -> Dataset:
    """Read labelled pictures or texts, in any of the formats that ``cnnbook train`` takes.

    The options are needed only where the source leaves room for doubt.

    Parameters
    ----------
    source
        A folder, a zip archive or a table. The last two can be file objects.
    format
        Its format's name, such as ``"folders"`` or ``"yolo"``.
    task
        ``"classification"``, ``"detection"`` or ``"segmentation"``.
    classes
        In nested folders, whether the classes are the ``"top"`` ones or each ``"leaf"``.
    split
        The names of the parts to train on and to hold out, as a pair or as ``"TRAIN,TEST"``, or
        ``"none"`` if the source has no split.
    text, label, encoding, sheet
        As for :func:`cnnbook.files.tables.read_examples`.
    card
        That of a model to be scored. The examples then need not be enough to train on, and of a
        source with its own split only the held-out part is given.

    Returns
    -------
    cnnbook.files.dataset.Dataset
        Pass it to ``train_folder`` or ``train_table`` in place of a path.

    Raises
    ------
    ValueError
        If the source is in no format, or in several. The message says what was seen, and names the
        option that settles it.
    """
    if isinstance(source, Dataset):
        return replace(source, notes=list(source.notes))
    _check_choice("format", format, [each.name for each in FORMATS])
    _check_choice("task", task, TASKS)
    _check_choice("classes", classes, ["top", "leaf"])
    file = as_file(source, "<file>")
    if isinstance(file, Path) and not file.exists():
        raise FileNotFoundError(f"There is no folder or table {file}")
    task = task or (card.task if card else None)
    options = Options(
        format, task, classes, parts.parse_split(split), text, label, encoding, sheet, card
    )

    listing = list_source(file, encoding)
    if listing.is_one_file:
        _refuse_packed(listing)
    try:
        found, reading = _read_one_way(listing, options)
    except InputError as error:
        names = (entry.route for entry in [*listing.pictures, *listing.others])
        if undecoded := next(filter(is_undecoded, names), None):
            raise encoding_question(file, undecoded) from error
        raise
    dataset = gather(found, reading, listing, options)
    if card is None:
        dataset.check_trainable()
    return dataset


def _read_one_way(listing: Listing, options: Options) -> tuple[Format, Reading]:
    allowed = [each for each in FORMATS if _is_allowed(each, options)]
    if options.format and not allowed:
        raise InputError(f"--format {options.format} does not go with the other options.")
    if options.format:
        return allowed[0], allowed[0].read(listing, options)
    matches = _find_matches(allowed, listing, options)
    if not matches:
        raise _no_match(listing, options)
    if len(matches) == 1:
        (only,) = matches
        return only, only.read(listing, options)
    if agreed := _read_if_agreed(list(matches), listing, options):
        return agreed
    raise _question(matches, listing)


def _is_allowed(candidate: Format, options: Options) -> bool:
    """Tell whether a format is one that all of the given options could be meant for."""
    wants_texts = options.text or (options.card and options.card.input_kind == "text")
    faults = [
        options.format and options.format != candidate.name,
        options.task and options.task not in candidate.tasks,
        options.classes and candidate.labels_in != "folders",
        (options.text or options.label or options.sheet) and candidate.labels_in != "table",
        wants_texts and candidate.inputs != "text",
    ]
    return not any(faults)


def _find_matches(allowed: list[Format], listing: Listing, options: Options) -> dict[Format, str]:
    """Give the formats that the source is in and that are not outranked, with their evidence."""

    def find(labels_in: str, inputs: str, options: Options) -> dict[Format, str]:
        asked = [each for each in allowed if (each.labels_in, each.inputs) == (labels_in, inputs)]
        found = {each: each.find(listing, options) for each in asked}
        return {each: evidence for each, evidence in found.items() if evidence}

    # Annotations outrank tables, and class folders stand beside either.
    stated = find("annotations", "picture", options) or find("table", "picture", options)
    # With labels of their own, train/ and test/ are no classes, even if their split is not wanted.
    for_folders = replace(options, split=None) if stated and options.split == "none" else options
    folders = find("folders", "picture", for_folders) | find("folders", "text", for_folders)
    return (folders | stated) or find("names", "picture", options) or find("table", "text", options)


def _read_if_agreed(
    matches: list[Format], listing: Listing, options: Options
) -> tuple[Format, Reading] | None:
    """Read class folders, if the only other match is a table that says the same as they do."""
    if [each.labels_in for each in matches] != ["folders", "table"]:
        return None
    folders, table = matches
    try:
        reading = folders.read(listing, options)
    except InputError:
        return None
    try:
        listed = table.read(listing, options)
    except InputError:
        # The tables have no clear column of labels, so any that repeats the folders will do.
        return (folders, reading) if agreement.tables_repeat(reading, listing) else None
    if not agreement.readings_agree(reading, listed):
        return None
    if agreement.says_more(listed, reading, options):
        return table, agreement.with_folder_names(listed, reading)
    return folders, agreement.with_table_noted(reading, listed, listing)


def _question(matches: dict[Format, str], listing: Listing) -> InputError:
    tasks = [task for each in matches for task in each.tasks]
    if len(set(tasks)) == len(tasks):
        choices = [f"--task {task}" for task in tasks]
    else:
        choices = [f"--format {each.name}" for each in matches]
    seen = ", or as ".join(matches.values())
    return InputError(
        f"{listing.source} could be read as {seen}. Choose with {' or '.join(choices)}."
    )


def _no_match(listing: Listing, options: Options) -> InputError:
    """Say what the source holds, and what it would need."""
    plain = Options(split=options.split, encoding=options.encoding)
    if matches := _find_matches(FORMATS, listing, plain):
        seen = " and ".join(matches.values())
        wanted = f"a model of {options.card.input_kind}s" if options.card else "these options"
        needs = "; or ".join(each.needs for each in FORMATS if _is_allowed(each, options))
        message = f"{listing.source} holds {seen}, which is not for {wanted}."
        return InputError(f"{message} That needs {needs}." if needs else message)
    _refuse_packed(listing)
    folders = dict.fromkeys("/".join([*picture.folders, ""]) for picture in listing.pictures)
    where = f" (in {name_some(name or 'its top folder' for name in folders)})" if folders else ""
    message = (
        f"{listing.source} holds {len(listing.pictures):,} pictures{where} and "
        f"{len(listing.others):,} other files, but no labels in a known format. It needs a "
        "sub-folder for each of at least two classes, a table of labels, names such as cat.1.jpg, "
        "or annotations. --format names one."
    )
    if options.split is None and any(map(parts.role, folders)):
        message += " If folders such as train/ are themselves the classes, give --split none."
    problems = [p for entry, p in listing.problems.items() if entry.suffix not in (".txt", ".json")]
    return InputError(" ".join([message, *problems[:1]]))


def _refuse_packed(listing: Listing) -> None:
    for entry in listing.others:
        if PACKED.fullmatch(entry.suffix):
            raise InputError(f"{entry} cannot be read in place. Unpack it, or save it as CSV.")


def _check_choice(option: str, value: str | None, choices: Sequence[str]) -> None:
    if value is not None and value not in choices:
        raise InputError(f"--{option} must be one of {', '.join(choices)}, not {value!r}.")
