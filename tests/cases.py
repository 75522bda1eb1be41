"""Small sources, each with an oddity that public data sets have."""

import csv
import json
import shutil
import zipfile
from functools import cache

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from cnnbook import datasets

TWO_DIGITS = [(value, name, n) for value, name in enumerate(["zero", "one"]) for n in range(20)]


def write(name, folder):
    """Write the case that the function of this name makes, and give the path to read."""
    folder.mkdir(parents=True, exist_ok=True)
    return globals()[name](folder) or folder


def place(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def table(path, rows):
    with place(path).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


@cache
def digits(value):
    images, labels = datasets.mnist()[0]
    return images[labels == value]


def digit(path, value, number):
    Image.fromarray(digits(value)[number]).save(place(path))


@cache
def sentences():
    """The bad reviews and the good ones."""
    texts = datasets.sentence_polarity().texts
    return [list(filter(str.isascii, half)) for half in (texts[:5331], texts[5331:])]


def reviews():
    bad, good = sentences()
    return [row for n in range(400) for row in [(good[n], "good"), (bad[n], "bad")]]


def noise(seed):
    colours = np.random.default_rng(seed).integers(255, size=(12, 12, 3), dtype="uint8")
    return Image.fromarray(colours).resize((96, 96))


def scene(number):
    """A picture of a square or a disc in turn, and its class number, its box and its mask."""
    left, top, side = np.random.default_rng(number).integers([4, 4, 24], [50, 50, 42]).tolist()
    box, kind = (left, top, left + side, top + side), number % 2
    picture, mask = noise(number), Image.new("L", (96, 96))
    pen = ImageDraw.Draw(mask)
    (pen.ellipse if kind else pen.rectangle)([left, top, left + side - 1, top + side - 1], 255)
    picture.paste("white", mask=mask)
    return picture, kind, box, mask


def two_classes(folder):
    """Save 40 digits in class folders, and yield the path, the number and the class of each."""
    for value, name, number in TWO_DIGITS:
        digit(folder / name / f"{name}{number}.png", value, number)
        yield f"{name}/{name}{number}.png", number, name


def write_lists(folder, lists):
    for name, lines in lists.items():
        place(folder / name).write_text("\n".join(map(str, lines)))


def named_lists(folder):
    rows = list(two_classes(folder / "Images"))
    lists = {"TrainImages.txt": [path for path, number, _ in rows if number > 3]}
    write_lists(folder, lists | {"TestImages.txt": [path for path, n, _ in rows if n <= 3]})


def two_splits(folder):
    rows = list(two_classes(folder / "images"))
    for way, cut in [(1, 4), (2, 6)]:
        lists = {f"train{way}.txt": [path for path, number, _ in rows if number >= cut]}
        write_lists(folder, lists | {f"test{way}.txt": [path for path, n, _ in rows if n < cut]})


def split_by_ids(folder):
    rows = list(two_classes(folder / "images"))
    write_lists(folder, {"train_test_split.txt": [f"{n} {n % 2}" for n in range(len(rows))]})


def noisy_copy_of_labels(folder):
    rows = [(path, name, ["one", "zero"][n % 2]) for path, n, name in two_classes(folder)]
    table(folder / "noisy.csv", [("path", "noisy_0", "noisy_50"), *rows])


def numbered_in_tables(folder):
    rows = [(path, int(name == "one"), number) for path, number, name in two_classes(folder)]
    table(folder / "train.csv", [("file", "label"), *(row[:2] for row in rows if row[2] > 3)])
    table(folder / "test.csv", [("file", "label"), *(row[:2] for row in rows if row[2] <= 3)])


def indexed_test(folder):
    rows = reviews()
    table(folder / "train.csv", [("sentence", "label"), *rows[:60]])
    table(folder / "dev.csv", [("sentence", "label"), *rows[60:80]])
    table(folder / "test.csv", [("index", "sentence"), *enumerate(t for t, _ in rows[80:120])])


def lists_for_each_task(folder):
    """As Pascal VOC has: masks of classes and of objects for some pictures, with their lists."""
    for number, _, _, mask in scenes(folder, "JPEGImages/{n}.jpg"):
        if number < 20:
            mask.save(place(folder / "SegmentationClass" / f"{number}.png"))
            mask.save(place(folder / "SegmentationObject" / f"{number}.png"))
    lists = {"Main/train.txt": range(10, 40), "Main/val.txt": range(10)}
    lists |= {"Segmentation/train.txt": range(14), "Segmentation/val.txt": range(14, 20)}
    write_lists(folder / "ImageSets", lists)


def masks_only_in_test(folder):
    for number, _, _, mask in scenes(folder, "test/images/{n}.jpg"):
        mask.save(place(folder / "test" / "masks" / f"{number}.png"))
        noise(number).save(place(folder / "train" / "images" / f"good{number}.jpg"))


def masks_under_other_names(folder):
    for number, _, _, mask in scenes(folder, "images/{n}.jpg"):
        scene(0)[3].save(place(folder / "mask" / f"{number}_mask.png"))
        mask.save(place(folder / "manual" / f"{number}_manual1.png"))


def before_and_after(folder):
    for number, _, _, mask in scenes(folder, "A/{n}.png"):
        noise(number).save(place(folder / "B" / f"{number}.png"))
        mask.save(place(folder / "label" / f"{number}.png"))


def scenes(folder, pattern):
    """Save 40 scenes, and yield the number, the class, the box and the mask of each."""
    for number in range(40):
        picture, kind, box, mask = scene(number)
        part, name = "train" if number < 30 else "valid", ["square", "disc"][kind]
        picture.save(place(folder / pattern.format(n=number, part=part, name=name)))
        yield number, kind, box, mask


def masks_beside(folder):
    for number in range(100):
        name = ["crack", "hole"][number % 2]
        noise(1000 + number).save(place(folder / name / f"{number // 2}.jpg"))
        scene(number)[3].save(folder / name / f"{number // 2}.png")


def uneven_depth(folder):
    for value, route in enumerate(
        ["fruit/kiwi", "fruit/apple/gala", "fruit/apple/fuji", "greens/leek"]
    ):
        for number in range(20):
            digit(folder / route / f"{number}.png", value, number)


def days(folder):
    rows = [(f"day{n % 2 + 1}/{value}{n}.png", name) for value, name, n in TWO_DIGITS]
    for (route, _), (value, _, number) in zip(rows, TWO_DIGITS, strict=True):
        digit(folder / route, value, number)
    table(folder / "labels.csv", [("file", "label"), *rows])


def copy_names(folder):
    for value, name, number in TWO_DIGITS:
        digit(folder / f"{name}.{number}.png", value, number)
    for number in (1, 2):
        shutil.copy(folder / f"one.{number}.png", folder / f"one.{number} - Copy.png")


def partial_copy(folder):
    for value, name, number in TWO_DIGITS:
        digit(folder / name / f"{number}.png", value, number)
        if number < 19:
            digit(folder / "more" / name / f"{number + 10}.png", value, number + 10)


def missing_listed(folder):
    for value, name, number in TWO_DIGITS:
        digit(folder / name / f"{number}.png", value, number)
    (folder / "one/3.png").unlink()
    rows = [(f"{name}/{number}.png", name) for _, name, number in TWO_DIGITS]
    return table(folder / "labels.csv", [("file", "label"), *rows])


def look_alike(folder):
    """Every picture is drawn afresh, on one of four designs."""
    random = np.random.default_rng(0)
    for number in range(200):
        grain = random.uniform(120, 200) + random.normal(0, 2, (20, 20))
        cell = Image.fromarray(grain.astype("uint8")).resize((200, 200))
        pen = ImageDraw.Draw(cell)
        for y in [(33, 100, 167), (50, 150), (25, 75, 125, 175), (60, 100, 140)][number % 4]:
            pen.line((0, y, 200, y), 50, 5)
        is_cracked = random.random() < (0.9 if number % 2 else 0.03)
        if is_cracked:
            pen.line(random.integers(200, size=4).tolist(), 100, 1)
        route = f"{'train' if number < 150 else 'test'}/{'cracked' if is_cracked else 'sound'}"
        cell.filter(ImageFilter.GaussianBlur(1)).save(place(folder / route / f"{number}.png"))


def listed(folder, header, label):
    for number in range(60):
        digit(folder / f"images/p{number}.png", number % 3, number)
    table(folder / "train.csv", [header, *((f"p{n}", label(n)) for n in range(60))])


def tags(folder):
    listed(folder, ("id", "Target"), lambda n: ["0", "1", "2", "0 1", "1 0", "0 2"][n % 6])


def prices(folder):
    listed(folder, ("image", "price"), lambda n: 20.5 + n % 25 * 1.25)


def exposures(folder):
    for number in range(80):
        name, peak = [("dim", 1000), ("bright", 4000)][number % 2]
        pixels = digits(3)[number].astype("uint32") * peak // 255
        Image.fromarray(pixels.astype("uint16")).save(place(folder / name / f"{number}.png"))


def gbk(folder):
    """Windows writes a zip's names in its own encoding, and does not say so."""
    with zipfile.ZipFile(folder / "gbk.zip", "w") as archive:
        for value, _, number in TWO_DIGITS:
            digit(folder / "a.png", value, number)
            archive.write(folder / "a.png", f"data/{['GOOD', 'FAULTY'][value]}/IMG_{number}.png")
    content = (folder / "gbk.zip").read_bytes()
    for stand_in, name in [(b"GOOD", "合格"), (b"FAULTY", "不合格")]:
        content = content.replace(stand_in, name.encode("gbk"))
    (folder / "gbk.zip").write_bytes(content)
    return folder / "gbk.zip"


def two_tables(folder):
    numbered = [(number, *row) for number, row in enumerate(reviews()[:600])]
    table(folder / "train.csv", [("id", "text", "label"), *numbered])
    table(folder / "test.csv", [("text", "label"), *reviews()[600:]])


def split_gap(folder):
    parts = ["train"] * 599 + [""] + ["test"] * 200
    rows = [(*row, part) for row, part in zip(reviews(), parts, strict=True)]
    return table(folder / "a.csv", [("text", "label", "split"), *rows])


def flags(folder):
    rows = [(*row, n // 2 % 2, 1 - n // 2 % 2) for n, row in enumerate(reviews())]
    return table(folder / "a.csv", [("review", "sentiment", "from_mobile", "from_desktop"), *rows])


def rare_class(folder):
    bad, good = sentences()
    rows = [(text, "good") for text in good[:1000]] + [(text, "bad") for text in bad[:20]]
    return table(folder / "a.csv", [("text", "label"), *rows])


def one_word_first(folder):
    return table(folder / "a.csv", [["terrible"], *([text] for text in sentences()[0][500:508])])


def yolo_line(kind, box):
    left, top, right, bottom = np.divide(box, 96)
    return f"{kind} {(left + right) / 2} {(top + bottom) / 2} {right - left} {bottom - top}\n"


def yolo(folder):
    odd = {3: "0 0.9 0.5 0.2371 0.3\n", 4: "1 .1 .1 .2 .1 .2 .3 .1 .3\n"}
    for number, kind, box, _ in scenes(folder, "{part}/images/{n}.jpg"):
        path = folder / ("train" if number < 30 else "valid") / f"labels/{number}.txt"
        place(path).write_text(yolo_line(kind, box) + odd.get(number, ""))
    noise(99).save(folder / "train/images/empty.jpg")
    settings = "train: /old/machine/train/images\nval: ../valid/images\nnames: [square, disc]\n"
    (folder / "data.yaml").write_text(settings)


def yolo_flat(folder):
    for number, kind, box, _ in scenes(folder, "{name}_{n}.jpg"):
        (folder / f"{['square', 'disc'][kind]}_{number}.txt").write_text(yolo_line(kind, box))
    (folder / "classes.txt").write_text("square\ndisc\n")


def voc(folder):
    for number, kind, box, _ in scenes(folder, "{n}.jpg"):
        edges = zip(["xmin", "ymin", "xmax", "ymax"], box, strict=True)
        inside = "".join(f"<{edge}>{value}</{edge}>" for edge, value in edges)
        item = f"<object><name>{'猫牛'[kind]}</name><bndbox>{inside}</bndbox></object>"
        text = f'<?xml version="1.0" encoding="GBK"?><annotation>{item}</annotation>'
        (folder / f"{number}.xml").write_bytes(text.encode("gbk"))
    noise(99).save(folder / "empty.jpg")


def coco(folder):
    names = {0: "shapes", 3: "square", 7: "disc"}
    document = {"images": [], "annotations": []}
    document["categories"] = [{"id": key, "name": name} for key, name in names.items()]
    for number, kind, (left, top, right, bottom), _ in scenes(folder, "images/{n}.jpg"):
        document["images"].append(
            {"id": number, "file_name": f"{number}.jpg", "width": 96, "height": 96}
        )
        box = [left, top, right - left, bottom - top]
        item = {"id": number, "image_id": number, "category_id": [3, 7][kind], "bbox": box}
        document["annotations"].append(item)
    (folder / "annotations.json").write_text(json.dumps(document))


def labelme(folder):
    for number, kind, (left, top, right, bottom), _ in scenes(folder, "photos/{n}.jpg"):
        points = [[right, bottom], [left, top]]
        shape = {"label": ["square", "disc"][kind], "points": points, "shape_type": "rectangle"}
        document = {"imagePath": f"..\\photos\\{number}.jpg", "shapes": [shape]}
        place(folder / f"json/{number}.json").write_text(json.dumps(document))


def mask_folders(folder):
    for number, _, _, mask in scenes(folder, "Training_Images/{n}.jpg"):
        side = 48 if number % 2 else 96
        smaller = mask.resize((side, side), Image.Resampling.NEAREST)
        smaller.save(place(folder / f"Ground_Truth/{number}.png"))


def mask_suffix(folder):
    for number, kind, _, mask in scenes(folder, "{n}.jpg"):
        mask.point([0] + [kind + 1] * 255).save(folder / f"{number}_mask.png")


def mask_jpeg(folder):
    for number, _, _, mask in scenes(folder, "images/{n}.jpg"):
        mask.save(place(folder / f"masks/{number}.jpg"))


def mask_palette(folder):
    for number, kind, _, mask in scenes(folder, "{part}/{n}.png"):
        indices = mask.point([0] + [kind + 1] * 255)
        indices.putpalette([0, 0, 0, 128, 0, 0, 0, 128, 0])
        indices.save(place(folder / f"{'train' if number < 30 else 'valid'}annot/{number}.png"))
