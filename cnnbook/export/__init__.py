"""The same model for other runtimes: LiteRT, ONNX, or one web page."""

from __future__ import annotations

import importlib.util
from pathlib import Path
from typing import IO, NamedTuple

from cnnbook import saving
from cnnbook.errors import InputError
from cnnbook.files.atomic import replacing
from cnnbook.files.in_memory import on_disk

__all__ = ["Exported", "export"]

ENDINGS = (".tflite", ".onnx", ".html")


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
        size = f"{self.path.stat().st_size / 1e6:.1f} MB" + ", with 8-bit weights" * self.quantised
        check = f"In a trial, its probabilities were within {self.difference:.1e} of Keras's."
        return f"Saved {self.path} ({size}).\n{check}"


def export(model_file: Path | str | IO[bytes], out: Path | str, *, force: bool = False) -> Exported:
    """Convert a saved model to the format that the ending of ``out`` names, and check the result.

    Parameters
    ----------
    model_file
        Written by :func:`cnnbook.saving.save`. A path or a file object.
    out
        Ends in ``.tflite``, ``.onnx`` or, for pictures and digits, ``.html``. The last two need
        the package's ``export`` extra. If the check fails, nothing is written.
    force
        Replace an existing file.
    """
    out = Path(out)
    saving.check_destination(out, force=force, endings=ENDINGS)
    if out.suffix != ".tflite" and not all(
        map(importlib.util.find_spec, ["tf2onnx", "onnxruntime"])
    ):
        raise InputError(f"{out.suffix} needs ONNX. Install cnnbook again with its [export] extra.")
    with on_disk(model_file, "model.keras") as path:
        card = saving.read_card(path)
        if card.input_kind == "text" and out.suffix == ".html":
            raise InputError("A page is for pictures and digits. Export texts as .tflite or .onnx.")
        model = saving.load_model(path, card)

    from cnnbook.export.source import Source

    source = Source(model, card)
    with replacing(out) as draft:
        if out.suffix == ".tflite":
            from cnnbook.export.litert import write
        elif out.suffix == ".onnx":
            from cnnbook.export.onnx_model import write
        else:
            from cnnbook.export.web import write
        return write(source, draft)._replace(path=out)
