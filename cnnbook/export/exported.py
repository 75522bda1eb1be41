"""What an export gives."""

from pathlib import Path
from typing import NamedTuple


class Exported(NamedTuple):
    """A file that was written, and how closely it follows Keras.

    Attributes
    ----------
    path
        Where it is.
    difference
        The most by which a probability differed from Keras's, on the inputs that were tried.
    quantised
        Whether its weights are rounded to 8 bits.
    """

    path: Path
    difference: float
    quantised: bool = False

    def __str__(self) -> str:
        size = f"{self.path.stat().st_size / 1e6:.1f} MB"
        if self.quantised:
            size += ", with 8-bit weights"
        check = f"In a trial, its probabilities were within {self.difference:.1e} of Keras's."
        return f"Saved {self.path} ({size}).\n{check}"
