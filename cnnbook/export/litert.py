"""Write a ``.tflite`` file, with its notes in a zip archive at its end, where LiteRT keeps such."""

import tempfile
import zipfile
from pathlib import Path

import keras
import tensorflow as tf

from cnnbook import runtime
from cnnbook.errors import InputError
from cnnbook.export.exported import Exported
from cnnbook.export.source import Source
from cnnbook.tasks import exported_models


def write(source: Source, path: Path) -> Exported:
    archive = keras.export.ExportArchive()
    archive.track(source.model)
    archive.add_endpoint("serving_default", source.call, source.inputs)
    with tempfile.TemporaryDirectory() as folder, runtime.muted_stderr():
        # In a notebook, TensorFlow would log the temporary folder's path.
        logger, level = tf.get_logger(), tf.get_logger().level
        logger.setLevel("WARNING")
        try:
            archive.write_out(folder, verbose=False)
        finally:
            logger.setLevel(level)
        try:
            path.write_bytes(tf.lite.TFLiteConverter.from_saved_model(folder).convert())
        except Exception as error:
            if type(error).__name__ != "ConverterError":  # TensorFlow does not export the class.
                raise
            raise InputError(f"LiteRT cannot express this model: {str(error)[:300]}") from error
    with zipfile.ZipFile(path, "a") as notes:
        for name, note in source.notes().items():
            notes.writestr(name, note)
    # From bytes, since Windows cannot move a file that an interpreter has mapped.
    return Exported(path, source.check(exported_models.litert_runner(path.read_bytes())))
