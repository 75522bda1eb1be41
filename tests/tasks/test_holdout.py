import numpy as np
import pytest
from scipy.stats import binomtest

from cnnbook.tasks import holdout
from cnnbook.tasks.classification.scores import class_results


def test_scores_each_class():
    truth, guesses = np.array([0, 0, 0, 1, 1, 2]), np.array([0, 1, 0, 1, 0, 1])
    classes = class_results(list("abcd"), np.array([0, 1, 1, 2, 3]), truth, guesses)
    assert classes == [
        ("a", 1, 3, 2 / 3, 2 / 3),
        ("b", 2, 2, 1 / 3, 1 / 2),
        ("c", 1, 1, None, 0),
        ("d", 1, 0, None, 0),
    ]
    scores = {
        "balanced_accuracy": 0.4,
        "accuracy_interval": (0.2, 0.8),
        "accuracy_without_copies": 0.5,
    }
    result = holdout.Result(
        None, None, 0.5, 1, classes, {}, [], review=None, copies=0, advice=[], page=None, **scores
    )
    lines = str(result).splitlines()
    assert lines[-3].split() == ["2", "2", "33.3%", "50.0%", "b"]
    assert lines[-1].split() == ["1", "0", "-", "-", "d"]
    assert "20.0% to 80.0%" in lines[1] and "40.0% balanced" in lines[2]


@pytest.mark.parametrize(("right", "count"), [(0, 5), (7, 10), (380, 400), (6, 6)])
@pytest.mark.parametrize("copies", [1, 4])
def test_the_interval_is_scipys_and_copies_do_not_narrow_it(right, count, copies):
    expected = binomtest(right, count).proportion_ci(method="wilson")
    found = holdout.interval(right / count, np.arange(count).repeat(copies))
    assert found == pytest.approx(tuple(expected), abs=1e-4)
