"""Rerun a notebook and store its outputs. Jupyter is an extra, so it is imported late."""

import asyncio
import re
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import TYPE_CHECKING

from cnnbook.errors import InputError
from cnnbook.files.atomic import replacing

COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")

if TYPE_CHECKING:
    from nbclient import NotebookClient
    from nbformat import NotebookNode


def needs_weights(cell: "NotebookNode") -> bool:
    """Say whether a cell needs pretrained weights, or something that was made from them."""
    return "needs-weights" in cell.metadata.get("tags", [])


def reason_to_skip(path: Path) -> str | None:
    """Fetch the weights that a notebook's metadata lists, and say why if that fails."""
    from cnnbook import pretrained

    try:
        for name in _read(path).metadata.get("weights", []):
            pretrained.download(name)
    except ConnectionError as error:
        return str(error)
    return None


def execute(path: Path) -> int:
    """Run a notebook in a fresh kernel, and store its outputs only if every cell succeeds.

    If it has a :func:`reason_to_skip`, the cells that need weights keep their stored outputs, and
    the reason goes to stderr.

    Returns
    -------
    int
        The number of cells that were skipped.
    """
    import nbformat
    from jupyter_client import AsyncKernelManager
    from jupyter_client.kernelspec import KernelSpecManager
    from nbclient import NotebookClient
    from nbclient.exceptions import CellExecutionError, DeadKernelError

    before = path.read_bytes()
    notebook = _read(path)
    skipped = {}
    if reason := reason_to_skip(path):
        skipped = {place: cell for place, cell in enumerate(notebook.cells) if needs_weights(cell)}
        message = f"{len(skipped)} cells of {path.name} keep their stored outputs. {reason}"
        print(message, file=sys.stderr)
    for place in skipped:
        # Unlike a cell that is passed over, this takes its turn in the execution counts.
        notebook.cells[place] = nbformat.v4.new_code_cell("pass")
    # With no folders to search, the only kernel is this Python, which is the one that has cnnbook.
    kernels = KernelSpecManager(kernel_dirs=[])
    kernel = AsyncKernelManager(kernel_spec_manager=kernels, transport_encryption="auto")
    client = NotebookClient(notebook, km=kernel, record_timing=False, coalesce_streams=True)
    try:
        _run_stoppably(client, path.parent)
    except (CellExecutionError, DeadKernelError) as error:
        cause = COLOUR_CODE.sub("", str(error))
        raise InputError(f"{path} did not finish, and is left as it was.\n{cause}") from error
    for place, cell in skipped.items():
        notebook.cells[place] = cell
    if path.read_bytes() != before:
        raise InputError(f"{path} was edited while it ran. The edit is kept; run it again.")
    with replacing(path) as draft:
        draft.write_text(nbformat.writes(notebook) + "\n", encoding="utf-8", newline="\n")
    return len(skipped)


def _run_stoppably(client: "NotebookClient", folder: Path) -> None:
    # In the main thread, nbclient would take Ctrl-C for itself, and then trip over its dead kernel.
    with ThreadPoolExecutor(1) as pool:
        run = pool.submit(client.execute, cwd=folder, cleanup_kc=True)
        try:
            while wait([run], timeout=0.1).not_done:
                pass
        finally:
            while wait([run], timeout=0.1).not_done:
                if client.kc is not None and (process := client.km and client.km.provisioner):
                    asyncio.run(process.kill())
    run.result()


def _read(path: Path) -> "NotebookNode":
    import nbformat

    try:
        return nbformat.reads(path.read_text(encoding="utf-8"), as_version=4)
    except (ValueError, nbformat.ValidationError) as error:
        raise InputError(f"{path} is not a readable notebook: {error}") from error
