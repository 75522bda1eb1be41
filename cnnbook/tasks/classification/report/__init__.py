"""Write a classifier's result as one HTML page, which has no scripts and needs no network."""

import base64
import io
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import jinja2
import numpy as np
from markupsafe import Markup
from PIL import Image

from cnnbook.files.notes import name_place
from cnnbook.files.pictures import read_picture
from cnnbook.tasks.classification.report import evidence
from cnnbook.tasks.holdout import BASELINES, Result, interval
from cnnbook.tasks.review import Finding, Review

# These keep the page small, however many examples and classes there are.
MISTAKES, SUSPECTS, LISTED, IN_MATRIX, LONGEST = 18, 24, 500, 80, 224


class Score(NamedTuple):
    """A score, and the ends of its 95% interval."""

    value: float
    low: float
    high: float


class Matrix(NamedTuple):
    """The confusion matrix: its rows, its columns, and the counts by (label, answer)."""

    labels: list[str]
    answers: list[str]
    counts: Counter[tuple[str, str]]
    sizes: Counter[str]
    errors: list[tuple[tuple[str, str], int]]


class Shown(NamedTuple):
    """A picture as the page holds it."""

    source: str
    alt: str
    style: str


class View(NamedTuple):
    """What a finding's card shows: pictures, or a text with its words shaded."""

    pictures: Sequence[Shown] = ()
    shaded: Markup | None = None


def page(result: Result) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["percent"] = lambda value, places=0: f"{value:.{places}%}"
    environment.filters["number"] = lambda value: f"{value:,}"
    environment.filters["name_place"] = name_place
    dataset, recalls = result.review.examples, _recalls(result)
    return environment.get_template("page.html").render(
        result=result,
        name=Path(str(dataset.source)).resolve().name,
        kind=dataset.kind,
        trained_on=sum(row.trained_on or 0 for row in result.classes),
        scores=_scores(result, list(recalls.values())),
        recalls=recalls,
        classes=sorted(result.classes, key=lambda row: (not row.held_out, row.recall)),
        matrix=_matrix(result.review),
        mistake_views=_mistake_views(result),
        suspect_views=[_view(result, found) for found in result.suspects[:SUSPECTS]],
        listed=LISTED,
    )


def _recalls(result: Result) -> dict[str, Score]:
    truths, groups = np.array(result.review.truths), result.review.groups
    return {
        row.name: Score(row.recall, *interval(row.recall, groups[truths == row.name]))
        for row in result.classes
        if row.held_out
    }


def _scores(result: Result, recalls: list[Score]) -> dict[str, Score]:
    groups = result.review.groups
    scores = {"Accuracy": Score(result.accuracy, *result.accuracy_interval)}
    if result.copies and (clean := result.accuracy_without_copies) is not None:
        others = np.arange(len(groups) - result.copies)
        scores[f"Without {result.copies:,} near copies"] = Score(clean, *interval(clean, others))
    # The classes' margins add as independent errors do.
    values, lows, highs = np.array(recalls).T
    below, above = (float(np.linalg.norm(ends - values)) / len(values) for ends in (lows, highs))
    balanced = result.balanced_accuracy
    scores["Balanced accuracy"] = Score(
        balanced, max(balanced - below, 0), min(balanced + above, 1)
    )
    for name, value in result.baselines.items():
        scores[f"Baseline: {BASELINES.get(name, name)}"] = Score(value, *interval(value, groups))
    return scores


def _matrix(review: Review) -> Matrix:
    names = review.examples.class_names
    known = set(names)
    guesses = [guess if guess in known else "(no class)" for guess in review.guesses]
    counts = Counter(zip(review.truths, guesses, strict=True))
    errors = [(pair, count) for pair, count in counts.most_common() if pair[0] != pair[1]]
    most_confused = dict.fromkeys([*(name for pair, _ in errors for name in pair), *names])
    shown = set(list(most_confused)[:IN_MATRIX])
    labels = [name for name in names if name in shown]
    answers = labels + sorted(set(guesses) - known)
    return Matrix(labels, answers, counts, Counter(review.truths), errors)


def _mistake_views(result: Result) -> list[View]:
    shown = result.mistakes[:MISTAKES]
    if not shown:
        return []
    if result.review.examples.kind == "text":
        # text.highlight has escaped the words.
        texts = evidence.shaded_texts(result.model, result.card, shown)
        return [View(shaded=Markup(each)) for each in texts]
    maps = evidence.heat_maps(result.model, result.card, shown, LONGEST)
    return [_view(result, found, heat) for found, heat in zip(shown, maps, strict=True)]


def _view(result: Result, found: Finding, heat: np.ndarray | None = None) -> View:
    if isinstance(found.input, str):
        return View()
    pixels = read_picture(found.input, longest=LONGEST, sensor_bits=result.card.sensor_bits)
    pictures = [_shown(pixels, "The picture")]
    if heat is not None:
        pictures.append(_shown(heat, "Its Grad-CAM heat map"))
    return View(pictures)


def _shown(pixels: np.ndarray, alt: str) -> Shown:
    kind, style = ("png", "tiny") if max(pixels.shape) <= 64 else ("jpeg", "")
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, kind)
    return Shown(
        f"data:image/{kind};base64,{base64.b64encode(file.getvalue()).decode()}", alt, style
    )
