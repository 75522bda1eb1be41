"""The ``cnnbook`` command."""

import atexit
import gc
import io
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from cnnbook.cli.parser import parse
from cnnbook.errors import InputError


def main(argv: list[str] | None = None) -> int:
    """Run one command and return its exit status."""
    arguments = parse(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A class name that the terminal cannot show must not cost the report.
        sys.stdout.reconfigure(errors="backslashreplace")
    # A backend that the user chose for other programs is no choice about this one.
    os.environ["KERAS_BACKEND"] = "tensorflow"
    # As it exits, Python would spend most of a second searching TensorFlow's objects for garbage.
    atexit.register(gc.freeze)
    try:
        with _exiting_on_signals():
            arguments.handler(arguments)
    except BrokenPipeError:  # The reader, such as head, has had enough.
        return 141
    except (InputError, OSError, FloatingPointError) as error:
        print(f"cnnbook: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("cnnbook: interrupted", file=sys.stderr)
        return 130
    return 0


@contextmanager
def _exiting_on_signals() -> Iterator[None]:
    """Make a request to stop raise ``SystemExit``, so that drafts and kernels are cleared away."""
    names = ["SIGTERM", "SIGHUP"] if threading.current_thread() is threading.main_thread() else []
    numbers = [getattr(signal, name) for name in names if hasattr(signal, name)]
    numbers = [number for number in numbers if signal.getsignal(number) == signal.SIG_DFL]
    for number in numbers:
        signal.signal(number, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)
