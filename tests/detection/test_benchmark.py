"""The detection benchmark, from folders to JSON."""

import json
import sys

import numpy as np
import pytest
from PIL import Image

from benchmarks import annotated
from benchmarks import detection as benchmark
from cnnbook import detection

OBJECT = (
    "<object><name>{}</name><difficult>{}</difficult>"
    "<bndbox><xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax></bndbox></object>"
)


def write_folder(folder, difficult=0):
    random = np.random.default_rng(0)
    for number in range(10):
        image = Image.new("L", tuple(random.integers(70, 110, 2)))
        left, top = random.integers(0, 30, 2).tolist()
        box = left, top, left + 24, top + 40
        image.paste(255, box)
        image.save(folder / f"{number}.JPG")
        objects = OBJECT.format("bar", difficult, *box)
        if number == 3:
            objects += OBJECT.format("bar", 0, 5, 5, 5, 5)
        (folder / f"{number}.xml").write_text(f"<annotation>{objects}</annotation>")


def run(monkeypatch, folder, *options):
    monkeypatch.delattr(annotated, "record")
    monkeypatch.setattr(sys, "argv", list(map(str, ["", folder, folder, "--json", *options])))
    annotated.main("detection", benchmark.arguments(), benchmark.run)


def test_the_targets_of_a_mirror_image_mirror_back():
    def targets(box):
        heatmaps, box_maps = detection.make_targets(np.array([box]), [0], side=64, classes=1)
        return heatmaps, box_maps[..., :4]

    back = benchmark.mirrored_back(*targets([33, 10, 61, 50]))
    for ours, wanted in zip(back, targets([3, 10, 31, 50]), strict=True):
        np.testing.assert_allclose(ours, wanted, atol=1e-6)


def test_nothing_to_score_is_refused_before_training(tmp_path, monkeypatch):
    write_folder(tmp_path, difficult=1)
    with pytest.raises(SystemExit, match=r"\.xml .* no object to score"):
        run(monkeypatch, tmp_path)


@pytest.mark.slow
def test_it_learns_pictures_of_mixed_sizes(tmp_path, monkeypatch, capsys, weights_of):
    write_folder(tmp_path)
    for name, value in {"SIDE": 96, "CROPS": 40, "HEADS": 1, "STEPS": 80}.items():
        monkeypatch.setattr(benchmark, name, value)
    run(monkeypatch, tmp_path, "--weights", weights_of("convnext_tiny"))
    output = capsys.readouterr()
    results = json.loads(output.out)
    assert results["map50"] == results["ap50"]["bar"] > 0.8
    assert (results["trained_on"], results["scored"], results["boxes_without_area"]) == (8, 2, 1)
    assert results["files_with_boxes_without_area"] == ["3.xml"] and "3.xml" in output.err
