import json
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFont
from sklearn.datasets import load_digits, load_sample_image

from cnnbook import datasets
from cnnbook.datasets import pen, photos
from cnnbook.files.framing import fit_and_centre, frame_digit, frame_digits, frame_row, thicken
from cnnbook.files.framing.mnist_style import STROKE
from cnnbook.files.framing.pixels import stroke_width, trim

CASES = json.loads((Path(__file__).parents[1] / "framing_cases.json").read_text())["cases"]
PLAIN = {"pen": "black pen", "paper": "plain", "desk": False, "shadow": False}


def boxes(shape, listed):
    image = np.zeros(shape)
    for top, left, height, width, value in listed:
        image[top : top + height, left : left + width] = value
    return image


def draw(page, style, centre, size, width, colour=30):
    ends = np.rint(centre + size * pen.written(style, np.random.default_rng(0))).astype("int32")
    return cv2.polylines(page, list(ends), False, colour, width, cv2.LINE_AA)


def paper():
    return np.full((450, 600), 220, "uint8")


def assert_shows(framed, style):
    """Compare with the pen's own path, drawn boldly, to within a pixel's shift."""
    page = draw(np.zeros((300, 300), "uint8"), style, 150, 200, 26, 255)
    expected = np.pad(fit_and_centre(page), 1)
    assert framed is not None
    assert cv2.matchTemplate(expected, framed.astype("float32"), cv2.TM_CCOEFF_NORMED).max() > 0.8


def assert_reads(picture, *styles):
    frames = frame_digits(picture)
    assert len(frames) == len(styles)
    for framed, style in zip(frames, styles, strict=True):
        assert_shows(framed, style)


def draw_row(page, styles, start, step, size=60, width=3):
    for index, style in enumerate(styles):
        draw(page, style, np.add(start, np.multiply(step, index)), size, width)
    return page


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_the_cases_shared_with_the_playground(case):
    framed = fit_and_centre(boxes(case["page"], case["ink"]))
    if case["framed"] is None:
        assert framed is None
    else:
        np.testing.assert_allclose(framed, boxes((28, 28), case["framed"]), atol=1e-6)


def test_mnist_digits_are_left_as_they_are_in_either_polarity():
    digits = datasets.mnist()[1].images[:200]
    for pictures in (digits, 255 - digits):
        framed = np.array([frame_digit(picture) for picture in pictures], int)
        # A few of MNIST's own digits are 19 pixels long, or lie on a tie.
        assert np.mean(abs(framed - digits).max(axis=(1, 2)) <= 3) > 0.85


@pytest.mark.slow
@pytest.mark.parametrize(
    "scene",
    [
        *({"pen": name} for name in photos.PENS),
        *({"paper": name, "shadow": True} for name in photos.PAPERS),
        {"paper": "lined", "desk": True},
    ],
    ids=str,
)
def test_the_pens_path_is_recovered(scene):
    style = "5 with a loose bar"
    segments = pen.written(style, np.random.default_rng(0))
    photo = photos.photograph(segments, seed=1, size=0.35, side=500, **PLAIN | scene)
    assert_reads(photo.picture, style)


@pytest.mark.parametrize("name", photos.PAPERS)
def test_blank_paper_is_blank(name):
    scene = PLAIN | {"paper": name, "desk": True, "shadow": True}
    assert frame_digit(photos.photograph(None, seed=2, size=0.3, side=500, **scene).picture) is None


@pytest.mark.parametrize("shape", [(1, 1), (28, 28), (64, 64, 3), (3, 2000), (500, 4, 3)])
@pytest.mark.parametrize("value", [0, 255])
def test_an_even_picture_is_blank(shape, value):
    assert frame_digit(np.full(shape, value, "uint8")) is None


@pytest.mark.parametrize("left", [300, 315], ids=["on a line", "between lines"])
def test_a_tall_straight_1_is_not_taken_for_ruling(left):
    page = paper()
    page[::30] = page[:, ::30] = 160
    assert frame_digit(page) is None
    page[50:400, left - 1 : left + 2] = 40
    framed = frame_digit(page)
    assert framed.any(axis=1).sum() == 20 and framed.any(axis=0).sum() <= 4


def test_a_margin_as_dark_as_the_pen_is_removed():
    page = paper()
    page[:, 290:292] = 30
    assert frame_digit(page) is None
    assert_reads(draw(page, "3", (300, 200), 150, 3), "3")


def test_a_hole_a_speck_and_a_neighbour_cut_by_the_border_are_left_out():
    page = draw(draw(paper(), "7", (330, 220), 120, 2), "8", (595, 220), 200, 4)
    cv2.circle(page, (60, 220), 14, 0, -1)
    cv2.circle(page, (375, 270), 2, 0, -1)
    assert_reads(page, "7")


