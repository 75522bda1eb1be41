"""Name files and rows in the notes and errors that a reader sees."""

from collections.abc import Iterable, Sequence

MOST_FILES, MOST_RUNS = 20, 50


def left_out(places: Sequence[object], reason: str) -> list[str]:
    """Give the note that counts some files or rows under a reason, or none if there are none."""
    return [f"Left out {reason}: {name_places(places)}"] if places else []


def name_places(places: Sequence[object]) -> str:
    """Count and name files, or rows if the places are numbers."""
    rows = [place for place in places if isinstance(place, int)]
    if len(rows) == len(places):
        return name_rows(sorted(rows))
    return f"{len(places):,} ({name_some(places, MOST_FILES)})"


def name_some(things: Iterable[object], most: int = 3) -> str:
    """Name the first few of some things.

    Examples
    --------
    >>> name_some("abcde")
    'a, b, c and 2 more'
    """
    things = list(things)
    names = ", ".join(map(str, things[:most]))
    if len(things) > most:
        names += f" and {len(things) - most:,} more"
    return names


def name_rows(numbers: Sequence[int]) -> str:
    """Count rows and name them, as runs.

    Examples
    --------
    >>> name_rows([7]), name_rows([2, 3, 4, 9])
    ('row 7', '4 rows (2-4, 9)')
    """
    if len(numbers) == 1:
        return f"row {numbers[0]}"
    present = set(numbers)
    starts = [number for number in numbers if number - 1 not in present]
    ends = [number for number in numbers if number + 1 not in present]
    runs = [str(a) if a == b else f"{a}-{b}" for a, b in zip(starts, ends, strict=True)]
    more = f", and more up to {numbers[-1]}" if len(runs) > MOST_RUNS else ""
    return f"{len(numbers):,} rows ({', '.join(runs[:MOST_RUNS])}{more})"


def name_place(place: object) -> str:
    """Name one file, or one row if the place is a number."""
    return f"row {place}" if isinstance(place, int) else str(place)
