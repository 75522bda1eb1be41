import numpy as np
import pytest
from scipy.special import softmax

from cnnbook.tasks.classification import calibration
from cnnbook.tasks.classification.pictures import familiarity


def calibrated(count, classes=4):
    """Logits, and labels drawn from their own softmax."""
    random = np.random.default_rng(0)
    logits = 2 * random.normal(size=(count, classes))
    return logits, (logits + random.gumbel(size=logits.shape)).argmax(axis=1)


@pytest.mark.parametrize("temperature", [0.2, 1, 5])
def test_a_known_temperature_is_found(temperature):
    logits, labels = calibrated(20_000)
    assert calibration.factor(temperature * logits, labels) == pytest.approx(1 / temperature, 0.03)


def test_the_error_is_small_only_when_calibrated():
    logits, labels = calibrated(20_000)
    errors = [calibration.error(softmax(by * logits, axis=1), labels) for by in (1, 0.3, 3)]
    assert errors[0] < 0.01 and min(errors[1:]) > 0.15


@pytest.mark.parametrize("count", [1, 2, 10, 1_000])
@pytest.mark.parametrize("classes", [2, 77])
def test_a_perfect_validation_set_earns_only_the_trust_of_its_size(count, classes):
    labels = np.arange(count) % classes
    logits = 3 * np.eye(classes)[labels]
    chances = softmax(calibration.factor(logits, labels) * logits, axis=1)
    assert chances.max() == pytest.approx((count + 1) / (count + 2), abs=1e-3)


def test_copies_count_once_and_wrong_answers_keep_their_order():
    logits, labels = np.tile([3.0, 0.0], (100, 1)), np.zeros(100, int)
    once = calibration.factor(logits[:1], labels[:1])
    assert calibration.factor(logits, labels, labels) == pytest.approx(once, 1e-3)
    assert 0 < calibration.factor(logits, labels + 1) < 0.02
    assert calibration.factor(logits[:0], labels[:0]) == 1


def test_few_familiar_features_are_flagged_and_none_is_stored():
    random = np.random.default_rng(0)
    basis = random.normal(size=(5, 300))
    features = random.normal(size=(2_200, 5)) @ basis + random.normal(size=(2_200, 300))
    found = familiarity.fit(features.__getitem__, 200, np.split(np.arange(200), 5), classes=2)

    def missed(rows):
        return 1 - np.sum((rows @ found["directions"]) ** 2, axis=1) / np.sum(rows**2, axis=1)

    assert 0.005 < np.mean(missed(features[200:]) > found["share"]) < 0.05
    assert (missed(random.normal(size=(100, 300))) > found["share"]).all()
    assert missed(features[:200]).min() > 0.01
    assert familiarity.fit(features.__getitem__, 9, [np.arange(3)], classes=2) is None
