"""What a format is, what it is told, and what it gives."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple, Protocol

from cnnbook.files.entries import Entry
from cnnbook.files.in_memory import File, Pixels
from cnnbook.files.labels import fold
from cnnbook.files.listing import Listing
from cnnbook.files.notes import left_out
from cnnbook.files.parts import Split
from cnnbook.files.shapes import Annotation
from cnnbook.files.table_scale import TableScale

TASKS = ("classification", "detection", "segmentation")


class Card(Protocol):
    """What reading needs to know of a model that is to be scored."""

    @property
    def task(self) -> str: ...
    @property
    def input_kind(self) -> str: ...
    @property
    def class_names(self) -> list[str]: ...
    @property
    def text_column(self) -> str | list[str] | None: ...
    @property
    def table_scale(self) -> TableScale | None: ...


@dataclass(frozen=True)
class Options:
    """The options of :func:`cnnbook.files.sources.read_source`."""

    format: str | None = None
    task: str | None = None
    classes: str | None = None
    split: Split = None
    text: str | Sequence[str] | None = None
    label: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    card: Card | None = None

    @cached_property
    def known_classes(self) -> set[str]:
        """The folded names of the classes of the model that is to be scored, if any."""
        return set(map(fold, self.card.class_names)) if self.card else set()


class Example(NamedTuple):
    """One picture or text, as a format finds it.

    Attributes
    ----------
    input
        The picture, or the text.
    target
        A class's name, a picture's objects, or the file of its mask. None is all background.
    place
        Where a reader would look for it: a file, a row's number, or a string with both.
    part
        The name of its part in the source's own split, if any.
    """

    input: File | Pixels | str
    target: str | Annotation | File | None
    place: object
    part: str = ""


@dataclass
class Reading:
    """A source as one format reads it.

    Attributes
    ----------
    accounted
        The files that were used for their labels or counted in a note. The caller counts the rest.
    missing
        Sentences that name the pictures that the source lists and does not have.
    unreadable
        For each file that could not be read, a sentence that names it and the cause.
    text_column, table_scale
        What a model keeps of a table of texts, or of pixels.
    """

    task: str = "classification"
    examples: list[Example] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    accounted: set[Entry] = field(default_factory=set)
    missing: list[str] = field(default_factory=list)
    unreadable: list[str] = field(default_factory=list)
    text_column: str | list[str] | None = None
    table_scale: TableScale | None = None

    def leave_out(self, entries: Iterable[Entry], reason: str) -> None:
        entries = list(entries)
        self.notes += left_out(entries, reason)
        self.accounted.update(entries)

    def keep(self, is_wanted: Callable[[Example], bool], otherwise: str) -> None:
        """Keep the examples that pass a test, and count the others under a reason."""
        unwanted = [example.place for example in self.examples if not is_wanted(example)]
        self.notes += left_out(unwanted, otherwise)
        self.examples = list(filter(is_wanted, self.examples))


class Format(NamedTuple):
    """One way in which labelled data is laid out.

    Attributes
    ----------
    name
        For ``--format``.
    labels_in
        Where the labels are, which decides between formats that both match.
    inputs
        What the examples are.
    tasks
        What it can be read for.
    needs
        What a source must hold to be in this format, to end the sentence "It needs …".
    find
        Describes the evidence that a listing is in this format, or gives None if there is none.
    read
        Reads its examples.
    """

    name: str
    labels_in: Literal["annotations", "folders", "table", "names"]
    inputs: Literal["picture", "text"]
    tasks: tuple[str, ...]
    needs: str
    find: Callable[[Listing, Options], str | None]
    read: Callable[[Listing, Options], Reading]
