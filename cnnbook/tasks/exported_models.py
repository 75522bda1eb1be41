"""Run a ``.tflite`` or ``.onnx`` file from :mod:`cnnbook.export`, without TensorFlow."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from cnnbook import runtime, saving
from cnnbook.errors import InputError
from cnnbook.saving.card import card_from_json
from cnnbook.tasks.inputs import Arrays, Batch, Runner

# Each runtime is imported only for its own kind of file.
if TYPE_CHECKING:
    import onnxruntime


def litert_runner(model: Path | bytes) -> Runner:
    from ai_edge_litert.interpreter import Interpreter

    # Mapping a file is quicker than reading it, but on Windows LiteRT opens only ASCII names.
    if isinstance(model, Path) and not str(model).isascii():
        model = model.read_bytes()
    path, content = (str(model), None) if isinstance(model, Path) else (None, model)
    try:
        with runtime.muted_stderr():
            interpreter = Interpreter(path, content, num_threads=os.cpu_count())
            call = interpreter.get_signature_runner()
    except (ValueError, RuntimeError) as error:
        raise InputError(f"The .tflite file is damaged: {str(error)[:200]}") from error
    pixels = call.get_input_details().get("pixels")

    def run(batch: Batch) -> Arrays:
        # One picture at a time is as quick, and the interpreter never has to plan again.
        parts = [batch] if isinstance(batch, dict) else [{"pixels": p[np.newaxis]} for p in batch]
        with runtime.muted_stderr():
            found = [call(**part) for part in parts]
        return {name: np.concatenate([each[name] for each in found]) for name in found[0]}

    return Runner(tuple(pixels["shape"][1:].tolist()) if pixels else (), run)


def onnx_runner(model: bytes) -> Runner:
    return _session_runner(_session(model))


def open_onnx(path: Path) -> tuple[saving.Card, Runner]:
    if path.stat().st_size > saving.MAX_BYTES:
        raise InputError(f"{path} is over the limit of {saving.MAX_BYTES // 10**9} GB.")
    session = _session(path)
    notes = session.get_modelmeta().custom_metadata_map
    return card_from_json(notes.get(saving.CARD_ENTRY, ""), path), _session_runner(session)


def _session(model: Path | bytes) -> onnxruntime.InferenceSession:
    try:
        import onnxruntime
    except ModuleNotFoundError as error:
        raise InputError(
            ".onnx needs ONNX. Install cnnbook again with its [export] extra."
        ) from error
    onnxruntime.disable_telemetry_events()
    onnxruntime.set_default_logger_severity(3)
    try:
        return onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"])
    except Exception as error:  # Its errors share no other base.
        raise InputError(f"ONNX Runtime cannot load the model: {str(error)[:300]}") from error


def _session_runner(session: onnxruntime.InferenceSession) -> Runner:
    first, names = session.get_inputs()[0], [each.name for each in session.get_outputs()]

    def run(batch: Batch) -> Arrays:
        inputs = batch if isinstance(batch, dict) else {"pixels": batch}
        return dict(zip(names, session.run(names, inputs), strict=True))

    return Runner(tuple(first.shape[1:]) if first.name == "pixels" else (), run)