@pytest.mark.parametrize("width", [4, 30])
def test_a_crop_that_touches_the_digit(width):
    page = draw(np.zeros((300, 300), "uint8"), "3", 150, 200, width, 255)
    left, top, across, down = cv2.boundingRect(page)
    assert_reads(255 - page[top : top + down, left : left + across], "3")


def test_a_sheet_that_nearly_fills_the_view_is_not_a_bold_digit():
    page = np.full((450, 360), 40, "uint8")
    page[15:, 40:320] = 220
    assert frame_digit(page) is None
    assert_reads(draw(page, "2", (180, 220), 120, 3), "2")


@pytest.mark.parametrize(
    ("count", "margin", "zoom", "light"),
    [(2, 14, 5, False), (5, 14, 5, False), (5, 0, 1, True), (16, 0, 3, False)],
)
def test_a_strip_of_mnist_digits_gives_each_one_back_in_order(count, margin, zoom, light):
    digits = datasets.mnist()[0].images[:count]
    strip = np.pad(np.hstack(list(digits)), margin)
    strip = cv2.resize(strip, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
    frames = frame_digits(strip if light else 255 - strip)
    assert len(frames) == count
    alike = np.corrcoef(np.reshape(frames, (count, -1)), digits.reshape(count, -1))[:count, count:]
    assert alike.argmax(axis=1).tolist() == list(range(count))


def test_a_sloping_row_on_lined_paper_without_its_hole_margin_or_speck():
    styles = ["0", "0", "1", "5 with a loose bar", "4 open", "8 of two rings", "7 with a bar"]
    page = paper()
    page[::35], page[:, 75] = 160, 140
    cv2.circle(page, (35, 190), 16, 0, -1)
    cv2.circle(page, (218, 215), 2, 0, -1)
    assert_reads(draw_row(page, styles, (120, 190), (68, 7)), *styles)


def test_a_tight_crop_of_a_row_keeps_the_digits_at_its_border():
    styles = ["1", "0", "7", "1"]
    page = draw_row(paper(), styles, (120, 200), (100, 0), size=110, width=7)
    left, top, across, down = cv2.boundingRect((page < 200).astype("uint8"))
    assert_reads(page[top : top + down, left : left + across], *styles)


def test_many_tall_1s_are_not_taken_for_ruling():
    page = draw_row(paper()[:300], ["1"] * 7, (90, 150), (70, 0), size=130)
    assert_reads(page, *["1"] * 7)


def test_a_row_that_a_camera_saw():
    styles = ["0", "2", "6", "9"]
    row = pen.in_a_row(
        [pen.written(style, np.random.default_rng(0)) for style in styles], np.random.default_rng(0)
    )
    photo = photos.photograph(row, seed=3, side=600, **PLAIN | {"pen": "chalk", "desk": True})
    assert_reads(photo.picture, *styles)


def test_a_digit_in_two_pieces_side_by_side_stays_one():
    four = cv2.polylines(paper(), [np.array([[250, 130], [240, 250], [315, 248]])], False, 30, 4)
    assert len(frame_digits(cv2.line(four, (335, 125), (330, 320), 30, 4))) == 1
    zero = cv2.ellipse(paper(), (300, 220), (60, 100), 0, 0, 360, 30, 4)
    zero[:, 294:306] = 220
    assert len(frame_digits(zero)) == 1


def test_what_is_beside_a_digit_but_unlike_it_makes_no_row():
    page = draw(paper(), "3", (300, 220), 150, 5)
    draw(page, "6", (170, 220), 150, 5, colour=190)  # shows through from the back
    draw(page, "2", (420, 220), 40, 2)  # small print
    draw(page, "8", (595, 220), 150, 5)  # cut by the border
    assert_reads(page, "3")


def test_frame_digit_takes_the_middle_of_a_row():
    assert_shows(frame_digit(draw_row(paper(), "237", (200, 220), (100, 0), size=90)), "3")


@pytest.mark.parametrize("name", ["china.jpg", "flower.jpg"])
def test_a_photograph_of_things_has_no_digit(name):
    assert frame_digits(load_sample_image(name)) == []


@pytest.mark.parametrize("cells", [12, 40])
def test_a_texture_has_no_digit(cells):
    blotches = np.random.default_rng(0).integers(256, size=(cells, cells, 3), dtype="uint8")
    assert frame_digits(cv2.resize(blotches, (400, 300), interpolation=cv2.INTER_CUBIC)) == []


def test_a_crease_is_not_a_1_but_a_1_is():
    page = paper()
    page[:, 300:] = 180
    page[100:350, 298:302] = 140
    assert frame_digits(page) == []
    assert_reads(draw(paper(), "1", (300, 220), 250, 3, colour=140), "1")


@pytest.mark.parametrize(("side", "seed"), [(64, 0), (100, 1), (300, 2)])
def test_the_grain_of_white_paper_is_not_light_ink(side, seed):
    page = np.random.default_rng(seed).normal(245, 8, (side, side)).clip(0, 255).astype("uint8")
    assert frame_digits(page) == []


@pytest.mark.parametrize("seed", [1_000_215, 1_000_258])
def test_a_gap_between_ruling_and_a_shadow_is_not_light_ink(seed):
    assert frame_digits(photos.photograph(None, seed=seed).picture) == []


def test_a_fold_and_the_rims_of_punched_holes_are_blank():
    assert frame_digits(cv2.line(paper()[:, :450].copy(), (100, 0), (350, 449), 175, 20)) == []
    page = paper()
    for down in (90, 225, 360):
        cv2.circle(page, (45, down), 14, 50, 2)
    assert frame_digits(page) == []


@pytest.mark.parametrize("dark", [np.s_[::5], np.s_[:, 3]], ids=["lines", "margin"])
def test_tiny_stationery_is_blank(dark):
    page = np.full((28, 28), 230, "uint8")
    page[dark] = 60
    assert frame_digits(page) == []


def test_no_coarse_or_tightly_cropped_digit_is_blank():
    coarse = (15 * load_digits().images[:100]).astype("uint8")
    tight = [trim(digit) for digit in datasets.mnist()[0].images[:100]]
    pictures = [picture for picture in [*coarse, *tight] if min(picture.shape) > 2]
    assert {len(frame_digits(picture)) for picture in pictures} == {1}


def test_a_digit_that_runs_along_a_ruled_line_stays_one():
    page = paper()
    page[319:322] = 110
    ends = np.array([[260, 130], [220, 250], [285, 320], [315, 320], [380, 250], [340, 130]])
    assert len(frame_digits(cv2.polylines(page, [ends], False, 100, 2))) == 1


def test_a_1_in_uneven_light_is_not_a_crease():
    page = draw(paper(), "1", (300, 225), 380, 12, colour=160)
    assert_reads((page * np.linspace(0.45, 1, 450)[:, None]).astype("uint8"), "1")


def test_thin_strokes_are_brought_to_mnists_width():
    ring = cv2.circle(np.zeros((304, 304), "float32"), (152, 152), 150, 0.4, 2)
    bold = thicken(ring)
    assert stroke_width(bold > 0) / len(bold) == pytest.approx(STROKE, rel=0.15)
    usual = np.median([stroke_width(digit > 127) for digit in datasets.mnist()[0].images[:200]])
    assert usual / 20 == pytest.approx(STROKE, rel=0.25)


@pytest.mark.slow
@settings(derandomize=True, max_examples=15, deadline=None)
@given(st.sampled_from("23567"), st.integers(60, 300), st.integers(160, 440), st.integers(160, 290))
def test_a_digit_of_any_size_and_place_is_framed(style, size, x, y):
    assert_reads(draw(paper(), style, (x, y), size, size // 25), style)


@pytest.mark.parametrize("size", [50, 160])
@pytest.mark.parametrize(
    ("text", "pattern"),
    [("-3.5", "?#?#"), ("2.75", "#?##"), ("-7", "?#"), ("12:30", "##?##"), ("482", "###")],
)
def test_other_ink_in_the_row_is_marked(text, pattern, size):
    page = Image.new("L", (800, 600), 225)
    ImageDraw.Draw(page).text((200, 150), text, 30, ImageFont.load_default(size))
    frames, found, has_other_rows = frame_row(np.array(page))
    assert found.format(*"#" * len(frames)) == pattern and not has_other_rows


def test_another_row_is_noticed_and_a_speck_is_not():
    page = cv2.circle(draw_row(paper(), "372", (200, 200), (80, 0)), (420, 180), 2, 30, -1)
    assert frame_row(page)[1:] == ("{}{}{}", False)
    assert frame_row(draw_row(page, "63", (200, 330), (80, 0)))[1:] == ("{}{}{}", True)


@pytest.mark.parametrize("picture", [np.zeros((9, 9)), np.zeros((9, 9, 4), "uint8")])
def test_other_arrays_are_refused(picture):
    with pytest.raises(ValueError, match="must be uint8, shaped"):
        frame_digit(picture)


def test_a_seed_decides_the_photo():
    first, again, other = (photos.photograph(None, seed=s, side=100).picture for s in (0, 0, 1))
    assert np.array_equal(first, again) and not np.array_equal(first, other)
