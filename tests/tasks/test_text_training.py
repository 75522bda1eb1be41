import json
import subprocess
import sys
import zipfile

import keras
import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter
from sklearn.preprocessing import normalize

from cnnbook import datasets, models, saving, text
from cnnbook.tasks.classification.texts import fitting
from cnnbook.tasks.task import Settings
from cnnbook.tasks.texts import classify_texts, train_table

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

SENTENCES = datasets.sentence_polarity().texts
BAD, GOOD = SENTENCES[:5331], SENTENCES[5331:]


def trained(folder, rows, **options):
    lines = ["text\tlabel", *(f"{sentence}\t{label}" for sentence, label in rows)]
    (folder / "table.tsv").write_text("\n".join(lines), "utf-8")
    return train_table(folder / "table.tsv", **options)


def fit(texts, labels):
    return fitting.fit_blend(texts, labels, np.arange(len(labels)), Settings())


def topics(count, classes, seed):
    """Make texts of common words, with two that belong to the text's class."""
    generator = np.random.default_rng(seed)
    labels = generator.permutation(count) % classes
    texts = [
        [f"w{word}" for word in generator.integers(50, size=generator.integers(1, 9))]
        + [f"{label}k{'abcd'[word]}" for word in generator.integers(4, size=2)]
        for label in labels
    ]
    return texts, labels


def test_the_blend_is_a_linear_model_on_tfidf_mixed_with_the_network():
    texts, _ = topics(20, 3, 0)
    vocabulary = text.ngram_vocabulary(texts)
    generator = np.random.default_rng(0)
    idf, kernel = generator.random(len(vocabulary)), generator.normal(size=(len(vocabulary), 3))
    idf[:2] = 0
    network = models.evidence_cnn(generator.random((len(vocabulary), 3)))
    blend = models.tfidf_blend(network, idf, kernel, np.arange(3), share=0.25)
    inputs = text.encode_ngrams([*texts, ["unseen"], ["w1"] * 5], vocabulary)
    present = np.array([np.isin(range(len(vocabulary)), ids) for ids in inputs["ngrams"]])
    linear = normalize(present * idf) @ kernel + np.arange(3)
    np.testing.assert_allclose(blend(inputs), 0.75 * linear + 0.25 * network(inputs), atol=1e-4)


def test_a_hashed_vocabulary_gives_the_same_ids():
    texts, _ = topics(50, 2, 0)
    vocabulary = text.ngram_vocabulary(texts[:30])
    plain, hashed = (
        text.encode_ngrams(texts, each)["ngrams"]
        for each in (vocabulary, text.hash_vocabulary(vocabulary))
    )
    assert np.array_equal(plain, hashed) and (plain == text.UNKNOWN).any()


def with_secrets(name, number):
    rows = [(sentence, "good") for sentence in GOOD[:60]] + [(s, "bad") for s in BAD[:60]]
    # A name in two texts, one of them pasted again, and a number in several, are still rare.
    rows += [(f"the film was fine , said {name}{end}", "good") for end in ["", "!", " , ok"]]
    rows += [(f"{GOOD[70]} thanks , {name}", "good")]
    return rows + [(f"{sentence} card {number}", "bad") for sentence in BAD[100:105]]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("secrets")
    result = trained(folder, with_secrets("zbigniew", "4000123456789010"))
    saving.save(result.model, result.card, folder / "m.keras")
    return folder / "m.keras"


@pytest.mark.slow
def test_the_saved_file_does_not_depend_on_rare_tokens(saved, tmp_path):
    model, card = saving.load(saved)
    other = trained(tmp_path, with_secrets("zygmunta", "5105105105105100"))
    assert other.card == card
    assert text.hash_vocabulary(["", "", "film"])[2] in card.vocabulary
    assert text.hash_vocabulary(["", "", "zbigniew"])[2] not in card.vocabulary
    for ours, theirs in zip(model.get_weights(), other.model.get_weights(), strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-3)
    with zipfile.ZipFile(saved) as archive:
        content = b"".join(map(archive.read, archive.namelist()))
        assert json.loads(archive.read("cnnbook.json"))["format_version"] == 3
    assert not [word for word in [b"zbig", b"40001234", b"film", b"movie"] if word in content]


