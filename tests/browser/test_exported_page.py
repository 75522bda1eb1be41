"""The page of ``cnnbook export``, opened as a file with no network."""

from contextlib import contextmanager
from pathlib import Path

import keras
import numpy as np
import pytest
from keras import layers
from PIL import Image, ImageDraw, ImageFont

from cnnbook import datasets, saving
from cnnbook.export import export
from cnnbook.files.framing import frame_garment
from cnnbook.tasks.predict import predict_files

pytestmark = pytest.mark.slow

NAMES = ["</script><img src=x>", "<!--", "猫 & $title"]


@contextmanager
def opened(browser, model, folder):
    errors, path = [], export(model, folder / "page.html").path
    with browser.new_context(offline=True, viewport={"width": 390, "height": 800}) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda message: message.type == "error" and errors.append(message))
        page.goto(path.as_uri())
        yield page
    assert not errors


def written(text):
    page = Image.new("L", (600, 400), 225)
    ImageDraw.Draw(page).text((120, 80), text, 30, ImageFont.load_default(90), spacing=50)
    return np.array(page)


def answer(page, path):
    page.evaluate("say('', 'Working…')")
    page.set_input_files("#file", path)
    page.locator("#note:text('Working…')").wait_for(state="detached")
    return page.text_content("#answer")


def test_pictures_get_the_answers_of_predict_and_names_stay_text(browser, tmp_path):
    stack = [layers.Rescaling(1 / 128, -1), layers.Flatten(), layers.Dense(3)]
    model = keras.Sequential([keras.Input((16, 16, 3)), *stack])
    # Only a picture of one brightness lies along this direction.
    familiar = {"directions": np.full((768, 1), 768**-0.5).tolist(), "share": 0.1, "amount": 1e6}
    saving.save(model, saving.Card("picture", NAMES, familiar=familiar), tmp_path / "m.keras")
    cat, exif = Image.fromarray(datasets.photograph("cat")).resize((120, 90)), Image.Exif()
    exif[0x0112] = 6
    cat.save(tmp_path / "plain.png")
    cat.save(tmp_path / "turned.jpg", exif=exif, quality=95)
    Image.fromarray(datasets.cutouts()[0].pixels).resize((99, 80)).save(tmp_path / "cut.png")
    Image.new("RGB", (9, 9), "white").save(tmp_path / "white.png")
    Image.new("RGBA", (9, 9), (255, 255, 255, 99)).save(tmp_path / "pale.png")
    paths = sorted(tmp_path.glob("*g"))
    expected, _ = predict_files(tmp_path / "m.keras", paths, unfamiliar=True)
    assert {each.more["unfamiliar"] for each in expected} == {True, False}

    with opened(browser, tmp_path / "m.keras", tmp_path) as page:
        for path, wanted in zip(paths, expected, strict=True):
            assert answer(page, path) == wanted.label
            chance = page.locator("progress").first.evaluate("(bar) => bar.value")
            # Python decodes a JPEG at a fraction of its size, which moves its pixels a little.
            slack = 0.03 if path.suffix == ".jpg" else 0.01
            assert chance == pytest.approx(wanted.confidence, abs=slack)
            assert ("unlike" in page.text_content("#note")) == wanted.more["unfamiliar"]
        assert sorted(page.locator("#probabilities span:first-child").all_inner_texts()) == sorted(
            NAMES
        )
        assert answer(page, tmp_path / "m.keras") == ""
        assert "cannot read m.keras" in page.text_content("#note")


def test_the_page_answers_a_rare_class_with_its_true_probability(browser, tmp_path):
    model = keras.Sequential([keras.Input((4, 4, 3)), layers.Flatten(), layers.Dense(2)])
    model.set_weights([np.zeros((48, 2)), np.log([4, 1])])
    card = saving.Card("picture", ["common", "rare"], adjustment=[0, np.log(9)])
    saving.save(model, card, tmp_path / "m.keras")
    Image.new("RGB", (9, 9)).save(tmp_path / "a.png")
    with opened(browser, tmp_path / "m.keras", tmp_path) as page:
        assert answer(page, tmp_path / "a.png") == "rare"
        assert page.locator("progress").first.evaluate("(bar) => bar.value") == pytest.approx(0.2)


def test_digits_on_paper_are_read_and_can_be_dropped(browser, tmp_path):
    model = Path(__file__).parents[1] / "saved_models" / "format_1_digit.keras"
    digits = datasets.mnist()[1].images[:4].reshape(4, 28, 28)
    ink = np.array(Image.fromarray(np.pad(np.hstack(digits), 30)).resize((688, 352))) / 255
    light = np.linspace(150, 240, 688)
    pictures = {
        "7210": light * (1 - 0.7 * ink),
        "2": digits[1],
        "72": (40 + 180 * ink)[:, :344],
        "blank": light + 0 * ink,
    }
    with opened(browser, model, tmp_path) as page:
        for label, picture in pictures.items():
            Image.fromarray(picture.astype("uint8")).save(path := tmp_path / f"{label}.png")
            assert answer(page, path) == label
        Image.fromarray(written("-7.2\n10")).save(tmp_path / "signs.png")
        answer(page, tmp_path / "signs.png")
        assert "another row" in page.text_content("#note")
        Image.fromarray(written("- 7 . 2")).save(tmp_path / "signs.png")
        assert answer(page, tmp_path / "signs.png") == "?7?2"
        drop = """(bytes) => {
          const dataTransfer = new DataTransfer();
          dataTransfer.items.add(new File([new Uint8Array(bytes)], "a.png"));
          document.dispatchEvent(new DragEvent("drop", { dataTransfer }));
        }"""
        page.evaluate(drop, list((tmp_path / "2.png").read_bytes()))
        page.wait_for_selector("#answer:text-is('2')")


def test_a_garment_is_framed_as_in_python(browser, tmp_path):
    model = keras.Sequential(
        [keras.Input((28, 28, 1)), layers.Rescaling(1e-3), layers.Flatten(), layers.Dense(2)]
    )
    saving.save(model, saving.Card("garment", ["a", "b"]), tmp_path / "m.keras")
    coat = datasets.fashion_mnist()[1].images[1].reshape(28, 28).repeat(4, 0).repeat(4, 1)
    photo = (230 - 0.8 * np.pad(coat, [(20, 60), (70, 20)])).astype("uint8")
    Image.fromarray(photo).save(tmp_path / "coat.png")
    with opened(browser, tmp_path / "m.keras", tmp_path) as page:
        assert answer(page, tmp_path / "coat.png") in ("a", "b")
        read = "(canvas) => [...canvas.getContext('2d').getImageData(0, 0, 28, 28).data]"
        seen = np.reshape(page.locator("#seen canvas").evaluate(read)[::4], (28, 28))
    assert np.abs(seen - frame_garment(photo)).mean() < 5
