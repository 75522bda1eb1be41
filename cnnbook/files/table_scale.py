"""The record of how the numbers in a table of pixels become a picture."""

from typing import NamedTuple


class TableScale(NamedTuple):
    """The values that are black and white, and whether colours come one whole plane at a time.

    ``planes`` is None if that is not known.
    """

    low: float = 0
    high: float = 255
    planes: bool | None = None