@pytest.mark.slow
def test_a_text_model_loads_in_plain_keras_and_exports_to_litert(saved, tmp_path):
    code = (
        "import sys, keras; model = keras.saving.load_model(sys.argv[1]);"
        "assert 'cnnbook' not in sys.modules; model.export('m.tflite', format='litert')"
    )
    subprocess.run([sys.executable, "-c", code, saved], cwd=tmp_path, check=True)
    model, card = saving.load(saved)
    texts = ["a good film , and a funny one", "too bad"]
    inputs = text.encode_ngrams(list(map(text.tokenize, texts)), card.vocabulary)
    run = Interpreter(str(tmp_path / "m.tflite")).get_signature_runner()
    (logits,) = run(**inputs).values()
    expected = [confidence for _, confidence in classify_texts(model, card, texts)]
    np.testing.assert_allclose(np.max(keras.ops.softmax(logits), axis=1), expected, atol=1e-4)


@pytest.mark.slow
def test_near_copies_with_random_labels_score_as_a_coin_does(tmp_path):
    coins = np.random.default_rng(0).choice(["heads", "tails"], 300)
    ends = ["", "!", " ... :)", " (edited)"]
    rows = [(GOOD[row] + end, coin) for row, coin in enumerate(coins) for end in ends]
    result = trained(tmp_path, rows)
    assert result.accuracy < 0.68 and np.ptp(result.accuracy_interval) > 0.2


@pytest.mark.slow
def test_a_table_in_which_no_word_recurs_still_trains(tmp_path):
    result = trained(tmp_path, zip(["one", "two", "ten", "six", "?", "😀"], "aaabbb", strict=True))
    assert result.card.vocabulary == ["<pad>", "<hashed>"]
    assert result.accuracy == 0.5


@pytest.mark.slow
def test_many_classes_are_learnt_with_every_limit_in_play(monkeypatch):
    limits = {
        "MAX_TABLE_WEIGHTS": 30 * 600,
        "VOCABULARY_TOKENS": 2_000,
        "TRAINING_COST": 100_000,
        "ENOUGH_TO_VALIDATE": 100,
    }
    for name, value in limits.items():
        monkeypatch.setattr(fitting, name, value)
    monkeypatch.setattr("cnnbook.tasks.inputs.CHUNK_TOKENS", 1_000)
    fitted = fit(*topics(900, 30, 0))
    texts, labels = topics(300, 30, 1)
    together = fitting.text_outputs(fitted.model, fitted.vocabulary, texts)
    assert len(fitted.vocabulary) <= 2 * 600
    assert np.mean(together.argmax(axis=1) == labels) > 0.95
    alone = fitting.text_outputs(fitted.model, fitted.vocabulary, texts[:1])
    np.testing.assert_allclose(alone, together[:1], atol=1e-4)


@pytest.mark.slow
def test_learns_real_sentences_as_well_as_the_exact_baseline():
    data = datasets.sentence_polarity()
    rows = np.random.default_rng(0).permutation(len(data.labels))[:5_000]
    tokens, labels = [text.tokenize(data.texts[row]) for row in rows], data.labels[rows]
    fitted = fit(tokens[:2_500], labels[:2_500])
    guesses = fitting.text_outputs(fitted.model, fitted.vocabulary, tokens[2_500:]).argmax(axis=1)
    baseline = text.tfidf_baseline().fit(tokens[:2_500], labels[:2_500])
    assert (
        np.mean(guesses == labels[2_500:]) > baseline.score(tokens[2_500:], labels[2_500:]) - 0.01
    )
