"""Write a file so that it is either whole or as it was."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def drafting(path: Path) -> Iterator[Path]:
    """Yield a path of the same name in a new folder beside ``path``, and then remove the folder."""
    # On Windows, a file that was made in one of tempfile's private folders stays private when it
    # is moved out, and tempfile keeps trying new names in a folder that refuses writing.
    folder = path.resolve().parent / f".cnnbook-{uuid.uuid4().hex[:12]}"
    try:
        folder.mkdir(0o777 if os.name == "nt" else 0o700)
        yield folder / path.name
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft path beside ``path``, and move the draft there if the block succeeds."""
    target = path.resolve()
    try:
        with drafting(path) as draft:
            yield draft
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
    except OSError as error:
        # The error names the draft or, for a full disk, nothing.
        cause = os.strerror(error.errno) if error.errno else error
        raise type(error)(f"Cannot write {path}: {cause}") from error
