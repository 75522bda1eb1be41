"""Results go to stdout, and notes to stderr."""

import os
import sys
from collections.abc import Iterable


def say(text: str, end: str = "\n") -> None:
    try:
        print(text, end=end, flush=True)
    except OSError as error:
        # Python would try to flush again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise type(error)(f"Cannot write to standard output: {error.strerror}") from error


def tell(notes: Iterable[str]) -> None:
    for note in notes:
        print(note, file=sys.stderr)
