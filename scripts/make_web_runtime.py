"""Remake the copy of ONNX Runtime Web that exported pages carry. It needs npm."""

import gzip
import subprocess
import tarfile
import tempfile
from pathlib import Path

from cnnbook.export.web import PARTS

PACKAGE = "onnxruntime-web@1.31.1"
FILES = {
    "ort.wasm.bundle.min.mjs": "runtime.mjs.gz",
    "ort-wasm-simd-threaded.wasm": "runtime.wasm.gz",
}


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["npm", "pack", "--silent", PACKAGE], cwd=folder, check=True)
        with tarfile.open(next(Path(folder).glob("*.tgz"))) as archive:
            archive.extractall(folder, filter="data")
        for theirs, ours in FILES.items():
            content = Path(folder, "package", "dist", theirs).read_bytes()
            (PARTS / ours).write_bytes(gzip.compress(content, mtime=0))


if __name__ == "__main__":
    main()
