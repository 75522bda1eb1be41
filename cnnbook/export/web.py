"""Write one web page that holds the model as ONNX, and ONNX Runtime Web to run it."""

import base64
import html
import json
from pathlib import Path
from string import Template

from cnnbook.export import onnx_model
from cnnbook.export.exported import Exported
from cnnbook.export.source import Source
from cnnbook.publishing.copying import SOURCE
from cnnbook.tasks import exported_models

PARTS = Path(__file__).parent / "page"
PLAYGROUND = SOURCE / "book" / "_static" / "playground"
SCRIPTS = [
    *(PLAYGROUND / name for name in ["common.js", "framing.js"]),
    *(PARTS / name for name in ["pixels.js", "digits.js", "garment.js", "page.js"]),
]
# A large model gets 8-bit weights, unless they move a probability too far.
LARGE_BYTES, MOST_MOVED = 20_000_000, 0.1


def write(source: Source, path: Path) -> Exported:
    model = onnx_model.convert(source)
    content = model.SerializeToString()
    result = Exported(path, source.check(exported_models.onnx_runner(content)))
    if len(content) > LARGE_BYTES:
        onnx_model.round_weights(model)
        rounded = model.SerializeToString()
        if (difference := source.difference(exported_models.onnx_runner(rounded))) <= MOST_MOVED:
            content, result = rounded, Exported(path, difference, quantised=True)

    card = {
        "kind": source.card.input_kind,
        "names": source.card.class_names,
        "adjustment": source.card.adjustment,
        "shape": source.inputs[0].shape[1:].as_list(),
    }
    page = Template((PARTS / "page.html").read_text("utf-8")).substitute(
        title=html.escape(path.stem),
        # With no "<" left, a class name cannot end the element that holds it.
        card=json.dumps(card).replace("<", "\\u003c"),
        model=base64.b64encode(content).decode(),
        runtime=base64.b64encode((PARTS / "runtime.mjs.gz").read_bytes()).decode(),
        engine=base64.b64encode((PARTS / "runtime.wasm.gz").read_bytes()).decode(),
        licence=html.escape((PARTS / "runtime_licence.txt").read_text("utf-8")),
        scripts="\n".join(script.read_text("utf-8") for script in SCRIPTS),
    )
    path.write_text(page, "utf-8", errors="replace")
    return result
