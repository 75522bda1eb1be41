"""The commands and their options."""

import argparse
from argparse import ArgumentParser
from pathlib import Path

import cnnbook
from cnnbook.cli import book_commands, model_commands


def parse(argv: list[str] | None) -> argparse.Namespace:
    """Parse a command line. The result's ``handler`` runs the command."""
    parser = make_parser()
    arguments = parser.parse_args(argv)
    if arguments.handler is model_commands.train and not (arguments.out or arguments.dry_run):
        parser.error("train needs --out, or --dry-run")
    return arguments


def make_parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="cnnbook", description="An executable book on convolutional networks."
    )
    parser.add_argument("--version", action="version", version=cnnbook.__version__)
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    commands = [
        (book_commands.init, _add_init, "copy the book into a folder, overwriting nothing"),
        (book_commands.build, _add_build, "render the book as HTML"),
        (book_commands.run, _add_run, "rerun chapters and store their outputs"),
        (model_commands.train, _add_train, "train a network and save it"),
        (model_commands.evaluate, _add_evaluate, "score a saved network on labelled data"),
        (model_commands.predict, _add_predict, "classify pictures or texts with a saved network"),
        (model_commands.export, _add_export, "convert a saved network for another runtime"),
        (book_commands.playground, _add_playground, "put a network into the playground page"),
    ]
    for handler, add_options, summary in commands:
        command = subparsers.add_parser(handler.__name__, help=summary, description=summary)
        command.set_defaults(handler=handler)
        add_options(command)
    return parser


def _add_init(command: ArgumentParser) -> None:
    _add_directory(command)
    command.add_argument("--student", action="store_true", help="leave out solutions and answers")


def _add_build(command: ArgumentParser) -> None:
    _add_directory(command)
    add = command.add_argument
    add("--execute", action="store_true", help="rerun every chapter first")
    add("--repository", metavar="URL", help="on GitHub; adds Colab, source and edit buttons")
    add("--branch", default="main", help="of that repository; default: main")


def _add_run(command: ArgumentParser) -> None:
    _add_directory(command)
    command.add_argument(
        "chapters", nargs="*", metavar="CHAPTER", help="such as first_cnn; none is all"
    )


def _add_playground(command: ArgumentParser) -> None:
    _add_directory(command)
    add = command.add_argument
    add("--model", type=Path, metavar="MODEL.keras", help="your own Sequential model")
    add("--full-ink", type=float, metavar="N", help="a fully inked pixel's value, such as 1 or 255")


def _add_train(command: ArgumentParser) -> None:
    add = command.add_argument
    add("data", metavar="DATA", help="mnist, fashion-mnist, or a labelled folder, zip or table")
    add("--out", type=Path, metavar="MODEL.keras", help="where to save")
    add("--dry-run", action="store_true", help="only say what was read; needs no --out")
    add("--seed", type=_seed, default=0, metavar="N", help="default: 0")
    add("--balance", action="store_true", default=None, help="answer rare classes more readily")
    _add_result_options(command)
    _add_source_options(command)
    add = command.add_argument_group("for mnist or fashion-mnist").add_argument
    add("--preset", choices=["fast", "accurate"], help="default: fast")
    add = command.add_argument_group("for pictures").add_argument
    add(
        "--network",
        choices=["auto", "pretrained", "light", "small"],
        help="ConvNeXt, MobileNet, or from scratch; default: auto, by the pictures' size",
    )
    add("--weights", type=Path, metavar="FILE", help="a local copy of the pretrained weights")
    add("--side", type=int, metavar="N", help="the pictures' size; default: the network's own")
    add(
        "--fine-tune",
        action="store_true",
        default=None,
        help="also train the network's last blocks, and keep them if validation improves",
    )


def _add_evaluate(command: ArgumentParser) -> None:
    command.add_argument("model", type=Path, metavar="MODEL.keras", help="from cnnbook train")
    command.add_argument("data", metavar="SOURCE", help="anything that cnnbook train takes")
    _add_result_options(command)
    _add_source_options(command)


def _add_predict(command: ArgumentParser) -> None:
    add = command.add_argument
    add("model", type=Path, metavar="MODEL", help="a .keras, .tflite or .onnx file")
    add(
        "inputs",
        nargs="+",
        type=Path,
        metavar="INPUT",
        help="a picture, a folder or zip of them, a table, or a .txt file with one text per line",
    )
    add("--top", type=int, default=1, metavar="N", help="give the N likeliest labels; default: 1")
    add("--keep", action="append", metavar="COLUMN", help="copy a table's column, such as its ids")
    add("--unfamiliar", action="store_true", help="flag pictures unlike those trained on")
    add("--json", action="store_true", help="print JSON, with every value exactly as it is")
    _add_table_options(command, has_labels=False)


def _add_export(command: ArgumentParser) -> None:
    add = command.add_argument
    add("model", type=Path, metavar="MODEL.keras", help="from cnnbook train")
    add("--out", type=Path, required=True, metavar="FILE", help="ends in .tflite, .onnx or .html")
    add("--force", action="store_true", help="replace an existing file")


def _add_directory(command: ArgumentParser) -> None:
    command.add_argument("directory", type=Path, metavar="DIR", help="the book's folder")


def _add_result_options(command: ArgumentParser) -> None:
    add = command.add_argument
    add("--report", type=Path, metavar="R.html", help="write a page of scores and mistakes")
    add("--force", action="store_true", help="replace an existing file")
    add("--json", action="store_true", help="print the result as one JSON object")


def _add_source_options(command: ArgumentParser) -> None:
    add = command.add_argument_group("for a source that can be read in several ways").add_argument
    add("--format", metavar="NAME", help="such as folders, picture-table, yolo or coco")
    add("--task", choices=["classification", "detection", "segmentation"], help="what to learn")
    add("--classes", choices=["top", "leaf"], help="which of some nested folders are the classes")
    add("--split", metavar="TRAIN,TEST", help="two parts' names, or none; default: go by the names")
    _add_table_options(command, has_labels=True)


def _add_table_options(command: ArgumentParser, *, has_labels: bool) -> None:
    add = command.add_argument_group("for a table").add_argument
    add(
        "--text",
        action="append",
        metavar="COLUMN",
        help="the texts' header, or number from 1; repeat it to join columns",
    )
    if has_labels:
        add("--label", action=_Once, metavar="COLUMN", help="the labels' column, or one-hot")
    add("--encoding", metavar="NAME", help="such as gbk; default: detect it")
    add("--sheet", action=_Once, metavar="NAME", help="of a workbook; default: the longest")


class _Once(argparse.Action):
    """Refuse a second value, where taking only the last would drop some of the user's data."""

    def __call__(
        self,
        parser: ArgumentParser,
        namespace: argparse.Namespace,
        value: object,
        option: str | None = None,
    ) -> None:
        if getattr(namespace, self.dest) is not None:
            parser.error(f"{option} can be given only once")
        setattr(namespace, self.dest, value)


def _seed(text: str) -> int:
    if not (text.isdecimal() and int(text) < 2**31):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 0 to {2**31 - 1}")
    return int(text)
