"""The commands that copy, rerun and render the book."""

import argparse
import sys
import time
from pathlib import Path

from cnnbook import publishing, runtime
from cnnbook.cli.output import say, tell
from cnnbook.errors import InputError


def init(arguments: argparse.Namespace) -> None:
    for path in publishing.copy_book(arguments.directory, student=arguments.student):
        print(f"Kept your own {path}", file=sys.stderr)
    say(f"The book is in {arguments.directory}")


def build(arguments: argparse.Namespace) -> None:
    address = arguments.repository
    repository = publishing.Repository(address, arguments.branch) if address else None
    if arguments.execute:
        _execute(publishing.notebooks(arguments.directory))
    say(f"Open {publishing.build(arguments.directory, repository).as_uri()}")


def run(arguments: argparse.Namespace) -> None:
    _execute(publishing.notebooks(arguments.directory, arguments.chapters))


def _execute(notebooks: list[Path]) -> None:
    failed = []
    for path in notebooks:
        say(f"{path.stem:<26}", end="")
        start = time.perf_counter()
        try:
            skipped = publishing.execute(path)
        except InputError as error:
            say("failed")
            tell([str(error)])
            failed.append(path.stem)
            continue
        note = f", with {skipped} cells skipped" if skipped else ""
        say(f"{time.perf_counter() - start:4.0f} s{note}")
    if failed:
        raise InputError(f"{len(failed)} of {len(notebooks)} failed: {', '.join(failed)}")
    say(f"{len(notebooks)} of {len(notebooks)} ran")


def playground(arguments: argparse.Namespace) -> None:
    runtime.start_tensorflow()
    from cnnbook.playground import publish

    say(str(publish(arguments.directory, arguments.model, full_ink=arguments.full_ink)))
    say(f"The playground has its network. To see it, run: cnnbook build {arguments.directory}")
