"""The same model for other runtimes: LiteRT, ONNX, or one web page."""

from __future__ import annotations

import importlib.util
from pathlib import Path
from typing import IO

from cnnbook import saving
from cnnbook.errors import InputError
from cnnbook.export.exported import Exported
from cnnbook.files.atomic import replacing
from cnnbook.files.in_memory import on_disk

__all__ = ["Exported", "export"]

ENDINGS = (".tflite", ".onnx", ".html")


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
        card = saving.read_keras_card(path)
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
