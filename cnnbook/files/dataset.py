"""What every source of labelled data is turned into, whatever its format."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Generic, Self, TypeVar

from cnnbook.errors import InputError
from cnnbook.files.in_memory import File, Pixels
from cnnbook.files.notes import name_place, name_some
from cnnbook.files.table_scale import TableScale
from cnnbook.files.targets import Boxes, Mask

Input = TypeVar("Input", bound=File | Pixels | str)
Target = int | Boxes | Mask


@dataclass(frozen=True)
class Dataset(Generic[Input]):
    """Pictures or texts, with what a model is to learn. The first five have an entry per example.

    Attributes
    ----------
    inputs
        The pictures, as :func:`cnnbook.files.pictures.read_picture` takes them, or the texts.
    targets
        For classification, places in ``class_names``. For detection, each has ``boxes`` in pixels,
        with their ``labels``. For segmentation, each has a method ``read`` that gives the mask.
    places
        Where a reader would look for each example: its path, or its row in ``source``.
    lengths
        A picture's longer side in pixels, or a text's number of characters.
    held_out
        True where the source's own split holds the example out.
    task, format
        What it was read for, and as.
    notes
        Sentences on what was read, chosen, merged or left out.
    unreadable
        For each file that was left out as such, a sentence that names it and the cause.
    text_column, sensor_bits, table_scale
        What a model keeps of the way in which its inputs were read. See
        :class:`cnnbook.saving.Card`.
    """

    inputs: list[Input]
    targets: Sequence[Target]
    places: list[object]
    lengths: list[int]
    held_out: list[bool]
    class_names: list[str]
    source: object
    task: str = "classification"
    format: str = ""
    notes: list[str] = field(default_factory=list)
    unreadable: list[str] = field(default_factory=list)
    text_column: str | list[str] | None = None
    sensor_bits: int | None = None
    table_scale: TableScale | None = None

    @property
    def kind(self) -> str:
        """Either ``"picture"`` or ``"text"``."""
        return "text" if isinstance(self.inputs[0], str) else "picture"

    @property
    def labels(self) -> list[int]:
        """Each example's class, for classification."""
        return [target for target in self.targets if isinstance(target, int)]

    def class_sizes(self) -> list[int]:
        """Count the examples of each class. A picture counts for every class that it shows."""
        sizes: Counter[int] = Counter()
        for target in self.targets:
            sizes.update([target] if isinstance(target, int) else set(target.labels))
        return [sizes[label] for label in range(len(self.class_names))]

    def summary(self) -> str:
        """Say in one line what was read."""
        sizes = zip(self.class_names, self.class_sizes(), strict=True)
        classes = name_some((f"{name} ({size:,})" for name, size in sizes), 12)
        return (
            f"Read {len(self.inputs):,} {self.kind}s for {self.task}, in the format {self.format}. "
            f"Classes ({len(self.class_names):,}): {classes}."
        )

    def all_notes(self) -> list[str]:
        """Give the summary, the notes, and the files that could not be read."""
        notes = [self.summary(), *self.notes]
        if self.unreadable:
            notes += [f"Files left out as unreadable: {len(self.unreadable):,}", *self.unreadable]
        return notes

    def as_dict(self) -> dict[str, object]:
        """Give what ``cnnbook train --dry-run --json`` prints."""
        sizes = zip(self.class_names, self.class_sizes(), strict=True)
        return {
            "task": self.task,
            "format": self.format,
            "examples": len(self.inputs),
            "held_out": sum(self.held_out) or None,
            "classes": [{"name": name, "examples": size} for name, size in sizes],
            "notes": self.all_notes(),
        }

    def without(self, problems: dict[Input, str]) -> Self:
        """Leave out the inputs that ``problems`` says cannot be read."""
        kept = [row for row, item in enumerate(self.inputs) if item not in problems]
        return replace(
            self,
            inputs=[self.inputs[row] for row in kept],
            targets=[self.targets[row] for row in kept],
            places=[self.places[row] for row in kept],
            lengths=[self.lengths[row] for row in kept],
            held_out=[self.held_out[row] for row in kept],
            unreadable=[*self.unreadable, *problems.values()],
        )

    def check_trainable(self) -> None:
        """Raise unless there are two classes, each with enough examples to train on and score."""
        if self.task != "classification":
            return
        if len(self.class_names) < 2:
            found = f"only {self._name_class(0)}" if self.class_names else "none"
            raise self.error(f"Training needs at least two classes, and there is {found}.")
        pairs = zip(self.labels, self.held_out, strict=True)
        sizes = Counter(label for label, is_held_out in pairs if not is_held_out)
        labels = range(len(self.class_names))
        if any(self.held_out):
            if lacking := [label for label in labels if not sizes[label]]:
                raise self.error(f"The class {self._name_class(lacking[0])} has none to train on.")
        elif lacking := [label for label in labels if sizes[label] < 2]:
            raise self.too_small(lacking)

    def too_small(self, labels: list[int]) -> InputError:
        """Make the error for classes that cannot be split."""
        message = (
            f"The class {self._name_class(labels[0])} is too small to split: it needs two "
            "different examples of its own, one to train on and one to hold out."
        )
        if len(labels) > 1:
            message += f" The same goes for {len(labels) - 1} more."
        if self.places[:1] == [1] and self.labels[0] in labels:
            message += " If row 1 is the header, name one of its columns with --text or --label."
        return self.error(message)

    def error(self, cause: str) -> InputError:
        """Make an error that also names any unreadable files, which may be the deeper cause."""
        if self.unreadable:
            cause += f" Unreadable files: {len(self.unreadable):,}. {self.unreadable[0]}."
        return InputError(f"{self.source}: {cause}")

    def _name_class(self, label: int) -> str:
        """Name a class, and where its first example is."""
        name, labels = repr(self.class_names[label]), self.labels
        if label not in labels:
            return name
        return f"{name} ({name_place(self.places[labels.index(label)])})"


Pictures = Dataset[File | Pixels]
Texts = Dataset[str]
